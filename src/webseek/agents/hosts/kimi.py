"""Kimi Code."""

from pathlib import Path
from typing import Any, ClassVar

from webseek.agents import places
from webseek.agents.hosts.mcp_host import McpHost


class Kimi(McpHost):
    name = "kimi"
    label = "Kimi Code"
    programs = ("kimi",)
    abilities = ("mcp", "headlessPrompt")
    file_name = "mcp.json"
    extras: ClassVar[dict[str, Any]] = {"deferred": False}  # else a model that can load tools later is offered none
    timeout_field = "toolTimeoutMs"
    timeout_unit = 1_000
    inherits_environment = True

    @property
    def folder(self) -> Path:
        return places.folder_in("KIMI_CODE_HOME", Path.home() / ".kimi-code")

    def command_fields(self, argv: list[str]) -> dict[str, Any]:
        return {"transport": "stdio", **super().command_fields(argv)}
