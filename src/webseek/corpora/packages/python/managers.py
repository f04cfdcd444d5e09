"""Where Python's package managers keep a project's environment when it is not in the project's folder.

Only the user's own settings say where to look. A clone can at most pick an environment there by its name.
"""

import hashlib
import os
import re
import sys
from base64 import urlsafe_b64encode
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from webseek.corpora.packages.base import listed, parsed, table, text_of
from webseek.corpora.packages.git_index import is_tracked
from webseek.corpora.packages.project import home, real
from webseek.corpora.packages.python.manifests import CONDA_FILES
from webseek.formats import toml

# What this module and `locations` read. An agent that filters its servers' variables must pass these on.
VARIABLES = (
    *("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "WORKON_HOME", "PIPENV_CUSTOM_VENV_NAME", "PYENV_ROOT"),
    *("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_EXE", "CONDA_ENVS_PATH", "MAMBA_ROOT_PREFIX"),
    *("POETRY_VIRTUALENVS_PATH", "POETRY_CACHE_DIR", "POETRY_CONFIG_DIR", "PDM_CONFIG_FILE"),
    *("HATCH_DATA_DIR", "HATCH_CONFIG", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"),
)

_XDG = {"cache": ".cache", "config": ".config", "data": ".local/share"}


def managed(folder: Path) -> Iterator[Path]:
    """The places that a manager would use for the project in `folder`, the likeliest first. They may not exist."""
    present = set(listed(folder))
    if (redirect := text_of(folder / ".venv").partition("\n")[0].strip()) and not is_tracked(folder / ".venv"):
        yield folder / redirect  # a file in place of the environment names it (PEP 832)
    if "pyproject.toml" in present:
        yield from _poetry(folder)
        yield from _pdm(folder)
    if present & {"Pipfile", "pyproject.toml"}:
        yield from _pipenv(folder)
    if present & {"pyproject.toml", "hatch.toml"}:
        yield from _hatch(folder)
    if name := conda_name(folder):
        yield from _conda(name)
    if pinned := re.match(r"\s*(\w[\w.-]*)\s", text_of(folder / ".python-version") + "\n"):
        version = (variable("PYENV_ROOT") or home() / ".pyenv") / "versions" / pinned[1]
        if "pyvenv.cfg" in listed(version):  # made by pyenv-virtualenv
            yield version


def conda_name(folder: Path) -> str:
    """The name in the project's environment.yml, unless it is `base`."""
    text = "\n".join(text_of(folder / file) for file in CONDA_FILES)
    name = re.search(r"""(?m)^name *: *["']?(\w[\w.+-]*)""", text)
    return name[1] if name and name[1] != "base" else ""


def variable(name: str) -> Path | None:
    """The absolute path in an environment variable."""
    return _path(os.environ.get(name))


def _poetry(folder: Path) -> list[Path]:
    config = _toml((variable("POETRY_CONFIG_DIR") or _user_folder("config", "pypoetry", roams=True)) / "config.toml")
    cache = variable("POETRY_CACHE_DIR") or _path(config.get("cache-dir")) or _user_folder("cache", "pypoetry")
    setting = os.environ.get("POETRY_VIRTUALENVS_PATH") or table(config, "virtualenvs").get("path") or ""
    store = _path(str(setting).replace("{cache-dir}", str(cache))) or cache / "virtualenvs"
    key = _key(os.path.normcase(folder))
    chosen = [f"{name}-py{table(use).get('minor')}" for name, use in _toml(store / "envs.toml").items()]  # `env use`
    found = _newest_first([store / name for name in listed(store) if f"-{key}-py" in name])
    return sorted(found, key=lambda path: path.name not in chosen)


def _pipenv(folder: Path) -> list[Path]:
    data = variable("XDG_DATA_HOME") or home() / _XDG["data"]
    store = variable("WORKON_HOME") or (home() / ".virtualenvs" if sys.platform == "win32" else data / "virtualenvs")
    custom = os.environ.get("PIPENV_CUSTOM_VENV_NAME") if "Pipfile" in listed(folder) else None
    named = custom, text_of(folder / ".venv").strip()
    files = (str(folder / name) for name in ("Pipfile", "pyproject.toml"))
    keys = {_key(spelling) for file in files for spelling in (file, os.path.normcase(file))}
    return [store / name for name in listed(store) if name in named or any(f"-{key}" in name for key in keys)]


def _pdm(folder: Path) -> list[Path]:
    config = _toml(variable("PDM_CONFIG_FILE") or _user_folder("config", "pdm", "pdm") / "config.toml")
    store = _path(table(config, "venv").get("location")) or _user_folder("data", "pdm", "pdm") / "venvs"
    prefix = f"{folder.name}-{_key(folder.as_posix(), 'md5')}-"
    return _newest_first([store / name for name in listed(store) if name.startswith(prefix)])


def _hatch(folder: Path) -> list[Path]:
    folders = table(_toml(variable("HATCH_CONFIG") or _user_folder("config", "hatch") / "config.toml"), "dirs")
    data = variable("HATCH_DATA_DIR") or _path(folders.get("data")) or _user_folder("data", "hatch")
    store = _path(table(folders, "env").get("virtual")) or data / "env" / "virtual"
    if store == home() / ".virtualenvs":  # there Hatch names an environment after the project alone
        name = table(_toml(folder / "pyproject.toml"), "project").get("name")
        return [store / each for each in listed(store) if each == name]
    key = _key(str(folder).casefold() if sys.platform in ("win32", "darwin") else str(folder))
    found = [store / project / key / name for project in listed(store) for name in listed(store / project / key)]
    return sorted(found, key=lambda path: path.name != path.parents[1].name)  # the default one has the project's name


def _conda(name: str) -> list[Path]:
    known = [Path(line) for line in text_of(real(home() / ".conda" / "environments.txt")).splitlines() if line]
    program, active = variable("CONDA_EXE"), variable("CONDA_PREFIX")
    roots = [program and program.parent.parent, variable("MAMBA_ROOT_PREFIX"), active, home() / ".conda"]
    stores = [
        *map(_path, os.environ.get("CONDA_ENVS_PATH", "").split(os.pathsep)),
        *(it / "envs" for it in roots if it),
    ]
    return [path for path in (active, *(it / name for it in stores if it), *known) if path and path.name == name]


def _user_folder(kind: str, name: str, author: str = "", roams: bool = False) -> Path:
    """The folder that the platformdirs library gives these programs for their cache, config or data."""
    if sys.platform == "win32":
        base = variable("APPDATA" if roams else "LOCALAPPDATA") or home() / "AppData" / (
            "Roaming" if roams else "Local"
        )
        return base / author / name / ("Cache" if kind == "cache" else "")
    usual = _XDG[kind]
    if sys.platform == "darwin":
        usual = "Library/Caches" if kind == "cache" else "Library/Application Support"
    return (variable(f"XDG_{kind.upper()}_HOME") or home() / usual) / name


def _key(path: str, algorithm: str = "sha256") -> str:
    """The eight characters by which these managers tell projects of one name apart."""
    return urlsafe_b64encode(hashlib.new(algorithm, os.fsencode(path), usedforsecurity=False).digest()).decode()[:8]


def _path(value: object) -> Path | None:
    path = Path(os.path.expanduser(os.path.expandvars(value.strip()))) if isinstance(value, str) else None  # noqa: PTH111
    return path if path and path.is_absolute() else None


def _toml(file: Path) -> dict[str, Any]:
    return parsed(text_of(real(file)), toml.load)


def _newest_first(environments: list[Path]) -> list[Path]:
    made = [each for each in environments if "pyvenv.cfg" in listed(each)]
    return sorted(made, key=lambda each: -(each / "pyvenv.cfg").lstat().st_mtime)
