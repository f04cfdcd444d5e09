"""Whole web pages, from the page cache or the web, with this machine's secrets masked."""

import asyncio
import time
from urllib.parse import unquote

from msgspec.structs import replace

from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.domains import DomainFilter
from webseek.core.errors import TRY_ELSEWHERE, ReadError, UsageError
from webseek.core.model import ReadRequest
from webseek.core.text import quoted
from webseek.core.urls import Address
from webseek.engine.read.loader import load_page
from webseek.engine.read.page_cache import PageCache, masked
from webseek.engine.resources import Resources
from webseek.extract import parsing
from webseek.fetch.direct import Fetcher, NotModified, resource_id
from webseek.fetch.guard import Guard
from webseek.fetch.nearest import without_punctuation
from webseek.fetch.page import FetchedPage
from webseek.retrieval.fragments import LINE_RANGE


class CachedLoader:
    """Loads one page for one caller, from the cache if it is still valid there."""

    def __init__(
        self, request: ReadRequest, domains: DomainFilter, resources: Resources, fetcher: Fetcher | None = None
    ) -> None:
        config = resources.config
        guard = Guard(config.settings.read.allow_hosts, request.caller.trusted, config.docs_sites)
        self.fetcher = fetcher or Fetcher(
            resources.network, guard, domains, request.stay_on_host, request.caller.policy
        )
        self._request = request
        self._resources = resources
        self._masker = config.masker

    async def page(self, deadline: Deadline, *, suggest: bool = True, version: bytes | None = None) -> FetchedPage:
        """The page within the deadline. With `suggest`, a wrong address may cost a look for the right one.

        A stored copy of that `version` is returned even if it is stale, so that an offset keeps its meaning.
        """
        target = self._target()
        try:
            async with asyncio.timeout(deadline.left()):
                return await self._page(target, deadline, suggest, version)
        except TimeoutError:
            message = f"{target.host} was not read within {deadline.seconds:.3g} s."
            raise ReadError(message, "timeout", TRY_ELSEWHERE) from None
        except ReadError as error:
            raise ReadError(self._masker.known(error.cause), error.kind, error.advice) from None

    def _target(self) -> Address:
        """The address to fetch. Raises if it is malformed or holds a secret."""
        url, mask = self._request.url, self._masker.known
        target = urls.parse(url)
        if target is None:
            meant = next(filter(urls.parse, without_punctuation(mask(url))), None)
            advice = (
                f"Without its final punctuation it is {meant}" if meant else "Give one like https://example.com/page."
            )
            raise UsageError(f"{quoted(mask(url))} is not a web address. {advice}")
        if mask(plain := unquote(url)) != plain:
            raise ReadError("The address holds one of this machine's credentials, so it was not read.", "refused")
        return target

    async def _page(self, target: Address, deadline: Deadline, suggest: bool, version: bytes | None) -> FetchedPage:
        request, fetcher = self._request, self.fetcher
        verbatim = bool(LINE_RANGE.fullmatch(target.fragment))
        cache = PageCache(request, self._resources, verbatim)
        stored = await cache.get(target) if request.cache else None
        if stored and await self._may_reuse(stored, target):
            if target.fragment:
                stored = replace(stored, url=_with_fragment(stored.url, target.fragment))
            is_private = stored.private or fetcher.private  # as a dev server is, whose pages change at any time
            is_fresh = stored.seconds_left() > 0 and (bool(request.offset) or not is_private)
            if (version and version == stored.version) or (is_fresh and await cache.is_latest(stored)):
                asked_at = min((each.freshness.received_at for each in stored.exchanges), default=time.time())
                return replace(stored, age=max(0, time.time() - asked_at))
            if stored.reusable and not stored.rendered:
                fetcher.previous = stored.exchanges

        fetcher.reload = not request.cache
        try:
            page = await self._load(target, deadline, suggest, verbatim)
        except NotModified:
            assert stored
            page = replace(stored, exchanges=fetcher.exchanges)
        except ReadError:
            await cache.record(fetcher.exchanges, invalidate=True)  # a page that is gone must not come back
            raise
        await self._store(page, target, cache)
        return page

    async def _load(self, target: Address, deadline: Deadline, suggest: bool, verbatim: bool) -> FetchedPage:
        fetcher = self.fetcher
        if target.path.lower().endswith(".pdf"):
            parsing.get_ready("webseek.extract.pdf.convert", heavy=True)
        else:
            parsing.get_ready()
        page = await load_page(
            target,
            fetcher,
            self._resources,
            deadline,
            user=self._request.caller.user,
            verbatim=verbatim,
            suggest=suggest,
        )
        is_partial = bool(page.document.notes) and (fetcher.failed or not suggest)  # a search's deadline is short
        page = replace(
            page,
            private=fetcher.private,
            visited=list(dict.fromkeys(fetcher.visited)),
            exchanges=fetcher.exchanges,
            reusable=not is_partial,
            rendered=fetcher.rendered,
        )
        return await asyncio.to_thread(masked, page, self._masker)

    async def _may_reuse(self, page: FetchedPage, target: Address) -> bool:
        """Whether this caller may fetch every address that the stored page came through."""
        checks = []
        for url, api in [(target.url, False), (page.url, False), *page.visited]:
            address = urls.parse(url)
            if address is None or (self._request.stay_on_host and not api and address.site != target.site):
                return False
            checks.append((address._replace(fragment=""), api))
        return await self.fetcher.passes(set(checks))

    async def _store(self, page: FetchedPage, target: Address, cache: PageCache) -> None:
        """Store the page under its final address too, since that is the one which the caller is shown."""
        if target.fragment and not target.route:
            page = replace(page, url=_with_fragment(page.url, ""))
        copies = [(target, page)]
        final = urls.parse(page.url)
        if final and final.fragment == final.route and final != target._replace(fragment=target.route):
            copies.append((final, _without_redirects(page, final)))
        for address, copy in copies:
            await (cache.put(address, copy) if self._request.cache and copy.storable else cache.delete(address))
        await cache.record(page.exchanges, invalidate=not self._request.cache)


def _without_redirects(page: FetchedPage, final: Address) -> FetchedPage:
    """The page as a request for `final` itself would get it, unless a cookie from a redirect chose its variant."""
    resources, own = [each.resource for each in page.exchanges], resource_id(final)
    exchanges = page.exchanges[resources.index(own) if own in resources else 0 :]
    return replace(page, exchanges=exchanges, reusable=page.reusable and not any(e.had_cookie for e in exchanges[:1]))


def _with_fragment(url: str, fragment: str) -> str:
    return url.partition("#")[0] + (fragment and f"#{fragment}")


def format_age(seconds: float) -> str:
    count, unit = (int(seconds // 60), "minute") if seconds >= 60 else (int(seconds), "second")
    return f"{count} {unit}{'' if count == 1 else 's'}"
