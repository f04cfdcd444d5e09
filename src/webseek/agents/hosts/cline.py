import os
from pathlib import Path

from webseek.agents import places
from webseek.agents.hosts.mcp_host import McpHost


class Cline(McpHost):
    name = "cline"
    label = "Cline"
    programs = ("cline",)
    file_name = "settings/cline_mcp_settings.json"
    timeout_field = "timeout"

    @property
    def folder(self) -> Path:
        current = places.folder_in("CLINE_DATA_DIR", places.folder_in("CLINE_DIR", Path.home() / ".cline") / "data")
        before_4 = places.app_data() / "Code" / "User" / "globalStorage" / "saoudrizwan.claude-dev"
        return before_4 if os.path.lexists(before_4) and not os.path.lexists(current / self.file_name) else current

    @property
    def file(self) -> Path:
        return places.folder_in("CLINE_MCP_SETTINGS_PATH", super().file)
