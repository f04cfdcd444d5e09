"""Deletes temporary files left by an interrupted save. They are copies of settings files, and may hold keys."""

from contextlib import suppress
from pathlib import Path

from webseek.agents.catalog import AGENTS
from webseek.agents.launch import Launch
from webseek.agents.setup.receipt import Receipt, receipt_file
from webseek.core.errors import ConfigError
from webseek.system import files, lock, paths


def remove_drafts(launch: Launch, receipt: Receipt) -> None:
    """Delete the drafts of every file that setup writes, for any agent and whether or not the receipt names it."""
    written = {paths.config_file(), paths.env_file(), receipt_file(), *(Path(each.path) for each in receipt.records)}
    for agent in AGENTS:
        with suppress(ConfigError):
            written.update(edit.path for offer in agent.offers() for edit in offer.edits)
            written.update(edit.path for edit in agent.edits(launch))
    if stale := [path for path in written if files.drafts_of(path)]:
        with lock.editing():
            for path in stale:
                files.remove_drafts(path)
