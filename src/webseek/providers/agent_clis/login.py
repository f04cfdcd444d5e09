"""Sharing the user's stored login with an agent CLI that runs in a temporary home directory."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from webseek.core.errors import ConfigError
from webseek.system import files


@contextmanager
def shared_login(original: Path, temporary_home: Path) -> Iterator[None]:
    """Make the credentials file `original` visible in `temporary_home`, and keep any token that the CLI refreshes.

    A refresh token may work only once, so losing its successor would log the user out.
    """
    before, shared = _read(original), temporary_home / original.name
    temporary_home.mkdir(exist_ok=True)
    if before:
        (shutil.copyfile if os.name == "nt" else os.symlink)(original, shared)  # Windows restricts symbolic links
    try:
        yield
    finally:
        # The CLI changed a copy, or replaced the link. If the user logged in or out meanwhile, that wins.
        if before and (after := _read(shared)) and after != before and _read(original) == before:
            files.write_text(original, after)


def _read(path: Path) -> str | None:
    with suppress(ConfigError):
        return files.read_text(path)
    return None
