"""Agents that take an MCP server as one entry in one file."""

import os
import re
from pathlib import Path
from typing import Any, ClassVar

from webseek.agents.base import NAME, Agent, Remark, Server, Start, seconds, words
from webseek.agents.edits import Edit, OwnedTable
from webseek.agents.launch import Launch
from webseek.formats.document import Document

# What is left for a program that was not started from the user's shell.
BARE_VARIABLES = (
    *("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ"),
    *("APPDATA", "LOCALAPPDATA", "PATHEXT", "COMSPEC", "SYSTEMROOT", "USERPROFILE", "TEMP", "TMP"),
)
# The fields by which agents filter a server's tools.
_ONLY_TOOLS = ("includeTools", "enabledTools", "enabled_tools", "tools")
_BARRED_TOOLS = ("excludeTools", "disabledTools", "disabled_tools")


class McpHost(Agent):
    abilities: ClassVar[tuple[str, ...]] = ("mcp",)
    file_name: ClassVar[str]
    table: ClassVar[str] = "mcpServers"
    env_field: ClassVar[str] = "env"
    extras: ClassVar[dict[str, Any]] = {}  # what else the entry needs for the model to see the tools
    reference: ClassVar[str | None] = None  # how the file names a variable, with NAME for its name
    timeout_field: ClassVar[str | None] = None
    timeout_unit: ClassVar[int] = 1  # to the second
    inherits_environment: ClassVar[bool] = False  # whether its servers get all of its variables

    @property
    def file(self) -> Path:
        return self.folder / self.file_name

    @property
    def keys(self) -> tuple[str, ...]:
        """Where our entry is in the file."""
        return (self.table, NAME)

    def entry(self) -> dict[str, Any]:
        return Document.read(self.file).table(*self.keys)

    def edits(self, launch: Launch) -> list[Edit]:
        entry = self.entry()
        if entry and not _runs_webseek(entry):
            return []
        fields = self.command_fields([*launch.command, "mcp"])
        firm = tuple(fields)
        if self.timeout_field:
            fields[self.timeout_field] = launch.timeout * self.timeout_unit
        fields |= self.extras
        if env := launch.fixed | {name: self._refer_to(name) for name in self.passed(launch)}:
            fields[self.env_field] = env
        return [OwnedTable(self.file, self.keys, fields, firm)]

    def command_fields(self, argv: list[str]) -> dict[str, Any]:
        return {"command": argv[0], "args": argv[1:]}

    def passed(self, launch: Launch) -> list[str]:
        """The variables to refer to. Only those that are set: a host may pass an unset reference on as it stands."""
        return [name for name in launch.own_variables if name in os.environ] if self.reference else []

    def inherited(self, entry: dict[str, Any]) -> dict[str, str]:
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
        return [Start("MCP server", argv, self.inherited(entry) | given, timeout)]

    def servers(self) -> list[Server]:
        return servers_in(Document.read(self.file), self.table)

    def remarks(self) -> list[Remark]:
        entry = self.entry()
        if entry and not _runs_webseek(entry):
            return [Remark(f"{self.file} has a server of your own named {NAME}, which setup leaves as it is.")]
        if entry.get("enabled") is False or entry.get("disabled") is True:
            return [Remark(f"The {NAME} server is switched off in {self.file}.", "Switch it on there.", fatal=True)]
        if field := next((field for field, value in entry.items() if _hides_search(field, value)), None):
            return [Remark(f"{field} in {self.file} hides web_search.", "Let it in there.", fatal=True)]
        return [
            Remark(f"{field} in {self.file} can keep the tools from the model.", f"Make it {str(needed).lower()}.")
            for field, needed in self.extras.items()
            if isinstance(needed, bool) and entry.get(field, needed) != needed
        ]

    def _refer_to(self, name: str) -> str:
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
    return field in (_BARRED_TOOLS if "web_search" in tools or "*" in tools else _ONLY_TOOLS)


def _runs_webseek(entry: dict[str, Any]) -> bool:
    """Whether the entry starts `webseek mcp` directly. A remote server or a container is the user's own affair."""
    argv = words(entry.get("command"), entry.get("args"))
    return argv[1:] == ["mcp"] or argv[-3:] == ["-m", NAME, "mcp"]
