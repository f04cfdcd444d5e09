"""One source of settings."""

from typing import Any

from msgspec import Struct


class Layer(Struct):
    source: str  # a file or a variable, as messages name it
    values: dict[str, Any] = {}  # in the shape of config.toml
    keys: dict[str, str] = {}  # API key variables that the source defines
    notes: list[str] = []  # warnings about settings in it that webseek cannot use
