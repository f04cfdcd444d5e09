"""The engine: everything between a checked query and its outcome, under one deadline."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from webseek.config.load import Config
from webseek.core.model import Attempt, Hit, Outcome, Page, Query, Reading
from webseek.engine import cache, evidence, explain, health, hits
from webseek.engine.attempt import Resources
from webseek.engine.cache import Findings
from webseek.engine.chain import Roster
from webseek.engine.plan import Plan, make_plan
from webseek.engine.race import Race
from webseek.providers.registry import DOCS
from webseek.store import Store, open_store
from webseek.store.resilient import PATIENCE_SECONDS, SharedState
from webseek.system import paths
from webseek.system.net import Network

T = TypeVar("T")
OnIndex = Callable[[int, int], None]  # files done and files in all, while local docs are indexed

_WAIT_WITH_DOCS_SECONDS = 4.0  # for the web, once local docs have answered
_LAST_WRITE_SECONDS = 0.05


class Engine:
    """Serves one configuration, on one event loop, for as many searches as are asked of it."""

    def __init__(self, config: Config, roster: Roster | None = None, store: Store | None = None) -> None:
        self.config = config
        self.roster = roster or Roster(config)
        self.state = SharedState(store or open_store(config.settings.store))
        self.network = Network(config.settings.proxy, config.settings.ca_file)
        self.resources = Resources(self.state, self.network, config.masker)

    def get_ready(self) -> None:
        """Load the first provider and its HTTP stack ahead of a search. Nothing is sent."""
        for name in self.roster.names[:1]:
            if name != DOCS and (url := self.roster.get(name).url):
                self.network.pool(url)

    async def search(self, query: Query, on_index: OnIndex | None = None) -> Outcome:
        """The outcome, with `error` set if every provider failed. A bad query or bad settings raise."""
        return await self.carry_out(make_plan(query, self.config, self.roster), on_index)

    async def carry_out(self, plan: Plan, on_index: OnIndex | None = None) -> Outcome:
        outcome = await _Search(self, plan).run(on_index)
        if self.config.settings.debug:
            for each in outcome.attempts:
                line = f"+{each.start_ms} ms {each.provider}: {each.status} after {each.ms} ms {each.detail}"
                print(f"webseek: {line.rstrip()}", file=sys.stderr)
            if outcome.cached:
                print("webseek: answered from the cache", file=sys.stderr)
        return outcome

    async def read(self, reading: Reading) -> Page:
        """The page, or the part of it that was asked for. Raises ReadError."""
        from webseek.engine.read import read

        self.config.require_enabled()
        return await read(reading, self.config, self.network)

    async def aclose(self) -> None:
        await asyncio.gather(*(provider.aclose() for provider in self.roster.built.values()), return_exceptions=True)
        await self.network.aclose()
        self.state.close()


class _Search:
    """One search in flight: the web and the local docs side by side."""

    def __init__(self, engine: Engine, plan: Plan) -> None:
        self._engine = engine
        self._plan = plan
        self._began = time.monotonic()
        self._deadline = self._began + plan.timeout
        self._attempts = list(plan.unusable)

    async def run(self, on_index: OnIndex | None) -> Outcome:
        plan = self._plan
        web = await self._stored(partial(cache.look_up, plan=plan)) if plan.cache_key else None
        cached, race = web is not None, None
        if not cached and plan.providers:
            known = await self._stored(partial(health.read_all, providers=plan.providers))
            race = Race(plan, known, self._engine.resources, self._began)
        local = asyncio.create_task(self._search_docs(race, on_index)) if plan.docs else None
        try:
            web = await self._search_web(race) if race else web or Findings()
            docs, docs_attempt = await local if local else ([], None)
        finally:
            if local:
                local.cancel()

        findings, error = web, None
        if docs and web.may_mix:
            mixed = hits.with_docs(web.hits, docs, plan.query.count)
            findings = replace(web, hits=await evidence.choose(plan, mixed, self._deadline))
        notes = list(web.notes)
        if docs_attempt:
            self._attempts.append(docs_attempt)
            if docs_attempt.detail and findings.hits:
                notes.append(f"Local docs: {docs_attempt.detail}.")
        web_failed = not race.answered if race else bool(plan.unusable) and not cached
        if web_failed and docs:
            what = "The web is unreachable" if race and race.offline else "Web search failed"
            notes.append(f"{what}, so these results are from local docs only. {explain.causes(self._attempts)}")
        elif web_failed or (not (plan.providers or docs) and docs_attempt and docs_attempt.detail):
            error = explain.failure(self._attempts, offline=bool(race and race.offline))
        elif not findings.hits and (causes := explain.causes(self._attempts)):
            notes.append(f"Not every provider could be asked. {causes}")
        outcome = cache.outcome_of(plan, replace(findings, notes=notes), self._attempts, cached, error)
        if plan.history:
            await self._stored(partial(cache.remember, plan=plan, outcome=outcome))
        return outcome

    async def _search_web(self, race: Race) -> Findings:
        plan, settings = self._plan, self._engine.config.settings
        await race.run()
        self._attempts += race.attempts()
        for each in race.tries:
            if each.asked is not None:
                await self._stored(partial(health.change, provider=each.provider, edit=each.record))
        if not (winners := race.winners[: plan.width]):
            removed = sum(each.removed for each in race.tries)
            return Findings(notes=[f"Domain rules removed all {removed} results."] if removed else [])

        terms = [each.provider.terms for each in winners]
        found = hits.fuse([each.hits for each in winners])[: plan.query.count]
        notes = [note for each in winners for note in each.notes]
        if plan.query.read:
            closed = {each.provider.name for each in winners if not each.provider.terms.may_read_links}
            notes += [f"The terms of {name} forbid reading its links." for name in closed]
            found = await evidence.read_pages(
                found, closed, plan, self._engine.config, self._engine.network, self._deadline
            )
        answer = next((each.answer for each in winners if each.answer), None)
        chosen = await evidence.choose(plan, found, self._deadline)
        findings = Findings(chosen, answer, notes, all(each.may_mix for each in terms))
        if plan.cache_key and all(each.may_cache for each in terms):
            await self._stored(partial(cache.keep, key=plan.cache_key, findings=findings, ttl=settings.cache_ttl))
        return findings

    async def _search_docs(self, race: Race | None, on_index: OnIndex | None) -> tuple[list[Hit], Attempt]:
        from webseek.reading.docs.search import search_docs

        query, found = self._plan.query, None
        work = partial(search_docs, query.text, self._plan.docs, paths.make_home() / "docs", query.count, on_index)
        with suppress(TimeoutError):
            found = await asyncio.wait_for(asyncio.to_thread(work), self._deadline - time.monotonic())
        ms = round(1000 * (time.monotonic() - self._began))
        if found is None:
            return [], Attempt(DOCS, "timeout", ms, detail="still being indexed; the next search goes on from there")
        if found and race:
            race.hurry(_WAIT_WITH_DOCS_SECONDS)
        return [replace(hit, provider=DOCS) for hit in found], Attempt(DOCS, "ok" if found else "empty", ms)

    async def _stored(self, call: Callable[[Store], T]) -> T:
        left = max(self._deadline - time.monotonic(), _LAST_WRITE_SECONDS)
        return await self._engine.state.somehow(call, min(PATIENCE_SECONDS, self._plan.timeout / 4, left))


class LiveEngine:
    def __init__(self) -> None:
        self._current: Engine | None = None
        self._users: Counter[Engine] = Counter()

    @asynccontextmanager
    async def use(self) -> AsyncIterator[Engine]:
        """The engine for the settings as they are now. One that has been replaced closes after its last search."""
        if self._current is None or self._current.config.stale:
            self._current = Engine(Config())
        engine = self._current
        self._users[engine] += 1
        try:
            yield engine
        finally:
            self._users[engine] -= 1
            for old in [each for each, users in self._users.items() if not users and each is not self._current]:
                if self._users.pop(old, None) is not None:
                    await asyncio.shield(old.aclose())

    async def aclose(self) -> None:
        self._current = None
        while self._users:
            await self._users.popitem()[0].aclose()
