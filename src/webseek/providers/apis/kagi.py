"""Kagi's search, version 1: POST https://kagi.com/api/v1/search

Domain rules and the country travel in a lens, as in its own client, kagimcp. A wrong key is a 400.
"""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields, start_date, without_markup
from webseek.providers.http import HttpProvider


class _Result(Struct):
    url: str = ""
    title: str = ""
    snippet: str = ""
    time: str | None = None

    def hit(self) -> Hit:
        return Hit(self.url, without_markup(self.title), without_markup(self.snippet), self.time)


class _Sections(Struct):
    search: list[_Result] | None = None


class _Results(Struct):
    data: _Sections


class Kagi(HttpProvider):
    label = "Kagi"
    base_url = "https://kagi.com"
    latency = 2.0
    supports = Supports(domains="fields", since=True)
    cost = "$12 per 1,000"
    verified = "SDK source"

    def request(self, query: Query) -> Request:
        # A lens takes any country, where `filters.region` takes only some.
        region = {"search_region": query.country.upper()} if query.country else {}
        body = {
            "query": query.text,
            "limit": query.count,
            "filters": query.since and {"after": start_date(query)},
            "lens": {**domain_fields(query, "sites_included", "sites_excluded"), **region} or None,
        }
        return Request("POST", self.endpoint("/api/v1/search"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        # Its specification names the list `error`, and its own client reads `errors`.
        if reply.status == 400 and "general.invalid_token" in [reply.peek(at, 0, "code") for at in ("errors", "error")]:
            raise Failure("auth")
        self.check(reply)
        return Found([each.hit() for each in reply.decode(_Results).data.search or ()])
