"""Who runs, and how each is pointed at the two providers. `.ci/tools` installs the peers from their packages."""

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path

from support.tools import NODE_BIN, TOOLS, npm_package

NODE = str(NODE_BIN / "node")
CCS = npm_package("@kaitranntt/ccs") / "lib"
COMMAND = str(Path(sys.executable).with_name("webseek"))


@dataclass(frozen=True)
class Contestant:
    """{A}, {B} and {HOME} are filled in wherever they stand in `env` and `files`."""

    name: str
    server: list[str]
    tool: str
    env: dict[str, str]
    files: dict[str, str] = field(default_factory=dict)
    hook: list[str] = field(default_factory=list)


_CONFIG = """chain = ["a", "b"]
providers.a.type = "searxng"
providers.a.url = "{A}"
providers.b.type = "searxng"
providers.b.url = "{B}"
"""
WEBSEEK = Contestant(
    "webseek",
    [COMMAND, "mcp"],
    "web_search",
    {"CCS_PROFILE_TYPE": "settings"},
    {".webseek/config.toml": _CONFIG},
    hook=[COMMAND, "hook"],
)
PACED = {".webseek/config.toml": _CONFIG + "providers.a.rate = 1\n"}  # no peer has such a setting

# CCS takes one SearXNG and its other addresses are fixed, so its second provider is a `gemini` that asks B.
CCS_PEER = Contestant(
    "CCS",
    [NODE, str(CCS / "mcp/ccs-websearch-server.cjs")],
    "WebSearch",
    {
        "CCS_PROFILE_TYPE": "settings",
        "CCS_WEBSEARCH_SEARXNG": "1",
        "CCS_WEBSEARCH_SEARXNG_URL": "{A}",
        "CCS_WEBSEARCH_GEMINI": "1",
        "PATH": "{HOME}/bin:/usr/bin:/bin",
    },
    {"bin/gemini": "#!/bin/sh\ncurl -s {B}/search\n"},
    hook=[NODE, str(CCS / "hooks/websearch-transformer.cjs")],
)
MCP_SEARXNG = Contestant(
    "mcp-searxng",
    [NODE, str(npm_package("mcp-searxng") / "dist/cli.js")],
    "searxng_web_search",
    {"SEARXNG_URL": "{A};{B}"},
)
# Web Search Plus takes one SearXNG too, so B answers it as Firecrawl.
_ROUTING = {
    "auto_routing": {"order": "custom", "provider_priority": ["searxng", "firecrawl"]},
    "firecrawl": {"api_url": "{B}/v2/search"},
}
WEB_SEARCH_PLUS = Contestant(
    "Web Search Plus",
    [str(TOOLS / "wsp/bin/web-search-plus-mcp")],
    "web_search",
    {
        "SEARXNG_INSTANCE_URL": "{A}",
        "SEARXNG_ALLOW_PRIVATE": "1",
        "FIRECRAWL_API_KEY": "made-up-key-0123456789",
        "WSP_CACHE_DIR": "{HOME}/cache",
        "WEB_SEARCH_PLUS_CONFIG": "{HOME}/routing.json",
    },
    {"routing.json": json.dumps(_ROUTING)},
)
# The same holds for pi-web-access.
_PI_SETTINGS = {
    "searchRouting": {"providers": ["searxng", "firecrawl"], "fallbackOn": ["transient", "quota", "network"]},
    "ssrf": {"allowRanges": ["127.0.0.0/8"], "trustEnvProxy": True},
}
PI_WEB_ACCESS = Contestant(
    "pi-web-access",
    [NODE, str(npm_package("pi-web-access", "pi-web-access") / "dist/mcp-cli.js")],
    "web_search",
    {"SEARXNG_BASE_URL": "{A}", "FIRECRAWL_BASE_URL": "{B}", "FIRECRAWL_API_KEY": "made-up-key-0123456789"},
    {".pi/web-search.json": json.dumps(_PI_SETTINGS)},
)

HOOKS = [WEBSEEK, CCS_PEER]
SERVERS = [WEBSEEK, CCS_PEER, MCP_SEARXNG, WEB_SEARCH_PLUS, PI_WEB_ACCESS]
