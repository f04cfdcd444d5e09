"""What is in flight and what was refused, counted exactly across a server's workers."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from webseek.server.exchange import Refusal

Work = Literal["call", "relay"]

# Of the room that the other tokens leave, so that even several greedy ones cannot shut the rest out.
TOKEN_SHARE = 0.75
_SETUP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS counts (kind, name, worker, n, PRIMARY KEY (kind, name, worker)) WITHOUT ROWID;
"""
_ADD = "INSERT INTO counts VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET n = n + excluded.n"
_HELD = "SELECT total(n), total(n * (name = ?)) FROM counts WHERE kind = ?"
_ANY_WORKER = 0


class Tally:
    """One worker keeps it in memory. Several share a temporary file, whose lock a killed worker cannot keep."""

    def __init__(self, path: str = ":memory:") -> None:
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._db.executescript(_SETUP)

    @contextmanager
    def room(self, work: Work, user: str, most: int) -> Iterator[None]:
        """Holds one of `most` places, or refuses at once."""
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            held, own = self._db.execute(_HELD, (user, work)).fetchone()
            full, over_share = held >= most, user and own >= TOKEN_SHARE * (most - held + own)
            if not (full or over_share):
                self._db.execute(_ADD, (work, user, os.getpid(), 1))
        if full or over_share:
            self.refuse("busy")
            whose = "This server" if full else "This token"
            message = f"{whose} has too many requests under way. Try again shortly."
            raise Refusal(503 if full else 429, message, "busy", {"retry-after": "1"})
        try:
            yield
        finally:
            self._db.execute(_ADD, (work, user, os.getpid(), -1))

    def refuse(self, cause: str) -> None:
        self._db.execute(_ADD, ("refusal", cause, _ANY_WORKER, 1))

    def counts(self, kind: Work | Literal["refusal"]) -> dict[str, int]:
        """By the token's name, or for refusals by cause."""
        return dict(self._db.execute("SELECT name, sum(n) FROM counts WHERE kind = ? GROUP BY name", (kind,)))

    def forget(self, worker: int) -> None:
        """Free the places of a worker that has died."""
        self._db.execute("DELETE FROM counts WHERE worker = ?", (worker,))

    def close(self) -> None:
        self._db.close()
