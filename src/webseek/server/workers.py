"""Several processes that serve one socket: starting them, replacing one that dies, and stopping them all."""

import logging
import multiprocessing
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing
from multiprocessing.process import BaseProcess
from pathlib import Path

from webseek.server.tally import Tally

_CHECK_SECONDS = 0.5

log = logging.getLogger("webseek")


def supervise(work: Callable[[str], None], count: int, listening: socket.socket, grace_seconds: float) -> None:
    """Keep `count` processes running `work(path of their tally)`, until SIGINT, SIGTERM or SIGHUP."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name)
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, signal.default_int_handler)

    def start() -> BaseProcess:
        process = multiprocessing.get_context("spawn").Process(target=work, args=(path,))
        process.start()
        return process

    with tempfile.TemporaryDirectory(prefix="webseek-") as folder:
        path = str(Path(folder, "tally.db"))
        workers: list[BaseProcess] = []
        try:
            with listening, closing(Tally(path)) as tally:  # once they stop, no client is left waiting in its queue
                workers.extend(start() for _ in range(count))
                while True:
                    time.sleep(_CHECK_SECONDS)
                    for place, worker in enumerate(workers):
                        if worker.pid and worker.exitcode is not None:
                            log.warning(f"A worker ended with status {worker.exitcode}. Another takes its place.")
                            tally.forget(worker.pid)
                            workers[place] = start()
        except KeyboardInterrupt:
            pass
        finally:
            _stop(workers, grace_seconds)


def when_orphaned(stop: Callable[[], None]) -> None:
    """Call `stop` when the supervisor dies, so that no worker keeps the port."""

    def watch(parent: BaseProcess) -> None:
        parent.join()
        stop()

    threading.Thread(target=watch, args=(multiprocessing.parent_process(),), daemon=True).start()


def _stop(workers: list[BaseProcess], grace_seconds: float) -> None:
    deadline = time.monotonic() + grace_seconds
    try:
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join(max(0, deadline - time.monotonic()))
    finally:
        for worker in workers:
            worker.kill()
            worker.join()
