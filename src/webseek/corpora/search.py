"""Searching folders of documentation, through an index that is built on first use and kept fresh."""

import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain
from math import inf, log
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from webseek.core.masking import Masker
from webseek.core.model import Hit
from webseek.core.text import one_line, quoted, shorten
from webseek.corpora.indexing import Indexing
from webseek.extract.markdown import unlinked
from webseek.retrieval.index import schema
from webseek.retrieval.names import is_entry, is_short_for, last_part, names_in, subjects
from webseek.retrieval.split import blocks
from webseek.retrieval.terms import MAX_WORDS, identifiers, is_cut, is_unspaced, name_parts, stem, words

Progress = Callable[[int, int], None]
_Matches = dict[int, list[tuple[float, int]]]  # for each file, the score and the id of each entry that matches

_CANDIDATES = """
    SELECT score, entries.id, file, url, length(body), heading, substr(body, 1, 600) FROM entries JOIN (
        SELECT rowid AS id, -bm25(terms, 2, 0.5, 1.5, 1) AS score  -- title, parents, heading, body
        FROM terms WHERE terms MATCH ? ORDER BY score DESC LIMIT 100
    ) USING (id) JOIN files ON file = files.id ORDER BY score DESC
"""
_NAMED = "SELECT id, anchor, heading FROM names JOIN entries ON entry = id WHERE name = ? LIMIT 5000"
_NEXT_IN_SUM = 0.5  # a page's score is its sections' scores, each counting this much of the one before
_NEXT_IN_LIST = 0.75  # and its later sections make way for other pages
_CITED = 0.15  # pages that many others link to are the ones that people look for
_STUB_CHARS = 300  # BM25 favours the shortest entries, which say least: an empty one counts half
_DATED = 0.6  # what an entry counts that is deprecated, or of an earlier major version, as in `pydantic.v1`
_DATED_HEADING = re.compile(r"(?i)deprecated|legacy|\w[./]v\d+\.[a-z]")
_DATED_TEXT = re.compile(r"(?im)^\W*deprecated\b")
_CHANGES = 0.6  # what a changelog counts, unless the question is about versions
_CHANGELOG = re.compile(r"(?i)/(?:change(?:s|log)|history|news|release[-_]?notes)(?:\.\w+)?$")
_ABOUT_VERSIONS = re.compile(r"(?i)\d\.\d|\b(?:chang|version|releas|added|removed|deprecat|legacy|fix|v\d)")
_WEAK = 0.5  # of the best score, in a reference
_ENTRIES_FOR_A_NAME = 2  # in a question that says more than the name
_SNIPPET_WEIGHT = 160
_HEADING_WEIGHT = 60
_PROGRESS_SECONDS = 0.1
_NAMED_FILES = 3
_NO_SECRETS = Masker({})
_KINDS = "HTML, Markdown, reST, text or PDF"


class Found(NamedTuple):
    hits: list[Hit]
    notes: list[str]  # on each folder that was not searched, or not all of it
    complete: bool  # no folder is still being indexed
    searched: bool = True  # False if every folder was missing, too large or impossible to index


