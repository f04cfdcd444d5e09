"""The pages that a conversation's searches and reads have returned, and the citations of them in an answer."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from webseek.core import urls
from webseek.server.gateway.responses.wire import Json

# A Markdown link or a bare address. Parentheses belong to the address where they are balanced.
_ADDRESS = r"(?:https?|file)://(?:[^\s<>\"`()\[\]\u3000-\u303f\uff00-\uffef]|\([^\s()]{0,200}\))++"
_LINK = re.compile(rf"\[[^\[\]\n]{{0,300}}\]\(<?(?P<linked>{_ADDRESS})>?\)|(?P<bare>{_ADDRESS})")
_TRAILING = ".,;:!?'*_"


class Source(Struct, frozen=True):
    url: str
    title: str


class Sources:
    """Pages by address, however it is spelt."""

    def __init__(self) -> None:
        self._by_key: dict[str, Source] = {}
        self._key = cache(_key)  # a stream repeats each text three times

    @property
    def all(self) -> list[Source]:
        return list(self._by_key.values())

    def add(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self._by_key.setdefault(self._key(source.url), source)

    def get(self, url: str) -> Source | None:
        return self._by_key.get(self._key(url))

    def citations(self, text: str) -> list[Json]:
        """A `url_citation` for each place where `text` gives the address of one of these pages."""
        citations = []
        for match in _LINK.finditer(text):
            url = match["linked"] or match["bare"].rstrip(_TRAILING)
            if source := self.get(url):
                span = {
                    "start_index": match.start(),
                    "end_index": match.end() if match["linked"] else match.start() + len(url),
                }
                citations.append({"type": "url_citation", "url": url, "title": source.title or url, **span})
        return citations


def _key(url: str) -> str:
    address = urls.parse(url if "://" in url else f"https://{url}")
    return address.identity if address else url.partition("#")[0]
