"""The base classes of readers, and the context that they read in. Order, pacing and deadline are the engine's."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol, Self

from webseek.config.load import Config
from webseek.config.settings import ProviderSettings
from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError
from webseek.core.urls import Address
from webseek.fetch.direct import Fetcher, Response, StatusError
from webseek.fetch.nearest import REPAIR_SECONDS
from webseek.fetch.page import FetchedPage
from webseek.providers import registry
from webseek.providers.base import Call, Failure, Reply
from webseek.providers.http import HttpProvider
from webseek.providers.source import Source

UNEXPECTED = "its reply was not as expected"

_SHARE_OF_TIME = 0.7  # what one request may take of the time that is left, so that a fallback still has some
_FOLLOW_UP_SECONDS = 1.8


class MeteredCall(Call, Protocol):
    rate: float | None  # requests a second, to be set where a reply states it


@dataclass
class ReadContext:
    """What the engine gives each reader that tries one address."""

    target: Address
    fetcher: Fetcher
    deadline: Deadline
    meter: Callable[[Source, Deadline], AbstractAsyncContextManager[MeteredCall]]  # waits for a rate slot
    verbatim: bool = False  # lines of a file are asked for
    suggest: bool = True  # it is read for itself, not as one result of a search, so a wrong address is repaired
    _page: Response | ReadError | None = field(default=None, repr=False)

    @property
    def step_seconds(self) -> float:
        """The seconds that the next request may take, which leaves some for a fallback."""
        return _SHARE_OF_TIME * self.deadline.left()

    @property
    def request_seconds(self) -> float:
        """`step_seconds` for a site's request. A search does not wait long for more of a page that has arrived."""
        return (
            min(self.step_seconds, _FOLLOW_UP_SECONDS)
            if self.fetcher.answered and not self.suggest
            else self.step_seconds
        )

    @property
    def repair_seconds(self) -> float:
        return min(REPAIR_SECONDS, self.step_seconds) if self.suggest else 0

    async def page(self) -> Response:
        """The plain GET of the target. It is made once, however many ask."""
        if self._page is None:
            try:
                self._page = await self.fetcher.get(self.target)
            except ReadError as error:
                self._page = error
        if isinstance(self._page, ReadError):
            raise self._page
        return self._page

    async def redirected(self) -> Self:
        """This context, with the address at which the plain GET ended as its target, whatever the status there."""
        try:
            url = (await self.page()).url
        except StatusError as error:
            url = error.response.url
        return replace(self, target=urls.parse(url) or self.target)

    async def get(self, url: str, headers: Mapping[str, str] | None = None, *, follow: bool = True) -> Response:
        """GET another address at which the site offers the target. It need not be on an allow list.

        Nor need its redirects, so only a known site's may be followed.
        """
        address = urls.parse(url)
        if address is None:
            raise ReadError("The address is too long to be read.", "too_large")
        try:
            async with asyncio.timeout(self.request_seconds):
                return await (self.fetcher.get if follow else self.fetcher.send)(address, headers or {}, api=True)
        except TimeoutError:
            raise ReadError(f"{address.host} did not answer in time.", "timeout") from None

    @asynccontextmanager
    async def calling(self, reader: "Reader") -> AsyncIterator[MeteredCall]:
        """Make one request within the reader's rate limit, monthly limit and timeout. Raises Failure."""
        async with self.meter(reader, Deadline.after(self.step_seconds)) as call:
            try:
                async with asyncio.timeout(min(reader.time_limit, self.step_seconds)):
                    yield call
            except TimeoutError:
                raise Failure("timeout") from None

    async def api(self, url: str, headers: Mapping[str, str], *, follow: bool = True) -> Reply:
        """The reply of a site's API, with any status. Raises Failure."""
        try:
            response = await self.get(url, headers, follow=follow)
        except StatusError as error:
            response = error.response
        except ReadError as error:
            if error.kind == "refused":
                raise Failure("unavailable", "the domain rules or the address guard keep it out", sent=False) from None
            if error.kind == "timeout":
                raise Failure("timeout", "it did not answer in time") from None
            raise Failure("unavailable", "no whole reply came from it") from None
        return Reply(response.status, response.headers, response.body)


class Reader(Source):
    """A source that reads pages."""

    needs_key = False
    paid = False
    metered: ClassVar[bool] = True  # its requests are paced and counted
    hosted: ClassVar[bool] = False  # someone other than the site learns the address
    reads: ClassVar[str] = ""  # for the table in the docs
    lacks: ClassVar[str] = "replies may be missing"  # from the plain page, when it has to serve instead

    @classmethod
    def build(cls, name: str, config: Config) -> Self:
        return cls(name, ProviderSettings(), config.keys)

    @classmethod
    def handles(cls, address: Address) -> bool:
        """Whether the address may be one for this reader. It must be quick and offline."""
        return True

    async def read(self, context: ReadContext) -> FetchedPage | None:
        """The whole page, or None if the plain page serves as well. Cancellation must end whatever was started.

        A ReadError is a verdict on the page. A Failure is this reader's own, and the next way is tried.
        """
        raise NotImplementedError


class VendorReader(Reader):
    """A reader with the name, table and key of the same vendor's search provider, and so one allowance with it."""

    vendor: HttpProvider

    @classmethod
    def build(cls, name: str, config: Config) -> Self:
        tables = config.settings.providers
        own = [each for each, table in tables.items() if (table.type or each) == name]
        chosen = name if name in own or not own else own[0]
        return cls.beside(registry.build(chosen, tables[chosen] if own else ProviderSettings(), config.keys))

    @classmethod
    def beside(cls, vendor: Source) -> Self:
        assert isinstance(vendor, HttpProvider)
        reader = cls(vendor.name, vendor.settings, vendor.keys, vendor.variables)
        reader.vendor, reader.keyless = vendor, not reader.key
        return reader
