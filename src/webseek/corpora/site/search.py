"""One direct search of a site: find its index, choose pages, read the best few, and rank their sections."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol
from weakref import WeakValueDictionary

from msgspec.structs import replace

from webseek.core import urls
from webseek.core.domains import DomainFilter, Rule
from webseek.core.errors import ReadError, WebseekError
from webseek.core.masking import Masker
from webseek.core.urls import Address
from webseek.corpora.search import Matches
from webseek.corpora.site import catalog, pages
from webseek.corpora.site.catalog import Catalog, Choice, Entry
from webseek.corpora.site.discovery import Discovery, Offer
from webseek.corpora.site.pages import IndexedPage, Lesson
from webseek.extract.parsing import off_the_loop
from webseek.fetch.direct import Fetcher, OutOfRequests
from webseek.fetch.page import FetchedPage
from webseek.fetch.polite import MAX_AT_ONCE, SiteClient
from webseek.fetch.site_cache import SiteCache

USUAL_REQUESTS = 8  # of one search, with those that find the index
MAX_REMEMBERED_PAGES = 100  # of one site

_LEAST_PAGES = 3
_SEARCHED_PAGES = 8  # by the site's index, whether or not they have to be fetched
_RECALLED_PAGES = 4  # by the text of those that were read before
_EXPANSION = 4  # characters of text in a compressed byte

_discovering: WeakValueDictionary[tuple[object, ...], asyncio.Lock] = WeakValueDictionary()


class PageLoader(Protocol):
    """The engine's way to a page, which `web_read` shares."""

    async def load(self, address: Address, fetcher: Fetcher) -> FetchedPage: ...

    async def cached(self, address: Address) -> FetchedPage | None:
        """The page if it is in the page cache. No request is made."""


