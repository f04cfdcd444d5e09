"""Running the model's calls of our two tools, within the hosted tool's options and the client's rights."""

from msgspec import Struct
from msgspec.structs import replace

from webseek.core.domains import DomainFilter, Rule
from webseek.core.errors import UsageError, WebseekError
from webseek.core.limits import MIN_TOKENS
from webseek.core.model import Caller, Query, ReadRequest, Result
from webseek.core.policy import FetchPolicy, FetchRule
from webseek.core.text import quoted
from webseek.core.urls import Address
from webseek.engine.render import render_pages
from webseek.engine.search.targets import start_of
from webseek.server.gateway.responses.sources import Source, Sources
from webseek.server.gateway.responses.wire import HostedTool, Json, json_object
from webseek.server.service import Service
from webseek.tools.arguments import to_query, to_read_requests, to_rules

_CONTEXT_SIZES = {"low": 0.5, "high": 2.0}  # times the `tokens` setting


class Answer(Struct, frozen=True):
    """What a call returned."""

    text: str  # for the model
    failed: bool = False
    sources: list[Source] = []
    results: list[Result] = []
    may_store: bool = True  # by its providers' terms


class _OutsideFilters(FetchRule, frozen=True):
    """Covers what the hosted tool's filters keep out. As a fetch rule it binds redirects too."""

    domains: DomainFilter = DomainFilter()

    def covers(self, address: Address) -> bool:
        return not self.domains.admits(address)


class Calls:
    """Runs the searches and reads of one response."""

    def __init__(self, service: Service, caller: Caller, options: HostedTool, sources: Sources) -> None:
        self._service = service
        self._options = options
        self._sources = sources
        filters = options.filters
        self._allowed = to_rules((filters and filters.allowed_domains) or ())
        self._blocked = to_rules((filters and filters.blocked_domains) or ())
        if self._allowed or self._blocked:
            domains = DomainFilter().narrowed(self._allowed, self._blocked)
            rule = _OutsideFilters("deny", "the tool's domain filters", domains)
            caller = replace(caller, policy=FetchPolicy("web search", "web_read", ((rule,),)))
        self._caller = caller

    def action(self, tool: str, arguments: str) -> Json:
        """The call as the `action` of a `web_search_call`."""
        try:
            asked = self._parse(tool, arguments)
        except UsageError:
            return {"type": "search", "query": ""} if tool == "web_search" else {"type": "open_page"}
        if isinstance(asked, Query):
            return {"type": "search", "query": asked.text, "queries": [asked.text]}
        if asked[0].find:
            return {"type": "find_in_page", "url": asked[0].url, "pattern": asked[0].find}
        return {"type": "open_page", "url": asked[0].url}

    async def run(self, tool: str, arguments: str) -> Answer:
        """The call's answer. A failure, the client's limits included, is text for the model too."""
        try:
            asked = self._parse(tool, arguments)
            return await (self._search(asked) if isinstance(asked, Query) else self._read(asked))
        except WebseekError as error:
            return Answer(f"{tool} failed. {error}", failed=True)

    def _parse(self, tool: str, arguments: str) -> Query | list[ReadRequest]:
        if (given := json_object(arguments)) is None:
            raise UsageError("The arguments must be one JSON object.")
        return to_query(given, self._caller) if tool == "web_search" else to_read_requests(given, self._caller)

    async def _search(self, query: Query) -> Answer:
        location = self._options.user_location
        query = replace(
            query,
            allowed=self._within_filters(query.allowed),
            blocked=(*self._blocked, *query.blocked),
            country=location.country.lower() if location and location.country else None,
        )
        async with self._service.call(self._caller) as engine:
            if query.tokens is None and (scale := _CONTEXT_SIZES.get(self._options.search_context_size or "")):
                query = replace(query, tokens=max(MIN_TOKENS, int(engine.config.settings.tokens * scale)))
            outcome = await engine.search(query)
            providers = (engine.chain.built.get(each.provider) for each in outcome.attempts if each.status == "ok")
            return Answer(
                engine.render(outcome, query.tokens),
                failed=outcome.error is not None,
                sources=[Source(each.url, each.title) for each in outcome.results],
                results=outcome.results,
                may_store=all(provider.terms.may_cache for provider in providers if provider),
            )

    def _within_filters(self, asked: tuple[Rule, ...]) -> tuple[Rule, ...]:
        """The domains that both the model and the client allow."""
        if not (asked and self._allowed):
            return asked or self._allowed
        both = [rule for rule in asked if any(each.covers(start_of(rule)) for each in self._allowed)]
        both += [rule for rule in self._allowed if any(each.covers(start_of(rule)) for each in asked)]
        if not both:
            raise UsageError(f"Only these domains may be searched: {', '.join(map(str, self._allowed))}.")
        return tuple(dict.fromkeys(both))

    async def _read(self, requests: list[ReadRequest]) -> Answer:
        if self._options.external_web_access is False:
            requests = [replace(each, url=self._as_returned(each.url)) for each in requests]
        async with self._service.call(self._caller) as engine:
            pages = await engine.read_all(requests)
        read = [(request, page) for request, page in zip(requests, pages, strict=True) if not page.error]
        sources = [Source(url, page.title) for request, page in read for url in (page.url, request.url)]
        sources += [Source(each.url, each.title) for page in pages for each in page.elsewhere]
        return Answer(render_pages(pages), failed=not read, sources=sources)

    def _as_returned(self, url: str) -> str:
        """The address as a search gave it, with the model's fragment. Another spelling could carry data out."""
        if (source := self._sources.get(url)) is None:
            raise UsageError(
                f"Live web access is off, so only pages that web_search returned can be read, and {quoted(url)} is "
                "not one. Search for it first."
            )
        _, mark, fragment = url.partition("#")
        return source.url.partition("#")[0] + mark + fragment if mark else source.url
