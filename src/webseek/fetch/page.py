"""A whole page as it was fetched and converted, and how long it may be reused."""

import hashlib
import time

from msgspec import Struct

from webseek.extract.document import Document
from webseek.fetch.direct import Exchange

MAX_FRESH_SECONDS = 900


class FetchedPage(Struct, frozen=True):
    """A page, and the responses that it was made from."""

    url: str  # after redirects
    document: Document
    reader: str = ""  # that served it, if a plain GET did not
    private: bool = False
    visited: list[tuple[str, bool]] = []  # as in Fetcher
    exchanges: list[Exchange] = []
    reusable: bool = True  # if not, it is stored only for reading on from an offset
    rendered: bool = False  # by scripts, so an unchanged response does not mean an unchanged page
    age: float | None = None  # the seconds since the site was asked, if this read did not ask

    @property
    def version(self) -> bytes:
        """A hash of the text."""
        return hashlib.sha256(self.document.text.encode(errors="replace")).digest()

    @property
    def storable(self) -> bool:
        return all(each.freshness.storable for each in self.exchanges if not each.is_error)

    def seconds_left(self) -> float:
        """How long it may still be reused without asking: until the first of its responses is stale."""
        now, sources = time.time(), [each for each in self.exchanges if not each.is_error]
        if not (self.reusable and all(each.is_get for each in sources)):
            return 0
        return min((each.freshness.seconds_left(now, MAX_FRESH_SECONDS) for each in sources), default=0)
