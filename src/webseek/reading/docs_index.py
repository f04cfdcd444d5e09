"""Searching folders of documentation, through an index that is built on first use and kept fresh."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import log
from pathlib import Path
from typing import NamedTuple

from webseek.errors import UsageError
from webseek.model import Hit
from webseek.reading.docs_files import list_files
from webseek.reading.docs_store import Progress, refresh, with_index
from webseek.reading.passages import select
from webseek.reading.terms import identifiers, is_unspaced, name_parts, stem, words
from webseek.text import quoted, shorten

D = dict(wt=1.0, wp=0.5, wh=1.0, n=100, decay=0.5, link=0.05, pairs=0, later=0.9)
_SNIPPET_TOKENS = 90
_HEADING_WEIGHT = 60


class _Match(NamedTuple):
    score: float
    entry: int
    file: int


def search_docs(
    question: str, folders: Sequence[Path], index_dir: Path, count: int, progress: Progress | None = None
) -> list[Hit]:
    """The `count` sections in `folders` that best answer `question`.

    Blocks while new and changed files are indexed, and tells `progress` how many are done of how many.
    """
    found: dict[str, tuple[float, Hit]] = {}
    for folder in folders:
        for place, hit in enumerate(_search_folder(question, folder, index_dir, count, progress)):
            found.setdefault(hit.url, (place, hit))
    # Scores from separate indexes cannot be compared, so folders take turns.
    return [hit for _, hit in sorted(found.values(), key=lambda placed: placed[0])[:count]]


def _search_folder(question: str, folder: Path, index_dir: Path, count: int, progress: Progress | None) -> list[Hit]:
    if not folder.is_dir():
        raise UsageError(f"There is no docs folder {quoted(folder)}. Name a folder of HTML, Markdown, reST or text.")
    root = folder.resolve()
    files = list_files(root)

    def search(db: sqlite3.Connection) -> list[Hit]:
        refresh(db, root, files, progress)
        db.execute("BEGIN")  # one snapshot, whatever other processes write meanwhile
        hits: dict[str, Hit] = {}
        for match in _ranked(db, question):
            hit = _hit(db, match.entry, question)
            hits.setdefault(hit.url, hit)
            if len(hits) == count:
                break
        return list(hits.values())

    return with_index(root, index_dir, search)


def _ranked(db: sqlite3.Connection, question: str) -> list[_Match]:
    expression = _expression(question)
    if not expression:
        return []
    rows = db.execute(
        f"""SELECT score, id, file FROM entries JOIN (
            SELECT rowid AS id, -bm25(terms, {D["wt"]}, {D["wp"]}, {D["wh"]}, 1) AS score FROM terms WHERE terms MATCH ?
            ORDER BY score DESC LIMIT {D["n"]}) USING (id) ORDER BY score DESC""",
        [expression],
    )
    pages: dict[int, list[_Match]] = defaultdict(list)
    for match in map(_Match._make, rows):
        pages[match.file].append(match)
    ranked = []
    for file, matches in pages.items():
        (cited,) = db.execute("SELECT count(*) FROM links JOIN files ON target = url WHERE id = ?", [file]).fetchone()
        score = sum(match.score * D["decay"] ** place for place, match in enumerate(matches))
        score *= 1 + D["link"] * log(1 + cited)
        ranked += (
            match._replace(score=score * match.score / matches[0].score * D["later"] ** place)
            for place, match in enumerate(matches)
        )
    return sorted(ranked, reverse=True)


def _expression(question: str) -> str:
    """An FTS5 query for any of the question's terms. Each is quoted, so nothing in a question is syntax."""
    plain = words(question)
    terms = [
        f'"{word}"' if word.isascii() or (is_unspaced(word) and word[1:]) else f'"{stem(word)}"*' for word in plain
    ]
    terms += (f'"{" ".join(name_parts(name))}"' for name in identifiers(question))
    if D["pairs"] & 1:
        terms += (f'"{a} {b}"' for a, b in pairwise(plain))
    if D["pairs"] & 2:
        terms += (f'"{a}{b}"' for a, b in pairwise(plain))
    return " OR ".join(dict.fromkeys(terms))


def _hit(db: sqlite3.Connection, entry: int, question: str) -> Hit:
    url, title, anchor, level, heading, body = db.execute(
        "SELECT url, title, anchor, level, heading, body FROM entries JOIN files ON file = files.id"
        " WHERE entries.id = ?",
        [entry],
    ).fetchone()
    return Hit(
        url=f"{url}#{anchor}" if anchor else url,
        title=title if heading in ("", title) else f"{shorten(heading, _HEADING_WEIGHT)} · {title}",
        snippet=select(question, body, _SNIPPET_TOKENS),
        text=f"{'#' * level} {heading}\n\n{body}".rstrip() if heading else body,
    )
