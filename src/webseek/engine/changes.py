"""Making the report for a range of versions: the comparison, the project's uses and the release notes, side by side."""

import asyncio
import time
from functools import partial
from pathlib import Path

from webseek.core.deadline import Deadline
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError, UsageError
from webseek.core.limits import MAX_INDEXING_MEMORY
from webseek.core.model import Caller, ReadRequest
from webseek.core.text import quoted
from webseek.corpora.packages.address import PackageAddress
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes.job import StoredComparison
from webseek.corpora.packages.changes.model import Comparison
from webseek.corpora.packages.changes.note_sources import find_notes
from webseek.corpora.packages.changes.release_notes import Span
from webseek.corpora.packages.changes.report import Report
from webseek.corpora.packages.changes.requirements import changed_requirements
from webseek.corpora.packages.changes.uses import Usage, find_uses
from webseek.corpora.packages.registry.request import VersionRequest
from webseek.corpora.packages.registry.resolve import Resolution, on_disk
from webseek.corpora.storage import user_storage
from webseek.engine.read.cached_loader import CachedLoader
from webseek.engine.resources import Resources
from webseek.extract.document import Document
from webseek.fetch.site_cache import SiteCache
from webseek.system.workers import WorkerDied, Workers

_NOTES_SECONDS = 6.0  # for all the pages of release notes
_SCAN_SECONDS = 8.0  # of a project, after which the uses found so far are reported
_LEAST_SCAN_SECONDS = 0.5
_MISSING_SECONDS = 900

_scanners = Workers(2, 3 * _SCAN_SECONDS, MAX_INDEXING_MEMORY)


class Reports:
    """Makes reports for one call. Pages are fetched as that call's caller would read them."""

    def __init__(self, resources: Resources, caller: Caller, domains: DomainFilter, cache: bool) -> None:
        self._resources, self._caller, self._domains, self._cache = resources, caller, domains, cache

    async def report(self, request: VersionRequest, resolution: Resolution, until: float) -> Report:
        """What is known by that monotonic time, or shortly after it."""
        old, new = resolution.old, resolution.package
        assert old
        assert new
        pages = Deadline.after(max(0.1, min(_NOTES_SECONDS, until - time.monotonic())))
        read = None if request.offline else partial(self._read, pages)
        span = Span(new.ecosystem, old.version, new.version)
        (comparison, usage), releases, requirements = await asyncio.gather(
            self._compare(old, new, Path(request.project), until),
            find_notes(new, span, resolution.between, read, pages.left()),
            asyncio.to_thread(changed_requirements, old, new),
        )
        if request.offline:
            releases = releases._replace(failure="--offline fetches none.")
        address = PackageAddress(request.exact_spec(new.version, "" if request.start == "" else old.version))
        return Report(old, new, str(address), comparison, usage, releases, requirements)

    async def document(self, address: PackageAddress, project: Path, until: float) -> Document:
        """The whole report at `address`, from the versions that a search has left on disk."""
        storage = user_storage(self._resources.config)
        try:
            found = await asyncio.to_thread(on_disk, address.spec, project, storage)
        except UsageError as error:
            raise ReadError(str(error), "not_found") from None
        if found:
            return (await self.report(*found[0], until)).document()
        raise ReadError(f"{quoted(address.spec)} is not on disk. Search that range of versions first.", "not_found")

    async def _compare(
        self, old: Package, new: Package, project: Path, until: float
    ) -> tuple[Comparison | None, Usage | None]:
        stored = StoredComparison(old, new, user_storage(self._resources.config))
        _scanners.get_ready(partial(bool, find_uses))  # unpickling it imports what a scan needs
        comparison = await asyncio.to_thread(stored.wait, until)
        if not (comparison and comparison.entries):
            return comparison, None
        seconds = min(_SCAN_SECONDS, max(until - time.monotonic(), _LEAST_SCAN_SECONDS))
        try:
            return comparison, await _scanners.run(partial(find_uses, project, old, new, comparison, seconds))
        except (TimeoutError, WorkerDied, MemoryError):
            comparison.notes.append("This project's uses could not be searched within the limits on time and memory.")
            return comparison, None

    async def _read(self, deadline: Deadline, url: str) -> Document:
        """The page. One that does not exist is remembered, since each question on the range would wait for it."""
        resources = self._resources
        missing = SiteCache(resources.state, self._caller, resources.config.settings.cache_ttl, reload=not self._cache)
        if message := await missing.get("missing notes", url, str):
            raise ReadError(message, "not_found")
        loader = CachedLoader(ReadRequest(url, cache=self._cache, caller=self._caller), self._domains, resources)
        try:
            return (await loader.page(deadline, suggest=False)).document
        except ReadError as error:
            if error.kind == "not_found":
                await missing.put("missing notes", url, resources.config.masker.known(str(error)), _MISSING_SECONDS)
            raise
