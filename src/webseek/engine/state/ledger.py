"""A process's view of the shared records: each source's health and each client's calls."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import asdict, replace

from webseek.core.errors import WebseekError
from webseek.engine.state import records
from webseek.engine.state.health import Health
from webseek.providers.source import Source
from webseek.store import Batch, Claim, Patch, Receipt, Record, StoreError
from webseek.store.resilient import STORE_TIMEOUT_SECONDS, SharedState


class LimitReached(WebseekError):
    """A client has made all the calls that its `monthly_limit` allows."""

    exit_code = 4

    def __init__(self, user: str, limit: int | None) -> None:
        super().__init__(f"{user} has used this month's {limit} calls. Ask the server's admin for more.")


class Queue:
    """The requests that wait for one source's rate slots. Each client has one at the front, so they share fairly."""

    def __init__(self) -> None:
        self.by_client: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.front = asyncio.Lock()


class Ledger:
    """Reads and updates the shared records, and stands in for them while the store is down. It outlasts a reload."""

    def __init__(self, state: SharedState) -> None:
        self.state = state
        self.queues: defaultdict[str, Queue] = defaultdict(Queue)  # by usage record
        self._health: dict[str, Health] = {}  # by record, as last read or written
        self._used: dict[tuple[str, str], int] = {}  # by record and month, as far as this process knows
        self._unsaved: Counter[tuple[str, str]] = Counter()  # calls let through while the store was down

    def knows(self, sources: Sequence[Source]) -> bool:
        """Whether the health of all `sources` has been read."""
        return all(records.health(source) in self._health for source in sources)

    def health(self, source: Source) -> Health:
        return self._health.get(records.health(source)) or Health()

    def change_health(self, source: Source, edit: Callable[[Health], object]) -> Patch:
        """Apply `edit` locally, and return a patch of only what changed, which undoes no other process's update."""
        health = self.health(source)
        before = asdict(health)
        edit(health)
        changed = {field: value for field, value in asdict(health).items() if value != before[field]}
        return Patch(records.health(source), set=changed)

    async def begin(
        self,
        batch: Batch,
        sources: Sequence[Source] = (),
        user: str = "",
        limit: int | None = None,
        timeout: float = STORE_TIMEOUT_SECONDS,
    ) -> Receipt:
        """Apply `batch`, charge `user` one call and read the health of `sources`, in one round trip."""
        charge = Claim(records.client(user), records.this_month(), limit) if user else None
        batch = replace(batch, charge=charge, read=[records.health(source) for source in sources])
        try:
            receipt = await self._transact(batch, timeout)
        except StoreError:
            receipt = self._transact_in_memory(batch)
            sources = [source for source in sources if not self.knows([source])]  # what was last known still holds
        if receipt.charge and receipt.charge.status != "granted":
            raise LimitReached(user, limit)
        if receipt.cached is None:
            for source in sources:
                name = records.health(source)
                self._health[name] = Health.load(await self._record_or_new(source, receipt.records[name], timeout))
        return receipt

    async def refund(self, user: str) -> None:
        """Undo the charge for a call that turned out to be invalid."""
        account = (records.client(user), records.this_month())
        self._used[account] = self._used.get(account, 1) - 1
        try:
            await self.state.transact(Batch(patches=[Patch(account[0], add={account[1]: -1})]))
        except StoreError:
            self._unsaved[account] -= 1

    async def _record_or_new(self, source: Source, record: Record, timeout: float) -> Record:
        if "session" in record:
            return record
        return await self.state.call_or_memory(partial(records.create, source=source), timeout)

    async def _transact(self, batch: Batch, timeout: float) -> Receipt:
        unsaved, self._unsaved = self._unsaved, Counter()
        if unsaved:
            batch = replace(batch, patches=[Patch(name, add={month: n}) for (name, month), n in unsaved.items()])
        try:
            receipt = await self.state.transact(batch, timeout)
        except BaseException:
            self._unsaved.update(unsaved)
            raise
        if batch.charge and receipt.charge:
            self._used[batch.charge.record, batch.charge.month] = receipt.charge.used
        return receipt

    def _transact_in_memory(self, batch: Batch) -> Receipt:
        """Apply `batch` without the store. A client goes on from its last known count, and no slot is claimed."""
        patches = []
        if charge := batch.charge:
            account = (charge.record, charge.month)
            patches = [Patch(charge.record, set={charge.month: self._used.get(account, 0)})]
        receipt = self.state.transact_in_memory(replace(batch, patches=patches, claim=None))
        if receipt.charge and receipt.charge.status == "granted":
            self._used[account] = receipt.charge.used
            self._unsaved[account] += 1
        return receipt
