"""Parsing in a worker process with limits on time and memory, unless one caller reads a small, ordinary page."""

import asyncio
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import TypeVar

from webseek.core.errors import TRY_ELSEWHERE, ReadError, WebseekError
from webseek.core.limits import MIB
from webseek.extract import trace
from webseek.extract.document import Document
from webseek.system.workers import WorkerDied, Workers

T = TypeVar("T")

MAX_PARSE_SECONDS = 30.0
MAX_PARSE_MEMORY = 768 * MIB
MAX_WORKERS = max(2, min(4, os.cpu_count() or 1))  # for ordinary pages, and as many again for the others

_ORDINARY_BYTES = MIB // 2
_ORDINARY_CHARS = 2_000_000
_INSTANT_CHARS = 100_000  # work on no more text than this does not hold up an event loop
_SENDING_SECONDS = 0.03
_REOPENED_BYTES = 4 * MIB
# https://html.spec.whatwg.org/#formatting
_FORMATTING = "a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_NAMES = frozenset(_FORMATTING.split("|"))
_FORMATTING_TAG = re.compile(rf"<(?!a\b)(?:{_FORMATTING})(?:[\s/][^<>]*+)?>", re.IGNORECASE)  # links cannot pile up
_VOID = frozenset(["br", "img", "wbr", "input", "hr", "source"])

_ORDINARY, _HEAVY = "ordinary", "heavy"  # two queues, so that no ordinary page waits behind heavy ones

_workers = Workers(MAX_WORKERS, MAX_PARSE_SECONDS, MAX_PARSE_MEMORY)
_serving = False

user: ContextVar[str] = ContextVar("user", default="")  # the client whose call this task serves


def isolate_everything() -> None:
    """For a process that serves many calls: from now on, not even a page that looks ordinary is parsed in it."""
    global _serving
    _serving = True


def get_ready(*modules: str, heavy: bool = False, pages: int = 1) -> None:
    """Load what a page will need while it is on its way: once the request has left, and in a worker if need be.

    The workers also import `modules`. `heavy` input needs one in any process. `pages` will come at once.
    """
    if heavy or _serving:
        _workers.get_ready(partial(_preload, modules), pages if _serving else 1)
    for module in ("turbohtml" if _serving else "webseek.extract.html.page", "webseek.retrieval.select"):
        if module not in sys.modules:
            asyncio.get_running_loop().call_later(_SENDING_SECONDS, import_module, module)


async def parse(body: bytes, url: str, content_type: str = "", *, verbatim: bool = False) -> Document:
    """`extract`, ended when the caller is cancelled."""
    return await isolated(_extract, body, url, content_type, verbatim)


def parse_blocking(body: bytes, url: str) -> Document:
    """`parse`, for a thread that indexes files."""
    work = partial(_extract, body, url)
    with _as_read_error():
        return work() if _is_ordinary(body) else _workers.run_blocking(work, _HEAVY)


async def isolated(work: Callable[..., T], *arguments: object) -> T:
    """`work(*arguments)`, for a module-level function that parses the bytes or text among its arguments."""
    inputs = [each for each in arguments if isinstance(each, bytes | str)]
    ordinary = await asyncio.to_thread(all, map(_is_ordinary, inputs))
    with _as_read_error():
        if ordinary and not _serving:
            return await asyncio.to_thread(work, *arguments)
        queue, job = _ORDINARY if ordinary else _HEAVY, partial(work, *arguments)
        if (log := trace.steps.get()) is None:
            return await _workers.run(job, user.get(), queue)
        result, steps = await _workers.run(partial(trace.traced, job), user.get(), queue)
        log += steps
        return result


async def off_the_loop(work: Callable[[], T], chars: int) -> T:
    """The result of `work`, which takes time in proportion to `chars` characters of text."""
    if chars <= _INSTANT_CHARS:
        return work()
    with _as_read_error():
        if not _serving:
            return await asyncio.to_thread(work)
        return await _workers.run(work, user.get(), _ORDINARY if chars <= _ORDINARY_CHARS else _HEAVY)


def _preload(modules: tuple[str, ...]) -> None:
    for module in modules:
        import_module(module)
    _extract(b"<p>Ready.", "", "text/html")


def _extract(body: bytes, url: str, content_type: str = "", verbatim: bool = False) -> Document:
    from webseek.extract.formats import extract

    return extract(body, url, content_type, verbatim=verbatim)


def _is_ordinary(body: bytes | str) -> bool:
    """Whether parsing it is certain to be cheap. That is never so for a PDF."""
    if len(body) > _ORDINARY_BYTES:
        return False
    text = body if isinstance(body, str) else body.decode("latin-1")
    if "%PDF-" in text[:1024] or "\0" in text:
        return False
    return "<" not in text or _reopened_bytes(text) <= _REOPENED_BYTES


def _reopened_bytes(html: str) -> int:
    """A bound on the markup that an HTML parser adds: it opens each unclosed `<b>` again in every later block."""
    from turbohtml import TokenType, tokenize

    opened: list[tuple[str | None, int]] = []
    unclosed = total = 0
    for token in tokenize(html, capture_source=True, capture_attributes=False):
        if token.type == TokenType.START_TAG and token.tag not in _VOID:
            total += unclosed
            size = len(token.source or "") if token.tag in _FORMATTING_NAMES else 0
            if size or not token.self_closing:
                opened.append((token.tag, size))
                unclosed += size
        elif token.type == TokenType.END_TAG:
            total += unclosed
            if opened and opened[-1][0] == token.tag:
                unclosed -= opened.pop()[1]
        elif token.type == TokenType.TEXT and "<" in (raw := token.data or ""):  # markup to a parser, as in <noscript>
            unclosed += sum(map(len, _FORMATTING_TAG.findall(raw)))
            total += unclosed * raw.count("<")
    return total


@contextmanager
def _as_read_error() -> Iterator[None]:
    try:
        yield
    except WebseekError:
        raise
    except TimeoutError:
        raise ReadError(f"The page was not parsed within {MAX_PARSE_SECONDS:g} s.", "timeout", TRY_ELSEWHERE) from None
    except (MemoryError, WorkerDied):
        message = f"Parsing the page needed over {MAX_PARSE_MEMORY // MIB} MiB, or crashed."
        raise ReadError(message, "too_large", TRY_ELSEWHERE) from None
    except OSError as error:
        raise ReadError(f"No process could be started to parse the page: {error.strerror}.") from None
    except Exception as error:
        raise ReadError(f"The page could not be parsed ({type(error).__name__}).", advice=TRY_ELSEWHERE) from error
