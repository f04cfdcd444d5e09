"""Each token's calls this month, counted in the shared store."""

import time
from typing import Self

import msgspec
from msgspec import Struct

from webseek.engine.health import this_month
from webseek.store import Store


class Usage(Struct):
    """One token's record in the store. Fields may be added; none may change its meaning."""

    month: str = ""
    used: int = 0
    last_at: float | None = None

    @classmethod
    def load(cls, stored: bytes | None) -> Self:
        try:
            usage = msgspec.json.decode(stored or b"{}", type=cls)
        except (msgspec.DecodeError, ValueError):
            usage = cls()
        if usage.month != this_month():
            usage.month, usage.used = this_month(), 0
        return usage


def read_all(store: Store, names: list[str]) -> dict[str, Usage]:
    records = store.records("user")
    return {name: Usage.load(records.get(name)) for name in names}


def count(store: Store, name: str, calls: int, limit: int | None = None) -> bool:
    """Add `calls` atomically, unless that would pass `limit`. Says whether they were added."""
    added = False

    def add(stored: bytes | None) -> bytes | None:
        nonlocal added
        usage = Usage.load(stored)
        added = limit is None or usage.used + calls <= limit
        return msgspec.json.encode(Usage(usage.month, max(0, usage.used + calls), time.time())) if added else None

    store.update("user", name, add)
    return added
