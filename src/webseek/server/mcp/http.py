"""MCP over streamable HTTP, on the SDK. It keeps no sessions, so any server behind a balancer can take any request."""

import asyncio
import itertools
from typing import Any

import mcp_types as types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from webseek.core.errors import WebseekError
from webseek.core.version import __version__
from webseek.server.exchange import Refusal, whole_body
from webseek.server.mcp import PROGRESS_SECONDS, progress_message
from webseek.server.service import Service
from webseek.tools.answer import answer
from webseek.tools.schemas import MCP_MARKS, WEB_READ, WEB_SEARCH, over_http

Context = ServerRequestContext[Any, Any]


class McpEndpoint:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._tools = [types.Tool.model_validate(MCP_MARKS | over_http(tool)) for tool in (WEB_SEARCH, WEB_READ)]
        server = Server("webseek", version=__version__, on_list_tools=self._list, on_call_tool=self._call)
        self.manager = StreamableHTTPSessionManager(server, stateless=True)
        self.routes = [Route("/mcp", self), Route("/mcp/", self)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        request.state.caller = self._service.caller(request)
        if request.method != "POST":  # a GET would hold its connection for messages that we never send
            raise Refusal(405, "This MCP server keeps no sessions or streams. Use POST.", headers={"allow": "POST"})
        unread = [{"type": "http.request", "body": await whole_body(request)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.manager.handle_request(scope, replay, send)

    async def _list(self, _context: Context, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._tools)

    async def _call(self, context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        assert context.request is not None
        caller = context.request.state.caller
        progress = asyncio.create_task(_report_progress(context))
        try:
            async with self._service.call(caller) as engine:
                text, failed = await answer(engine, call.name, call.arguments or {}, caller), False
        except WebseekError as error:
            text, failed = str(error), True
        finally:
            progress.cancel()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


async def _report_progress(context: Context) -> None:
    for tick in itertools.count(1):
        await asyncio.sleep(PROGRESS_SECONDS)
        await context.session.report_progress(tick, None, progress_message(tick))