class SiteSearch:
    """Searches the site of `client`. `matches` ranks whatever `gather` has read so far."""

    def __init__(
        self,
        question: str,
        count: int,
        client: SiteClient,
        cache: SiteCache,
        loader: PageLoader,
        masker: Masker,
        scope: DomainFilter,
        *,
        within_root: bool = False,
    ) -> None:
        """Only pages in `scope` are read, and with `within_root` only those of the start page's own docs."""
        self._question = question
        self._count = count
        self._client = client
        self._cache = cache
        self._loader = loader
        self._masker = masker
        self._scope = scope
        self._within_root = within_root
        self._offer: Offer | None = None
        self._total = 0
        self._pages: dict[str, IndexedPage] = {}  # by `page_key`, as are the next two
        self._tried: set[str] = set()
        self._lessons: dict[str, Lesson] = {}
        self._unstorable: set[str] = set()
        self._failed: list[str] = []  # the addresses of pages that could not be read
        self._is_done = False

    async def gather(self) -> None:
        """Get the pages to search. Raises ReadError if the site cannot be searched."""
        client = self._client
        await Fetcher(client.network, client.guard, client.domains, policy=client.policy).check(client.start)
        key = (asyncio.get_running_loop(), self._cache.namespace, client.start.netloc)
        async with _discovering.setdefault(key, asyncio.Lock()):  # an agent often asks several questions at once
            self._offer = offer = await Discovery(client, self._cache, self._masker).offer()
        if self._within_root and (root := urls.parse(offer.survey.root)):
            self._scope = self._scope.narrowed((Rule(root.host, urls.plain_path(root.path)),), ())
        if not (offer.indexes or offer.survey.is_offered):  # every page links back to it
            self._tried.add(urls.page_key(offer.survey.url))
        self._lessons = await self._stored_lessons()
        known = set(self._lessons)
        await self._take_in_reads()

        # A search that had to find the index has already waited, and can afford more rounds of requests.
        is_first = bool(client.requests)
        budget = max(_LEAST_PAGES, USUAL_REQUESTS - client.requests) if is_first else MAX_AT_ONCE
        choice = await self._choose()
        if is_first and not offer.indexes:  # the first pages may link to better ones
            budget -= await self._read(choice, budget // 2)
            choice = await self._choose()
            if choice.site_index and budget > 1:
                budget -= await self._read(choice, 1)
                choice = await self._choose()
        await self._read(choice, budget)
        self._is_done = True
        if new := {key: each for key, each in self._lessons.items() if key not in known | self._unstorable}:
            latest = list((await self._stored_lessons() | new).items())[-MAX_REMEMBERED_PAGES:]
            await self._cache.put("lessons", client.start.netloc, dict(latest))

    async def matches(self) -> Matches:
        found = list({page.url: page for page in self._pages.values()}.values())
        work = partial(pages.search, self._question, found, self._count)
        hits = await off_the_loop(work, _EXPANSION * sum(len(page.rows) for page in found)) if found else []
        has_failed = self._failed or (self._offer and self._offer.problem)
        searched = bool(found) or (self._is_done and not has_failed)
        return Matches(hits, self._notes(len(found)), self._is_done, searched)

    async def _stored_lessons(self) -> dict[str, Lesson]:
        stored = await self._cache.get("lessons", self._client.start.netloc, dict[str, Lesson]) or {}
        return {key: each for key, each in stored.items() if time.time() - each.read_at < self._cache.ttl}

    async def _choose(self) -> Choice:
        assert self._offer
        catalogs = self._offer.indexes
        if not self._knows_text:
            catalogs = [self._offer.survey.links, *catalogs, *(each.links for each in self._lessons.values())]
        read = [each.summary for each in self._lessons.values()]
        size = _EXPANSION * sum(len(each.entries) for each in catalogs) + sum(len(each.text) for each in read)
        choice = await off_the_loop(partial(catalog.choose, self._question, catalogs, read, self._scope), size)
        self._total = choice.total
        return choice

    @property
    def _knows_text(self) -> bool:
        return bool(self._offer and any(each.has_terms and each.size > 1 for each in self._offer.indexes))

    async def _read(self, choice: Choice, budget: int) -> int:
        """Take in the chosen pages, fetching at most `budget` of them. Returns how many were fetched."""
        listed = [choice.site_index, *choice.listed] if choice.site_index else choice.listed
        wanted = [*listed, *(Entry(url, "", "", "") for url in choice.read[:_RECALLED_PAGES])]
        steps, fetched, place = [], 0, 0
        for at, entry in enumerate(wanted):
            if at < len(listed) and place >= _SEARCHED_PAGES and (fetched >= budget or self._knows_text):
                continue
            address, key = urls.parse(entry.url), urls.page_key(entry.url)
            if address is None or not await self._may_read(address):
                continue
            is_listed, place = at < len(listed), place + 1
            is_among_best = place <= _SEARCHED_PAGES or not is_listed
            # Where the index has no text, the best pages that are still unread are the ones to learn from.
            may_fetch = is_listed and fetched < budget and (is_among_best or not self._knows_text)
            if key in self._tried or not (is_among_best or may_fetch):
                continue
            if page := await self._cache.get("page", entry.url, IndexedPage):
                if not (is_among_best and (final := urls.parse(page.url)) and await self._may_read(final)):
                    continue
                self._pages[key] = page
            elif entry.document:
                steps.append(self._from_index(entry))
            elif may_fetch:
                steps.append(self._fetch(address))
                fetched += 1
            else:
                continue
            self._tried.add(key)
        await asyncio.gather(*steps)
        return fetched

    async def _may_read(self, address: Address) -> bool:
        client = self._client
        if not (client.is_on_site(address) and self._scope.admits(address)) or client.policy.refusal(address):
            return False
        with suppress(ReadError, OutOfRequests):
            return (await client.robots(address)).allows(address)
        return False

    async def _from_index(self, entry: Entry) -> None:
        page = await off_the_loop(partial(pages.index_entry, entry), _EXPANSION * len(entry.document))
        self._pages[urls.page_key(entry.url)] = page

    async def _fetch(self, address: Address) -> None:
        fetcher = self._client.fetcher()
        fetcher.domains = self._scope
        try:
            page = await self._loader.load(address, fetcher)
            await self._study(address, page, fetcher.last.body if fetcher.last else b"")
        except ReadError as error:
            if error.kind not in ("not_found", "refused") and not self._client.is_rate_limited:
                self._failed.append(address.url)
        except (WebseekError, OutOfRequests):
            pass

    async def _take_in_reads(self) -> None:
        """Learn from the pages of this site that `web_read` has fetched."""
        read = await self._cache.get("read", self._client.start.netloc, list[str]) or []
        for address in filter(None, (urls.parse(url) for url in read if urls.page_key(url) not in self._lessons)):
            if await self._may_read(address) and (page := await self._loader.cached(address)):
                with suppress(ReadError):
                    await self._study(address, page, b"")

    async def _study(self, address: Address, fetched: FetchedPage, html: bytes) -> None:
        url, key = fetched.url.partition("#")[0], urls.page_key(address.url)
        work = partial(pages.study, url, fetched.document, None if self._knows_text else html, self._masker)
        self._pages[key], lesson = await off_the_loop(work, len(fetched.document.text) + len(html))
        self._lessons[key] = replace(lesson, summary=replace(lesson.summary, url=address.url))
        if fetched.storable:
            await self._cache.put("page", address.url, self._pages[key])
        else:
            self._unstorable.add(key)

    def _notes(self, searched: int) -> list[str]:
        """What the reader must know about the part of the site that was not searched."""
        host = self._client.start.host
        indexes: Sequence[Catalog] = self._offer.indexes if self._offer else []
        notes = []
        if self._client.is_rate_limited:
            notes.append(f"{host} asks for fewer requests (HTTP 429), so no more of it was read.")
        if self._offer and self._offer.problem:
            notes.append(f"Pages of {host} may be missing. {self._offer.problem}")
        if self._failed:
            more = f" and {len(self._failed) - 1} more" if len(self._failed) > 1 else ""
            notes.append(f"These pages could not be read, and may hold the answer: {min(self._failed)}{more}.")
        if not (self._is_done or searched):
            notes.append(f"{host} itself was not searched in time. Search again shortly.")
        elif not self._is_done:
            notes.append(f"{host} was slow, so only {searched} of its pages were searched. Search again for more.")
        elif not self._total:
            if not notes:
                notes.append(f"{host} lists no page under that path. Try a shorter one.")
        elif self._knows_text and any(each.has_documents for each in indexes):
            if any(each.is_flattened for each in indexes) and searched:
                notes.append(f"The text from {host} is from its index, without line breaks. Read a page for code.")
        elif searched < self._total and (self._tried or not self._knows_text):
            part = f"Only {searched} of {self._total:,} known pages of {host} were searched"
            advice = "The answer may be on another: add the name of its module or chapter to the query."
            notes.append(f"{part}, chosen by " + ("its index." if self._knows_text else f"their titles. {advice}"))
        if any(each.is_cut for each in indexes):
            notes.append(f"The index of {host} is too large, so only its first pages were considered.")
        return notes
