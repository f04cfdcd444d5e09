"""Every setting, with its type and default. `docs/configuration.md` describes them for users."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from webseek.core import limits
from webseek.core.errors import UsageError

FORMAT_VERSION = 1
READERS = ("browser", "firecrawl", "jina")

Seconds = Annotated[float, Meta(gt=0, le=limits.MAX_TIMEOUT_SECONDS)]
Tokens = Annotated[int, Meta(ge=limits.MIN_TOKENS)]
Tally = Annotated[int, Meta(ge=0)]


class ProviderSettings(Struct, frozen=True):
    """One `[providers.NAME]` table."""

    type: str = ""  # defaults to the table's name
    url: str = ""
    key_env: str = ""
    keyless: bool = False  # use the vendor's keyless route even when its key is set
    rate: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    monthly_limit: Tally | None = None
    timeout: Seconds | None = None
    max_results: Annotated[int, Meta(ge=1)] | None = None
    # Grounded models and agent CLIs
    model: str = ""
    tool_shape: str = ""
    # MCP servers
    command: str = ""
    args: list[str] = []
    pass_env: list[str] = []
    tool: str = ""
    query_argument: str = ""
    arguments: dict[str, Any] = {}
    server: str = ""  # "FILE#NAME": a server that an agent's own settings already describe


class ReadSettings(Struct, frozen=True):
    allow_hosts: list[str] = []
    readers: list[str] | None = None  # for pages that need JavaScript. None: the browser, if it is installed


class UserSettings(Struct, frozen=True):
    """One `[users.NAME]` table: the limits of one client of a team server."""

    monthly_limit: Tally | None = None


class Settings(Struct, frozen=True):
    version: int = FORMAT_VERSION
    enabled: bool = True
    chain: list[str] = []  # empty: automatic
    prefer: list[str] = []  # ahead of the automatic chain
    fallback: bool = True
    keyless: bool = True
    timeout: Seconds | None = None  # None: 50 s, or what the slowest provider needs
    tokens: Tokens = 1_500
    max_tokens: Tokens = 100_000
    allowed_domains: list[str] = []
    blocked_domains: list[str] = []
    docs: list[str] = []
    search_sites: bool = True
    downloads: Literal["project", "any", "none"] = "project"
    country: str = ""
    language: str = ""
    cache_ttl: Annotated[int, Meta(ge=0, le=365 * 86_400)] = 3_600
    history: bool | None = None  # None: on, but off for a team server's clients
    proxy: str = ""
    ca_file: str = ""
    store: str = ""
    tokens_file: str = ""
    claude_hook: Literal["auto", "always", "never"] = "auto"
    debug: bool = False
    providers: dict[str, ProviderSettings] = {}
    read: ReadSettings = ReadSettings()
    users: dict[str, UserSettings] = {}

    def keeps_history(self, for_client: bool) -> bool:
        """Whether searches are recorded. By default the owner's are, and those of a server's clients are not."""
        return not for_client if self.history is None else self.history

    def reply_tokens(self, asked: int | None = None) -> int:
        """The tokens that a reply may take: those `asked` for or else the default, within `max_tokens`."""
        if asked is not None and asked < limits.MIN_TOKENS:
            raise UsageError(f"tokens must be {limits.MIN_TOKENS} or more.")
        return min(asked or self.tokens, self.max_tokens)

    def type_of(self, provider: str) -> str:
        """A provider's `type`, which is its name unless its table says otherwise."""
        return self.providers.get(provider, ProviderSettings()).type or provider
