"""MCP on stdin and stdout. The engine is loaded after `tools/list`, while the model is still thinking."""

from __future__ import annotations

import asyncio
import os
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mcp.server.stdio import stdio_server

from webseek.claude import session
from webseek.core.errors import WebseekError
from webseek.server.mcp.http import Context, build_server, rehearse_call
from webseek.tools.schemas import WEB_READ, WEB_SEARCH

if TYPE_CHECKING:
    from webseek.engine.engine import LiveEngine

# For the plugin's function hook. Claude Code keeps a tool with this visibility from the model.
_HOOK_TOOL = {
    "name": "claude_hook",
    "description": "Internal to the webseek plugin.",
    "inputSchema": {"type": "object"},
    "_meta": {"ui": {"visibility": ["app"]}},
}
_LIST_SENT_SECONDS = 0.05


class _Answers:
    def __init__(self, *, hook_only: bool) -> None:
        self._hook_only = hook_only
        self._loading: asyncio.Task[None] | None = None

    @cached_property
    def live(self) -> LiveEngine:
        from webseek.engine.engine import LiveEngine

        return LiveEngine()

    async def __call__(self, _context: Context, tool: str, arguments: dict[str, Any]) -> str:
        if tool == _HOOK_TOOL["name"]:
            return await self._for_hook(arguments)
        from webseek.tools.answer import answer

        async with self.live.use() as engine:
            return await answer(engine, tool, arguments)

    async def _for_hook(self, arguments: dict[str, Any]) -> str:
        if session.surely_not_ours():
            return "{}"
        from webseek.claude.plugin import for_plugin

        return await for_plugin(self.live, arguments)

    def listed(self, context: Context) -> None:
        self._loading = self._loading or asyncio.create_task(self._get_ready(context.protocol_version))

    async def _get_ready(self, protocol_version: str) -> None:
        """Load what the first search would. That search reports any fault in the settings."""
        await asyncio.sleep(_LIST_SENT_SECONDS)
        rehearse_call(protocol_version)
        if self._hook_only and session.surely_not_ours():
            return
        import_module("webseek.claude.plugin" if self._hook_only else "webseek.tools.answer")
        with suppress(WebseekError):
            async with self.live.use() as engine:
                engine.get_ready()

    async def aclose(self) -> None:
        if self._loading:
            self._loading.cancel()
        if "live" in vars(self):
            await self.live.aclose()


async def serve(claude_plugin: bool) -> None:
    """Serve until the client closes stdin. In Claude Code, the model sees our tools only if it has no WebSearch."""
    tools = [] if claude_plugin and session.has_web_search() else [WEB_SEARCH, WEB_READ]
    answers = _Answers(hook_only=not tools)
    server = build_server(answers, [*tools, _HOOK_TOOL] if claude_plugin else tools, answers.listed)
    async with stdio_server() as (reader, writer):
        try:
            await server.run(reader, writer, server.create_initialization_options())
        except asyncio.CancelledError:  # by a signal
            await answers.aclose()
            os._exit(0)  # the SDK would wait for its thread, which is blocked on stdin
        await answers.aclose()
