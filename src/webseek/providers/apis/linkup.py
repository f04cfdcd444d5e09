"""Linkup's search: POST https://api.linkup.so/v1/search

It takes no country. Finding nothing can be a 400, and an empty account a 429 (linkup-sdk 0.24).
"""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import domain_fields, start_date
from webseek.providers.http import HttpProvider


class _Result(Struct):
    url: str = ""
    name: str = ""
    content: str = ""


class _Results(Struct):
    results: list[_Result]


class Linkup(HttpProvider):
    label = "Linkup"
    base_url = "https://api.linkup.so"
    supports = Supports(domains="fields", since=True)
    cost = "about $6 per 1,000"
    verified = "SDK source"

    def request(self, query: Query) -> Request:
        body = {
            "q": query.text,
            "depth": "fast",
            "outputType": "searchResults",
            "maxResults": query.count,
            "fromDate": start_date(query),
            **domain_fields(query, "includeDomains", "excludeDomains"),
        }
        return Request("POST", self.endpoint("/v1/search"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        match reply.status != 200 and reply.peek("error", "code"):
            case "SEARCH_QUERY_NO_RESULT":
                return Found([])
            case "INSUFFICIENT_FUNDS_CREDITS" | "EXCEED_BUDGET_LIMIT":
                raise Failure("quota")
            case "IP_NOT_WHITELISTED":
                raise Failure("blocked", "its key does not allow this machine's address; add it in Linkup's settings")
        self.check(reply)
        results = reply.decode(_Results).results
        return Found([Hit(each.url, each.name, text=each.content) for each in results])
