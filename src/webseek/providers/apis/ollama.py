"""Ollama's hosted search: POST https://ollama.com/api/web_search

It needs an account's key, which a local Ollama does not have, and takes no filters (ollama 0.6.5).
"""

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Found, Reply, Request, Supports
from webseek.providers.http import HttpProvider


class _Result(Struct):
    url: str = ""
    title: str = ""
    content: str = ""


class _Results(Struct):
    results: list[_Result]


class Ollama(HttpProvider):
    label = "Ollama"
    base_url = "https://ollama.com"
    latency = 2.0
    timeout = 15.0
    supports = Supports(domains="site_allow", max_count=10)
    cost = "by plan; hourly limit"
    verified = "SDK source, a quoted refusal"

    def request(self, query: Query) -> Request:
        body = {"query": query.text, "max_results": query.count}
        return Request("POST", self.endpoint("/api/web_search"), self.bearer(), json=body)

    def parse(self, reply: Reply) -> Found:
        self.check(reply)
        results = reply.decode(_Results).results
        return Found([Hit(each.url, each.title, text=each.content) for each in results])
