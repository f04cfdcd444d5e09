"""Kept connections for any number of requests at once."""

from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import httpx2

LANE_REQUESTS = 16


class Pool:
    """A transport goes through all its connections at every request, so a crowd is spread over small ones."""

    def __init__(self, new_lane: Callable[[], httpx2.AsyncHTTPTransport]) -> None:
        self._new_lane = new_lane
        self._lanes = [new_lane()]
        self._busy: Counter[httpx2.AsyncHTTPTransport] = Counter()

    @asynccontextmanager
    async def send(self, request: httpx2.Request) -> AsyncIterator[httpx2.Response]:
        """Yields the unread response."""
        lane = next((each for each in self._lanes if self._busy[each] < LANE_REQUESTS), None)
        if lane is None:
            self._lanes.append(lane := self._new_lane())
        self._busy[lane] += 1
        try:
            response = await lane.handle_async_request(request)
            response.request = request
            try:
                yield response
            finally:
                await response.aclose()
        finally:
            self._busy[lane] -= 1
            await self._shrink()

    async def aclose(self) -> None:
        for lane in list(self._lanes):
            await lane.aclose()

    async def _shrink(self) -> None:
        """Keep one spare lane. A connection expires only when its lane is used, so any other would stay open."""
        if len(self._lanes) > 1 and not any(self._busy[lane] for lane in self._lanes[-2:]):
            del self._busy[spare := self._lanes.pop()]
            await spare.aclose()
