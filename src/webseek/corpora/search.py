"""Searching folders of documentation, through an index that is built on first use and kept fresh."""

import re
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from math import inf
from pathlib import Path
from typing import NamedTuple

from webseek.core.masking import Masker
from webseek.core.model import Hit
from webseek.core.text import quoted
from webseek.corpora.indexing import Indexing
from webseek.retrieval.analyzer import MAX_WORDS, is_cut
from webseek.retrieval.index import storage as schema
from webseek.retrieval.index.candidates import OpenIndex, search
from webseek.retrieval.index.schema import VERSION, is_empty

Progress = Callable[[int, int], None]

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
        if schema.version(db) != VERSION or is_empty(db):
            return None
        return [*search(question, [OpenIndex(db, is_reference=is_reference)], count)]


def mentions(text: str, name: str) -> bool:
    """Whether `text` has `name`, and not just a longer one, as `AsyncClient.get` is for `Client.get`."""
    return not name or bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))
