"""One request to the upstream's Responses API, read as events whether it streams or not."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx2
import msgspec
from starlette.types import Scope

from webseek.core.data import dig
from webseek.core.text import one_line, shorten
from webseek.server.gateway.relay import Relay
from webseek.server.gateway.responses import wire
from webseek.server.gateway.responses.wire import Json
from webseek.system.net import NetworkError, read_body

_CLOSING_SECONDS = 0.05  # for the end of a stream after its last event, so that the connection can be used again
_MESSAGE_SIZE = 1_000
# These describe the upstream's body, not ours.
_BODY_HEADERS = ("content-", "etag", "digest")


class UpstreamError(Exception):
    """The upstream refused a request, or did not finish its reply. `body` is in OpenAI's format."""

    def __init__(self, status: int, reply: object) -> None:
        detail = dig(reply, "error") if isinstance(dig(reply, "error"), dict) else reply
        texts = (dig(detail, "message"), dig(reply, "error"), dig(reply, "detail"), reply)
        message = next((str(text) for text in texts if text), f"The upstream answered with HTTP {status}.")
        super().__init__(message)
        self.status = status
        self.body = wire.error(status, message)
        for name in ("type", "param", "code"):
            if isinstance(value := dig(detail, name), str) and value != "error":
                self.body["error"][name] = value


class Upstream:
    """Sends the rounds of one client's request, with that client's headers."""

    def __init__(self, relay: Relay, scope: Scope) -> None:
        self.headers: list[tuple[bytes, bytes]] = []  # of its latest reply, for the client's
        self._relay = relay
        self._scope = scope

    async def ask(self, body: Json, take: Callable[[Json], Awaitable[bool]]) -> None:
        """Give each event to `take`, until that returns True for the last. Raises UpstreamError."""
        self.headers = []
        try:
            async with self._relay.post(self._scope, msgspec.json.encode(body)) as (response, headers):
                self.headers = [pair for pair in headers if not pair[0].decode("latin-1").startswith(_BODY_HEADERS)]
                if response.is_success and "text/event-stream" in response.headers.get("content-type", "").lower():
                    await _stream(response, take)
                else:
                    await take(_as_last_event(response, await read_body(response, wire.MAX_BODY_BYTES)))
        except (NetworkError, httpx2.HTTPError) as error:
            cause = error if isinstance(error, NetworkError) else "it could not be read"
            raise UpstreamError(502, f"The webseek gateway got no whole reply from its upstream: {cause}.") from None


async def _stream(response: httpx2.Response, take: Callable[[Json], Awaitable[bool]]) -> None:
    events = aiter(httpx2.EventSource(response, max_event_size=wire.MAX_BODY_BYTES))
    async for frame in events:
        if (event := wire.json_object(frame.data)) is None:
            continue
        if event.get("type") == "error" or ("type" not in event and (event.get("error") or frame.event == "error")):
            raise UpstreamError(502, event)
        if "type" in event and await take(event):
            break
    else:
        raise UpstreamError(502, "The upstream's stream ended before its response was complete.")
    with suppress(TimeoutError, httpx2.HTTPError):
        async with asyncio.timeout(_CLOSING_SECONDS):
            async for _ in events:
                pass


def _as_last_event(response: httpx2.Response, body: bytes) -> Json:
    reply = wire.json_object(body)
    if not response.is_success:
        status = response.status_code if response.is_error else 502
        raise UpstreamError(status, reply or shorten(one_line(body.decode("utf-8", "replace")), _MESSAGE_SIZE))
    if reply is None or not isinstance(reply.get("output"), list):
        advice = "The upstream's reply is not in the Responses format. Check --upstream."
        raise UpstreamError(502, reply if dig(reply, "error") else advice)
    ending = reply["status"] if reply.get("status") in ("incomplete", "failed") else "completed"
    return {"type": f"response.{ending}", "response": reply}
