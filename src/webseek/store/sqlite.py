"""The default store: one SQLite file, shared by every process of one user."""

import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from webseek.core.limits import MAX_HISTORY_ENTRIES
from webseek.store import (
    CLOCK_SLACK_SECONDS,
    Batch,
    CacheEntry,
    Claim,
    Grant,
    Lookup,
    Patch,
    Receipt,
    Record,
    StoreBusy,
    StoreError,
)

FORMAT_VERSION = 1
# Tables are only added, since a server of an earlier release may still have the file open. `cache` is 0.1's.
# `position` is the number of bytes that had been written to the namespace when the entry ended.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (kind TEXT, name TEXT, value BLOB NOT NULL, PRIMARY KEY (kind, name));
CREATE TABLE IF NOT EXISTS cache (id INTEGER PRIMARY KEY, key TEXT UNIQUE, expires REAL, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS history (id INTEGER PRIMARY KEY, entry BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS entries (
    namespace TEXT, key TEXT, position INTEGER, size INTEGER, stored REAL, expires REAL, value BLOB NOT NULL,
    UNIQUE (namespace, key)
);
CREATE INDEX IF NOT EXISTS entries_start ON entries (namespace, position - size);
CREATE INDEX IF NOT EXISTS entries_expires ON entries (expires);
-- 0.1's cached searches cannot be read, but they expire and are cleared with the others.
INSERT OR IGNORE INTO entries SELECT '0.1', key, 0, 0, 0, expires, value FROM cache;
DELETE FROM cache;
CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY);
PRAGMA user_version = {FORMAT_VERSION};
"""


class SqliteStore:
    """A store in SQLite. No call waits for a lock: it raises StoreBusy, and the caller decides whether to retry."""

    remote = False

    def __init__(self, path: Path | None) -> None:
        """With no `path`, the store lives in this process's memory."""
        self._path = path
        self._damage_marker = path and path.with_suffix(".damaged")
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None

    def transact(self, batch: Batch) -> Receipt:
        writes = any((batch.patches, batch.entry, batch.history, batch.charge, batch.claim))
        with self._database(write=writes) as db:
            now = time.time()
            for patch in batch.patches:
                _patch(db, patch)
            if batch.entry:
                _store_entry(db, batch.entry, now)
            if batch.history:
                newest = db.execute("INSERT INTO history VALUES (NULL, ?)", (batch.history,)).lastrowid
                db.execute("DELETE FROM history WHERE id <= ? - ?", (newest, MAX_HISTORY_ENTRIES))
            charge = self._claim(db, batch.charge, now) if batch.charge else None
            cached = _look_up(db, batch.lookup, now) if batch.lookup else None
            may_claim = cached is None and (charge is None or charge.status == "granted")
            claim = self._claim(db, batch.claim, now) if batch.claim and may_claim else None
            return Receipt(charge, cached, claim, {name: _load(db, name) for name in batch.read})

    def transact_all(self, batches: Sequence[Batch]) -> list[Receipt]:
        return [self.transact(batch) for batch in batches]

    def history(self) -> list[bytes]:
        with self._database() as db:
            return [entry for (entry,) in db.execute("SELECT entry FROM history ORDER BY id DESC")]

    def clear(self) -> int:
        with self._database(write=True) as db:
            db.execute("DELETE FROM history")
            cleared = db.execute("DELETE FROM entries").rowcount + db.execute("DELETE FROM cache").rowcount
        with suppress(StoreBusy), self._database() as db:  # leave no query text in free pages or the log
            db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
        return cleared

    def damaged_at(self) -> float | None:
        with suppress(OSError):
            return self._damage_marker.stat().st_mtime if self._damage_marker else None
        return None

    def acknowledge_damage(self) -> None:
        with self._database():
            if self._damage_marker:
                self._damage_marker.unlink(missing_ok=True)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _claim(self, db: sqlite3.Connection, claim: Claim, now: float) -> Grant:
        record = _load(db, claim.record)
        used = max((count for month, count in record.items() if claim.month <= month < "a"), default=0)
        damaged_at = 0.0
        if claim.gap or claim.intact_since is not None:
            damaged_at = max(self.damaged_at() or 0, record.get("damaged_at", 0))
        if claim.intact_since is not None and damaged_at >= claim.intact_since:
            return Grant("lost", used, now)
        if claim.limit is not None and used >= claim.limit:
            return Grant("limit", used, now)
        last_at = record.get("last_at", damaged_at)  # the last call may have come just before the damage
        if claim.gap and last_at != claim.held and -CLOCK_SLACK_SECONDS < now - last_at < claim.gap:
            return Grant("wait", used, last_at + claim.gap)
        _save(db, claim.record, record | {claim.month: record.get(claim.month, 0) + claim.count, "last_at": now})
        return Grant("granted", used + claim.count, now)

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
        if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'migrations'").fetchone():
            _migrate(db)

    def _discard(self) -> bool:
        """Delete a damaged file, and leave a marker that this month's usage can no longer be known."""
        if not (self._path and self._damage_marker):
            return False
        try:
            self._damage_marker.touch()
            os.utime(self._damage_marker, (time.time(),) * 2)  # a network drive has a clock of its own
            for suffix in ("-wal", "-shm", ""):
                Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        except OSError:
            return False
        return True


def _migrate(db: sqlite3.Connection) -> None:
    """Create the tables and convert what earlier releases stored, in one transaction."""
    db.execute("PRAGMA journal_mode = WAL")
    with db:
        db.executescript(_SCHEMA)
        if old := db.execute("SELECT kind, name, value FROM records WHERE kind != 'fields'").fetchall():
            from webseek.store import migrations

            for patch in migrations.convert(old):
                _patch(db, patch)
        db.execute("INSERT OR IGNORE INTO migrations VALUES ('0.1')")


def _patch(db: sqlite3.Connection, patch: Patch) -> None:
    record = patch.default | _load(db, patch.record) | patch.set
    _save(db, patch.record, record | {field: record.get(field, 0) + more for field, more in patch.add.items()})


def _load(db: sqlite3.Connection, name: str) -> Record:
    row = db.execute("SELECT value FROM records WHERE kind = 'fields' AND name = ?", (name,)).fetchone()
    try:
        return msgspec.json.decode(row[0], type=Record) if row and row[0] else {}
    except (ValueError, TypeError):
        return {"damaged_at": time.time()}


def _save(db: sqlite3.Connection, name: str, record: Record) -> None:
    db.execute(
        "INSERT INTO records VALUES ('fields', ?, ?) ON CONFLICT (kind, name) DO UPDATE SET value = excluded.value",
        (name, msgspec.json.encode(record)),
    )


def _look_up(db: sqlite3.Connection, lookup: Lookup, now: float) -> bytes | None:
    row = db.execute(
        "SELECT value FROM entries WHERE namespace = ? AND key = ? AND expires > ? AND stored BETWEEN ? AND ?",
        (lookup.namespace.name, lookup.key, now, now - lookup.max_age, now + CLOCK_SLACK_SECONDS),
    ).fetchone()
    return row[0] if row else None


def _store_entry(db: sqlite3.Connection, entry: CacheEntry, now: float) -> None:
    namespace, budget = entry.namespace
    if entry.size > budget:
        return
    newest = db.execute(
        "SELECT position FROM entries WHERE namespace = ? ORDER BY position - size DESC LIMIT 1", (namespace,)
    ).fetchone()
    position = (newest[0] if newest else 0) + entry.size
    db.execute("DELETE FROM entries WHERE namespace = ? AND position - size < ?", (namespace, position - budget))
    db.execute("DELETE FROM entries WHERE expires <= ?", (now,))
    db.execute(
        "REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)",
        (namespace, entry.key, position, entry.size, now, now + entry.ttl, entry.value),
    )
