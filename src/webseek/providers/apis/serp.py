"""Google's results through two resellers: GET https://serpapi.com/search and POST https://google.serper.dev/search

Both take Google's own parameters. SerpAPI's key travels in the URL (serpapi 1.2), which is one reason why no request's
URL is ever shown. Both report an empty account in words alone, which are quoted from public bug reports.
"""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import GOOGLE_LANGUAGES, google_recency
from webseek.providers.http import HttpProvider

_SUPPORTS = Supports(domains="site", since=True, max_count=10, max_words=32, languages=GOOGLE_LANGUAGES)


class _Result(Struct):
    link: str = ""
    title: str = ""
    snippet: str = ""
    date: str | None = None

    def hit(self) -> Hit:
        return Hit(self.link, self.title, self.snippet, self.date)


class _SerpApiResults(Struct):
    organic_results: list[_Result] | None = None


class _SerperResults(Struct):
    organic: list[_Result]


def _parameters(query: Query) -> dict[str, object]:
    return {
        "q": query.text,
        "num": query.count,
        "gl": query.country,
        "hl": query.language,
        "tbs": google_recency(query),
    }


class SerpApi(HttpProvider):
    label = "SerpAPI"
    base_url = "https://serpapi.com"
    latency = 3.0
    timeout = 20.0
    supports = _SUPPORTS
    cost = "from $5.90 per 1,000; 250 a month free"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        params = {"engine": "google", **_parameters(query), "api_key": self.key}
        return Request("GET", self.endpoint("/search"), params=params)

    def parse(self, reply: Reply) -> Found:
        if reply.status == 429 and "run out of searches" in str(reply.peek("error")):
            raise Failure("quota")
        self.check(reply)
        results = reply.decode(_SerpApiResults).organic_results
        # Finding nothing is a "Success" with an `error` string and no list.
        if results is None and reply.peek("search_metadata", "status") != "Success":
            raise Failure("bad_reply")
        return Found([each.hit() for each in results or ()])


class Serper(HttpProvider):
    label = "Serper"
    base_url = "https://google.serper.dev"
    supports = _SUPPORTS
    cost = "$1 per 1,000; the first 2,500 free"
    verified = "recorded replies, quoted refusals"

    def request(self, query: Query) -> Request:
        return Request("POST", self.endpoint("/search"), {"X-API-KEY": self.key}, json=_parameters(query))

    def parse(self, reply: Reply) -> Found:
        said = str(reply.peek("message")).lower() if reply.status == 400 else ""
        if "not enough credits" in said:
            raise Failure("quota")
        if "not allowed for free accounts" in said:
            raise Failure("bad_request", "its free plan refuses this query; try it without quotes or domain rules")
        self.check(reply)
        results = reply.decode(_SerperResults).organic
        return Found([each.hit() for each in results])
