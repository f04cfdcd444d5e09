"""Jina's search: GET https://s.jina.ai/

It has no filter by date, and reports finding nothing as an error. Both are as in its server's source, jina-ai/reader.
"""

from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.base import Found, Reply, Request, Supports
from webseek.providers.fields import GOOGLE_LANGUAGES
from webseek.providers.http import HttpProvider, error_body


class _Result(Struct):
    url: str = ""
    title: str = ""
    description: str = ""
    date: str | None = None
    content: str = ""

    def hit(self) -> Hit:
        return Hit(self.url, self.title, self.description, self.date, self.content, whole=bool(self.content))


class _Results(Struct):
    data: list[_Result]


class Jina(HttpProvider):
    label = "Jina"
    base_url = "https://s.jina.ai"
    latency = 2.5
    timeout = 15.0
    # Its `site` parameter only adds the same terms to the query.
    supports = Supports(domains="site", languages=GOOGLE_LANGUAGES)
    cost = "10,000 tokens per 10 results"
    verified = "server source, quoted refusals"

    def request(self, query: Query) -> Request:
        headers = {**self.bearer(), "X-Respond-With": "no-content"}  # or it fetches and bills every page
        params = {"q": query.text, "count": query.count, "gl": query.country, "hl": query.language}
        return Request("GET", self.endpoint("/"), headers, params)

    def parse(self, reply: Reply) -> Found:
        if str(dig(error_body(reply), "message")).startswith("No search results available"):  # sent with HTTP 422
            return Found([])
        self.check(reply)
        return Found([each.hit() for each in reply.decode(_Results).data])
