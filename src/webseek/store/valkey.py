"""The store that several servers share: Valkey, or Redis."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_CACHE_ENTRIES, MAX_HISTORY_ENTRIES
from webseek.core.masking import shown_url
from webseek.store import Kind, StoreBusy, StoreError

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError:
    raise ConfigError(
        "`store` needs the redis client. Install webseek with its `redis` extra, or remove `store`."
    ) from None

PREFIX = "webseek:1:"  # the number is the format's version
_CACHE, _HISTORY, _BORN, _DAMAGED = (PREFIX + name for name in ("cache", "history", "born", "damaged"))
_TIMEOUT_SECONDS = 1.0
_TRIES = 5
_REPLACE_IF_UNCHANGED = """
if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
return 1
"""


class ValkeyStore:
    remote = True

    def __init__(self, url: str) -> None:
        self._name = f"the store at {shown_url(url)}"
        self._born: bytes | None = None
        try:
            self._client: Any = redis.Redis.from_url(
                re.sub("^valkey", "redis", url),
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),  # a search has somewhere better to spend its time
            )
            self._client.connection_pool.make_connection()  # opens nothing, but refuses an unknown option
        except (ValueError, TypeError, redis.RedisError):
            raise ConfigError("`store` cannot be used. Write it like redis://:PASSWORD@HOST:6379/0.") from None

    def records(self, kind: Kind) -> dict[str, bytes]:
        with self._reached():
            return {name.decode(): value for name, value in self._read("HGETALL", PREFIX + kind).items()}

    def update(self, kind: Kind, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        with self._reached():
            for _ in range(_TRIES):
                old = self._read("HGET", PREFIX + kind, name)
                new = change(old)
                if new is None or self._client.eval(_REPLACE_IF_UNCHANGED, 1, PREFIX + kind, name, old or b"", new):
                    return
        raise StoreBusy(f"{self._name} is busy")

    def cached(self, key: str) -> bytes | None:
        with self._reached():
            value: bytes | None = self._client.get(f"{_CACHE}:{key}")
            return value

    def cache(self, key: str, value: bytes, ttl: int) -> None:
        now, entry = time.time(), f"{_CACHE}:{key}"
        with self._reached():
            steps = self._client.pipeline().set(entry, value, px=max(1, 1000 * ttl)).zadd(_CACHE, {entry: now})
            surplus = (_CACHE, 0, -MAX_CACHE_ENTRIES - 1)
            if oldest := steps.zrange(*surplus).zremrangebyrank(*surplus).execute()[2]:
                self._client.delete(*oldest)

    def history(self) -> list[bytes]:
        with self._reached():
            return list(self._client.lrange(_HISTORY, 0, -1))

    def remember(self, entry: bytes) -> None:
        with self._reached():
            self._client.pipeline().lpush(_HISTORY, entry).ltrim(_HISTORY, 0, MAX_HISTORY_ENTRIES - 1).execute()

    def clear(self) -> int:
        with self._reached():
            entries, _ = self._client.pipeline().zrange(_CACHE, 0, -1).delete(_CACHE, _HISTORY).execute()
            return int(self._client.delete(*entries)) if entries else 0

    def damaged_at(self) -> float | None:
        with self._reached():
            return float(self._client.get(_DAMAGED) or 0) or None

    def acknowledge_damage(self) -> None:
        with self._reached():
            self._client.set(_DAMAGED, 0)  # not deleted, or a server that is slow to notice would report it again

    def close(self) -> None:
        self._client.close()

    def _read(self, *command: str) -> Any:
        """One command's reply. A server that has come back empty has lost this month's counts, which is damage."""
        steps = self._client.pipeline(transaction=False).set(_BORN, time.time(), nx=True).get(_BORN)
        _, born, reply = steps.execute_command(*command).execute()
        if self._born not in (None, born):
            self._client.set(_DAMAGED, born, nx=True)
        self._born = born
        return reply

    @contextmanager
    def _reached(self) -> Iterator[None]:
        """The client's own messages may quote a command, and so a password or a query."""
        try:
            yield
        except redis.AuthenticationError:
            raise StoreError(f"{self._name} refused the password") from None
        except (redis.ConnectionError, redis.TimeoutError, OSError):
            raise StoreError(f"{self._name} does not answer") from None
        except redis.RedisError as error:
            raise StoreError(f"{self._name} refused a command: {type(error).__name__}") from None
