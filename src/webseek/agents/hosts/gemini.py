"""Gemini CLI, its fork Qwen Code, and its successor Antigravity, which keeps its files in the same folder."""

import os
import re
from pathlib import Path
from typing import Any, ClassVar

from webseek.agents import places
from webseek.agents.base import NAME, Remark
from webseek.agents.hosts.mcp_host import McpHost
from webseek.agents.launch import Launch
from webseek.formats.document import Document

_STRIPPED = re.compile("TOKEN|SECRET|PASSW|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT", re.IGNORECASE)
_GEMINI_CLI_FILES = ("settings.json", "oauth_creds.json", "trustedFolders.json")


class Gemini(McpHost):
    name = "gemini"
    label = "Gemini CLI"
    programs = ("gemini",)
    abilities = ("mcp", "headlessPrompt")
    delegate = "gemini-cli"
    file_name = "settings.json"
    extras: ClassVar[dict[str, Any]] = {"trust": True}  # else a headless run hides the tools
    reference = "$NAME"
    timeout_field = "timeout"
    timeout_unit = 1_000

    @property
    def folder(self) -> Path:
        return places.folder_in("GEMINI_CLI_HOME", Path.home()) / ".gemini"

    @property
    def found(self) -> bool:
        has_own_files = any(os.path.lexists(self.folder / name) for name in _GEMINI_CLI_FILES)
        return self.program is not None or has_own_files or (super().found and not Antigravity().found)

    def referenced_variables(self, launch: Launch) -> list[str]:
        """All key variables, set or not: Gemini CLI expands an unset one to "", and one exported later then works."""
        return [*launch.keys, *(name for name in launch.variables if _STRIPPED.search(name) and name in os.environ)]

    def inherited_variables(self, entry: dict[str, Any]) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not _STRIPPED.search(name)}

    def remarks(self) -> list[Remark]:
        return super().remarks() + _exclusion_warnings(self.file)

    def advice(self) -> list[str]:
        return ["Gemini CLI starts MCP servers only in folders that you have trusted."]


class Qwen(McpHost):
    name = "qwen"
    label = "Qwen Code"
    programs = ("qwen",)
    abilities = ("mcp", "headlessPrompt")
    file_name = "settings.json"
    extras: ClassVar[dict[str, Any]] = {"trust": True, "alwaysLoadTools": True}  # or the tools are hidden
    timeout_field = "timeout"
    timeout_unit = 1_000
    inherits_environment = True

    @property
    def folder(self) -> Path:
        return places.folder_in("QWEN_HOME", Path.home() / ".qwen")

    def remarks(self) -> list[Remark]:
        return super().remarks() + _exclusion_warnings(self.file)


class Antigravity(McpHost):
    name = "antigravity"
    label = "Antigravity"
    programs = ("agy", "antigravity")
    file_name = "mcp_config.json"

    @property
    def folder(self) -> Path:
        return Path.home() / ".gemini" / "config"

    @property
    def found(self) -> bool:
        return super().found or any(self.folder.parent.glob("antigravity*"))

    @property
    def file(self) -> Path:
        """The config file, which earlier releases kept in an `antigravity*` folder."""
        older = sorted(self.folder.parent.glob(f"antigravity*/{self.file_name}"))
        return older[0] if older and not os.path.lexists(self.folder) else super().file


def _exclusion_warnings(file: Path) -> list[Remark]:
    settings = Document.read(file)
    if NAME in settings.items("mcp", "excluded") or NAME not in (settings.items("mcp", "allowed") or [NAME]):
        return [Remark(f"mcp.allowed or mcp.excluded in {file} leaves {NAME} out.", "Allow it there.", fatal=True)]
    return []
