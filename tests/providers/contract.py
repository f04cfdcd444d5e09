"""How a provider joins the contract test: a `cases_*.py` file in this folder lists `CASES`.

    from providers.contract import KEY, URLS, Case, Setup

    def arrange(situation, stage):
        server = stage.fake(SCRIPTS[situation])
        return Setup({"url": server.url}, {"ACME_API_KEY": KEY})

    CASES = [Case("acme", arrange, without={"quota": "it has no allowance"})]

The test then configures that one provider, searches once through the engine, and checks the attempt's status and
that neither KEY nor PROVIDER_WORDS is in any output or file. Put both into every failing reply.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

KEY = "k-CANARY-0123456789"
PROVIDER_WORDS = "PAY-US-NOW"  # stands for a provider's own error text
QUERY = "widget frobnication"
URLS = ("https://one.example/widgets", "https://two.example/frobnicate")  # what "results" must find, in this order

# Each situation, and the status that the attempt must have.
SITUATIONS = {
    "results": "ok",
    "odd_results": "ok",  # the reply of "results", passed through `with_odd_results`
    "nothing": "empty",
    "bad_key": "auth",
    "quota": "quota",
    "rate_limit": "rate_limited",
    "rate_limit_in_200": "rate_limited",
    "server_error": "unavailable",
    "firewall": "blocked",  # asked only of a case with `http=True`
    "html": "bad_reply",
    "cut_short": "bad_reply",
    "enormous": "bad_reply",
    "wrong_shape": "bad_reply",
    "hang": "timeout",
    "no_search": "no_search",  # asked only of a case with `model=True`
}


@dataclass
class Stage:
    """What a case may build with. All of it is undone when the test ends."""

    fake: Callable  # the `fake` fixture
    folder: Path
    monkeypatch: object
    request: object  # pytest's, for finalizers and other fixtures


@dataclass
class Setup:
    table: dict = field(default_factory=dict)  # [providers.NAME]; for "hang" a short `timeout` is added if it has none
    env: dict = field(default_factory=dict)


@dataclass
class Case:
    kind: str  # its row in the registry
    arrange: Callable[[str, Stage], Setup]
    keyless: bool = False  # the route in registry.KEYLESS
    model: bool = False  # it can answer without searching
    http: bool = False  # a firewall can stand in front of it
    variant: str = ""  # tells apart several cases of one kind, such as "stdio" and "http"
    without: Mapping[str, str] = field(default_factory=dict)  # situations that cannot arise, and why
    statuses: Mapping[str, str] = field(default_factory=dict)  # where the right status is not the usual one
    urls: tuple[str, ...] = URLS  # how the results' URLs end, for a provider that builds its own

    @property
    def id(self):
        return "-".join(filter(None, [self.kind, "keyless" if self.keyless else "", self.variant]))

    @property
    def situations(self):
        applies = {"no_search": self.model, "firewall": self.http}
        return [each for each in SITUATIONS if each not in self.without and applies.get(each, True)]


def with_odd_results(value):
    """`value` with odd members in each list of results, also within JSON text.

    The first result's text ends in half an emoji, the second has a number for a title, and the rest are of no use.
    """
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        return json.dumps(with_odd_results(json.loads(value)))
    if isinstance(value, dict):
        return {name: with_odd_results(member) for name, member in value.items()}
    if not isinstance(value, list | tuple):
        return value
    members = [with_odd_results(member) for member in value]
    if not any(isinstance(member, dict) for member in members):
        return members
    pages = [page for member in members if (page := _page_in(member))]
    for page in pages:
        title = "name" if "name" in page else "title"
        if URLS[0] in page.values() or page[title] == "widgets":
            page[title] += "\ud83d"
        elif page[title] != "frobnicate":  # at Wikipedia the title is the address
            page |= {name: {"a": []} for name in page if page[name] != URLS[1]} | {title: 1984}
    useless = [dict.fromkeys(page, odd) for page in pages[:1] for odd in (None, [None], True)]
    return [*members, None, [], *useless] if not pages else [None, 7, "text", {}, *useless, *members]


def _page_in(member):
    if isinstance(member, dict):
        page = member.get("web") or member.get("url_citation") or member
        return page if "title" in page or ("name" in page and "url" in page) else None
    return None


def all_cases():
    files = sorted(Path(__file__).parent.glob("cases_*.py"))
    return [case for file in files for case in import_module(f"providers.{file.stem}").CASES]
