"""Firecrawl's search, with a key or without. It is never asked to scrape, which would bill every page."""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields, google_recency
from webseek.providers.http import HttpProvider, retry_after, seconds


class _Result(Struct):
    url: str | None = None
    title: str | None = None
    description: str | None = None
    markdown: str | None = None


class _Sections(Struct):
    web: list[_Result] | None = None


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
        body = {
            "query": query.text,
            "limit": query.count,
            "tbs": google_recency(query),
            "country": query.country and query.country.upper(),
            **domain_fields(query, "includeDomains", "excludeDomains"),
        }
        return Request("POST", self.endpoint("/v2/search"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        if reply.status == 429:
            wait = retry_after(reply) or seconds(reply.peek("retry_after_seconds"))
            raise Failure("quota" if reply.peek("reason") == "credits" else "rate_limited", retry_after=wait)
        self.check(reply)
        results = reply.decode(_Results).data.web or []
        return Found(
            [
                Hit(each.url or "", each.title or "", each.description or "", text=each.markdown or "")
                for each in results
            ]
        )


class FirecrawlKeyless(Firecrawl):
    needs_key = False
    keyless = True
    paid = False
    cost = "free; daily cap unpublished"
    verified = "docs, quoted refusals"
