"""The receipt (`setup.json`): a record of setup's changes, used to repair and to undo them."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from webseek.agents.base import Agent
from webseek.agents.setup.undo import Undo
from webseek.config.compat.ccs import MAX_RECEIPT_BYTES, RECEIPT_NAME
from webseek.core.errors import ConfigError
from webseek.system import files, paths

FORMAT_VERSION = 1
BACKUPS_NAME = "setup-backups"  # the folder for copies of edited files, in webseek's home


class Record(Struct, omit_defaults=True):
    """The changes to one file. A settings file's text is never stored here, since it may hold keys."""

    agent: str
    folder: str  # the agent's config directory; one agent may be set up in several
    path: str
    created: bool = False
    undo_log: list[Undo] = msgspec.field(default_factory=list, name="marks")
    signature: str | None = None  # only for a file that we write whole
    former: str | None = None  # the text that this file replaced
    digest: str = ""  # of the text that setup wrote, which tells whether the user has edited it since


class Receipt(Struct):
    version: int = FORMAT_VERSION
    records: list[Record] = []
    folders: list[str] = []  # directories that setup created
    declined: list[str] = []  # names of the offers that the user declined

    @classmethod
    def load(cls) -> "Receipt":
        try:
            receipt = msgspec.json.decode(files.read_text(receipt_file(), MAX_RECEIPT_BYTES) or "{}", type=cls)
        except msgspec.DecodeError:
            raise ConfigError(f"{receipt_file()} is damaged. Delete it, then run `webseek setup` again.") from None
        if receipt.version > FORMAT_VERSION:
            raise ConfigError(f"{receipt_file()} comes from a newer webseek. Upgrade webseek.")
        return receipt

    def of(self, agent: Agent) -> list[Record]:
        return [record for record in self.records if agent.owns(record.agent, record.folder)]

    def names(self, agent: Agent) -> bool:
        """Whether this agent itself was set up, and not only another that shares its entry."""
        return any(record.agent == agent.name for record in self.of(agent))

    def save(self) -> None:
        ours = is_on_disk()
        if not (self.records or self.declined):
            if ours:
                with suppress(OSError):
                    receipt_file().unlink()
        elif ours or not os.path.lexists(receipt_file()):
            files.write_text(receipt_file(), msgspec.json.format(msgspec.json.encode(self)).decode() + "\n", 0o600)
        else:
            raise ConfigError(f"{receipt_file()} is not webseek's. Give WEBSEEK_HOME a folder of its own.")


def is_on_disk() -> bool:
    """Whether `setup.json` is a receipt, and not another program's file of that name."""
    with suppress(ConfigError, msgspec.DecodeError):
        fields = msgspec.json.decode(files.read_text(receipt_file(), MAX_RECEIPT_BYTES) or "{}", type=dict)
        return {"version", "records"} <= fields.keys()
    return False


def receipt_file() -> Path:
    return paths.home() / RECEIPT_NAME
