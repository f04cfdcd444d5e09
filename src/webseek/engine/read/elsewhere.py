"""Passages from other pages of a site, for a question that was put to the wrong page."""

import asyncio
import re
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.model import Hit, Page, ReadRequest, Result
from webseek.core.policy import DOCS_ONLY
from webseek.core.text import count_tokens, one_line
from webseek.core.urls import Address
from webseek.engine.render import render_page
from webseek.engine.resources import Resources
from webseek.engine.search.hits import filter_hits
from webseek.engine.search.targets import SITE, SiteTarget, in_docs
from webseek.extract import parsing
from webseek.fetch.listings import docs_root
from webseek.fetch.page import FetchedPage
from webseek.fetch.site_cache import SiteCache

MAX_READ_PAGES = 8  # of one site, that are kept in mind for its next search

_COUNT = 6
_LEAST_TOKENS = 150
_WAIT_SECONDS = 10.0  # when the page itself has no answer
_NOT_SEARCHED = "The site's other pages were not searched, since it is a private host that is not in `docs`."
_HOME_PATH = re.compile(r"(?:/[a-z]{2}(?:-[A-Za-z]{2})?)?(?:/(?:v?[\d.]+|latest|stable))?/?|.*/index\.html?")


class Elsewhere:
    """The rest of one page's site. It is searched at most once, however often the page's part is selected."""

    def __init__(self, request: ReadRequest, address: Address, resources: Resources, may_search: bool) -> None:
        self._may_search = may_search
        self._request = request
        self._address = address
        self._resources = resources
        self._found: tuple[list[Hit], list[str]] | None = None

    @classmethod
    async def of(cls, request: ReadRequest, fetched: FetchedPage, resources: Resources) -> "Elsewhere | None":
        """The rest of the site, if this read may look there. The page is noted for later searches of its site."""
        config, address = resources.config, urls.parse(fetched.url)
        if address is None or fetched.document.verbatim or address.path.lower().endswith(".pdf"):
            return None
        is_listed = request.caller.trusted and in_docs(address, config)
        if not (is_listed or (config.settings.search_sites and request.caller.sites != DOCS_ONLY)):
            return None
        if request.cache and fetched.storable and not fetched.reader:
            await _note_read(SiteCache(resources.state, request.caller, config.settings.cache_ttl), address)
        is_whole_page = not (request.offset or request.find or address.fragment)
        is_thread = bool(fetched.reader) and address.site != "github.com" and not fetched.rendered
        if request.about.strip() and is_whole_page and not is_thread:
            return cls(request, address, resources, may_search=is_listed or not fetched.private)
        return None

    @property
    def is_home_page(self) -> bool:
        path = self._address.path
        if self._address.site == "github.com":
            return path.strip("/").count("/") == 1
        return bool(_HOME_PATH.fullmatch(path)) or docs_root(f"{path}/") == path.rstrip("/")

    async def has_matches(self, deadline: Deadline, *, is_patient: bool) -> bool:
        """Search the site, and return whether other pages match. Unless `is_patient`, the wait is brief."""
        if not self._may_search:
            return False
        from webseek.engine.search.sites import WAIT_SECONDS

        if self._found is None:
            seconds = _WAIT_SECONDS if is_patient else WAIT_SECONDS
            is_listed = self._request.caller.trusted and in_docs(self._address, self._resources.config)
            if self._resources.chain.has_team_server and not is_listed:
                hits, notes = await self._ask_server(deadline.within(seconds))
            else:
                hits, notes = await self._search(is_listed, deadline, seconds)
            others = [hit for hit in hits if urls.page_key(hit.url) != urls.page_key(self._address.url)]
            self._found = others[:_COUNT], notes
        return bool(self._found[0])

    def explained(self, page: Page, tokens: int) -> Page:
        """`page`, saying so if its site may not be searched and `tokens` has room for that."""
        noted = replace(page, notes=[*page.notes, _NOT_SEARCHED])
        return page if self._may_search or count_tokens(render_page(noted)) > tokens else noted

    @staticmethod
    def has_room(page: Page, tokens: int) -> bool:
        return tokens - count_tokens(render_page(page)) >= _LEAST_TOKENS

    async def added_to(self, page: Page, tokens: int) -> Page:
        """`page` with the other pages' best passages, in the room that it leaves of `tokens`."""
        from webseek.retrieval.select import fit

        hits, notes = self._found or ([], [])
        noted = replace(page, notes=[*page.notes, *notes])
        if not (hits and self.has_room(noted, tokens)):
            return page
        work = partial(fit, self._request.about, hits, tokens - count_tokens(render_page(noted)))
        chosen = await parsing.off_the_loop(work, sum(len(hit.text) for hit in hits))
        results = [Result(hit.title, hit.url, hit.snippet, None, hit.provider) for hit in chosen if hit.snippet]
        while results and count_tokens(render_page(replace(noted, elsewhere=results))) > tokens:
            results.pop()
        return replace(noted, elsewhere=results) if results else page

    async def _search(self, is_listed: bool, deadline: Deadline, seconds: float) -> tuple[list[Hit], list[str]]:
        from webseek.engine.search.sites import SiteContext, SiteSearches

        request, resources = self._request, self._resources
        domains = resources.config.domains
        context = SiteContext(request.about, 2 * _COUNT, request.caller, domains, request.cache, resources, deadline)
        searches = SiteSearches(context)
        searches.start([SiteTarget(self._address, is_listed, within_root=True)])
        if not searches:
            return [], []
        try:
            found = await searches.findings(seconds)
        except asyncio.CancelledError:
            searches.cancel()
            raise
        return found.hits, found.notes

    async def _ask_server(self, deadline: Deadline) -> tuple[list[Hit], list[str]]:
        """Have the team's server search the site. If it fails, the page itself is the whole answer."""
        from webseek.engine.source_call import metered
        from webseek.engine.state.pacing import Skipped
        from webseek.providers.base import Failure
        from webseek.providers.team import TeamServer

        request, resources = self._request, self._resources
        config, masker = resources.config, resources.config.masker
        server = next((each for each in resources.chain.asked if isinstance(each, TeamServer)), None)
        if server is None or request.caller.policy.restricts:  # the server cannot apply this caller's fetch rules
            return [], []
        url = self._address._replace(query="").url  # a query string may hold a signature or a token
        asked = replace(
            request, url=url, about=masker.query(request.about), tokens=config.settings.reply_tokens(request.tokens)
        )
        with suppress(Failure, Skipped, TimeoutError):
            async with asyncio.timeout(deadline.left()), metered(server, resources) as call:
                found = await server.elsewhere(asked, call)
            hits = filter_hits(found.hits, SITE, config.domains, masker).hits
            return hits, [masker.known(one_line(note)) for note in found.notes]
        return [], []


async def _note_read(cache: SiteCache, address: Address) -> None:
    url, known = address._replace(fragment="").url, await cache.get("read", address.netloc, list[str]) or []
    if url not in known:
        await cache.put("read", address.netloc, [url, *known][:MAX_READ_PAGES])
