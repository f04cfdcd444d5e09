"""What an agent needs in its files, as data."""

from pathlib import Path
from typing import Any

from msgspec import Struct


class File(Struct, frozen=True):
    """A whole file. One that is there without `signature` in it is someone else's, and is kept for `--remove`."""

    path: Path
    text: str
    signature: str = ""
    executable: bool = False

    def __post_init__(self) -> None:
        assert self.signature in self.text, "or it could not be removed again"


class Setting(Struct, frozen=True):
    """A value in a settings file. Unless it is `firm`, a value that the user gave it stays."""

    path: Path
    keys: tuple[str, ...]
    value: Any
    firm: bool = False


class Item(Struct, frozen=True):
    """A member of a list in a settings file."""

    path: Path
    keys: tuple[str, ...]
    value: str


class OwnedTable(Struct, frozen=True):
    """A table that is ours as a whole. The `firm` fields are repaired; of the rest, the user's values stay."""

    path: Path
    keys: tuple[str, ...]
    fields: dict[str, Any]
    firm: tuple[str, ...] = ()


Edit = File | Setting | Item | OwnedTable
