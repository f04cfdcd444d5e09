"""Downloading all of a site: its full-text index if it has one, and otherwise every page that it lists or links to."""

import asyncio
import posixpath
import re
from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import urljoin

from webseek.config.docs import folder_of
from webseek.core import urls
from webseek.core.errors import ReadError
from webseek.core.limits import MAX_INDEXED_PAGES
from webseek.core.masking import Masker
from webseek.core.urls import Address
from webseek.corpora.folder import is_generated
from webseek.corpora.remote.sync import Stored, Sync, in_parallel, stamp_of
from webseek.corpora.site import kinds
from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex
from webseek.corpora.site.survey import survey_of
from webseek.extract.document import Document, Link
from webseek.extract.formats import extract
from webseek.extract.marks import markdown_marks
from webseek.extract.parsing import isolate_everything, isolated
from webseek.fetch.direct import Response, StatusError
from webseek.fetch.listings import html_links
from webseek.fetch.polite import MAX_AT_ONCE, RateLimited, SiteClient

_FULL_TEXT = ("llms_full", "mkdocs", "mdbook")
_UNPOOLED_PAGES = 20  # parsed sooner than a worker starts
_MAX_INDEX_FILES = 25
_MAX_FAILURES_IN_A_ROW = 10
_FULL_TEXT_SHARE = 0.5  # of the start page's links, which a guessed index must have to stand for the site
_NOT_TEXT = re.compile(
    r"(?i)\.(?:[cm]?js|json|map|woff2?|ttf|tar|7z|deb|rpm|msi|apk|iso|bin|csv|ipynb|py|sh|webm|avif)$"
)


class _Page(NamedTuple):
    document: Document | None  # None if it has no text
    links: list[str]


async def download_site(client: SiteClient, sync: Sync) -> None:
    """List the pages under the client's start in `sync`. Raises ReadError if that stops early."""
    await _Download(client, sync).run()


