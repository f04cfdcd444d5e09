"""The base class for providers that search through a model. An answer from memory counts as a failure."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import ClassVar

from msgspec.structs import replace

from webseek.core import urls
from webseek.core.model import Hit, Query
from webseek.core.text import quoted
from webseek.providers.base import Failure, Found, Reply
from webseek.providers.http import HttpProvider

MAX_MENTIONS = 1_000  # of sources in one reply; no deadline can interrupt their parsing
_MODEL_IS_GONE = (
    r"model_not_found|not_found_error.*model|invalid model|not a valid model|no endpoints found for"
    r"|\bmodels?\b.{0,100}(not found|does not exist|no longer available|deprecated|retired)"
)


class ModelProvider(HttpProvider):
    """A model's API with a search tool."""

    default_model: ClassVar[str] = ""
    gateway_env: ClassVar[str] = ""  # the variable that points the vendor's own tools, and its key, at a gateway
    latency = 15.0
    timeout = 60.0

    @property
    def model(self) -> str:
        return self.settings.model or self.default_model

    def prompt(self, query: Query) -> str:
        return f"Search the web, then answer briefly and cite your sources: {query.text}"

    def problem(self) -> str | None:
        if not self.model:
            return f"has no model; run `webseek config set providers.{self.name}.model NAME`"
        if self.key and not self.settings.key_env and self._key_belongs_to_gateway():
            return (
                f"does not get {self.keys.name(*self.variables)}, which belongs to the gateway in {self.gateway_env};"
                " set its `key_env` to a variable that holds a key for it"
            )
        return super().problem()

    def check(self, reply: Reply) -> None:
        self.check_model(reply)
        if reply.status == 400:
            raise Failure("bad_request", "HTTP 400; check that its model can search")
        if reply.status == 404:
            raise Failure("unavailable", "HTTP 404; check its model and its `url`")
        super().check(reply)

    def check_model(self, reply: Reply) -> None:
        """Raise if the model is retired or unknown."""
        error = str(reply.peek("error"))[:2_000] if reply.status in (400, 404, 410) else ""
        if reply.status == 410 or re.search(_MODEL_IS_GONE, error, re.IGNORECASE):
            fix = f"run `webseek config set providers.{self.name}.model NAME`"
            raise Failure("unavailable", f"its model {quoted(self.model)} is retired or unknown; {fix}")

    def _key_belongs_to_gateway(self) -> bool:
        stated = self.keys.get(self.gateway_env)
        gateway, own = urls.parse(stated or ""), urls.parse(self.url)
        return stated is not None and not (gateway and own and gateway.netloc == own.netloc)


def refusal() -> Failure:
    """The failure for a query that the model's safety filter refused. It starts no cooldown."""
    return Failure("bad_request", "its safety filter refused this query")


def grounded(sources: Iterable[Hit], answer: str, *, searched: bool) -> Found:
    """A model's sources and answer as a provider's reply. An answer without sources is dropped."""
    hits = merged(sources)
    if not (hits or searched):
        raise Failure("no_search")
    return Found(hits, answer or None) if hits else Found([])


def merged(sources: Iterable[Hit]) -> list[Hit]:
    """One hit per page, in order of first mention, with the fields of its duplicates merged."""
    pages: dict[str, Hit] = {}
    for hit in islice(sources, MAX_MENTIONS):
        first = pages.setdefault(page := urls.identity(hit.url), hit)
        pages[page] = replace(
            first,
            title=first.title or hit.title,
            snippet=first.snippet or hit.snippet,
            published=first.published or hit.published,
            text=first.text or hit.text,
        )
    return [hit for hit in pages.values() if hit.url]
