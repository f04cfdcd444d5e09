"""Transports for the MCP SDK that use the user's proxy and CAs, limit reply size, and kill children promptly."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
import mcp_types as types
import msgspec
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from webseek.core import limits
from webseek.core.data import dig
from webseek.providers.base import Failure, Reply
from webseek.providers.decoding import decode
from webseek.providers.mcp.targets import Address, Command
from webseek.providers.refusals import failure_in
from webseek.system import net
from webseek.system.child import Child, TooMuchOutput, running

Check = Callable[[Reply], None]

_DELETE_TIMEOUT_SECONDS = 0.25
_OWN_HEADERS = ("host", "user-agent", "accept-encoding")
_SESSION = "mcp-session-id"


class Fault(httpx2.RequestError):
    """Wraps `error` so that the SDK fails only the current request and passes the error on."""

    def __init__(self, error: Exception) -> None:
        super().__init__("")
        self.error = error


@asynccontextmanager
async def over_http(address: Address, network: net.Network, check: Check) -> AsyncIterator[Any]:
    transport = _Http(network, check, listens=address.sse)
    client = httpx2.AsyncClient(transport=transport, headers=dict(address.headers), trust_env=False)
    max_bytes = limits.MAX_REPLY_BYTES
    if address.sse:
        opening = sse_client(address.url, httpx_client_factory=lambda *_, **__: client, max_sse_event_size=max_bytes)
    else:
        opening = streamable_http_client(
            address.url, http_client=client, max_sse_event_size=max_bytes, keep_open_on_network_error=True
        )
    async with opening as streams:
        yield streams


class _Http(httpx2.AsyncBaseTransport):
    """An HTTP transport that classifies error replies itself, since the SDK would report them all alike."""

    def __init__(self, network: net.Network, check: Check, listens: bool) -> None:
        self._network = network
        self._check = check
        self._listens = listens

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "GET" and not (self._listens or "last-event-id" in request.headers):
            return httpx2.Response(405)  # decline the optional notification stream
        try:
            async with asyncio.timeout(_DELETE_TIMEOUT_SECONDS if request.method == "DELETE" else None):
                return await self._exchange(request)
        except (Failure, net.NetworkError) as error:
            raise Fault(error) from None

    async def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        sent = {name: value for name, value in request.headers.items() if name not in _OWN_HEADERS}
        async with AsyncExitStack() as stack:
            opening = self._network.open(request.method, request.url, sent, await request.aread())
            response = await stack.enter_async_context(opening)
            status = response.status_code
            headers = {name: value for name, value in response.headers.items() if name != "content-encoding"}
            if status == 200 and "text/event-stream" in headers.get("content-type", ""):
                return httpx2.Response(status, headers=headers, stream=_Events(response, stack.pop_all()))
            reply = Reply(status, headers, await net.read_body(response, limits.MAX_REPLY_BYTES))
        if request.method == "GET" or b'"id":' in request.content:
            self._inspect(reply, in_session=_SESSION in sent)
        return httpx2.Response(status, headers=headers, content=_sanitized(reply.body))

    def _inspect(self, reply: Reply, in_session: bool) -> None:
        if reply.status in (307, 308) or (self._listens and reply.status < 300):
            return
        if reply.status in (400, 404) and in_session:
            raise Fault(SessionLost())
        if reply.status in (200, 400) and reply.peek("jsonrpc"):
            return
        self._check(reply)
        stated = failure_in(reply.body.decode(errors="replace")) if isinstance(reply.peek(), dict) else None
        raise stated or Failure("bad_reply")


class SessionLost(Failure):
    def __init__(self) -> None:
        super().__init__("unavailable", "its server ended the session")


class _Events(httpx2.AsyncByteStream):
    def __init__(self, response: httpx2.Response, stack: AsyncExitStack) -> None:
        self._response = response
        self._stack = stack

    async def __aiter__(self) -> AsyncIterator[bytes]:
        pending = bytearray()
        async for chunk in self._response.aiter_bytes():
            pending += chunk
            if len(pending) > limits.MAX_REPLY_BYTES:  # the SDK refuses it
                yield bytes(pending)
                pending.clear()
            elif b"\n" in chunk or b"\r" in chunk:
                lines = bytes(pending).splitlines(keepends=True)
                pending[:] = b"" if lines[-1].endswith((b"\r", b"\n")) else lines.pop()
                for line in lines:
                    data = line.removeprefix(b"data:").rstrip(b"\r\n")
                    yield line.replace(data, _sanitized(data), 1) if line.startswith(b"data:") else line
        yield bytes(pending)

    async def aclose(self) -> None:
        await self._stack.aclose()


def _sanitized(data: bytes) -> bytes:
    """A message without what would make the SDK reject it: invalid Unicode, and result blocks that are not text."""
    try:
        message = decode(data, object)
        if isinstance(blocks := dig(message, "result", "content"), list):
            texts = [text for block in blocks if isinstance(text := dig(block, "text"), str)]
            blocks[:] = [{"type": "text", "text": text} for text in texts]
        return msgspec.json.encode(message)
    except (msgspec.DecodeError, RecursionError):
        return data


@asynccontextmanager
async def over_stdio(command: Command, on_end: Callable[[Failure], None]) -> AsyncIterator[Any]:
    """A stdio transport. The SDK's own waits seconds for a stuck server to exit, and has no limit on line length."""
    to_client, incoming = anyio.create_memory_object_stream[SessionMessage | Exception](0)
    outgoing, from_client = anyio.create_memory_object_stream[SessionMessage](0)

    async def read(child: Child) -> None:
        with to_client, suppress(anyio.BrokenResourceError):
            try:
                async for _, line in child.lines():
                    with suppress(ValueError):  # banners and logs
                        message = types.jsonrpc_message_adapter.validate_json(_sanitized(line.encode()), by_name=False)
                        await to_client.send(SessionMessage(message))
                on_end(
                    Failure(
                        "unavailable", f"its server ended with status {child.exit_code}; run it yourself to see why"
                    )
                )
            except TooMuchOutput as error:
                on_end(Failure("bad_reply", str(error)))

    async def write(child: Child) -> None:
        with from_client:
            async for each in from_client:
                child.write(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    async with (
        incoming,
        outgoing,
        running(command.argv, command.env, Path(command.folder), stderr=False) as child,
        anyio.create_task_group() as pumps,
    ):
        pumps.start_soon(read, child)
        pumps.start_soon(write, child)
        yield incoming, outgoing
        pumps.cancel_scope.cancel()
