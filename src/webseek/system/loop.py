"""An event loop whose shutdown does not wait for stuck threads."""

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _DaemonThreads(ThreadPoolExecutor):
    """One daemon thread for each call. The standard pool would wait at exit for a stuck DNS look-up."""

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        threading.Thread(target=_run_into_future, args=(future, partial(fn, *args, **kwargs)), daemon=True).start()
        return future


def _run_into_future(future: Future[T], work: Callable[[], T]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)


def new_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    loop.set_default_executor(_DaemonThreads())
    return loop


def run(main: Coroutine[Any, Any, T]) -> T:
    """Run a command's coroutine. SIGTERM cancels it as Ctrl-C does, so that its child processes end too."""

    async def until_terminated() -> T:
        task = asyncio.ensure_future(main)
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    with asyncio.Runner(loop_factory=new_loop) as runner:
        try:
            return runner.run(until_terminated())
        except asyncio.CancelledError:
            raise SystemExit(128 + signal.SIGTERM) from None
