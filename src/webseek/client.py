"""The Python API: the tools' arguments in, `Outcome` and `Page` out."""

import asyncio
import os
import threading
import time
from collections.abc import Coroutine, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack

import msgspec
from msgspec.structs import asdict, replace

from webseek.config.check import checked
from webseek.config.load import CALLER
from webseek.config.settings import Settings
from webseek.core import model
from webseek.core.errors import UsageError
from webseek.core.model import Caller, SearchError, Since
from webseek.engine.reloading import ReloadingEngine
from webseek.engine.render import render, render_pages
from webseek.system import loop
from webseek.tools.answer import require_a_page
from webseek.tools.arguments import to_query, to_read_requests

T = TypeVar("T")
Folder = str | os.PathLike[str]
Addresses = str | Path | Sequence[str | Path]


class SearchOptions(TypedDict, total=False):
    allowed_domains: Sequence[str] | None
    blocked_domains: Sequence[str] | None
    count: int | None
    since: Since | None
    read: bool | None
    tokens: int | None
    package: str | Sequence[str] | None
    providers: str | Sequence[str] | None
    docs: Folder | Sequence[Folder] | None


class ReadOptions(TypedDict, total=False):
    about: str | None
    find: str | None
    tokens: int | None
    offset: int | None


class Outcome(model.Outcome, frozen=True, dict=True):
    """A finished search. `answer` is a model's own text, where the provider is a model."""

    def to_json(self) -> str:
        """What `webseek search --json` prints."""
        return msgspec.json.encode(self).decode()

    def to_text(self) -> str:
        """What a model gets from `web_search`, within the search's `tokens`."""
        return render(self, vars(self).get("tokens") or Settings().tokens)


class Page(model.Page, frozen=True, dict=True):
    """A page, or part of one, as Markdown. Read on from `next_offset` if there is one."""

    @property
    def pages(self) -> list["Page"]:
        """The page of each address that was read. For one address, that is this page."""
        return list(vars(self).get("pages", [self]))

    def to_json(self) -> str:
        """One of the `pages` that `webseek read --json` prints, or for several addresses all that it prints."""
        return msgspec.json.encode({"pages": self.pages} if len(self.pages) > 1 else self).decode()

    def to_text(self) -> str:
        """What a model gets from `web_read`."""
        return render_pages(self.pages)


def _combined(pages: list[Page]) -> Page:
    """The result for several addresses: their texts joined, with a note for each that failed."""
    read = [page for page in pages if not page.error]
    notes = [render_pages([page]) for page in pages if page.error]
    combined = Page(" ".join(page.url for page in read), text="\n\n".join(page.text for page in read), notes=notes)
    vars(combined)["pages"] = pages
    return combined


class Client:
    """Searches and reads, keeping its connections between calls.

    `settings` are any keys of `config.toml`, and stand above the user's own. The client works on a thread of its own,
    so it serves blocking and async callers, in any thread or event loop. Use it as a context manager, or call `close`.
    """

    def __init__(self, **settings: Any) -> None:
        self._engine = ReloadingEngine(checked(settings, CALLER, strict=True))
        # Not anyio's blocking portal: it cancels every await, also those with which a provider ends its children.
        self._loop = loop.new_loop()
        self._closed = False
        self._thread = threading.Thread(target=self._loop.run_forever, name="webseek", daemon=True)
        self._thread.start()

    def search(self, query: str, **options: Unpack[SearchOptions]) -> Outcome:
        """Search the web. Finding nothing is no error; SearchError means that every provider failed."""
        return self._wait(self._search(query, options, time.monotonic()))

    async def asearch(self, query: str, **options: Unpack[SearchOptions]) -> Outcome:
        return await asyncio.wrap_future(self._submit(self._search(query, options, time.monotonic())))

    def read(self, url: Addresses, **options: Unpack[ReadOptions]) -> Page:
        """Read one or more pages. A string reaches only files in the `docs` folders; a Path reaches any."""
        return self._wait(self._read(url, options, time.monotonic()))

    async def aread(self, url: Addresses, **options: Unpack[ReadOptions]) -> Page:
        return await asyncio.wrap_future(self._submit(self._read(url, options, time.monotonic())))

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

    async def _search(self, text: str, options: SearchOptions, began: float) -> Outcome:
        providers = tuple(name.strip().lower() for name in _texts(options.pop("providers", None), "providers"))
        docs = _texts(options.pop("docs", None), "docs")
        # The text may be a model's, so only a program that names packages itself may download any.
        caller = Caller(project=os.curdir, any_package=bool(options.get("package")))
        query = replace(to_query({"query": text, **options}, caller), providers=providers, docs=docs)
        async with self._engine.use() as engine:
            outcome = Outcome(**asdict(await engine.search(query, began=began)))
            # Beside the fields, so not in the JSON.
            vars(outcome)["tokens"] = engine.config.settings.reply_tokens(query.tokens)
        if outcome.error:
            raise SearchError(outcome)
        return outcome

    async def _read(self, url: Addresses, options: ReadOptions, began: float) -> Page:
        places = url if isinstance(url, list | tuple) else [url]
        files = {place: Path(place).absolute().as_uri() for place in places if isinstance(place, os.PathLike)}
        given = [files[place] if isinstance(place, os.PathLike) else place for place in places]
        requests = [
            replace(each, caller=replace(each.caller, any_file=each.url in files.values()))
            for each in to_read_requests({"url": given, **options}, Caller(project=os.curdir))
        ]
        async with self._engine.use() as engine:
            pages = [Page(**asdict(page)) for page in await engine.read_all(requests, began)]
        require_a_page(pages)
        return pages[0] if len(pages) == 1 else _combined(pages)

    async def _shut_down(self) -> None:
        await self._engine.aclose()
        # A cancelled call may be ending a browser, which needs the tasks that are cancelled below.
        if ending := [task for task in asyncio.all_tasks() if task.cancelling()]:
            await asyncio.wait(ending, timeout=5)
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


def _texts(value: object, option: str) -> tuple[str, ...]:
    """One name or path, or a list of them."""
    items = value if isinstance(value, list | tuple) else [] if value is None else [value]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise UsageError(f"{option} must be text, or a list of text.")
    return tuple(map(str, items))


def search(query: str, **options: Unpack[SearchOptions]) -> Outcome:
    """One search. For many, a `Client` is quicker."""
    with Client() as client:
        return client.search(query, **options)


async def asearch(query: str, **options: Unpack[SearchOptions]) -> Outcome:
    async with Client() as client:
        return await client.asearch(query, **options)


def read(url: Addresses, **options: Unpack[ReadOptions]) -> Page:
    """One page as Markdown, or with `about` the passages of it that answer a question."""
    with Client() as client:
        return client.read(url, **options)


async def aread(url: Addresses, **options: Unpack[ReadOptions]) -> Page:
    async with Client() as client:
        return await client.aread(url, **options)
