"""One search in a process that then exits. A cache hit is answered before asyncio or the HTTP client is loaded."""

from collections.abc import Callable
from contextlib import closing, suppress

from webseek.config.load import Config
from webseek.engine import cache
from webseek.engine.plan import Plan, make_plan
from webseek.engine.roster import Roster
from webseek.model import Outcome, Query
from webseek.store import Store, StoreError, open_store


def search_once(query: Query, config: Config, on_index: Callable[[int, int], None] | None = None) -> Outcome:
    roster = Roster(config)
    plan = make_plan(query, config, roster)
    with closing(open_store(config.settings.store)) as store:
        simple = not (plan.docs or store.remote or config.settings.debug)
        if simple and (outcome := _cached(store, plan)):
            return outcome

        from webseek import loop
        from webseek.engine.core import Engine

        async def search() -> Outcome:
            engine = Engine(config, roster, store)
            try:
                return await engine.carry_out(plan, on_index)
            finally:
                await engine.aclose()

        return loop.run(search())


def _cached(store: Store, plan: Plan) -> Outcome | None:
    outcome = None
    with suppress(StoreError):
        if findings := cache.look_up(store, plan):
            outcome = cache.outcome_of(plan, findings, list(plan.unusable), cached=True)
            if plan.history:
                cache.remember(store, plan, outcome)
    return outcome
