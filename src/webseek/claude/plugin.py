"""A tool call answered inside the plugin's MCP server, which starts no process and keeps its connections."""

from collections.abc import Mapping
from typing import Any

import msgspec

from webseek.claude import calls
from webseek.claude.calls import ToolCall, Verdict
from webseek.core.errors import WebseekError
from webseek.engine.engine import LiveEngine


async def for_plugin(live: LiveEngine, arguments: Mapping[str, Any]) -> str:
    return msgspec.json.encode(await _verdict(live, msgspec.convert(arguments, ToolCall))).decode()


async def _verdict(live: LiveEngine, call: ToolCall) -> Verdict:
    try:
        async with live.use() as engine:
            if not calls.is_ours(engine.config):
                return Verdict()
            if call.tool_name == "WebFetch":
                return calls.fetched(await engine.read(call.reading()))
            query = call.query(engine.config)
            return calls.searched(await engine.search(query), query, engine.config)
    except WebseekError as error:
        return calls.refused(error)
