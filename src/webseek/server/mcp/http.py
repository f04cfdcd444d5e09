"""MCP over streamable HTTP, on the SDK. It keeps no sessions, so any server behind a balancer can take any request."""

import asyncio
import itertools
import json
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from webseek.agents.reply_limits import reply_limit
from webseek.core.data import dig
from webseek.core.errors import WebseekError
from webseek.core.reply_limit import ReplyLimit
from webseek.core.version import __version__
from webseek.server.exchange import Refusal, whole_body
from webseek.server.mcp import PROGRESS_SECONDS, progress_message
from webseek.server.mcp.protocol import (
    BATCH_VERSION,
    META_PREFIX,
    OPTIONAL_ID_VERSION,
    Json,
    RpcError,
    batch_refusal,
    check_batch,
    check_tool,
)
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
        body = (await whole_body(request)).removeprefix(b"\xef\xbb\xbf")
        version = request.headers.get("mcp-protocol-version", BATCH_VERSION)  # which had no such header
        if (batch := _batch_in(body)) is not None:
            response = await self._answer_batch(batch, version, request)
            await response(scope, receive, send)
        else:
            await self._handle(body, request, _without_null_id(send) if version >= OPTIONAL_ID_VERSION else send)

    async def _handle(self, body: bytes, request: Request, send: Send) -> None:
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await request.receive()

        await self.manager.handle_request(request.scope, replay, send)

    async def _answer_batch(self, batch: list[Any], version: str, request: Request) -> Response:
        """Answer a batch. The SDK takes none, so it is given each member as a request of its own."""
        try:
            check_batch(batch, version)
        except RpcError as error:
            return JSONResponse(error.response(version=version), 400)
        responses = await asyncio.gather(*(self._answer_member(member, request) for member in batch))
        if not any(responses):
            return Response(status_code=202)
        return Response(json.dumps([each for each in responses if each]), media_type="application/json")

    async def _answer_member(self, member: object, request: Request) -> Json | None:
        if refusal := batch_refusal(member):
            return refusal
        written = bytearray()

        async def collect(message: Message) -> None:
            written.extend(message.get("body", b""))

        await self._handle(json.dumps(member).encode(), request, collect)
        lines = (line.removeprefix(b"data: ") for line in written.splitlines())  # events, or an error as plain JSON
        messages = (json.loads(line) for line in lines if line.startswith(b"{"))
        return next((each for each in messages if "method" not in each), None)

    async def _list(self, _context: Context, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=self._tools)

    async def _call(self, context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        assert context.request is not None
        try:
            check_tool(call.name, [tool.name for tool in self._tools])
        except RpcError as error:
            raise MCPError(error.code, str(error)) from None
        caller = context.request.state.caller
        limit = _reply_limit(context.request, call)
        progress = asyncio.create_task(_report_progress(context))
        try:
            async with self._service.call(caller) as engine:
                text, failed = await answer(engine, call.name, call.arguments or {}, caller, limit), False
        except WebseekError as error:
            text, failed = str(error), True
        finally:
            progress.cancel()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


def _reply_limit(request: Request, call: types.CallToolRequestParams) -> ReplyLimit:
    """The client's default limit. Without a session, only the call itself says which client it is."""
    meta = dict(call.meta or {})
    client = dig(meta, f"{META_PREFIX}clientInfo", "name") or request.headers.get("user-agent", "").partition("/")[0]
    return reply_limit(str(client), meta)


def _batch_in(body: bytes) -> list[Any] | None:
    try:
        return list(json.loads(body.decode())) if body.lstrip().startswith(b"[") else None
    except (ValueError, RecursionError):
        return None  # the SDK reports it


def _without_null_id(send: Send) -> Send:
    """`send`, correcting the SDK's errors: they have a null id in every version."""
    start: Message = {}

    async def corrected(message: Message) -> None:
        if message.get("status", 0) >= 400 and (b"content-type", b"application/json") in message["headers"]:
            start.update(message, headers=[each for each in message["headers"] if each[0] != b"content-length"])
            return
        if start:
            fields = {name: value for name, value in json.loads(message["body"]).items() if value is not None}
            message = {**message, "body": json.dumps(fields).encode()}
            await send(start)
        await send(message)

    return corrected


async def _report_progress(context: Context) -> None:
    for tick in itertools.count(1):
        await asyncio.sleep(PROGRESS_SECONDS)
        await context.session.report_progress(tick, None, progress_message(tick))
