"""The Claude Code plugin: function hooks, the classic hook for versions without them, and the MCP server."""

import json
import os
import shlex
from importlib import resources

from webseek.core.version import __version__


def files(command: list[str], timeout: float) -> dict[str, str]:
    """The plugin's file contents by relative path. `command` starts webseek; `timeout` is in seconds."""
    module = resources.files("webseek.agents").joinpath("files/claude-plugin/register.js").read_text("utf-8")
    module = module.replace("['webseek']", json.dumps(command), 1)
    module = module.replace("TIMEOUT_MS = 60000", f"TIMEOUT_MS = {min(round(1000 * timeout), 600_000)}", 1)
    manifest = {"name": "webseek", "version": __version__, "description": "WebSearch on any model."}
    classic = {"matcher": "WebSearch", "hooks": [{**_classic_hook(command), "timeout": round(timeout)}]}
    # Without alwaysLoad, the tools of a server that takes over 2 s to start arrive deferred.
    server = {"command": command[0], "args": [*command[1:], "mcp", "--claude-plugin"], "alwaysLoad": True}
    documents = {
        ".claude-plugin/plugin.json": manifest,
        "hooks/hooks.json": {"modules": ["./register.js"], "hooks": {"PreToolUse": [classic]}},
        ".mcp.json": {"mcpServers": {"webseek": server}},
    }
    return {path: json.dumps(document, indent=2) + "\n" for path, document in documents.items()} | {
        "hooks/register.js": module
    }


def _classic_hook(command: list[str]) -> dict[str, object]:
    if os.name == "nt":  # Windows has no standard shell
        return {"type": "command", "command": command[0], "args": [*command[1:], "hook"]}
    # Where the function hook runs, the shell exits without starting Python.
    return {"type": "command", "command": f'[ -n "$WEBSEEK_FUNCTION_HOOK" ] || exec {shlex.join(command)} hook'}
