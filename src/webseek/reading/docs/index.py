"""The SQLite file that indexes one docs folder: its format, its upkeep, and doing without it."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from webseek.reading.passages.terms import fold, name_parts, paired

VERSION = 1

Progress = Callable[[int, int], None]
T = TypeVar("T")

_SCHEMA = (
    "CREATE TABLE folder (path BLOB NOT NULL)",
    "CREATE TABLE files (id INTEGER PRIMARY KEY, path BLOB UNIQUE NOT NULL, stamp TEXT, url TEXT, title TEXT)",
    "CREATE TABLE entries (id INTEGER PRIMARY KEY, file INTEGER, anchor TEXT, level INTEGER, heading TEXT, body TEXT)",
    "CREATE INDEX entries_by_file ON entries (file)",
    "CREATE TABLE links (file INTEGER, target TEXT, PRIMARY KEY (file, target)) WITHOUT ROWID",
    "CREATE INDEX links_by_target ON links (target)",
    """CREATE VIRTUAL TABLE terms USING fts5(
        title, parents, heading, body, tokenize = "porter unicode61 categories 'L* N* Co M*'")""",
    f"PRAGMA user_version = {VERSION}",
)
_BATCH_SECONDS, _BATCH_FILES = 0.5, 200  # the most work that a killed build loses
_LOCK_SECONDS = 5
_DAY_SECONDS = 24 * 60 * 60
_UNUSED_SECONDS = 90 * _DAY_SECONDS
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class _NewerFormat(Exception):
    """A later webseek wrote the index, and may still be using it."""


def with_index(root: Path, index_dir: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    """Runs `work` on the index of `root`: again on a new one if that is damaged, and in memory if the disk won't do."""
    file = index_dir / f"docs-{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}.sqlite"
    for _ in range(2):
        try:
            _note_use(file)
            with closing(_open(file, root)) as db:
                return work(db)
        except (OSError, _NewerFormat):
            break
        except sqlite3.DatabaseError as error:
            if _code(error) in _DAMAGE:
                _delete(file)
    with closing(_open(":memory:", root)) as db:
        return work(db)


def refresh(db: sqlite3.Connection, root: Path, files: dict[str, str], progress: Progress | None) -> None:
    """Brings the index up to date with `files`. Processes that do so at once take turns and share the work."""
    stored = {os.fsdecode(path): stamp for path, stamp in db.execute("SELECT path, stamp FROM files")}
    stale = sorted((path for path in stored.keys() | files.keys() if stored.get(path) != files.get(path)), reverse=True)
    total = len(stale)
    while stale:
        _lock(db)
        with db:
            until, rest = time.monotonic() + _BATCH_SECONDS, max(0, len(stale) - _BATCH_FILES)
            while len(stale) > rest and time.monotonic() < until:
                path = stale.pop()
                _update(db, root, path, files.get(path))
        if progress:
            progress(total - len(stale), total)


def _update(db: sqlite3.Connection, root: Path, path: str, stamp: str | None) -> None:
    from webseek.reading.docs.entries import read_entries

    if known := db.execute("SELECT id, stamp FROM files WHERE path = ?", [os.fsencode(path)]).fetchone():
        if known[1] == stamp:
            return
        db.execute("DELETE FROM terms WHERE rowid IN (SELECT id FROM entries WHERE file = ?)", known[:1])
        db.execute("DELETE FROM entries WHERE file = ?", known[:1])
        db.execute("DELETE FROM links WHERE file = ?", known[:1])
        db.execute("DELETE FROM files WHERE id = ?", known[:1])
    if stamp is None:
        return
    title, entries, links = read_entries(root / path)
    row = os.fsencode(path), stamp, (root / path).as_uri(), title
    file = db.execute("INSERT INTO files VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    db.executemany("INSERT INTO links VALUES (?, ?)", [(file, target) for target in links])
    for anchor, level, heading, parents, body in entries:
        entry = db.execute("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)", (file, anchor, level, heading, body))
        names = f"{heading} {' '.join(name_parts(anchor if '.' in anchor else heading))}"
        db.execute(
            "INSERT INTO terms (rowid, title, parents, heading, body) VALUES (?, ?, ?, ?, ?)",
            (entry.lastrowid, *(paired(fold(text)) for text in (title, parents, names, body))),
        )


def _open(file: Path | str, root: Path) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=_LOCK_SECONDS, isolation_level=None)
    try:
        if _version(db) > VERSION:
            raise _NewerFormat
        db.execute("PRAGMA synchronous = NORMAL")
        if _version(db) < VERSION:
            db.execute("PRAGMA journal_mode = WAL")
            _lock(db)
            with db:
                if _version(db) < VERSION:
                    for statement in _SCHEMA:
                        db.execute(statement)
                    db.execute("INSERT INTO folder VALUES (?)", [os.fsencode(root)])
    except BaseException:
        db.close()
        raise
    return db


def _lock(db: sqlite3.Connection) -> None:
    """Begins writing. Waits for another writer for as long as that one is getting somewhere."""
    while True:
        before = db.execute("PRAGMA data_version").fetchone()
        try:
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY or db.execute("PRAGMA data_version").fetchone() == before:
                raise
        else:
            return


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
            if _version(db) == VERSION:
                return not any(Path(os.fsdecode(path)).is_dir() for (path,) in db.execute("SELECT path FROM folder"))
    return False


def _delete(file: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        with suppress(OSError):
            file.with_name(file.name + suffix).unlink()


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _code(error: sqlite3.Error) -> int:
    """The primary result code. Text that is not UTF-8 is reported without one, and means damage."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
