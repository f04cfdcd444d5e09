"""Python: the distributions and the standard library of a project's environment."""

import os
import re
from collections.abc import Iterator
from email import message_from_string
from pathlib import Path
from textwrap import dedent

from msgspec.structs import replace

from webseek.corpora.packages.base import Environment, Package, is_file, is_prose, listed, prose_in, stamp_of
from webseek.corpora.packages.lookup import choose
from webseek.corpora.packages.project import real
from webseek.corpora.packages.python import locations
from webseek.corpora.packages.python.distribution import Distribution, distributions, module_files
from webseek.corpora.packages.python.manifests import declared_in, normal
from webseek.corpora.packages.symbols import Symbol
from webseek.retrieval.index.corpus import Progress

LANGUAGE = "python"

_MODULE = re.compile(r"\w+(?:\.\w+)*")
_SOURCE = re.compile(r"(?:\w+(?:-stubs)?/)*\w+\.pyi?")
_NOT_API = re.compile(r"(?:^|/)(?:tests|_?vendor(?:ed)?|conftest|__main__)(?:/|\.py)")


def environments(project: Path) -> list[Environment]:
    return locations.environments(project)


def find(name: str, project: Path) -> Package | None:
    """A module of the standard library, or else a distribution by its name or by a name that it is imported by."""
    if places := environments(project):
        return _stamped(
            choose(project, places, lambda each: standard_module(name, each.path) or _in(name, each.path), declared_in)
        )
    return _stamped(
        choose(project, locations.system_python(project), lambda each: standard_module(name, each.path), declared_in)
    )


def dependency(package: Package, name: str) -> Package | None:
    """The package that `package` imports as `name`. Only the standard library's own imports lead into it."""
    if not package.environment:
        return unpacked(name, Path(package.place).parent)
    return _stamped((standard_module if package.is_stdlib else _in)(name, Path(package.environment)))


def unpacked(name: str, folder: Path) -> Package | None:
    return _stamped(_distribution(name, [real(folder)]))


def names(project: Path) -> list[str]:
    own = (each.path for each in environments(project) if each.role != "foreign")
    return [name for path in own for name in distributions(*locations.sites(path))]


def documents(package: Package) -> Iterator[tuple[str, bytes]]:
    if not package.is_stdlib:
        metadata = message_from_string(Distribution(Path(package.place)).metadata)
        readme = str(metadata.get_payload()).strip() or dedent(
            " " * 8 + (metadata["Description"] or metadata["Summary"] or "")
        )
        suffix = "md" if "markdown" in (metadata["Description-Content-Type"] or "") else "rst"
        yield f"README.{suffix}", readme.encode()
    yield from prose_in(files(package))


def api(package: Package, progress: Progress, query: str = "") -> Iterator[tuple[str, list[Symbol] | None]]:
    from webseek.corpora.packages.python.api import public_api

    return public_api(package, sources, dependency, progress, query)


def sources(package: Package) -> dict[str, Path]:
    """Its Python files, by their path under site-packages."""
    return {path: file for path, file in files(package).items() if _is_source(path)}


def files(package: Package) -> dict[str, Path]:
    place = Path(package.place)
    if package.is_stdlib:
        return {path: file for path, file in module_files(place.name, place).items() if _is_source(path)}
    distribution = Distribution(place)
    metadata = {name: distribution.info / name for name in ("METADATA", "PKG-INFO")}
    return metadata | distribution.files(lambda path: _is_source(path) or is_prose(path))


def _is_source(path: str) -> bool:
    return bool(_SOURCE.fullmatch(path)) and not _NOT_API.search(path)


def standard_module(name: str, environment: Path) -> Package | None:
    """The top-level module of the environment's standard library that `name` is, or is in."""
    if not _MODULE.fullmatch(name) or not (library := locations.standard_library(environment)):
        return None
    top = os.path.__name__ if f"{name}.".startswith("os.path.") else name.partition(".")[0]
    present = listed(library)  # tells letter case on every file system
    if top == "test" or not (f"{top}.py" in present or (top in present and is_file(library / top / "__init__.py"))):
        return None
    version = locations.python_version(environment)
    return Package("python", top, version, str(library / top), "", is_stdlib=True, environment=str(environment))


def _in(name: str, environment: Path) -> Package | None:
    package = _distribution(name, locations.sites(environment))
    return replace(package, environment=str(environment)) if package else None


def _distribution(name: str, sites: list[Path]) -> Package | None:
    installed = distributions(*sites)
    found = installed.get(normal(name))
    if not found and _MODULE.fullmatch(name):
        top = name.partition(".")[0]
        is_there = any(each.partition(".")[0] == top for site in sites for each in listed(site))
        owners = (each for each in installed.values() if is_there and each.provides(name))
        found = next(owners, None) or next((each for each in installed.values() if each.declares(name)), None)
    if not found:
        return None
    title, version = found.header("Name") or name, found.header("Version")
    return Package("python", title, version, str(found.place), "", is_checkout=bool(found.checkout))


def _stamped(package: Package | None) -> Package | None:
    """`package` with a stamp of all its files, since any may be edited in place."""
    return replace(package, stamp=stamp_of(*files(package).values())) if package else None
