"""Wikipedia's own search: GET https://en.wikipedia.org/w/api.php?action=query&list=search

The `language` setting picks the edition. A result has no address, so one is built from its title.
"""

from urllib.parse import quote

from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.base import Call, Failure, Found, Request, Supports
from webseek.providers.fields import COMMON_LANGUAGES, spellings, without_markup
from webseek.providers.http import HttpProvider, error_body
from webseek.providers.sites.keywords import keywords

_API = "/w/api.php"


class _Article(Struct):
    title: str
    snippet: str = ""
    timestamp: str | None = None  # of its last edit


class _Search(Struct):
    search: list[_Article]


class _Results(Struct):
    query: _Search


class Wikipedia(HttpProvider):
    label = "Wikipedia"
    base_url = "https://en.wikipedia.org"
    needs_key = False
    keyless = True
    latency = 0.7
    supports = Supports(languages=spellings(f"{COMMON_LANGUAGES} zh", {"nb": "no"}), keywords=True)
    paid = False
    cost = "free; 10 a minute"
    verified = "a recorded reply"

    async def search(self, query: Query, call: Call) -> Found:
        request = self.request(query)
        reply = await call.send(request)
        self.check(reply)
        if dig(error_body(reply), "error", "code"):  # its errors come with HTTP 200
            raise Failure("unavailable", "its search reported an error")
        wiki = request.url.partition(_API)[0]
        return Found([_hit(wiki, each) for each in reply.decode(_Results).query.search])

    def request(self, query: Query) -> Request:
        api = self.endpoint(_API) if self.settings.url else f"https://{query.language or 'en'}.wikipedia.org{_API}"
        search = {"list": "search", "srsearch": keywords(query.text), "srlimit": query.count}
        return Request("GET", api, params={"action": "query", "format": "json", **search})


def _hit(wiki: str, article: _Article) -> Hit:
    path = quote(article.title.replace(" ", "_"), safe="/:(),")
    return Hit(f"{wiki}/wiki/{path}", article.title, without_markup(article.snippet), article.timestamp)
