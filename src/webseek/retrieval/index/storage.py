"""The SQLite file that indexes one docs folder: its format and its upkeep."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.core.masking import Masker
from webseek.retrieval.index import schema
from webseek.retrieval.index.schema import VERSION

_TABLES = {
    "folder": "TABLE folder (path BLOB NOT NULL)",
    "files": "TABLE files (path BLOB PRIMARY KEY, stamp TEXT, is_whole INTEGER)",
    "masked": "TABLE masked (mark TEXT PRIMARY KEY)",  # each set of secrets of which the index is known to hold none
}
_BATCH_SECONDS, _BATCH_FILES = 0.25, 200  # the most work that a killed build loses
_LOCK_SECONDS = 1
_DAY_SECONDS = 24 * 60 * 60
_UNUSED_SECONDS = 90 * _DAY_SECONDS
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class NewerFormat(Exception):
    """A later webseek wrote the index, and may still be using it."""


def file_for(root: Path, index_dir: Path) -> Path:
    return index_dir / f"docs-{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}.sqlite"


def open_to_read(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=rw", timeout=_LOCK_SECONDS, isolation_level=None, uri=True)


def open_to_write(file: Path, root: Path, masker: Masker) -> sqlite3.Connection:
    """The index in `file`, made empty if it is missing, is of an earlier version or holds one of the secrets."""
    _note_use(file)
    db = sqlite3.connect(file, timeout=_LOCK_SECONDS, isolation_level=None)
    try:
        db.execute("PRAGMA secure_delete = ON")
        while not _is_ready(db, masker):
            if _tried(db, "PRAGMA journal_mode = WAL") and _tried(db, "BEGIN IMMEDIATE"):
                with db:
                    _make_ready(db, root, masker)
                _tried(db, "PRAGMA wal_checkpoint(TRUNCATE)")  # the log has earlier states of the pages
        db.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        db.close()
        raise
    return db


def refresh(db: sqlite3.Connection, root: Path, files: dict[str, str], masker: Masker) -> Iterator[tuple[int, int]]:
    """Brings the index up to date with `files`, and yields how many are done of how many.

    Files are parsed under the database's lock, so only one process indexes at a time, and no file is parsed twice.
    """
    stale = _stale(db, files)
    total = len(stale)
    while stale:
        yield max(0, total - len(stale)), total
        if not _tried(db, "BEGIN IMMEDIATE"):
            stale = _stale(db, files)
            continue
        with db:
            db.execute("DELETE FROM masked WHERE mark != ?", [mark(masker)])
            until, rest = time.monotonic() + _BATCH_SECONDS, max(0, len(stale) - _BATCH_FILES)
            while len(stale) > rest and time.monotonic() < until:
                path = stale.pop()
                _update(db, root, path, files.get(path), masker)
    yield total, total


def incomplete_files(db: sqlite3.Connection) -> list[str]:
    """The documents that are not empty, but could not be read or have sections past the limit."""
    rows = db.execute("SELECT path FROM files WHERE NOT is_whole AND stamp NOT LIKE '0 %' ORDER BY path")
    return [os.fsdecode(path) for (path,) in rows]


def delete_if_damaged(file: Path, error: sqlite3.Error) -> None:
    if _code(error) in _DAMAGE:
        _delete(file)


def version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _is_ready(db: sqlite3.Connection, masker: Masker) -> bool:
    if (found := version(db)) > VERSION:
        raise NewerFormat
    return found == VERSION and bool(db.execute("SELECT 1 FROM masked WHERE mark = ?", [mark(masker)]).fetchall())


def _make_ready(db: sqlite3.Connection, root: Path, masker: Masker) -> None:
    """A key may be newer than the index, or unknown to another process that writes to it."""
    if _is_ready(db, masker):  # another process came first
        return
    if version(db) < VERSION or any(masker.known(text) != text for text in schema.stored_texts(db)):
        _create(db, root)
    schema.optimize(db)
    db.execute("INSERT INTO masked VALUES (?)", [mark(masker)])


def mark(masker: Masker) -> str:
    """A short name for the set of secrets that `masker` knows."""
    return hashlib.sha256(ascii(masker.secrets).encode()).hexdigest()[:6]


def _create(db: sqlite3.Connection, root: Path) -> None:
    for name, table in _TABLES.items():
        db.execute(f"DROP TABLE IF EXISTS {name}")
        db.execute(f"CREATE {table}")
    schema.create_tables(db)
    db.execute("INSERT INTO folder VALUES (?)", [os.fsencode(root)])
    db.execute(f"PRAGMA user_version = {VERSION}")


def _stale(db: sqlite3.Connection, files: dict[str, str]) -> list[str]:
    stored = {os.fsdecode(path): stamp for path, stamp in db.execute("SELECT path, stamp FROM files")}
    return sorted((path for path in stored.keys() | files.keys() if stored.get(path) != files.get(path)), reverse=True)


def _update(db: sqlite3.Connection, root: Path, path: str, stamp: str | None, masker: Masker) -> None:
    from webseek.extract.parsing import parse_blocking
    from webseek.retrieval.index.entries import index_document

    if db.execute("SELECT 1 FROM files WHERE path = ? AND stamp = ?", [os.fsencode(path), stamp]).fetchone():
        return
    url, is_whole = (root / path).as_uri(), False
    db.execute("DELETE FROM files WHERE path = ?", [os.fsencode(path)])
    schema.delete(db, url)
    if stamp is None:
        return
    with suppress(OSError, ReadError):
        if (root / path).stat().st_size <= MAX_PAGE_BYTES:
            with (root / path).open("rb") as stream:
                indexed = index_document(parse_blocking(stream.read(MAX_PAGE_BYTES), url), url, masker)
            schema.insert(db, url, indexed)
            is_whole = not indexed.is_cut
    db.execute("INSERT INTO files VALUES (?, ?, ?)", (os.fsencode(path), stamp, is_whole))


def _tried(db: sqlite3.Connection, statement: str) -> bool:
    """Runs `statement`. False if another process holds the lock that it needs."""
    try:
        db.execute(statement).fetchall()
    except sqlite3.OperationalError as error:
        if _code(error) != sqlite3.SQLITE_BUSY:
            raise
        return False
    return True


def _note_use(file: Path) -> None:
    """Dates an index, or clears out old ones to make way for a new one."""
    if not file.exists():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        for other in file.parent.glob("docs-*.sqlite"):
            if _is_abandoned(other):
                _delete(other)
    elif time.time() - file.stat().st_mtime > _DAY_SECONDS:
        file.touch()


def _is_abandoned(file: Path) -> bool:
    with suppress(OSError, sqlite3.Error):
        if time.time() - file.stat().st_mtime > _UNUSED_SECONDS:
            return True
        with closing(sqlite3.connect(file, timeout=0)) as db:
            if version(db) <= VERSION:
                return not any(Path(os.fsdecode(path)).is_dir() for (path,) in db.execute("SELECT path FROM folder"))
    return False


def _delete(file: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        with suppress(OSError):
            file.with_name(file.name + suffix).unlink()


def _code(error: sqlite3.Error) -> int:
    """The primary result code. Text that is not UTF-8 is reported without one, and means damage."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
