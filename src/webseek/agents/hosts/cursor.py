from pathlib import Path

from webseek.agents.hosts.mcp_host import McpHost


class Cursor(McpHost):
    name = "cursor"
    label = "Cursor"
    programs = ("cursor", "cursor-agent")
    file_name = "mcp.json"
    reference = "${env:NAME}"

    @property
    def folder(self) -> Path:
        return Path.home() / ".cursor"
