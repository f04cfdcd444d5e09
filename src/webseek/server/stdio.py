"""MCP on stdin and stdout. The engine is loaded at the first call, so that `tools/list` waits for nothing else."""

from __future__ import annotations

import asyncio
import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mcp.server.stdio import stdio_server

from webseek.claude import session
from webseek.server.mcp import Context, build_server
from webseek.tools import WEB_READ, WEB_SEARCH

if TYPE_CHECKING:
    from webseek.engine.live import LiveEngine

# For the plugin's function hook. Claude Code keeps a tool with this visibility from the model.
_HOOK_TOOL = {
    "name": "claude_hook",
    "description": "Internal to the webseek plugin.",
    "inputSchema": {"type": "object"},
    "_meta": {"ui": {"visibility": ["app"]}},
}


class _Answers:
    @cached_property
    def live(self) -> LiveEngine:
        from webseek.engine.live import LiveEngine

        return LiveEngine()

    async def __call__(self, _context: Context, tool: str, arguments: dict[str, Any]) -> str:
        if tool == _HOOK_TOOL["name"]:
            return await self._for_hook(arguments)
        from webseek.server.answers import answer

        async with self.live.use() as engine:
            return await answer(engine, tool, arguments)

    async def _for_hook(self, arguments: dict[str, Any]) -> str:
        if session.surely_not_ours():
            return "{}"
        from webseek.claude.warm import for_plugin

        return await for_plugin(self.live, arguments)

    async def aclose(self) -> None:
        if "live" in vars(self):
            await self.live.aclose()


async def serve(claude_plugin: bool) -> None:
    """Serve until the client closes stdin. In Claude Code, the model sees our tools only if it has no WebSearch."""
    tools = [] if claude_plugin and session.has_web_search() else [WEB_SEARCH, WEB_READ]
    answers = _Answers()
    server = build_server(answers, [*tools, _HOOK_TOOL] if claude_plugin else tools)
    async with stdio_server() as (reader, writer):
        try:
            await server.run(reader, writer, server.create_initialization_options())
        except asyncio.CancelledError:  # by a signal
            await answers.aclose()
            os._exit(0)  # the SDK would wait for its thread, which is blocked on stdin
        await answers.aclose()
