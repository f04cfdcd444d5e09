"""Answering Claude Code's own WebSearch and WebFetch, from a hook or from the plugin's MCP server."""
