"""What other programs hand us: MCP servers' results and schemas, agents' event streams, and CCS's YAML."""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import msgspec
from fuzz_replies import PIECES

from providers import cli_events
from providers.contract import URLS
from support.mcp_wire import schema
from webseek.config.check import checked
from webseek.config.compat import ccs
from webseek.config.keys import Keys
from webseek.config.settings import ProviderSettings
from webseek.core.errors import ConfigError
from webseek.core.model import Hit, Query
from webseek.providers import Failure, registry
from webseek.providers.agent_clis.base import parse_event
from webseek.providers.mcp.replies import hits_of
from webseek.providers.mcp.tools import choose_tool

_TEXT = [
    *PIECES,
    "**",
    "# ",
    "1. ",
    "[1] ",
    " (",
    "Sources:\n",
    "Content: ",
    "no ",
    "invalid ",
    "code",
    "api key ",
    "a ",
]
_YAML = [
    *":#'\"-[]{}&*!|>%@`?,\\~= \t\n\r\x00\x85\u2028\ufeffé٣",
    ": ",
    " #",
    "\n  ",
    "\n    ",
    "---",
    "null",
    "a",
    "0",
]
_PAGES = [{"url": url, "title": "A", "content": "B", "extra_snippets": ["C"], "date": "2026-03-04"} for url in URLS]
_RESULTS = [
    {"results": _PAGES},
    "".join(f"Title: A\nURL: {url}\nContent: B\nScore: 1\n\n" for url in URLS),
    "".join(f"1. A\n   **URL:** {url}\n   Snippet: B\n" for url in URLS),
    "".join(f"- [A]({url}): B\n" for url in URLS),
    'MCP error -429: {"error": {"code": "1310"}}',
    "No results found.",
]
_TOOLS = {"web_search": schema("query", query="string", count={"anyOf": [{"type": ["integer"], "maximum": 5}]})}
_EVENTS = {
    "gemini-cli": [cli_events.gemini(URLS), cli_events.gemini_tool("Error", "quota"), cli_events.gemini_error("401")],
    "codex": [cli_events.codex(URLS), cli_events.codex_error("429")],
    "claude-code": [
        cli_events.claude(URLS),
        cli_events.claude_tool("Web search error"),
        cli_events.claude_error(1, ""),
    ],
}
_SECRET = "k-CANARY"
_CCS_FILE = f"""\
websearch:
  enabled: true  # on
  provider: 'auto'
  fallback: yes
  webSearchPrimeUrl: "https://relay.example/mcp?a=1"
  gemini:
    timeout: 55
  providers:
    searxng:
      enabled: true
      url: http://localhost:8888/search
      max_results: 5
    grok:
      enabled:
global_env:
  env:
    BRAVE_API_KEY: {_SECRET}
"""


def _damaged(value, random):
    """`value` with a few of its parts changed, and as valid Unicode, since it has crossed a pipe."""
    for _ in range(random.randint(1, 3)):
        value = random.damaged(value, _TEXT)
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def mcp_replies(random):
    result = _damaged(random.choice(_RESULTS), random)
    text, structured = result if isinstance(result, str) else json.dumps(result), random.choice([None, result])
    with suppress(Failure):
        hits = hits_of([text], structured, random.choice(["widgets", "(", "a"]), failed=random.random() < 0.2)
        msgspec.convert(msgspec.to_builtins(hits), list[Hit])
        assert all(hit.url.startswith(("http://", "https://")) for hit in hits)
    with suppress(Failure):
        tool = choose_tool({"web_search": _damaged(_TOOLS["web_search"], random)}, ProviderSettings(), "mine")
        assert "widgets" in json.dumps(tool.arguments(Query("widgets"), {}))


def agent_events(random):
    kind, query = random.choice(list(_EVENTS)), Query("widgets")
    provider = registry.build(kind, ProviderSettings(), Keys())
    with suppress(Failure, msgspec.DecodeError, RecursionError):  # the engine reports the last two as a bad reply
        for event in random.choice(_EVENTS[kind]):
            line = json.dumps(_damaged(event, random))
            if random.random() < 0.1:
                provider.read_warning(line := str(_damaged(line, random)), query)
            if found := provider.read_event(parse_event(line), query):
                msgspec.convert(msgspec.to_builtins(found.hits), list[Hit])
    assert isinstance(provider.exit_failure(1, str(_damaged("Error: invalid key", random)), query), Failure)


def ccs_yaml(random):
    """The file is read or refused, and no error quotes it."""
    text = _CCS_FILE
    for _ in range(random.randint(1, 2)):
        text = random.spliced(text, _YAML)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(text, encoding="utf-8", newline="")
        os.environ["CCS_DIR"] = folder
        try:
            for layer in ccs.layers():
                checked(layer.values, layer.source)
        except ConfigError as error:
            assert _SECRET not in str(error)
        finally:
            del os.environ["CCS_DIR"]


TARGETS = {"mcp-replies": mcp_replies, "agent-events": agent_events, "ccs-yaml": ccs_yaml}
