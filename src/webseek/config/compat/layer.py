"""One source of settings."""

from typing import Any

from msgspec import Struct


class Layer(Struct):
    source: str  # a file or a variable, as messages name it
    values: dict[str, Any] = {}  # in the shape of config.toml
    keys: dict[str, str] = {}  # variables that the source holds
    notes: list[str] = []  # what in it cannot be served
