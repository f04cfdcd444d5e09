import os
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace

from webseek.agents import places
from webseek.agents.base import NAME, Start, words
from webseek.agents.editing.wants import Entry, Want
from webseek.agents.launch import Launch
from webseek.agents.mcp_host import McpHost

_PATIENCE_SECONDS = 1.0  # `startup_timeout_sec` does not lengthen it


class Codex(McpHost):
    name = "codex"
    label = "Codex"
    programs = ("codex",)
    abilities = ("mcp", "headlessPrompt")
    delegate = "codex"
    file_name = "config.toml"
    table = "mcp_servers"
    extras: ClassVar[dict[str, Any]] = {"omit_tools_from": ["deferred", "code_mode"]}  # else the model must go looking
    timeout_field = "tool_timeout_sec"

    @property
    def folder(self) -> Path:
        return places.folder_in("CODEX_HOME", Path.home() / ".codex")

    def wants(self, launch: Launch) -> list[Want]:
        """Codex empties its servers' environment of all but `env_vars`."""
        names = self.entry().get("env_vars")
        names = names if isinstance(names, list) else []
        names += [name for name in (*launch.keys, *launch.variables) if name not in names]
        return [
            replace(want, fields=want.fields | {"env_vars": names}, firm=(*want.firm, "env_vars"))
            for want in super().wants(launch)
            if isinstance(want, Entry)
        ]

    def inherited(self, entry: dict[str, Any]) -> dict[str, str]:
        named = {name: os.environ[name] for name in words(entry.get("env_vars")) if name in os.environ}
        return super().inherited(entry) | named

    def starts(self) -> list[Start]:
        if self.entry().get("required") is True:
            return super().starts()
        hurry = f"Add `required = true` under [{self.table}.{NAME}] in {self.file}."
        return [replace(start, patience=_PATIENCE_SECONDS, hurry=hurry) for start in super().starts()]
