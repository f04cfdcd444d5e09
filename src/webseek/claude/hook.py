"""A tool call answered by a process of its own: the classic hook, and the plugin's fallback."""

import msgspec

from webseek.claude import calls
from webseek.claude.calls import ToolCall, Verdict
from webseek.claude.permissions import Permissions
from webseek.config.load import Config
from webseek.core.errors import ConfigError, WebseekError
from webseek.core.model import Query, ReadRequest
from webseek.engine.once import read_once, search_once

NOT_A_FAULT = "This is not an error: webseek ran the search, and these are its results. Cite the sources you use."


def for_plugin(event: bytes) -> bytes:
    return msgspec.json.encode(_verdict(msgspec.json.decode(event, type=ToolCall)))


def for_classic_hook(event: bytes) -> bytes:
    """The classic hook's output. Such a hook can only refuse a call, so the results go in the reason.

    It runs before the permission check. So it never serves WebFetch, and leaves alone a search that a rule covers.
    """
    call = msgspec.json.decode(event, type=ToolCall)
    verdict = _verdict(call) if call.tool_name == "WebSearch" and _may_search(call) else Verdict()
    if not (verdict.text or verdict.error):
        return b""
    reason = verdict.error or f"{NOT_A_FAULT}\n{verdict.text}"
    decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return msgspec.json.encode({"hookSpecificOutput": decision})


def _may_search(call: ToolCall) -> bool:
    try:
        return Permissions(call.project).allow_search
    except ConfigError:
        return False


def _verdict(call: ToolCall) -> Verdict:
    try:
        config = Config()
        request = call.request(config)
        if isinstance(request, Query):
            return calls.searched(search_once(request, config), request)
        return calls.fetched(read_once(request, config)) if isinstance(request, ReadRequest) else request
    except WebseekError as error:
        return calls.refused(error)
