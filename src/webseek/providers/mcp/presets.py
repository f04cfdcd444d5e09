"""Presets for known MCP servers: their address or command, their key, and their tools' filters."""

from collections.abc import Sequence
from typing import Any, ClassVar

from msgspec.structs import replace

from webseek.config.compat import glm
from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core import urls
from webseek.core.model import Query
from webseek.providers.base import Reply, Supports
from webseek.providers.fields import domain_fields
from webseek.providers.http import retry_after
from webseek.providers.mcp.server import McpServer
from webseek.providers.refusals import zai_failure
from webseek.providers.source import Terms
from webseek.system import programs

_PRIME_PATH = "/api/mcp/web_search_prime/mcp"


class WebSearchPrime(McpServer):
    """The search of z.ai's Coding Plan: https://api.z.ai/api/mcp/web_search_prime/mcp"""

    label = "z.ai"
    base_url = f"https://{glm.HOSTS[0]}{_PRIME_PATH}"
    needs_key = True
    timeout = 20.0
    supports = Supports(domains="site_allow", since=True, max_chars=400)
    cost = "part of a GLM Coding Plan"
    verified = "other clients' source, replies rebuilt from it"

    def __init__(self, name: str, settings: ProviderSettings, keys: Keys, variables: Sequence[str] = ()) -> None:
        plan = glm.plan_host(keys)
        given = urls.parse(settings.url)
        if given and given.host in glm.HOSTS and given.path in ("", "/"):
            settings = replace(settings, url=settings.url.rstrip("/") + _PRIME_PATH)
        # The model's token goes only to the host that it is already sent to.
        has_own_login = settings.key_env or settings.command or settings.server or keys.name(*variables)
        goes_to_plan = not given or (given.host == plan and settings.url.startswith("https:"))
        uses_plan_token = plan and goes_to_plan and not has_own_login
        super().__init__(name, settings, keys, (glm.TOKEN,) if uses_plan_token else variables)
        if plan and not settings.url and self.key == keys.get(glm.TOKEN):
            self.url = f"https://{plan}{_PRIME_PATH}"
        if given and given.host not in glm.HOSTS and not settings.key_env:
            self.needs_key = False  # the user's own relay may add the key

    def options(self, query: Query) -> dict[str, Any]:
        in_china = query.country == "cn" or (not query.country and glm.HOSTS[1] in self.url)
        return {
            "location": "cn" if in_china else "us",
            "search_recency_filter": query.since and f"one{query.since.title()}",
        }

    def check(self, reply: Reply) -> None:
        if failure := zai_failure(reply.peek("error", "code") or reply.peek("code"), retry_after(reply)):
            raise failure
        super().check(reply)


class _NpmServer(McpServer):
    """An npm MCP server. Runs the installed program, or else the tested release through `npx`."""

    program: ClassVar[str]
    package: ClassVar[str]
    needs_key = True

    def default_command(self) -> list[str]:
        return [self.program] if programs.find_program(self.program) else ["npx", "-y", self.package]


class BraveMcp(_NpmServer):
    label = "Brave"
    program = "brave-search-mcp-server"
    package = "@brave/brave-search-mcp-server@2.1.4"
    key_variable = "BRAVE_API_KEY"
    own_variables: ClassVar = {"NODE_USE_ENV_PROXY": "1"}  # or Node's fetch would bypass the proxy
    rate = 1
    supports = Supports(domains="site", since=True, max_chars=400, max_words=50)
    terms = Terms(may_cache=False)
    cost = "as `brave`"
    verified = "the real server, on recorded replies"

    def options(self, query: Query) -> dict[str, Any]:
        return {"freshness": query.since and f"p{query.since[0]}", "result_filter": ["web"], "extra_snippets": True}


class TavilyMcp(_NpmServer):
    label = "Tavily"
    program = "tavily-mcp"
    package = "tavily-mcp@0.2.22"
    key_variable = "TAVILY_API_KEY"
    supports = Supports(domains="fields", since=True, max_chars=400)
    cost = "as `tavily`"
    verified = "the real server, on recorded replies"

    def options(self, query: Query) -> dict[str, Any]:
        return {
            "time_range": query.since,
            **domain_fields(query, "include_domains", "exclude_domains", paths=True, ending="*."),
        }
