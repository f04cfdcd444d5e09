"""The command line of the agent that started this process, which may hold permission rules."""

import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def arguments() -> tuple[str, ...]:
    """The parent process's arguments, or () where they are unavailable. `ps` loses their quoting."""
    with suppress(OSError, subprocess.SubprocessError):
        if sys.platform == "linux":
            return tuple(os.fsdecode(Path(f"/proc/{os.getppid()}/cmdline").read_bytes()).split("\0"))
        if sys.platform != "win32":
            command = ["/bin/ps", "-ww", "-o", "args=", "-p", str(os.getppid())]
            return tuple(os.fsdecode(subprocess.check_output(command, stdin=subprocess.DEVNULL, timeout=5)).split())
    return ()


def option_values(argv: Sequence[str], *names: str) -> list[str]:
    """The values of an option that takes a list: repeated, as further words, or with commas."""
    values, is_named = [], False
    for word in argv:
        if word.startswith("-"):
            name, _, word = word.partition("=")
            is_named = name in names
        if is_named:
            values += [value.strip() for value in word.split(",") if value.strip()]
    return values
