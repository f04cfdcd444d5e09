"""Standard config directories on each operating system."""

import os
import sys
from pathlib import Path

from webseek.system import paths

FILES = Path(__file__).parent / "files"


def folder_in(variable: str, default: Path) -> Path:
    """The path in an environment variable, or `default` if it is unset."""
    value = os.environ.get(variable, "").strip()
    return paths.expand(value) if value else default


def xdg_config() -> Path:
    return folder_in("XDG_CONFIG_HOME", Path.home() / ".config")


def app_data() -> Path:
    """The directory in which desktop apps keep their settings."""
    by_system = {
        "win32": folder_in("APPDATA", Path.home() / "AppData" / "Roaming"),
        "darwin": Path.home() / "Library" / "Application Support",
    }
    return by_system.get(sys.platform, xdg_config())


def system_folder(name: str, mac: str = "") -> Path:
    """A program's system-wide config directory. `mac` is its name on macOS, if that differs."""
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
    """The text of a file in `agents/files/`."""
    return (FILES / name).read_text(encoding="utf-8")


def shown(text: object) -> str:
    """`text` with the home directory abbreviated to ~."""
    home = str(Path.home()).rstrip(os.sep)
    return str(text).replace(home + os.sep, "~" + os.sep) if home else str(text)


def working_folder() -> Path:
    """The current folder, or the home folder if that has been deleted."""
    try:
        return Path.cwd()
    except OSError:
        return Path.home()
