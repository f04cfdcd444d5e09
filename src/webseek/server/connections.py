"""Accepting connections, and closing those whose client keeps the server waiting.

uvicorn waits for a request's head for ever, and asyncio logs a traceback for each accept that finds no free file.
"""

import asyncio
import itertools
import logging
import socket
import time
from contextlib import suppress
from functools import partial

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from webseek.server.exchange import Refusal

HEAD_SECONDS = 10  # from connecting to the end of the first request's head
IDLE_SECONDS = 75  # longer than clients and balancers keep a connection, so that they are the ones to close it
BODY_SECONDS = 30
BODY_BYTES_A_SECOND = 16_384  # what earns an upload more time than that
_CROWDED_SECONDS = 0.25  # the wait after which a connection gives way to a new one, when there is no room
_SWEEP_SECONDS = 1
_ACCEPTS_IN_A_ROW = 16  # then the other workers, and this one's requests, get a turn

log = logging.getLogger("webseek")


class Server(uvicorn.Server):
    """uvicorn on a socket from which we accept, with at most `most` connections open."""

    def __init__(self, config: uvicorn.Config, listening: socket.socket, most: int) -> None:
        super().__init__(config)
        self._listening = listening
        self._most = most
        self._open: set[_Connection] = set()

    async def main_loop(self) -> None:
        with self._listening:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._accept()), group.create_task(self._sweep())]
                await super().main_loop()
                for task in tasks:
                    task.cancel()

    async def _accept(self) -> None:
        self._listening.setblocking(False)
        for turn in itertools.count(1):
            while len(self._open) >= self._most:
                self._make_room()
                await asyncio.sleep(0.01)
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(self._listening)
            except ConnectionError:
                continue
            except OSError as error:
                log.warning(f"A connection could not be accepted: {error.strerror}.")
                self._make_room()
                await asyncio.sleep(0.1)
                continue
            connection = _Connection(self, client)
            self._open.add(connection)
            connection.task.add_done_callback(partial(self._closed, connection, client))
            if turn % _ACCEPTS_IN_A_ROW == 0:
                await asyncio.sleep(0)

    def _closed(self, connection: "_Connection", client: socket.socket, _: object) -> None:
        self._open.remove(connection)
        client.close()

    def _make_room(self) -> None:
        """Close the tenth of the connections that have kept us waiting longest."""
        cutoff = time.monotonic() - _CROWDED_SECONDS
        waiting = [each for each in self._open if each.waiting_since < cutoff]
        for connection in sorted(waiting, key=lambda each: each.waiting_since)[: self._most // 10 + 1]:
            connection.task.cancel()

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            now = time.monotonic()
            for connection in self._open:
                if now > connection.waiting_since + connection.timeout:
                    connection.task.cancel()


class _Protocol(H11Protocol):
    closed: asyncio.Event

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self.closed.set()


class _Connection:
    """One client's connection. Cancelling `task` closes it."""

    def __init__(self, server: Server, client: socket.socket) -> None:
        self.requests = 0  # the next may begin while the last is tidying up
        self.wait_for_client(HEAD_SECONDS)
        self.task = asyncio.create_task(self._serve(server, client))

    def wait_for_client(self, timeout: float) -> None:
        self.waiting_since, self.timeout = time.monotonic(), timeout

    def work(self) -> None:
        self.waiting_since = float("inf")

    async def _serve(self, server: Server, client: socket.socket) -> None:
        protocol = _Protocol(server.config, server.server_state, {"connection": self})
        protocol.closed = asyncio.Event()
        loop = asyncio.get_running_loop()
        with suppress(OSError):  # a failed TLS handshake is the client's business
            transport, _ = await loop.connect_accepted_socket(lambda: protocol, client, ssl=server.config.ssl)
            try:
                await protocol.closed.wait()
            except asyncio.CancelledError:
                transport.abort()
                raise


class _Exchange:
    """One request's `receive` and `send`, which note when it is the client that holds things up."""

    def __init__(self, connection: _Connection, receive: Receive, send: Send) -> None:
        self._connection = connection
        self._receive = receive
        self._send = send
        self._body_seconds: float = BODY_SECONDS
        self._more_body = True

    async def receive(self) -> Message:
        if not self._more_body:
            return await self._receive()
        self._connection.wait_for_client(float("inf"))
        began = time.monotonic()
        try:
            async with asyncio.timeout(min(self._body_seconds, BODY_SECONDS)):
                message = await self._receive()
        except TimeoutError:
            raise Refusal(408, "The body came too slowly. Send it again.", headers={"connection": "close"}) from None
        finally:
            self._connection.work()
        self._body_seconds += len(message.get("body", b"")) / BODY_BYTES_A_SECOND - (time.monotonic() - began)
        self._more_body = message.get("more_body", False)
        return message

    async def send(self, message: Message) -> None:
        self._connection.wait_for_client(IDLE_SECONDS)
        try:
            await self._send(message)
        finally:
            self._connection.work()


def watched(app: ASGIApp) -> ASGIApp:
    """Wrap `app` so that each connection of a `Server` knows whether it is waiting for its client."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        connection = scope["state"]["connection"]
        exchange = _Exchange(connection, receive, send)
        connection.requests += 1
        connection.work()
        try:
            await app(scope, exchange.receive, exchange.send)
        finally:
            connection.requests -= 1
            if not connection.requests:
                connection.wait_for_client(IDLE_SECONDS)

    return serve
