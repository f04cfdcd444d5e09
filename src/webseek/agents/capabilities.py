"""Reports which agents can search and how, so that an orchestrator can route tasks."""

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
    problem: str | None  # why the provider is unusable


class AgentCapabilities(Struct, frozen=True):
    name: str
    label: str
    program: str | None
    set_up: bool
    capabilities: list[str]
    route: Route | None  # how a search delegated to this agent would run
    delegate: str | None  # the provider that uses the agent's built-in search, if it is usable


class Capabilities(Struct, frozen=True):
    route: Route | None = None  # how webseek would search now; None if it cannot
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
    if config.settings.docs:
        providers.append(ProviderRoute(registry.DOCS, "docs", None))
        asked.add(registry.DOCS)
    route = next((each.route for each in providers if config.settings.enabled and each.name in asked), None)
    return Capabilities(route, providers, [_agent_capabilities(agent, route, chain) for agent in AGENTS if agent.found])


def _agent_capabilities(agent: Agent, webseek_route: Route | None, chain: Chain) -> AgentCapabilities:
    delegate = agent.delegate if agent.delegate and chain.get(agent.delegate).problem() is None else None
    set_up = agent.set_up
    route = webseek_route if set_up and webseek_route else "delegation" if delegate else None
    abilities = [*agent.abilities, "webSearch"] if route and route != "docs" else list(agent.abilities)
    return AgentCapabilities(agent.name, agent.label, agent.program, set_up, abilities, route, delegate)
