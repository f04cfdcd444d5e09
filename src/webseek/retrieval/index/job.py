"""The indexing job: it brings one index up to date with its corpus.

`python -m` runs it as a detached process with capped memory, which outlives the search that started it. It holds the
index's lock, which the system releases however the process ends, and commits as it goes, so the next job resumes.
"""

import faulthandler
import os
import pickle
import sys

from webseek.core.limits import MAX_INDEXING_MEMORY, MAX_INDEXING_SECONDS
from webseek.core.masking import Masker
from webseek.retrieval.index import database
from webseek.retrieval.index.corpus import Corpus
from webseek.retrieval.index.storage import Storage
from webseek.retrieval.index.update import update
from webseek.system.worker import cap_memory, collect_less_often

_LOCK_SECONDS = 1  # a search holds the lock for a moment, to learn whether it is free
_MAX_WORKERS = 8  # one connection writes the rows, and keeps up with no more


def _restart_watchdog() -> None:
    """End the process if it indexes nothing for too long. This timer needs no GIL, which C code may keep."""
    faulthandler.dump_traceback_later(MAX_INDEXING_SECONDS, exit=True)


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def main(corpus: Corpus, storage: Storage, masker: Masker) -> int:
    """Run the job, and return its exit status."""
    _restart_watchdog()
    cap_memory(MAX_INDEXING_MEMORY)
    collect_less_often()
    files = storage.files(corpus.key)
    with files.locked(_LOCK_SECONDS) as is_ours:
        if not is_ours:
            return database.BUSY
        if not database.state(files, masker).is_current(corpus.revision):
            update(corpus, storage, masker, min(_cores(), _MAX_WORKERS), _restart_watchdog)
    return 0


if __name__ == "__main__":
    status = 1
    try:
        status = main(*pickle.load(sys.stdin.buffer))
    finally:
        os._exit(status)  # a search may be waiting, and a thread may be stuck in a corpus
