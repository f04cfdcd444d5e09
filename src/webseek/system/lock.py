"""File locks across threads and processes. The system releases one when its holder ends, however it ends."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from webseek.core.errors import ConfigError
from webseek.system import paths

FILE_NAME = "webseek.lock"  # there only while it is held
_TIMEOUT_SECONDS = 30
_thread = threading.local()


@contextmanager
def editing() -> Iterator[None]:
    """Hold the lock on edits of the user's files. A thread may take it again. Never ask the user anything meanwhile."""
    if is_held():
        yield
        return
    path, had_home = paths.home() / FILE_NAME, paths.is_folder(paths.home())
    descriptor = _acquire(path)
    _thread.holds = True
    try:
        yield
    finally:
        _thread.holds = False
        _unlock(path, descriptor)
        if not had_home:
            with suppress(OSError):
                path.parent.rmdir()  # if nothing was saved


@contextmanager
def holding(path: Path, seconds: float = 0) -> Iterator[bool]:
    """Try for `seconds` to take the lock at `path`, and say whether that succeeded."""
    deadline = time.monotonic() + seconds
    while (descriptor := _try_lock(path)) is None and time.monotonic() < deadline:
        time.sleep(0.01)
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            _unlock(path, descriptor)


def is_held() -> bool:
    """Whether this thread holds the lock on edits."""
    return getattr(_thread, "holds", False)


def _acquire(path: Path) -> int:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # the last holder has just removed the empty folder
                if (descriptor := _try_lock(path)) is not None:
                    return descriptor
        except OSError as error:
            raise ConfigError(f"{path.parent} cannot be written: {error.strerror}. Check it and the disk.") from None
        time.sleep(0.01)
    raise ConfigError(f"{path} cannot be locked. Let any other webseek finish saving, and check the folder.")


if sys.platform == "win32":

    def _try_lock(path: Path) -> int | None:
        """The open file is the lock. Windows deletes no open file, so one that can be deleted has no holder."""
        try:
            path.unlink(missing_ok=True)
            return os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR)
        except (FileExistsError, PermissionError):
            return None

    def _unlock(path: Path, descriptor: int) -> None:
        os.close(descriptor)
        with suppress(OSError):  # the next holder has it
            path.unlink()

else:

    def _try_lock(path: Path) -> int | None:
        import fcntl

        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), path.stat()):  # or its last holder has unlinked it
                return descriptor
        os.close(descriptor)
        return None

    def _unlock(path: Path, descriptor: int) -> None:
        path.unlink(missing_ok=True)
        os.close(descriptor)
