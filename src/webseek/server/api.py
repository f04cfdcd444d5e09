"""The HTTP API, and MCP over streamable HTTP."""

from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from webseek.core.errors import SearchError
from webseek.core.limits import MAX_REQUEST_BYTES
from webseek.core.version import __version__
from webseek.providers import team
from webseek.server import metrics, openapi
from webseek.server.exchange import Refusal, json_object, json_reply, while_connected
from webseek.server.mcp.http import Context, build_server
from webseek.server.service import Service, log
from webseek.tools.answer import answer
from webseek.tools.arguments import to_query, to_reading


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
        user = self._service.caller(request)
        query = replace(to_query(await json_object(request)), user=user)
        async with self._service.call(user) as engine:
            outcome = await while_connected(request.receive, engine.search(query))
        if outcome.error:
            failure = Refusal.of(SearchError(outcome))
            return json_reply(outcome, failure.status, failure.headers)
        return json_reply(outcome)

    async def _read(self, request: Request) -> Response:
        user = self._service.caller(request)
        reading = to_reading(await json_object(request))
        async with self._service.call(user) as engine:
            return json_reply({"pages": [await while_connected(request.receive, engine.read(reading))]})

    async def _health(self, _: Request) -> Response:
        """It ignores the store: searches go on without one, so a balancer should keep sending them."""
        return json_reply({"status": "ok", "version": __version__})

    async def _metrics(self, request: Request) -> Response:
        user = self._service.caller(request)
        return Response(await metrics.exposition(self._service, user), media_type=metrics.MEDIA_TYPE)

    async def _description(self, _: Request) -> Response:
        return json_reply(openapi.description())


class McpEndpoint:
    """It keeps no sessions, so any server behind a balancer can take any request."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.manager = StreamableHTTPSessionManager(
            build_server(self._answer), stateless=True, max_request_body_size=MAX_REQUEST_BYTES
        )
        self.routes = [Route("/mcp", self), Route("/mcp/", self)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        request.state.user = self._service.caller(request)
        await self.manager.handle_request(scope, receive, send)

    async def _answer(self, context: Context, tool: str, arguments: dict[str, Any]) -> str:
        assert context.request is not None
        user = context.request.state.user
        async with self._service.call(user) as engine:
            return await answer(engine, tool, arguments, user)
