"""Codex."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from msgspec.structs import replace

from webseek.agents import places
from webseek.agents.base import NAME, ModelRoute, Offer, Remark, Start, seconds, words
from webseek.agents.edits import Edit, OwnedTable
from webseek.agents.hosts import codex_providers
from webseek.agents.hosts.mcp_host import McpHost
from webseek.agents.launch import Launch
from webseek.core.errors import ConfigError
from webseek.formats.document import Document

# How long the first turn waits for servers; 0 means no limit. `startup_timeout_sec` does not extend it.
_GRACE = "mcp_optional_startup_grace_ms"
_DEFAULT_GRACE_SECONDS = 1


class Codex(McpHost):
    name = "codex"
    label = "Codex"
    programs = ("codex",)
    abilities = ("mcp", "headlessPrompt")
    delegate = "codex"
    file_name = "config.toml"
    table = "mcp_servers"
    extras: ClassVar[dict[str, Any]] = {"omit_tools_from": ["deferred", "code_mode"]}  # or the tools are hidden
    timeout_field = "tool_timeout_sec"

    @property
    def folder(self) -> Path:
        return places.folder_in("CODEX_HOME", Path.home() / ".codex")

    def edits(self, launch: Launch) -> list[Edit]:
        """The usual entry plus `env_vars`, since Codex passes no other variables to an MCP server."""
        from webseek.corpora.packages.python.managers import VARIABLES

        names = self.entry().get("env_vars")
        names = names if isinstance(names, list) else []
        # With CODEX_HOME, the server reads the right config.toml for Codex's limit on a tool result.
        names += [name for name in ("CODEX_HOME", *launch.keys, *launch.variables, *VARIABLES) if name not in names]
        return [
            replace(edit, fields=edit.fields | {"env_vars": names}, forced=(*edit.forced, "env_vars"))
            for edit in super().edits(launch)
            if isinstance(edit, OwnedTable)
        ]

    def model_routes(self) -> list[ModelRoute]:
        with suppress(ConfigError):  # reported with the MCP entry, which is in the same file
            return codex_providers.model_routes(self.file)
        return []

    def offers(self) -> list[Offer]:
        """The gateway for each custom provider. Codex then works only while it runs, so `--yes` does not accept."""
        return [
            Offer(
                f"gateway for {route.session}",
                f"`{route.session}` uses {route.provider}, which may drop the tools. The gateway passes them on. "
                f"{route.fix} Change these settings now?",
                list(route.edits),
                default=False,
            )
            for route in self.model_routes()
            if route.edits
        ]

    def advice(self) -> list[str]:
        return [
            f"`{route.session}` works only while `webseek serve --upstream URL --hosted-search` runs at {route.url}."
            if route.via_gateway
            else f"`{route.session}` uses {route.provider}: `webseek doctor` checks that the tools reach its model."
            for route in self.model_routes()
        ]

    def remarks(self) -> list[Remark]:
        return super().remarks() + [
            Remark(
                f"[profiles.{name}] in {self.file} is not checked, and current Codex refuses to use it.",
                f"Move its settings to {self.folder / f'{name}.config.toml'}.",
            )
            for name in codex_providers.old_profiles(self.file)
        ]

    def inherited_variables(self, entry: dict[str, Any]) -> dict[str, str]:
        named = {name: os.environ[name] for name in words(entry.get("env_vars")) if name in os.environ}
        return super().inherited_variables(entry) | named

    def starts(self) -> list[Start]:
        grace = seconds(Document.read(self.file).get(_GRACE), 1_000)
        if self.entry().get("required") is True or grace == 0:
            return super().starts()
        fix = f"Add `required = true` under [{self.table}.{NAME}] in {self.file}, and Codex will wait for it."
        wait = grace or _DEFAULT_GRACE_SECONDS
        return [replace(start, startup_wait=wait, startup_fix=fix) for start in super().starts()]
