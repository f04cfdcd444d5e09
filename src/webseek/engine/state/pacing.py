"""Rate limits and monthly limits for requests to a source, enforced across all processes."""

import asyncio
import time

from msgspec.structs import replace

from webseek.core.deadline import Deadline
from webseek.engine.state import records
from webseek.engine.state.ledger import Ledger
from webseek.providers.source import Source
from webseek.store import Batch, Claim, Grant, Patch, StoreError

_MARGIN = 0.1  # added to the gap between requests, as a share of it: the source's clock is not ours
_RECHECK_SECONDS = 0.1  # a reply may raise the rate while we wait
_SLOT_LASTS_SECONDS = 0.3


class Skipped(Exception):
    """A source was not asked. With `temporary`, it is still worth waiting for if no other answers."""

    def __init__(self, why: str, *, temporary: bool = False) -> None:
        super().__init__(why)
        self.why = why
        self.temporary = temporary


class Slot:
    """The right to send one request. Taking it counts the request, since a cancelled one may still be billed."""

    def __init__(self, source: Source, ledger: Ledger, user: str, store_timeout: float) -> None:
        self.source = source
        self.taken_at: float | None = None
        self._ledger = ledger
        self._user = user
        self._store_timeout = store_timeout
        self._record = records.usage(source)
        self._month = records.this_month()

    @property
    def gap(self) -> float:
        """The seconds that must pass between two requests."""
        rate = self._ledger.health(self.source).allowed_rate(self.source)
        return (1 + _MARGIN) / rate if rate else 0

    @property
    def has_queue(self) -> bool:
        return self._ledger.queues[self._record].front.locked()

    def claim(self) -> Claim:
        limit = self.source.settings.monthly_limit
        intact_since = None if limit is None else records.month_began(self._month)
        return Claim(self._record, self._month, limit, self.gap, intact_since=intact_since)

    def refund(self) -> Patch:
        return Patch(self._record, add={self._month: -1})

    async def take(self, deadline: Deadline, *, last_resort: bool) -> None:
        """Wait for the slot, unless it is taken already. Raises Skipped."""
        if self.taken_at is not None or (not self.gap and not await self._try(last_resort)):
            return
        queue = self._ledger.queues[self._record]
        busy = Skipped("its rate limit allows no request in time", temporary=not last_resort)
        try:
            async with asyncio.timeout(deadline.left()) as queueing, queue.by_client[self._user], queue.front:
                queueing.reschedule(None)  # a claim that is cut short might be counted and never used
                while wait := await self._try(last_resort):
                    if wait > deadline.left():
                        raise busy
                    await asyncio.sleep(min(wait, _RECHECK_SECONDS))
        except TimeoutError:
            raise busy from None

    async def take_another(self) -> bool:
        """Take a slot for sending the request again, and return whether the limits allow that."""
        another = Slot(self.source, self._ledger, self._user, self._store_timeout)
        try:
            await another.take(Deadline.after(self.source.time_limit), last_resort=True)
        except Skipped:
            return False
        self.taken_at = another.taken_at
        today = Patch(records.tally(self.source, records.this_month()), add={records.today(): 1})
        await self._ledger.state.transact_or_memory(Batch(patches=[today]), self._store_timeout)
        return True

    async def renew(self) -> None:
        """Take the slot again if it is old: after a slow connection, another process may have got the next one."""
        if time.time() - (self.taken_at or 0) > _SLOT_LASTS_SECONDS:
            again = Batch(claim=replace(self.claim(), limit=None, intact_since=None, count=0, held=self.taken_at))
            while wait := self._accept((await self._ledger.state.transact_or_memory(again, self._store_timeout)).claim):
                await asyncio.sleep(wait)

    async def sent(self) -> None:
        """Record when the request really left. Connecting takes a varying time, and the next gap runs from here."""
        if (now := time.time()) - (self.taken_at or 0) > self.gap * _MARGIN / 2:
            self.taken_at = now
            stamp = Patch(self._record, set={"last_at": now})
            await self._ledger.state.transact_or_memory(Batch(patches=[stamp]), self._store_timeout)

    async def _try(self, last_resort: bool) -> float:
        """Take the slot and return 0, or return the seconds to wait for it."""
        settings, state, batch = self.source.settings, self._ledger.state, Batch(claim=self.claim())
        try:
            return self._accept((await state.transact(batch, self._store_timeout)).claim)
        except StoreError as error:
            if settings.monthly_limit is not None:
                raise Skipped(f"its usage cannot be counted now ({error})") from None
            if settings.rate and not last_resort:
                raise Skipped(f"its requests cannot be paced now ({error})", temporary=True) from None
            return self._accept(state.transact_in_memory(batch).claim)

    def _accept(self, grant: Grant | None) -> float:
        """The seconds to wait after `grant`, or 0 if the slot is taken. Raises Skipped."""
        assert grant is not None
        if grant.status == "lost":
            raise Skipped("this month's count was lost with a damaged store; run `webseek usage --reset`")
        if grant.status == "limit":
            raise Skipped(f"its monthly_limit of {self.source.settings.monthly_limit} is reached")
        if grant.status == "wait":
            return max(grant.at - time.time(), 0.001)
        self.taken_at = grant.at
        return 0
