"""Finds environment variables that affect searches but that an agent does not pass on to webseek."""

import os

from webseek.agents.base import Remark, Start
from webseek.agents.launch import Launch
from webseek.config.keys import read_env_file
from webseek.config.load import Config
from webseek.engine.search.chain import Chain
from webseek.providers import registry
from webseek.system import paths


def lost_variables(start: Start, config: Config, launch: Launch) -> list[Remark]:
    """A warning for each variable that is not passed on. Without it, the agent may search with other providers."""
    keys = {config.keys.name(*provider.variables) for provider in Chain(config).providers}
    storable = keys | {name for row in registry.ROWS.values() for name in row.urls}
    available = {name.upper() for name, value in start.env.items() if value} | read_env_file(paths.env_file()).keys()
    lost = {name.upper(): name for name in (*filter(None, keys), *launch.variables) if os.environ.get(name)}
    return [
        Remark(
            f"{name} does not reach its {start.kind}.",
            f"Run `webseek keys set {name}`." if name in storable else f"Make it a setting in {paths.config_file()}.",
        )
        for upper, name in sorted(lost.items())
        if upper not in available
    ]
