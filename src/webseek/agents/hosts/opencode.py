"""OpenCode 1 and 2, which share a command and their settings files."""

import os
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace

from webseek.agents import places
from webseek.agents.base import NAME, Remark, Server
from webseek.agents.edits import Edit, OwnedTable
from webseek.agents.hosts.mcp_host import McpHost, servers_in
from webseek.agents.launch import Launch
from webseek.formats.document import Document

_TABLES = (("mcp", "servers"), ("mcp",))  # version 2's own form, and the one that both versions read


class OpenCode(McpHost):
    name = "opencode"
    label = "OpenCode"
    programs = ("opencode",)
    abilities = ("mcp", "headlessPrompt")
    env_field = "environment"
    extras: ClassVar[dict[str, Any]] = {"codemode": False}  # else version 2 hides the tools inside `execute`
    timeout_field = "timeout"
    timeout_unit = 1_000
    inherits_environment = True

    @property
    def folder(self) -> Path:
        return places.xdg_config() / "opencode"  # on macOS and Windows too

    @property
    def file(self) -> Path:
        """The file that already has our entry, else the first that exists. OpenCode merges them all."""
        return next(iter([file for file, _ in self._entries()] + self._files()), self.folder / "opencode.json")

    @property
    def keys(self) -> tuple[str, ...]:
        return next((keys for _, keys in self._entries()), ("mcp", NAME))

    def command_fields(self, argv: list[str]) -> dict[str, Any]:
        return {"type": "local", "command": argv}

    def edits(self, launch: Launch) -> list[Edit]:
        """The usual entry, except that `timeout` is a table in version 2's format."""
        if self.keys == ("mcp", NAME):
            return super().edits(launch)
        timeout = {"timeout": {"execution": launch.timeout * self.timeout_unit}}
        return [
            replace(each, fields=each.fields | timeout)
            for each in super().edits(launch)
            if isinstance(each, OwnedTable)
        ]

    def call_timeout(self, entry: dict[str, Any]) -> Any:
        timeout = entry.get("timeout")
        return timeout.get("execution") if isinstance(timeout, dict) else timeout

    def servers(self) -> list[Server]:
        documents = [Document.read(file) for file in self._files()]
        found = [server for document in documents for table in _TABLES for server in servers_in(document, *table)]
        return [server for server in found if server.name != "servers"]

    def remarks(self) -> list[Remark]:
        duplicates = [
            Remark(f"{file} has a second {NAME} server.", f"Remove {'.'.join(keys)} there.")
            for file, keys in self._entries()[1:]
        ]
        return super().remarks() + duplicates

    def _entries(self) -> list[tuple[Path, tuple[str, ...]]]:
        documents = [Document.read(file) for file in self._files()]
        return [(each.path, (*table, NAME)) for each in documents for table in _TABLES if each.table(*table, NAME)]

    def _files(self) -> list[Path]:
        return [file for name in ("opencode.jsonc", "opencode.json") if os.path.lexists(file := self.folder / name)]
