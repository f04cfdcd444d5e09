"""Anthropic's Messages format, as far as Claude Code's search sub-request needs it."""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import Struct

from webseek.core.model import Result

_LEAD = "Perform a web search for the query: "
_TOOL_TYPE = "web_search_"
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    503: "overloaded_error",
}

Json = dict[str, Any]


class _Block(Struct):
    text: str = ""


class _Message(Struct):
    role: str
    content: str | list[_Block]


class _Tool(Struct):
    type: str | None = None
    allowed_domains: Any = None
    blocked_domains: Any = None


class _Request(Struct):
    messages: tuple[_Message]
    tools: list[_Tool]
    model: str = ""
    stream: bool | None = None


class SearchRequest(Struct, frozen=True):
    arguments: Json  # those of our web_search tool
    model: str
    stream: bool


def search_request(body: bytes) -> SearchRequest | None:
    """The search that `body` asks for, or None if it is any other request. `tool_choice` varies, so it is no sign."""
    if _TOOL_TYPE.encode() not in body:
        return None
    try:
        request = msgspec.json.decode(body, type=_Request)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    (message,) = request.messages
    texts = [message.content] if isinstance(message.content, str) else [block.text for block in message.content]
    query = next((text.removeprefix(_LEAD) for text in texts if text.startswith(_LEAD)), None)
    tool = next((tool for tool in request.tools if (tool.type or "").startswith(_TOOL_TYPE)), None)
    if query is None or tool is None or message.role != "user":
        return None
    arguments = {"query": query, "allowed_domains": tool.allowed_domains, "blocked_domains": tool.blocked_domains}
    return SearchRequest(arguments, request.model, bool(request.stream))


def found(request: SearchRequest, results: Sequence[Result], text: str) -> Json:
    """The message for a search's results. Claude Code's model sees only titles, URLs and `text`, the passages."""
    fixed = {"type": "web_search_result", "encrypted_content": ""}
    links = [fixed | {"title": each.title, "url": each.url, "page_age": each.published} for each in results]
    return _message(request, links, text)


def failed(request: SearchRequest, code: str, text: str) -> Json:
    return _message(request, {"type": "web_search_tool_result_error", "error_code": code}, text)


def error(status: int, message: str) -> Json:
    return {"type": "error", "error": {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}}


def as_events(message: Json) -> bytes:
    return b"".join(
        b"event: %s\ndata: %s\n\n" % (event["type"].encode(), msgspec.json.encode(event)) for event in _events(message)
    )


def _message(request: SearchRequest, content: object, text: str) -> Json:
    call = f"srvtoolu_{secrets.token_hex(12)}"
    return {
        "id": f"msg_{secrets.token_hex(12)}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": [
            {
                "type": "server_tool_use",
                "id": call,
                "name": "web_search",
                "input": {"query": request.arguments["query"]},
            },
            {"type": "web_search_tool_result", "tool_use_id": call, "content": content},
            {"type": "text", "text": text},
        ],
        "stop_reason": "end_turn",
        "stop_sequence": None,
        # No `server_tool_use` count: Claude Code would add Anthropic's fee for it to the cost that it reports.
        "usage": {"input_tokens": 0, "output_tokens": 0},
    }


def _events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": message | {"content": [], "stop_reason": None}}
    for index, block in enumerate(message["content"]):
        start, delta = block, None
        if "input" in block:
            start = block | {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": msgspec.json.encode(block["input"]).decode()}
        elif "text" in block:
            start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        if delta:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    stop = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": stop, "usage": message["usage"]}
    yield {"type": "message_stop"}
