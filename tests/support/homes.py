"""A user's home with other programs' files in it, and webseek's commands run against it in this process."""

import contextlib
import io
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from webseek.cli.dispatch import dispatch

needs_links = pytest.mark.skipif(os.name == "nt", reason="Windows makes symbolic links only with a privilege")


class Run(NamedTuple):
    code: int
    out: str
    err: str


class _Keyboard(io.StringIO):
    def isatty(self):
        return True


def command(*arguments, typing=None):
    """Run `webseek`. With `typing`, stdin is a terminal on which that is typed."""
    out, err, stdin = io.StringIO(), io.StringIO(), sys.stdin
    sys.stdin = io.StringIO() if typing is None else _Keyboard(typing)
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            return Run(dispatch([*map(str, arguments)]), out.getvalue(), err.getvalue())
    finally:
        sys.stdin = stdin


def setup(*arguments):
    """Run `webseek setup --yes`, which must succeed, and return what it printed."""
    run = command("setup", "--yes", *arguments)
    assert run.code == 0, run
    return run.out


def put(name, text):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def snapshot(folder=None):
    """Everything under `folder`, or the home folder: contents, permissions and links."""
    folder = folder or Path.home()
    return {
        path.relative_to(folder).as_posix(): (
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),  # noqa: PTH115
            path.lstat().st_mode,
        )
        for path in folder.rglob("*")
    }
