"""Requests for pages that webseek chooses itself: within `robots.txt`, four at once, none after a 429."""

import asyncio
import math
from collections.abc import Mapping
from weakref import WeakValueDictionary

import httpx2

from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.core.policy import UNRESTRICTED, FetchPolicy
from webseek.core.urls import Address
from webseek.fetch.direct import Fetcher, OutOfRequests, Response
from webseek.fetch.guard import Guard
from webseek.fetch.robots import Robots, robots_address, robots_text
from webseek.fetch.site_cache import DAY_SECONDS, SiteCache
from webseek.system.net import Network

MAX_AT_ONCE = 4
PAUSE_SECONDS = 600  # after a 429 that names no longer time

# Shared by all the searches of a process.
_slots: WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], asyncio.Semaphore] = WeakValueDictionary()


class RateLimited(ReadError):
    """The site has answered 429, so it is asked nothing more."""


class Disallowed(ReadError):
    """`robots.txt` forbids the address."""


class SiteClient:
    """Makes the requests of one search or crawl, on the site of `start` alone. Past `limit` come OutOfRequests."""

    def __init__(
        self,
        network: Network,
        guard: Guard,
        domains: DomainFilter,
        start: Address,
        *,
        policy: FetchPolicy = UNRESTRICTED,
        cache: SiteCache | None = None,
        limit: float = math.inf,
    ) -> None:
        self.network = network
        self.guard = guard
        self.domains = domains
        self.start = start
        self.policy = policy
        self.limit = limit
        self.requests = 0  # sent so far, with redirects and `robots.txt`
        self.is_rate_limited = False
        self.slots = _slots.setdefault((asyncio.get_running_loop(), start.site), asyncio.Semaphore(MAX_AT_ONCE))
        self._cache = cache
        self._robots: dict[str, Robots] = {}
        self._loading_robots = asyncio.Lock()

    def fetcher(self) -> "PoliteFetcher":
        """A fetcher for one page."""
        return PoliteFetcher(self)

    async def get(self, address: Address, headers: Mapping[str, str] | None = None) -> Response:
        """The file at `address` as a browser would get it. Raises ReadError, which is a StatusError for a 304."""
        fetcher = self.fetcher()
        fetcher.accepts_markdown = False
        return await fetcher.get(address, headers)

    def is_on_site(self, address: Address) -> bool:
        return (address.site, address.port) == (self.start.site, self.start.port)

    async def robots(self, address: Address) -> Robots:
        """The rules for the origin of `address`. Raises ReadError if they cannot be had."""
        url = robots_address(address).url
        async with self._loading_robots:
            if url not in self._robots:
                text = await self._cache.get("robots", url, str) if self._cache else None
                if text is None:
                    fetcher = PoliteFetcher(self, obeys_robots=False)
                    text = await robots_text(address, fetcher)
                    if self._cache and all(each.freshness.storable or each.is_error for each in fetcher.exchanges):
                        await self._cache.put("robots", url, text)
                self._robots[url] = await asyncio.to_thread(Robots, text)
        return self._robots[url]

    async def before_sending(self) -> None:
        """Count one request, or raise if it must not be sent."""
        is_paused = await self._cache.get("pause", self.start.site, bool, DAY_SECONDS) if self._cache else None
        self.is_rate_limited |= bool(is_paused)
        if self.is_rate_limited:
            raise RateLimited(f"{self.start.host} asks for fewer requests (HTTP 429).")
        if self.requests >= self.limit:
            raise OutOfRequests
        self.requests += 1

    async def stop(self, retry_after: str) -> None:
        """Send nothing more. Later searches wait too, for as long as the site has asked."""
        self.is_rate_limited = True
        if self._cache:
            asked = int(retry_after[:9]) if retry_after.isdecimal() else 0
            await self._cache.put("pause", self.start.site, True, min(max(asked, PAUSE_SECONDS), DAY_SECONDS))


class PoliteFetcher(Fetcher):
    """A fetcher that holds every request, redirects included, to its client's rules."""

    def __init__(self, client: SiteClient, obeys_robots: bool = True) -> None:
        super().__init__(client.network, client.guard, client.domains, policy=client.policy)
        self.may_render = False
        self.last: Response | None = None
        self._client = client
        self._obeys_robots = obeys_robots

    def check_redirect(self, origin: Address, target: Address, *, api: bool = False) -> None:
        super().check_redirect(origin, target, api=api)
        if not self._client.is_on_site(target):
            raise ReadError(f"It redirects to another host. To search that, use site:{target.netloc}", "refused")

    async def check(self, target: Address, *, api: bool = False) -> list[str]:
        if not self._client.is_on_site(target):
            raise ReadError("The address is on another host, so it was not read.", "refused")
        addresses = await super().check(target, api=api)
        if self._obeys_robots and not (await self._client.robots(target)).allows(target):
            raise Disallowed("Its robots.txt forbids that.", "refused")
        return addresses

    async def _download(self, request: httpx2.Request, target: Address, checked: list[str]) -> Response:
        async with self._client.slots:
            await self._client.before_sending()
            self.last = response = await super()._download(request, target, checked)
            if response.status == 429:
                await self._client.stop(response.headers.get("retry-after", ""))
                await self._client.before_sending()
        return response
