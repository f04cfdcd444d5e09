"""Searching corpora, each through an index that is built on first use and kept current."""

import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from math import inf
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_INDEXING_MEMORY, MAX_INDEXING_SECONDS, MIB
from webseek.core.masking import Masker
from webseek.core.text import quoted
from webseek.corpora.folder import Folder
from webseek.retrieval.analyzer import MAX_WORDS, is_cut
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.index import candidates, database, schema
from webseek.retrieval.index.candidates import OpenIndex
from webseek.retrieval.index.corpus import Corpus, Progress
from webseek.retrieval.index.live import LiveIndex, wait_for
from webseek.retrieval.index.storage import Storage

_NAMED_FILES = 3
_NO_SECRETS = Masker({})
_KINDS = "HTML, Markdown, reST, text or PDF"

IndexSearch = Callable[[str, Sequence[OpenIndex], int], list[SectionHit]]  # of a question, for a count of sections


class Source(NamedTuple):
    """A corpus to search, and how to present it."""

    corpus: Corpus
    subject: str  # of the notes about it: `The docs folder "/srv/docs"`
    label: str = ""  # replaces the page's title in results
    admits: Callable[[str], bool] | None = None  # which addresses may be shown, if not all
    may_update: bool = True
    is_usable: bool = False  # its index as it stands is worth replying from, while an update runs
    explain: Callable[[LiveIndex, bool], str] | None = None  # a note on the index, given whether that is empty


class Matches(NamedTuple):
    """The result of searching corpora."""

    hits: Sequence[SectionHit]
    notes: list[str]  # on each corpus that was not searched, or not all of it
    complete: bool  # none is still being indexed
    searched: bool = True  # False if every one was missing, too large or impossible to index
    is_enough: bool = False  # worth replying with now, rather than waiting for the rest of the index
    opening: Sequence[str] = ()  # notes that go before all others


def search_folders(
    question: str,
    folders: Sequence[Path],
    storage: Storage | Path,
    count: int,
    progress: Progress | None = None,
    wait: float | None = None,
    *,
    masker: Masker = _NO_SECRETS,
    sites: Sequence[Source] = (),
) -> Matches:
    """The `count` sections in `folders` and `sites` that best answer `question`. Waits `wait` seconds for indexing."""
    deadline = time.monotonic() + (inf if wait is None else wait)
    sources, notes = [*sites], []
    for folder in {folder.resolve(): folder for folder in folders}.values():
        if not folder.is_dir():
            notes.append(f"There is no docs folder {quoted(folder)}. Name a folder of {_KINDS} files.")
            continue
        try:
            sources.append(Source(corpus := Folder(folder), f"The docs folder {quoted(corpus.root)}"))
        except UsageError as error:
            notes.append(str(error))
    storage = (Storage(storage) if isinstance(storage, Path) else storage).writable()
    matches = search_corpora(question, sources, storage, count, progress, deadline, masker)
    return matches._replace(notes=notes + matches.notes)


def search_corpora(
    question: str,
    sources: Sequence[Source],
    storage: Storage,
    count: int,
    progress: Progress | None,
    deadline: float,
    masker: Masker,
    search: IndexSearch = candidates.search,
) -> Matches:
    """The best `count` sections of what is indexed by `deadline`. The indexing goes on, and stores no secret."""
    indexes = {LiveIndex(source.corpus, storage, masker, source.may_update): source for source in sources}
    wait_for(list(indexes), deadline, progress)
    try:
        return _search(question, indexes, count, search)
    except sqlite3.DatabaseError:
        for index, source in indexes.items():
            try:
                _search(question, {index: source}, count, search)
            except sqlite3.DatabaseError as error:
                index.discard(error)
    wait_for(list(indexes), deadline, progress)
    return _search(question, indexes, count, search)


def _search(question: str, indexes: dict[LiveIndex, Source], count: int, search: IndexSearch) -> Matches:
    opened, notes, unavailable = [], [], 0
    with ExitStack() as stack:
        for index, source in indexes.items():
            left_out, is_empty = [], True
            with suppress(*() if index.is_complete else [sqlite3.DatabaseError]):  # it may have no tables yet
                db = stack.enter_context(database.reading(index.files))
                left_out, is_empty = database.left_out(db), schema.is_empty(db)
            if not is_empty:
                opened.append(OpenIndex(db, index.base, source.label, source.admits))
            explanation = source.explain(index, is_empty) if source.explain and not index.has_failed else ""
            unavailable += index.has_failed or bool(explanation and is_empty and index.is_settled)
            if note := explanation or _note(source.subject, index, left_out, is_empty):
                notes.append(note)
        hits = search(question, opened, count) if opened else []
    if not hits and is_cut(question):
        notes.append(f"Only the first {MAX_WORDS} keywords were looked for in the docs.")
    complete = all(index.is_settled for index in indexes)
    is_enough = bool(hits) and all(index.is_settled or source.is_usable for index, source in indexes.items())
    return Matches(hits, notes, complete, bool(hits) or unavailable < len(indexes), is_enough)


def _note(subject: str, index: LiveIndex, left_out: list[str], is_empty: bool) -> str:
    """What the reader must know about the part of a corpus that was not searched."""
    if index.has_failed:
        limits = f"{MAX_INDEXING_SECONDS:g} s and {MAX_INDEXING_MEMORY // MIB} MiB"
        extent = "was not searched" if is_empty else "was searched only in part"
        return (
            f"{subject} {extent}: it could not be indexed within {limits}, or be saved in {index.files.folder.parent}."
        )
    if not index.is_settled:
        done, total = index.progress
        state = f" ({done:,} of {total:,} files)" if done < total else ""
        return f"{subject} is still being indexed{state}, so results may be missing. Search again shortly."
    if left_out:
        names = ", ".join(quoted(unquote(address)) for address in left_out[:_NAMED_FILES])
        more = f" and {len(left_out) - _NAMED_FILES:,} more" if len(left_out) > _NAMED_FILES else ""
        return f"{subject} has files that are too large or unreadable, and were not searched whole: {names}{more}."
    return f"{subject} has nothing to index: no {_KINDS} file with text in it." if is_empty else ""
