"""webseek's own files, for `--purge`. They go by name, since WEBSEEK_HOME may be a folder that holds more."""

import shutil
from contextlib import suppress
from pathlib import Path

from webseek.core.errors import ConfigError
from webseek.system import paths

_PATTERNS = (
    *("config.toml", ".env", "setup.json", "state.db*", "docs/docs-*.sqlite*"),
    *("admin-token", "server.json", "dashboard.html", "run/mcp", "run/agent-*"),
)


def own_files() -> list[Path]:
    return [path for pattern in _PATTERNS for path in sorted(paths.home().glob(pattern))]


def purge() -> None:
    for path in own_files():
        try:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        except OSError as error:
            raise ConfigError(f"{path} cannot be deleted: {error.strerror}. Close the agents, and try again.") from None
    for folder in (paths.home() / "docs", paths.home() / "run", paths.home()):
        with suppress(OSError):
            folder.rmdir()
