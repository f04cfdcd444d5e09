from pathlib import Path

from webseek.agents import places
from webseek.agents.mcp_host import McpHost


class ClaudeDesktop(McpHost):
    name = "claude-desktop"
    label = "Claude Desktop"
    file_name = "claude_desktop_config.json"

    @property
    def folder(self) -> Path:
        return places.app_data() / "Claude"
