"""Searches of this machine's docs and packages. They run beside the web's, and never hold it back or fail it."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from webseek.core.errors import UsageError, WebseekError
from webseek.core.masking import Masker
from webseek.core.model import Attempt, Hit, Status
from webseek.corpora.search import Found, Progress, search_folders
from webseek.engine.search.packages import PACKAGE
from webseek.engine.search.plan import Plan
from webseek.providers.registry import DOCS
from webseek.retrieval.hits import SectionHit
from webseek.system import paths

# How long after the search began the web's results may be kept waiting for a first index.
_INDEX_SECONDS = {DOCS: 1.5, PACKAGE: 3.5}
_LOOK_UP_SECONDS = 1.5  # for searching what is indexed by then


class LocalFindings(NamedTuple):
    hits: list[Hit]
    notes: list[str]
    attempt: Attempt

    @property
    def failed(self) -> bool:
        return self.attempt.status not in ("ok", "empty")


class LocalSearch:
    """It starts at once. `search` blocks, and takes the seconds that it may wait for an index."""

    def __init__(self, name: str, search: Callable[[float], Found], masker: Masker, began: float, plan: Plan) -> None:
        deadline = began + plan.timeout
        self.name = name
        self._is_alone = not (plan.providers or (plan.docs and plan.packages))
        self._search = search
        self._masker = masker
        self._began = began
        # Waiting for an index ends early enough to search it.
        self._deadline, self._last_wait = deadline, deadline - min(_LOOK_UP_SECONDS, (deadline - began) / 4)
        self._first_wait = min(began + _INDEX_SECONDS[name], self._last_wait)
        self._first = asyncio.create_task(self._ask(self._first_wait))

    async def findings(self, web_answered: bool) -> LocalFindings:
        """Call it when the web's part has ended. Only without an answer from there is an index waited for."""
        now = time.monotonic()
        wait_until = max(now, self._first_wait) if web_answered else self._last_wait
        found: Found | None = None
        status: Status = "timeout"
        try:
            async with asyncio.timeout(min(wait_until + _LOOK_UP_SECONDS, self._deadline) - now):
                found, status = await self._first
                if status == "timeout" and wait_until > self._first_wait:
                    found, status = await self._ask(wait_until)
        except TimeoutError:
            found = found or Found([], [f"The search of the local {self.name} did not end in time. Try again."], False)
        if found.hits:
            status = "ok"
        notes = [self._masker.known(note) for note in found.notes]
        if self._is_alone and not found.searched:
            raise UsageError(" ".join(notes))
        ms = round(1000 * (time.monotonic() - self._began))
        attempt = Attempt(self.name, status, ms, detail=" ".join(notes).removesuffix("."))
        return LocalFindings([self._masked(hit) for hit in found.hits], notes, attempt)

    def cancel(self) -> None:
        self._first.cancel()

    async def _ask(self, wait_until: float) -> tuple[Found, Status]:
        try:
            found = await asyncio.to_thread(self._search, max(0, wait_until - time.monotonic()))
        except Exception as error:
            cause = str(error) if isinstance(error, WebseekError) else f"The cause was a {type(error).__name__}."
            return Found([], [f"The local {self.name} could not be searched. {cause}"], True), "unavailable"
        if not found.searched:
            return found, "unavailable"
        return found, "empty" if found.complete else "timeout"

    def _masked(self, hit: Hit) -> Hit:
        mask = self._masker.known
        if isinstance(hit, SectionHit):
            return replace(hit.masked(mask), provider=self.name)
        texts = {"url": hit.url, "title": hit.title, "snippet": hit.snippet, "text": hit.text}
        return replace(hit, provider=self.name, **{field: mask(text) for field, text in texts.items()})


def start(plan: Plan, masker: Masker, began: float, on_index: Progress | None) -> list[LocalSearch]:
    text, count = plan.query.text, plan.query.count
    searches = {}
    if plan.packages:
        from webseek.corpora.packages.search import search_packages

        searches[PACKAGE] = partial(search_packages, text, plan.packages, count, on_index, masker=masker)
    if plan.docs:
        index_dir = paths.make_home() / "docs"
        searches[DOCS] = partial(search_folders, text, plan.docs, index_dir, count, on_index, masker=masker)
    return [LocalSearch(name, search, masker, began, plan) for name, search in searches.items()]
