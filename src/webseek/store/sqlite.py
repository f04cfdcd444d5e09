"""The default store: one SQLite file, shared by every process of one user."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from webseek.core.limits import MAX_CACHE_ENTRIES, MAX_HISTORY_ENTRIES
from webseek.store import Kind, StoreBusy, StoreError

FORMAT_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (kind TEXT, name TEXT, value BLOB NOT NULL, PRIMARY KEY (kind, name));
CREATE TABLE IF NOT EXISTS cache (id INTEGER PRIMARY KEY, key TEXT UNIQUE, expires REAL, value BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS cache_expires ON cache (expires);
CREATE TABLE IF NOT EXISTS history (id INTEGER PRIMARY KEY, entry BLOB NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class SqliteStore:
    """No call waits for a lock: it raises StoreBusy, and the caller decides how long to keep trying."""

    remote = False

    def __init__(self, path: Path | None) -> None:
        """With no `path`, the store lives in this process's memory."""
        self._path = path
        self._damage_mark = path and path.with_suffix(".damaged")
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def records(self, kind: Kind) -> dict[str, bytes]:
        with self._database() as db:
            return dict(db.execute("SELECT name, value FROM records WHERE kind = ?", (kind,)))

    def update(self, kind: Kind, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        with self._database(write=True) as db:
            old = db.execute("SELECT value FROM records WHERE kind = ? AND name = ?", (kind, name)).fetchone()
            if (new := change(old and old[0])) is not None:
                db.execute("REPLACE INTO records VALUES (?, ?, ?)", (kind, name, new))

    def cached(self, key: str) -> bytes | None:
        with self._database() as db:
            row = db.execute("SELECT value FROM cache WHERE key = ? AND expires > ?", (key, time.time())).fetchone()
            return row[0] if row else None

    def cache(self, key: str, value: bytes, ttl: int) -> None:
        now = time.time()
        with self._database(write=True) as db:
            newest = db.execute("REPLACE INTO cache VALUES (NULL, ?, ?, ?)", (key, now + ttl, value)).lastrowid
            db.execute("DELETE FROM cache WHERE id <= ? - ?", (newest, MAX_CACHE_ENTRIES))
            db.execute("DELETE FROM cache WHERE expires <= ?", (now,))

    def history(self) -> list[bytes]:
        with self._database() as db:
            return [entry for (entry,) in db.execute("SELECT entry FROM history ORDER BY id DESC")]

    def remember(self, entry: bytes) -> None:
        with self._database(write=True) as db:
            newest = db.execute("INSERT INTO history VALUES (NULL, ?)", (entry,)).lastrowid
            db.execute("DELETE FROM history WHERE id <= ? - ?", (newest, MAX_HISTORY_ENTRIES))

    def clear(self) -> int:
        with self._database(write=True) as db:
            db.execute("DELETE FROM history")
            cleared = db.execute("DELETE FROM cache").rowcount
        with suppress(StoreBusy), self._database() as db:  # leave no query text in free pages or the log
            db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
        return cleared

    def damaged_at(self) -> float | None:
        with suppress(OSError):
            return self._damage_mark.stat().st_mtime if self._damage_mark else None
        return None

    def acknowledge_damage(self) -> None:
        with self._database():
            if self._damage_mark:
                self._damage_mark.unlink(missing_ok=True)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    @contextmanager
    def _database(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            db = self._connect()
            if write:
                db.execute("BEGIN IMMEDIATE")
            with db:
                yield db
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL):
                raise StoreBusy(f"{self._path} is locked") from None
            self.close()
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and self._discard():
                raise StoreBusy(f"{self._path} was damaged") from None
            raise StoreError(f"{self._path}: {error}") from None
        except OSError as error:
            raise StoreError(f"{self._path}: {error.strerror}") from None

    def _connect(self) -> sqlite3.Connection:
        inode = self._ensure_file()
        if self._connection is None or inode != self._inode:  # another process may have replaced a damaged file
            self.close()
            db = sqlite3.connect(self._path or ":memory:", timeout=0, isolation_level=None, check_same_thread=False)
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            self._connection, self._inode = db, inode
        return self._connection

    def _ensure_file(self) -> int | None:
        """The file's inode. We create it, since SQLite would let other users read the queries in it."""
        if self._path is None:
            return None
        with suppress(FileNotFoundError):
            return self._path.stat().st_ino
        with suppress(FileExistsError):
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
        return self._path.stat().st_ino

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.execute("PRAGMA synchronous = NORMAL")
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise StoreError(f"{self._path} comes from a newer webseek")
        if version < FORMAT_VERSION:
            db.execute("PRAGMA journal_mode = WAL")
            db.executescript(_SCHEMA)

    def _discard(self) -> bool:
        """Make way for a new file, leaving a mark that this month's usage can no longer be known."""
        if not (self._path and self._damage_mark):
            return False
        try:
            self._damage_mark.touch()
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        except OSError:
            return False
        return True
