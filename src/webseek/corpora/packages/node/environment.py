"""JavaScript and TypeScript: the packages that npm, pnpm, yarn or bun installed for a project."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from webseek.corpora.packages.base import (
    Environment,
    Package,
    files_under,
    is_prose,
    listed,
    prose_in,
    stamp_of,
)
from webseek.corpora.packages.git_index import is_tracked, repository_root
from webseek.corpora.packages.lookup import choose
from webseek.corpora.packages.node import pnp
from webseek.corpora.packages.node.manifests import declared_in
from webseek.corpora.packages.node.resolution import documented_javascript, manifest_of
from webseek.corpora.packages.project import has_tracked_link, is_ours, members, real, subfolder, upward
from webseek.corpora.packages.symbols import Symbol
from webseek.retrieval.index.corpus import Progress

LANGUAGE = "ts"

_NAME = re.compile(r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*")
_SOURCE = re.compile(r"^package\.json$|\.[cm]?tsx?$")
_HOISTED = (".pnpm/node_modules", ".bun/node_modules")  # what a project has only through its dependencies


def environments(project: Path) -> list[Environment]:
    """Where Node would look, then the other workspaces, then what only dependencies can import."""
    return _environments([*upward(project), *members(project, ("package.json", "node_modules"))], project)


def find(name: str, project: Path) -> Package | None:
    """By its name, or by a path that is imported from it. What has only `@types` is found by its own name too."""
    return _package(name, environments(project), project)


def dependency(package: Package, name: str) -> Package | None:
    place, environment = Path(package.place), Path(package.environment)
    if environment.name == pnp.FILE:
        return _package(name, [Environment(environment, place), Environment(environment, place, "indirect")])
    places = [Environment(environment, place)] if package.environment else []
    is_download = not package.environment
    folders = [place, *place.parents[:3]] if is_download else upward(place)
    return _package(name, [*_environments(folders, place), *places], is_download=is_download)


def unpacked(name: str, folder: Path) -> Package | None:
    return _package(name, [Environment(real(folder), real(folder).parent)], is_download=True)


def is_damaged(name: str, project: Path) -> bool:
    """Whether `name` has a `package.json` that cannot be read."""
    roots = (each.path / name for each in environments(project) if _NAME.fullmatch(name))
    return any(os.path.isfile(root / "package.json") for root in roots if not manifest_of(real(root)))  # noqa: PTH113


def names(project: Path) -> Iterator[str]:
    for folder in dict.fromkeys(each.path for each in environments(project)):
        for name in pnp.names(folder) if folder.name == pnp.FILE else listed(folder):
            is_scope = name[0] == "@" and "/" not in name
            yield from (f"{name}/{each}" for each in listed(folder / name)) if is_scope else [name]


def documents(package: Package) -> Iterator[tuple[str, bytes]]:
    return prose_in(files(package))


def files(package: Package) -> dict[str, Path]:
    root, stubs = Path(package.place), Path(package.stubs)
    paths = files_under(root)
    found = {path: root / path for path in paths if _SOURCE.search(path) or is_prose(path)}
    found |= {path: root / path for path in documented_javascript(package, paths)}
    stub_paths = files_under(stubs) if package.stubs else []
    return found | {f"node_modules/@types/{path}": stubs / path for path in stub_paths if _SOURCE.search(path)}


def api(package: Package, progress: Progress, query: str = "") -> Iterator[tuple[str, list[Symbol]]]:
    from webseek.corpora.packages.node.api import public_api

    return public_api(package, dependency, progress, query)


def _environments(folders: list[Path], project: Path) -> list[Environment]:
    direct, indirect = [], []
    maps = [folder / pnp.FILE for folder in folders if os.path.isfile(folder / pnp.FILE)]  # noqa: PTH113
    for folder in folders:
        if file := next((each for each in maps if folder.is_relative_to(each.parent)), None):
            direct.append(Environment(file, folder))
            indirect += [Environment(file, folder, "indirect")] if folder == file.parent else []
        if modules := subfolder(folder, "node_modules", project):
            direct.append(Environment(modules, folder))
            hoisted = (modules / name for name in _HOISTED)
            indirect += (Environment(path, folder, "indirect") for path in hoisted if os.path.isdir(path))  # noqa: PTH112
    return direct + indirect


def _package(
    name: str, places: list[Environment], project: Path | None = None, is_download: bool = False
) -> Package | None:
    """With a `project`, it has a note if its version is in doubt."""
    if name.startswith("node:"):
        name = "@types/node"
    if not (named := _NAME.match(name)) or name[named.end() :][:1] not in ("", "/"):
        return None

    def first(*names: str) -> Package | None:
        def look(place: Environment) -> Package | None:
            return next(filter(None, (_installed(each, place) for each in names)), None)

        return choose(project, places, look, declared_in) if project else next(filter(None, map(look, places)), None)

    own = first(named[0], named[0].lower())
    # Types must come from beside the package, not from another workspace that may have another version.
    beside = next((place.owner for place in places if own and str(place.path) == own.environment), None)
    places = [place for place in places if not beside or not project or _serves(place, beside, project)]
    types = first(_types_name(named[0]))
    if not (package := own or types or (_builtin(named[0], first("@types/node")) if project else None)):
        return None
    package = replace(package, stubs=types.place if types else "")
    stamp = stamp_of(*files(package).values())  # every file counts, since one may be edited in place
    return replace(package, stamp=stamp, environment="" if is_download else package.environment)


def _serves(place: Environment, owner: Path, project: Path) -> bool:
    return owner.is_relative_to(place.owner) or project.is_relative_to(place.owner)


def _builtin(name: str, types: Package | None) -> Package | None:
    """`types`, which is `@types/node`, if `name` is one of Node's own modules."""
    is_builtin = types and name not in ("index", "test", "globals") and f"{name}.d.ts" in listed(Path(types.place))
    return types if is_builtin else None


def _installed(name: str, place: Environment) -> Package | None:
    """A link may lead to an installed package, or to this user's checkout of that name, unless git tracks the link."""
    is_map = place.path.name == pnp.FILE
    issuer = None if place.role == "indirect" else place.owner
    root = pnp.locate(place.path, name, issuer) if is_map else real(place.path / name)
    if not root or not (manifest := manifest_of(root)):
        return None
    is_checkout = "node_modules" not in root.parts and not root.is_relative_to(place.path)
    if is_checkout and not (manifest.get("name") == name and is_ours(root)):
        return None
    is_inside = root.is_relative_to(place.path) or root.is_relative_to(repository_root(place.owner) or place.owner)
    if is_map:
        is_refused = not root.is_relative_to(repository_root(place.path) or place.path.parent) and is_tracked(
            place.path
        )
    else:
        is_refused = (is_checkout or not is_inside) and has_tracked_link(place.path / name)
    if is_refused:
        return None
    version = str(manifest.get("version", ""))
    return Package("node", name.lower(), version, str(root), "", is_checkout=is_checkout, environment=str(place.path))


def _types_name(name: str) -> str:
    return "@types/" + name.lower().removeprefix("@").replace("/", "__")
