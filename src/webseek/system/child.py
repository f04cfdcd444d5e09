"""Runs a child process, reads its output line by line, and kills its whole process tree afterwards."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

from webseek.core.limits import MAX_REPLY_BYTES, MIB
from webseek.system.programs import CannotRun

STDOUT, STDERR = 1, 2
_REAP_SECONDS = 0.05
_LAST_REAP_SECONDS = 1.0
_DRAIN_SECONDS = 0.2  # after its exit: a grandchild may hold the pipes open for ever

Start = Callable[..., Awaitable[None]]  # takes a command, and the options of `subprocess_exec`

_reaping: set[asyncio.Task[None]] = set()  # a loop holds its tasks only weakly


class TooMuchOutput(Exception):
    """A line, or the lines not yet read, passed MAX_REPLY_BYTES."""

    def __str__(self) -> str:
        return f"the reply is over the limit of {MAX_REPLY_BYTES // MIB} MiB"


class Child(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self._transport: asyncio.SubprocessTransport | None = None
        self._exited: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._lines: asyncio.Queue[tuple[int, bytes] | None] = asyncio.Queue()
        self._partial = {STDOUT: bytearray(), STDERR: bytearray()}
        self._unread = 0

    @property
    def pid(self) -> int | None:
        return self._transport.get_pid() if self._transport else None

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

    async def reap(self) -> None:
        """Wait a moment for the child, which has been killed. One that is slow to die is reaped in the background."""
        if self._transport:
            _reaping.add(task := asyncio.create_task(self._close_after_exit(self._transport)))
            task.add_done_callback(_reaping.discard)
            await asyncio.wait([task], timeout=_REAP_SECONDS)

    async def _close_after_exit(self, transport: asyncio.SubprocessTransport) -> None:
        """Close the transport once the child is reaped. Earlier would race asyncio's watcher, which logs a warning."""
        try:
            await asyncio.wait([self._exited])
        except asyncio.CancelledError:  # the loop is about to close
            await asyncio.wait([self._exited], timeout=_LAST_REAP_SECONDS)
            raise
        finally:
            transport.close()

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
        self._exited.set_result(None)
        asyncio.get_running_loop().call_later(_DRAIN_SECONDS, self._lines.put_nowait, None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._lines.put_nowait(None)


@asynccontextmanager
async def running(
    command: Sequence[str], env: Mapping[str, str], folder: Path, *, stderr: bool = True
) -> AsyncIterator[Child]:
    """Start `command`. Its process tree is killed when the block exits, and also if this process is killed."""
    child, errors = Child(), subprocess.PIPE if stderr else subprocess.DEVNULL
    try:
        with _process_tree(child) as start:
            try:
                await start(*command, stderr=errors, env=env, cwd=folder)
            except (OSError, ValueError) as error:
                why = getattr(error, "strerror", None) or "a stray character"
                raise CannotRun(f"does not start ({why}); run its command yourself to see why") from None
            yield child
    finally:
        await child.reap()


if sys.platform == "win32":
    from webseek.system import windows

    @contextmanager
    def _process_tree(child: Child) -> Iterator[Start]:
        async def start(*command: str, **options: Any) -> None:
            flags = subprocess.CREATE_NO_WINDOW | windows.CREATE_SUSPENDED
            loop = asyncio.get_running_loop()
            transport, _ = await loop.subprocess_exec(lambda: child, *command, creationflags=flags, **options)
            try:
                tree.adopt(transport.get_pid())
            except OSError:
                transport.kill()
                raise

        with closing(windows.ProcessTree()) as tree:
            yield start

else:

    @contextmanager
    def _process_tree(child: Child) -> Iterator[Start]:
        """A process group with a watchdog, which kills the group when a pipe that only we hold open closes."""

        async def start(*command: str, **options: Any) -> None:
            script = f'(read _; kill -9 0) >/dev/null 2>&1 </dev/fd/{read_end} & exec "$@"'  # "$@" is not parsed
            options |= {"start_new_session": True, "pass_fds": [read_end]}
            loop = asyncio.get_running_loop()
            await loop.subprocess_exec(lambda: child, "/bin/sh", "-c", script, "sh", *command, **options)

        read_end, write_end = os.pipe()
        try:
            yield start
        finally:
            if child.pid:
                with suppress(OSError):
                    os.killpg(child.pid, signal.SIGKILL)
            os.close(read_end)
            os.close(write_end)
