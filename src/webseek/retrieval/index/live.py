"""An index as a search sees it: kept current by the indexing job, and readable while that runs."""

from __future__ import annotations

import sqlite3
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from webseek.retrieval.index import database

if TYPE_CHECKING:
    from subprocess import Popen

    from webseek.core.masking import Masker
    from webseek.retrieval.index.corpus import Corpus, Progress
    from webseek.retrieval.index.storage import Storage

_POLL_SECONDS = 0.02
_MAX_FAILURES = 2  # a job that was killed is replaced once


class LiveIndex:
    """The index of one corpus, for the length of one search."""

    def __init__(self, corpus: Corpus, storage: Storage, masker: Masker, may_update: bool = True) -> None:
        self.files = storage.files(corpus.key)
        self.base = corpus.base(self.files.folder)
        self.is_complete = self.has_failed = False
        self.is_stopped = False  # it is out of date, nobody is updating it, and this search may not
        self._may_update = may_update
        self.progress = 0, 0  # of the documents that are new, changed or gone
        self._corpus, self._storage, self._masker = corpus, storage, masker
        self._job: Popen[bytes] | None = None
        self._failures = 0
        self.files.touch()

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing more to wait for."""
        return self.is_complete or self.has_failed or self.is_stopped

    def advance(self) -> bool:
        """Make sure that the index is current or being updated. Returns `is_settled`."""
        if not self.is_settled:
            try:
                self._advance()
            except (OSError, sqlite3.Error):
                self.has_failed = True
        return self.is_settled

    def discard(self, error: sqlite3.DatabaseError) -> None:
        """Have an index rebuilt that could not be read, because it is damaged or has just been evicted."""
        if database.is_damage(error):
            self.files.delete_if_idle()
        self.is_complete = False

    def _advance(self) -> None:
        status = self._job.returncode if self._job else None
        state = database.state(self.files, self._masker)
        if self._job or state.revision is None:
            self.progress = state.done, state.total
        if self._job and status is None:
            return
        self._job = None
        self.is_complete = status == 0 or state.is_current(self._corpus.revision)
        self._failures += status not in (None, 0, database.BUSY)
        self.has_failed = not self.is_complete and self._failures >= _MAX_FAILURES
        if self.is_complete or self.has_failed:
            return
        with self.files.locked() as is_ours:
            if not is_ours:
                return
            if state.revision == self._corpus.revision:  # only the secrets are new, and opening it looks for them
                with suppress(sqlite3.DatabaseError):
                    database.Writer(self.files, self._masker).close()
            if database.state(self.files, self._masker).is_current(self._corpus.revision):
                self.is_complete = True
                return
            if not self._may_update:
                self.is_stopped = True
                return
            if self._corpus.is_quick(self._known_stamps()):
                from webseek.retrieval.index.update import update

                self.progress = update(self._corpus, self._storage, self._masker)
                self.is_complete = True
                return
        self._start_job()

    def _known_stamps(self) -> dict[str, str]:
        with suppress(sqlite3.DatabaseError), database.reading(self.files) as db:
            return database.stamps(db)
        return {}

    def _start_job(self) -> None:
        import pickle
        import subprocess

        from webseek.system.workers import start_module

        # The argument only labels the process. The masker goes through the pipe, since other users see arguments.
        job = self._job = start_module(f"{__package__}.job", str(self.files.folder), stdin=subprocess.PIPE)
        threading.Thread(target=job.wait, daemon=True).start()
        assert job.stdin
        with suppress(OSError), job.stdin as pipe:  # a job that died at once is noticed by its status
            pickle.dump((self._corpus, self._storage, self._masker), pipe)


def wait_for(indexes: Sequence[LiveIndex], deadline: float, progress: Progress | None = None) -> None:
    """Update `indexes`, and wait for that until `deadline` on the monotonic clock. Jobs go on afterwards."""
    while True:
        waiting = [index for index in indexes if not index.advance()]
        if progress and (total := sum(index.progress[1] for index in indexes)):
            progress(min(sum(index.progress[0] for index in indexes), total - bool(waiting)), total)
        if not waiting or time.monotonic() >= deadline:
            return
        time.sleep(_POLL_SECONDS)
