"""The store that several servers share: Valkey or Redis, alone or as a cluster."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha1
from pathlib import Path
from typing import Any

import msgspec

from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_HISTORY_ENTRIES
from webseek.core.masking import shown_url
from webseek.store import CLOCK_SLACK_SECONDS, Batch, CacheEntry, Grant, Patch, Receipt, StoreError

try:
    import redis
    from redis.backoff import NoBackoff
    from redis.retry import Retry
except ImportError:
    raise ConfigError(
        "`store` needs the redis client. Install webseek with its `redis` extra, or remove `store`."
    ) from None

_OLD_PREFIX = "webseek:1:"  # the number is the format's version
_HISTORY = _OLD_PREFIX + "history"
# The braces put every key in the history's slot of a cluster, so that one script can reach them all.
PREFIX = f"webseek:2:{{{_HISTORY}}}:"
_TIMEOUT_SECONDS = 1.0
_NOT_RUN = (redis.exceptions.NoScriptError, redis.exceptions.MovedError)
_TRANSACT = Path(__file__).with_name("batch.lua").read_bytes()
_TRANSACT_DIGEST = sha1(_TRANSACT, usedforsecurity=False).hexdigest()
_CLEAR = """
local cleared = 0
for _, namespace in ipairs(redis.call('HKEYS', ARGV[1] .. 'positions')) do
  local index = ARGV[1] .. 'cache:' .. namespace
  for _, key in ipairs(redis.call('ZRANGE', index, 0, -1)) do cleared = cleared + redis.call('DEL', key) end
  redis.call('DEL', index)
