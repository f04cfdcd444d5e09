"""One search in flight: the cache, then the web, named sites and local docs side by side, under one deadline."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from webseek.core.deadline import Deadline
from webseek.core.model import Outcome, PageRead
from webseek.engine.resources import Resources
from webseek.engine.search import cache, hits, passages
from webseek.engine.search.cache import WebResults
from webseek.engine.search.packages import PACKAGE
from webseek.engine.search.plan import Plan
from webseek.engine.search.race import HURRY_SECONDS, Race, order_providers
from webseek.engine.search.targets import SITE
from webseek.engine.state.pacing import Slot
from webseek.engine.status import explain
from webseek.providers.registry import DOCS
from webseek.store import Batch, CacheEntry, Patch
from webseek.store.resilient import STORE_TIMEOUT_SECONDS

if TYPE_CHECKING:
    from webseek.engine.search.local import LocalFindings, LocalSearch
    from webseek.engine.search.sites import SiteSearches

OnIndex = Callable[[int, int], None]  # files done and files in all, while local docs are indexed

_LAST_WRITE_SECONDS = 0.05
_POLL_SECONDS = 0.5  # between looks at the local results, while the web is late
_LAST_SITE_SECONDS = 0.3  # for ranking what a site has yielded, once the web is no longer waited for


class Search:
    """One search, from the cache lookup to the history entry."""

    def __init__(self, plan: Plan, resources: Resources, deadline: Deadline) -> None:
        self._plan = plan
        self._resources = resources
        self._deadline = deadline
        self._attempts = list(plan.unusable)
        self._pages: list[PageRead] = []
        self._cached = False
        # What the round trip after the providers will write.
        self._patches: list[Patch] = []
        self._entry: CacheEntry | None = None

    async def run(self, on_index: OnIndex | None) -> Outcome:
        if self._plan.sites.named and self._plan.providers:
            from webseek.engine.search.private import without_providers_if_private

            self._plan = await without_providers_if_private(self._plan, self._resources)
        plan = self._plan
        web, held = await self._begin()
        self._cached = web is not None
        race = Race(plan, self._resources, self._deadline, held) if plan.providers and web is None else None
        local_searches = self._start_local(on_index)
        sites = self._start_sites()
        may_hurry = bool(local_searches or sites) and not plan.is_patient
        watch = asyncio.create_task(self._watch(race, local_searches, sites)) if race and may_hurry else None
        try:
            if race:
                try:
                    await race.run()
                finally:
                    if watch:
                        watch.cancel()
                web = await self._web_results(race)
            web = web or WebResults()
            web_answered, abandoned = (race.answered, race.abandoned) if race else (self._cached, False)
            from_sites = await self._site_findings(sites, web, abandoned)
            is_due, has_results = web_answered or abandoned, bool(web.hits) or abandoned
            local = {each.name: await each.findings(is_due, has_results) for each in local_searches}
            local |= from_sites
        except BaseException:
            if sites is not None:
                sites.cancel()
            raise
        finally:
            for each in local_searches:
                each.cancel()
        outcome = await self._combine(web, race, local)
        outcome = replace(outcome, pages=self._pages)
        past = cache.history_entry(plan, outcome, self._deadline.elapsed_ms())
        await self._write(Batch(patches=self._patches, entry=self._entry, history=past))
        return outcome

    async def _begin(self) -> tuple[WebResults | None, Slot | None]:
        """The first round trip to the store. Returns the cached results, or perhaps the first provider's slot."""
        plan, ledger, user = self._plan, self._resources.ledger, self._plan.query.caller.user
        slot = None
        # Claiming ahead makes the batch a write. On SQLite that needs the lock, which a cache hit should not wait for.
        if (ledger.state.remote or user) and plan.providers and ledger.knows(plan.providers):
            leader = order_providers(plan, ledger)[0][0]
            slot = Slot(leader, ledger, user, self._store_timeout)
        batch = Batch(lookup=cache.lookup(plan), claim=slot.claim() if slot and not slot.has_queue else None)
        receipt = await ledger.begin(batch, plan.providers, user, self._resources.limit_of(user), self._store_timeout)
        if slot and receipt.claim and receipt.claim.status == "granted":
            slot.taken_at = receipt.claim.at
            return None, slot
        return cache.decode(receipt.cached), None

    async def _watch(self, race: Race, local_searches: list[LocalSearch], sites: SiteSearches | None) -> None:
        """Hurry the race once it is late, and local docs, a package or a site have results."""
        await asyncio.sleep(self._deadline.began + HURRY_SECONDS - time.monotonic())
        while not any([*[await each.has_results() for each in local_searches], sites and sites.has_results]):
            await asyncio.sleep(_POLL_SECONDS)
        race.hurry()

    async def _web_results(self, race: Race) -> WebResults:
        """The results of a race that has ended, with their pages read if that was requested."""
        plan = self._plan
        self._attempts += race.reports()
        self._patches = race.patches()
        if not (winners := race.winners[: plan.width]):
            empty = [each for each in race.started if each.status == "empty"]
            passed_on = [note for each in empty for note in each.provider_notes]
            passed_on += [note for each in empty for note in each.shortened]
            return WebResults(notes=hits.left_out([each.filtered for each in empty]) + passed_on)

        self._cached = all(each.cached for each in winners)
        terms = [each.provider.terms for each in winners]
        found = hits.fuse([each.filtered.hits for each in winners])[: plan.query.count]
        notes = [note for each in winners for note in each.shortened + each.dropped_filters + each.provider_notes]
        ttl, age_note = float(plan.cache_ttl), ""
        if plan.query.read:
            await self._write(Batch(patches=self._patches))  # reading takes seconds: tell other processes first
            self._patches = []
            unreadable = {each.provider.name for each in winners if not each.provider.terms.may_read_links}
            notes += [f"The terms of {name} forbid reading its links." for name in unreadable]
            found, page_notes, age_note, ttl, self._pages = await passages.read_pages(
                found, unreadable, plan, self._resources, self._deadline
            )
            notes += page_notes
        answer = next((each.answer for each in winners if each.answer), None)
        chosen, left_out = await passages.choose(plan, found, self._deadline)
        notes += left_out
        may_mix = all(each.may_mix for each in terms)
        results = WebResults(chosen, answer, [*notes, age_note] if age_note else notes, may_mix)
        if ttl >= 1 and all(each.may_cache for each in terms):
            stored = replace(results, notes=[*notes, passages.reuse_note()]) if self._pages else results
            entry = cache.entry(plan, stored)
            self._entry = entry and replace(entry, ttl=int(min(ttl, entry.ttl)))
        return results

    def _start_local(self, on_index: OnIndex | None) -> list[LocalSearch]:
        if not (self._plan.docs or self._plan.packages):
            return []
        from webseek.engine.search import local

        return local.start(self._plan, self._resources, self._deadline, on_index)

    def _start_sites(self) -> SiteSearches | None:
        if not (self._plan.sites.direct or self._plan.sites.by_results):
            return None
        from webseek.engine.search.sites import searches_for

        return searches_for(self._plan, self._resources, self._deadline)

    async def _site_findings(
        self, sites: SiteSearches | None, web: WebResults, abandoned: bool
    ) -> dict[str, LocalFindings]:
        """The sites' results. The web's wait for them only briefly, and not at all if they may not be mixed."""
        if sites is None:
            return {}
        from webseek.engine.search.sites import WAIT_SECONDS, named_by

        if not web.may_mix:
            sites.cancel()
            return {}
        sites.start(named_by(web.hits, self._plan, self._resources))
        seconds = _LAST_SITE_SECONDS if abandoned else WAIT_SECONDS if web.hits else None
        return {SITE: await sites.findings(seconds)} if sites else {}

    async def _combine(self, web: WebResults, race: Race | None, local: dict[str, LocalFindings]) -> Outcome:
        """Merge the web and local results, and explain what failed."""
        plan, found, error = self._plan, web.hits, None
        web_answered, offline = (race.answered, race.offline) if race else (self._cached, False)
        docs, packages = (local[name].hits if name in local else [] for name in (DOCS, PACKAGE))
        if sections := local[SITE].hits if SITE in local else []:
            found = hits.with_sites(found, sections, plan.query.count)
        if docs and web.may_mix:
            found = hits.with_docs(found, docs, plan.query.count)
        if packages:
            found = hits.with_packages(found, packages, plan.query.count)
        if found is not web.hits:
            found, _ = await passages.choose(plan, found, self._deadline)

        notes = web.notes + [note for each in local.values() for note in each.notes]
        if not found:
            notes += plan.sites.refusals
        if sections and plan.query.since:
            notes.append("A site's own pages have no dates, so these results may be older.")
        opening = local[PACKAGE].opening if PACKAGE in local else ()
        attempts = self._attempts + [each.attempt for each in local.values()]
        causes = explain.causes(self._attempts)
        source = "the site itself" if sections else "local docs"
        if found and race and race.abandoned:
            notes.append(
                f"Web results are missing: they were late, so these are from {source} only. {causes} "
                "Search again later if you need the web's."
            )
        elif web_answered:
            if causes and not found:
                notes.append(f"Not every provider could be asked. {causes}")
        elif found:
            if self._attempts:
                what = "The web is unreachable" if offline else "Web search failed"
                notes.append(f"{what}, so these results are from {source} only. {causes}")
        elif self._attempts or any(each.failed for each in local.values()):
            # A failed search shows only its error, so that must also say why nothing local could serve.
            failure = explain.failure(self._attempts, offline) if self._attempts else "Nothing was found."
            error = " ".join(dict.fromkeys([failure, *opening, *plan.notes, *notes]))
        outcome = cache.outcome_of(plan, replace(web, hits=found, notes=notes), attempts, self._cached, error)
        return replace(outcome, notes=[*opening, *outcome.notes])

    async def _write(self, batch: Batch) -> None:
        if batch.patches or batch.entry or batch.history:
            await self._resources.state.transact_or_memory(batch, self._store_timeout)

    @property
    def _store_timeout(self) -> float:
        left = max(self._deadline.left(), _LAST_WRITE_SECONDS)
        return min(STORE_TIMEOUT_SECONDS, self._deadline.seconds / 4, left)
