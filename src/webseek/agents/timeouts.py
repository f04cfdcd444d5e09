"""Detects agents whose call timeout is shorter than webseek's search deadline."""

from collections.abc import Iterable

from webseek.agents.catalog import AGENTS
from webseek.agents.launch import launch_for
from webseek.config.load import Config

_DEADLINE_SETTINGS = ("timeout", "chain", "prefer", "fallback", "enabled", "providers.")


def timeout_warning(config: Config, changed: Iterable[str]) -> str | None:
    """A warning that names the agents which would time out now that the `changed` settings are saved, or None."""
    if not any(key.startswith(_DEADLINE_SETTINGS) for key in changed):
        return None
    deadline, short = launch_for(config).deadline, []
    for agent in AGENTS:
        allowed = [start.timeout for start in agent.starts() if start.timeout] if agent.set_up else []
        if allowed and min(allowed) <= deadline:
            short.append(f"{agent.label} ({min(allowed):g} s)")
    if not short:
        return None
    return f"A search may take {deadline:g} s, but calls end sooner in {', '.join(short)}. Run `webseek setup`."
