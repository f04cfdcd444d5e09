"""One call in a process that then exits. A cache hit is answered before asyncio or the HTTP client is loaded."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, TypeVar

from webseek.config.load import Config
from webseek.core.model import Outcome, Page, Query, ReadRequest
from webseek.engine.render import render
from webseek.engine.search import cache
from webseek.engine.search.chain import Chain
from webseek.engine.search.plan import Plan, make_plan
from webseek.store import Batch, Store, StoreError
from webseek.store.backends import open_store

if TYPE_CHECKING:
    from webseek.engine.engine import Engine
    from webseek.engine.search.run import OnIndex

T = TypeVar("T")


def search_once(query: Query, config: Config, on_index: OnIndex | None = None) -> Outcome:
    """Run one search. A cache hit in the local store starts no engine."""
    chain = Chain(config)
    plan = make_plan(query, config, chain)
    with closing(open_store(config.settings.store)) as store:
        has_more_sources = plan.has_local_sources or plan.sites.direct or plan.sites.by_results
        needs_engine = has_more_sources or query.caller.user or store.remote or config.settings.debug
        if plan.cache_key and not needs_engine and (outcome := _from_cache(store, plan)):
            return outcome
        return with_engine(lambda engine: engine.run_plan(plan, on_index), config, chain, store)


def render_once(outcome: Outcome, tokens: int | None, config: Config) -> str:
    """As `Engine.render`, for a process that may have no engine."""
    return render(outcome, config.settings.reply_tokens(tokens))


def read_once(request: ReadRequest, config: Config) -> Page:
    return with_engine(lambda engine: engine.read(request), config)


def with_engine(
    work: Callable[[Engine], Awaitable[T]], config: Config, chain: Chain | None = None, store: Store | None = None
) -> T:
    """Run `work` on a new engine and event loop, and close both."""
    from webseek.engine.engine import Engine
    from webseek.system import loop

    async def main() -> T:
        engine = Engine(config, chain, store)
        try:
            return await work(engine)
        finally:
            await engine.aclose()

    return loop.run(main())


def _from_cache(store: Store, plan: Plan) -> Outcome | None:
    """The cached outcome, if there is one. It is added to the history."""
    outcome = None
    with suppress(StoreError):
        if web := cache.decode(store.transact(Batch(lookup=cache.lookup(plan))).cached):
            outcome = cache.outcome_of(plan, web, list(plan.unusable), cached=True)
            store.transact(Batch(history=cache.history_entry(plan, outcome)))
    return outcome
