"""What a provider is: facts as data, and one `search`. Pacing, limits and timeouts belong to the engine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol, TypeVar

import msgspec
from msgspec import Struct

from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core.data import dig
from webseek.core.masking import shown_url
from webseek.core.model import FailureKind, Hit, Query

if TYPE_CHECKING:
    from webseek.system.net import Network

T = TypeVar("T")


class Failure(Exception):
    """An attempt that failed.

    `detail` reaches the model, so it is in our words, never the provider's: some echo the key, and some tell the
    agent to pay. `sent=False` gives the request back to the month's allowance; `offline` blames nobody.
    """

    def __init__(
        self,
        kind: FailureKind,
        detail: str = "",
        retry_after: float | None = None,
        *,
        sent: bool = True,
        offline: bool = False,
    ) -> None:
        super().__init__(kind, detail)
        self.kind = kind
        self.detail = detail
        self.retry_after = retry_after
        self.sent = sent
        self.offline = offline


class Supports(Struct, frozen=True, kw_only=True):
    """What a provider can be asked. The engine fits each query to this before `search` sees it."""

    # "fields": it reads query.allowed and query.blocked. "site": the engine adds site: and -site: terms to the
    # text. "site_allow": site: terms only.
    domains: Literal["fields", "site", "site_allow", "none"] = "none"
    filters_exactly: bool = False  # it applies every domain rule itself, so no spare results are needed
    since: bool = False
    max_count: int = 20
    max_chars: int = 1_000
    max_words: int = 1_000
    countries: Mapping[str, str] | None = None  # ISO code -> its own spelling; None passes any code on
    languages: Mapping[str, str] | None = None


class Terms(Struct, frozen=True, kw_only=True):
    """What the provider's terms of use allow with its results."""

    may_cache: bool = True
    may_mix: bool = True
    may_read_links: bool = True


class Found(Struct, frozen=True):
    """A provider's valid reply. No hits means that nothing was found."""

    hits: list[Hit]
    answer: str | None = None  # a model's own text
    rate: float | None = None  # requests a second, where the reply states the key's allowance


class Request(Struct, frozen=True):
    """An HTTP request. Members of `params` and `json` that are None are left out."""

    method: str
    url: str
    headers: Mapping[str, str] = {}
    params: Mapping[str, Any] = {}
    json: Mapping[str, Any] | None = None


class Reply(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]  # names in lower case
    body: bytes

    def decode(self, shape: type[T]) -> T:
        """The body as `shape`. The engine reports any other body as a bad reply."""
        return msgspec.json.decode(self.body.decode("utf-8-sig", "replace"), type=shape)

    def peek(self, *path: str | int) -> Any:
        """The value at `path` in a JSON body, or None. Error bodies come in many shapes."""
        try:
            return dig(self.decode(object), *path)
        except (msgspec.DecodeError, RecursionError):
            return None


class Call(Protocol):
    """What the engine lends a provider for one attempt."""

    session: str  # random, and the same for every search from this installation

    @property
    def network(self) -> Network:
        """The user's proxy and CA settings, for a library that makes its own connections."""

    async def send(self, request: Request) -> Reply:
        """One HTTP exchange with a bounded body. A fault below HTTP raises Failure."""


class Provider:
    """The base of every provider. An instance serves many searches, also at once.

    The facts that are not ClassVars may be set in `__init__`, where they depend on the settings.
    """

    label: ClassVar[str] = ""  # who sees the queries, as people know them
    base_url: ClassVar[str] = ""
    key_env: ClassVar[Sequence[str]] = ()  # for providers from other packages; ours are in the registry
    needs_key: bool = True
    keyless: bool = False  # a public service with a small allowance and no account behind it
    latency: ClassVar[float] = 1.5  # usual seconds, until the engine has measured its own
    timeout: ClassVar[float] = 10.0
    rate: ClassVar[float | None] = None  # requests a second, until the settings or a reply say otherwise
    supports: Supports = Supports()
    terms: Terms = Terms()
    paid: ClassVar[bool] = True  # whether a search spends money or a plan's quota
    cost: ClassVar[str] = ""  # for the table in the docs
    verified: ClassVar[str] = ""  # for the same table: what the adapter was checked against

    def __init__(self, name: str, settings: ProviderSettings, keys: Keys, variables: Sequence[str] = ()) -> None:
        self.name = name
        self.settings = settings
        self.keys = keys
        self.variables = tuple(variables)  # where its key may be, the conventional one first
        self.key = keys.get(*variables) or ""
        self.url = (settings.url or self.base_url).rstrip("/")

    @property
    def time_limit(self) -> float:
        return self.settings.timeout or self.timeout

    @property
    def recipient(self) -> str:
        """Who sees a query that is sent to this provider."""
        label = self.label or self.name
        return f"{label} at {shown_url(self.url)}" if self.settings.url else label

    def problem(self) -> str | None:
        """What keeps this provider from being asked at all, and the fix. It must be quick and offline."""
        if self.needs_key and not self.key:
            variable = next(iter(self.variables), None)
            return f"has no key; run `webseek keys set {variable}`" if variable else "has no key; set its `key_env`"
        if not (self.key.isascii() and self.key.isprintable()):
            return f"has a key with stray characters; set {self.keys.name(*self.variables)} again"
        return None

    async def search(self, query: Query, call: Call) -> Found:
        """Ask once, or raise Failure. Cancellation must end whatever was started."""
        raise NotImplementedError

    async def aclose(self) -> None:
        """Release whatever was kept between searches."""
