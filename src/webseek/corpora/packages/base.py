"""What an ecosystem gives: its installed packages, their files and their symbols."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import Struct

from webseek.core.limits import MAX_DOCS_FILES, MAX_PAGE_BYTES
from webseek.core.text import UTF16_BOMS, decoded
from webseek.corpora.packages.archives import member
from webseek.corpora.packages.symbols import Symbol
from webseek.retrieval.index.corpus import Progress

_PROSE = re.compile(
    r"(?:.*/)?(?:[^/]+\.(?:md|mdx|markdown|rst)|(?:readme|change(?:s|log)|history|news|llms(?:-full)?)(?:\.txt)?)"
    r"|(?:.*/)?docs?/.+\.txt",
    re.IGNORECASE,
)
_NOT_DOCS = re.compile(
    r"(?i)(?:^|/)(?:(?:tests?|_?vendor|compiled|templates)/|[^/]*(?:licen[cs]e|notice|authors)[^/]*$)"
)


class Package(Struct, frozen=True):
    ecosystem: str
    name: str
    version: str
    place: str  # the real path of the folder that describes it
    stamp: str  # changes when what is installed does
    stubs: str = ""  # the real path of the package that has its types, if it has none itself
    is_checkout: bool = False  # a working copy: show its signatures and docs, never source or values
    is_stdlib: bool = False  # a module of Python's standard library, with the interpreter's version
    environment: str = ""  # the path of the `Environment` that it was found in
    notes: tuple[str, ...] = ()  # for the user: why this may not be the version that they expect
    spec: str = ""  # what finds it again, if its name does not: `httpx@0.27.2`

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


class Environment(Struct, frozen=True):
    """A place where a project's packages are installed.

    A `guess` is not known to be the project's. An `indirect` one has what only its dependencies can import.
    A `foreign` one is active but not the project's: it is named in notes, and never searched.
    """

    path: Path
    owner: Path  # the folder of the project or workspace that it serves
    role: Literal["own", "guess", "indirect", "foreign"] = "own"


Origin = Literal["registry", "workspace", "path", "git", "url", "unknown"]


class Mention(NamedTuple):
    """What one entry of a file says about a dependency. `Declared` describes the fields."""

    version: str = ""
    origin: Origin = "registry"
    registry: str = ""


class Declared(Struct, frozen=True):
    """A dependency as a project's lock file or manifest names it."""

    ecosystem: str
    name: str
    version: str  # exact, or empty if only a range is given
    file: str  # the path of the lock file or manifest
    source: Origin = "registry"  # an npm alias counts as "url", and a file that cannot be parsed as "unknown"
    registry: str = ""  # the address of its registry or archive, if a lock file gives one


class Ecosystem(Protocol):
    """A module that knows one language's way of installing packages."""

    LANGUAGE: str  # of its signatures, as a fence names it

    def environments(self, project: Path) -> list[Environment]:
        """Where the project's packages may be, the likeliest first."""

    def find(self, name: str, project: Path) -> Package | None: ...

    def dependency(self, package: Package, name: str) -> Package | None:
        """The package that `package` gets when it imports `name`."""

    def unpacked(self, name: str, folder: Path) -> Package | None:
        """The package `name` in a folder of unpacked wheels, or in a folder named `node_modules`."""

    def names(self, project: Path) -> Iterable[str]:
        """Of all that is installed, for suggesting the nearest."""

    def files(self, package: Package) -> dict[str, Path]:
        """Every file that `documents` and `api` may read, by a path that does not depend on where it is installed."""

    def documents(self, package: Package) -> Iterable[tuple[str, bytes]]:
        """The README, docs and changelog, each with a relative path."""

    def api(self, package: Package, progress: Progress, query: str = "") -> Iterable[tuple[str, list[Symbol] | None]]:
        """Each public module's name and its symbols, and the path of each file that could not be parsed, with None."""


def is_plain(path: Path) -> bool:
    """Whether no link lies on the way to `path`, which is absolute and starts from a real folder."""
    return "\0" not in str(path) and os.path.realpath(path) == os.path.normpath(path)


def is_file(path: Path) -> bool:
    """Whether `path` is a regular file that no link leads to, on disk or in one of Yarn's archives."""
    return is_plain(path) and (inside.exists() if (inside := member(path)) else os.path.isfile(path))  # noqa: PTH113


def read_plain(path: Path) -> bytes:
    """A regular file's bytes. A link, a pipe, a missing file and one past the limit have none.

    UTF-16 is recoded as UTF-8, so that searching and masking find words in it.
    """
    body = b""
    with suppress(OSError):
        if inside := member(path):
            body = inside.read() if is_plain(path) else b""
        elif is_plain(path) and path.is_file() and path.stat().st_size <= MAX_PAGE_BYTES:
            body = path.read_bytes()
    return decoded(body).encode() if body.startswith(UTF16_BOMS) else body


def text_of(path: Path) -> str:
    return decoded(read_plain(path))


def parsed(text: str, load: Callable[[str], Any]) -> dict[str, Any]:
    """The top table of a TOML or JSON document, or an empty one if it is not valid."""
    try:
        return table(load(text))
    except (ValueError, RecursionError):
        return {}


def table(value: Any, *keys: str) -> dict[str, Any]:
    """The table under `keys`, or an empty one if something else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def listed(folder: Path) -> list[str]:
    if inside := member(folder):
        return sorted({path.partition("/")[0] for path in inside.paths()})
    try:
        return sorted(os.listdir(folder))  # noqa: PTH208
    except (OSError, ValueError):
        return []


def files_under(root: Path) -> list[str]:
    """The relative paths of a package's own files: none hidden, and none of another package."""
    if inside := member(root):
        return inside.paths()
    found: list[str] = []
    for folder, folders, files in os.walk(root) if is_plain(root) else ():
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "."
            and name not in ("node_modules", "__pycache__")
            # os.walk enters no link, but it does enter a junction.
            and (os.name != "nt" or is_plain(Path(folder, name)))
        )
        prefix = f"{folder[len(str(root)) :]}/".replace(os.sep, "/").lstrip("/")
        found += (prefix + name for name in sorted(files) if name[0] != ".")
        if len(found) > MAX_DOCS_FILES:
            break
    return found


def is_prose(path: str) -> bool:
    return bool(_PROSE.fullmatch(path)) and not _NOT_DOCS.search(path)


def prose_in(files: Mapping[str, Path]) -> Iterator[tuple[str, bytes]]:
    for path, file in files.items():
        if is_prose(path) and (body := read_plain(file)):
            yield path, body


def stamp_of(*files: Path) -> str:
    """Installers set a file's time of modification as they please, but not the time of its last change."""
    marks = []
    for file in files:
        try:
            status = (inside.archive if (inside := member(file)) else file).lstat()
        except (OSError, ValueError):
            continue
        marks.append(f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
    return hashlib.sha256(" ".join(marks).encode()).hexdigest()[:32]
