"""The rules of MCP's messages that both transports follow. Source: https://modelcontextprotocol.io/specification

A version is a date, so later ones compare greater.
"""

from collections.abc import Sequence
from typing import Any

from webseek.core.limits import MAX_BATCH_MESSAGES

Json = dict[str, Any]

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
