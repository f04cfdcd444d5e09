"""Turning bytes into a Document where that can hurt nobody else."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from webseek.reading.extract.formats import extract
from webseek.reading.markdown import Document

T = TypeVar("T")


async def parse(body: bytes, url: str, content_type: str = "") -> Document:
    """`extract`, ended when the caller is cancelled."""
    return await isolated(extract, body, url, content_type)


async def isolated(work: Callable[..., T], *arguments: object) -> T:
    """`work(*arguments)`, for a module-level function whose arguments and result can be pickled."""
    return await asyncio.to_thread(work, *arguments)


def parse_blocking(body: bytes, url: str) -> Document:
    """`parse`, for a thread that indexes files."""
    return extract(body, url)