end
redis.call('DEL', KEYS[1])
return cleared
"""


class ValkeyStore:
    """A store on one Valkey connection, for one thread at a time."""

    remote = True

    def __init__(self, url: str) -> None:
        self._name = f"the store at {shown_url(url)}"
        self._born: str | None = None  # when the server's data began, as last seen
        try:
            self._pool: Any = redis.ConnectionPool.from_url(
                re.sub("^valkey", "redis", url),
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),  # a search has somewhere better to spend its time
            )
            self._connection = self._new_connection()  # opens nothing, but refuses an unknown option
        except (ValueError, TypeError, redis.RedisError):
            raise ConfigError("`store` cannot be used. Write it like redis://:PASSWORD@HOST:6379/0.") from None

    def transact(self, batch: Batch) -> Receipt:
        while (reply := self._run_script(batch)) is None:
            self._migrate()
        return self._receipt(batch, reply)

    def transact_all(self, batches: Sequence[Batch]) -> list[Receipt]:
        """Send the batches in one pipeline. One that needs the script, another node or a migration is resent."""
        with self._as_store_errors():
            replies = self._exchange([("EVALSHA", _TRANSACT_DIGEST, *self._arguments(batch)) for batch in batches])
        return [
            self.transact(batch) if reply is None or isinstance(reply, _NOT_RUN) else self._receipt(batch, reply)
            for batch, reply in zip(batches, replies, strict=True)
        ]

    def history(self) -> list[bytes]:
        return list(self._run("LRANGE", _HISTORY, 0, -1))

    def clear(self) -> int:
        return int(self._run("EVAL", _CLEAR, 1, _HISTORY, PREFIX))

    def damaged_at(self) -> float | None:
        return float(self._run("GET", PREFIX + "damaged") or 0) or None

    def acknowledge_damage(self) -> None:
        self._run("SET", PREFIX + "damaged", 0)  # not deleted, or a server that is slow to notice would report it again

    def close(self) -> None:
        self._connection.disconnect()

    def _run_script(self, batch: Batch, migrating: bool = False) -> Any:
        """The reply of `batch.lua`, which is None, with nothing done, until the store has been migrated."""
        arguments = self._arguments(batch, migrating)
        try:
            return self._run("EVALSHA", _TRANSACT_DIGEST, *arguments)
        except redis.exceptions.NoScriptError:
            return self._run("EVAL", _TRANSACT, *arguments)

    def _migrate(self) -> None:
        from webseek.store import migrations

        old = []
        for kind in migrations.OLD_KINDS:
            fields = self._run("HGETALL", _OLD_PREFIX + kind)  # a flat list in RESP2
            pairs = fields.items() if isinstance(fields, dict) else zip(fields[::2], fields[1::2], strict=True)
            old += [(kind, name.decode(errors="replace"), stored) for name, stored in pairs]
        self._run_script(Batch(patches=migrations.convert(old)), migrating=True)

    def _arguments(self, batch: Batch, migrating: bool = False) -> tuple[object, ...]:
        entry = batch.entry if batch.entry and batch.entry.size <= batch.entry.namespace.budget else None
        steps = {
            "now": repr(time.time()),
            "born": self._born,
            "migrating": migrating,
            "slack": CLOCK_SLACK_SECONDS,
            "history_entries": MAX_HISTORY_ENTRIES,
            "patches": [command for patch in batch.patches for command in _commands(patch)],
            "entry": entry and _described(entry),
            "charge": batch.charge,
            "lookup": batch.lookup,
            "claim": batch.claim,
            "read": batch.read,
        }
        return 1, _HISTORY, PREFIX, msgspec.json.encode(steps), entry.value if entry else b"", batch.history or b""

    def _receipt(self, batch: Batch, reply: Any) -> Receipt:
        summary, cached = reply
        try:
            (self._born, *grants), records = msgspec.json.decode(summary)
        except ValueError:
            raise StoreError(f"{self._name} holds a record that webseek did not write") from None
        charge, claim = (grant and Grant(grant[0], grant[1], float(grant[2])) for grant in grants)
        return Receipt(charge, cached or None, claim, dict(zip(batch.read, records, strict=True)))

    def _run(self, *command: object) -> Any:
        with self._as_store_errors():
            (reply,) = self._exchange([command])
            if isinstance(reply, redis.exceptions.MovedError):  # a cluster names the node that holds the key
                self.close()
                self._connection = self._new_connection(host=reply.host, port=reply.port)
                (reply,) = self._exchange([command])
            if isinstance(reply, _NOT_RUN):
                raise reply
            return reply

    @contextmanager
    def _as_store_errors(self) -> Iterator[None]:
        """Translate the client's errors, whose messages may quote a command, and so a password or a query."""
        try:
            yield
        except redis.exceptions.NoScriptError:
            raise
        except redis.AuthenticationError:
            raise StoreError(f"{self._name} refused the password") from None
        except (redis.ConnectionError, redis.TimeoutError, OSError):
            self.close()
            self._connection = self._new_connection()  # after a failover, the node in the address knows the way
            raise StoreError(f"{self._name} does not answer") from None
        except redis.RedisError as error:
            self.close()  # the pipeline's later replies are unread
            raise StoreError(f"{self._name} refused a command: {type(error).__name__}") from None

    def _exchange(self, commands: Sequence[tuple[object, ...]]) -> list[Any]:
        self._connection.connect()
        try:
            self._connection.can_read()
        except redis.ConnectionError:  # closed while it was idle, so sending opens another
            self.close()
        self._connection.send_packed_command(self._connection.pack_commands(commands))
        return [self._next_reply() for _ in commands]

    def _next_reply(self) -> Any:
        try:
            return self._connection.read_response()
        except _NOT_RUN as refusal:
            return refusal

    def _new_connection(self, **address: object) -> Any:
        return self._pool.connection_class(**self._pool.connection_kwargs | address)


def _commands(patch: Patch) -> list[tuple[str, str, str, str]]:
    parts = {"HSETNX": patch.default, "HSET": patch.set, "HINCRBY": patch.add}
    return [
        (command, patch.record, field, msgspec.json.encode(value).decode())
        for command, fields in parts.items()
        for field, value in fields.items()
    ]


def _described(entry: CacheEntry) -> dict[str, object]:
    namespace, budget = entry.namespace
    return {"namespace": namespace, "budget": budget, "key": entry.key, "size": entry.size, "ttl": entry.ttl}
