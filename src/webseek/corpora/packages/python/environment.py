"""Python: the distributions in a project's virtual or conda environment."""

import os
import re
from collections.abc import Iterator
from email import message_from_string
from itertools import chain
from pathlib import Path
from textwrap import dedent

from webseek.corpora.packages.base import (
    Package,
    environments,
    files_under,
    is_plain,
    is_prose,
    listed,
    prose_in,
    stamp_of,
    text_of,
)
from webseek.corpora.packages.symbols import Symbol
from webseek.retrieval.index.corpus import Progress

LANGUAGE = "python"

_INFO = re.compile(r"([^-]+)(?:-.*)?\.(?:dist|egg)-info")
_SOURCE = re.compile(r"(?:\w+(?:-stubs)?/)*\w+\.pyi?")
_NOT_API = re.compile(r"(?:^|/)(?:tests|_?vendor(?:ed)?|conftest|__main__)(?:/|\.py)")


def find(name: str, project: Path) -> Package | None:
    return _package(name, _infos(project))


def dependency(package: Package, name: str) -> Package | None:
    return unpacked(name, Path(package.place).parent)


def unpacked(name: str, folder: Path) -> Package | None:
    site = Path(os.path.realpath(folder))
    return _package(name, {_normal(info[1]): site / each for each in listed(site) if (info := _INFO.fullmatch(each))})


def _package(name: str, infos: dict[str, Path]) -> Package | None:
    """By the distribution's name, or else by a name that it is imported by."""
    info = infos.get(_normal(name))
    if info is None and re.fullmatch(r"\w+(?:\.\w+)*", name):
        info = _provider_of(name, list(infos.values()))
    if info is None:
        return None
    metadata = message_from_string(_metadata(info).partition("\n\n")[0])
    watched = [
        info,
        info / "RECORD",
        *(folder for top in _tops(info) if (folder := info.parent / f"{top}-stubs").exists()),
    ]
    watched += (root / path for root in _editable_roots(info) for path in _owned(info, root))
    return Package("python", metadata["Name"] or name, metadata["Version"] or "", str(info), stamp_of(*watched))


def names(project: Path) -> list[str]:
    return list(_infos(project))


def documents(package: Package) -> Iterator[tuple[str, bytes]]:
    info = Path(package.place)
    metadata = message_from_string(_metadata(info))
    readme = str(metadata.get_payload()).strip() or dedent(
        " " * 8 + (metadata["Description"] or metadata["Summary"] or "")
    )
    suffix = "md" if "markdown" in (metadata["Description-Content-Type"] or "") else "rst"
    yield f"README.{suffix}", readme.encode()
    yield from prose_in(files(package))


def api(package: Package, progress: Progress, query: str = "") -> Iterator[tuple[str, list[Symbol] | None]]:
    from webseek.corpora.packages.python.api import public_api

    return public_api(package, _sources, dependency, progress, query)


def _sources(package: Package) -> dict[str, Path]:
    return {path: file for path, file in files(package).items() if _is_source(path)}


def files(package: Package) -> dict[str, Path]:
    info = Path(package.place)
    site = info.parent
    found = {path: root / path for root in (site, *_editable_roots(info)) for path in _owned(info, root)}
    for stubs in (f"{top}-stubs" for top in _tops(info)):
        found |= {f"{stubs}/{path}": site / stubs / path for path in files_under(site / stubs)}
    metadata = {name: info / name for name in ("METADATA", "PKG-INFO")}
    return metadata | {path: file for path, file in found.items() if _is_source(path) or is_prose(path)}


def _is_source(path: str) -> bool:
    return bool(_SOURCE.fullmatch(path)) and not _NOT_API.search(path)


def _infos(project: Path) -> dict[str, Path]:
    """Each distribution's metadata folder. The project has one environment: its own, or else the active one."""
    active = (
        Path(os.path.realpath(place)) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (place := os.environ.get(name))
    )
    for environment in chain(environments(project, ".venv", "venv"), active):
        libraries = [environment / "Lib", *(environment / "lib" / name for name in listed(environment / "lib"))]
        if sites := [site for library in libraries if listed(site := library / "site-packages") and is_plain(site)]:
            return {
                _normal(info[1]): site / name
                for site in sites
                for name in listed(site)
                if (info := _INFO.fullmatch(name))
            }
    return {}


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _metadata(info: Path) -> str:
    return text_of(info / "METADATA") or text_of(info / "PKG-INFO")


def _provider_of(module: str, infos: list[Path]) -> Path | None:
    path = module.replace(".", "/")
    top = path.partition("/")[0]
    is_there = any(name.partition(".")[0] == top for site in {info.parent for info in infos} for name in listed(site))
    owners = (
        info for info in infos if re.search(rf"(?m)^{path}(?:/|\.[\w.-]*(?:py|pyi|so|pyd),)", text_of(info / "RECORD"))
    )
    declared = (info for info in infos if path in text_of(info / "top_level.txt").split())
    return next(chain(owners if is_there else (), declared), None)


def _recorded(info: Path) -> list[str]:
    """What the installer put in site-packages. RECORD is the project's own word, so it may lead nowhere else."""
    paths = (line.rsplit(",", 2)[0].strip('"') for line in text_of(info / "RECORD").splitlines())
    return [path for path in paths if path and not re.search(r"^/|[:\\]|(?:^|/)\.|\.pyc$", path)]


def _tops(info: Path) -> list[str]:
    """The names that it is imported by."""
    declared = text_of(info / "top_level.txt").split()
    recorded = re.findall(r"(?m)^(\w+)(?:/|\.py,)", text_of(info / "RECORD"))
    tops = [top for top in dict.fromkeys([*declared, *recorded]) if top.isidentifier() and top != "__pycache__"]
    return tops or [info.name.partition("-")[0].partition(".")[0].lower()]


def _editable_roots(info: Path) -> list[Path]:
    """Where an editable install has its source, if that is inside the project that holds the environment."""
    environment = next(
        folder for folder in info.parents if folder.name.lower() == "lib" or folder == info.parents[-1]
    ).parent
    pointers = re.findall(r"(?m)^([\w.-]+\.pth),", text_of(info / "RECORD"))
    lines = (line.strip() for pointer in pointers for line in text_of(info.parent / pointer).splitlines())
    roots = (Path(os.path.realpath(line)) for line in lines if "\0" not in line and Path(line).is_absolute())
    return [root for root in roots if root.is_relative_to(environment.parent)]


def _owned(info: Path, root: Path) -> list[str]:
    if root == info.parent and (recorded := _recorded(info)):
        return recorded
    return [
        path for top in _tops(info) for path in (f"{top}.py", *(f"{top}/{each}" for each in files_under(root / top)))
    ]
