"""JavaScript and TypeScript: `node_modules`, as npm, pnpm and yarn lay it out."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from webseek.corpora.packages.base import (
    Package,
    environments,
    files_under,
    is_prose,
    listed,
    prose_in,
    stamp_of,
)
from webseek.corpora.packages.node.resolution import entry_points, manifest_of
from webseek.corpora.packages.symbols import Symbol
from webseek.retrieval.index.corpus import Progress

LANGUAGE = "ts"

_NAME = re.compile(r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*")
_SOURCE = re.compile(r"^package\.json$|\.[cm]?tsx?$")


def find(name: str, project: Path) -> Package | None:
    return _package(name, _folders(project))


def dependency(package: Package, name: str) -> Package | None:
    return _package(name, _folders(Path(package.place)))


def unpacked(name: str, folder: Path) -> Package | None:
    return _package(name, [Path(os.path.realpath(folder))])


def _package(name: str, folders: list[Path]) -> Package | None:
    """By its name, or by a path that is imported from it. What has only `@types` is found by its own name too."""
    if not (named := _NAME.match(name)) or name[named.end() :][:1] not in ("", "/"):
        return None
    own, types = _root(named[0], folders) or _root(named[0].lower(), folders), _root(_types_name(named[0]), folders)
    if not (root := own or types):
        return None
    manifest = manifest_of(root)
    # A workspace's files change while its version stands.
    watched = ["package.json"] if "node_modules" in root.parts else files_under(root)
    stamp = stamp_of(*(root / path for path in watched), *([types / "package.json"] if types else []))
    shown = named[0].lower() if own else _types_name(named[0])
    return Package("node", shown, str(manifest.get("version", "")), str(root), stamp, str(types or ""))


def is_damaged(name: str, project: Path) -> bool:
    """Whether `name` has a `package.json` that cannot be read."""
    roots = (folder / name for folder in _folders(project) if _NAME.fullmatch(name))
    files = (root / "package.json" for root in roots if not manifest_of(Path(os.path.realpath(root))))
    return any(map(os.path.isfile, files))


def names(project: Path) -> Iterator[str]:
    for folder in _folders(project):
        for name in listed(folder):
            yield from (f"{name}/{each}" for each in listed(folder / name)) if name[0] == "@" else [name]


def documents(package: Package) -> Iterator[tuple[str, bytes]]:
    return prose_in(files(package))


def files(package: Package) -> dict[str, Path]:
    root, stubs = Path(package.place), Path(package.stubs)
    found = {path: root / path for path in files_under(root) if _SOURCE.search(path) or is_prose(path)}
    stub_paths = files_under(stubs) if package.stubs else []
    return found | {f"node_modules/@types/{path}": stubs / path for path in stub_paths if _SOURCE.search(path)}


def api(package: Package, progress: Progress, query: str = "") -> Iterator[tuple[str, list[Symbol]]]:
    from webseek.corpora.packages.node.api import Declarations

    name = package.name.removeprefix("@types/")
    name = f"@{name.replace('__', '/')}" if name != package.name and "__" in name else name
    for root in map(Path, filter(None, (package.place, package.stubs))):
        declarations = Declarations(root)
        entries = {name + path[1:]: file for path, target in entry_points(root) if (file := declarations.file(target))}
        if entries:
            return declarations.public_api(entries, progress)
    return iter(())


def _folders(project: Path) -> list[Path]:
    """Where Node would look, and then where pnpm keeps what the project has only through its dependencies."""
    nearest = list(environments(project, "node_modules"))
    return [*nearest, *(folder / ".pnpm" / "node_modules" for folder in nearest)]


def _root(name: str, folders: list[Path]) -> Path | None:
    """A link may lead to an installed package, or to a workspace of that name in the project."""
    for folder in folders:
        root = Path(os.path.realpath(folder / name))
        holder = root.parents[1] if root.parent.name.startswith("@") else root.parent
        in_project = any(root.is_relative_to(each.parent) for each in folders)
        if (manifest := manifest_of(root)) and (
            holder.name == "node_modules" or (in_project and manifest.get("name") == name)
        ):
            return root
    return None


def _types_name(name: str) -> str:
    return "@types/" + name.lower().removeprefix("@").replace("/", "__")
