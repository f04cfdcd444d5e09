"""One request's turn with a provider, within its rate and its monthly limit across all processes."""

import asyncio
import time
from functools import partial

from webseek.engine import health
from webseek.engine.health import Health
from webseek.providers.base import Provider
from webseek.store import Store, StoreError
from webseek.store.resilient import SharedState

_RECHECK_SECONDS = 0.1  # a reply may raise the rate while we wait
_KEEPS_SECONDS = 0.3


class NoSlot(Exception):
    def __init__(self, why: str, *, for_now: bool = False) -> None:
        self.why = why
        self.for_now = for_now


class Slot:
    def __init__(self, provider: Provider, state: SharedState, patience: float) -> None:
        self.session = ""  # the provider's, as the store had it when the slot was taken
        self._provider = provider
        self._state = state
        self._patience = patience  # with the store
        self._taken_at = 0.0

    async def take(self, queue: asyncio.Lock, longest_wait: float, *, last_resort: bool) -> None:
        """Wait in `queue` for the slot, and count the request. Raises NoSlot."""
        give_up = time.monotonic() + longest_wait
        busy = NoSlot("its rate limit leaves no slot in time", for_now=not last_resort)
        try:
            async with asyncio.timeout(longest_wait):
                await queue.acquire()
        except TimeoutError:
            raise busy from None
        try:
            while wait := await self._try_to_take(last_resort):
                if time.monotonic() + wait > give_up:
                    raise busy
                await asyncio.sleep(min(wait, _RECHECK_SECONDS))
        finally:
            queue.release()

    async def renew(self) -> None:
        """After a slow connection or on a busy machine, another process may since have been given the next slot."""

        def again(record: Health) -> float:
            if not (wait := 0 if record.last_sent == self._taken_at else record.wait(self._provider)):
                self._stamp(record)
            return wait

        if time.time() - self._taken_at > _KEEPS_SECONDS:
            change = partial(health.change, provider=self._provider, edit=again)
            while wait := await self._state.somehow(change, self._patience):
                await asyncio.sleep(wait)

    async def sent(self) -> None:
        """Connecting takes a varying time, so the gap to the next request runs from when this one really left."""
        await self._state.somehow(partial(health.change, provider=self._provider, edit=self._stamp), self._patience)

    async def _try_to_take(self, last_resort: bool) -> float:
        settings = self._provider.settings
        try:
            return await self._state.exactly(self._claim, self._patience)
        except StoreError as error:
            if settings.monthly_limit is not None:
                raise NoSlot(f"its usage cannot be counted now ({error})") from None
            if settings.rate and not last_resort:
                raise NoSlot(f"its requests cannot be paced now ({error})", for_now=True) from None
            return await self._state.somehow(self._claim)

    def _claim(self, store: Store) -> float:
        """Take the slot and count the request, or say how long to wait. A cancelled request may still be billed."""
        limit = self._provider.settings.monthly_limit

        def claim(record: Health) -> float:
            if limit is not None and not health.usage_is_known(store, record):
                raise NoSlot("this month's count was lost with a damaged store; run `webseek usage --reset`")
            if limit is not None and record.used >= limit:
                raise NoSlot(f"its monthly_limit of {limit} is reached")
            self.session = record.session
            if not record.last_sent and record.pace(self._provider):  # a damaged store took the last request's time
                record.last_sent = store.damaged_at() or 0
            if not (wait := record.wait(self._provider)):
                self._stamp(record)
                record.count(1)
            return wait

        return health.change(store, self._provider, claim)

    def _stamp(self, record: Health) -> None:
        record.last_sent = self._taken_at = time.time()
