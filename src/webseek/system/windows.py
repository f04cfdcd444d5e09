"""Windows equivalents of process groups, resource limits, EPIPE and `isatty`. Import it only on Windows."""

import ctypes
import struct
import sys
from ctypes.wintypes import DWORD, HANDLE

assert sys.platform == "win32"  # for type checkers

CREATE_SUSPENDED = 0x4
_LIMIT_PROCESS_MEMORY, _LIMIT_KILL_ON_JOB_CLOSE = 0x100, 0x2000
_EXTENDED_LIMIT_INFORMATION = 9
_PROCESS_ACCESS = 0x1 | 0x100 | 0x800  # TERMINATE, SET_QUOTA, SUSPEND_RESUME
_STDIN, _STDOUT = -10, -11
_PIPE_CLOSED = (109, 232, 233)  # ERROR_BROKEN_PIPE, ERROR_NO_DATA, ERROR_PIPE_NOT_CONNECTED

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
for _function in (_kernel.CreateJobObjectW, _kernel.GetCurrentProcess, _kernel.GetStdHandle, _kernel.OpenProcess):
    _function.restype = HANDLE


class ProcessTree:
    """A job object. Closing it, which also happens when this process dies, kills all its processes."""

    def __init__(self) -> None:
        self._job = _new_job(_LIMIT_KILL_ON_JOB_CLOSE)

    def adopt(self, pid: int) -> None:
        """Add a process that was started with CREATE_SUSPENDED, and so has no children yet, and resume it."""
        process = HANDLE(_checked(_kernel.OpenProcess(_PROCESS_ACCESS, False, pid)))
        try:
            _checked(_kernel.AssignProcessToJobObject(self._job, process))
            ctypes.OleDLL("ntdll").NtResumeProcess(process)  # `subprocess` closes the handle that ResumeThread needs
        finally:
            _kernel.CloseHandle(process)

    def close(self) -> None:
        _kernel.CloseHandle(self._job)


def cap_memory(most: int) -> None:
    """Limit this process to `most` bytes."""
    job = _new_job(_LIMIT_PROCESS_MEMORY, most)
    _kernel.AssignProcessToJobObject(job, HANDLE(_kernel.GetCurrentProcess()))


def stdin_is_console() -> bool:
    """Whether stdin is a console. `isatty` is also true of NUL."""
    return bool(_kernel.GetConsoleMode(HANDLE(_kernel.GetStdHandle(_STDIN)), ctypes.byref(DWORD())))


def stdout_has_no_reader() -> bool:
    """Whether stdout is a closed pipe. Python reports that as EINVAL, which has other causes too."""
    written = _kernel.WriteFile(HANDLE(_kernel.GetStdHandle(_STDOUT)), b"\n", 1, ctypes.byref(DWORD()), None)
    return not written and ctypes.get_last_error() in _PIPE_CLOSED


def _new_job(flags: int, memory: int = 0) -> HANDLE:
    job = HANDLE(_checked(_kernel.CreateJobObjectW(None, None)))
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, in which only LimitFlags and ProcessMemoryLimit are set.
    limits = struct.pack("2qI2NIN2I6Q4N", 0, 0, flags, *[0] * 12, memory, 0, 0, 0)
    _checked(_kernel.SetInformationJobObject(job, _EXTENDED_LIMIT_INFORMATION, limits, len(limits)))
    return job


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
