"""What every route needs: bounded bodies, JSON replies, refusals, and noticing that the client has gone."""

import asyncio
from collections.abc import Coroutine, Mapping
from typing import Any, TypeVar

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive

from webseek.core.errors import ConfigError, DisabledError, ReadError, UsageError, WebseekError
from webseek.core.limits import MAX_REQUEST_BYTES, MIB
from webseek.providers.team import CAUSE_HEADER

T = TypeVar("T")

_STATUSES = {
    UsageError: (400, ""),
    DisabledError: (503, "disabled"),
    ConfigError: (503, "settings"),
    ReadError: (422, ""),
    WebseekError: (502, "providers"),
}


class Refusal(WebseekError):
    """A request that is turned away, with the status that says why."""

    def __init__(self, status: int, message: str, cause: str = "", headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = {CAUSE_HEADER: cause} if cause else {}
        self.headers.update(headers or {})
        if status == 401:
            self.headers["www-authenticate"] = "Bearer"

    @classmethod
    def of(cls, error: WebseekError) -> "Refusal":
        if isinstance(error, Refusal):
            return error
        status, cause = next(verdict for kind, verdict in _STATUSES.items() if isinstance(error, kind))
        return cls(status, str(error), cause)


def json_reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    fixed = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
    return Response(msgspec.json.encode(value), status, {**fixed, **(headers or {})}, "application/json")


async def whole_body(request: Request) -> bytes:
    too_large = Refusal(413, f"The body is over the limit of {MAX_REQUEST_BYTES // MIB} MiB. Send less.")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body, more = await body_start(request.receive)
    if more or len(body) > MAX_REQUEST_BYTES:
        raise too_large
    return body


async def json_object(request: Request) -> dict[str, Any]:
    return decode_object(await whole_body(request))


def decode_object(body: bytes) -> dict[str, Any]:
    try:
        return msgspec.json.decode(body.decode("utf-8-sig"), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise UsageError("The body must be one JSON object, in UTF-8. See /openapi.json.") from None


async def body_start(receive: Receive) -> tuple[bytes, bool]:
    """The body until it passes MAX_REQUEST_BYTES, and whether there is more."""
    body, more = bytearray(), True
    while more and len(body) <= MAX_REQUEST_BYTES:
        chunk, more = await next_chunk(receive)
        body += chunk
    return bytes(body), more


async def next_chunk(receive: Receive) -> tuple[bytes, bool]:
    message = await receive()
    if message["type"] == "http.disconnect":
        raise ClientDisconnect
    return message.get("body", b""), message.get("more_body", False)


async def while_connected(receive: Receive, work: Coroutine[Any, Any, T], body_read: asyncio.Event | None = None) -> T:
    """The result of `work`, which is cancelled if the client hangs up after sending its body."""
    task = asyncio.create_task(work)

    async def watch() -> None:
        if body_read:
            await body_read.wait()
        await receive()
        task.cancel()

    watcher = asyncio.create_task(watch())
    try:
        return await task
    except asyncio.CancelledError:
        if watcher.done():
            raise ClientDisconnect from None
        raise
    finally:
        watcher.cancel()
