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


def system_folder(name: str, mac: str = "") -> Path:
    """Where an administrator keeps a program's settings. `mac` is its name on macOS, if that differs."""
    by_system = {
        "win32": folder_in("PROGRAMDATA", Path("C:/ProgramData")) / name,
        "darwin": Path("/Library/Application Support", mac or name),
    }
    return by_system.get(sys.platform, Path("/etc", name))


def system_settings(prefix: str, folder: Path) -> tuple[Path, Path]:
    """The system-wide settings and defaults of Gemini CLI or a fork, whose variables start with `prefix`."""
    settings = folder_in(f"{prefix}_SYSTEM_SETTINGS_PATH", folder / "settings.json")
    return settings, folder_in(f"{prefix}_SYSTEM_DEFAULTS_PATH", settings.parent / "system-defaults.json")


def shipped(name: str) -> str:
    """One of the files that setup copies."""
    return (FILES / name).read_text(encoding="utf-8")


def shown(text: object) -> str:
    """A path, or a message with paths in it, with the home folder as ~."""
    home = str(Path.home()).rstrip(os.sep)
    return str(text).replace(home + os.sep, "~" + os.sep) if home else str(text)


def working_folder() -> Path:
    """The current folder, or the home folder if that has been deleted."""
    try:
        return Path.cwd()
    except OSError:
        return Path.home()
