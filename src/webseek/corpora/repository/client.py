"""Requests to GitHub's download services.

They have no robots.txt, and asking the API for one would cost quota. No token is sent, so nothing private is read.
"""

import time
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.core.policy import UNRESTRICTED, FetchPolicy
from webseek.core.urls import Address
from webseek.corpora.repository.files import Repository
from webseek.fetch.direct import Response, StatusError
from webseek.fetch.guard import Guard
from webseek.fetch.polite import PoliteFetcher, RateLimited, SiteClient
from webseek.fetch.site_cache import SiteCache
from webseek.system.net import Network

T = TypeVar("T")


class GitHubClient:
    """A polite client for each of GitHub's hosts. Like a reader's requests, these need not be on an allow list."""

    def __init__(
        self,
        network: Network,
        guard: Guard,
        domains: DomainFilter,
        policy: FetchPolicy = UNRESTRICTED,
        cache: SiteCache | None = None,
    ) -> None:
        self.domains, self.policy = domains, policy
        self._network, self._guard, self._cache = network, guard, cache
        self._clients: dict[str, SiteClient] = {}

    def require_access(self, repository: Repository) -> None:
        """Raise ReadError unless the caller may read the repository's own page, whichever host serves its files."""
        if refusal := self.policy.refusal(repository.home):
            raise ReadError(refusal, "refused")
        if not self.domains.admits(repository.home) and not repository.is_admitted(repository.path, self.domains):
            raise ReadError("The domain rules keep this address out, so it was not read.", "refused")

    async def get(
        self, address: Address, headers: Mapping[str, str] | None = None, *, wants_start: bool = False
    ) -> Response:
        """Raises ReadError, which is RateLimited once that host has asked for fewer requests."""
        if (client := self._clients.get(address.host)) is None:
            client = SiteClient(
                self._network, self._guard, self.domains, address, policy=self.policy, cache=self._cache
            )
            self._clients[address.host] = client
        try:
            fetcher = PoliteFetcher(client, obeys_robots=False)
            fetcher.wants_start = wants_start
            return await fetcher.get(address, {"Accept": "*/*", **(headers or {})}, api=True)
        except StatusError as error:
            limits = error.response.headers
            if error.response.status != 403 or limits.get("x-ratelimit-remaining") != "0":
                raise
            reset = limits.get("x-ratelimit-reset", "")[:12]
            await client.stop(str(int(reset) - int(time.time())) if reset.isdecimal() else "")
            raise RateLimited("GitHub's API quota for this hour is used up.") from None


async def at_its_ref(repository: Repository, download: Callable[[Repository], Awaitable[T]]) -> T:
    """The result of `download` for the first reading of the address whose ref exists."""
    for reading in repository.readings():
        try:
            return await download(reading)
        except StatusError as error:
            if error.kind != "not_found":
                raise
    what = "repository" if repository.ref == "HEAD" else "repository, branch or tag"
    raise ReadError(f"GitHub has no such {what}, or it is private.", "not_found")
