"""Where programs keep their settings on each system."""

import os
import sys
from pathlib import Path

from webseek.system import paths

FILES = Path(__file__).parent / "files"


def folder_in(variable: str, default: Path) -> Path:
    typed = os.environ.get(variable, "").strip()
    return paths.expand(typed) if typed else default


def xdg_config() -> Path:
    return folder_in("XDG_CONFIG_HOME", Path.home() / ".config")


def app_data() -> Path:
    """Where desktop apps keep theirs."""
    by_system = {
        "win32": folder_in("APPDATA", Path.home() / "AppData" / "Roaming"),
        "darwin": Path.home() / "Library" / "Application Support",
    }
    return by_system.get(sys.platform, xdg_config())


def shipped(name: str) -> str:
    """One of the files that setup copies."""
    return (FILES / name).read_text(encoding="utf-8")


def shown(text: object) -> str:
    """A path, or a message with paths in it, with the home folder as ~."""
    home = str(Path.home()).rstrip(os.sep)
    return str(text).replace(home + os.sep, "~" + os.sep) if home else str(text)