def search_folders(
    question: str,
    folders: Sequence[Path],
    index_dir: Path,
    count: int,
    progress: Progress | None = None,
    wait: float | None = None,
    *,
    is_reference: bool = False,
    masker: Masker = _NO_SECRETS,
) -> Found:
    """The `count` sections in `folders` that best answer `question`.

    Waits up to `wait` seconds for new and changed files to be indexed, and tells `progress` how many are done of how
    many. After that it answers from what there is, and the indexing goes on. No secret of `masker` is stored.

    In a reference, a page is a module whose entries have little to do with one another, so each is judged alone.
    """
    deadline = time.monotonic() + (inf if wait is None else wait)
    roots = dict.fromkeys(folder.resolve() for folder in folders if folder.is_dir())
    missing = [folder for folder in folders if not folder.is_dir()]
    notes = [f"There is no docs folder {quoted(folder)}. Name a folder of {_KINDS} files." for folder in missing]
    updates = [Indexing.of(root, index_dir, masker) for root in roots]
    _await(updates, deadline, progress)
    found: dict[str, tuple[int, Hit]] = {}
    complete = True
    for update in updates:
        try:
            one = _search(update, question, count, is_reference)
        except sqlite3.DatabaseError as error:  # damage that the update did not come across
            schema.delete_if_damaged(update.file, error)
            again = Indexing.of(update.root, index_dir, masker)
            _await([again], deadline, progress)
            one = _search(again, question, count, is_reference)
        for place, hit in enumerate(one.hits):
            found.setdefault(hit.url, (place, hit))
        notes += one.notes
        complete &= one.complete
    if not found and is_cut(question):
        notes.append(f"Only the first {MAX_WORDS} keywords were looked for in the docs.")
    # Scores from separate indexes cannot be compared, so folders take turns.
    hits = [hit for _, hit in sorted(found.values(), key=lambda placed: placed[0])[:count]]
    return Found(hits, notes, complete, searched=not all(update.problem for update in updates))


def _await(updates: Sequence[Indexing], deadline: float, progress: Progress | None) -> None:
    for update in updates:
        is_waiting = True
        while is_waiting:
            update.join(max(0, min(_PROGRESS_SECONDS, deadline - time.monotonic())))
            is_waiting = update.is_alive() and time.monotonic() < deadline
            done, total = map(sum, zip(*(each.progress for each in updates), strict=True))
            if progress and total:
                progress(done, total)


def _search(update: Indexing, question: str, count: int, is_reference: bool) -> Found:
    """What one folder's index has, however far its update has come."""
    folder = f"The docs folder {quoted(update.root)}"
    if update.is_alive():
        done, total = update.progress
        state = f" ({done:,} of {total:,} files)" if total else ""
        notes = [f"{folder} is still being indexed{state}, so results may be missing. Search again shortly."]
        try:
            return Found(_hits(update.file, question, count, is_reference) or [], notes, complete=False)
        except sqlite3.DatabaseError:  # it has no tables yet
            return Found([], notes, complete=False)
    if update.problem:
        return Found([], [update.problem], complete=True)
    hits, notes = _hits(update.file, question, count, is_reference), _left_out(update.file)
    if hits is None and not notes:
        notes = [f"{folder} has nothing to index: no {_KINDS} file with text in it."]
    return Found(hits or [], notes, complete=True)


def _left_out(file: Path) -> list[str]:
    """A note on the documents that the index lacks, wholly or in part."""
    with closing(schema.open_to_read(file)) as db:
        paths = schema.incomplete_files(db)
    names = ", ".join(map(quoted, paths[:_NAMED_FILES]))
    more = f" and {len(paths) - _NAMED_FILES:,} more" if len(paths) > _NAMED_FILES else ""
    return (
        [f"These documents are too large or unreadable, and were not searched whole: {names}{more}."] if paths else []
    )


def _hits(file: Path, question: str, count: int, is_reference: bool) -> list[Hit] | None:
    """None if the index is empty."""
    with closing(schema.open_to_read(file)) as db:
        db.execute("BEGIN")  # one snapshot, whatever is written meanwhile
        if schema.version(db) != schema.VERSION or not db.execute("SELECT 1 FROM entries LIMIT 1").fetchone():
            return None
        pages = _matching(db, question)
        matching = _by_entry(pages) if is_reference else _by_page(db, pages)
        named = dict.fromkeys(_named(db, question, matching))
        # After the entry for a name of several parts, only what has that very name is of use.
        name = question.strip("`() ") if named and identifiers(question) == [question.strip("`() ")] else ""
        hits: dict[str, Hit] = {}
        for entry in chain(named, matching):
            hit = _hit(db, entry)
            if entry in named or mentions(hit.text, name):
                hits.setdefault(hit.url, hit)
            if len(hits) == count:
                break
        return list(hits.values())


