"""The base class of providers and readers. Rate limits, usage and health apply to both."""

from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct

from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core.masking import shown_url


class Terms(Struct, frozen=True, kw_only=True):
    """What the provider's terms of use allow with its results."""

    may_cache: bool = True
    may_mix: bool = True
    may_read_links: bool = True


class Source:
    """An external service: its name, key, URL, speed and terms. One instance serves concurrent calls.

    The facts that are not ClassVars may be set in `__init__`, where they depend on the settings.
    """

    label: ClassVar[str] = ""  # the display name of the party that sees the queries
    base_url: ClassVar[str] = ""
    key_env: ClassVar[Sequence[str]] = ()  # for providers from other packages; ours are in the registry
    needs_key: bool = True
    keyless: bool = False  # a public service with a small allowance and no account behind it
    latency: ClassVar[float] = 1.5  # typical seconds, used until the engine has measurements
    timeout: ClassVar[float] = 10.0
    rate: ClassVar[float | None] = None  # requests a second, until the settings or a reply say otherwise
    rate_resource: ClassVar[str] = ""  # names a separately counted rate limit, which has its own cooldown
    terms: Terms = Terms()
    paid: ClassVar[bool] = True  # whether a search spends money or a plan's quota
    cost: ClassVar[str] = ""  # for the table in the docs
    verified: ClassVar[str] = ""  # for the same table: what the adapter was checked against

    def __init__(self, name: str, settings: ProviderSettings, keys: Keys, variables: Sequence[str] = ()) -> None:
        self.name = name
        self.settings = settings
        self.keys = keys
        self.variables = tuple(variables)  # the variables that may hold its key, conventional one first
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
        """Why this provider is unusable, with the fix, or None. It must be quick and use no network."""
        if self.needs_key and not self.key:
            variable = next(iter(self.variables), None)
            return f"has no key; run `webseek keys set {variable}`" if variable else "has no key; set its `key_env`"
        if not (self.key.isascii() and self.key.isprintable()):
            return f"has a key with stray characters; set {self.keys.name(*self.variables)} again"
        return None

    async def aclose(self) -> None:
        """Release whatever was kept between calls."""
