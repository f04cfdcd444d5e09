"""Bringing one index up to date with its corpus. It commits as it goes, so a search sees what is indexed so far."""

import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from webseek.core.limits import MIB
from webseek.core.masking import Masker
from webseek.extract import parsing
from webseek.extract.document import Document
from webseek.retrieval.index import database
from webseek.retrieval.index.corpus import Corpus, RawDocument, Refresh
from webseek.retrieval.index.entries import IndexedDocument, index_document
from webseek.retrieval.index.storage import Storage
from webseek.system.workers import WorkerDied, Workers

_COMMIT_SECONDS = 0.2  # the most work that a killed job loses, and how far a search lags behind it
_POLL_SECONDS = 0.02
_QUEUED = 64  # documents between listing and writing, which bounds the memory
_UNPOOLED_BYTES = MIB // 4  # converted sooner than a worker starts


class _Converted(NamedTuple):
    address: str
    stamp: str
    rows: IndexedDocument | None
    is_whole: bool


def update(
    corpus: Corpus, storage: Storage, masker: Masker, workers: int = 0, on_commit: Callable[[], None] = lambda: None
) -> tuple[int, int]:
    """Update the index, whose lock the caller holds. Returns the final progress.

    Documents are converted in up to `workers` processes, or else in this one.
    """
    try:
        return _Update(corpus, storage, masker, workers).run(on_commit)
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise
    storage.files(corpus.key).delete()
    return _Update(corpus, storage, masker, workers).run(on_commit)


class _Update:
    """One thread lists the corpus, others load and convert its documents, and the calling thread writes the rows."""

    def __init__(self, corpus: Corpus, storage: Storage, masker: Masker, workers: int) -> None:
        self._corpus, self._storage, self._masker = corpus, storage, masker
        self._files = storage.files(corpus.key)
        self._base = corpus.base(self._files.folder)
        self._pool = Workers(workers, parsing.MAX_PARSE_SECONDS, parsing.MAX_PARSE_MEMORY) if workers else None
        self._threads = ThreadPoolExecutor(2 * workers + 2)  # the listing, and a document ready for each free worker
        self._stale: deque[tuple[str, str]] = deque()
        self._preparing = 0, 0
        self._done = self._total = self._loaded_bytes = 0

    def run(self, on_commit: Callable[[], None]) -> tuple[int, int]:
        with closing(database.Writer(self._files, self._masker)) as writer:
            known = database.stamps(writer.db)
            listing = self._threads.submit(self._list, known)
            try:
                prepared = 0
                for batch in self._batches(listing):
                    self._write(writer, batch)
                    if batch or prepared != self._preparing[0]:  # a long refresh may find nothing changed
                        prepared = self._preparing[0]
                        on_commit()
            finally:
                self._threads.shutdown(wait=False, cancel_futures=True)
                if self._pool:
                    self._pool.close()
            gone = known.keys() - listing.result()
            total = self._preparing[1] + self._total + len(gone)
            with writer.transaction():
                for address in gone:
                    writer.remove(address)
                writer.set_state(self._corpus.revision, total, total)
        if self._pool or not known:  # measuring every index would slow the update of one small file
            self._storage.evict(keep=self._files)
        return total, total

    def _list(self, known: dict[str, str]) -> set[str]:
        """Queue the documents that are new or changed, and return the addresses of all."""
        listed = set()
        for address, stamp in self._corpus.stamps(Refresh(known, self._files.folder, self._masker, self._report)):
            listed.add(address)
            if known.get(address) != stamp:
                self._total += 1
                self._stale.append((address, stamp))
        return listed

    def _report(self, done: int, total: int) -> None:
        self._preparing = done, total

    def _batches(self, listing: Future[set[str]]) -> Iterator[list[_Converted]]:
        """The converted documents, in the order listed so that ties in ranking do not depend on timing."""
        running: deque[Future[_Converted]] = deque()
        while not listing.done() or self._stale or running:
            batch: list[_Converted] = []
            until = time.monotonic() + _COMMIT_SECONDS
            while (not listing.done() or self._stale or running) and time.monotonic() < until:
                while self._stale and len(running) < _QUEUED:
                    running.append(self._threads.submit(self._convert, *self._stale.popleft()))
                if not running:
                    wait([listing], _POLL_SECONDS)
                elif wait([running[0]], _POLL_SECONDS).done:
                    batch.append(running.popleft().result())
            yield batch

    def _write(self, writer: database.Writer, batch: list[_Converted]) -> None:
        with writer.transaction():
            for converted in batch:
                writer.put(*converted)
            self._done += len(batch)
            writer.set_state(None, self._preparing[0] + self._done, self._preparing[1] + self._total)

    def _convert(self, address: str, stamp: str) -> _Converted:
        try:
            rows = self._rows(address)
        except Exception:  # one document that breaks a parser or a limit must not end the job
            return _Converted(address, stamp, None, is_whole=False)
        return _Converted(address, stamp, rows, is_whole=rows is None or not rows.is_cut)

    def _rows(self, address: str) -> IndexedDocument | None:
        """None for an empty document."""
        source = self._corpus.load(address)
        if not (size := len(source.body if isinstance(source, RawDocument) else source.text)):
            return None
        self._loaded_bytes += size
        work = partial(_to_rows, source, address, self._base, self._masker)
        if not self._pool or self._loaded_bytes <= _UNPOOLED_BYTES:
            return work(parsing.parse_blocking)
        with suppress(WorkerDied):  # perhaps killed, through no fault of the document
            return self._pool.run_blocking(partial(work, _extract))
        return self._pool.run_blocking(partial(work, _extract))


def _to_rows(
    source: Document | RawDocument, address: str, base: str, masker: Masker, parse: Callable[[bytes, str], Document]
) -> IndexedDocument:
    return index_document(parse(*source) if isinstance(source, RawDocument) else source, address, masker, base)


def _extract(body: bytes, url: str) -> Document:
    from webseek.extract.formats import extract

    return extract(body, url, "")