def mentions(text: str, name: str) -> bool:
    """Whether `text` has `name`, and not just a longer one, as `AsyncClient.get` is for `Client.get`."""
    return not name or bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _matching(db: sqlite3.Connection, question: str) -> _Matches:
    expression = _expression(question)
    wants_current = not _ABOUT_VERSIONS.search(question)
    pages: _Matches = defaultdict(list)
    for bm25, entry, file, url, size, heading, opening in db.execute(_CANDIDATES, [expression]) if expression else ():
        score = bm25 * (1 - _STUB_CHARS / (size + 2 * _STUB_CHARS))
        if wants_current and (_DATED_HEADING.search(heading) or _DATED_TEXT.search(opening)):
            score *= _DATED
        if wants_current and _CHANGELOG.search(url):
            score *= _CHANGES
        pages[file].append((score, entry))
    return pages


def _by_entry(pages: _Matches) -> list[int]:
    matches = sorted(chain.from_iterable(pages.values()), reverse=True)
    return [entry for score, entry in matches if score > _WEAK * matches[0][0]]


def _by_page(db: sqlite3.Connection, pages: _Matches) -> list[int]:
    scores: dict[int, float] = {}
    for file, matches in pages.items():
        matches.sort(reverse=True)
        (cited,) = db.execute("SELECT count(*) FROM links JOIN files ON target = url WHERE id = ?", [file]).fetchone()
        total = sum(score * _NEXT_IN_SUM**place for place, (score, _) in enumerate(matches))
        scale = total * (1 + _CITED * log(1 + cited)) / matches[0][0]
        scores |= {entry: score * scale * _NEXT_IN_LIST**place for place, (score, entry) in enumerate(matches)}
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _named(db: sqlite3.Connection, question: str, matching: Sequence[int]) -> Iterator[int]:
    """The entries for the names in the question: those in its letter case first, then those with the shortest path."""
    places = {entry: place for place, entry in enumerate(matching)}
    is_only_a_name = len(question.split()) == 1
    for name in names_in(question):
        found = []
        for entry, anchor, heading in db.execute(_NAMED, [last_part(name)]):
            # Among other words, a name such as `GitHub` or `get()` may be meant in passing.
            if is_entry(heading, anchor, name) and (is_only_a_name or entry in places):
                spellings = [each for each in subjects(heading, anchor) if is_short_for(name, each)]
                other_case = not any(each.endswith(name) for each in spellings)
                depth = max((each.count(".") for each in spellings), default=0)
                found.append((other_case, depth if is_only_a_name else 0, places.get(entry, inf), entry))
        yield from (entry for *_, entry in sorted(found)[: None if is_only_a_name else _ENTRIES_FOR_A_NAME])


def _expression(question: str) -> str:
    """An FTS5 query for any of the question's terms. Each is quoted, so nothing in a question is syntax."""
    terms = [f'"{word}"' if _is_whole(word) else f'"{stem(word)}"*' for word in words(question)]
    terms += (f'"{" ".join(name_parts(name))}"' for name in identifiers(question))
    return " OR ".join(dict.fromkeys(terms))


def _is_whole(word: str) -> bool:
    """FTS5 stems English itself, and a pair of unspaced characters has no ending."""
    return word.isascii() or (is_unspaced(word) and len(word) == 2)


def _hit(db: sqlite3.Connection, entry: int) -> Hit:
    url, title, anchor, level, parent, heading, body = db.execute(
        "SELECT url, title, anchor, level, parent, heading, body FROM entries JOIN files ON file = files.id"
        " WHERE entries.id = ?",
        [entry],
    ).fetchone()
    prose = (unlinked(text) for kind, text in blocks(body) if kind in ("paragraph", "item"))
    path = f"{parent} > {heading}"
    name = path if parent and len(path) <= _HEADING_WEIGHT and parent not in heading else heading
    return Hit(
        url=f"{url}#{quote(anchor, safe='%=:$/@')}" if anchor else url,
        title=title if heading in ("", title) else f"{shorten(name, _HEADING_WEIGHT)} · {title}",
        snippet=shorten(one_line(next(prose, "")), _SNIPPET_WEIGHT),
        text=f"{'#' * level} {heading} {{#{anchor}}}\n\n{body}".rstrip() if level else body,
        whole=True,
    )
