"""The dashboard's routes: static files, which hold no secrets, and API calls, which need the admin token."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.resources import files
from typing import Any

import msgspec
from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from webseek.agents import places
from webseek.config.load import Config
from webseek.core.deadline import ms_since
from webseek.core.errors import ReadError
from webseek.core.model import Caller, Page
from webseek.core.text import count_tokens
from webseek.core.version import __version__
from webseek.doctor.providers import check_provider
from webseek.doctor.report import pasteable
from webseek.engine.engine import Engine
from webseek.engine.read import reader_failures
from webseek.engine.render import render_page
from webseek.engine.search.chain import Chain
from webseek.engine.status import change_warnings, reports
from webseek.engine.status.reports import ProviderReport
from webseek.server import users
from webseek.server.dashboard import agents, editor, settings
from webseek.server.exchange import Refusal, json_object, json_reply, while_connected
from webseek.server.service import ADMIN, Service, presented_token
from webseek.store import StoreError
from webseek.tools.arguments import to_query, to_read_request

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
        self._known: set[str] = set()  # every provider that has been in the chain, so that a removal can be undone
        self._files = {file.name: file for file in (files(__package__) / "static").iterdir()}
        self.routes = [
            Route("/", self._file),
            Route(PROOF_PATH, self._proof),
            _for_admin("GET", "state", self._state),
            _for_admin("GET", "agents", self._agents),
            _for_admin("GET", "history", self._history),
            _for_admin("POST", "clear", self._clear),
            _for_admin("POST", "search", self._search),
            _for_admin("POST", "read", self._read),
            _for_admin("POST", "test", self._test),
            _for_admin("PATCH", "settings", partial(self._save, editor.Change)),
            _for_admin("POST", "list", partial(self._save, editor.ListChange)),
            Route("/dashboard/{name:path}", self._file),
        ]

    @property
    def _caller(self) -> Caller:
        """The caller of a trial. Its project is the folder that the server was started in; a team's server has none."""
        return replace(ADMIN, project=str(places.working_folder())) if self._service.is_personal else ADMIN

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
            config, chain = engine.config, engine.chain
            providers = await engine.provider_reports(or_memory=True)
            stoppage = change_warnings.stoppage(config, lambda _: providers)
            return {
                "version": __version__,
                "team": self._service.tokens.required,
                "project": places.shown(self._caller.project),
                "settings": settings.values(chain, config, names),
                "sources": settings.sources(chain, config, names),
                "chain": chain.names,
                "choices": self._choices(engine),
                "summary": reports.summary(config, providers),
                "providers": providers,
                "readers": await engine.reader_reports(or_memory=True),
                "users": await engine.user_usage(names, or_memory=True),
                "history": _history_policy(config, self._service.tokens.required),
                "store": "Valkey" if config.settings.store else "SQLite",
                "store_fault": engine.state.fault,
                "outdated": bool(engine.warning),
                "warnings": [each for each in (engine.warning, stoppage, *config.notes) if each],
            }

    def _choices(self, engine: Engine) -> list[str]:
        self._known.update(engine.chain.names)
        return list(dict.fromkeys([*settings.choices(engine.chain, engine.config), *sorted(self._known)]))

    async def _agents(self, _: Request) -> object:
        async with self._service.engines.use() as engine:
            return await agents.examine(engine.config, await engine.provider_reports(or_memory=True))

    async def _test(self, request: Request) -> object:
        name = (await json_object(request)).get("provider")
        async with self._service.call(ADMIN) as engine:
            editor.require_choice(name, [each.name for each in engine.chain.configured])
            past = next(each for each in await engine.provider_reports(or_memory=True) if each.name == name)
            check = await check_provider(engine, engine.chain.get(past.name), past, spend=True)
            if not past.in_chain and "chain" in check.fix:
                check = replace(check, message=check.message.replace(check.fix, "It is not in the chain."), fix="")
            return pasteable(check, engine.config.masker)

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
        """Run a search from the tool's arguments and an optional `provider`. Skips the cache, to show each attempt."""
        arguments: dict[str, Any] = await json_object(request)
        provider = arguments.pop("provider", None)
        async with self._service.call(ADMIN) as engine:
            if provider:
                editor.require_choice(provider, self._choices(engine))
            query = replace(to_query(arguments, self._caller), providers=(provider,) if provider else (), cache=False)
            began = time.monotonic()
            outcome = await while_connected(request.receive, engine.search(query))
            text = outcome.error or engine.render(outcome, query.tokens)
        return {"outcome": outcome, "text": text, "tokens": count_tokens(text), "ms": ms_since(began)}

    async def _read(self, request: Request) -> object:
        """Read a page from the tool's arguments. Skips the cache, except when continuing from an offset."""
        read_request = to_read_request(await json_object(request), self._caller)
        read_request = replace(read_request, cache=bool(read_request.offset))
        async with self._service.call(ADMIN) as engine:
            began = time.monotonic()
            try:
                with reader_failures.collected(began, engine.config.masker) as failed:
                    page = await while_connected(request.receive, engine.read(read_request))
            except ReadError as error:
                page = Page(engine.config.masker.known(read_request.url), error=str(error), kind=error.kind)
        text = page.error or render_page(page)
        ms = ms_since(began)
        return {"page": page, "failed_readers": failed, "text": text, "tokens": count_tokens(text), "ms": ms}

    async def _save(self, shape: type[editor.Change | editor.ListChange], request: Request) -> object:
        try:
            change = msgspec.convert(await json_object(request), shape)
        except msgspec.ValidationError as error:
            raise Refusal(400, f"That is not a change of settings: {error}. Reload the page.") from None
        async with self._service.engines.use() as engine:
            users, known = self._service.tokens.names, frozenset(self._known)
            reports = partial(_reports_from_thread, engine, asyncio.get_running_loop())
            result = await asyncio.to_thread(editor.save, change, engine.config, users, known, reports)
        return {"result": result, "state": await self._state(request)}


def _reports_from_thread(engine: Engine, loop: asyncio.AbstractEventLoop, config: Config) -> list[ProviderReport]:
    pending = engine.state.call_or_memory(partial(reports.provider_reports, config, Chain(config)))
    return asyncio.run_coroutine_threadsafe(pending, loop).result()


def _history_policy(config: Config, team: bool) -> dict[str, object]:
    kept = config.settings.keeps_history(for_client=False)
    if not kept:
        words = "New searches are not recorded."
    elif team and not config.settings.keeps_history(for_client=True):
        words = "Searches made here or on this machine are recorded. Those of the team's clients are not."
    else:
        words = "Every search is recorded, and only the admin sees them. Open one for its timeline."
    return {"kept": kept, "words": words}


def _for_admin(method: str, name: str, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        if not users.is_admin(presented_token(request)):
            raise Refusal(401, "The dashboard needs the admin token. Run `webseek config`.")
        return json_reply(await handler(request))

    return Route(f"/dashboard/api/{name}", endpoint, methods=[method])
