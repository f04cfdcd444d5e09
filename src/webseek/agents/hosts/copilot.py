"""Copilot CLI and VS Code, which read one file and so share one entry."""

import os
from pathlib import Path
from typing import Any, ClassVar

from webseek.agents import places
from webseek.agents.base import NAME, Remark, Server, Start
from webseek.agents.hosts.mcp_host import McpHost, servers_in
from webseek.formats.document import Document


class Copilot(McpHost):
    name = "copilot"
    label = "Copilot CLI"
    programs: ClassVar[tuple[str, ...]] = ("copilot",)
    abilities: ClassVar[tuple[str, ...]] = ("mcp", "headlessPrompt")
    file_name = "mcp-config.json"
    extras: ClassVar[dict[str, Any]] = {"tools": ["*"]}
    timeout_field = "timeout"
    timeout_unit = 1_000
    inherits_environment = True

    @property
    def folder(self) -> Path:
        return places.folder_in("COPILOT_HOME", Path.home() / ".copilot")

    @property
    def found(self) -> bool:
        """Whether Copilot CLI is installed. The shared file alone is no evidence, since VS Code may have it."""
        only_shared = list(self.folder.glob("*")) == [self.file] and os.path.lexists(_vscode_folder())
        return self.program is not None or (super().found and not only_shared)

    def owns(self, agent: str, folder: str) -> bool:
        return agent in (Copilot.name, VsCode.name) and folder in (str(self.folder), str(_vscode_folder()))

    def command_fields(self, argv: list[str]) -> dict[str, Any]:
        return {"type": "stdio", **super().command_fields(argv)}


class VsCode(Copilot):
    """VS Code. It also reads its own `mcp.json`; setup moves an entry of ours from there to the shared file."""

    name = "vscode"
    label = "VS Code"
    programs = ("code",)
    abilities = ("mcp",)

    @property
    def found(self) -> bool:
        return self.program is not None or os.path.lexists(_vscode_folder())

    def starts(self) -> list[Start]:
        # The older entry's `env` only refers to variables, which the server inherits anyway.
        return super().starts() or self.starts_of(_own_file().table("servers", NAME) | {"env": None})

    def servers(self) -> list[Server]:
        return [*super().servers(), *servers_in(_own_file(), "servers")]

    def remarks(self) -> list[Remark]:
        own, remarks = _own_file(), super().remarks()
        if self.entry() and own.table("servers", NAME):
            remarks.append(Remark(f"{own.path} gives VS Code a second {NAME} server.", "Remove it there."))
        return remarks


def _vscode_folder() -> Path:
    return places.app_data() / "Code" / "User"


def _own_file() -> Document:
    return Document.read(_vscode_folder() / "mcp.json")
