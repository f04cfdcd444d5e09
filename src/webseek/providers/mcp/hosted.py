"""The keyless MCP endpoints, which take one plain POST with no handshake and so need no MCP library."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from webseek.providers.base import Failure, Reply, Request
from webseek.providers.decoding import decode
from webseek.providers.http import HttpProvider, retry_after


class _Block(Struct):
    text: str = ""


class ToolResult(Struct):
    content: list[_Block] = []
    structured: Any = msgspec.field(default=None, name="structuredContent")
    is_error: bool = msgspec.field(default=False, name="isError")
    meta: dict[str, Any] = msgspec.field(default={}, name="_meta")

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.content)


class _Error(Struct):
    code: int = 0
    message: str = ""


class _Message(Struct):
    result: ToolResult | None = None
    error: _Error | None = None


class HostedMcpProvider(HttpProvider):
    needs_key = False
    keyless = True
    paid = False
    timeout = 15.0

    def tool_call(self, tool: str, arguments: dict[str, Any], **params: str) -> Request:
        return Request(
            "POST",
            self.endpoint("/mcp"),
            {"Accept": "application/json, text/event-stream"},
            params,
            {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}},
        )

    def tool_result(self, reply: Reply) -> ToolResult:
        """The tool's result. A limit can arrive as an HTTP status, a JSON-RPC error or a tool error."""
        self.check(reply)
        message = next((each for each in _messages(reply) if each.result or each.error), _Message())
        if message.result and not message.result.is_error:
            return message.result
        if not (message.result or message.error):
            raise Failure("bad_reply")
        text = message.error.message if message.error else message.result.text if message.result else ""
        if re.search(r"rate.?limit|too many requests", text, re.IGNORECASE):
            raise Failure("rate_limited", retry_after=retry_after(reply))
        if re.search(r"-3260[12]|(unknown tool|tool \S+ not found)", f"{message.error} {text}", re.IGNORECASE):
            raise Failure("bad_request", "its search tool has changed; upgrade webseek")
        if upstream_error := re.match(r"\w+ error \(([45]\d\d)\)", text, re.ASCII):  # Exa's, from its own API
            self.check(Reply(int(upstream_error[1]), {}, b""))
        raise Failure("unavailable", "its search tool reported an error")


def _messages(reply: Reply) -> list[_Message]:
    if "text/event-stream" not in reply.headers.get("content-type", ""):
        return [reply.decode(_Message)]
    import httpx2

    stream = httpx2.Response(
        200, headers={"content-type": "text/event-stream"}, content=reply.body, request=httpx2.Request("POST", "/")
    )
    events = httpx2.EventSource(stream, max_event_size=None)
    return [decode(event.data, _Message) for event in events if event.data]
