"""Perplexity's Search API, which involves no model: POST https://api.perplexity.ai/search

One list of at most 20 domains either allows or, with `-` before each, denies (perplexityai 0.46).
"""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields
from webseek.providers.http import HttpProvider


class _Result(Struct):
    url: str = ""
    title: str = ""
    snippet: str = ""
    date: str | None = None


class _Results(Struct):
    results: list[_Result]


class Perplexity(HttpProvider):
    label = "Perplexity"
    base_url = "https://api.perplexity.ai"
    supports = Supports(domains="fields", since=True)
    cost = "$5 per 1,000"
    verified = "SDK source, a recorded and a quoted refusal"

    def request(self, query: Query) -> Request:
        hosts = domain_fields(query, "allow", "deny", most=20)
        body = {
            "query": query.text,
            "max_results": query.count,
            "search_context_size": "medium",  # the default is the most expensive
            "search_recency_filter": query.since,
            "search_domain_filter": hosts.get("allow") or [f"-{host}" for host in hosts.get("deny", ())] or None,
            "country": query.country and query.country.upper(),
        }
        return Request("POST", self.endpoint("/search"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        if reply.status != 200 and reply.peek("error", "type") == "insufficient_quota":  # sent with HTTP 401
            raise Failure("quota")
        self.check(reply)
        results = reply.decode(_Results).results
        return Found([Hit(each.url, each.title, "", each.date, each.snippet) for each in results])
