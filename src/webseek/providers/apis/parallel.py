"""Parallel's Search API, and its keyless MCP endpoint. Both return long excerpts of each page."""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.core.text import shorten
from webseek.providers.base import Call, Found, Reply, Request, Supports
from webseek.providers.decoding import convert, decode
from webseek.providers.fields import domain_fields, start_date
from webseek.providers.http import HttpProvider
from webseek.providers.mcp.hosted import HostedMcpProvider

_KEYWORD_CHARS = 200


class _Result(Struct):
    url: str = ""
    title: str = ""
    publish_date: str | None = None
    excerpts: list[str] | None = None


class _Results(Struct):
    results: list[_Result]

    def found(self) -> Found:
        return Found(
            [
                Hit(each.url, each.title, published=each.publish_date, text="\n\n".join(each.excerpts or ()))
                for each in self.results
            ]
        )


class Parallel(HttpProvider):
    label = "Parallel"
    base_url = "https://api.parallel.ai"
    rate = 10
    supports = Supports(domains="fields", since=True, max_chars=4_000)
    cost = "$1 per 1,000"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        domains = domain_fields(query, "include_domains", "exclude_domains", paths=True, ending=".")
        policy = {**domains, "after_date": start_date(query)}
        body = {
            "objective": query.text,
            "search_queries": [shorten(query.text, _KEYWORD_CHARS, "")],
            "mode": "fast",  # the default is the slowest, at five times the price
            "advanced_settings": {"max_results": query.count, "location": query.country, "source_policy": policy},
        }
        return Request("POST", self.endpoint("/v1/search"), {"x-api-key": self.key}, json=body)

    def parse(self, reply: Reply) -> Found:
        self.check(reply)
        return reply.decode(_Results).found()


class ParallelKeyless(HostedMcpProvider):
    label = "Parallel"
    base_url = "https://search.parallel.ai"
    supports = Supports(domains="site_allow", max_chars=_KEYWORD_CHARS)
    cost = "free; limit unpublished"
    verified = "docs, recorded replies"

    async def search(self, query: Query, call: Call) -> Found:
        # The free limit is counted by session_id. It stays the same, so that we do not get round the limit.
        arguments = {"objective": query.text, "search_queries": [query.text], "session_id": call.session}
        return self.parse(await call.send(self.tool_call("web_search", arguments)))

    def parse(self, reply: Reply) -> Found:
        result = self.tool_result(reply)
        return convert(result.structured or decode(result.text, object), _Results).found()
