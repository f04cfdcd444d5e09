"""Windsurf, and Devin Desktop, which it has become."""

import sys
from pathlib import Path

from webseek.agents import places
from webseek.agents.hosts.mcp_host import McpHost


class Windsurf(McpHost):
    name = "windsurf"
    label = "Windsurf"
    programs = ("windsurf",)
    file_name = "mcp_config.json"
    reference = "${env:NAME}"

    @property
    def folder(self) -> Path:
        return Path.home() / ".codeium" / "windsurf"


class Devin(McpHost):
    name = "devin"
    label = "Devin Desktop"
    file_name = "mcp_config.json"

    @property
    def folder(self) -> Path:
        return (places.app_data() if sys.platform == "win32" else places.xdg_config()) / "devin"
