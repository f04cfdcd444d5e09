"""What is in flight and what was refused, counted exactly across a server's workers."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from webseek.core.errors import ConfigError, UsageError
from webseek.engine.state.ledger import LimitReached
from webseek.engine.state.records import this_month
from webseek.server.exchange import Refusal

Work = Literal["call", "relay"]

# Of the room that the other clients leave, so that even several greedy ones cannot shut the rest out.
CLIENT_SHARE = 0.75
_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS counts (kind, name, worker, n, PRIMARY KEY (kind, name, worker)) WITHOUT ROWID;
"""
_ADD = "INSERT INTO counts VALUES (?, ?, ?, ?) ON CONFLICT (kind, name, worker) DO UPDATE SET n = n + excluded.n"
_HELD = "SELECT total(n), total(n * (name = ?)) FROM counts WHERE kind = ?"
_ANY_WORKER = 0


class Tally:
    """Counters in SQLite: in memory for one worker, or in a temporary file, whose lock a killed worker cannot keep."""

    def __init__(self, path: str = ":memory:") -> None:
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._db.executescript(_SETUP)

    @contextmanager
    def room(self, work: Work, user: str, most: int) -> Iterator[None]:
        """Holds one of `most` places, or refuses at once."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            held, own = self._db.execute(_HELD, (user, work)).fetchone()
            full, over_share = held >= most, user and own >= CLIENT_SHARE * (most - held + own)
            if not (full or over_share):
                self._db.execute(_ADD, (work, user, os.getpid(), 1))
        if full or over_share:
            self.refuse("busy")
            whose = "This server" if full else "This client"
            message = f"{whose} has too many requests under way. Try again shortly."
            raise Refusal(503 if full else 429, message, "busy", {"retry-after": "1"})
        try:
            yield
        finally:
            self._db.execute(_ADD, (work, user, os.getpid(), -1))

    @contextmanager
    def charge(self, user: str, limit: int) -> Iterator[None]:
        """Count a client's call across workers, since while the store is down each engine knows only its own."""
        month = this_month()
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if self._db.execute(_HELD, (user, month)).fetchone()[1] >= limit:
                raise LimitReached(user, limit)
            self._db.execute(_ADD, (month, user, _ANY_WORKER, 1))
        try:
            yield
        except (UsageError, ConfigError, LimitReached):  # the engine does not count these either
            self._db.execute(_ADD, (month, user, _ANY_WORKER, -1))
            raise

    def refuse(self, cause: str) -> None:
        self._db.execute(_ADD, ("refusal", cause, _ANY_WORKER, 1))

    def counts(self, kind: Work | Literal["refusal"]) -> dict[str, int]:
        """The counts by client, or for refusals by cause."""
        return dict(self._db.execute("SELECT name, sum(n) FROM counts WHERE kind = ? GROUP BY name", (kind,)))

    def forget(self, worker: int) -> None:
        """Free the places of a worker that has died."""
        self._db.execute("DELETE FROM counts WHERE worker = ?", (worker,))

    def close(self) -> None:
        self._db.close()
