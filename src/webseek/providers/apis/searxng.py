"""A SearXNG or searx instance: GET <url>/search?format=json

The instance must list `json` under `search.formats`. Its limiter, where that is on, takes any program for a bot
(searx/botdetection in its source). Instant answers and infoboxes come ahead of the results, as on its own page.
"""

import re
from urllib.parse import urljoin

from msgspec import Struct

from webseek.core import urls
from webseek.core.data import dig
from webseek.core.masking import shown_url
from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import without_markup
from webseek.providers.http import HttpProvider, retry_after

# A word that starts with one of these is a command: `!!g` redirects, `!name` picks an engine, `:fr` a language
# (searx/query.py).
_COMMAND = re.compile(r"(?<!\S)[!?:<]\S+")
_FORBIDDEN = "HTTP 403; add `json` under `search.formats` in its settings.yml, or check the firewall in front of it"
_LIMITED = "its limiter blocks automated clients; add this machine's address to `pass_ip` in its limiter.toml"
_MOST_BOXES = 2
_SCRIPTS = {"zh-hans": "zh-cn", "zh-hant": "zh-tw"}  # it knows regions, not scripts


class _Result(Struct, rename="camel"):
    url: str = ""
    title: str = ""
    content: str = ""
    published_date: str | None = None

    def hit(self) -> Hit:
        return Hit(self.url, without_markup(self.title), without_markup(self.content), self.published_date)


class _Answer(Struct):
    answer: str = ""
    url: str = ""


class _Link(Struct):
    url: str = ""


class _Fact(Struct):
    label: str
    value: str


class _Infobox(Struct):
    infobox: str = ""  # its title
    id: str = ""  # usually the address of its source
    content: str = ""
    urls: list[_Link] = []
    attributes: list[_Fact] = []

    def hit(self) -> Hit:
        url = next(filter(urls.parse, [self.id, *(link.url for link in self.urls)]), "")
        lines = [without_markup(self.content), *(f"{fact.label}: {fact.value}" for fact in self.attributes)]
        return Hit(url, without_markup(self.infobox), "\n".join(lines).strip())


class _Results(Struct):
    results: list[_Result]
    answers: list[_Answer | str | None] = []  # plain text at searx
    infoboxes: list[_Infobox | None] = []
    unresponsive_engines: list[object] = []  # pairs of a name and a reason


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
        if reply.status == 403:  # the instance and a firewall in front of it both answer with a page
            raise Failure("blocked", _FORBIDDEN, cooldown=False)
        if reply.status == 429:
            raise Failure("rate_limited", _LIMITED, retry_after(reply))
        self.check(reply)
        page = reply.decode(_Results)
        boxes = [*map(self._answer, filter(None, page.answers)), *(box.hit() for box in page.infoboxes if box)]
        hits = [hit for hit in boxes if hit.url and hit.snippet][:_MOST_BOXES] + [each.hit() for each in page.results]
        if page.unresponsive_engines and not hits:  # its other engines may know the next query
            names = [str(dig(engine, 0)) for engine in page.unresponsive_engines[:5]]
            plain = ", ".join(name for name in names if re.fullmatch(r"[\w.]{1,15}( \w{1,10})?", name))
            raise Failure("blocked", f"its engines did not answer: {plain}", cooldown=False)
        return Found(hits)

    def _answer(self, stated: _Answer | str) -> Hit:
        """An instant answer as a hit. One with no source, such as a calculation, has no page to read."""
        answer = _Answer(stated) if isinstance(stated, str) else stated
        text = without_markup(answer.answer)
        if answer.url:
            return Hit(answer.url, "Instant answer", text)
        instance = urljoin(shown_url(self.url), "/")
        return Hit(instance, "Instant answer", text, text=text, whole=True)
