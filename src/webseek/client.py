"""The Python API: the tools' arguments in, `Outcome` and `Page` out."""

import asyncio
import os
import threading
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack

from msgspec.structs import replace

from webseek.core.errors import SearchError, UsageError
from webseek.core.model import Outcome, Page, Since
from webseek.engine.reloading import ReloadingEngine
from webseek.system import loop
from webseek.tools.arguments import to_query, to_reading

T = TypeVar("T")


class SearchOptions(TypedDict, total=False):
    allowed_domains: Sequence[str] | None
    blocked_domains: Sequence[str] | None
    count: int | None
    since: Since | None
    read: bool | None
    tokens: int | None


class ReadOptions(TypedDict, total=False):
    about: str | None
    tokens: int | None
    offset: int | None


class Client:
    """Searches and reads with the user's settings, keeping its connections between calls.

    It works on a thread of its own, so one client serves blocking and async callers, in any thread or event loop.
    Use it as a context manager, or call `close`.
    """

    def __init__(self) -> None:
        self._engine = ReloadingEngine()
        self._loop = loop.new_loop()
        self._closed = False
        self._thread = threading.Thread(target=self._loop.run_forever, name="webseek", daemon=True)
        self._thread.start()

    def search(self, query: str, **options: Unpack[SearchOptions]) -> Outcome:
        """Search the web. Finding nothing is no error; SearchError means that every provider failed."""
        return self._wait(self._search(query, options))

    async def asearch(self, query: str, **options: Unpack[SearchOptions]) -> Outcome:
        return await asyncio.wrap_future(self._submit(self._search(query, options)))

    def read(self, url: str | Path, **options: Unpack[ReadOptions]) -> Page:
        """Read a page. A string reaches only files in the `docs` folders, as from a tool; a Path reaches any."""
        return self._wait(self._read(url, options))

    async def aread(self, url: str | Path, **options: Unpack[ReadOptions]) -> Page:
        return await asyncio.wrap_future(self._submit(self._read(url, options)))

    def close(self) -> None:
        if not self._closed:
            done, self._closed = self._submit(self._shut_down()), True
            done.result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _search(self, query: str, options: SearchOptions) -> Outcome:
        async with self._engine.use() as engine:
            outcome = await engine.search(to_query({"query": query, **options}))
        if outcome.error:
            raise SearchError(outcome)
        return outcome

    async def _read(self, url: str | Path, options: ReadOptions) -> Page:
        is_path = isinstance(url, os.PathLike)
        reading = to_reading({"url": Path(url).absolute().as_uri() if is_path else url, **options})
        async with self._engine.use() as engine:
            return await engine.read(replace(reading, any_file=is_path))

    async def _shut_down(self) -> None:
        await self._engine.aclose()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._loop.shutdown_asyncgens()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if self._closed:
            work.close()
            raise UsageError("This client is closed. Make a new one.")
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        future = self._submit(work)
        try:
            return future.result()
        finally:
            future.cancel()  # on Ctrl-C


def search(query: str, **options: Unpack[SearchOptions]) -> Outcome:
    """One search. For many, a `Client` is quicker."""
    with Client() as client:
        return client.search(query, **options)


async def asearch(query: str, **options: Unpack[SearchOptions]) -> Outcome:
    async with Client() as client:
        return await client.asearch(query, **options)


def read(url: str | Path, **options: Unpack[ReadOptions]) -> Page:
    """One page as Markdown, or with `about` the passages of it that answer a question."""
    with Client() as client:
        return client.read(url, **options)


async def aread(url: str | Path, **options: Unpack[ReadOptions]) -> Page:
    async with Client() as client:
        return await client.aread(url, **options)
