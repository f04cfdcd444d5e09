import os
from pathlib import Path
from typing import Any

from webseek.agents import places
from webseek.agents.base import NAME, Server
from webseek.agents.hosts.mcp_host import McpHost, servers_in
from webseek.formats.document import Document


class OpenCode(McpHost):
    name = "opencode"
    label = "OpenCode"
    programs = ("opencode",)
    abilities = ("mcp", "headlessPrompt")
    table = "mcp"
    env_field = "environment"
    timeout_field = "timeout"
    timeout_unit = 1_000

    @property
    def folder(self) -> Path:
        return places.xdg_config() / "opencode"  # on macOS and Windows too

    @property
    def file(self) -> Path:
        """OpenCode merges its files, so the entry stays in the one that has it."""
        present = self._files()
        holding = [file for file in present if Document.read(file).table(self.table, NAME)]
        return next(iter(holding + present), self.folder / "opencode.json")

    def command_fields(self, argv: list[str]) -> dict[str, Any]:
        return {"type": "local", "command": argv}

    def inherited(self, entry: dict[str, Any]) -> dict[str, str]:
        return dict(os.environ)

    def servers(self) -> list[Server]:
        return [server for file in self._files() for server in servers_in(Document.read(file), self.table)]

    def _files(self) -> list[Path]:
        return [file for name in ("opencode.jsonc", "opencode.json") if os.path.lexists(file := self.folder / name)]
