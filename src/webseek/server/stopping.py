"""Ending the requests that outlast a stopping server's grace period, with a reply that says why."""

import asyncio
from collections.abc import Callable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from webseek.server.exchange import Refusal


class GracePeriod:
    """Middleware that ends late requests with a 503 after `start`. uvicorn's own timeout would send a 500."""

    def __init__(self, app: ASGIApp, reply_to: Callable[[Scope, Refusal], ASGIApp]) -> None:
        self._app = app
        self._reply_to = reply_to
        self._when: float | None = None
        self._timeouts: set[asyncio.Timeout] = set()

    def start(self, seconds: float) -> None:
        self._when = asyncio.get_running_loop().time() + seconds
        for timeout in self._timeouts:
            timeout.reschedule(self._when)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        replying = False

        async def watched_send(message: Message) -> None:
            nonlocal replying
            replying = True
            await send(message)

        self._timeouts.add(timeout := asyncio.timeout_at(self._when))
        try:
            async with timeout:
                await self._app(scope, receive, watched_send)
        except TimeoutError:
            if not timeout.expired():
                raise
            if not replying:
                refusal = Refusal(503, "The server is stopping. Try again when it is back.", "stopping")
                await self._reply_to(scope, refusal)(scope, receive, send)
        finally:
            self._timeouts.remove(timeout)
