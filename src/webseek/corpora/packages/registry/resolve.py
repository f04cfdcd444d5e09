"""Turning a request for a version, or a range, into packages on disk."""

from __future__ import annotations

import pickle
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from webseek.core.text import one_line, shorten
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.registry import versions
from webseek.corpora.packages.registry.order import Order
from webseek.corpora.packages.registry.project import UnreadableSettings, named_registries
from webseek.corpora.packages.registry.request import DownloadError, VersionRequest, requests_for
from webseek.corpora.packages.registry.spec import LATEST, parse
from webseek.corpora.packages.registry.store import Releases, read_json
from webseek.retrieval.index.storage import Storage
from webseek.system import lock

if TYPE_CHECKING:
    from subprocess import Popen

_POLL_SECONDS = 0.02
_MAX_JOBS = 2  # one that was killed is replaced once
_FAILURE_SECONDS = 600  # how long the failure of a job that nobody waited for is worth reporting
_REASON_SIZE = 200


class Resolution(NamedTuple):
    """What a request came to."""

    package: Package | None  # the version asked for, or the end of the range. None if it could not be had
    old: Package | None  # the start of the range. Set only if both ends are on disk
    between: list[str]  # the releases after `old`, up to and including `package`, oldest first
    opening: str  # the reply's first line
    notes: list[str]
    pending: bool = False  # the download goes on


def resolve(request: VersionRequest, storage: Storage, until: float) -> Resolution:
    """Find the versions on disk, downloading if that is needed and allowed. Waits until that monotonic time at most."""
    return Resolver(request, storage).wait(until)


def on_disk(typed: str, project: Path, storage: Storage) -> list[tuple[VersionRequest, Resolution]]:
    """The versions or ranges that a `pkg:` address names, as a search would choose them. Nothing is downloaded."""
    requests = (replace(each, refusal="Reading downloads nothing.") for each in requests_for(parse(typed), project))
    return [(each, resolution) for each in requests if (resolution := resolve(each, storage, 0)).package]


