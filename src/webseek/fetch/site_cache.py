"""What one caller keeps of the sites that it has searched directly."""

import hashlib
from contextlib import suppress
from typing import TypeVar

import msgspec

from webseek.core.limits import MIB
from webseek.core.model import Caller
from webseek.core.version import __version__
from webseek.store import Namespace
from webseek.store.resilient import SharedState

T = TypeVar("T")

DAY_SECONDS = 86_400
OWNER_BYTES = 128 * MIB
CLIENT_BYTES = 32 * MIB


class SiteCache:
    """Typed entries in the store. Each client has a namespace of its own, so none can see or evict another's."""

    def __init__(self, state: SharedState, caller: Caller, ttl: int, reload: bool = False) -> None:
        """With a `ttl` of 0 nothing is kept. With `reload`, only the entries that protect a site are read."""
        self.namespace = Namespace(
            f"sites-{_hash(caller.user, caller.trusted)[:16]}",
            OWNER_BYTES if caller.trusted and not caller.user else CLIENT_BYTES,
        )
        self._state = state
        self.ttl = min(ttl, DAY_SECONDS)
        self._reload = reload

    async def get(self, kind: str, name: str, shape: type[T], max_age: int | None = None) -> T | None:
        """The entry, or None. `max_age` replaces `ttl`, for an entry that says to leave a site alone."""
        if self.ttl and (max_age or not self._reload):
            stored = await self._state.cached(self.namespace, _hash(kind, name), max_age or self.ttl)
            with suppress(msgspec.DecodeError, UnicodeError):
                return msgspec.msgpack.decode(stored, type=shape) if stored else None
        return None

    async def put(self, kind: str, name: str, value: object, seconds: int | None = None) -> None:
        if self.ttl:
            seconds = seconds or self.ttl
            await self._state.cache(self.namespace, _hash(kind, name), msgspec.msgpack.encode(value), seconds)


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii((__version__, parts)).encode()).hexdigest()
