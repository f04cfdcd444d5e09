"""Editors and desktop apps that need little more than the usual entry."""

import os
import sys
from pathlib import Path

from msgspec.structs import replace

from webseek.agents import places
from webseek.agents.base import Start, seconds
from webseek.agents.edits import Edit, Setting
from webseek.agents.hosts.mcp_host import McpHost
from webseek.agents.launch import Launch
from webseek.formats.document import Document

_ZED_TIMEOUT = "context_server_timeout"  # for all of its servers
_ZED_DEFAULT_SECONDS = 60


class Cursor(McpHost):
    name = "cursor"
    label = "Cursor"
    programs = ("cursor", "cursor-agent")
    file_name = "mcp.json"
    reference = "${env:NAME}"

    @property
    def folder(self) -> Path:
        return Path.home() / ".cursor"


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
    """Devin Desktop, the successor of Windsurf."""

    name = "devin"
    label = "Devin Desktop"
    file_name = "mcp_config.json"

    @property
    def folder(self) -> Path:
        return (places.app_data() if sys.platform == "win32" else places.xdg_config()) / "devin"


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


class Zed(McpHost):
    name = "zed"
    label = "Zed"
    programs = ("zeditor",)  # `zed` is often the ZFS event daemon
    file_name = "settings.json"
    table = "context_servers"

    @property
    def folder(self) -> Path:
        by_system = {"win32": places.app_data() / "Zed", "darwin": Path.home() / ".config" / "zed"}
        return by_system.get(sys.platform, places.xdg_config() / "zed")

    def edits(self, launch: Launch) -> list[Edit]:
        longer = (
            [Setting(self.file, (_ZED_TIMEOUT,), launch.timeout)] if launch.deadline >= _ZED_DEFAULT_SECONDS else []
        )
        return [*super().edits(launch), *longer]

    def starts(self) -> list[Start]:
        timeout = seconds(Document.read(self.file).get(_ZED_TIMEOUT)) or _ZED_DEFAULT_SECONDS
        return [replace(start, timeout=timeout) for start in super().starts()]


class ClaudeDesktop(McpHost):
    name = "claude-desktop"
    label = "Claude Desktop"
    file_name = "claude_desktop_config.json"

    @property
    def folder(self) -> Path:
        """The config directory. A Windows package install has a private AppData, which shadows the usual one."""
        packages = places.folder_in("LOCALAPPDATA", Path.home() / "AppData" / "Local") / "Packages"
        private = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude")) if sys.platform == "win32" else []
        return private[0] if private else places.app_data() / "Claude"
