"""The coding agents on this machine: finding them, and giving them search."""

from msgspec import Struct


class AgentStatus(Struct, frozen=True):
    name: str
    label: str
    found: bool
    set_up: bool


def overview() -> list[AgentStatus]:
    """Every agent that webseek knows. This reads a few files and runs nothing."""
    from webseek.agents.catalog import AGENTS

    return [AgentStatus(agent.name, agent.label, agent.found, agent.set_up) for agent in AGENTS if not agent.on_request]
