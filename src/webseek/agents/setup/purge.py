"""Deletes webseek's own files for `--purge`. WEBSEEK_HOME may also hold files that are not ours."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from webseek.agents.setup import receipt
from webseek.core.errors import ConfigError
from webseek.system import lock, paths

_STATE = re.compile(r"state\.db(-wal|-shm|-journal)?")
_STATE_SCHEMA = b"records (kind TEXT, name TEXT"
# Names that no other program would choose.
_DISTINCTIVE = re.compile(
    r"docs/docs-[0-9a-f]{16}\..+|packages/.+-[0-9a-f]{6}-[0-9a-f]{6}(\..+)?"
    r"|indexes/(.+-[0-9a-f]{16}\.v\d+(\..+)?|[0-9a-f]{16}\.alias)"
    r"|state\.damaged|(config|ccs|keys)\.seen|config\.undo|\..+\.webseek-draft"
    r"|\.(config\.toml|\.env|setup\.json|admin-token|server\.json|dashboard\.html)\.(?!\d{8})[0-9a-f]{8}"  # no date
)
# Generic names, which count as ours only if the whole folder is.
_COMMON = re.compile(r"config\.toml|\.env|setup\.json|admin-token|server\.json|dashboard\.html|run/(mcp|ddgs)")
_FOLDERS = ("docs", "run", "packages", "indexes")


class Purge(Struct, frozen=True):
    to_delete: list[Path]
    uncertain: list[Path]  # named like ours, but in a folder that may not be
    foreign: list[Path]

    def apply(self) -> None:
        for path in self.to_delete:
            try:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
            except OSError as error:
                raise ConfigError(
                    f"{path} cannot be deleted: {error.strerror}. Close the agents, and try again."
                ) from None
        home = paths.home()
        emptied = {path.parent for path in self.to_delete}
        for folder in (home / name for name in _FOLDERS):
            if folder in emptied or not (self.uncertain or self.foreign):
                with suppress(OSError):
                    folder.rmdir()


def plan() -> Purge:
    """The files to delete.

    That is everything, if the folder has our state or receipt and no foreign file. Otherwise it is only the files that
    are certainly ours.
    """
    home, has_state = paths.home(), _has_our_state()
    has_receipt = receipt.is_on_disk()
    sure, common, foreign, backups = [], [], [], []
    for path in _contents(home):
        name = path.relative_to(home).as_posix()
        if (
            (has_state and _STATE.fullmatch(name))
            or (has_receipt and path == receipt.receipt_file())
            or _DISTINCTIVE.fullmatch(name)
        ):
            sure.append(path)
        elif _STATE.fullmatch(name) or _COMMON.fullmatch(name) or (name.startswith("run/agent-") and path.is_dir()):
            common.append(path)
        elif name == receipt.BACKUPS_NAME:  # the user's own edits
            backups.append(path)
        elif name != lock.FILE_NAME:
            foreign.append(path)
    # On Windows a running server keeps state.db open. Deleting it first means that a failure keeps settings and keys.
    sure.sort(key=lambda path: not _STATE.fullmatch(path.name))
    if (has_state or has_receipt) and not foreign:
        return Purge(sure + common, [], backups)
    return Purge(sure, common, foreign + backups)


def _contents(home: Path) -> list[Path]:
    found = []
    for path in sorted(home.glob("*")):
        is_our_folder = path.name in _FOLDERS and path.is_dir() and not path.is_symlink()
        found += sorted(path.glob("*")) if is_our_folder else [path]
    return found


def _has_our_state() -> bool:
    """Whether `state.db` has our schema. It is read as bytes, since SQLite would create files beside a foreign one."""
    for name in ("state.db", "state.db-wal"):
        with suppress(OSError), (paths.home() / name).open("rb") as file:
            if _STATE_SCHEMA in file.read(65_536):
                return True
    return False
