"""Whole web pages, from the page cache or the web, with this machine's secrets masked."""

import asyncio
import hashlib
import time
import zlib
from urllib.parse import unquote

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError, UsageError
from webseek.core.limits import MIB
from webseek.core.masking import Masker
from webseek.core.model import Reading
from webseek.core.text import quoted
from webseek.core.urls import Address
from webseek.core.version import __version__
from webseek.engine.load import load_document
from webseek.engine.resources import Resources
from webseek.reading import parsing
from webseek.reading.fetch.direct import Fetcher
from webseek.reading.fetch.guard import Guard
from webseek.reading.markdown import Document
from webseek.reading.passages.fragments import LINE_RANGE
from webseek.store import Namespace

MAX_PAGE_AGE_SECONDS = 900
PAGES = Namespace("pages", budget=64 * MIB)


class WholePage(Struct, frozen=True):
    """A page as it is cached."""

    url: str  # after redirects
    document: Document
    reader: str = ""
    private: bool = False
    visited: list[tuple[str, bool]] = []  # as in Fetcher


class PageRequest:
    """One caller's request for one page."""

    def __init__(self, reading: Reading, domains: DomainFilter, resources: Resources) -> None:
        config = resources.config
        guard = Guard(config.settings.read.allow_hosts, reading.trusted)
        self.fetcher = Fetcher(resources.network, guard, domains.narrowed((), reading.blocked), reading.stay_on_host)
        self._reading = reading
        self._resources = resources
        self._masker = config.masker
        self._ttl = min(MAX_PAGE_AGE_SECONDS, config.settings.cache_ttl)

    async def page(self, seconds: float, began: float, *, suggest: bool = True) -> WholePage:
        """The page within `seconds` of `began`. With `suggest`, a wrong address may cost a look for the right one."""
        target, deadline = self._target(), began + seconds
        try:
            async with asyncio.timeout(deadline - time.monotonic()):
                return await self._page(target, deadline, suggest)
        except TimeoutError:
            message = f"{target.host} was not read within {seconds:.3g} s. Try another source."
            raise ReadError(message, "timeout") from None
        except ReadError as error:
            raise ReadError(self._masker.known(str(error)), error.kind) from None

    def _target(self) -> Address:
        url, mask = self._reading.url, self._masker.known
        target = urls.parse(url)
        if target is None:
            raise UsageError(f"{quoted(mask(url))} is not a web address. Give one like https://example.com/page.")
        if mask(plain := unquote(url)) != plain:
            raise ReadError("The address holds one of this machine's credentials, so it was not read.", "refused")
        return target

    async def _page(self, target: Address, deadline: float, suggest: bool) -> WholePage:
        reading, fetcher = self._reading, self.fetcher
        verbatim = bool(LINE_RANGE.fullmatch(target.fragment))
        stored = self._ttl > 0 and await self._resources.state.cached(PAGES, self._key(target, verbatim), self._ttl)
        if stored and reading.cache:
            page = await asyncio.to_thread(_unpack, stored, self._masker)
            if page and await self._may_reuse(page, target):
                return replace(page, url=_with_fragment(page.url, target.fragment)) if target.fragment else page

        parsing.get_ready()
        url, document, reader = await load_document(
            target, fetcher, self._resources, deadline, user=reading.user, verbatim=verbatim, suggest=suggest
        )
        page = WholePage(url, document, reader, fetcher.private, list(dict.fromkeys(fetcher.visited)))
        page = await asyncio.to_thread(masked, page, self._masker)
        is_partial = not suggest and document.notes  # a search's short deadline may have cost it a part
        if self._ttl > 0 and reading.cache and not (fetcher.no_store or is_partial):
            await self._keep(page, target, verbatim)
        elif stored:  # or a later read would go back to the older version
            await self._resources.state.cache(PAGES, self._key(target, verbatim), b"", 1)
        return page

    async def _may_reuse(self, page: WholePage, target: Address) -> bool:
        """Whether every address that the page came through would pass now. A private host may have changed it."""
        checks = []
        for url, api in [(target.url, False), (page.url, False), *page.visited]:
            address = urls.parse(url)
            if address is None or (self._reading.stay_on_host and not api and address.site != target.site):
                return False
            checks.append((address._replace(fragment=""), api))
        if not await self.fetcher.passes(set(checks)):
            return False
        return bool(self._reading.offset) or not (page.private or self.fetcher.private)

    async def _keep(self, page: WholePage, target: Address, verbatim: bool) -> None:
        """Under the final address too, since that is the one which the caller is shown."""
        keys = {self._key(target, verbatim)}
        if target.fragment and not target.route:
            page = replace(page, url=_with_fragment(page.url, ""))
        if (final := urls.parse(page.url)) and final.fragment == final.route:
            keys.add(self._key(final, verbatim))
        packed = await asyncio.to_thread(_pack, page)
        for key in keys:
            await self._resources.state.cache(PAGES, key, packed, self._ttl)

    def _key(self, target: Address, verbatim: bool) -> str:
        reading, url = self._reading, target._replace(fragment=target.route).url
        shape = (
            __version__,
            reading.user,
            reading.trusted,
            url,
            verbatim,
            self._resources.config.settings.read.readers,
        )
        return hashlib.sha256(msgspec.json.encode(shape)).hexdigest()


def masked(page: WholePage, masker: Masker) -> WholePage:
    mask, document = masker.known, page.document
    document = replace(
        document, title=mask(document.title), text=mask(document.text), notes=[*map(mask, document.notes)]
    )
    plain = unquote(page.url)
    url = page.url if mask(plain) == plain else mask(plain)
    return replace(page, url=url, document=document, visited=[(mask(each), api) for each, api in page.visited])


def _with_fragment(url: str, fragment: str) -> str:
    return url.partition("#")[0] + (fragment and f"#{fragment}")


def _pack(page: WholePage) -> bytes:
    return zlib.compress(msgspec.json.encode(page), 1)


def _unpack(stored: bytes, masker: Masker) -> WholePage | None:
    """Masked again, since the process that stored it may have known other secrets."""
    try:
        return masked(msgspec.json.decode(zlib.decompress(stored), type=WholePage), masker)
    except (zlib.error, msgspec.DecodeError, UnicodeError):
        return None
