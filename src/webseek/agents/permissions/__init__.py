"""Reads an agent's permission rules for its own fetch tool, so that each webseek call can obey them."""

from collections.abc import Sequence
from pathlib import Path

from webseek.agents import places
from webseek.agents.permissions import gemini, opencode, qwen
from webseek.core.errors import ConfigError
from webseek.core.policy import UNRESTRICTED, FetchPolicy

# Keyed by a prefix of the MCP client's name, so that the rules also apply to an entry that setup did not write.
_AGENTS = {
    "gemini-cli": ("Gemini CLI", gemini.TOOL, gemini.rule_lists),
    "qwen": ("Qwen Code", qwen.TOOL, qwen.rule_lists),
    "opencode": ("OpenCode", opencode.TOOL, opencode.rule_lists),
}


def fetch_policy(client: str, project: str, tool: str, argv: Sequence[str] = ()) -> FetchPolicy:
    """The policy for a call of our `tool` by the MCP client `client`, which was started as `argv` in `project`."""
    name = next((name for name in _AGENTS if client.lower().startswith(name)), None)
    if name is None:
        return UNRESTRICTED
    label, fetch_tool, rule_lists = _AGENTS[name]
    folder = Path(project or Path.home())
    try:
        policy = FetchPolicy(label, fetch_tool, tuple(tuple(rules) for rules in rule_lists(folder, argv) if rules))
        is_approved = name == "opencode" and tool == "web_read" and opencode.asks_before(tool, folder)
    except ConfigError as error:
        return FetchPolicy(label, fetch_tool, error=places.shown(error))
    return policy.approved() if is_approved else policy
