"""The HTTP API."""

import re
from typing import Any

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from webseek.core.errors import UsageError
from webseek.core.model import SearchError
from webseek.core.version import __version__
from webseek.providers import team
from webseek.server import metrics, openapi
from webseek.server.exchange import Refusal, json_object, json_reply, while_connected
from webseek.server.service import Service, log
from webseek.tools.arguments import to_query, to_read_requests, to_switch


class Api:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.routes = [
            Route("/v1/search", self._search, methods=["POST"]),
            Route("/v1/read", self._read, methods=["POST"]),
            Route("/healthz", self._health),
            Route("/metrics", self._metrics),
            Route("/openapi.json", self._description),
        ]

    async def _search(self, request: Request) -> Response:
        if request.headers.get(team.SENDER_HEADER) == team.THIS_PROCESS:
            log.warning("This server is its own provider. Give it a WEBSEEK_HOME apart from its clients'.")
            raise Refusal(508, "This server is its own provider. Take it out of its own settings.", "loop")
        caller = self._service.caller(request)
        given = await json_object(request)
        cache, country, language = _take_cache(given), _take_code(given, "country"), _take_code(given, "language")
        query = replace(to_query(given, caller), cache=cache, country=country, language=language)
        async with self._service.call(caller) as engine:
            outcome = await while_connected(request.receive, engine.search(query))
        if outcome.error:
            failure = Refusal.of(SearchError(outcome))
            return json_reply(outcome, failure.status, failure.headers)
        return json_reply(outcome)

    async def _read(self, request: Request) -> Response:
        caller = self._service.caller(request)
        given = await json_object(request)
        cache = _take_cache(given)
        requests = [replace(each, cache=cache) for each in to_read_requests(given, caller)]
        async with self._service.call(caller) as engine:
            pages = await while_connected(request.receive, engine.read_all(requests))
        return json_reply({"pages": pages}, 422 if all(page.error for page in pages) else 200)

    async def _health(self, _: Request) -> Response:
        """Report liveness. It ignores the store: searches go on without one, so a balancer should keep sending them."""
        return json_reply({"status": "ok", "version": __version__})

    async def _metrics(self, request: Request) -> Response:
        return Response(await metrics.exposition(self._service, request), media_type=metrics.MEDIA_TYPE)

    async def _description(self, _: Request) -> Response:
        return json_reply(openapi.description())


def _take_cache(given: dict[str, Any]) -> bool:
    value = given.pop("cache", None)
    return value is None or to_switch(value, "cache")


def _take_code(given: dict[str, Any], name: str) -> str | None:
    if (value := given.pop(name, None)) in (None, ""):
        return None
    schema = openapi.CODES[name]
    if not (isinstance(value, str) and re.fullmatch(schema["pattern"], value.strip())):
        raise UsageError(f"{name} is not valid. {schema['description']}.")
    return value.strip().lower().replace("_", "-")
