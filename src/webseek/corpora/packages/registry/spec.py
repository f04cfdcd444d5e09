"""The forms of the `package` argument: `[pypi:|npm:]NAME[@VERSION|@FROM..TO]`.

Names and versions come from a model and end up on a package manager's command line. These patterns admit nothing
that pip, uv or npm would read as an option, a path or an address.
"""

import re
from typing import NamedTuple

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_PACKAGE_NAME_CHARS, MAX_VERSION_CHARS
from webseek.core.text import quoted
from webseek.core.urls import PACKAGE_SCHEME
from webseek.corpora.packages.address import REGISTRIES

LATEST = "latest"

_ECOSYSTEMS = {prefix: ecosystem for ecosystem, prefix in REGISTRIES.items()}
_NAMES = {
    "python": re.compile(r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?", re.ASCII),
    "node": re.compile(r"(?:@[A-Za-z0-9][\w.~-]*/)?[A-Za-z0-9][\w.~-]*", re.ASCII),
}
_VERSION = re.compile(r"(?!.*\.\.)\d(?:[\w.!+-]*[A-Za-z0-9])?", re.ASCII)
_ARCHIVE = re.compile(r"\.(?:whl|zip|egg|tar|t?[gxl]z|t?bz2?|lzma|zst)$", re.IGNORECASE)
_EXTRAS = re.compile(r"(?<=\w)\[[\w ,.-]*\]$")
_REQUIREMENT = re.compile(
    r"[\w@/.-]++(?:\[[\w ,.-]*+\])? *+(?:[<>~!^=]++ *+|(?<= ))v?\d"
)  # `httpx>=0.27`, `httpx 0.27`
_FORMS = "Write NAME@1.2.3, NAME@1, NAME@latest, NAME@1..2, NAME@..latest, or NAME alone for the installed version."


class Spec(NamedTuple):
    """A parsed `package` argument."""

    name: str
    ecosystem: str = ""  # if a prefix names it
    version: str = ""  # exact, partial or LATEST; the end of a range
    start: str | None = None  # of a range. Empty means the installed version

    def __str__(self) -> str:
        prefix = self.ecosystem and f"{REGISTRIES[self.ecosystem]}:"
        start = "" if self.start is None else f"{self.start}.."
        return f"{prefix}{self.name}{self.version and '@'}{start}{self.version}"


def parse(typed: str) -> Spec:
    """`typed` as a Spec. Raises UsageError. A name with no version reaches no registry, so most text passes."""
    text = typed.strip().removeprefix(PACKAGE_SCHEME)
    prefix, colon, rest = text.partition(":")
    ecosystem = _ECOSYSTEMS.get(prefix.strip().lower(), "") if colon else ""
    text = rest.strip() if ecosystem else text
    if not (mark := re.search(r"(?<=.)@|==", text)):
        if _REQUIREMENT.match(text):
            raise UsageError(f"{quoted(text)} is not a package name. {_FORMS}")
        return Spec(_EXTRAS.sub("", text[:MAX_PACKAGE_NAME_CHARS]), ecosystem)
    name, versions = text[: mark.start()].strip(), text[mark.end() :]
    if not any(is_name(name, each) for each in ([ecosystem] if ecosystem else _NAMES)):
        raise UsageError(f"{quoted(name)} is not a package name. {_FORMS}")
    start, dots, end = (part.strip() for part in versions.partition(".."))
    if not dots:
        return Spec(name, ecosystem, _version(start))
    return Spec(name, ecosystem, _version(end or (start and LATEST)), start and _version(start))


def is_name(name: str, ecosystem: str) -> bool:
    """Whether the ecosystem's package manager reads `name` as a name in a registry, and as nothing else."""
    return len(name) <= MAX_PACKAGE_NAME_CHARS and bool(_NAMES[ecosystem].fullmatch(name)) and not _ARCHIVE.search(name)


def is_version(version: str) -> bool:
    """Whether `version`, which may come from a registry or a project, is safe on a command line and as a file name."""
    return len(version) <= MAX_VERSION_CHARS and bool(_VERSION.fullmatch(version)) and not _ARCHIVE.search(version)


def _version(typed: str) -> str:
    if typed.lower() == LATEST:
        return LATEST
    if not is_version(version := re.sub(r"(?i)^v|(?:\.[x*]){1,2}$", "", typed)):
        raise UsageError(f"{quoted(typed)} is not a version. {_FORMS}")
    return version
