"""Settings that users already keep for other tools."""

from pathlib import Path

from webseek.config.layer import Layer


def layers() -> list[Layer]:
    """Lowest first."""
    return []


def watched_files() -> list[Path]:
    return []
