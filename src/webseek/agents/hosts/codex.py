import os
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace

from webseek.agents import places
from webseek.agents.base import NAME, Offer, Start, seconds, words
from webseek.agents.edits import Entry, Setting, Want
from webseek.agents.hosts.mcp_host import McpHost
from webseek.agents.launch import Launch
from webseek.formats.document import Document

# How long the first turn waits for servers, 0 being without end. `startup_timeout_sec` does not lengthen it.
_GRACE = "mcp_optional_startup_grace_ms"
_DEFAULT_GRACE_SECONDS = 1
_OFFERED_GRACE_SECONDS = 10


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

    def offers(self) -> list[Offer]:
        question = (
            f"Let Codex wait up to {_OFFERED_GRACE_SECONDS} s for its MCP servers? "
            f"With its own {_DEFAULT_GRACE_SECONDS} s, a busy machine's first turn has no search."
        )
        return [Offer("codex-wait", question, [Setting(self.file, (_GRACE,), 1_000 * _OFFERED_GRACE_SECONDS)])]

    def starts(self) -> list[Start]:
        grace = seconds(Document.read(self.file).get(_GRACE), 1_000)
        if self.entry().get("required") is True or grace == 0:
            return super().starts()
        hurry = f"Add `required = true` under [{self.table}.{NAME}] in {self.file}, or raise `{_GRACE}` at its top."
        return [replace(start, patience=grace or _DEFAULT_GRACE_SECONDS, hurry=hurry) for start in super().starts()]
