"""Searching folders of documentation, through an index that is built on first use and kept fresh."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from math import log
from pathlib import Path
from typing import NamedTuple

from webseek.core.errors import UsageError
from webseek.core.model import Hit
from webseek.core.text import quoted, shorten
from webseek.reading.docs.files import list_files
from webseek.reading.docs.index import Progress, refresh, with_index
from webseek.reading.passages.select import select
from webseek.reading.passages.terms import identifiers, is_unspaced, name_parts, stem, words

_CANDIDATES = """
    SELECT score, id, file, anchor, heading FROM entries JOIN (
        SELECT rowid AS id, -bm25(terms, 2, 0.5, 1.5, 1) AS score  -- title, parents, heading, body
        FROM terms WHERE terms MATCH ? ORDER BY score DESC LIMIT 100
    ) USING (id) ORDER BY score DESC
"""
_NEXT_IN_SUM = 0.5  # a page's score is its sections' scores, each counting this much of the one before
_NEXT_IN_LIST = 0.75  # and its later sections make way for other pages
_CITED = 0.15  # pages that many others link to are the ones that people look for
_SNIPPET_TOKENS = 90
_HEADING_WEIGHT = 60


class _Match(NamedTuple):
    is_definition: bool
    score: float
    entry: int


def search_docs(
    question: str, folders: Sequence[Path], index_dir: Path, count: int, progress: Progress | None = None
) -> list[Hit]:
    """The `count` sections in `folders` that best answer `question`.

    Blocks while new and changed files are indexed, and tells `progress` how many are done of how many.
    """
    found: dict[str, tuple[int, Hit]] = {}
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
    pages: dict[int, list[_Match]] = defaultdict(list)
    for score, entry, file, anchor, heading in db.execute(_CANDIDATES, [expression]) if expression else ():
        pages[file].append(_Match(_defines(question, anchor, heading), score, entry))
    ranked: list[_Match] = []
    for file, matches in pages.items():
        (cited,) = db.execute("SELECT count(*) FROM links JOIN files ON target = url WHERE id = ?", [file]).fetchone()
        total = sum(match.score * _NEXT_IN_SUM**place for place, match in enumerate(matches))
        scale = total * (1 + _CITED * log(1 + cited)) / matches[0].score
        ranked += (
            match._replace(score=match.score * scale * _NEXT_IN_LIST**place) for place, match in enumerate(matches)
        )
    return sorted(ranked, reverse=True)


def _defines(question: str, anchor: str, heading: str) -> bool:
    """Whether the question is just a name, and this entry is where that name is defined."""
    name = question.strip("`() ")
    defined = heading.partition("(")[0].strip("` ").rpartition(" ")[2]
    return " " not in name and any(f".{full}".endswith(f".{name}") for full in (anchor, defined))


def _expression(question: str) -> str:
    """An FTS5 query for any of the question's terms. Each is quoted, so nothing in a question is syntax."""
    terms = [f'"{word}"' if _is_whole(word) else f'"{stem(word)}"*' for word in words(question)]
    terms += (f'"{" ".join(name_parts(name))}"' for name in identifiers(question))
    return " OR ".join(dict.fromkeys(terms))


def _is_whole(word: str) -> bool:
    """FTS5 stems English itself, and a pair of unspaced characters has no ending."""
    return word.isascii() or (is_unspaced(word) and len(word) == 2)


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
