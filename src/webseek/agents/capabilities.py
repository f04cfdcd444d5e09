"""What an orchestrator needs in order to route a task that takes a web search."""

from typing import Literal

from msgspec import Struct

from webseek.agents import places
from webseek.agents.base import Agent
from webseek.agents.catalog import AGENTS
from webseek.config.load import Config
from webseek.engine.search.chain import Chain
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
    chain = Chain(config)
    providers = [
        ProviderRoute(each.name, registry.row(chain.type_of(each.name)).route, chain.problem(each))
        for each in chain.providers
    ]
    asked = {each.name for each in chain.asked}
    if config.docs:
        providers.append(ProviderRoute(registry.DOCS, "docs", None))
        asked.add(registry.DOCS)
    route = next((each.route for each in providers if config.settings.enabled and each.name in asked), None)
    return Capabilities(route, providers, [_of_agent(agent, route, chain) for agent in AGENTS if agent.found])


def _of_agent(agent: Agent, ours: Route | None, chain: Chain) -> AgentCapabilities:
    delegate = agent.delegate if agent.delegate and chain.get(agent.delegate).problem() is None else None
    set_up = agent.set_up
    route = ours if set_up and ours else "delegation" if delegate else None
    abilities = [*agent.abilities, "webSearch"] if route and route != "docs" else list(agent.abilities)
    return AgentCapabilities(agent.name, agent.label, agent.program, set_up, abilities, route, delegate)
