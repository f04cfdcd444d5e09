"""Yarn's Plug'n'Play, which lists in `.pnp.cjs` where each package is. The list is JSON, so nothing is run."""

import re
from functools import lru_cache
from pathlib import Path

import msgspec

from webseek.corpora.packages.base import stamp_of, text_of
from webseek.corpora.packages.project import real

FILE = ".pnp.cjs"

_STATE = re.compile(r"(?:RAW_RUNTIME_STATE =|hydrateRuntimeState\(JSON\.parse\()\s*'((?:[^'\\]++|\\.)*+)'", re.DOTALL)
_VIRTUAL = re.compile(r"(.*?)__virtual__/[^/]+/(\d{1,2})/(.*)")  # the number counts the folders to go up

_Locator = tuple[str | None, str | None]  # a name and a reference


class _Entry(msgspec.Struct, rename="camel"):
    package_location: str
    package_dependencies: list[tuple[str, str | tuple[str, str] | None]] = []


class _State(msgspec.Struct, rename="camel"):
    package_registry_data: list[tuple[str | None, list[tuple[str | None, _Entry]]]]


def locate(file: Path, name: str, issuer: Path | None) -> Path | None:
    """The folder of the package that the one in `issuer` gets for `name`. Without an issuer, any of that name."""
    entries = _entries(file)
    if issuer is None:
        found = (entry for (each, _), entry in entries.items() if each == name)
    else:
        users = (entry for entry in entries.values() if entry.package_location.rstrip("/").endswith((issuer.name, ".")))
        needs = (need for user in users if _folder(file, user) == issuer for need in user.package_dependencies)
        locators = (target if isinstance(target, tuple) else (name, target) for each, target in needs if each == name)
        found = (entries[locator] for locator in locators if locator in entries)
    return next((_folder(file, entry) for entry in found), None)


def names(file: Path) -> list[str]:
    return [name for name, _ in _entries(file) if name]


def parse(text: str) -> dict[_Locator, _Entry]:
    """The packages in `.pnp.cjs` or `.pnp.data.json`."""
    if state := _STATE.search(text):
        text = re.sub(r"\\(.)", r"\1", state[1].replace("\\\n", ""))
    try:
        packages = msgspec.json.decode(text, type=_State).package_registry_data
    except (msgspec.DecodeError, RecursionError):
        return {}
    return {(name, reference): entry for name, versions in packages for reference, entry in versions}


def _entries(file: Path) -> dict[_Locator, _Entry]:
    return _load(file, stamp_of(file, file.with_name(".pnp.data.json")))


@lru_cache(maxsize=2)
def _load(file: Path, _stamp: str) -> dict[_Locator, _Entry]:
    return parse(text_of(file)) or parse(text_of(file.with_name(".pnp.data.json")))


def _folder(file: Path, entry: _Entry) -> Path:
    location = entry.package_location
    if virtual := _VIRTUAL.fullmatch(location):
        location = virtual[1] + "../" * int(virtual[2]) + virtual[3]
    return real(file.parent / location)
