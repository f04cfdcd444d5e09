"""The Responses API's requests and errors, as far as the gateway looks into them."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from webseek.core.data import dig
from webseek.core.errors import UsageError
from webseek.core.limits import MIB

PATHS = ("/v1/responses", "/responses")
MAX_BODY_BYTES = 32 * MIB  # of a request, which holds the whole conversation with its images, and of a reply or event
OWN_ITEM = "ws_seek"  # begins the id of each `web_search_call` that the gateway makes
CLIENT_CALLS = ("function_call", "custom_tool_call")

_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}

Json = dict[str, Any]


class _Filters(Struct):
    allowed_domains: list[str] | None = None
    blocked_domains: list[str] | None = None


class _Location(Struct):
    country: Annotated[str, Meta(pattern=r"^([A-Za-z]{2})?\Z")] | None = None


class HostedTool(Struct):
    """The options of the hosted tool."""

    filters: _Filters | None = None
    user_location: _Location | None = None
    search_context_size: Literal["low", "medium", "high"] | None = None
    external_web_access: bool | None = None


class Request(Struct):
    """The fields of a request that the gateway acts on."""

    input: str | list[Json] = []
    tools: list[Json] | None = None
    tool_choice: str | Json | None = None
    include: list[str] | None = None
    stream: bool | None = None
    store: bool | None = None
    max_tool_calls: Annotated[int, Meta(ge=0)] | None = None
    max_output_tokens: int | None = None
    previous_response_id: str | None = None

    @property
    def items(self) -> list[Json]:
        return [{"role": "user", "content": self.input}] if isinstance(self.input, str) else self.input


def json_object(text: bytes | str) -> Json | None:
    try:
        return msgspec.json.decode(text, type=Json)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


def objects(value: object) -> list[Json]:
    """The objects in what should be a list of them."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def is_hosted(tool: object) -> bool:
    """Whether a tool, or a tool choice, is the hosted search under any of its dated names."""
    return str(dig(tool, "type")).startswith("web_search")


def is_own(item: Json) -> bool:
    return str(item.get("id")).startswith(OWN_ITEM)


def candidate(body: bytes) -> Json | None:
    """The request, if its text suggests that it concerns hosted search. Most bodies are relayed without parsing."""
    marks = (b"web_search", OWN_ITEM.encode(), b"previous_response_id")
    return json_object(body) if any(mark in body for mark in marks) else None


def uses_hosted_search(request: Json) -> bool:
    """Whether it offers the hosted tool or holds the gateway's own items.

    Codex sends such items with no tools when it compacts a conversation, and the upstream would refuse them.
    """
    return any(map(is_hosted, objects(request.get("tools")))) or any(map(is_own, objects(request.get("input"))))


def parse(body: Json) -> tuple[Request, HostedTool]:
    """The checked request and its hosted tool's options. Raises UsageError."""
    for name in ("background", "conversation"):
        if body.get(name):
            raise UsageError(f"The webseek gateway cannot run web_search with `{name}`. Leave out one of the two.")
    try:
        request = msgspec.convert(body, Request)
        return request, msgspec.convert(next(filter(is_hosted, request.tools or ()), {}), HostedTool)
    except msgspec.ValidationError as cause:
        raise UsageError(f"The request is not valid: {cause}.") from None


def error(status: int, message: str) -> Json:
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}
