"""A keep-alive connection pool, and the detection of stale connections."""

import socket
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import httpx2

LANE_REQUESTS = 16
KEEP_SECONDS = 600  # an agent pauses for minutes between its searches

_UNACKNOWLEDGED_SECONDS = 2
_STALE_SECONDS = 3.0  # a connection that breaks later than this had reached a server, which may charge for it

Step = Callable[[], Awaitable[None]]


class Pool:
    """Connections to one server.

    An httpx transport scans all its connections on each request, so load is spread over several small ones ("lanes").
    """

    def __init__(self, new_lane: Callable[[], httpx2.AsyncHTTPTransport]) -> None:
        self._new_lane = new_lane
        self._lanes = [new_lane()]
        self._busy: Counter[httpx2.AsyncHTTPTransport] = Counter()
        self.answered_at: float | None = None  # by the wall clock, which also runs while a laptop sleeps

    @property
    def idle(self) -> bool:
        return not any(self._busy.values())

    @asynccontextmanager
    async def send(self, request: httpx2.Request) -> AsyncIterator[httpx2.Response]:
        """Yields the unread response."""
        if self.answered_at and time.time() - self.answered_at > KEEP_SECONDS:
            await self.renew()
        lane = next((each for each in self._lanes if self._busy[each] < LANE_REQUESTS), None)
        if lane is None:
            self._lanes.append(lane := self._new_lane())
        self._busy[lane] += 1
        try:
            response = await lane.handle_async_request(request)
            response.request, self.answered_at = request, time.time()
            try:
                yield response
            finally:
                await response.aclose()
        finally:
            self._busy[lane] -= 1
            # One spare lane stays. A connection expires only when its lane is used, so any other would stay open.
            if len(self._lanes) > 1 and not any(self._busy[each] for each in self._lanes[-2:]):
                await self._close_if_idle(self._lanes.pop())
            if lane in self._busy and lane not in self._lanes:
                await self._close_if_idle(lane)

    async def renew(self) -> None:
        """Discard the pooled connections. Requests in flight continue."""
        old, self._lanes, self.answered_at = self._lanes, [self._new_lane()], None
        for lane in old:
            await self._close_if_idle(lane)

    async def aclose(self) -> None:
        for lane in {*self._lanes, *self._busy}:
            await lane.aclose()

    async def _close_if_idle(self, lane: httpx2.AsyncHTTPTransport) -> None:
        if not self._busy[lane]:
            del self._busy[lane]
            await lane.aclose()


class RequestTrace:
    """Follows one request through httpcore's trace events. `before` and `after` are called around its sending."""

    def __init__(self, before: Step | None = None, after: Step | None = None) -> None:
        self._before = before
        self._after = after
        self._connected = False
        self.written = False  # the whole request was handed to the system
        self._sent_at = time.monotonic()

    async def on_event(self, event: str, _: object) -> None:
        if event.endswith("connect_tcp.started"):
            self._connected = True
        elif event.endswith("send_request_headers.started"):
            if self._before:
                await self._before()
            self._sent_at = time.monotonic()
        elif event.endswith("send_request_body.complete"):
            self.written = True
            if self._after:
                await self._after()

    @property
    def may_be_stale(self) -> bool:
        """Whether a failure now suggests that the request used a pooled connection which the server had closed."""
        return not self._connected and time.monotonic() - self._sent_at < _STALE_SECONDS

    def keep_alive(self, response: httpx2.Response) -> None:
        """Enable TCP keep-alive on a new connection, to hold its NAT mapping and to notice quickly if it is lost."""
        if not self._connected:
            return
        connection = response.extensions["network_stream"].get_extra_info("socket")
        with suppress(OSError, AttributeError):  # it is closed already, or the system lacks an option
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for option, value in _tcp_options():
                connection.setsockopt(socket.IPPROTO_TCP, option, value)


def _tcp_options() -> list[tuple[int, int]]:
    """The seconds of silence before a probe and between probes, and how long data may go unacknowledged."""
    if sys.platform == "darwin":
        idle, ack_timeout = socket.TCP_KEEPALIVE, (0x80, _UNACKNOWLEDGED_SECONDS)  # TCP_RXT_CONNDROPTIME
    elif sys.platform == "win32":
        idle, ack_timeout = socket.TCP_KEEPIDLE, (5, _UNACKNOWLEDGED_SECONDS)  # TCP_MAXRT
    else:
        idle, ack_timeout = socket.TCP_KEEPIDLE, (socket.TCP_USER_TIMEOUT, 1000 * _UNACKNOWLEDGED_SECONDS)
    return [(idle, 45), (socket.TCP_KEEPINTVL, 10), ack_timeout]