class _Download:
    def __init__(self, client: SiteClient, sync: Sync) -> None:
        self._client, self._sync = client, sync
        self._start = client.start
        self._folder = folder_of(client.start)
        self._waiting: asyncio.Queue[Address | None] = asyncio.Queue()
        self._seen: set[str] = set()
        self._stamps: set[str] = set()
        self._unfinished: dict[str, None] = {}
        self._failures = 0
        self._is_cut = False

    async def run(self) -> None:
        sync = self._sync
        response, stored = await self._start_page()
        if response:
            survey = await isolated(_survey, response.body, response._replace(body=b""), await self._sitemaps())
            stored.url, stored.indexes, stored.leads = survey
        self._settle(stored.url)
        listed = await self._from_indexes(stored.indexes, stored.leads)
        sync.current[self._client.start.url] = stored
        if listed is None:
            stored.stamps = {}
            return
        if not (response or stored.stamps):  # it stood for a full-text index that is gone
            sync.previous.pop(self._client.start.url)
            response, fresh = await self._start_page()
            stored.freshness = fresh.freshness
        self._seen |= {urls.page_key(self._client.start.url), urls.page_key(stored.url)}
        if response and response.body:
            await self._take(response, stored)
        # An unchanged page is not sent again, so its links are known only as the pages that they led to.
        self._follow([*stored.leads, *listed, *sync.left_over, *sync.pages_asked_before(), *sync.known])
        try:
            if self._unfinished:
                await in_parallel(2 * MAX_AT_ONCE, self._crawl)  # half of them parse while the others wait
        finally:
            sync.unread += self._unfinished
        if self._is_cut:
            sync.gaps.append(f"Only the first {MAX_INDEXED_PAGES:,} pages were taken. Name a folder of the site.")

    async def _start_page(self) -> tuple[Response | None, Stored]:
        """A folder may have no page of its own, and still be in the site's sitemap."""
        try:
            return await self._sync.get(self._client.start, self._client.get)
        except StatusError as error:
            if error.kind != "not_found":
                raise
            self._sync.if_empty = error
            return error.response._replace(body=b""), Stored.unvalidated()

    async def _sitemaps(self) -> list[str]:
        return (await self._client.robots(self._start)).sitemaps

    def _settle(self, url: str) -> None:
        """Take the place at which the start page was found. It may be a version that `latest` redirects to."""
        self._start = found = urls.parse(url) or self._start
        is_version = found.path.endswith("/") and re.search(r"/(?:latest|stable|current|v?\d[\w.]*)/$", found.path)
        if is_version:
            self._folder = folder_of(found)
        elif not self._is_inside(found):
            self._folder = urls.plain_path(posixpath.dirname(found.path))

    def _is_inside(self, address: Address) -> bool:
        client = self._client
        is_under = f"{urls.plain_path(address.path)}/".startswith(f"{self._folder}/")
        return is_under and client.is_on_site(address) and client.domains.admits(address)

    def _inside(self, links: Iterable[str]) -> list[Address]:
        """The pages among `links` that belong to the docs."""
        found = kinds.checked(SiteIndex([ListedPage(url) for url in dict.fromkeys(links)]), self._start.url)
        addresses = filter(None, (urls.parse(page.url) for page in found.pages))
        return [each for each in addresses if self._is_inside(each) and _may_be_page(each)]

    async def _from_indexes(self, files: list[IndexFile], links: list[str]) -> list[str] | None:
        """The pages that the site's indexes name, or None if one had their full text, which is then listed."""
        sync, waiting, tried, listed = self._sync, deque(files), set[str](), list[str]()
        linked = {urls.page_key(each.url) for each in self._inside(links)}
        problems, has_index = dict[IndexFile, str](), False
        while waiting:
            file = waiting.popleft()
            if file.url in tried or not (address := urls.parse(file.url)):
                continue
            if len(tried) >= _MAX_INDEX_FILES:
                sync.gaps.append(f"Pages may be missing. Its index is too large: the limit is {len(tried)} files.")
                break
            tried.add(file.url)
            try:
                response, stored = await sync.get(address, self._get_index)
                index = await isolated(kinds.parse, file, response.body) if response else SiteIndex()
            except ReadError as error:
                is_passing = error.kind in ("timeout", "unavailable") and sync.previous.get(file.url, None)
                if isinstance(error, RateLimited) or is_passing:  # an outage is no reason to start crawling
                    raise
                problems[file] = kinds.problem(file, error)
                continue
            if response and not (index.pages or index.further):
                problems[file] = kinds.problem(file)
                continue
            pages = [page for page in index.pages if (at := urls.parse(page.url)) and self._is_inside(at)]
            with_text = {urls.page_key(page.url) for page in pages if page.document}
            is_whole = file.kind != "llms_full" or len(linked & with_text) >= _FULL_TEXT_SHARE * len(linked)
            if with_text and is_whole:
                await self._take_full_text(pages, index, stored)
            if stored.stamps:
                sync.gaps += stored.gaps
                sync.current[file.url] = stored
                return None
            listed += (page.url for page in pages if page.url != file.url)
            waiting += index.further
            if not index.further:
                stored.is_index = has_index = True
                sync.current[file.url] = stored
        replaced = files if has_index else []  # each of these stands for the whole site
        if problem := next((why for file, why in problems.items() if why and file not in replaced), ""):
            sync.gaps.append(f"Pages may be missing. {problem}")
        return listed

    async def _get_index(self, address: Address, conditions: Mapping[str, str]) -> Response:
        return await self._client.get(address, {"Accept": "*/*", **conditions})

    async def _take_full_text(self, pages: list[ListedPage], index: SiteIndex, stored: Stored) -> None:
        stored.is_index = True
        for page in pages[:MAX_INDEXED_PAGES]:
            address = urls.parse(page.url)
            if page.document and address and (await self._client.robots(address)).allows(address):
                page.document.marks = markdown_marks(page.document.text)
                stored.stamps |= self._sync.add(page.url, page.document)
        if index.is_cut or len(pages) > MAX_INDEXED_PAGES:
            stored.gaps.append("The site's index is too large, so only its first pages were taken.")
        if index.is_flattened:
            stored.gaps.append("The text is from the site's search index, without line breaks. Read a page for code.")

    def _follow(self, links: Iterable[str]) -> None:
        for address in self._inside(url for url in links if urls.page_key(url) not in self._seen):
            if (key := urls.page_key(address.url)) in self._seen or self._sync.has_secret(address.url):
                continue
            if len(self._seen) >= MAX_INDEXED_PAGES:
                self._is_cut = True
                return
            self._seen.add(key)
            self._unfinished[address.url] = None
            self._waiting.put_nowait(address)
        if len(self._unfinished) > _UNPOOLED_PAGES:
            isolate_everything()  # to parse on every core

    async def _crawl(self) -> None:
        while address := await self._waiting.get():
            await self._visit(address)
            del self._unfinished[address.url]
            self._sync.report(len(self._unfinished))
            if not self._unfinished:
                break
        self._waiting.put_nowait(None)  # which ends the next task, and so all of them

    async def _visit(self, address: Address) -> None:
        sync = self._sync
        try:
            response, stored = await sync.get(address, self._client.get)
            if response:
                await self._take(response, stored)
            sync.current[address.url], self._failures = stored, 0
        except ReadError as error:
            if error.kind in ("not_found", "refused"):  # it is gone, forbidden or elsewhere
                return
            self._failures += 1
            if isinstance(error, RateLimited) or self._failures >= _MAX_FAILURES_IN_A_ROW:
                raise
            if error.kind != "login":
                sync.keep([address.url, *sync.previous.get(address.url, Stored.unvalidated()).stamps])
            sync.unread.append(address.url)

    async def _take(self, response: Response, stored: Stored) -> None:
        """List a page and follow its links. One that has the text of another page is left out."""
        url = response.url.partition("#")[0]
        if not self._inside([url]) and url != self._start.url:
            return
        self._seen.add(urls.page_key(url))
        page = await isolated(_page, response.body, url, response.content_type)
        self._follow(page.links)
        if page.document and (stamp := stamp_of(page.document)) not in self._stamps:
            self._stamps.add(stamp)
            stored.stamps = self._sync.add(url, page.document, stamp)


