"""A running child process, read line by line, whose whole tree ends when we are done with it."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from webseek.core.limits import MAX_REPLY_BYTES, MIB
from webseek.system.programs import CannotRun

STDOUT, STDERR = 1, 2
_REAP_SECONDS = 0.05
_DRAIN_SECONDS = 0.2  # after its exit: a grandchild may hold the pipes open for ever


class TooMuchOutput(Exception):
    """A line, or the lines not yet read, passed MAX_REPLY_BYTES."""

    def __str__(self) -> str:
        return f"the reply is over the limit of {MAX_REPLY_BYTES // MIB} MiB"


class Child(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self._transport: asyncio.SubprocessTransport | None = None
        self._exited = asyncio.Event()
        self._lines: asyncio.Queue[tuple[int, bytes] | None] = asyncio.Queue()
        self._partial = {STDOUT: bytearray(), STDERR: bytearray()}
        self._unread = 0
        self._ended = False

    @property
    def exit_code(self) -> int | None:
        return self._transport.get_returncode() if self._transport else None

    def write(self, data: bytes, *, last: bool = False) -> None:
        assert self._transport
        stdin = cast(asyncio.WriteTransport, self._transport.get_pipe_transport(0))
        if not stdin.is_closing():
            stdin.write(data)
            if last:
                stdin.close()

    async def lines(self) -> AsyncIterator[tuple[int, str]]:
        """Each line with its stream, STDOUT or STDERR, until the child has exited."""
        while item := await self._lines.get():
            self._unread -= len(item[1]) + 1
            yield item[0], item[1].decode("utf-8-sig", "replace")
        if self._unread > MAX_REPLY_BYTES:
            raise TooMuchOutput

    async def end(self) -> None:
        if self._transport:
            _kill_tree(self._transport.get_pid(), self.exit_code is not None)
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_REAP_SECONDS):
                        await self._exited.wait()
            finally:
                self._ended = True
                self._close()

    def _close(self) -> None:
        """Closing a transport whose child is not yet reaped would race asyncio's watcher, which then logs a warning."""
        assert self._transport
        if self._exited.is_set():
            self._transport.close()
        else:
            for pipe in filter(None, map(self._transport.get_pipe_transport, (0, STDOUT, STDERR))):
                pipe.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.SubprocessTransport, transport)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._unread += len(data)
        if self._unread > MAX_REPLY_BYTES:
            self._unread = sys.maxsize
            self._lines.put_nowait(None)
            return
        *ends, rest = data.split(b"\n")
        for end in ends:
            self._lines.put_nowait((fd, bytes(self._partial[fd]) + end))
            self._partial[fd].clear()
        self._partial[fd] += rest

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if self._partial.get(fd):
            self.pipe_data_received(fd, b"\n")

    def process_exited(self) -> None:
        self._exited.set()
        if self._ended:
            self._close()
        asyncio.get_running_loop().call_later(_DRAIN_SECONDS, self._lines.put_nowait, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._lines.put_nowait(None)


@asynccontextmanager
async def running(
    command: Sequence[str], env: Mapping[str, str], folder: Path, *, stderr: bool = True
) -> AsyncIterator[Child]:
    """Start `command` in a process group of its own. Leaving the block, also by cancellation, kills the group."""
    child, errors = Child(), subprocess.PIPE if stderr else subprocess.DEVNULL
    with _tied_to_us() as (prefix, options):
        try:
            try:
                await asyncio.get_running_loop().subprocess_exec(
                    lambda: child, *prefix, *command, stderr=errors, env=env, cwd=folder, **options
                )
            except (OSError, ValueError) as error:
                why = getattr(error, "strerror", None) or "a stray character"
                raise CannotRun(f"does not start ({why}); try its command by hand") from None
            yield child
        finally:
            await child.end()


@contextmanager
def _tied_to_us() -> Iterator[tuple[list[str], dict[str, Any]]]:
    """What to put before a command, and how to start it, so that its group ends even if we are killed.

    A watcher in the group reads a pipe that only we hold open. The shell passes the command on without parsing it.
    """
    if sys.platform == "win32":
        yield [], {"creationflags": subprocess.CREATE_NO_WINDOW}
    else:
        theirs, ours = os.pipe()
        try:
            script = f'(read _; kill -9 0) >/dev/null 2>&1 </dev/fd/{theirs} & exec "$@"'
            yield ["/bin/sh", "-c", script, "sh"], {"start_new_session": True, "pass_fds": [theirs]}
        finally:
            os.close(theirs)
            os.close(ours)


def _kill_tree(pid: int, exited: bool) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        if sys.platform != "win32":
            os.killpg(pid, signal.SIGKILL)
        elif not exited:
            taskkill = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
            subprocess.run([taskkill, "/T", "/F", "/PID", str(pid)], capture_output=True, timeout=2)
