"""What an orchestrator needs in order to route a task that takes a web search."""

from typing import Literal

from msgspec import Struct

from webseek.agents import places
from webseek.agents.base import Agent
from webseek.agents.catalog import AGENTS
from webseek.config.load import Config
from webseek.engine.chain import Roster
from webseek.providers import registry

Route = Literal["api", "mcp", "delegation", "docs"]


class ProviderRoute(Struct, frozen=True):
    name: str
    route: Route
    problem: str | None  # why it cannot be asked


class AgentCapabilities(Struct, frozen=True):
    name: str
    label: str
    program: str | None
    set_up: bool
    capabilities: list[str]
    route: Route | None  # of a search that is handed to this agent
    delegate: str | None  # the provider that borrows the agent's own search, if it is ready


class Capabilities(Struct, frozen=True):
    route: Route | None = None  # of a search by webseek now; None if it has none
    providers: list[ProviderRoute] = []
    agents: list[AgentCapabilities] = []
    babysitter_tool: str = str(places.FILES / "babysitter" / "web-search.mjs")
    pi_package: str = str(places.FILES / "pi")
    error: str | None = None


def capabilities() -> Capabilities:
    """Which agents on this machine can search, and by what route. This runs nothing and sends nothing."""
    config = Config()
    roster = Roster(config)
    providers = [
        ProviderRoute(name, _route(config, name), roster.problem(roster.get(name)))
        for name in roster.names
        if name != registry.DOCS
    ]
    if config.docs:
        providers.append(ProviderRoute(registry.DOCS, "docs", None))
    asked = providers if config.settings.fallback else providers[:1]
    route = next((each.route for each in asked if config.settings.enabled and not each.problem), None)
    return Capabilities(route, providers, [_of_agent(agent, route, roster) for agent in AGENTS if agent.found])


def _route(config: Config, name: str) -> Route:
    kind = config.settings.providers[name].type or name if name in config.settings.providers else name
    if kind in (agent.delegate for agent in AGENTS):
        return "delegation"
    return "mcp" if registry.row(kind).target.startswith(".mcp.") else "api"


def _of_agent(agent: Agent, ours: Route | None, roster: Roster) -> AgentCapabilities:
    delegate = agent.delegate if agent.delegate and roster.get(agent.delegate).problem() is None else None
    set_up = agent.set_up
    route = ours if set_up and ours else "delegation" if delegate else None
    abilities = [*agent.abilities, "webSearch"] if route and route != "docs" else list(agent.abilities)
    return AgentCapabilities(agent.name, agent.label, agent.program, set_up, abilities, route, delegate)
