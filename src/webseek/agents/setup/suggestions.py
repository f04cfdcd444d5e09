"""Providers and readers that setup suggests but never enables unasked, since they cost money or see user data."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec import Struct

from webseek.agents import search_servers
from webseek.agents.base import Agent
from webseek.agents.hosts import ccs
from webseek.config.compat import glm
from webseek.config.load import Config
from webseek.config.settings import READERS
from webseek.core.errors import ConfigError
from webseek.engine.search.chain import Chain
from webseek.providers import registry
from webseek.system import paths

_GLM = "web-search-prime"


class Suggestion(Struct, frozen=True):
    name: str
    description: str
    table: dict[str, Any] = {}  # its settings, if it needs any

    @property
    def command(self) -> str | None:
        """The shell command that enables it, or None if that would be long."""
        if self.table.keys() - {"type", "server"}:
            return None
        values = {f"providers.{self.name}.{key}": value for key, value in self.table.items()} or {"prefer": self.name}
        return " && ".join(f"webseek config set {key} {shlex.quote(value)}" for key, value in values.items())


def providers(config: Config, agents: Iterable[Agent]) -> list[Suggestion]:
    chain = Chain(config)
    if config.sources.get("chain") == str(paths.config_file()) or chain.has_team_server:
        return []  # the user has already chosen the providers
    found = {each.name: each for each in (*_existing_servers(config, agents), *_usable_paid_providers(config, chain))}
    return [each for each in found.values() if each.name not in (*chain.names, *config.settings.providers)]


def readers(config: Config) -> list[str]:
    """The hosted readers to offer: none if the user has chosen readers or disabled keyless services."""
    if config.settings.read.readers is not None or not Chain(config).keyless_allowed:
        return []
    return [name for name in READERS if name != "browser"]


def settings_for(chosen: Sequence[Suggestion], config: Config) -> dict[str, object]:
    """The changes to `config.toml` that put these providers first."""
    if not chosen:
        return {}
    changes = {f"providers.{each.name}.{key}": value for each in chosen for key, value in each.table.items()}
    names = [each.name for each in chosen]
    if chain := config.saved.get("chain"):
        return changes | {"chain": [*names, *chain]}
    return changes | {"prefer": [*config.saved.get("prefer", ()), *names]}


def _existing_servers(config: Config, agents: Iterable[Agent]) -> Iterator[Suggestion]:
    adopted = {table.server for table in config.settings.providers.values()}
    for agent in agents:
        with suppress(ConfigError):  # a broken file is reported with its agent
            for server in search_servers.find(agent):
                table = search_servers.as_provider(server, config.masker)
                if table and server.name != ccs.SERVER and table.get("server") not in adopted:
                    name = "my-" + re.sub(r"[^a-z0-9]+", "-", server.name.lower()).strip("-")[:60]
                    yield Suggestion(name, f"your MCP server {server.name} in {server.file}", table)


def _usable_paid_providers(config: Config, chain: Chain) -> Iterator[Suggestion]:
    names = [name for name, row in registry.ROWS.items() if row.joins == "when_chosen"]
    for name in [_GLM, *names] if glm.plan_host(config.keys) else names:
        provider = chain.get(name)
        if provider.paid and provider.problem() is None:
            yield Suggestion(name, f"{provider.recipient} ({provider.cost})" if provider.cost else provider.recipient)
