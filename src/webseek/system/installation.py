"""Detects that webseek's files were replaced while this process runs, as by `pip install -U`."""

import os

from webseek.core import version


def was_replaced() -> bool:
    """Whether a module imported from now on could come from another release than those already loaded."""
    return _stamp() != _AT_START


def _stamp() -> tuple[int, int] | None:
    try:
        status = os.stat(version.__file__)  # noqa: PTH116 - pathlib is 5 ms
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


_AT_START = _stamp()
