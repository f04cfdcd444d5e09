"""The names of the store's records, and the creation of a source's records.

health:NAME:DIGEST          a `Health`, for one key, address, model and rate-limit resource
usage:NAME:DIGEST           requests by month, and the time of the last, for one key
tally:NAME:DIGEST:MONTH     the same key's requests by day, and its attempts by status
token:NAME                  a client's calls by month
inherited:NAME              a source's usage and health from `store/migrations.py`, which belong to no key yet
heirs                       by source, the first key that was given those
"""

import hashlib
import os
import time
from datetime import UTC, datetime
from functools import lru_cache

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


def client(name: str) -> str:
    return f"token:{name}"


def _account(source: Source) -> str:
    return f"{source.name}:{_digest((source.key,))}"


@lru_cache(256)
def _digest(parts: tuple[str, ...]) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def create(store: Store, source: Source) -> Record:
    """Create the records of a source that has none, and return its health. Doing so twice changes nothing."""
    (inherited,) = store.transact(Batch(read=[f"inherited:{source.name}"])).records.values()
    patches = _inherit(store, source, inherited) if "usage" in inherited else []
    patches.append(Patch(name := health(source), default={"session": os.urandom(16).hex()}))
    return store.transact(Batch(patches=patches, read=[name])).records[name]


def _inherit(store: Store, source: Source, inherited: Record) -> list[Patch]:
    """Give the counts to the key that last used them, and to the first key that asks, in case that one has changed."""
    table = source.settings
    route = (type(source).__name__, source.url, source.key, table.model, table.command, table.args)
    same_route = hashlib.sha256(repr(route).encode()).hexdigest()[:8] == inherited["route"]
    first = Batch(patches=[Patch("heirs", default={source.name: _account(source)})], read=["heirs"])
    is_first = store.transact(first).records["heirs"].get(source.name) == _account(source)
    if not (same_route or is_first):
        return []
    patches = [Patch(usage(source), default=inherited["usage"])]
    patches += [Patch(tally(source, month), default=counts) for month, counts in inherited["tallies"].items()]
    return [*patches, Patch(health(source), default=inherited["health"])] if same_route else patches
