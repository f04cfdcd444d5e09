from pathlib import Path
from typing import Any

from webseek.agents import places
from webseek.agents.hosts.mcp_host import McpHost


class VsCode(McpHost):
    name = "vscode"
    label = "VS Code"
    programs = ("code",)
    file_name = "mcp.json"
    table = "servers"
    reference = "${env:NAME}"

    @property
    def folder(self) -> Path:
        return places.app_data() / "Code" / "User"

    def command_fields(self, argv: list[str]) -> dict[str, Any]:
        return {"type": "stdio", **super().command_fields(argv)}
