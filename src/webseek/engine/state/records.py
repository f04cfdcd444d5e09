"""The names of the store's records, and the move of those that webseek 0.1 kept.

health:NAME:DIGEST          a `Health`, for one key, address, model and rate-limit resource
usage:NAME:DIGEST           requests by month, and the time of the last, for one key
tally:NAME:DIGEST:MONTH     the same key's requests by day, and its attempts by status
token:NAME                  a token's calls by month
"""

import hashlib
import os
import time
from datetime import UTC, datetime
from functools import lru_cache

import msgspec
from msgspec import Struct

from webseek.engine.state.health import Health
from webseek.providers.source import Source
from webseek.store import Batch, Patch, Record, Store


def this_month() -> str:
    return time.strftime("%Y-%m", time.gmtime(time.time()))


def today() -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(time.time()))


def month_began(month: str) -> float:
    return datetime(int(month[:4]), int(month[5:]), 1, tzinfo=UTC).timestamp()


def health(source: Source, resource: str | None = None) -> str:
    table = source.settings
    route = (source.key, table.type or source.name, table.url, table.model, table.command, table.server, *table.args)
    resource = source.rate_resource if resource is None else resource
    return f"health:{source.name}:{_digest((*route, resource) if resource else route)}"


def usage(source: Source) -> str:
    return f"usage:{_account(source)}"


def tally(source: Source, month: str) -> str:
    return f"tally:{_account(source)}:{month}"


def token(name: str) -> str:
    return f"token:{name}"


def _account(source: Source) -> str:
    return f"{source.name}:{_digest((source.key,))}"


@lru_cache(256)
def _digest(parts: tuple[str, ...]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


class _OldRecord(Health, Struct):
    """What 0.1 kept under a provider's name, whatever its key. A token's record had `month`, `used` and `last_at`."""

    route: str = ""
    rest_until: float = 0
    month: str = ""
    used: int = 0
    uncounted: bool = False
    last_sent: float = 0
    last_at: float | None = None
    statuses: dict[str, int] = {}
    days: dict[str, int] = {}


def open_source(store: Store, source: Source) -> Record:
    """Begin the records of a source that has none, from 0.1's if there is one. Doing so twice changes nothing."""
    patches = _inherited(store, source, old) if (old := _old_record(store, "provider", source.name)) else []
    patches.append(Patch(name := health(source), default={"session": os.urandom(16).hex()}))
    return store.transact(Batch(patches=patches, read=[name])).records[name]


def open_token(store: Store, name: str) -> None:
    if old := _old_record(store, "user", name):
        fields: Record = {old.month: old.used, "last_at": old.last_at or 0}
        store.transact(Batch(patches=[Patch(token(name), default=fields)]))


def _old_record(store: Store, kind: str, name: str) -> _OldRecord | None:
    stored = store.old_record(kind, name)
    try:
        return msgspec.json.decode(stored, type=_OldRecord) if stored else None
    except (ValueError, TypeError):
        return _OldRecord(month=this_month(), uncounted=True)


def _inherited(store: Store, source: Source, old: _OldRecord) -> list[Patch]:
    """The counts go to the key that last used them, and to the first key that asks, in case that one has changed."""
    table = source.settings
    route = (type(source).__name__, source.url, source.key, table.model, table.command, table.args)
    same_route = hashlib.sha256(repr(route).encode()).hexdigest()[:8] == old.route
    asked = store.transact(Batch(patches=[Patch("heirs", default={source.name: _account(source)})], read=["heirs"]))
    if not same_route and asked.records["heirs"][source.name] != _account(source):
        return []
    counts: Record = {old.month: old.used, "last_at": old.last_sent}
    if old.uncounted:
        counts["damaged_at"] = month_began(old.month)
    patches = [Patch(usage(source), default=counts), Patch(tally(source, old.month), default=old.statuses)]
    patches += [Patch(tally(source, day[:7]), default={day: count}) for day, count in old.days.items()]
    if same_route:
        old.cooldown_until = old.rest_until
        patches.append(Patch(health(source), default={name: getattr(old, name) for name in Health.__struct_fields__}))
    return patches
