"""The dashboard: its files, which hold nothing secret, and the calls that it makes with the admin token."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from webseek import agents
from webseek.core.text import count_tokens
from webseek.core.version import __version__
from webseek.server import users
from webseek.server.dashboard import settings
from webseek.server.exchange import Refusal, json_object, json_reply, while_connected
from webseek.server.service import ADMIN, Service, presented_token
from webseek.store import StoreError

PROOF_PATH = "/dashboard/api/proof"
_MEDIA_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_PAGE_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}

Handler = Callable[[Request], Awaitable[object]]


class Dashboard:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._files = {file.name: file for file in (files(__package__) / "static").iterdir()}
        self.routes = [
            Route("/", self._file),
            Route(PROOF_PATH, self._proof),
            _for_admin("GET", "state", self._state),
            _for_admin("GET", "agents", self._agents),
            _for_admin("GET", "history", self._history),
            _for_admin("POST", "clear", self._clear),
            _for_admin("POST", "search", self._search),
            _for_admin("PATCH", "settings", self._save),
            Route("/dashboard/{name:path}", self._file),
        ]

    async def _file(self, request: Request) -> Response:
        name = request.path_params.get("name", "index.html")
        if name not in self._files:
            raise Refusal(404, "The dashboard has no such file. Open / instead.")
        return Response(self._files[name].read_bytes(), 200, _PAGE_HEADERS, _MEDIA_TYPES.get(name.rpartition(".")[2]))

    async def _proof(self, request: Request) -> Response:
        return json_reply(users.proof(request.query_params.get("nonce", ""), *request.scope["server"]))

    async def _state(self, _: Request) -> object:
        names = self._service.tokens.names
        async with self._service.engines.use() as engine:
            config = engine.config
            return {
                "version": __version__,
                "team": self._service.tokens.required,
                "settings": settings.values(engine, names),
                "overridden": settings.overridden(engine),
                "chain": engine.chain.names,
                "choices": settings.choices(engine),
                "providers": await engine.provider_reports(or_memory=True),
                "users": await engine.user_usage(names, or_memory=True),
                "store": "Valkey" if config.settings.store else "SQLite",
                "store_fault": engine.state.fault,
                "notes": config.notes,
            }

    async def _agents(self, _: Request) -> object:
        return await asyncio.to_thread(agents.overview)

    async def _history(self, _: Request) -> object:
        async with self._service.engines.use() as engine:
            return await engine.history()

    async def _clear(self, _: Request) -> object:
        async with self._service.engines.use() as engine:
            try:
                return {"cleared": await engine.clear_cache()}
            except StoreError as error:
                raise Refusal(503, f"Nothing was cleared: {error}.") from None

    async def _search(self, request: Request) -> object:
        """The tool's arguments, and perhaps one `provider` to ask. It skips the cache, to show the chain at work."""
        arguments: dict[str, Any] = await json_object(request)
        provider = arguments.pop("provider", None)
        async with self._service.call(ADMIN) as engine:
            if provider:
                settings.require_choice(engine, provider)
            query = replace(ADMIN.query(arguments), providers=(provider,) if provider else (), cache=False)
            outcome = await while_connected(request.receive, engine.search(query))
            text = outcome.error or engine.render(outcome, query.tokens)
        return {"outcome": outcome, "text": text, "tokens": count_tokens(text)}

    async def _save(self, request: Request) -> object:
        changes = await json_object(request)
        async with self._service.engines.use() as engine:
            settings.save(engine, self._service.tokens.names, changes)
        return await self._state(request)


def _for_admin(method: str, name: str, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        if not users.is_admin(presented_token(request)):
            raise Refusal(401, "The dashboard needs the admin token. Run `webseek config`.")
        return json_reply(await handler(request))

    return Route(f"/dashboard/api/{name}", endpoint, methods=[method])
