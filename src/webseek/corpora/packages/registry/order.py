"""A request as the download job gets it, and the test of whether the disk already answers it."""

import tempfile
from pathlib import Path

from webseek.corpora.packages.base import Package
from webseek.corpora.packages.registry import environment, versions
from webseek.corpora.packages.registry.project import NamedRegistry
from webseek.corpora.packages.registry.request import VersionRequest
from webseek.corpora.packages.registry.store import Releases, Shelf, Status
from webseek.retrieval.index.storage import Storage, digest


class Order:
    """What a search and its download job share. It is pickled, so it reaches the job through a pipe."""

    def __init__(self, request: VersionRequest, storage: Storage, named: list[NamedRegistry]) -> None:
        self.request, self.storage, self.named = request, storage, named
        self.named_digests = {digest(f"{each.scope} {each.url}") for each in named}
        self.shelf = Shelf(request.ecosystem, request.name, storage)
        key = digest(repr((request.wanted, request.project, request.policy)))
        self.lock_file = self.shelf.files.folder / f"{key}.lock"  # held while a job works on this order
        self.failure_file = self.shelf.files.folder / f"{key}.failure"
        self.programs: dict[str, environment.Program] = {}
        self.temporary = ""

    def find_managers(self) -> None:
        """Take from this process's environment what the job needs, as it inherits none. Raises DownloadError."""
        self.programs = environment.find_programs(self.request.ecosystem, Path(self.request.project))
        self.temporary = tempfile.gettempdir()

    @property
    def starts_at_installed(self) -> bool:
        return self.request.start == "" and self.request.installed is not None

    @property
    def to_look_up(self) -> list[str]:
        """The wanted versions, but for an installed one that the registry need not have."""
        request = self.request
        if request.start != "":
            return request.wanted
        return [request.version] if request.installed else [versions.exact(request.current), request.version]

    def package(self, version: str) -> Package | None:
        """That version on disk: the project's own copy, or else a download."""
        installed, ecosystem = self.request.installed, self.request.ecosystem
        if installed and versions.is_same(installed.version, version, ecosystem):
            return installed
        return self.shelf.package(version)

    def is_fresh(self, said: Releases | Status | None) -> bool:
        return said is not None and said.at > self.request.fresh_since

    def is_accepted(self, releases: Releases) -> bool:
        """Whether a job has found each registry that the project names in the user's settings."""
        return self.named_digests <= set(releases.accepted)

    def is_done(self) -> bool:
        releases = self.shelf.releases()
        chosen = (self.shelf.choose(each, releases) for each in self.to_look_up)
        return (
            self.is_fresh(releases)
            and self.is_accepted(releases)
            and all(self.is_fresh(releases.statuses.get(each)) and self.package(each) for each in chosen)
        )
