"""Providers that this machine could use, but which spend a key or a plan, so that only the user may choose them."""

import copy
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from webseek.agents.base import Agent
from webseek.agents.hosts import ccs
from webseek.agents.setup import rivals
from webseek.config.check import checked
from webseek.config.file import parse_toml
from webseek.config.load import Config
from webseek.config.settings import Settings
from webseek.core.errors import ConfigError
from webseek.engine.chain import Chain
from webseek.providers import registry
from webseek.providers.mcp.presets import glm_plan_host
from webseek.system import paths

_GLM = "web-search-prime"


class Suggestion(Struct, frozen=True):
    name: str
    description: str
    table: dict[str, Any] = {}  # its settings, if it needs any

    @property
    def command(self) -> str | None:
        """How to choose it without a terminal, where that is short."""
        if self.table.keys() - {"type", "server"}:
            return None
        values = {f"providers.{self.name}.{key}": value for key, value in self.table.items()} or {"prefer": self.name}
        return " && ".join(f"webseek config set {key} {shlex.quote(value)}" for key, value in values.items())


def suggestions(config: Config, agents: Iterable[Agent]) -> list[Suggestion]:
    roster = Chain(config)
    if config.sources.get("chain", "").endswith("config.toml") or _has_team(config):
        return []  # the user has already said who is to be asked
    found = {each.name: each for each in (*_own_servers(config, agents), *_ready(config, roster))}
    return [each for each in found.values() if each.name not in (*roster.names, *config.settings.providers)]


def settings_for(chosen: Sequence[Suggestion], config: Config) -> dict[str, object]:
    """The changes to `config.toml` that put these providers first."""
    changes = {f"providers.{each.name}.{key}": value for each in chosen for key, value in each.table.items()}
    if config.settings.chain:
        return changes | {"chain": [*(each.name for each in chosen), *config.settings.chain]}
    return changes | {"prefer": [*config.settings.prefer, *(each.name for each in chosen)]}


def as_if_saved(config: Config, text: str) -> Config:
    """`config` with the providers that it would have if `config.toml` held `text`."""
    file, now = paths.config_file(), config.settings
    own = msgspec.convert(checked(parse_toml(text, file), str(file)), Settings)
    future = copy.copy(config)
    future.settings = replace(
        now, providers=now.providers | own.providers, chain=own.chain or now.chain, prefer=own.prefer or now.prefer
    )
    return future


def _has_team(config: Config) -> bool:
    return any((table.type or name) == registry.TEAM for name, table in config.settings.providers.items())


def _own_servers(config: Config, agents: Iterable[Agent]) -> Iterator[Suggestion]:
    adopted = {table.server for table in config.settings.providers.values()}
    for agent in agents:
        with suppress(ConfigError):  # a broken file is reported with its agent
            for server in rivals.search_servers(agent):
                table = rivals.as_provider(server, config.masker)
                if table and server.name != ccs.SERVER and table.get("server") not in adopted:
                    name = "my-" + re.sub(r"[^a-z0-9]+", "-", server.name.lower()).strip("-")[:60]
                    yield Suggestion(name, f"your MCP server {server.name} in {server.file}", table)


def _ready(config: Config, roster: Chain) -> Iterator[Suggestion]:
    names = [name for name, row in registry.ROWS.items() if row.joins == "when_chosen"]
    for name in [_GLM, *names] if glm_plan_host(config.keys) else names:
        provider = roster.get(name)
        if provider.paid and provider.problem() is None:
            yield Suggestion(name, f"{provider.recipient} ({provider.cost})" if provider.cost else provider.recipient)
