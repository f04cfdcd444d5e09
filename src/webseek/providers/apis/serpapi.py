"""Google through SerpAPI. Its key travels in the URL, which is one reason why no request's URL is ever shown."""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import GOOGLE_LANGUAGES, google_recency
from webseek.providers.http import HttpProvider


class _Result(Struct):
    link: str = ""
    title: str = ""
    snippet: str = ""
    date: str | None = None


class _Results(Struct):
    organic_results: list[_Result] | None = None


class SerpApi(HttpProvider):
    label = "SerpAPI"
    base_url = "https://serpapi.com"
    latency = 3.0
    timeout = 20.0
    supports = Supports(domains="site", since=True, max_count=10, max_words=32, languages=GOOGLE_LANGUAGES)
    cost = "from $5.90 per 1,000; 250 a month free"
    verified = "SDK source, recorded replies"

    def request(self, query: Query) -> Request:
        params = {
            "engine": "google",
            "q": query.text,
            "num": query.count,
            "gl": query.country,
            "hl": query.language,
            "tbs": google_recency(query),
            "api_key": self.key,
        }
        return Request("GET", self.endpoint("/search"), params=params)

    def parse(self, reply: Reply) -> Found:
        if reply.status == 429 and "run out of searches" in str(reply.peek("error")):
            raise Failure("quota")
        self.check(reply)
        results = reply.decode(_Results).organic_results
        # Finding nothing is a "Success" with an `error` string and no list.
        if results is None and reply.peek("search_metadata", "status") != "Success":
            raise Failure("bad_reply")
        return Found([Hit(each.link, each.title, each.snippet, each.date) for each in results or ()])
