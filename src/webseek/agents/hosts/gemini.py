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

    def passed(self, launch: Launch) -> list[str]:
        """All keys, so that one exported later arrives too: here an unset one becomes blank."""
        return [*launch.keys, *(name for name in launch.variables if _STRIPPED.search(name) and name in os.environ)]

    def inherited(self, entry: dict[str, Any]) -> dict[str, str]:
        return {name: value for name, value in os.environ.items() if not _STRIPPED.search(name)}

    def remarks(self) -> list[Remark]:
        settings, remarks = Document.read(self.file), super().remarks()
        if NAME in settings.items("mcp", "excluded") or NAME not in (settings.items("mcp", "allowed") or [NAME]):
            remarks.append(Remark(f"mcp.allowed or mcp.excluded in {self.file} leaves {NAME} out.", fatal=True))
        return remarks

    def advice(self) -> list[str]:
        return ["Gemini CLI starts MCP servers only in folders that you have trusted."]
