"""The registries that a project's own files name. They are compared with the user's, and never used."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from webseek.core.data import dig
from webseek.corpora.packages.base import Declared, listed, text_of
from webseek.corpora.packages.declared import declared_for
from webseek.corpora.packages.project import home, upward
from webseek.formats import toml

_PIP_OPTION = re.compile(
    r"(?m)^[ \t]*+(?:(?:--)?(?i:(?:extra[-_])?index[-_]url|find[-_]links)[ \t=:]++(?:\n[ \t]++)?|-[if][ \t=]*+)"
    r"(?:\\\n[ \t]*+)?+"
    r"([^\s#]\S*+(?:\s++\w++://\S++)*+)"
)
_NPMRC = re.compile(r"""(?m)^[ \t]*+["']?(?:(@[^\s:]++):)?registry["']?[= \t]++["']?([^\s"';#]+)""")
_UV_KEYS = ("index", "index-url", "extra-index-url", "find-links")


class NamedRegistry(NamedTuple):
    url: str
    file: str  # that names it
    scope: str = ""  # the npm scope that it serves, if only one
    is_lock: bool = False  # `url` may be a file's, so only its host counts


class UnreadableSettings(Exception):
    """A project file that may name a registry cannot be parsed. The argument is its path."""


def project_folders(project: Path) -> list[Path]:
    """The project's folder and its parents, short of the home folder, whose settings are the user's own."""
    return [folder for folder in upward(project) if not home().is_relative_to(folder)]


def named_registries(name: str, ecosystem: str, project: Path) -> list[NamedRegistry]:
    """The registries in the project's settings for `ecosystem`, and the one that its lock file gives for `name`."""
    entries = declared_for(name, ecosystem, project)
    named = registries_in(settings_folders(project, entries), ecosystem)
    locked = (each for each in entries if each.registry)
    named += (NamedRegistry(each.registry, each.file, scope_of(name), is_lock=True) for each in locked)
    return list(dict.fromkeys(named))


def settings_folders(project: Path, entries: list[Declared]) -> list[Path]:
    """The project's folders, and those of the files that declare a package."""
    members = (folder for each in entries if not home().is_relative_to(folder := Path(each.file).parent))
    return list(dict.fromkeys([*project_folders(project), *members]))


def registries_in(folders: list[Path], ecosystem: str) -> list[NamedRegistry]:
    """The registries that the settings files in `folders` name."""
    read = _python_settings if ecosystem == "python" else _node_settings
    return [each for folder in folders for each in read(folder)]


def scope_of(name: str) -> str:
    return name.partition("/")[0] if name.startswith("@") else ""


def is_same(named: NamedRegistry, url: str) -> bool:
    """Whether `url` is the registry that the project names, whatever the login, the case or the last slash."""
    parts = 2 if named.is_lock else 3
    return _identity(named.url)[:parts] == _identity(url)[:parts]


def _identity(url: str) -> tuple[str, int | None, str]:
    with suppress(ValueError):
        if (parts := urlsplit(url.strip())).hostname:
            port = None if parts.port in (80, 443) else parts.port
            return parts.hostname, port, parts.path.rstrip("/").removesuffix("/simple")
    return url, None, ""


def _python_settings(folder: Path) -> Iterator[NamedRegistry]:
    tool = dig(_toml(folder / "pyproject.toml"), "tool")
    uv_tables = {"pyproject.toml": dig(tool, "uv"), "uv.toml": _toml(folder / "uv.toml")}
    found = [
        (file, dig(table, *at, key)) for file, table in uv_tables.items() for at in ((), ("pip",)) for key in _UV_KEYS
    ]
    found += [("pyproject.toml", dig(tool, manager, "source")) for manager in ("poetry", "pdm")]
    found += [("Pipfile", _toml(folder / "Pipfile").get("source"))]
    yield from (NamedRegistry(url, str(folder / file)) for file, value in found for url in _urls(value))
    texts = [name for name in listed(folder) if re.fullmatch(r".*(?:requirements|constraints).*\.(?:txt|in)", name)]
    texts += [f"requirements/{name}" for name in listed(folder / "requirements")]
    texts += [f"{at}pip.{suffix}" for at in ("", ".venv/", "venv/") for suffix in ("conf", "ini")]
    for file in (folder / name for name in texts):
        urls = " ".join(_PIP_OPTION.findall(_text(file))).split()
        yield from (NamedRegistry(url.strip("\"'"), str(file)) for url in urls)


def _node_settings(folder: Path) -> Iterator[NamedRegistry]:
    for file in (folder / ".npmrc", folder / ".yarnrc"):
        yield from (NamedRegistry(url, str(file), scope) for scope, url in _NPMRC.findall(_text(file)))
    yarn, pnpm = _yaml(folder / ".yarnrc.yml"), _yaml(folder / "pnpm-workspace.yaml")
    bun = dig(_toml(folder / "bunfig.toml"), "install")
    by_scope = {
        ".yarnrc.yml": {"": dig(yarn, "npmRegistryServer")}
        | {scope: dig(each, "npmRegistryServer") for scope, each in _table(dig(yarn, "npmScopes")).items()},
        "pnpm-workspace.yaml": {"": dig(pnpm, "registry")} | _table(dig(pnpm, "registries")),
        "bunfig.toml": {"": dig(bun, "registry")} | _table(dig(bun, "scopes")),
    }
    for name, table in by_scope.items():
        for key, value in table.items():
            scope = "" if key in ("", "default") else f"@{str(key).removeprefix('@')}"
            yield from (NamedRegistry(url, str(folder / name), scope) for url in _urls(value))


def _urls(value: object) -> list[str]:
    """The addresses in a setting, which may be one, a table with a `url`, or a list of either."""
    items = (dig(each, "url") or each for each in (value if isinstance(value, list) else [value]))
    return [each for each in items if isinstance(each, str) and each]


def _table(value: object) -> dict[Any, Any]:
    return value if isinstance(value, dict) else {}


def _text(file: Path) -> str:
    return text_of(file.resolve())  # a settings file is often a link, and to miss one would allow a look-up


def _toml(file: Path) -> dict[str, Any]:
    try:
        return _table(toml.load(_text(file)))
    except (ValueError, RecursionError):
        raise UnreadableSettings(file) from None


def _yaml(file: Path) -> object:
    if "registr" not in (text := _text(file)).lower():
        return None
    import yaml

    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError, RecursionError):
        raise UnreadableSettings(file) from None
