"""GitHub's issues, where a library's known bugs and their workarounds are: GET https://api.github.com/search/issues

A query may hold 256 characters and five of AND, OR and NOT (GitHub's REST docs, "Search"). A token is optional.
"""

import re
import time
from collections.abc import Sequence

from msgspec import Struct

from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core.model import Hit, Query
from webseek.providers.base import Failure, Found, Reply, Request, Supports
from webseek.providers.fields import start_date
from webseek.providers.http import HttpProvider, retry_after, seconds
from webseek.providers.sites.keywords import keywords


class _Issue(Struct):
    html_url: str = ""
    title: str = ""
    body: str = ""
    state: str = ""
    created_at: str | None = None

    def hit(self) -> Hit:
        title = f"{self.title} ({self.state})" if self.title and self.state else self.title
        return Hit(self.html_url, title, published=self.created_at, text=self.body)


class _Results(Struct):
    items: list[_Issue]
    incomplete_results: bool = False


class GitHub(HttpProvider):
    label = "GitHub"
    base_url = "https://api.github.com"
    needs_key = False
    latency = 1.0
    supports = Supports(domains="fields", since=True, keywords=True)
    paid = False
    cost = "free; 10 a minute, 30 with a token"
    verified = "docs, a recorded reply"

    def __init__(self, name: str, settings: ProviderSettings, keys: Keys, variables: Sequence[str] = ()) -> None:
        super().__init__(name, settings, keys, variables)
        self.keyless = not self.key

    def request(self, query: Query) -> Request:
        words = re.sub(r"\b(AND|OR|NOT)\b", lambda operator: operator[0].lower(), keywords(query.text))
        terms = [
            words,
            "" if re.search(r"\b(is|type):(issue|pr|pull-request)\b", words) else "is:issue",
            "is:public" if self.key else "",  # a token also sees private repositories, which a web search must not
            _scope(query),
            f"updated:>={start_date(query)}" if query.since else "",
        ]
        headers = {**self.bearer(), "Accept": "application/vnd.github+json"}
        params = {"q": " ".join(filter(None, terms)), "per_page": query.count}
        return Request("GET", self.endpoint("/search/issues"), headers, params)

    def parse(self, reply: Reply) -> Found:
        if reply.status in (403, 429):
            check_limits(reply)
        self.check(reply)
        results = reply.decode(_Results)
        if results.incomplete_results and not results.items:
            raise Failure("unavailable", "its search ran out of time", retry_after=1)
        return Found([each.hit() for each in results.items])


def check_limits(reply: Reply) -> None:
    """Raise the wait that a reply asks for. To carry on risks a ban (GitHub's REST docs, "Rate limits")."""
    if reply.headers.get("x-ratelimit-remaining") == "0":
        reset = seconds(reply.headers.get("x-ratelimit-reset"))
        raise Failure("rate_limited", retry_after=retry_after(reply) or (reset and reset - time.time()) or 60)
    if reply.status == 429 or (reply.status == 403 and "rate limit" in str(reply.peek("message"))):
        # A secondary limit covers the whole API: this provider, and the readers' `core`.
        raise Failure("rate_limited", retry_after=retry_after(reply) or 60, binds=("", "core"))


def _scope(query: Query) -> str:
    """A lone rule such as github.com/org or github.com/org/repo, as a qualifier."""
    paths = [rule.path for rule in query.allowed if rule.host == "github.com"]
    place = re.match(r"/([\w-]+)(/[\w.-]+)?", paths[0], re.ASCII) if len(paths) == 1 else None
    if place is None:
        return ""
    return f"repo:{place[1]}{place[2]}" if place[2] else f"user:{place[1]}"
