"""The tools as models see them. Every conversation pays for these words, so they are few.

The schemas hold no unions and only string enums: one of either makes every Gemini request fail.
"""

from typing import Any

from webseek.core import limits
from webseek.core.descriptions import SEARCH_DESCRIPTION

_DOMAINS = {"type": "array", "items": {"type": "string"}}
_TOKENS = {"type": "integer", "minimum": limits.MIN_TOKENS, "description": "Reply size"}
_QUERY = "Add likely API names and synonyms. site:HOST or site:github.com/OWNER/REPO searches those docs directly"
_PACKAGE = "Python or npm docs first: NAME as installed, NAME@VERSION, or NAME@FROM..TO for what changed"
_ABOUT = "A question or instruction, plus likely API names and synonyms; returns only what answers it"

WEB_SEARCH: dict[str, Any] = {
    "name": "web_search",
    "description": SEARCH_DESCRIPTION,
    "inputSchema": {
        "type": "object",
        "properties": {
            "query": {"type": "string", "minLength": limits.MIN_QUERY_CHARS, "description": _QUERY},
            "allowed_domains": _DOMAINS,
            "blocked_domains": _DOMAINS,
            "count": {"type": "integer", "minimum": 1, "maximum": limits.MAX_COUNT},
            "since": {"type": "string", "enum": ["day", "week", "month", "year"]},
            "read": {"type": "boolean", "description": "Also read the top pages: slower, fuller"},
            "package": {"type": "string", "description": _PACKAGE},
            "tokens": _TOKENS,
        },
        "required": ["query"],
    },
}

WEB_READ: dict[str, Any] = {
    "name": "web_read",
    "description": "Read a web page or PDF as Markdown. A URL's #section, #L10-L20 or #page=7 gives just that part.",
    "inputSchema": {
        "type": "object",
        "properties": {
            "url": {"type": "string", "description": "One, or several separated by spaces"},
            "about": {"type": "string", "description": _ABOUT},
            "find": {"type": "string", "description": "Literal text; returns each place where it occurs"},
            "tokens": _TOKENS,
            "offset": {"type": "integer", "minimum": 0},
        },
        "required": ["url"],
    },
}

# For the plugin's function hook. Claude Code keeps a tool with this visibility from the model.
HOOK_TOOL = {
    "name": "claude_hook",
    "description": "Internal to the webseek plugin.",
    "inputSchema": {"type": "object"},
    "_meta": {"ui": {"visibility": ["app"]}},
}

# Codex cancels a headless call to a tool that is not read-only, and Claude Code defers one that is not always loaded.
MCP_MARKS = {"annotations": {"readOnlyHint": True}, "_meta": {"anthropic/alwaysLoad": True}}


def over_http(tool: dict[str, Any], **more: dict[str, str]) -> dict[str, Any]:
    """`tool` as a server offers it, with `more` arguments. A server cannot see its callers' packages."""
    schema = tool["inputSchema"]
    properties = {name: each for name, each in schema["properties"].items() if name != "package"}
    return tool | {"inputSchema": schema | {"properties": properties | more}}
