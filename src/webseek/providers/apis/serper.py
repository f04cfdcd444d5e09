"""Google through Serper."""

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
    organic: list[_Result]


class Serper(HttpProvider):
    label = "Serper"
    base_url = "https://google.serper.dev"
    supports = Supports(domains="site", since=True, max_count=10, max_words=32, languages=GOOGLE_LANGUAGES)
    cost = "$1 per 1,000; the first 2,500 free"
    verified = "recorded replies, quoted refusals"

    def request(self, query: Query) -> Request:
        body = {
            "q": query.text,
            "num": query.count,
            "gl": query.country,
            "hl": query.language,
            "tbs": google_recency(query),
        }
        return Request("POST", self.endpoint("/search"), {"X-API-KEY": self.key}, json=body)

    def parse(self, reply: Reply) -> Found:
        said = str(reply.peek("message")).lower() if reply.status == 400 else ""
        if "not enough credits" in said:
            raise Failure("quota")
        if "not allowed for free accounts" in said:
            raise Failure("bad_request", "its free plan refuses this query; try it without quotes or domain rules")
        self.check(reply)
        results = reply.decode(_Results).organic
        return Found([Hit(each.link, each.title, each.snippet, each.date) for each in results])
