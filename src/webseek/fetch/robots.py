"""A site's `robots.txt`, which binds the pages that webseek chooses itself.

https://www.rfc-editor.org/rfc/rfc9309
"""

from protego import Protego

from webseek.core.errors import ReadError
from webseek.core.text import decoded
from webseek.core.urls import Address
from webseek.fetch.direct import Fetcher, StatusError

AGENT = "webseek"
MAX_ROBOTS_BYTES = 500 * 1024


class Robots:
    """The rules of one `robots.txt`."""

    def __init__(self, text: str) -> None:
        self._rules = Protego.parse(text)

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps)

    def allows(self, address: Address) -> bool:
        return bool(self._rules.can_fetch(address.url, AGENT))


def robots_address(site: Address) -> Address:
    return site._replace(path="/robots.txt", query="", fragment="")


async def robots_text(site: Address, fetcher: Fetcher) -> str:
    """The site's `robots.txt`, or "" if it has none. Raises ReadError if that is unknown, which forbids every page."""
    try:
        # As an API's address, it need not be on an allow list that names only a part of the site.
        response = await fetcher.get(robots_address(site), {"Accept": "text/plain"}, api=True)
    except ReadError as error:
        is_missing = isinstance(error, StatusError) and error.response.status < 500 and error.response.status != 429
        if is_missing or (error.kind == "refused" and not fetcher.refusal and fetcher.visited):  # it has moved away
            return ""
        raise
    return decoded(response.body[:MAX_ROBOTS_BYTES])
