"""Parallel's search: POST https://api.parallel.ai/v1/search, or without a key POST https://search.parallel.ai/mcp

Both return long excerpts of each page, and take the whole query as `objective` beside short `search_queries`. With a
key it takes paths, and endings written `.org` (parallel-web 1.3.7, `SourcePolicy`). The keyless address is frozen in
favour of mcp.parallel.ai. We have recorded replies only from the old one, so the new one is asked once that is gone.
"""

import re

from msgspec import Struct
from msgspec.structs import replace

from webseek.core.model import Hit, Query
from webseek.core.text import shorten
from webseek.providers.base import Call, Found, Reply, Request, Supports
from webseek.providers.decoding import convert, decode
from webseek.providers.fields import domain_fields, start_date
from webseek.providers.http import HttpProvider
from webseek.providers.mcp.hosted import HostedMcpProvider

_OBJECTIVE_CHARS = 5_000
_KEYWORD_CHARS = 200
_SUCCESSOR = "https://mcp.parallel.ai/mcp"
_GONE = (301, 302, 307, 308, 404, 405, 410)


class _Result(Struct):
    url: str = ""
    title: str = ""
    publish_date: str | None = None
    excerpts: list[str] = []

    def hit(self) -> Hit:
        return Hit(self.url, self.title, published=self.publish_date, text="\n\n".join(self.excerpts))


class _Results(Struct):
    results: list[_Result]

    def found(self) -> Found:
        return Found([each.hit() for each in self.results])


def _keywords(text: str) -> str:
    """`text` within the limit of a search query. The `site:` terms at its end are kept, if they leave room."""
    terms = re.search(r" \(?site:\S+( OR site:\S+)*$", text)
    sites = terms[0] if terms and len(terms[0]) <= _KEYWORD_CHARS // 2 else ""
    return shorten(text.removesuffix(sites), _KEYWORD_CHARS - len(sites), "") + sites


class Parallel(HttpProvider):
    label = "Parallel"
    base_url = "https://api.parallel.ai"
    rate = 10
    supports = Supports(domains="fields", since=True, max_chars=_OBJECTIVE_CHARS)
    cost = "$1 per 1,000"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        domains = domain_fields(query, "include_domains", "exclude_domains", paths=True, ending=".")
        policy = {**domains, "after_date": start_date(query)}
        body = {
            "objective": query.text,
            "search_queries": [_keywords(query.text)],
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
    supports = Supports(domains="site_allow", max_chars=_OBJECTIVE_CHARS)
    cost = "free; limit unpublished"
    verified = "docs, recorded replies"
    _has_moved = False

    async def search(self, query: Query, call: Call) -> Found:
        from webseek.system.net import NetworkError

        arguments = {"objective": query.text, "search_queries": [_keywords(query.text)]}
        has_successor = self.url == self.base_url
        if not self._has_moved:
            try:
                # The free limit is counted by session_id. It stays the same, so that we do not get round the limit.
                reply = await call.send(self.tool_call("web_search", {**arguments, "session_id": call.session}))
                if not (has_successor and reply.status in _GONE):
                    return self.parse(reply)
                self._has_moved = True
            except NetworkError as error:  # a retired host may also lose its name or its certificate
                if error.connected or error.timed_out or not has_successor:
                    raise
        return self.parse(await call.send(replace(self.tool_call("web_search", arguments), url=_SUCCESSOR)))

    def parse(self, reply: Reply) -> Found:
        result = self.tool_result(reply)
        return convert(result.structured or decode(result.text, object), _Results).found()
