"""One search in flight: the cache, then the web and the local docs side by side, under one deadline."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from webseek.core.model import Attempt, Hit, Outcome
from webseek.engine import cache, evidence, explain, hits
from webseek.engine.cache import Findings
from webseek.engine.pacing import Slot
from webseek.engine.plan import Plan
from webseek.engine.race import Race, line_up
from webseek.engine.resources import Resources
from webseek.providers.registry import DOCS
from webseek.store import Batch, Entry, Patch
from webseek.store.resilient import STORE_TIMEOUT_SECONDS
from webseek.system import paths

OnIndex = Callable[[int, int], None]  # files done and files in all, while local docs are indexed

_LAST_WRITE_SECONDS = 0.05


class Search:
    def __init__(self, plan: Plan, resources: Resources) -> None:
        self._plan = plan
        self._resources = resources
        self._began = time.monotonic()
        self._deadline = self._began + plan.timeout
        self._attempts = list(plan.unusable)
        self._cached = False
        # What the round trip after the providers will write.
        self._patches: list[Patch] = []
        self._entry: Entry | None = None

    async def run(self, on_index: OnIndex | None) -> Outcome:
        plan = self._plan
        web, held = await self._begin()
        self._cached = web is not None
        race = Race(plan, self._resources, self._began, held) if plan.providers and web is None else None
        local = asyncio.create_task(self._search_docs(on_index)) if plan.docs else None
        try:
            web = await self._search_web(race) if race else web or Findings()
            docs, docs_attempt = await local if local else ([], None)
        finally:
            if local:
                local.cancel()
        outcome = await self._combine(web, race, docs, docs_attempt)
        batch = Batch(patches=self._patches, entry=self._entry, history=cache.history_entry(plan, outcome))
        await self._write(batch)
        return outcome

    async def _begin(self) -> tuple[Findings | None, Slot | None]:
        """The round trip before the providers. Gives the cached findings, or else maybe the first provider's slot."""
        plan, ledger, user = self._plan, self._resources.ledger, self._plan.query.user
        slot = None
        if ledger.state.remote and plan.providers and ledger.knows(plan.providers):
            leader = line_up(plan, ledger)[0][0]
            slot = Slot(leader, ledger, user, self._store_timeout)
        batch = Batch(lookup=cache.lookup(plan), claim=slot.claim() if slot and not slot.has_queue else None)
        receipt = await ledger.begin(batch, plan.providers, user, self._resources.limit_of(user), self._store_timeout)
        if slot and receipt.claim and receipt.claim.status == "granted":
            slot.taken_at = receipt.claim.at
            return None, slot
        return cache.findings_in(receipt.cached), None

    async def _search_web(self, race: Race) -> Findings:
        plan = self._plan
        await race.run()
        self._attempts += race.reports()
        self._patches = race.patches()
        if not (winners := race.winners[: plan.width]):
            empty = [each for each in race.started if each.status == "empty"]
            passed_on = [note for each in empty for note in each.own_notes]
            return Findings(notes=explain.left_out([each.admitted for each in empty]) + passed_on)

        self._cached = all(each.cached for each in winners)
        terms = [each.provider.terms for each in winners]
        found = hits.fuse([each.admitted.hits for each in winners])[: plan.query.count]
        notes = [note for each in winners for note in each.notes + each.own_notes]
        if plan.query.read:
            await self._write(Batch(patches=self._patches))  # reading takes seconds, and others should know by then
            self._patches = []
            closed = {each.provider.name for each in winners if not each.provider.terms.may_read_links}
            notes += [f"The terms of {name} forbid reading its links." for name in closed]
            found = await evidence.read_pages(
                found, closed, plan, self._resources.config, self._resources.network, self._deadline
            )
        answer = next((each.answer for each in winners if each.answer), None)
        chosen = await evidence.choose(plan, found, self._deadline)
        findings = Findings(chosen, answer, notes, all(each.may_mix for each in terms))
        if all(each.may_cache for each in terms):
            self._entry = cache.entry(plan, findings)
        return findings

    async def _search_docs(self, on_index: OnIndex | None) -> tuple[list[Hit], Attempt]:
        from webseek.reading.docs.search import search_docs

        query, found = self._plan.query, None
        work = partial(search_docs, query.text, self._plan.docs, paths.make_home() / "docs", query.count, on_index)
        with suppress(TimeoutError):
            found = await asyncio.wait_for(asyncio.to_thread(work), self._deadline - time.monotonic())
        ms = round(1000 * (time.monotonic() - self._began))
        if found is None:
            return [], Attempt(DOCS, "timeout", ms, detail="still being indexed; the next search goes on from there")
        return [replace(hit, provider=DOCS) for hit in found], Attempt(DOCS, "ok" if found else "empty", ms)

    async def _combine(
        self, web: Findings, race: Race | None, docs: list[Hit], docs_attempt: Attempt | None
    ) -> Outcome:
        plan, findings, error = self._plan, web, None
        if docs and web.may_mix:
            mixed = hits.with_docs(web.hits, docs, plan.query.count)
            findings = replace(web, hits=await evidence.choose(plan, mixed, self._deadline))
        notes = list(web.notes)
        if docs_attempt:
            self._attempts.append(docs_attempt)
            if docs_attempt.detail and findings.hits:
                notes.append(f"Local docs: {docs_attempt.detail}.")
        web_failed = not race.answered if race else bool(plan.unusable) and not self._cached
        offline = bool(race and race.offline)
        if web_failed and docs:
            what = "The web is unreachable" if offline else "Web search failed"
            notes.append(f"{what}, so these results are from local docs only. {explain.causes(self._attempts)}")
        elif web_failed or (not (plan.providers or docs) and docs_attempt and docs_attempt.detail):
            error = explain.failure(self._attempts, offline)
        elif not findings.hits and (causes := explain.causes(self._attempts)):
            notes.append(f"Not every provider could be asked. {causes}")
        return cache.outcome_of(plan, replace(findings, notes=notes), self._attempts, self._cached, error)

    async def _write(self, batch: Batch) -> None:
        if batch.patches or batch.entry or batch.history:
            await self._resources.state.transact_or_memory(batch, self._store_timeout)

    @property
    def _store_timeout(self) -> float:
        left = max(self._deadline - time.monotonic(), _LAST_WRITE_SECONDS)
        return min(STORE_TIMEOUT_SECONDS, self._plan.timeout / 4, left)
