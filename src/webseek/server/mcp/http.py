"""The MCP server, whatever its transport. It knows the protocol, and nothing of how a call is answered."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any

import mcp_types as types
from mcp.server import Server, ServerRequestContext
from mcp_types import methods

from webseek.core.errors import WebseekError
from webseek.core.version import __version__
from webseek.tools.schemas import WEB_READ, WEB_SEARCH

Context = ServerRequestContext[Any, Any]
Answer = Callable[[Context, str, dict[str, Any]], Awaitable[str]]

# Codex cancels a headless call to a tool that is not read-only, and Claude Code defers one that is not always loaded.
_MARKS = {"annotations": {"readOnlyHint": True}, "_meta": {"anthropic/alwaysLoad": True}}
_PROGRESS_SECONDS = 2.0


def build_server(
    answer: Answer,
    tools: Sequence[dict[str, Any]] = (WEB_SEARCH, WEB_READ),
    on_listed: Callable[[Context], None] = lambda _: None,
) -> Server[Any]:
    listed = [types.Tool.model_validate(_MARKS | tool) for tool in tools]

    async def list_tools(context: Context, _page: object) -> types.ListToolsResult:
        on_listed(context)
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
        progress = asyncio.create_task(_report_progress(context))
        try:
            text, failed = await answer(context, call.name, call.arguments or {}), False
        except WebseekError as error:
            text, failed = str(error), True
        finally:
            progress.cancel()
        return _result(text, failed)

    return Server("webseek", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool)


def rehearse_call(protocol_version: str) -> None:
    """Has the SDK build the models of a tool call, which takes longer than a search's own work."""
    with suppress(ValueError):  # a model is built whether or not the sample suits this version
        methods.parse_client_request("tools/call", protocol_version, {"name": "web_search"})
    with suppress(ValueError):
        methods.serialize_server_result("tools/call", protocol_version, _result("", False).model_dump(by_alias=True))


def _result(text: str, failed: bool) -> types.CallToolResult:
    """Text alone: some hosts show structured content in its place."""
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)


async def _report_progress(context: Context) -> None:
    """Progress also restarts the call timeout of OpenCode and Pi."""
    for tick in itertools.count(1):
        await asyncio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(tick, None, f"still working after {tick * _PROGRESS_SECONDS:g} s")
