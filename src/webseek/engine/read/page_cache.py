"""The page cache, and the record of which version of a page each offset refers to."""

import asyncio
import hashlib
import zlib
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from webseek.core.limits import MIB
from webseek.core.masking import Masker
from webseek.core.model import ReadRequest
from webseek.core.urls import Address
from webseek.core.version import __version__
from webseek.engine.resources import Resources
from webseek.extract.document import mask_document
from webseek.fetch.direct import Exchange
from webseek.fetch.page import FetchedPage
from webseek.store import Namespace

PAGES = Namespace("pages", budget=64 * MIB)
VERSIONS = Namespace("versions", budget=4 * MIB)  # hashes only

_OFFSET_SECONDS = 86_400
_TRACKED_RESPONSES = 8  # of one page; a rendered one has hundreds


class PageCache:
    """One caller's cached pages, by address and variant.

    One response can be behind several pages: by a redirect, as lines and as Markdown, or as a repository's README.
    So the hash of each address's latest response is stored too, and a page made from another one is out of date.
    """

    def __init__(self, request: ReadRequest, resources: Resources, verbatim: bool) -> None:
        settings = resources.config.settings
        self._state = resources.state
        self._masker = resources.config.masker
        self._ttl = settings.cache_ttl
        self._user = request.caller.user
        self._variant = (__version__, request.caller.user, request.caller.trusted, verbatim, settings.read.readers)

    async def get(self, address: Address) -> FetchedPage | None:
        """The stored page, fresh or not."""
        stored = self._ttl > 0 and await self._state.cached(PAGES, self._key(address), self._ttl)
        return await asyncio.to_thread(_unpack, stored, self._masker) if stored else None

    async def put(self, address: Address, page: FetchedPage) -> None:
        if self._ttl > 0:
            await self._state.cache(PAGES, self._key(address), await asyncio.to_thread(_pack, page), self._ttl)

    async def delete(self, address: Address) -> None:
        if self._ttl > 0:
            await self._state.cache(PAGES, self._key(address), b"", 1)

    async def is_latest(self, page: FetchedPage) -> bool:
        """Whether no later read has seen another response from the addresses that `page` was made from."""
        digests = _digests(page.exchanges)
        lookups = (self._state.cached(VERSIONS, _hash(self._user, each), self._ttl) for each in digests)
        return await asyncio.gather(*lookups) == [*digests.values()]

    async def record(self, exchanges: Sequence[Exchange], *, invalidate: bool = False) -> None:
        """Note the latest responses. With `invalidate`, every page from their addresses is out of date."""
        if self._ttl > 0:
            for resource, digest in _digests(exchanges).items():
                await self._state.cache(VERSIONS, _hash(self._user, resource), b"" if invalidate else digest, self._ttl)

    def _key(self, address: Address) -> str:
        return _hash(self._variant, address._replace(fragment=address.route).url)


class Offsets:
    """The version of a page or file that each offset was given for. Only hashes are stored, so it needs no cache."""

    def __init__(self, request: ReadRequest, resources: Resources, verbatim: bool) -> None:
        self._state = resources.state
        self._variant = (request.caller.user, request.caller.trusted, verbatim)

    async def version(self, url: str, offset: int) -> bytes | None:
        """The version that `offset` was given for, or else the last that any offset was."""
        for each in (offset, None) if offset else ():
            if version := await self._state.cached(VERSIONS, _hash(self._variant, url, each), _OFFSET_SECONDS):
                return version
        return None

    async def record(self, urls: Iterable[str], offset: int, version: bytes) -> None:
        keys = {_hash(self._variant, url, each) for url in urls for each in (offset, None)}
        await asyncio.gather(*(self._state.cache(VERSIONS, key, version, _OFFSET_SECONDS) for key in keys))


def masked(page: FetchedPage, masker: Masker) -> FetchedPage:
    """`page` with this machine's secrets masked in its text and addresses."""
    mask = masker.known
    document = mask_document(page.document, mask)
    plain = unquote(page.url)
    url = page.url if mask(plain) == plain else mask(plain)
    return replace(page, url=url, document=document, visited=[(mask(each), api) for each, api in page.visited])


def _digests(exchanges: Sequence[Exchange]) -> dict[bytes, bytes]:
    return {each.resource: each.digest for each in exchanges[:_TRACKED_RESPONSES]}


def _hash(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _pack(page: FetchedPage) -> bytes:
    return zlib.compress(msgspec.json.encode(page), 1)


def _unpack(stored: bytes, masker: Masker) -> FetchedPage | None:
    """The stored page, or None. It is masked again, since the process that stored it may have known other secrets."""
    try:
        return masked(msgspec.json.decode(zlib.decompress(stored), type=FetchedPage), masker)
    except (zlib.error, msgspec.DecodeError, UnicodeError):
        return None
