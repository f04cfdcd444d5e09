"""Firecrawl's search, with a key or without: POST https://api.firecrawl.dev/v2/search

A search never asks it to scrape, which would bill every page. Its domain lists take bare hosts of two labels or more
(its API reference), so a path or an ending goes into the query as `site:`.
"""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields, google_recency
from webseek.providers.http import HttpProvider, retry_after, seconds


class _Result(Struct):
    url: str = ""
    title: str = ""
    description: str = ""
    markdown: str = ""

    def hit(self) -> Hit:
        return Hit(self.url, self.title, self.description, text=self.markdown, whole=bool(self.markdown))


class _Sections(Struct):
    web: list[_Result] = []


class _Results(Struct):
    data: _Sections


class Firecrawl(HttpProvider):
    label = "Firecrawl"
    base_url = "https://api.firecrawl.dev"
    latency = 2.5
    timeout = 15.0
    supports = Supports(domains="fields", since=True, max_chars=500)
    cost = "2 credits per 10 results; 1,000 credits free"
    verified = "SDK source, docs, recorded replies"

    def request(self, query: Query) -> Request:
        sites = " OR ".join(f"site:{rule}" for rule in query.allowed)
        scoped = f"{query.text} ({sites})" if len(query.allowed) > 1 else f"{query.text} {sites}"
        needs_terms = any(rule.path or "." not in rule.host for rule in query.allowed)
        by_terms = needs_terms and len(scoped) <= self.supports.max_chars
        body = {
            "query": scoped if by_terms else query.text,
            "limit": query.count,
            "tbs": google_recency(query),
            "country": query.country and query.country.upper(),
            **({} if by_terms else domain_fields(query, "includeDomains", "excludeDomains")),
        }
        return Request("POST", self.endpoint("/v2/search"), self.bearer(), json=body)

    def check(self, reply: Reply) -> None:
        if reply.status == 429:
            wait = retry_after(reply) or seconds(reply.peek("retry_after_seconds"))
            spent = reply.peek("reason") in ("credits", "requests")  # the two daily caps, as in firecrawl-mcp 3.26.0
            raise Failure("quota" if spent else "rate_limited", retry_after=wait)
        super().check(reply)

    def parse(self, reply: Reply) -> Found:
        self.check(reply)
        return Found([each.hit() for each in reply.decode(_Results).data.web])


class FirecrawlKeyless(Firecrawl):
    needs_key = False
    keyless = True
    paid = False
    cost = "free; daily cap unpublished"
    verified = "docs, quoted refusals"
