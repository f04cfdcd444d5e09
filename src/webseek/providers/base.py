"""The provider interface: declared capabilities and one `search`. The engine handles rate limits and timeouts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

import msgspec
from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import FailureKind, Hit, Query
from webseek.providers import decoding
from webseek.providers.source import Source

if TYPE_CHECKING:
    from webseek.system.net import Network

T = TypeVar("T")


class Failure(Exception):
    """A failed provider attempt.

    `detail` reaches the model, so it is in our words, never the provider's: some echo the key, and some tell the
    agent to pay. `sent=False` does not count against `monthly_limit`. `offline` means that our network is at fault.
    `cooldown=False` means that only this query failed, so no cooldown starts. `binds` names the vendor's
    other `rate_resource`s that must wait for `retry_after` too.
    """

    def __init__(
        self,
        kind: FailureKind,
        detail: str = "",
        retry_after: float | None = None,
        *,
        sent: bool = True,
        offline: bool = False,
        cooldown: bool = True,
        binds: tuple[str, ...] = (),
    ) -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail
        self.retry_after = retry_after
        self.sent = sent
        self.offline = offline
        self.cooldown = cooldown
        self.binds = binds


class Supports(Struct, frozen=True, kw_only=True):
    """A provider's capabilities. The engine adapts each query to them before `search` sees it."""

    # "fields": it reads query.allowed and query.blocked. "site": the engine adds site: and -site: terms to the
    # text. "site_allow": site: terms only.
    domains: Literal["fields", "site", "site_allow", "none"] = "none"
    filters_exactly: bool = False  # it applies every domain rule itself, so no spare results are needed
    since: bool = False
    max_count: int = 20
    max_chars: int = 1_000
    max_words: int = 1_000
    keywords: bool = False  # every word must match, so it searches for the query's `keywords` alone
    countries: Mapping[str, str] | None = None  # ISO code -> its own spelling; None passes any code on
    languages: Mapping[str, str] | None = None


class Found(Struct, frozen=True):
    """A provider's valid reply. No hits means that nothing was found."""

    hits: list[Hit]
    answer: str | None = None  # a model's own text
    rate: float | None = None  # requests a second, where the reply states the key's allowance
    notes: list[str] = []  # sentences for the caller
    cached: bool = False  # it came from a team server's cache


class Request(Struct, frozen=True):
    """An HTTP request. Members of `params` and `json` that are None are left out."""

    method: str
    url: str
    headers: Mapping[str, str] = {}
    params: Mapping[str, Any] = {}
    json: Mapping[str, Any] | None = None


class Reply(Struct, frozen=True):
    """An HTTP reply, read whole."""

    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes

    def decode(self, shape: type[T]) -> T:
        """The JSON body as `shape`, with malformed results repaired or skipped. Any other body is a bad reply."""
        return decoding.decode(self.body, shape)

    def peek(self, *path: str | int) -> Any:
        """The value at `path` in a JSON body, or None. Error bodies come in many shapes."""
        try:
            return dig(self.decode(object), *path)
        except msgspec.DecodeError:
            return None


class Call(Protocol):
    """The services that the engine gives a provider for one attempt."""

    session: str  # random, and the same for every search from this installation

    @property
    def network(self) -> Network:
        """The user's proxy and CA settings, for a library that makes its own connections."""

    async def send(self, request: Request) -> Reply:
        """Send one HTTP request and read a size-limited body. A network error raises Failure."""


class Provider(Source):
    """A source that searches."""

    supports: Supports = Supports()

    async def search(self, query: Query, call: Call) -> Found:
        """Run one search, or raise Failure. Cancellation must stop whatever was started."""
        raise NotImplementedError
