"""Opening an index, and its bookkeeping: stamps, progress, and the secrets that it is known to be free of."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from webseek.retrieval.index import schema
from webseek.retrieval.index.storage import IndexFiles, digest

if TYPE_CHECKING:
    from webseek.core.masking import Masker
    from webseek.retrieval.index.entries import IndexedDocument

BUSY = 75  # the exit status of a job that found the index locked by another

_TABLES = (
    "state (revision TEXT, done INTEGER, total INTEGER)",  # one row; `revision` is NULL during an update
    "stamps (address TEXT PRIMARY KEY, stamp TEXT, is_whole INTEGER) WITHOUT ROWID",
    "masked (secrets TEXT PRIMARY KEY)",
)
_BUSY_SECONDS = 5
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class State(NamedTuple):
    revision: str | None = None  # None until an update has run to its end
    done: int = 0
    total: int = 0
    is_masked: bool = False  # known to hold none of the caller's secrets

    def is_current(self, revision: str) -> bool:
        return self.revision == revision and self.is_masked


@contextmanager
def reading(files: IndexFiles) -> Iterator[sqlite3.Connection]:
    """One snapshot of an existing index, whatever is written meanwhile."""
    uri = f"{files.database.as_uri()}?mode=rw"
    with closing(sqlite3.connect(uri, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)) as db:
        db.execute("BEGIN")
        yield db


def state(files: IndexFiles, masker: Masker) -> State:
    """How far the index has come. One that is missing or damaged has not begun."""
    query = "SELECT revision, done, total, EXISTS (SELECT 1 FROM masked WHERE secrets = ?) FROM state"
    try:
        with reading(files) as db:
            return State(*db.execute(query, [_fingerprint(masker)]).fetchone() or ())
    except sqlite3.DatabaseError:
        return State()


def stamps(db: sqlite3.Connection) -> dict[str, str]:
    return dict(db.execute("SELECT address, stamp FROM stamps"))


def left_out(db: sqlite3.Connection) -> list[str]:
    """The documents that could not be read, or not to their end."""
    return [address for (address,) in db.execute("SELECT address FROM stamps WHERE NOT is_whole")]


def is_damage(error: sqlite3.Error) -> bool:
    """Text that is not UTF-8 is reported without a result code, and is damage too."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in _DAMAGE


class Writer:
    """The connection of whoever holds an index's lock. It creates the index, and erases any secret from it."""

    def __init__(self, files: IndexFiles, masker: Masker) -> None:
        files.folder.mkdir(mode=0o700, exist_ok=True)
        self._files = files
        self._fingerprint = _fingerprint(masker)
        self.db = sqlite3.connect(files.database, timeout=_BUSY_SECONDS, isolation_level=None)
        try:
            for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                self.db.execute(f"PRAGMA {pragma}")
            with self.transaction():
                if not self.db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    self._create()
            if not self.db.execute("SELECT 1 FROM masked WHERE secrets = ?", [self._fingerprint]).fetchone():
                self._erase(masker)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def put(self, address: str, stamp: str, rows: IndexedDocument | None, is_whole: bool) -> None:
        """Add or replace one document, inside a transaction."""
        self.remove(address)
        self.db.execute("DELETE FROM masked WHERE secrets != ?", [self._fingerprint])  # ours may be fewer than theirs
        self.db.execute("INSERT INTO stamps VALUES (?, ?, ?)", [address, stamp, is_whole])
        if rows is not None:
            schema.insert(self.db, address, rows)

    def remove(self, address: str) -> None:
        if self.db.execute("DELETE FROM stamps WHERE address = ?", [address]).rowcount:
            schema.delete(self.db, address)

    def set_state(self, revision: str | None, done: int, total: int) -> None:
        self.db.execute("UPDATE state SET revision = ?, done = ?, total = ?", [revision, done, total])

    def close(self) -> None:
        self.db.close()

    def _create(self) -> None:
        schema.create_tables(self.db)
        for table in _TABLES:
            self.db.execute(f"CREATE TABLE {table}")
        self.db.execute("INSERT INTO state VALUES (NULL, 0, 0)")
        self.db.execute("INSERT INTO masked VALUES (?)", [self._fingerprint])

    def _erase(self, masker: Masker) -> None:
        """Empty the index if it holds a secret, which may be newer than it or unknown to the process that wrote it."""
        generated = [file for file in self._files.folder.rglob("*") if file.is_file()]
        with self.transaction():
            if masker.secrets and self._holds_secret(masker, generated):
                for address in stamps(self.db):
                    self.remove(address)
                self.set_state(None, 0, 0)
                for file in generated:
                    file.unlink()
            schema.optimize(self.db)  # until then, FTS5 keeps the words of deleted text
            self.db.execute("INSERT INTO masked VALUES (?)", [self._fingerprint])
        self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log has earlier states of the pages

    def _holds_secret(self, masker: Masker, generated: list[Path]) -> bool:
        texts = chain(schema.stored_texts(self.db), (file.read_text("utf-8", "replace") for file in generated))
        return any(masker.known(text) != text for text in texts)


def _fingerprint(masker: Masker) -> str:
    """A name for a set of secrets, too short to confirm a guess at one."""
    return digest(ascii(masker.secrets))[:6]
