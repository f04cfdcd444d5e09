"""Downloads on disk. They are entries of the indexes' storage, so they share its cap and are evicted as indexes are."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from webseek.corpora.packages.base import Package
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.registry import versions
from webseek.corpora.packages.registry.spec import LATEST
from webseek.retrieval.index.storage import IndexFiles, Storage, digest

T = TypeVar("T")

SHELF_KIND = "releases"  # the start of a shelf's key in the storage

_LIBRARIES = {"python": "site-packages", "node": "node_modules"}


class Status(Struct, frozen=True):
    """What a registry said of one version."""

    at: float
    withdrawn: bool = False  # yanked from a Python registry, or deprecated in an npm one
    reason: str = ""


class Releases(Struct):
    """What a registry said of one package."""

    at: float = 0
    versions: list[str] = []
    tagged_latest: str = ""  # npm's `latest` tag
    statuses: dict[str, Status] = {}  # of the versions that were looked at
    accepted: list[str] = []  # digests of the registries in projects' files that the user's settings name too


class Shelf:
    """The stored releases and downloads of one package."""

    def __init__(self, ecosystem: str, name: str, storage: Storage) -> None:
        self.ecosystem, self.name, self._storage = ecosystem, name, storage
        self._identity = re.sub(r"[-_.]+", "-", name).lower() if ecosystem == "python" else name
        self.files = self._entry(SHELF_KIND, "")  # its lock is held by the one job that works on this package

    def releases(self) -> Releases:
        return read_json(self.files.folder / "releases.json", Releases) or Releases()

    def save(self, releases: Releases) -> None:
        write_json(self.files.folder / "releases.json", releases)

    def choose(self, wanted: str, releases: Releases) -> str:
        """The version that `wanted` stands for, or the empty string. Only its exact number chooses a yanked one."""
        if wanted == LATEST and releases.tagged_latest:
            return releases.tagged_latest
        found = releases.versions if wanted == LATEST else versions.matching(wanted, releases.versions, self.ecosystem)
        yanked = {version for version, status in releases.statuses.items() if status.withdrawn}
        standing = [version for version in found if self.ecosystem != "python" or version not in yanked]
        return versions.newest(standing or found, self.ecosystem)

    def download(self, version: str) -> IndexFiles:
        parsed = versions.parse(version, self.ecosystem)
        spelling = re.sub(r"(?:\.0)+$", "", str(parsed.key)) if parsed and self.ecosystem == "python" else version
        return self._entry("download", spelling)

    def library(self, version: str) -> Path:
        """The folder in which a version is unpacked, with the dependencies that it needs."""
        return self.download(version).folder / _LIBRARIES[self.ecosystem]

    def finish(self, version: str, notes: list[str]) -> None:
        """Mark a download as whole. `notes` are shown with every search of it."""
        write_json(self.download(version).folder / "notes.json", notes)

    def package(self, version: str) -> Package | None:
        """The downloaded version, if it is whole."""
        notes = read_json(self.download(version).folder / "notes.json", list[str])
        if notes is None or not (package := ECOSYSTEMS[self.ecosystem].unpacked(self.name, self.library(version))):
            return None
        self.download(version).touch()
        self.files.touch()
        return replace(package, notes=tuple(notes))

    def _entry(self, kind: str, version: str) -> IndexFiles:
        label = re.sub(r"[^\w.]+", "-", f"{self._identity} {version}", flags=re.ASCII).strip("-.")[:40]
        return self._storage.files(f"{kind}-{label}-{digest(f'{self.ecosystem} {self._identity} {version}')}")


def read_json(file: Path, kind: type[T]) -> T | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=kind)
    return None


def write_json(file: Path, value: object) -> None:
    """Replace `file` in one step. Its writer holds a lock, so the draft's name is free."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_bytes(msgspec.json.encode(value))
    draft.replace(file)
