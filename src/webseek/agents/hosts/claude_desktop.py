import sys
from pathlib import Path

from webseek.agents import places
from webseek.agents.hosts.mcp_host import McpHost


class ClaudeDesktop(McpHost):
    name = "claude-desktop"
    label = "Claude Desktop"
    file_name = "claude_desktop_config.json"

    @property
    def folder(self) -> Path:
        """Installed as a Windows package, it has a private copy of AppData, which hides the common one."""
        packages = places.folder_in("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "Packages"
        private = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if sys.platform == "win32" else []
        return private[0] if private else places.app_data() / "Claude"
