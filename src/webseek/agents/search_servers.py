"""Finds MCP search servers in an agent's config, which webseek can also use as providers."""

import re
from typing import Any

from webseek.agents.base import NAME, Agent, Server, words
from webseek.core.masking import Masker, shown_url

_SEARCHES = re.compile(
    r"web[-_ ]?search|brave|tavily|searx|serpapi|serper|duckduckgo|perplexity|firecrawl|linkup|kagi|parallel\.ai"
    r"|(?<![a-z])(exa|ddgs?|jina)(?![a-z])",
    re.IGNORECASE,
)
_SECRET = re.compile(r"key|token|secret|passw|auth|(?=[\w-]*\d)\w{20}", re.IGNORECASE)


def find(agent: Agent) -> list[Server]:
    return [
        server
        for server in agent.servers()
        if server.name != NAME
        and server.entry.get("enabled") is not False
        and not server.entry.get("disabled")
        and _SEARCHES.search(" ".join([server.name, *_argv(server), _url(server)]))
    ]


def as_provider(server: Server, masker: Masker) -> dict[str, Any] | None:
    """The provider settings that use `server`, or None if they would have to copy a possible secret."""
    if server.table == "mcpServers":
        return {"type": "mcp", "server": f"{server.file}#{server.name}"}
    argv, url = _argv(server), _url(server)
    has_values = any(
        value for field, value in server.entry.items() if re.search("env(ironment)?$|headers|token", field)
    )
    if (
        has_values
        or url != shown_url(url)
        or any(_SECRET.search(word) or masker.query(word) != word for word in [*argv, url])
    ):
        return None
    if url:
        return {"type": "mcp", "url": url}
    if not argv:
        return None
    table = {"type": "mcp", "command": argv[0], "args": argv[1:], "pass_env": words(server.entry.get("env_vars"))}
    return {key: value for key, value in table.items() if value}


def _argv(server: Server) -> list[str]:
    return words(server.entry.get("command"), server.entry.get("args"))


def _url(server: Server) -> str:
    return next(iter(words(*map(server.entry.get, ("url", "httpUrl", "serverUrl")))), "")
