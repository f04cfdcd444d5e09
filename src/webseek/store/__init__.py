"""State that every webseek process shares: provider health, pacing and usage, the cache, and history.

A store holds bytes and makes each change atomic. What the bytes mean is the engine's business, so every
backend has the same behaviour.
"""

from collections.abc import Callable
from typing import Literal, Protocol

from webseek.system import paths

Kind = Literal["provider", "user"]


class StoreError(Exception):
    """The store cannot be used now. The message says why, in our own words."""


class StoreBusy(StoreError):
    """Another process holds the lock; the same call may work in a moment."""


class Store(Protocol):
    remote: bool  # whether a call waits on the network, and so needs a thread

    def records(self, kind: Kind) -> dict[str, bytes]: ...

    def update(self, kind: Kind, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """Atomically replace a record by `change(record)`, unless that is None. `change` may be called again."""

    def cached(self, key: str) -> bytes | None: ...

    def cache(self, key: str, value: bytes, ttl: int) -> None:
        """Keep `value` for `ttl` seconds. The oldest entries make way beyond MAX_CACHE_ENTRIES."""

    def history(self) -> list[bytes]:
        """The last MAX_HISTORY_ENTRIES entries, newest first."""

    def remember(self, entry: bytes) -> None: ...

    def clear(self) -> int:
        """Forget the cache and the history. Returns the number of cached searches."""

    def damaged_at(self) -> float | None:
        """When records were last lost to damage, if that has not been acknowledged."""

    def acknowledge_damage(self) -> None: ...

    def close(self) -> None: ...


def open_store(url: str) -> Store:
    """The store that the `store` setting names. Nothing is opened until the first call."""
    if url:
        from webseek.store.valkey import ValkeyStore

        return ValkeyStore(url)
    from webseek.store.sqlite import SqliteStore

    return SqliteStore(paths.make_home() / "state.db")
