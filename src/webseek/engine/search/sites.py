"""Direct searches of the sites that a call names. They run beside the web's search, and never fail it."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

from msgspec import Struct
from msgspec.structs import astuple, replace

from webseek.config.docs import is_in_index
from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError, WebseekError
from webseek.core.model import Attempt, Caller, Hit, Query, ReadRequest, Status
from webseek.core.urls import Address
from webseek.corpora.docs import search_docs
from webseek.corpora.search import Matches
from webseek.corpora.site.search import SiteSearch
from webseek.engine.read.cached_loader import CachedLoader
from webseek.engine.read.page_cache import PageCache
from webseek.engine.resources import Resources
from webseek.engine.search import hits
from webseek.engine.search.local import LocalFindings
from webseek.engine.search.plan import Plan
from webseek.engine.search.targets import MAX_SEARCHED_SITES, SITE, SiteTarget, in_docs, start_of
from webseek.extract import parsing
from webseek.fetch.direct import Fetcher
from webseek.fetch.guard import Guard, is_private
from webseek.fetch.page import FetchedPage
from webseek.fetch.polite import SiteClient
from webseek.fetch.site_cache import SiteCache

WAIT_SECONDS = 2.0  # for which results that are in hand wait for a site

_RANKING_SHARE = 0.25  # of a wait, kept back for ranking what has been read
_MAX_RANKING_SECONDS = 1.5


class SiteContext(Struct, frozen=True):
    """What the search of any site needs to know."""

    question: str
    count: int
    caller: Caller
    domains: DomainFilter  # every rule of the call, with the path that narrows the search
    cache: bool
    resources: Resources
    deadline: Deadline


class SiteSource(Protocol):
    """One way to search a site."""

    async def gather(self) -> None:
        """Fetch what is to be searched. Raises WebseekError if the site cannot be searched."""

    async def matches(self) -> Matches:
        """The best sections of what has been gathered. It is also called while `gather` is still running."""


def source_for(target: SiteTarget, context: SiteContext) -> SiteSource | None:
    """The way to search `target`, or None if there is none."""
    config = context.resources.config
    if indexed := [each for each in config.docs_sites if context.caller.trusted and is_in_index(target.start, each)]:
        return _WholeIndex(indexed[0], context)
    if target.start.site == "github.com":
        return _repository_search(target, context)
    return _PublishedIndex(target, context)


def _repository_search(target: SiteTarget, context: SiteContext) -> SiteSource | None:
    from webseek.corpora.repository.client import GitHubClient
    from webseek.corpora.repository.files import Repository
    from webseek.corpora.repository.search import RepositorySearch

    if (repository := Repository.at(target.start)) is None:
        return None
    if target.within_root:  # a read of one of its files or folders
        repository = repository._replace(path="")
    config, caller = context.resources.config, context.caller
    cache = SiteCache(context.resources.state, caller, config.settings.cache_ttl, reload=not context.cache)
    guard = Guard(config.settings.read.allow_hosts, caller.trusted)
    client = GitHubClient(context.resources.network, guard, context.domains, caller.policy, cache)
    is_readme_shown = target.within_root and "/blob/" not in target.start.path
    return RepositorySearch(
        context.question, context.count, repository, client, cache, config.masker, without_readme=is_readme_shown
    )


class _WholeIndex:
    """Searches a site in the `docs` setting through its own index."""

    def __init__(self, start: Address, context: SiteContext) -> None:
        query = Query(context.question, count=context.count, caller=context.caller)
        self._search = partial(
            search_docs, query, [start], context.domains, context.resources.config, None, time.time()
        )
        self._deadline = context.deadline
        self._matches: Matches | None = None

    async def gather(self) -> None:
        self._matches = await asyncio.to_thread(self._search, self._deadline.left())

    async def matches(self) -> Matches:
        return self._matches or await asyncio.to_thread(self._search, 0)


class _PublishedIndex:
    """Searches a site through the index that it publishes, and loads its pages as `web_read` does."""

    def __init__(self, target: SiteTarget, context: SiteContext) -> None:
        self._target = target
        self._context = context
        self._request = ReadRequest("", cache=context.cache, caller=context.caller)
        self._start_at(target.start)

    async def gather(self) -> None:
        start = self._target.start
        try:
            await self._search.gather()
        except ReadError as error:
            # A public site on the usual port is never tried without TLS.
            is_local = start.port or start.scheme == "http" or await is_private(start, self._client.guard)
            failed_to_connect = type(error) is ReadError and error.kind == "unavailable" and self._client.requests == 1
            if not (self._target.is_scheme_guessed and failed_to_connect and is_local):
                raise
            self._start_at(start._replace(scheme="https" if start.scheme == "http" else "http"))
            await self._search.gather()

    async def matches(self) -> Matches:
        return await self._search.matches()

    async def load(self, address: Address, fetcher: Fetcher) -> FetchedPage:
        context = self._context
        loader = CachedLoader(replace(self._request, url=address.url), fetcher.domains, context.resources, fetcher)
        return await loader.page(context.deadline, suggest=False)

    async def cached(self, address: Address) -> FetchedPage | None:
        return await PageCache(self._request, self._context.resources, verbatim=False).get(address)

    def _start_at(self, start: Address) -> None:
        question, count, caller, domains, use_cache, resources, _ = astuple(self._context)
        config = resources.config
        cache = SiteCache(resources.state, caller, config.settings.cache_ttl, reload=not use_cache)
        guard = Guard(config.settings.read.allow_hosts, caller.trusted)
        # The call's own path narrows the pages. The index may be above it, if the settings allow that.
        rules = config.domains._replace(blocked=domains.blocked)
        self._client = client = SiteClient(resources.network, guard, rules, start, policy=caller.policy, cache=cache)
        self._search = SiteSearch(
            question, count, client, cache, self, config.masker, domains, within_root=self._target.within_root
        )


class SiteSearches:
    """The direct searches of one call."""

    def __init__(self, context: SiteContext) -> None:
        self._context = context
        self._running: dict[asyncio.Task[Matches], tuple[SiteTarget, SiteSource]] = {}

    def __bool__(self) -> bool:
        return bool(self._running)

    @property
    def has_results(self) -> bool:
        """Whether the search of some site has ended with results."""
        ended = (task for task in self._running if task.done() and not (task.cancelled() or task.exception()))
        return any(task.result().hits for task in ended)

    def start(self, targets: Sequence[SiteTarget]) -> None:
        parsing.user.set(self._context.caller.user)
        for target in targets:
            if source := source_for(target, self._context):
                task = asyncio.create_task(self._search(source))
                task.add_done_callback(lambda done: done.cancelled() or done.exception())  # it may outlast the call
                self._running[task] = target, source
                self._context.resources.adopt(task)

    async def findings(self, seconds: float | None) -> LocalFindings:
        """What the sites have yielded within `seconds`, or by the deadline.

        A search that is not finished goes on until the deadline, so that the next one finds its work in the cache.
        """
        deadline, masker = self._context.deadline, self._context.resources.config.masker
        wait = deadline.within(deadline.left() if seconds is None else seconds)
        await asyncio.wait(
            self._running, timeout=wait.seconds - min(wait.seconds * _RANKING_SHARE, _MAX_RANKING_SECONDS)
        )
        found = await asyncio.gather(*(self._matches(task, wait) for task in self._running))
        rankings = [[replace(hit.masked(masker.known), provider=SITE) for hit in each.hits] for each in found]
        notes = list(dict.fromkeys(masker.known(note) for each in found for note in each.notes))
        status: Status = "ok" if any(rankings) else "empty" if any(each.searched for each in found) else "unavailable"
        if status == "unavailable" and not all(each.complete for each in found):
            status = "timeout"
        return LocalFindings(hits.in_turns(rankings), notes, Attempt(SITE, status, deadline.elapsed_ms()))

    def cancel(self) -> None:
        for task in self._running:
            task.cancel()

    async def _search(self, source: SiteSource) -> Matches:
        async with asyncio.timeout(self._context.deadline.left()):
            await source.gather()
            return await source.matches()

    async def _matches(self, task: asyncio.Task[Matches], wait: Deadline) -> Matches:
        target, source = self._running[task]
        host = target.start.host
        try:
            if task.done() and not task.cancelled():
                with suppress(TimeoutError):
                    return task.result()
            async with asyncio.timeout(wait.at - time.monotonic()):
                return await source.matches()
        except TimeoutError:
            return Matches([], [f"{host} itself was not searched in time. Search again shortly."], False, False)
        except Exception as error:
            cause = error.cause if isinstance(error, WebseekError) else f"The cause was a {type(error).__name__}."
            return Matches([], [f"{host} itself was not searched. {cause}"], True, False)


def searches_for(plan: Plan, resources: Resources, deadline: Deadline) -> SiteSearches:
    """The searches of the plan's sites, with those started that need not wait for a provider."""
    query = plan.query
    searches = SiteSearches(
        SiteContext(query.text, query.count, query.caller, plan.domains, query.cache, resources, deadline)
    )
    searches.start(plan.sites.direct)
    return searches


def named_by(results: Sequence[Hit], plan: Plan, resources: Resources) -> list[SiteTarget]:
    """The sites that may be searched because a provider named them, each from its first result's address."""
    targets: dict[str, SiteTarget] = {}
    for address in filter(None, (urls.parse(hit.url) for hit in results)):
        rule = next((rule for rule in plan.sites.by_results if rule.covers(address)), None)
        if rule and not plan.query.caller.policy.refusal(address):
            # A repository is searched from the part of the result's address that the call named.
            start = start_of(rule) if address.site == "github.com" else address._replace(fragment="")
            targets.setdefault(address.site, SiteTarget(start, in_docs(address, resources.config)))
    return list(targets.values())[:MAX_SEARCHED_SITES]
