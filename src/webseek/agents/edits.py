"""Declarative edits that setup makes to an agent's files."""

from pathlib import Path
from typing import Any

from msgspec import Struct


class File(Struct, frozen=True):
    """A file that setup writes whole.

    An existing file without `signature` belongs to someone else, so its text is saved for `--remove` to restore.
    One that the user has edited is backed up before it is replaced or deleted.
    """

    path: Path
    text: str
    signature: str = ""
    executable: bool = False

    def __post_init__(self) -> None:
        assert self.signature in self.text, "removal recognizes the file by its signature"


class Setting(Struct, frozen=True):
    """A value in a settings file. An existing value of the user's is kept unless `force` is set."""

    path: Path
    keys: tuple[str, ...]
    value: Any
    force: bool = False


class Item(Struct, frozen=True):
    """An item to add to a list in a settings file."""

    path: Path
    keys: tuple[str, ...]
    value: str


class OwnedTable(Struct, frozen=True):
    """A table that webseek owns. The `forced` fields are always rewritten; the others keep the user's values."""

    path: Path
    keys: tuple[str, ...]
    fields: dict[str, Any]
    forced: tuple[str, ...] = ()


Edit = File | Setting | Item | OwnedTable
