"""MCP's requests, errors and batches, whatever the transport.

Source: https://modelcontextprotocol.io/specification

A version is a date, so later ones compare greater.
"""

from collections.abc import Callable, Sequence
from typing import Any

from webseek.core.limits import MAX_BATCH_MESSAGES
from webseek.core.version import __version__

Json = dict[str, Any]
Respond = Callable[[Json | None], None]  # called once for each message, with its response if it gets one

META_PREFIX = "io.modelcontextprotocol/"
SERVER_INFO = {"name": "webseek", "version": __version__}
BATCH_VERSION = "2025-03-26"  # the only one that has batches
OPTIONAL_ID_VERSION = "2025-11-25"  # from here on, an error omits an id that could not be read; before, it is null
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
INTERNAL_ERROR, UNSUPPORTED_VERSION = -32603, -32022


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self._body = {"code": code, "message": message} | ({} if data is None else {"data": data})

    def response(self, id_: object = None, version: str = "") -> Json:
        omits_id = id_ is None and version >= OPTIONAL_ID_VERSION
        return {"jsonrpc": "2.0", **({} if omits_id else {"id": id_}), "error": self._body}


class Request:
    """One request from the client, and the ways to answer it."""

    def __init__(self, notify: Callable[[Json], None], respond: Respond, id_: str | int, params: Json) -> None:
        self.id = id_
        self.params = params
        self.meta: Json = params["_meta"] if isinstance(params.get("_meta"), dict) else {}
        self.stateless = f"{META_PREFIX}protocolVersion" in self.meta
        self._notify = notify
        self._respond: Respond | None = respond

    def finish(self, response: Json | None = None) -> None:
        """End the request, unless it has ended. One that was cancelled gets no response."""
        respond, self._respond = self._respond, None
        if respond:
            respond(response)

    def reply(self, result: Json) -> None:
        if self.stateless:
            result = result | {"resultType": "complete", "_meta": {f"{META_PREFIX}serverInfo": SERVER_INFO}}
        self.finish({"jsonrpc": "2.0", "id": self.id, "result": result})

    def reply_with_text(self, text: str, failed: bool = False) -> None:
        """Reply with text only, since some hosts would show structured content in its place."""
        self.reply({"content": [{"type": "text", "text": text}], "isError": failed})

    def refuse(self, error: RpcError) -> None:
        self.finish(error.response(self.id))

    def report_progress(self, progress: int, message: str) -> None:
        if is_id(token := self.meta.get("progressToken")):
            params = {"progressToken": token, "progress": progress, "message": message}
            self._notify({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})


def is_id(value: object) -> bool:
    return type(value) in (str, int)


def check_batch(messages: Sequence[object], version: str) -> None:
    if version != BATCH_VERSION:
        raise RpcError(INVALID_REQUEST, f"Only MCP {BATCH_VERSION} has batches. Send one message at a time.")
    if not 0 < len(messages) <= MAX_BATCH_MESSAGES:
        raise RpcError(INVALID_REQUEST, f"A batch must have 1 to {MAX_BATCH_MESSAGES} messages.")


def batch_refusal(member: object) -> Json | None:
    """The response to a member that a batch may not have."""
    if not isinstance(member, dict):
        return RpcError(INVALID_REQUEST, "A message must be a JSON object.").response()
    if member.get("method") == "initialize" and is_id(member.get("id")):
        return RpcError(INVALID_REQUEST, "initialize must not be part of a batch.").response(member["id"])
    return None


def check_tool(name: str, known: Sequence[str]) -> None:
    if name not in known:
        raise RpcError(INVALID_PARAMS, f"Unknown tool: {name[:100]!a}. Use web_search or web_read.")
