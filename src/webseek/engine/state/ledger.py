"""A process's view of the shared records: each source's health and each token's calls. It outlasts a reload."""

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
    """A token has made all the calls that its `monthly_limit` allows."""

    exit_code = 4


class Queue:
    """The searches that wait for one source's rate slots. Tokens take turns, since each sends one to the front."""

    def __init__(self) -> None:
        self.by_token: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.front = asyncio.Lock()


class Ledger:
    def __init__(self, state: SharedState) -> None:
        self.state = state
        self.queues: defaultdict[str, Queue] = defaultdict(Queue)  # by usage record
        self._health: dict[str, Health] = {}  # by record, as last read or written
        self._used: dict[tuple[str, str], int] = {}  # by record and month, as far as this process knows
        self._unsaved: Counter[tuple[str, str]] = Counter()  # calls let through while the store was down

    def knows(self, sources: Sequence[Source]) -> bool:
        return all(records.health(source) in self._health for source in sources)

    def health(self, source: Source) -> Health:
        return self._health.get(records.health(source)) or Health()

    def change_health(self, source: Source, edit: Callable[[Health], object]) -> Patch:
        """Apply `edit` here at once. The patch holds only what it changed, so it undoes no other process's news."""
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
        """`batch`, in the same round trip as charging `user` and reading the health of `sources`."""
        charge = Claim(records.client(user), records.this_month(), limit) if user else None
        batch = replace(batch, charge=charge, read=[records.health(source) for source in sources])
        try:
            receipt = await self._transact(batch, timeout)
        except StoreError:
            receipt = self._transact_in_memory(batch)
            sources = [source for source in sources if not self.knows([source])]  # what was last known still holds
        if receipt.charge and receipt.charge.status != "granted":
            raise LimitReached(f"{user} has used this month's {limit} calls. Ask the server's admin for more.")
        if receipt.cached is None:
            for source in sources:
                name = records.health(source)
                self._health[name] = Health.load(await self._opened_record(source, receipt.records[name], timeout))
        return receipt

    async def refund(self, user: str) -> None:
        account = (records.client(user), records.this_month())
        self._used[account] = self._used.get(account, 1) - 1
        try:
            await self.state.transact(Batch(patches=[Patch(account[0], add={account[1]: -1})]))
        except StoreError:
            self._unsaved[account] -= 1

    async def _opened_record(self, source: Source, record: Record, timeout: float) -> Record:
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
        """A token goes on from its last known count. A source's slot is left for `Slot` to decide."""
        patches = []
        if charge := batch.charge:
            account = (charge.record, charge.month)
            patches = [Patch(charge.record, set={charge.month: self._used.get(account, 0)})]
        receipt = self.state.transact_in_memory(replace(batch, patches=patches, claim=None))
        if receipt.charge and receipt.charge.status == "granted":
            self._used[account] = receipt.charge.used
            self._unsaved[account] += 1
        return receipt
