"""CCS, a launcher that runs Claude Code on other backends and adds its own search tool."""

from pathlib import Path

from webseek.agents.base import Offer
from webseek.agents.edits import Setting
from webseek.config.compat.ccs import SEARCH_SWITCH, config_file

SERVER = "ccs-websearch"


def found() -> bool:
    return config_file().is_file()


def profile_files() -> list[Path]:
    return sorted(config_file().parent.glob("*.settings.json"))


def offers() -> list[Offer]:
    if not found():
        return []
    question = "Switch CCS's own search off, so that the model is shown one search tool?"
    return [Offer("ccs-search-off", question, [Setting(config_file(), SEARCH_SWITCH, False, force=True)])]
