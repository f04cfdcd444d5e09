"""Which copy of a package manager is run, and the variables that it gets. `docs/privacy.md` lists them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from webseek.corpora.packages.base import text_of
from webseek.corpora.packages.registry.project import project_folders
from webseek.corpora.packages.registry.request import DownloadError
from webseek.system.programs import find_program

_COMMON = (
    r"HOME|USER|LOGNAME|LANG|LC_ALL|XDG_(CONFIG_HOME|CONFIG_DIRS|DATA_HOME|RUNTIME_DIR)|DBUS_SESSION_BUS_ADDRESS"
    r"|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|PYENV_ROOT|NVM_DIR|VOLTA_HOME|(ASDF|MISE)_DATA_DIR"
    r"|PATHEXT|COMSPEC|SYSTEMROOT|SYSTEMDRIVE|APPDATA|LOCALAPPDATA|PROGRAMDATA|USERPROFILE|USERNAME"
)
_OWN = {
    "pip": r"PIP_(CONFIG_FILE|(EXTRA_)?INDEX_URL|NO_INDEX|FIND_LINKS|TRUSTED_HOST|(CLIENT_)?CERT|PROXY|KEYRING_PROVIDER"
    r"|(DEFAULT_)?TIMEOUT)|REQUESTS_CA_BUNDLE|NETRC",
    "uv": r"UV_(CONFIG_FILE|INDEX(_\w+)?|DEFAULT_INDEX|EXTRA_INDEX_URL|FIND_LINKS|INSECURE_HOST|KEYRING_PROVIDER"
    r"|CREDENTIALS_DIR|NATIVE_TLS|SYSTEM_CERTS|HTTP_TIMEOUT|OFFLINE)|SSL_CLIENT_CERT|NETRC",
    "npm": r"NPM_CONFIG_(USERCONFIG|GLOBALCONFIG|PREFIX|(@.+:)?REGISTRY|//.+|CAFILE|STRICT_SSL"
    r"|(HTTPS_|NO)?PROXY|OFFLINE)|NODE_EXTRA_CA_CERTS",
}
_SETTINGS_FILE = re.compile(r"\w+_(?:CONFIG_FILE|USERCONFIG|GLOBALCONFIG|CONFIG_PREFIX)", re.IGNORECASE)
_MANAGERS = {"python": ("pip", "uv"), "node": ("npm",)}


class Program(NamedTuple):
    path: str
    variables: dict[str, str]


def find_programs(ecosystem: str, project: Path) -> dict[str, Program]:
    """The ecosystem's package managers that the user has, by name. Raises DownloadError if there is none."""
    managers = _MANAGERS[ecosystem]
    found = {each: Program(path, variables(each, project)) for each in managers if (path := program(each, project))}
    if not found:
        raise DownloadError(
            f"No package manager was found. Put {' or '.join(managers)} on the PATH, outside this project."
        )
    return found


def program(manager: str, project: Path) -> str | None:
    """The user's own copy of `manager`, which is never the project's."""
    names = ("pip", "pip3") if manager == "pip" else (manager,)
    found = (find_program(name, folder) for folder in _search_path(project) for name in names)
    return next((path for path in found if path and not _is_projects(Path(path), project)), None)


def variables(manager: str, project: Path) -> dict[str, str]:
    """The variables of this process that `manager` needs, less whatever would lead it into the project."""
    needed = re.compile(f"{_COMMON}|{_OWN[manager]}", re.IGNORECASE)
    kept = {
        name: value
        for name, value in os.environ.items()
        if needed.fullmatch(name) and not (_SETTINGS_FILE.fullmatch(name) and _is_projects(Path(value), project))
    }
    if manager == "npm":  # a login is commonly kept out of the file, as in `_authToken=${NPM_TOKEN}`
        npmrc = next((value for name, value in kept.items() if name.upper() == "NPM_CONFIG_USERCONFIG"), "~/.npmrc")
        referred = re.findall(r"(?m)\$\{(\w+)\??\}", text_of(Path(npmrc).expanduser().resolve()))
        kept |= {name: os.environ[name] for name in referred if name in os.environ}
    return kept | {"PATH": os.pathsep.join(_search_path(project))}


def _search_path(project: Path) -> list[str]:
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    return [each for each in folders if Path(each).is_absolute() and not _is_projects(Path(each), project)]


def _is_projects(path: Path, project: Path) -> bool:
    """Whether `path` is in the project or in its environment, where a program or a setting cannot be trusted."""
    folders = project_folders(project)
    roots = folders[-1:] if folders and (folders[-1] / ".git").exists() else folders[:1]
    roots += [folder / name for folder in (project, *project.parents) for name in (".venv", "venv", "node_modules")]
    roots += [Path(active) for active in [os.environ.get("VIRTUAL_ENV")] if active]
    spellings = (path.absolute(), Path(os.path.realpath(path)))
    return any(each.is_relative_to(root) for each in spellings for root in roots)
