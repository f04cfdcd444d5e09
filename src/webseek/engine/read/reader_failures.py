"""The readers that were tried for a page and failed, for its timeline. The page itself may still have been read."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from webseek.core.errors import ReadError
from webseek.core.masking import Masker
from webseek.core.model import Attempt, Status
from webseek.providers.base import Failure

_record: ContextVar[Callable[[str, Status, str, float], None]] = ContextVar("record")


@contextmanager
def collected(began: float, masker: Masker) -> Iterator[list[Attempt]]:
    """Yield a list that collects the reader failures of the block and its tasks, timed from `began`."""
    attempts: list[Attempt] = []

    def record(reader: str, status: Status, detail: str, start: float) -> None:
        ms, start_ms = round(1000 * (time.monotonic() - start)), round(1000 * (start - began))
        attempts.append(Attempt(reader, status, ms, start_ms, masker.known(detail)))

    token = _record.set(record)
    try:
        yield attempts
    finally:
        _record.reset(token)


@contextmanager
def watched(reader: str) -> Iterator[None]:
    """Record a failure of the block as this reader's, if `collected` is active."""
    record, start = _record.get(lambda *_: None), time.monotonic()
    try:
        yield
    except Failure as failure:
        record(reader, failure.kind, failure.detail, start)
        raise
    except ReadError as error:
        record(reader, "timeout" if error.kind == "timeout" else "unavailable", str(error), start)
        raise
    except asyncio.CancelledError:
        record(reader, "timeout", "reading the page timed out", start)
        raise
