"""Choosing a package among a project's environments, and saying when the choice is in doubt."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from webseek.core.text import one_line, shorten
from webseek.corpora.packages.base import Declared, Environment, Package
from webseek.corpora.packages.project import shown, upward

_LISTED = 4
_TEXT_CHARS = 160


def choose(
    project: Path,
    environments: Sequence[Environment],
    find: Callable[[Environment], Package | None],
    declared_in: Callable[[str, Path], list[Declared]],
) -> Package | None:
    """The package of the first environment that has it, with a note if others or the lock file disagree."""
    found = [(each, package) for each in environments if (package := find(each))]
    if not (usable := [pair for pair in found if pair[0].role != "foreign"]):
        return None
    used, package = usable[0]
    doubts = []
    rivals = [
        (each, other)
        for each, other in found
        if each.role != "indirect" and other.name == package.name and other.place != package.place
    ]
    for version in list(dict.fromkeys(other.version for _, other in rivals))[:_LISTED]:
        paths = dict.fromkeys(each.path for each, other in rivals if other.version == version)
        doubts.append(f"{listing(paths, project)} {'has' if len(paths) == 1 else 'have'} {_short(version)}")
    if not (package.is_checkout or package.is_stdlib):
        files = (declared_in(package.name, folder) for folder in upward(used.owner))
        pins = next(filter(None, ([each for each in declared if each.version] for declared in files)), [])
        if pins and all(_release(each.version) != _release(package.version) for each in pins):
            doubts.insert(0, f"{listing([Path(pins[0].file)], project)} names {_short(pins[0].version)}")
    if not doubts and (used.role != "guess" and (used.owner == project or used.owner in project.parents)):
        return package
    note = f"Used {_short(str(package))} from {listing([used.path], project)}"
    return replace(package, notes=("; ".join([note, *doubts]) + ".",))


def listing(paths: Iterable[Path], project: Path) -> str:
    """The first few paths, for a message."""
    names = [_short(shown(path, project)) for path in dict.fromkeys(paths)]
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")


def _short(text: str) -> str:
    return shorten(one_line(text), _TEXT_CHARS)


def _release(version: str) -> str:
    """`version` without what does not tell releases apart: 2.1, v2.1.0 and 2.1.0+cpu are one."""
    release = version[:_TEXT_CHARS].lower().removeprefix("v").partition("+")[0]
    while release.endswith(".0"):
        release = release[:-2]
    return release
