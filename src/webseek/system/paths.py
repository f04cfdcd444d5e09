"""The locations of webseek's files. XDG_* is not used: Codex strips those, which would split the shared state."""

import os
from contextlib import suppress
from pathlib import Path


def home() -> Path:
    return expand(os.environ.get("WEBSEEK_HOME", "").strip() or "~/.webseek")


def make_home() -> Path:
    """The home folder, created private if it is missing. A failure shows when something is written there."""
    with suppress(OSError):
        home().mkdir(mode=0o700, parents=True, exist_ok=True)
    return home()


def config_file() -> Path:
    return home() / "config.toml"


def env_file() -> Path:
    return home() / ".env"


def expand(typed: str, base: Path | None = None) -> Path:
    """A user-supplied path with ~ expanded, made absolute against `base` or the working directory."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    return (base / path if base else path).absolute()


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises on a name that is too long or not ours to see
