"""The bookkeeping of one update of a site: which responses have changed, and the documents that came of each."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress

import msgspec
from msgspec import Struct

from webseek.core.errors import ReadError
from webseek.core.urls import Address
from webseek.corpora.remote.status import write_json
from webseek.corpora.site.base import IndexFile
from webseek.extract.document import Document
from webseek.fetch.direct import Response, StatusError
from webseek.fetch.freshness import Freshness
from webseek.retrieval.index.corpus import Refresh
from webseek.retrieval.index.storage import digest

Get = Callable[[Address, Mapping[str, str]], Awaitable[Response]]

REQUEST_SECONDS = 60

_FILE = "responses.json"


class Stored(Struct):
    """What is kept of a response, to ask for it conditionally."""

    freshness: Freshness
    stamps: dict[str, str] = {}  # of the documents that came of it
    gaps: list[str] = []  # sentences on what it lacked
    is_index: bool = False
    # Of a start page, for when it is not sent again: where it was found, and what it led to.
    url: str = ""
    indexes: list[IndexFile] = []
    leads: list[str] = []

    @classmethod
    def unvalidated(cls) -> "Stored":
        """An entry that makes no request conditional."""
        return cls(Freshness.of(200, {}, 0, 0))


class Sync:
    """One update in progress. Documents that it does not list are removed from the index."""

    def __init__(self, refresh: Refresh, documents: dict[str, Document]) -> None:
        self.known = refresh.known
        self.listed: dict[str, str] = {}
        self.queue: asyncio.Queue[tuple[str, str] | None] = asyncio.Queue()  # for the indexer
        self.previous: dict[str, Stored] = {}  # by the URL that was asked
        self.current: dict[str, Stored] = {}
        self.unread: list[str] = []  # pages that failed, or that an interrupted update did not reach
        self.gaps: list[str] = []
        self.if_empty: ReadError | None = None  # the cause, should no document be found
        self.requests = self._unchanged = 0
        self._refresh, self._documents = refresh, documents
        self.left_over: list[str] = []  # the last update's `unread`
        with suppress(OSError, ValueError):
            saved = (refresh.folder / _FILE).read_bytes()
            self.previous, self.left_over = msgspec.json.decode(saved, type=tuple[dict[str, Stored], list[str]])

    async def get(self, address: Address, get: Get) -> tuple[Response | None, Stored]:
        """The response, or None if it is unchanged and its documents have been listed. Raises ReadError."""
        stored = self.previous.get(address.url)
        if stored and not stored.stamps.items() <= self.known.items():
            stored = None
        self.requests += 1
        asked_at = time.time()
        try:
            async with asyncio.timeout(REQUEST_SECONDS):
                response = await get(address, stored.freshness.conditions if stored else {})
        except TimeoutError:
            raise ReadError(f"{address.host} did not answer in time.", "timeout") from None
        except StatusError as error:
            if error.response.status != 304 or not stored:
                raise
            validation = Freshness.of(304, error.response.headers, asked_at, time.time())
            stored.freshness = stored.freshness.validated_by(validation)
            self.keep(stored.stamps)
            self.current[address.url] = stored
            return None, stored
        return response, Stored(Freshness.of(response.status, response.headers, asked_at, time.time()))

    def add(self, url: str, document: Document, stamp: str = "") -> dict[str, str]:
        """List a document, and return its stamp by its URL. One whose URL holds a secret is left out."""
        if self.has_secret(url):
            return {}
        if url not in self.listed:
            stamp = stamp or stamp_of(document)
            if self.known.get(url) != stamp:
                self._documents[url] = document
            self._list(url, stamp)
        return {url: self.listed[url]}

    def keep(self, urls: Iterable[str]) -> None:
        """List documents as the index has them."""
        for url in urls:
            if url in self.known and url not in self.listed:
                self._list(url, self.known[url])

    def pages_asked_before(self) -> list[str]:
        return [url for url, stored in self.previous.items() if not stored.is_index]

    def has_secret(self, text: str) -> bool:
        return self._refresh.masker.known(text) != text

    def report(self, waiting: int) -> None:
        """Show the progress. The indexer itself counts the documents that it is given."""
        self._refresh.progress(self._unchanged, self._unchanged + waiting)

    def save(self, *, is_complete: bool) -> None:
        responses = self.current if is_complete else self.previous | self.current
        clean = {url: each for url, each in responses.items() if not self.has_secret(f"{url} {each}")}
        unread = self.unread if is_complete else dict.fromkeys(self.left_over + self.unread)
        write_json(self._refresh.folder / _FILE, (clean, [url for url in unread if not self.has_secret(url)]))

    def _list(self, url: str, stamp: str) -> None:
        self.listed[url] = stamp
        self._unchanged += self.known.get(url) == stamp
        self.queue.put_nowait((url, stamp))


def stamp_of(document: Document) -> str:
    return digest(f"{document.title}\n{document.text}")


async def in_parallel(tasks: int, work: Callable[[], Awaitable[None]]) -> None:
    """Run `work` that many times at once. The first error cancels the others, and is raised as itself."""
    running = [asyncio.ensure_future(work()) for _ in range(tasks)]
    try:
        await asyncio.gather(*running)
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
