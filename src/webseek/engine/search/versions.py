"""A search of packages of which some are named with a version, or a range of versions."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec.structs import replace

from webseek.config.settings import Settings
from webseek.core.model import Query
from webseek.core.text import CHARS_PER_TOKEN
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.corpus import label_of
from webseek.corpora.packages.registry.request import VersionRequest
from webseek.corpora.packages.registry.resolve import Resolution, Resolver
from webseek.corpora.search import Matches
from webseek.engine.resources import Resources
from webseek.engine.search.plan import Plan
from webseek.retrieval.budget import quoted_size
from webseek.retrieval.hits import ReportHit
from webseek.retrieval.index.storage import Storage

SearchDocs = Callable[[Sequence[Package], float], Matches]  # takes the seconds that it may wait for their indexes

_REPORTS_SHARE = 0.85
_FRAME_SIZE = 200  # for the line above a report, and a note on its topic


class VersionSearch:
    """Downloads the versions that a query names, and searches them with the installed packages that it names."""

    def __init__(self, plan: Plan, resources: Resources, storage: Storage, search_docs: SearchDocs) -> None:
        wanted, query, settings = plan.packages, plan.query, resources.config.settings
        self._installed = [each for each in wanted if isinstance(each, Package)]
        self._requests = [_for_call(each, query, settings) for each in wanted if isinstance(each, VersionRequest)]
        self._plan, self._resources, self._loop = plan, resources, asyncio.get_running_loop()
        self._storage = storage
        self._search_docs = search_docs

    @cached_property
    def _resolvers(self) -> list[Resolver]:
        return [Resolver(each, self._storage) for each in self._requests]

    def __call__(self, wait: float) -> Matches:
        """The results within `wait` seconds. Downloads and indexing go on afterwards, and a later call sees them."""
        until = time.monotonic() + wait
        resolutions = [each.wait(until) for each in self._resolvers]
        packages, notes, ranges = list(self._installed), [], []
        for request, resolution in zip(self._requests, resolutions, strict=True):
            notes += resolution.notes
            if resolution.old:
                ranges.append((request, resolution))
            elif resolution.package:
                packages.append(resolution.package)
            elif request.installed:
                packages.append(request.installed)
                notes.append(f"Any results from {request.name} are for the installed {label_of(request.installed)}.")
        parts = self._reports(ranges, until, has_others=bool(packages or self._plan.providers)) if ranges else []
        if packages:
            parts.append(self._search_docs(list(dict.fromkeys(packages)), max(0, until - time.monotonic())))
        is_pending = any(each.pending for each in resolutions)
        return Matches(
            [hit for part in parts for hit in part.hits],
            notes + [note for part in parts for note in part.notes],
            complete=not is_pending and all(part.complete for part in parts),
            searched=is_pending or any(part.searched for part in parts),
            is_enough=not is_pending and all(part.complete or part.is_enough for part in parts),
            opening=[each.opening for each in resolutions],
        )

    def _reports(
        self, ranges: list[tuple[VersionRequest, Resolution]], until: float, has_others: bool
    ) -> list[Matches]:
        """The change report for each range. They share the reply's budget, and leave a little to other results."""
        from webseek.engine.changes import Reports

        plan, query, parts = self._plan, self._plan.query, []
        reports = Reports(self._resources, query.caller, plan.domains, query.cache)
        running = [asyncio.run_coroutine_threadsafe(reports.report(*each, until), self._loop) for each in ranges]
        share = int(plan.tokens * CHARS_PER_TOKEN * (_REPORTS_SHARE if has_others else 1)) // len(ranges)
        for (_, resolution), future in zip(ranges, running, strict=True):
            report = future.result()
            notes = report.caveats()
            room = share - sum(map(quoted_size, [resolution.opening, *notes, report.address])) - _FRAME_SIZE
            text, remarks = report.summary(query.text, room)
            hit = ReportHit(report.address, f"Changes from {report.label}", text, package=report.label)
            parts.append(Matches([hit], notes + remarks, complete=report.comparison is not None))
        return parts


def _for_call(request: VersionRequest, query: Query, settings: Settings) -> VersionRequest:
    """`request` under the settings, and the rules of this call and its caller."""
    refusal = ""
    if query.offline:
        refusal = "--offline downloads nothing."
    elif settings.downloads == "none":
        refusal = 'The user\'s setting `downloads` is "none".'
    elif not (request.is_known or query.caller.any_package or settings.downloads == "any"):
        refusal = 'This project has not installed or declared it. The user can allow any with `downloads = "any"`.'
    return replace(
        request,
        refusal=request.refusal or refusal,
        policy=query.caller.policy,
        offline=query.offline,
        fresh_since=time.time() - (settings.cache_ttl if query.cache else 0),
    )
