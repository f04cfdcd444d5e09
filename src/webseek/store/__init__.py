"""State that every webseek process shares: records of health and usage, the caches, and the history.

A store applies a `Batch` atomically, in one round trip. A search needs two: one before its provider and one after.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

Record = dict[str, Any]  # fields by name, each a JSON value

ENTRY_OVERHEAD_BYTES = 256  # added to each cache entry's size, so that a budget bounds their number too
CLOCK_SLACK_SECONDS = 1.0  # a time further ahead than this was written under another clock


class StoreError(Exception):
    """The store cannot be used now. The message says why, in our own words."""


class StoreBusy(StoreError):
    """Another process holds the lock; the same call may work in a moment."""


class Namespace(NamedTuple):
    """One cache. An entry is evicted once `budget` bytes have been written since it, itself included."""

    name: str
    budget: int


class Lookup(Struct, frozen=True):
    """A request for a cache entry that is at most `max_age` seconds old."""

    namespace: Namespace
    key: str
    max_age: float


class CacheEntry(Struct, frozen=True):
    namespace: Namespace
    key: str
    value: bytes
    ttl: int

    @property
    def size(self) -> int:
        return len(self.value) + ENTRY_OVERHEAD_BYTES


class Patch(Struct, frozen=True):
    """Changes to some fields of a record, in this order. Other fields stay as other processes left them."""

    record: str
    default: Record = {}  # set where the field is missing
    set: Record = {}
    add: dict[str, int] = {}


class Claim(Struct, frozen=True):
    """A request to count one call in a record, which has a field for each month (`2026-12`) and one for `last_at`.

    Later months bind the limit as well, so that a clock which is behind finds no fresh allowance.
    """

    record: str
    month: str
    limit: int | None = None
    gap: float = 0  # seconds that must have passed since `last_at`
    count: int = 1
    intact_since: float | None = None  # refuse if the store, or the record's `damaged_at`, shows a later loss
    held: float | None = None  # the `last_at` of this caller's own earlier claim, which it need not wait for


class Grant(Struct, frozen=True):
    """The answer to a Claim. Only "granted" has changed the record."""

    status: Literal["granted", "wait", "limit", "lost"]
    used: int
    at: float  # when it was granted, or when to come back


class Batch(Struct, frozen=True, kw_only=True):
    """One transaction, in the order of its fields. `claim` is skipped if `charge` is refused or `lookup` hits."""

    patches: Sequence[Patch] = ()
    entry: CacheEntry | None = None
    history: bytes | None = None
    charge: Claim | None = None  # on the caller's allowance
    lookup: Lookup | None = None
    claim: Claim | None = None  # on a source's
    read: Sequence[str] = ()


class Receipt(Struct, frozen=True):
    """The results of a Batch's steps."""

    charge: Grant | None
    cached: bytes | None
    claim: Grant | None
    records: dict[str, Record]  # an unknown record is empty


class Store(Protocol):
    """A backend for the shared state. Its calls block, and raise StoreError."""

    remote: bool  # whether a call waits on the network, and so needs a thread

    def transact(self, batch: Batch) -> Receipt: ...

    def transact_all(self, batches: Sequence[Batch]) -> list[Receipt]:
        """Apply several batches, each atomically. A remote store sends them in one round trip."""

    def history(self) -> list[bytes]:
        """The last MAX_HISTORY_ENTRIES entries, newest first."""

    def clear(self) -> int:
        """Forget every cache and the history. Returns the number of cache entries."""

    def damaged_at(self) -> float | None:
        """When records were last lost to damage, if that has not been acknowledged."""

    def acknowledge_damage(self) -> None: ...

    def close(self) -> None: ...
