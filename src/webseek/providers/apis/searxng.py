"""A SearXNG or searx instance."""

import re

from msgspec import Struct

from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import without_markup
from webseek.providers.http import HttpProvider

# A word that starts with one of these is a command: `!!g` redirects, `!name` picks an engine, `:fr` a language.
_COMMAND = re.compile(r"(?<!\S)[!?:<]\S+")
_SCRIPTS = {"zh-hans": "zh-cn", "zh-hant": "zh-tw"}  # it knows regions, not scripts


class _Result(Struct, rename="camel"):
    url: str = ""
    title: str = ""
    content: str = ""
    published_date: str | None = None

    def hit(self) -> Hit:
        return Hit(self.url, without_markup(self.title), without_markup(self.content), self.published_date)


class _Results(Struct):
    results: list[_Result]
    unresponsive_engines: list[list[object]] = []


class Searxng(HttpProvider):
    label = "SearXNG"
    needs_key = False
    latency = 0.7
    supports = Supports(domains="site", since=True)
    paid = False
    cost = "your own server"
    verified = "a real searx 1.1, SearXNG's source, a recorded reply"

    def problem(self) -> str | None:
        return super().problem() if self.url else "has no address; set SEARXNG_URL or its `url`"

    def request(self, query: Query) -> Request:
        language, _, region = _SCRIPTS.get(query.language or "", query.language or "").partition("-")
        params = {
            "q": _COMMAND.sub(lambda word: f'"{word[0]}"', query.text),
            "format": "json",
            "time_range": query.since,
            "language": f"{language}-{region.upper()}" if len(region) == 2 else language or None,
        }
        return Request("GET", self.endpoint("/search"), self.bearer(), params)

    def parse(self, reply: Reply) -> Found:
        if reply.status == 403:
            raise Failure("blocked", "it refuses JSON; add `json` under `search.formats` in its settings.yml")
        self.check(reply)
        results = reply.decode(_Results)
        if results.unresponsive_engines and not results.results:
            names = [str(engine[0]) for engine in results.unresponsive_engines[:5] if engine]
            plain = ", ".join(name for name in names if re.fullmatch(r"[\w.]{1,15}( \w{1,10})?", name))
            raise Failure("blocked", f"its engines did not answer: {plain}", retry_after=60)
        return Found([each.hit() for each in results.results])
