"""Passing a request to the upstream and its reply back, byte for byte and as the bytes arrive."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import httpx2
from starlette.types import Receive, Scope, Send

from webseek.config.settings import Settings
from webseek.core import urls
from webseek.core.errors import UsageError
from webseek.server.exchange import Refusal, next_chunk, while_connected
from webseek.server.service import GATEWAY_HEADER
from webseek.system import net

MAX_RELAYS = 1_000  # requests at once
_CONNECT_SECONDS = 10.0  # the only timeout: a model may think in silence for as long as its client will wait
_HOP_BY_HOP = {b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade", b"proxy-connection"}
_OURS = {b"host", b"expect", b"proxy-authorization", GATEWAY_HEADER.encode()}
_OF_THE_BODY = {b"content-length", b"content-type", b"accept-encoding", b"idempotency-key"}

Headers = list[tuple[bytes, bytes]]


class Relay:
    def __init__(self, upstream: str, settings: Settings) -> None:
        upstream = upstream.strip()
        if urls.parse(upstream) is None or set(upstream) & set("@?#"):
            raise UsageError("--upstream must be an address like https://api.example.com, with no login or query.")
        self.upstream = httpx2.URL(upstream.rstrip("/").removesuffix("/v1"))  # clients add the /v1 themselves
        self._network = net.Network(settings.proxy, settings.ca_file)
        self._pool = self._network.pool(self.upstream)
        self._proxied = self._network.proxy_for(self.upstream) is not None

    async def forward(self, scope: Scope, receive: Receive, send: Send, start: bytes, more: bool) -> None:
        """Relay one request. `start` is the body so far, and `more` says whether `receive` has the rest."""
        body_read = asyncio.Event()

        async def body() -> AsyncIterator[bytes]:
            yield start
            unread = more
            while unread:
                chunk, unread = await next_chunk(receive)
                yield chunk
            body_read.set()

        if not more:
            body_read.set()
        request = httpx2.Request(
            scope["method"],
            self._target(scope),
            headers=[(name, value) for name, value in _end_to_end(scope["headers"]) if name not in _OURS],
            content=body() if more else start,
            extensions={"timeout": {"connect": _CONNECT_SECONDS}},
        )
        await while_connected(receive, self._exchange(request, send), body_read)

    @asynccontextmanager
    async def post(self, scope: Scope, body: bytes) -> AsyncIterator[tuple[httpx2.Response, Headers]]:
        """Send the client's request with another JSON body. Yields the unread reply and its end-to-end headers."""
        kept = [(name, value) for name, value in _end_to_end(scope["headers"]) if name not in _OURS | _OF_THE_BODY]
        headers = httpx2.Headers([*kept, (b"content-type", b"application/json")])
        async with self._network.open("POST", self._target(scope), headers, body) as response:
            yield response, _end_to_end(response.headers.raw)

    async def aclose(self) -> None:
        await self._network.aclose()

    def _target(self, scope: Scope) -> httpx2.URL:
        path, query = scope["raw_path"], scope["query_string"]
        try:
            if path.startswith(b"/") and ".." not in scope["path"].split("/"):  # it stays under the upstream's path
                base = self.upstream.raw_path.rstrip(b"/")
                return self.upstream.copy_with(raw_path=base + path + (b"?" + query if query else b""))
        except (httpx2.InvalidURL, UnicodeError):
            pass
        raise Refusal(400, "The path cannot be passed on. Send a plain one, such as /v1/messages.")

    async def _exchange(self, request: httpx2.Request, send: Send) -> None:
        answered = False
        try:
            async with self._pool.send(request) as response:
                answered, headers = True, _end_to_end(response.headers.raw)
                await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
                async for chunk in response.aiter_raw():
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
        except (httpx2.HTTPError, OSError) as error:
            if answered:
                return  # with the reply unfinished, so that the client's connection breaks as the upstream's did
            cause = net.explain(error, self._proxied)
            raise Refusal(502, f"The webseek gateway got no reply from its upstream: {cause}.") from None
        await send({"type": "http.response.body"})


def _end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> Headers:
    pairs = [(name.lower(), value) for name, value in headers]
    named = {each.strip() for name, value in pairs if name == b"connection" for each in value.lower().split(b",")}
    return [(name, value) for name, value in pairs if name not in _HOP_BY_HOP and name not in named]
