"""The engine: what every surface calls to search, to read, and to look at the shared state."""

import asyncio
import logging
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import TypeVar, get_args

from msgspec.structs import replace

from webseek.config.load import Config
from webseek.core.deadline import Deadline
from webseek.core.model import FailureKind, Outcome, Page, Query, ReadRequest
from webseek.core.reply_limit import UNLIMITED, ReplyLimit
from webseek.engine.render import render
from webseek.engine.resources import Resources
from webseek.engine.search import cache
from webseek.engine.search.chain import Chain
from webseek.engine.search.plan import Plan, make_plan
from webseek.engine.search.run import OnIndex, Search
from webseek.engine.state.ledger import Ledger
from webseek.engine.status import reports
from webseek.store import Store
from webseek.store.backends import open_store
from webseek.store.resilient import SharedState

T = TypeVar("T")

log = logging.getLogger("webseek")


class Engine:
    """Runs searches and reads for one configuration, on one event loop."""

    def __init__(
        self, config: Config, chain: Chain | None = None, store: Store | None = None, ledger: Ledger | None = None
    ) -> None:
        """A `ledger` that is passed in belongs to the caller, and stays open when this engine closes."""
        self.config = config
        self.chain = chain or Chain(config)
        self.warning = ""  # why these settings are not the ones on disk
        self._owns_store = ledger is None
        ledger = ledger or Ledger(SharedState(store or open_store(config.settings.store)))
        self.resources = Resources(config, self.chain, ledger)
        self.state = self.resources.state
        self.network = self.resources.network

    def warm_up(self) -> None:
        """Load the first provider, the HTTP stack and the reader ahead of a call. Nothing is sent."""
        import_module("webseek.engine.read.several")
        _ = self.network.tls
        for provider in self.chain.providers[:1]:
            if provider.url:
                self.network.pool(provider.url)

    async def search(self, query: Query, on_index: OnIndex | None = None, began: float | None = None) -> Outcome:
        """The outcome, with `error` set if every provider failed. A bad query, bad settings or LimitReached raise.

        The deadline counts from `began`, on the monotonic clock, where the call had to wait before it got here.
        """
        return await self.run_plan(make_plan(query, self.config, self.chain), on_index, began)

    async def run_plan(self, plan: Plan, on_index: OnIndex | None = None, began: float | None = None) -> Outcome:
        """Run a search that has already been planned. See `search`."""
        outcome = await Search(plan, self.resources, Deadline(plan.timeout, began or time.monotonic())).run(on_index)
        caller = plan.query.caller
        if self.warning and caller.trusted and not caller.user:  # it names files, so it is for their owner
            outcome = replace(outcome, notes=[self.warning, *outcome.notes])
        for each in outcome.attempts:
            if each.status in get_args(FailureKind) and each.provider in self.chain.built:
                log.info(f"{each.provider} failed: {each.detail}.")
        if self.config.settings.debug:
            _print_attempts(outcome)
        return outcome

    def render(self, outcome: Outcome, tokens: int | None = None) -> str:
        """The text that a model gets, for a query that asked for `tokens`."""
        return render(outcome, self.config.settings.reply_tokens(tokens))

    async def read(self, request: ReadRequest, began: float | None = None) -> Page:
        """The page, or the part of it that was asked for. Raises ReadError or LimitReached."""
        return (await self.read_all([request], began))[0]

    async def read_all(
        self, requests: Sequence[ReadRequest], began: float | None = None, limit: ReplyLimit = UNLIMITED
    ) -> list[Page]:
        """The pages, read at once within one budget. Of several, one that fails carries its error."""
        from webseek.engine.read.run import READ_SECONDS
        from webseek.engine.read.several import read_all

        self.config.require_enabled()
        seconds = min(READ_SECONDS, self.config.settings.timeout or READ_SECONDS)
        return await read_all(requests, self.resources, Deadline(seconds, began or time.monotonic()), limit)

    async def provider_reports(self, or_memory: bool = False) -> list[reports.ProviderReport]:
        """Each provider's health and usage. If the store fails: StoreError, or `or_memory` this process's own."""
        return await self._with_store(partial(reports.provider_reports, self.config, self.chain), or_memory)

    async def reader_reports(self, or_memory: bool = False) -> list[reports.ProviderReport]:
        return await self._with_store(partial(reports.reader_reports, self.config, self.chain), or_memory)

    async def user_usage(self, names: list[str], or_memory: bool = False) -> dict[str, reports.Usage]:
        return await self._with_store(partial(reports.user_usage, names), or_memory)

    async def history(self) -> list[cache.HistoryEntry]:
        return await self.state.call_or_memory(cache.history)

    async def clear_cache(self) -> int:
        """Forget cached results and delete the unpinned indexes. Returns how many results went."""
        from webseek.corpora.storage import user_storage

        await asyncio.to_thread(user_storage(self.config).clear)
        return await self.state.clear()

    async def aclose(self) -> None:
        await asyncio.gather(*(provider.aclose() for provider in self.chain.built.values()), return_exceptions=True)
        await self.resources.aclose()
        if self._owns_store:
            self.state.close()

    async def _with_store(self, work: Callable[[Store], T], or_memory: bool) -> T:
        return await (self.state.call_or_memory(work) if or_memory else self.state.call(work))


def _print_attempts(outcome: Outcome) -> None:
    for each in outcome.attempts:
        line = f"+{each.start_ms} ms {each.provider}: {each.status} after {each.ms} ms {each.detail}"
        print(f"webseek: {line.rstrip()}", file=sys.stderr)
    if outcome.cached:
        print("webseek: answered from the cache", file=sys.stderr)