def _may_be_page(address: Address) -> bool:
    name = posixpath.basename(address.path)
    return not (_NOT_TEXT.search(name) or is_generated(name) or name == "llms-full.txt")


def _survey(body: bytes, response: Response, sitemaps: list[str]) -> tuple[str, list[IndexFile], list[str]]:
    """The start page's address, the indexes to try, and its links."""
    survey = survey_of(response._replace(body=body), sitemaps, Masker({}))
    links = [link.url.partition("#")[0] for link in html_links(body.decode("utf-8", "replace"), survey.url)]
    named = [IndexFile("sitemap", at.url) for url in sitemaps if (at := kinds.on_site(url, survey.url))]
    # Full text comes first, even where its place is only a guess.
    files = sorted([*survey.declared, *survey.guessed, *named], key=lambda each: each.kind not in _FULL_TEXT)
    return survey.url, files, list(dict.fromkeys(links))


def _page(body: bytes, url: str, content_type: str) -> _Page:
    links = html_links(body.decode("utf-8", "replace"), url) if "html" in content_type else []
    try:
        document = extract(body, url, content_type)
    except ReadError:
        document = None
    found = [link.url.partition("#")[0] for link in links or (document.links if document else [])]
    if document:
        origin = urljoin(url, "/")
        document.links = [Link(link.url, "") for link in document.links if link.url.startswith(origin)]
    return _Page(document, list(dict.fromkeys(found)))
