"""Brave's web search: GET https://api.search.brave.com/res/v1/web/search

It has no field for domains, and its terms forbid storing results. Its limits and spellings are those that
brave-search-mcp-server 2.1.4 checks. A wrong key is a 422, as recorded replies show.
"""

from typing import Literal

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import spellings, without_markup
from webseek.providers.http import HttpProvider, retry_after, seconds
from webseek.providers.source import Terms

_COUNTRIES = (
    "ar at au be br ca ch cl cn de dk es fi fr gb hk id in it jp kr mx my nl no nz ph pl pt ru sa se tr tw us za"
)
_LANGUAGES = (
    "ar bg bn ca cs da de en en-gb es et eu fi fr gl gu he hi hr hu is it kn ko lt lv ml mr ms nb nl pa pl "
    "pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant"
)
_OWN_SPELLINGS = {"ja": "jp", "no": "nb", "pt": "pt-br", "zh": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant"}


class _Result(Struct):
    url: str = ""
    title: str = ""
    description: str = ""
    page_age: str | None = None
    extra_snippets: list[str] | None = None

    def hit(self) -> Hit:
        snippet = without_markup(self.description)
        text = "\n\n".join([snippet, *map(without_markup, self.extra_snippets)]) if self.extra_snippets else ""
        return Hit(self.url, without_markup(self.title), snippet, self.page_age, text)


class _Web(Struct):
    results: list[_Result] = []


class _Results(Struct):
    type: Literal["search"] | None = None
    web: _Web | None = None  # absent when nothing is found


class Brave(HttpProvider):
    label = "Brave"
    base_url = "https://api.search.brave.com"
    latency = 1.0
    rate = 1  # the oldest free plan; the first reply states the key's own rate
    supports = Supports(
        domains="site",
        since=True,
        max_chars=400,
        max_words=50,
        countries=spellings(_COUNTRIES, upper=True),
        languages=spellings(_LANGUAGES, _OWN_SPELLINGS),
    )
    terms = Terms(may_cache=False)
    cost = "$5 per 1,000; $5 a month free"
    verified = "its MCP server's source, recorded replies"

    def request(self, query: Query) -> Request:
        params = {
            "q": query.text,
            "count": query.count,
            "country": query.country,
            "search_lang": query.language,
            "freshness": query.since and f"p{query.since[0]}",
            "extra_snippets": True,
            "text_decorations": False,
            "result_filter": "web",
        }
        return Request("GET", self.endpoint("/res/v1/web/search"), {"X-Subscription-Token": self.key}, params)

    def parse(self, reply: Reply) -> Found:
        if reply.status != 200:
            code = reply.peek("error", "code")
            if code == "SUBSCRIPTION_TOKEN_INVALID" or reply.peek("error", "meta", "errors", 0, "loc", 0) == "header":
                raise Failure("auth")
            if code == "QUOTA_LIMITED":
                raise Failure("quota", retry_after=_header(reply, "reset", 1))
            if code == "RATE_LIMITED":
                raise Failure("rate_limited", retry_after=retry_after(reply) or _header(reply, "reset", 0) or 1)
        self.check(reply)
        results = reply.decode(_Results)
        if not (results.type or results.web):
            raise Failure("bad_reply")
        return Found([each.hit() for each in (results.web or _Web()).results], rate=_header(reply, "limit", 0))


def _header(reply: Reply, name: str, window: int) -> float | None:
    """One figure of a rate-limit header, which is the pair "per second, per month"."""
    figures = reply.headers.get(f"x-ratelimit-{name}", "").split(",")
    return seconds(figures[window]) if window < len(figures) else None
