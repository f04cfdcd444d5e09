"""The calls that the plugin's MCP server answers. It starts no process for them, and keeps its connections."""

from collections.abc import Mapping
from typing import Any

import msgspec

from webseek.claude import calls
from webseek.claude.calls import ToolCall, Verdict
from webseek.claude.permissions import Permissions
from webseek.core.errors import WebseekError
from webseek.core.model import Caller, Query, ReadRequest
from webseek.core.reply_limit import ReplyLimit
from webseek.engine.engine import Engine
from webseek.engine.reloading import ReloadingEngine
from webseek.system import parent
from webseek.tools.answer import answer


async def for_hook(engines: ReloadingEngine, arguments: Mapping[str, Any]) -> str:
    """The verdict on WebSearch or WebFetch, which have passed Claude Code's permission check."""
    return msgspec.json.encode(await _verdict(engines, msgspec.convert(arguments, ToolCall))).decode()


async def for_model(engine: Engine, tool: str, arguments: dict[str, Any], project: str, limit: ReplyLimit) -> str:
    """The text of `web_search` or `web_read`, under the user's rules for WebSearch and WebFetch."""
    permissions = Permissions(project, arguments.pop("_permissions", None), parent.arguments())
    if tool == "web_search":
        permissions.check_search()
    return await answer(engine, tool, arguments, Caller(project=project, policy=permissions.policy), limit)


async def _verdict(engines: ReloadingEngine, call: ToolCall) -> Verdict:
    try:
        async with engines.use() as engine:
            request = call.request(engine.config)
            if isinstance(request, Query):
                return calls.searched(await engine.search(request), request)
            return calls.fetched(await engine.read(request)) if isinstance(request, ReadRequest) else request
    except WebseekError as error:
        return calls.refused(error)
