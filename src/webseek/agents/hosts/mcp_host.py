"""The base class for agents that configure an MCP server as one entry in one file."""

import os
import re
from pathlib import Path
from typing import Any, ClassVar

from webseek.agents.base import NAME, Agent, Remark, Server, Start, seconds, words
from webseek.agents.edits import Edit, OwnedTable
from webseek.agents.launch import Launch
from webseek.formats.document import Document

# The variables that a program still has when it was not started from the user's shell.
BARE_VARIABLES = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ"),
    *("APPDATA", "LOCALAPPDATA", "PATHEXT", "COMSPEC", "SYSTEMROOT", "USERPROFILE", "TEMP", "TMP"),
)
# The fields by which agents filter a server's tools.
_ALLOW_LIST_FIELDS = ("includeTools", "enabledTools", "enabled_tools", "tools")
_DENY_LIST_FIELDS = ("excludeTools", "disabledTools", "disabled_tools")


class McpHost(Agent):
    abilities: ClassVar[tuple[str, ...]] = ("mcp",)
    file_name: ClassVar[str]
    table: ClassVar[str] = "mcpServers"
    env_field: ClassVar[str] = "env"
    extras: ClassVar[dict[str, Any]] = {}  # extra fields without which the model does not see the tools
    reference: ClassVar[str | None] = None  # the file's syntax for a variable reference, with NAME as placeholder
    timeout_field: ClassVar[str | None] = None
    timeout_unit: ClassVar[int] = 1  # units per second: 1,000 for milliseconds
    inherits_environment: ClassVar[bool] = False  # whether the agent passes its whole environment to servers

    @property
    def file(self) -> Path:
        return self.folder / self.file_name

    @property
    def keys(self) -> tuple[str, ...]:
        """The key path of our entry in the file."""
        return (self.table, NAME)

    def entry(self) -> dict[str, Any]:
        return Document.read(self.file).table(*self.keys)

    def edits(self, launch: Launch) -> list[Edit]:
        entry = self.entry()
        if entry and not _runs_webseek(entry):
            return []
        fields = self.command_fields([*launch.command, "mcp"])
        forced = tuple(fields)
        if self.timeout_field:
            fields[self.timeout_field] = launch.timeout * self.timeout_unit
        fields |= self.extras
        if env := launch.fixed | {name: self._reference_to(name) for name in self.referenced_variables(launch)}:
            fields[self.env_field] = env
        return [OwnedTable(self.file, self.keys, fields, forced)]

    def command_fields(self, argv: list[str]) -> dict[str, Any]:
        return {"command": argv[0], "args": argv[1:]}

    def referenced_variables(self, launch: Launch) -> list[str]:
        """The variables that the entry references. Unset ones are omitted, since a host may not expand them."""
        return [name for name in launch.own_variables if name in os.environ] if self.reference else []

    def inherited_variables(self, entry: dict[str, Any]) -> dict[str, str]:
        """The variables that the server gets besides those in `env_field`."""
        names = os.environ if self.inherits_environment else BARE_VARIABLES
        return {name: os.environ[name] for name in names if name in os.environ}

    def call_timeout(self, entry: dict[str, Any]) -> Any:
        return entry.get(self.timeout_field or "")

    def starts(self) -> list[Start]:
        return self.starts_of(self.entry())

    def starts_of(self, entry: dict[str, Any]) -> list[Start]:
        if not _runs_webseek(entry):
            return []
        env = entry.get(self.env_field)
        given = {name: self._expanded(str(value)) for name, value in env.items()} if isinstance(env, dict) else {}
        timeout = seconds(self.call_timeout(entry), self.timeout_unit)
        argv = words(entry.get("command"), entry.get("args"))
        return [Start("MCP server", argv, self.inherited_variables(entry) | given, timeout)]

    def servers(self) -> list[Server]:
        return servers_in(Document.read(self.file), self.table)

    def remarks(self) -> list[Remark]:
        entry = self.entry()
        if entry and not _runs_webseek(entry):
            return [Remark(f"{self.file} has a server of your own named {NAME}, which setup leaves as it is.")]
        if entry.get("enabled") is False or entry.get("disabled") is True:
            return [Remark(f"The {NAME} server is switched off in {self.file}.", "Switch it on there.", fatal=True)]
        if field := next((field for field, value in entry.items() if _hides_search(field, value)), None):
            return [Remark(f"{field} in {self.file} hides web_search.", "Allow it there.", fatal=True)]
        return [
            Remark(f"{field} in {self.file} can keep the tools from the model.", f"Make it {str(needed).lower()}.")
            for field, needed in self.extras.items()
            if isinstance(needed, bool) and entry.get(field, needed) != needed
        ]

    def _reference_to(self, name: str) -> str:
        return (self.reference or "").replace("NAME", name)

    def _expanded(self, value: str) -> str:
        if self.reference is None:
            return value
        pattern = re.escape(self.reference).replace("NAME", r"(\w+)")
        return re.sub(pattern, lambda found: os.environ.get(found[1], ""), value)


def servers_in(document: Document, *keys: str) -> list[Server]:
    keys = keys or ("mcpServers",)
    entries = document.table(*keys).items()
    return [Server(document.path, ".".join(keys), name, entry) for name, entry in entries if isinstance(entry, dict)]


def _hides_search(field: str, tools: object) -> bool:
    if not isinstance(tools, list):
        return False
    return field in (_DENY_LIST_FIELDS if "web_search" in tools or "*" in tools else _ALLOW_LIST_FIELDS)


def _runs_webseek(entry: dict[str, Any]) -> bool:
    """Whether the entry starts `webseek mcp` directly. Setup leaves a remote server or a container alone."""
    argv = words(entry.get("command"), entry.get("args"))
    return argv[1:] == ["mcp"] or argv[-3:] == ["-m", NAME, "mcp"]
