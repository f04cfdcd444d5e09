"""A team's `webseek serve`, which holds the keys and runs the chain: POST <url>/v1/search

Members that are not set are left out, since an older server refuses names that it does not know.
"""

import os

from msgspec import Struct
from msgspec.structs import replace

from webseek.core import limits
from webseek.core.model import Hit, Query, ReadRequest
from webseek.core.policy import ANY_SITE, DOCS_ONLY, NAMED_BY_RESULTS
from webseek.providers.base import Call, Failure, Found, Reply, Request, Supports
from webseek.providers.http import HttpProvider, retry_after
from webseek.providers.source import Terms

CAUSE_HEADER = "x-webseek-cause"  # distinguishes errors that share an HTTP status
SENDER_HEADER = "x-webseek-sender"
SITES_HEADER = "x-webseek-sites"  # narrows the sites that the server searches directly for this call
SITE_ACCESS = {"any": ANY_SITE, "results": NAMED_BY_RESULTS, "docs": DOCS_ONLY}
THIS_PROCESS = os.urandom(8).hex()  # lets a server detect that it is its own provider
_CAUSES = {
    "loop": "it is this very server; take it out of the server's own settings",
    "disabled": "search is switched off on the server",
    "settings": "the server's settings are wrong; tell its admin",
    "busy": "the server is overloaded",
    "providers": "none of the server's providers answered",
}


class _Result(Struct):
    url: str = ""
    title: str = ""
    snippet: str = ""
    published: str | None = None
    provider: str = ""


class _Outcome(Struct):
    results: list[_Result]
    answer: str | None = None
    cached: bool = False
    notes: list[str] = []


class _Page(Struct):
    elsewhere: list[_Result] = []
    notes: list[str] = []


class _Pages(Struct):
    pages: list[_Page]


def _server_reads_pages(query: Query) -> bool:
    """Whether the server should read the pages. It cannot apply the caller's fetch rules, so with any we read them."""
    return query.read and not query.caller.policy.restricts


class TeamServer(HttpProvider):
    label = "your team's webseek server"
    needs_key = False  # a server on loopback may need no API token
    latency = 3.0
    timeout = 45.0  # it runs a whole chain
    supports = Supports(
        domains="fields",
        filters_exactly=True,
        since=True,
        max_chars=limits.MAX_QUERY_CHARS,
        max_words=limits.MAX_QUERY_CHARS,
    )
    terms = Terms(may_cache=False)  # the server caches what its own providers allow
    paid = False
    cost = "your own server"
    verified = "a real webseek server"

    def problem(self) -> str | None:
        return super().problem() if self.url else "has no address; run `webseek setup --server URL`"

    def request(self, query: Query) -> Request:
        allowed = [rule.in_full for rule in query.allowed]
        sites = next((name for name, access in SITE_ACCESS.items() if access == query.caller.sites), "docs")
        arguments = {
            "query": query.text,
            # Rules past the server's limit are still enforced here, as all of them are.
            "allowed_domains": allowed if len(allowed) <= limits.MAX_DOMAINS else [],
            "blocked_domains": list(map(str, query.blocked[: limits.MAX_DOMAINS])),
            "count": query.count,
            "since": query.since,
            "read": _server_reads_pages(query),
            "tokens": query.tokens,
            "country": query.country,
            "language": query.language,
            "cache": None if query.cache else False,
        }
        headers = {SENDER_HEADER: THIS_PROCESS, SITES_HEADER: sites, **self.bearer()}
        return Request("POST", self.endpoint("/v1/search"), headers, json=arguments)

    def parse(self, reply: Reply) -> Found:
        cause = reply.headers.get(CAUSE_HEADER, "")
        if cause == "quota":
            raise Failure("quota", "this client's monthly limit is reached; ask the server's admin", retry_after(reply))
        if cause in _CAUSES:
            raise Failure("rate_limited" if reply.status == 429 else "unavailable", _CAUSES[cause], retry_after(reply))
        self.check(reply)
        outcome = reply.decode(_Outcome)
        web = [each for each in outcome.results if not each.url.startswith("file:")]  # its files are not readable here
        hits = [Hit(each.url, each.title, each.snippet, each.published, provider=each.provider) for each in web]
        return Found(hits, outcome.answer, notes=outcome.notes, cached=outcome.cached)

    async def search(self, query: Query, call: Call) -> Found:
        found = await super().search(query, call)
        if not _server_reads_pages(query):
            return found
        # The server chose these passages from the whole pages, so this machine must not fetch them again.
        return replace(found, hits=[replace(hit, text=hit.snippet or hit.title, whole=True) for hit in found.hits])

    async def elsewhere(self, read: ReadRequest, call: Call) -> Found:
        """The passages from other pages that the server adds to this read. No provider is asked."""
        arguments = {
            "url": read.url,
            "about": read.about,
            "tokens": read.tokens,
            "cache": None if read.cache else False,
        }
        reply = await call.send(Request("POST", self.endpoint("/v1/read"), self.bearer(), json=arguments))
        if reply.status == 422:  # the server could not read the page
            return Found([])
        self.check(reply)
        pages = [page for page in reply.decode(_Pages).pages if page.elsewhere]
        hits = [
            Hit(each.url, each.title, each.snippet, text=each.snippet, whole=True, provider=each.provider)
            for page in pages
            for each in page.elsewhere
        ]
        # Its other notes are about its own copy of the page.
        return Found(hits, notes=[note for page in pages for note in page.notes if " searched" in note])
