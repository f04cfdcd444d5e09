"""Worker processes for work on untrusted input: it can be ended at any moment, and its memory is capped."""

import asyncio
import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import nullcontext, suppress
from pathlib import Path
from threading import Semaphore
from typing import Generic, TypeVar

T = TypeVar("T")

_IDLE_SECONDS = 600.0
# After this much work a worker may hold memory that it will not give back. Wall time would replace every worker of a
# busy machine after its first job, and so make the machine busier.
_HEAVY_CPU_SECONDS = 2.0
_INHERITED = ("SYSTEMROOT", "PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE")


class WorkerDied(Exception):
    """The worker ended without an answer: it crashed, or was refused memory where that cannot be caught."""


def start_module(
    module: str, *arguments: str, stdin: int = subprocess.DEVNULL, stdout: int = subprocess.DEVNULL
) -> subprocess.Popen[bytes]:
    """Run one of our modules. It gets none of our variables, and imports nothing from the working directory.

    Nor does it get our standard streams: whoever captures those would wait for it to end.
    """
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**env, "PYTHONPATH": os.pathsep.join(_import_path())},
        cwd=Path(sys.executable).anchor or None,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        stdin=stdin,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
    )


class _Worker:
    """One process, which runs `worker.py`."""

    def __init__(self, memory: int) -> None:
        self.process = start_module("webseek.system.worker", str(memory), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.idle_until = 0.0

    def ask(self, work: Callable[[], T], seconds: float) -> tuple[T, Exception | None, float]:
        assert self.process.stdin
        assert self.process.stdout
        began = time.monotonic()
        try:
            pickle.dump((seconds, work), self.process.stdin)
            self.process.stdin.flush()
            answer: tuple[T, Exception | None, float] = pickle.load(self.process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise (TimeoutError if time.monotonic() - began >= seconds else WorkerDied) from None
        return answer

    def close(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


class _Job(Generic[T]):
    def __init__(self, work: Callable[[], T], user: str = "", queue: str = "") -> None:
        self.work = work
        self.user = user
        self.queue = queue
        self.worker: _Worker | None = None
        self.cancelled = False


class Workers:
    """Processes that are started when needed, and kept for a while. Any thread and any event loop may use them.

    At most `count` jobs of one queue run at once. No job waits for another queue's, and any idle process takes it.

    Work and its result are pickled. It raises what it raised there, or TimeoutError after `seconds`, or WorkerDied.
    """

    _idle: list[_Worker]
    _starting: list[Future[object]]  # what `get_ready` began: that worker is ready sooner than a new one

    def __init__(self, count: int, seconds: float, memory: int) -> None:
        self._count = count
        self._seconds = seconds
        self._memory = memory
        self._start_afresh()
        atexit.register(self.close)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._start_afresh)

    async def run(self, work: Callable[[], T], user: str = "", queue: str = "") -> T:
        """Cancelling this kills the worker. A named `user` always leaves one of the queue's places to the others."""
        job = _Job(work, user, queue)
        try:
            return await asyncio.wrap_future(self._submit(job, after=self._starting))
        finally:
            with self._lock:
                job.cancelled = True
                if job.worker:
                    job.worker.process.kill()

    def run_blocking(self, work: Callable[[], T], queue: str = "") -> T:
        return self._carry_out(_Job(work, queue=queue))

    def get_ready(self, work: Callable[[], object], count: int = 1) -> None:
        """Unless a worker is there already, start `count` on `work`, which loads what later work will need."""
        if not self._running:
            self._starting = [self._submit(_Job(work), after=[]) for _ in range(min(count, self._count))]

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            self._end(worker)

    def _start_afresh(self) -> None:
        self._slots = defaultdict[str, Semaphore](lambda: Semaphore(self._count))
        self._shares = defaultdict[tuple[str, str], Semaphore](lambda: Semaphore(max(1, self._count - 1)))
        self._lock = threading.Lock()
        self._idle = []
        self._running: set[_Worker] = set()
        self._starting = []
        self._is_watched = False

    def _submit(self, job: _Job[T], after: list[Future[object]]) -> Future[T]:
        future: Future[T] = Future()

        def fulfil() -> None:
            wait(after)
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(self._carry_out(job))
                except Exception as error:
                    future.set_exception(error)

        threading.Thread(target=fulfil, daemon=True).start()
        return future

    def _carry_out(self, job: _Job[T]) -> T:
        with self._lock:
            share = self._shares[job.queue, job.user] if job.user else nullcontext()
            slots = self._slots[job.queue]
        with share, slots:
            worker = self._assign(job)
            fit = False
            try:
                result, error, cpu_seconds = worker.ask(job.work, self._seconds)
                fit = cpu_seconds < _HEAVY_CPU_SECONDS and not isinstance(error, MemoryError)
            finally:
                self._release(job, worker, fit)
        if error:
            raise error
        return result

    def _assign(self, job: _Job[T]) -> _Worker:
        worker = None
        with self._lock:
            if job.cancelled:
                raise CancelledError
            if self._idle:
                worker = self._idle.pop()
        if worker and worker.process.poll() is not None:
            self._end(worker)
            worker = None
        worker = worker or _Worker(self._memory)
        with self._lock:
            self._running.add(worker)
            job.worker = worker
            if job.cancelled:
                worker.process.kill()
        return worker

    def _release(self, job: _Job[T], worker: _Worker, fit: bool) -> None:
        with self._lock:
            job.worker = None
            if fit and not job.cancelled:
                worker.idle_until = time.monotonic() + _IDLE_SECONDS
                self._idle.append(worker)
                if not self._is_watched:
                    self._is_watched = True
                    threading.Thread(target=self._end_idle_workers, daemon=True).start()
                return
        self._end(worker)

    def _end_idle_workers(self) -> None:
        """End each worker when its idle time is up, until none is idle. The first has been idle longest."""
        while True:
            with self._lock:
                if not self._idle:
                    self._is_watched = False
                    return
                left = self._idle[0].idle_until - time.monotonic()
                expired = self._idle.pop(0) if left <= 0 else None
            if expired:
                self._end(expired)
            time.sleep(max(0, left))

    def _end(self, worker: _Worker) -> None:
        self._running.discard(worker)
        worker.close()


def _import_path() -> list[str]:
    """Our own, without the working directory: a project's `json.py` is not ours to run."""
    ours = Path(__file__).resolve().parents[2]
    folders = []
    for folder in [*map(Path, sys.path), ours]:
        with suppress(OSError):
            if folder.is_absolute() and (folder.samefile(ours) or not folder.samefile(".")):
                folders.append(str(folder))
    return folders
