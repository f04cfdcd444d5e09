"""Comparing two versions once: in a detached process with caps on time and memory, which stores the result.

A large package takes longer than a search may wait, and the job outlives the command that started it.
"""

import faulthandler
import pickle
import subprocess
import sys
import threading
import time
from contextlib import suppress

from webseek.core.limits import MAX_INDEXING_MEMORY, MAX_INDEXING_SECONDS
from webseek.core.version import __version__
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes.model import Comparison
from webseek.corpora.packages.registry.store import read_json, write_json
from webseek.retrieval.index.storage import Storage, digest
from webseek.system.worker import cap_memory, collect_less_often
from webseek.system.workers import start_module

_POLL_SECONDS = 0.02
_LOCK_SECONDS = 1.0  # a search holds the lock for a moment, to see whether a job does


class StoredComparison:
    """The comparison of two installations. It shares the indexes' storage, and is evicted as they are."""

    def __init__(self, old: Package, new: Package, storage: Storage) -> None:
        self._old, self._new, self._storage = old, new, storage.writable()
        identity = [__version__, *((each.name, each.place, each.stubs, each.stamp) for each in (old, new))]
        self._files = self._storage.files(f"changes-{digest(ascii(identity))}")
        self._file = self._files.folder / "comparison.json"

    def wait(self, until: float) -> Comparison | None:
        """The comparison, or None if it is still being made at that monotonic time. Raises OSError."""
        job = None
        while not (comparison := self.read()):
            if job and job.returncode:
                return Comparison(notes=["The APIs could not be compared within the limits on time and memory."])
            if not job or job.returncode == 0:
                with self._files.locked() as is_free:
                    job = self._start() if is_free and not self._file.exists() else job
            if time.monotonic() >= until:
                return None
            time.sleep(_POLL_SECONDS)
        self._files.touch()
        return comparison

    def read(self) -> Comparison | None:
        comparison = read_json(self._file, Comparison)
        if comparison is None and self._file.exists() and not (comparison := read_json(self._file, Comparison)):
            self._file.unlink(missing_ok=True)  # damaged
        return comparison

    def _start(self) -> subprocess.Popen[bytes]:
        job = start_module(f"{__package__}.job", stdin=subprocess.PIPE)
        threading.Thread(target=job.wait, daemon=True).start()
        assert job.stdin
        with suppress(OSError), job.stdin as pipe:  # a job that died at once is noticed by its status
            pickle.dump(self, pipe)
        return job

    def make(self) -> None:
        """The job's work."""
        from webseek.corpora.packages.changes.difference import compare

        with self._files.locked(_LOCK_SECONDS) as is_ours:
            if is_ours and not self._file.exists():
                write_json(self._file, compare(self._old, self._new))
                self._storage.evict(self._files)


if __name__ == "__main__":
    faulthandler.dump_traceback_later(MAX_INDEXING_SECONDS, exit=True)
    cap_memory(MAX_INDEXING_MEMORY)
    collect_less_often()
    pickle.load(sys.stdin.buffer).make()
