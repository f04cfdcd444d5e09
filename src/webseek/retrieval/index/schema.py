"""The tables that hold an index's documents and sections. The caller owns the connection and its transactions."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from webseek.retrieval.index.entries import IndexedDocument

VERSION = 4  # raise it with any change to these tables or to the analyzer: an earlier index is then rebuilt

_TABLES = {
    "documents": """TABLE documents (
        id INTEGER PRIMARY KEY, address TEXT UNIQUE NOT NULL, title TEXT, is_changelog INTEGER)""",
    # `parents` and `mark` are JSON.
    "sections": """TABLE sections (id INTEGER PRIMARY KEY, document INTEGER,
        parents TEXT, level INTEGER, heading TEXT, anchor TEXT, mark TEXT, body TEXT)""",
    "names": "TABLE names (section INTEGER, name TEXT, PRIMARY KEY (section, name)) WITHOUT ROWID",
    "links": "TABLE links (document INTEGER, target TEXT, PRIMARY KEY (document, target)) WITHOUT ROWID",
    # The text is analyzed already, so FTS5 only splits it at spaces and drops accents.
    "terms": """VIRTUAL TABLE terms USING fts5(
        title, parents, heading, body, tokenize = "unicode61 categories 'L* N* Co M*'")""",
}
_RETIRED_TABLES = ("entries",)
_INDEXES = (
    "sections_by_document ON sections (document)",
    "names_by_name ON names (name)",
    "links_by_target ON links (target)",
)
_TEXTS = """
    SELECT heading || ' ' || mark || ' ' || body FROM sections
    UNION ALL SELECT title FROM documents UNION ALL SELECT target FROM links
"""


def create_tables(db: sqlite3.Connection) -> None:
    """Creates the tables empty, in place of those of any version."""
    for name in (*_RETIRED_TABLES, *_TABLES):
        db.execute(f"DROP TABLE IF EXISTS {name}")
    for table in _TABLES.values():
        db.execute(f"CREATE {table}")
    for index in _INDEXES:
        db.execute(f"CREATE INDEX {index}")


def insert(db: sqlite3.Connection, address: str, indexed: IndexedDocument) -> None:
    """Stores a document, in place of any at that address."""
    delete(db, address)
    values = address, indexed.title, indexed.is_changelog
    document = db.execute("INSERT INTO documents VALUES (NULL, ?, ?, ?)", values).lastrowid
    db.executemany("INSERT INTO links VALUES (?, ?)", [(document, target) for target in indexed.links])
    for parents, heading, body, names, terms in indexed.sections:
        row = document, _json(parents), heading.level, heading.text, heading.anchor, _json(heading.mark), body
        section = db.execute("INSERT INTO sections VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
        db.executemany("INSERT INTO names VALUES (?, ?)", [(section, name) for name in names])
        db.execute("INSERT INTO terms (rowid, title, parents, heading, body) VALUES (?, ?, ?, ?, ?)", (section, *terms))


def delete(db: sqlite3.Connection, address: str) -> None:
    """Deletes the document at `address`, if there is one."""
    if document := db.execute("SELECT id FROM documents WHERE address = ?", [address]).fetchone():
        db.execute("DELETE FROM terms WHERE rowid IN (SELECT id FROM sections WHERE document = ?)", document)
        db.execute("DELETE FROM names WHERE section IN (SELECT id FROM sections WHERE document = ?)", document)
        db.execute("DELETE FROM sections WHERE document = ?", document)
        db.execute("DELETE FROM links WHERE document = ?", document)
        db.execute("DELETE FROM documents WHERE id = ?", document)


def is_empty(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT 1 FROM sections LIMIT 1").fetchone()


def stored_texts(db: sqlite3.Connection) -> Iterator[str]:
    """All the documents' text that the index holds, to be checked for secrets."""
    return (text for (text,) in db.execute(_TEXTS))


def optimize(db: sqlite3.Connection) -> None:
    """Merges the full-text index. Until then, FTS5 keeps the words of deleted text."""
    db.execute("INSERT INTO terms (terms) VALUES ('optimize')")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
