"""The program of a worker process: pickled work in, pickled results out, until its parent goes."""

import faulthandler
import gc
import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

Jobs = SimpleQueue[tuple[float, Callable[[], object]]]


def main(memory: int) -> None:
    # Libraries that print or read must not touch the pipes.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    jobs: Jobs = SimpleQueue()
    threading.Thread(target=_receive, args=(incoming, jobs), daemon=True).start()
    cap_memory(memory)
    while True:
        outgoing.write(_answer(*jobs.get()))
        outgoing.flush()


def _receive(incoming: BinaryIO, jobs: Jobs) -> None:
    """The pipe closes when the parent ends, however it ends. Then so do we, in mid-work too."""
    try:
        while True:
            jobs.put(pickle.load(incoming))
    finally:
        os._exit(1)


def _answer(seconds: float, work: Callable[[], object]) -> bytes:
    """The pickled result or exception of `work`, and the seconds of CPU that it took."""
    faulthandler.dump_traceback_later(seconds, exit=True)  # a watchdog that needs no GIL, which C code may keep
    began = time.process_time()
    try:
        return pickle.dumps((work(), None, time.process_time() - began))
    except Exception as error:
        return pickle.dumps((None, error, time.process_time() - began))
    finally:
        faulthandler.cancel_dump_traceback_later()


def collect_less_often() -> None:
    """For a process that holds many objects, such as syntax trees: by default, the collector keeps rescanning them.

    It is not for one that parses pages. Those leave large cycles behind, and its memory would grow.
    """
    gc.freeze()
    gc.set_threshold(50_000)


if sys.platform == "win32":
    from webseek.system import windows

    cap_memory = windows.cap_memory

else:
    import resource

    def cap_memory(most: int) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
        if sys.platform == "darwin":  # which does not count mapped memory against that limit
            threading.Thread(target=_watch_memory, args=(most,), daemon=True).start()

    def _watch_memory(most: int) -> None:
        while resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < most:
            time.sleep(0.1)
        os._exit(1)


if __name__ == "__main__":
    main(int(sys.argv[1]))
