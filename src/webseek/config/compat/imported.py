"""Settings that users already keep for other tools."""

from pathlib import Path

from webseek.config.compat import agent_flow, babysitter, ccs
from webseek.config.compat.layer import Layer


def layers() -> list[Layer]:
    """Lowest first. Each tool's providers line up behind those of the tools before it, and replace none."""
    found = [layer for layer in (*ccs.layers(), agent_flow.layer(), babysitter.layer()) if layer]
    preferred: list[str] = []
    for layer in found:
        if "prefer" in layer.values:
            preferred = layer.values["prefer"] = list(dict.fromkeys([*preferred, *layer.values["prefer"]]))
    return found


def watched_files() -> list[Path]:
    return [ccs.config_file()]
