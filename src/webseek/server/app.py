"""The routes as one ASGI application, with one origin check in front and one way to turn an error into a reply."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from webseek.core.errors import ReadError, WebseekError
from webseek.core.model import Outcome, Page
from webseek.server import search_route
from webseek.server.api import Api
from webseek.server.dashboard.routes import Dashboard
from webseek.server.exchange import Refusal, json_reply
from webseek.server.gateway import anthropic
from webseek.server.gateway.relay import Relay
from webseek.server.gateway.responses import wire
from webseek.server.gateway.route import Gateway
from webseek.server.mcp.http import McpEndpoint
from webseek.server.search_route import SearchRoute
from webseek.server.service import Service


class App:
    def __init__(self, service: Service, relay: Relay | None, max_relays: int, hosted_search: bool) -> None:
        self._service = service
        self._relay = relay
        self._mcp = McpEndpoint(service)
        self._router = Router(
            [*Api(service).routes, *SearchRoute(service).routes, *self._mcp.routes, *Dashboard(service).routes],
            default=Gateway(service, relay, max_relays, hosted_search),
            redirect_slashes=False,
            lifespan=self._lifespan,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._router(scope, receive, send)
        try:
            # A link from anywhere may lead to the page itself, which is how `webseek config` opens it.
            await self._service.check_origin(Request(scope), any_site=scope["path"] == "/")
            await self._router(scope, receive, send)
        except WebseekError as error:
            await refused(scope, error)(scope, receive, send)
        except ClientDisconnect:
            pass

    @asynccontextmanager
    async def _lifespan(self, _: object) -> AsyncIterator[None]:
        try:
            async with self._mcp.manager.run():
                yield
        finally:
            await self._service.engines.aclose()
            if self._relay:
                await self._relay.aclose()


def refused(scope: Scope, error: WebseekError) -> Response:
    """The response for an error, in the format that the route's callers already parse."""
    refusal = Refusal.of(error)
    path, message, headers = scope["path"], str(refusal), refusal.headers
    body: object
    if path == "/v1/search":
        body = Outcome("", error=message)
    elif path == "/v1/read":
        body = {"pages": [Page("", error=message, kind=error.kind if isinstance(error, ReadError) else None)]}
    elif path in search_route.PATHS:
        body = search_route.error(Request(scope), refusal.status, message)
    elif path in wire.PATHS:
        body = wire.error(refusal.status, message)
    else:
        body = anthropic.error(refusal.status, message)
    if refusal.status in (401, 403):
        headers = {**headers, "x-should-retry": "false"}  # Claude Code would retry in silence
    return json_reply(body, refusal.status, headers)
