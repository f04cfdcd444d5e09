"""Converting the records of webseek 0.1. Each store does so once, before its first batch, and notes that it has.

The old records are left in place, and the patches only fill in missing fields. So it is safe for two processes to
migrate at once, and to migrate a store in which 0.2 has already converted some records.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import Struct

from webseek.store import Patch, Record

OLD_KINDS = ("provider", "user")

_HEALTH_FIELDS = ("session", "cause", "detail", "strikes", "losses", "latency", "lateness", "rate", "timings")


class _OldRecord(Struct):
    """A provider's record in 0.1. A client's had only `month`, `used` and `last_at`."""

    month: str = ""
    used: int = 0
    last_at: float | None = None
    last_sent: float = 0
    uncounted: bool = False
    statuses: dict[str, int] = {}
    days: dict[str, int] = {}
    route: str = ""
    session: str = ""
    cause: str = ""
    detail: str = ""
    rest_until: float = 0
    strikes: int = 0
    losses: int = 0
    latency: float | None = None
    lateness: float | None = None
    rate: float | None = None
    timings: list[int] = []


def convert(old_records: Iterable[tuple[str, str, bytes]]) -> list[Patch]:
    """The patches for 0.1's records, each given as its kind, name and JSON.

    0.1 counted by a provider's name, and we count by its key, which the store does not know. So a provider's record
    becomes `inherited:NAME`, for the engine to give to a key (`engine/state/records.py`).
    """
    patches = []
    for kind, name, stored in old_records:
        old = _decode(stored)
        if kind == "user":
            patches.append(Patch(f"token:{name}", default={old.month: old.used, "last_at": old.last_at or 0}))
        else:
            patches.append(Patch(f"inherited:{name}", default=_inheritance(old)))
    return patches


def _decode(stored: bytes) -> _OldRecord:
    try:
        return msgspec.json.decode(stored, type=_OldRecord)
    except (ValueError, TypeError):
        return _OldRecord(month=time.strftime("%Y-%m", time.gmtime(time.time())), uncounted=True)


def _inheritance(old: _OldRecord) -> Record:
    usage: Record = {old.month: old.used, "last_at": old.last_sent}
    if old.uncounted:
        with suppress(ValueError):  # it has no month
            usage["damaged_at"] = datetime.fromisoformat(f"{old.month}-01T00:00Z").timestamp()
    tallies = {old.month: dict(old.statuses)}
    for day, count in old.days.items():
        tallies.setdefault(day[:7], {})[day] = count
    health = {name: getattr(old, name) for name in _HEALTH_FIELDS} | {"cooldown_until": old.rest_until}
    return {"route": old.route, "usage": usage, "tallies": tallies, "health": health}