class Resolver:
    """One request. Creating it starts the download, so that several run side by side."""

    def __init__(self, request: VersionRequest, storage: Storage) -> None:
        self._request = request
        self._failure = request.refusal
        self._is_usable = not request.is_local  # whether a download of that name is this project's package
        try:
            named = named_registries(request.name, request.ecosystem, Path(request.project))
        except UnreadableSettings as error:
            named, self._is_usable = [], False
            self._failure = (
                self._failure or f"{one_line(str(error))} may name a registry, and cannot be parsed. Correct it."
            )
        self._order = Order(request, storage.writable(), named)
        self._job: Popen[bytes] | None = None
        self._jobs = 0
        self._is_done = False
        self._advance()

    def wait(self, until: float) -> Resolution:
        while not (ended := self._advance()) and time.monotonic() < until:
            time.sleep(_POLL_SECONDS)
        return self._resolution(pending=not ended)

    def _advance(self) -> bool:
        """Make sure that the order is done, has failed, or has a job. Returns whether there is no more to wait for."""
        order = self._order
        if self._job and self._job.returncode is None:
            return False
        self._is_done = self._is_done or (self._is_usable and order.is_done())
        if self._is_done or self._failure:
            return True
        try:
            order.lock_file.parent.mkdir(parents=True, exist_ok=True)
            with lock.holding(order.lock_file) as is_free:
                if not is_free:
                    return False
                self._failure = self._take_failure()
            if not self._failure:
                self._start_job()
        except DownloadError as error:
            self._failure = str(error)
        except OSError as error:
            self._failure = f"It could not be saved: {error.strerror}. Check the disk."
        return bool(self._failure)

    def _take_failure(self) -> str:
        """The last job's failure. It is reported once, so the search after that tries again."""
        file = self._order.failure_file
        failure = read_json(file, str)
        is_recent = failure and time.time() - file.stat().st_mtime < _FAILURE_SECONDS
        file.unlink(missing_ok=True)
        return failure if failure and is_recent else ""

    def _start_job(self) -> None:
        import subprocess

        from webseek.system.workers import start_module

        if self._jobs >= _MAX_JOBS:
            raise DownloadError("The download stopped before it ended. Try again.")
        self._jobs += 1
        self._order.find_managers()
        job = self._job = start_module(f"{__package__}.job", str(self._order.lock_file), stdin=subprocess.PIPE)
        threading.Thread(target=job.wait, daemon=True).start()
        assert job.stdin
        with suppress(OSError), job.stdin as pipe:  # a job that died at once is noticed by its status
            pickle.dump(self._order, pipe)

    def _resolution(self, pending: bool) -> Resolution:
        request, order = self._request, self._order
        releases = order.shelf.releases()
        is_usable = self._is_usable and order.is_accepted(releases)
        releases = releases if is_usable else Releases()
        found = [self._find(each, releases) for each in order.to_look_up]
        found = [each if is_usable or each is request.installed else None for each in found]
        found = [request.installed, *found] if order.starts_at_installed else found
        package, old = found[-1], found[0] if request.start is not None else None
        notes, between = [], None
        if not all(found):
            package = old = None
            cause = (
                "is still being downloaded. Search again shortly."
                if pending
                else f"was not downloaded. {self._failure}"
            )
            notes.append(f"{request} {cause}")
        elif not self._is_done:
            cause = self._failure or "The registry has not answered yet."
            caveat = (
                ", and a newer release may exist"
                if request.version == LATEST or versions.is_partial(request.version)
                else ""
            )
            notes.append(f"{request} is answered from what is on disk{caveat}. {cause}")
        if package and old:
            between = versions.between(old.version, package.version, releases.versions, request.ecosystem)
            if between is None:
                notes.append(f"{old} is newer than {package}. In FROM..TO, the older version comes first.")
                package = old = None
        return Resolution(
            package, old, between or [], self._opening(package, old, releases), notes, pending and not package
        )

    def _find(self, wanted: str, releases: Releases) -> Package | None:
        """The version that `wanted` stands for; or, for a partial one, the newest of its releases that is on disk."""
        order, request = self._order, self._request
        candidates = [order.shelf.choose(wanted, releases)]
        if wanted != LATEST:
            known = versions.ordered([*releases.versions, request.current], request.ecosystem)
            others = (
                versions.matching(wanted, known, request.ecosystem)[::-1] if versions.is_partial(wanted) else [wanted]
            )
            candidates += others
        package = next(filter(None, map(order.package, filter(None, candidates))), None)
        return package and _addressed(package, request)

    def _opening(self, package: Package | None, old: Package | None, releases: Releases) -> str:
        """The version, the installed and latest ones, and whether it was yanked or deprecated."""
        request = self._request
        installed = request.installed.version if request.installed else "none"
        latest = self._order.shelf.choose(LATEST, releases) or "unknown"
        facts = f"(installed: {shorten(one_line(installed), 40)}; latest: {latest})"
        version = self._order.shelf.choose(request.version, releases)
        if package and not versions.is_same(version, package.version, request.ecosystem):
            version = package.version
        word = "yanked" if request.ecosystem == "python" else "deprecated"
        status = releases.statuses.get(version)
        if not (package or status):
            return f"{request.name} {facts}."
        subject = shorten(one_line(f"{request.name} {f'{old.version} to ' if old else ''}{version}"), 120)
        if not status:
            return f"{subject} {facts}: whether {version} is {word} is unknown."
        reason = f': "{shorten(one_line(status.reason), _REASON_SIZE)}"' if status.reason else "."
        return f"{subject} {facts}: {version if old else 'it'} is {'' if status.withdrawn else 'not '}{word}{reason}"


def _addressed(package: Package, request: VersionRequest) -> Package:
    """`package` with the name that finds it again in a result's address."""
    return package if package is request.installed else replace(package, spec=request.exact_spec(package.version))
