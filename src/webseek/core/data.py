"""Decoded JSON, TOML and YAML, whose shape is not ours to rely on."""

from typing import Any


def dig(value: Any, *path: str | int) -> Any:
    """The value at `path` in decoded JSON, or None."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value
