"""Searches of this machine's docs and packages. They run beside the web's, and never hold it back or fail it."""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from webseek.core.deadline import Deadline
from webseek.core.errors import UsageError, WebseekError
from webseek.core.masking import Masker
from webseek.core.model import Attempt, Hit, Status
from webseek.corpora.docs import search_docs
from webseek.corpora.packages.base import Package
from webseek.corpora.search import Matches
from webseek.corpora.storage import user_storage
from webseek.engine.resources import Resources
from webseek.engine.search.packages import PACKAGE
from webseek.engine.search.plan import Plan
from webseek.providers.registry import DOCS
from webseek.retrieval.index.candidates import is_on_topic
from webseek.retrieval.index.corpus import Progress

# How long after the search began the web's results may be kept waiting for a first index.
_INDEX_SECONDS = {DOCS: 1.5, PACKAGE: 3.5}
_DOWNLOAD_SECONDS = 10.0  # the same, where a version must first be downloaded
_LOOK_UP_SECONDS = 1.5  # for searching what is indexed by then


class LocalFindings(NamedTuple):
    hits: list[Hit]
    notes: list[str]
    attempt: Attempt
    opening: Sequence[str] = ()  # notes that go before all others

    @property
    def failed(self) -> bool:
        return self.attempt.status not in ("ok", "empty")


class LocalSearch:
    """A background search of docs folders or of packages. `search` takes the seconds that it may wait for an index."""

    def __init__(
        self, name: str, search: Callable[[float], Matches], masker: Masker, deadline: Deadline, plan: Plan
    ) -> None:
        self.name = name
        self._is_alone = not (plan.providers or (plan.docs and plan.packages))
        self._question = plan.query.text
        self._search = search
        self._masker = masker
        self._deadline = deadline
        # Waiting for an index ends early enough to search it.
        self._last_wait = deadline.at - min(_LOOK_UP_SECONDS, deadline.seconds / 4)
        seconds = _DOWNLOAD_SECONDS if name == PACKAGE and _names_versions(plan) else _INDEX_SECONDS[name]
        self._first_wait = min(deadline.began + seconds, self._last_wait)
        self._latest = asyncio.create_task(self._ask(self._first_wait))

    async def has_results(self) -> bool:
        """Whether what is indexed by now has results that are worth giving without the web's."""
        if self._latest.done() and self._latest.result()[1] == "timeout":
            self._latest = asyncio.create_task(self._ask(time.monotonic()))
        matches, _ = await asyncio.shield(self._latest)
        # The configured docs are searched for every query, and a section matches by any one word.
        return any(self.name == PACKAGE or is_on_topic(hit, self._question) for hit in matches.hits)

    async def findings(self, web_answered: bool, web_has_hits: bool) -> LocalFindings:
        """The results, once the web search has ended. Indexing is waited for only if the web gave no answer."""
        now = time.monotonic()
        wait_until = max(now, self._first_wait) if web_answered else self._last_wait
        matches: Matches | None = None
        status: Status = "timeout"
        # A slow look-up is given up only for results that are waiting.
        give_up = min(wait_until + _LOOK_UP_SECONDS, self._deadline.at) if web_has_hits else self._deadline.at
        try:
            async with asyncio.timeout(give_up - now):
                matches, status = await self._latest
                if status == "timeout" and not matches.is_enough and wait_until > self._first_wait:
                    matches, status = await self._ask(wait_until)
        except TimeoutError:
            matches = matches or Matches(
                [], [f"The search of the local {self.name} did not end in time. Try again."], False
            )
        if matches.hits:
            status = "ok"
        notes = [self._masker.known(note) for note in matches.notes]
        opening = [self._masker.known(line) for line in matches.opening]
        if self._is_alone and not matches.searched:
            raise UsageError(" ".join(opening + notes))
        attempt = Attempt(self.name, status, self._deadline.elapsed_ms(), detail=" ".join(notes).removesuffix("."))
        hits: list[Hit] = [replace(hit.masked(self._masker.known), provider=self.name) for hit in matches.hits]
        return LocalFindings(hits, notes, attempt, opening)

    def cancel(self) -> None:
        self._latest.cancel()

    async def _ask(self, wait_until: float) -> tuple[Matches, Status]:
        try:
            matches = await asyncio.to_thread(self._search, max(0, wait_until - time.monotonic()))
        except Exception as error:
            cause = str(error) if isinstance(error, WebseekError) else f"The cause was a {type(error).__name__}."
            return Matches([], [f"The local {self.name} could not be searched. {cause}"], True), "unavailable"
        if not matches.searched:
            return matches, "unavailable"
        return matches, "empty" if matches.complete else "timeout"


def _names_versions(plan: Plan) -> bool:
    return not all(isinstance(each, Package) for each in plan.packages)


def start(plan: Plan, resources: Resources, deadline: Deadline, on_index: Progress | None) -> list[LocalSearch]:
    """Start the local searches that the plan asks for."""
    config = resources.config
    masker, storage = config.masker, user_storage(config)
    text, count = plan.query.text, plan.query.count
    searches: dict[str, Callable[[float], Matches]] = {}
    if plan.packages:
        from webseek.corpora.packages.search import search_packages

        search = partial(search_packages, masker=masker, is_patient=plan.is_patient)
        installed = [each for each in plan.packages if isinstance(each, Package)]
        searches[PACKAGE] = partial(search, text, installed, storage, count, on_index)
        if _names_versions(plan):
            from webseek.engine.search.versions import VersionSearch

            def search_resolved(packages: Sequence[Package], wait: float) -> Matches:
                return search(text, packages, storage, count, on_index, wait)

            searches[PACKAGE] = VersionSearch(plan, resources, storage, search_resolved)
    if plan.docs:
        searches[DOCS] = partial(search_docs, plan.query, plan.docs, plan.domains, config, on_index, time.time())
    return [LocalSearch(name, search, masker, deadline, plan) for name, search in searches.items()]
