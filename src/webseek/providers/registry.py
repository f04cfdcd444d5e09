"""The provider registry: each type's class and variables. A provider's module is imported only when it is used."""

from collections.abc import Iterable
from importlib import import_module
from typing import Literal, NamedTuple

from msgspec.structs import replace

from webseek.config.check import checked, suggestion
from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core.errors import ConfigError
from webseek.core.text import quoted
from webseek.providers.base import Provider

DOCS = "docs"  # searched beside the chain, not in it
TEAM = "webseek"
ENTRY_POINT = "webseek.providers"


class Row(NamedTuple):
    """A registry entry. `joins` says when the provider enters the automatic chain.

    "first": once it has a table in the settings, ahead of the rest. "when_set": once its key or address is set.
    "when_chosen": never; it spends a model key or a subscription, or it answers only some questions.
    """

    target: str  # module:Class; a leading dot means this package
    keys: tuple[str, ...] = ()
    urls: tuple[str, ...] = ()
    joins: Literal["first", "when_set", "when_chosen"] = "when_set"
    route: Literal["api", "mcp", "delegation"] = "api"


ROWS = {
    "searxng": Row(".apis.searxng:Searxng", urls=("SEARXNG_URL", "SEARXNG_BASE_URL", "SEARXNG_API_BASE")),
    "brave": Row(".apis.brave:Brave", ("BRAVE_API_KEY",)),
    "tavily": Row(".apis.tavily:Tavily", ("TAVILY_API_KEY",)),
    "exa": Row(".apis.exa:Exa", ("EXA_API_KEY",)),
    "parallel": Row(".apis.parallel:Parallel", ("PARALLEL_API_KEY", "PARALLEL_AI_API_KEY")),
    "firecrawl": Row(".apis.firecrawl:Firecrawl", ("FIRECRAWL_API_KEY",)),
    "serpapi": Row(".apis.serp:SerpApi", ("SERPAPI_KEY", "SERPAPI_API_KEY")),
    "serper": Row(".apis.serp:Serper", ("SERPER_API_KEY",)),
    "perplexity": Row(".apis.perplexity:Perplexity", ("PERPLEXITY_API_KEY", "PERPLEXITYAI_API_KEY")),
    "linkup": Row(".apis.linkup:Linkup", ("LINKUP_API_KEY",)),
    "you": Row(".apis.you:You", ("YDC_API_KEY", "YOUCOM_API_KEY")),
    "kagi": Row(".apis.kagi:Kagi", ("KAGI_API_KEY",)),
    "jina": Row(".apis.jina:Jina", ("JINA_API_KEY",)),
    "ollama": Row(".apis.ollama:Ollama", ("OLLAMA_API_KEY",)),
    "zai": Row(".apis.zai:Zai", ("ZAI_API_KEY", "Z_AI_API_KEY")),
    "ddgs": Row(".apis.ddgs:Ddgs", joins="when_chosen"),
    "github": Row(".sites.github:GitHub", ("GITHUB_TOKEN", "GH_TOKEN"), joins="when_chosen"),
    "stackexchange": Row(".sites.stackexchange:StackExchange", joins="when_chosen"),
    "wikipedia": Row(".sites.wikipedia:Wikipedia", joins="when_chosen"),
    "litellm": Row(
        ".models.litellm:LiteLlm",
        ("LITELLM_API_KEY", "LITELLM_PROXY_API_KEY"),
        ("LITELLM_PROXY_API_BASE",),
        "when_chosen",
    ),
    "gemini": Row(".models.gemini:Gemini", ("GEMINI_API_KEY", "GOOGLE_API_KEY"), joins="when_chosen"),
    "openai": Row(".models.openai:OpenAi", ("OPENAI_API_KEY",), joins="when_chosen"),
    "anthropic": Row(".models.anthropic:Anthropic", ("ANTHROPIC_API_KEY",), joins="when_chosen"),
    "openrouter": Row(".models.openrouter:OpenRouter", ("OPENROUTER_API_KEY",), joins="when_chosen"),
    "mcp": Row(".mcp.server:McpServer", joins="first", route="mcp"),
    "web-search-prime": Row(".mcp.presets:WebSearchPrime", ("ZAI_API_KEY", "Z_AI_API_KEY"), joins="first", route="mcp"),
    "brave-mcp": Row(".mcp.presets:BraveMcp", ("BRAVE_API_KEY",), joins="first", route="mcp"),
    "tavily-mcp": Row(".mcp.presets:TavilyMcp", ("TAVILY_API_KEY",), joins="first", route="mcp"),
    "gemini-cli": Row(".agent_clis.gemini_cli:GeminiCli", joins="when_chosen", route="delegation"),
    "codex": Row(".agent_clis.codex:Codex", joins="when_chosen", route="delegation"),
    "claude-code": Row(".agent_clis.claude_code:ClaudeCode", joins="when_chosen", route="delegation"),
    TEAM: Row(".team:TeamServer", ("WEBSEEK_TOKEN",), joins="first"),
}

# The class used for each of these providers when it has no key, in the order of the automatic chain.
KEYLESS = {
    "parallel": ".apis.parallel:ParallelKeyless",
    "exa": ".apis.exa:ExaKeyless",
    "tavily": ".apis.tavily:TavilyKeyless",
    "firecrawl": ".apis.firecrawl:FirecrawlKeyless",
}


def row(kind: str, known: Iterable[str] = ()) -> Row:
    """The row of a provider type, ours or another package's. `known` are more names to suggest for a typo."""
    if kind in ROWS:
        return ROWS[kind]
    installed = installed_rows()
    if kind not in installed:
        raise LookupError(
            f"{quoted(kind)} is not a provider. {suggestion(kind, {*ROWS, *installed, *known, DOCS} - {kind})}"
        )
    return installed[kind]


def installed_rows() -> dict[str, Row]:
    from importlib.metadata import entry_points  # 40 ms, which a built-in name never pays

    return {point.name.lower(): Row(f"{point.module}:{point.attr}") for point in entry_points(group=ENTRY_POINT)}


def load(target: str) -> type[Provider]:
    module, _, name = target.partition(":")
    try:
        found = getattr(import_module(module, __package__), name)
    except Exception as error:
        raise ConfigError(f"The provider {target} does not load ({type(error).__name__}). Reinstall it.") from error
    if not (isinstance(found, type) and issubclass(found, Provider)):
        raise ConfigError(f"{target} is not a subclass of webseek.providers.Provider. Report this to its author.")
    return found


def build(name: str, settings: ProviderSettings, keys: Keys, known: Iterable[str] = ()) -> Provider:
    kind = settings.type or name
    found = row(kind, known)
    variables = (settings.key_env,) if settings.key_env else found.keys
    if kind in KEYLESS and (settings.keyless or not (settings.key_env or keys.name(*variables))):
        return load(KEYLESS[kind])(name, settings, keys)
    if not settings.url and (variable := keys.name(*found.urls)):
        table = checked({"providers": {name: {"url": keys.get(variable)}}}, variable)["providers"][name]
        settings = replace(settings, url=table["url"])
    provider = load(found.target)
    return provider(name, settings, keys, variables or provider.key_env)
