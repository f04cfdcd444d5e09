import sys
from pathlib import Path

from msgspec.structs import replace

from webseek.agents import places
from webseek.agents.base import Start, seconds
from webseek.agents.edits import Setting, Want
from webseek.agents.hosts.mcp_host import McpHost
from webseek.agents.launch import Launch
from webseek.formats.document import Document

_TIMEOUT = "context_server_timeout"  # for all of its servers
_DEFAULT_SECONDS = 60


class Zed(McpHost):
    name = "zed"
    label = "Zed"
    programs = ("zeditor",)  # plain `zed` is as often ZFS's daemon
    file_name = "settings.json"
    table = "context_servers"

    @property
    def folder(self) -> Path:
        by_system = {"win32": places.app_data() / "Zed", "darwin": Path.home() / ".config" / "zed"}
        return by_system.get(sys.platform, places.xdg_config() / "zed")

    def wants(self, launch: Launch) -> list[Want]:
        longer = [Setting(self.file, (_TIMEOUT,), launch.timeout)] if launch.deadline >= _DEFAULT_SECONDS else []
        return [*super().wants(launch), *longer]

    def starts(self) -> list[Start]:
        timeout = seconds(Document.read(self.file).get(_TIMEOUT)) or _DEFAULT_SECONDS
        return [replace(start, timeout=timeout) for start in super().starts()]
