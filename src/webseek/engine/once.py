"""One call in a process that then exits. A cache hit is answered before asyncio or the HTTP client is loaded."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, TypeVar

from webseek.config.load import Config
from webseek.core.model import Outcome, Page, Query, Reading
from webseek.engine import cache
from webseek.engine.chain import Roster
from webseek.engine.plan import Plan, make_plan
from webseek.store import Store, StoreError, open_store

if TYPE_CHECKING:
    from webseek.engine.engine import Engine, OnIndex

T = TypeVar("T")


def search_once(query: Query, config: Config, on_index: OnIndex | None = None) -> Outcome:
    roster = Roster(config)
    plan = make_plan(query, config, roster)
    with closing(open_store(config.settings.store)) as store:
        simple = not (plan.docs or store.remote or config.settings.debug)
        if simple and (outcome := _cached(store, plan)):
            return outcome
        return with_engine(lambda engine: engine.carry_out(plan, on_index), config, roster, store)


def read_once(reading: Reading, config: Config) -> Page:
    return with_engine(lambda engine: engine.read(reading), config)


def with_engine(
    work: Callable[[Engine], Awaitable[T]], config: Config, roster: Roster | None = None, store: Store | None = None
) -> T:
    from webseek.engine.engine import Engine
    from webseek.system import loop

    async def main() -> T:
        engine = Engine(config, roster, store)
        try:
            return await work(engine)
        finally:
            await engine.aclose()

    return loop.run(main())


def _cached(store: Store, plan: Plan) -> Outcome | None:
    outcome = None
    with suppress(StoreError):
        if findings := cache.look_up(store, plan):
            outcome = cache.outcome_of(plan, findings, list(plan.unusable), cached=True)
            if plan.history:
                cache.remember(store, plan, outcome)
    return outcome
