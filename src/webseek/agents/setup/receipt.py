"""What setup has done to which files, so that it can be repaired and taken back."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from webseek.agents.setup.undo import Mark
from webseek.core.errors import ConfigError
from webseek.core.limits import MIB
from webseek.system import files, paths

FORMAT_VERSION = 1


class Record(Struct, omit_defaults=True):
    """One file. A settings file is never copied here, since it may hold keys."""

    agent: str
    folder: str  # the agent's; one agent may be set up in several
    path: str
    created: bool = False
    marks: list[Mark] = []
    signature: str | None = None  # only for a file that we write whole
    former: str | None = None  # what that file replaced


class Receipt(Struct):
    version: int = FORMAT_VERSION
    records: list[Record] = []
    folders: list[str] = []  # that we created
    declined: list[str] = []  # offers, by name

    @classmethod
    def load(cls) -> "Receipt":
        try:
            receipt = msgspec.json.decode(files.read_text(receipt_file(), 16 * MIB) or "{}", type=cls)
        except msgspec.DecodeError:
            raise ConfigError(f"{receipt_file()} is damaged. Delete it, then run `webseek setup` again.") from None
        if receipt.version > FORMAT_VERSION:
            raise ConfigError(f"{receipt_file()} comes from a newer webseek. Upgrade webseek.")
        return receipt

    def save(self) -> None:
        if self.records or self.declined:
            paths.make_home()
            files.write_text(receipt_file(), msgspec.json.format(msgspec.json.encode(self)).decode() + "\n", 0o600)
        else:
            with suppress(OSError):
                receipt_file().unlink()
                paths.home().rmdir()


def receipt_file() -> Path:
    return paths.home() / "setup.json"
