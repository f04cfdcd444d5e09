"""Searches kept in the store: cached results, and the history that the dashboard shows."""

import time

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from webseek.core.limits import MIB
from webseek.core.model import Attempt, Hit, Outcome, PageRead, Result
from webseek.engine.search.plan import Plan
from webseek.store import CacheEntry, Lookup, Namespace, Store

SEARCHES = Namespace("searches", budget=32 * MIB)


class WebResults(Struct, frozen=True):
    """The web's part of a search, with its passages already chosen."""

    hits: list[Hit] = []
    answer: str | None = None
    notes: list[str] = []
    may_mix: bool = True


class HistoryEntry(Struct, frozen=True):
    """One search in the history. It holds no results, which some providers' terms forbid keeping."""

    at: float
    query: str
    user: str
    results: int
    cached: bool
    failed: bool
    attempts: list[Attempt]
    pages: list[PageRead] = []  # without their addresses
    ms: int | None = None  # the whole search


def lookup(plan: Plan) -> Lookup | None:
    return Lookup(SEARCHES, plan.cache_key, plan.cache_ttl) if plan.cache_key else None


def decode(stored: bytes | None) -> WebResults | None:
    try:
        return msgspec.json.decode(stored, type=WebResults) if stored else None
    except (msgspec.DecodeError, ValueError, TypeError):
        return None


def entry(plan: Plan, web: WebResults) -> CacheEntry | None:
    return CacheEntry(SEARCHES, plan.cache_key, msgspec.json.encode(web), plan.cache_ttl) if plan.cache_key else None


def outcome_of(plan: Plan, web: WebResults, attempts: list[Attempt], cached: bool, error: str | None = None) -> Outcome:
    results = [Result(hit.title, hit.url, hit.snippet, hit.published, hit.provider, hit.package) for hit in web.hits]
    notes = list(dict.fromkeys(plan.notes + web.notes))
    return Outcome(plan.typed, web.answer, cached, error, results, attempts, notes)


def history_entry(plan: Plan, outcome: Outcome, ms: int | None = None) -> bytes | None:
    if not plan.history:
        return None
    past = HistoryEntry(
        at=time.time(),
        query=outcome.query,
        user=plan.query.caller.user,
        results=len(outcome.results),
        cached=outcome.cached,
        failed=outcome.error is not None,
        attempts=outcome.attempts,
        pages=[_without_address(page) for page in outcome.pages],
        ms=ms,
    )
    return msgspec.json.encode(past)


def _without_address(page: PageRead) -> PageRead:
    """`page` without its URL, or the readers' messages, which may name it too."""
    return replace(page, url="", failed_readers=[replace(each, detail="") for each in page.failed_readers])


def history(store: Store) -> list[HistoryEntry]:
    entries = []
    for stored in store.history():
        try:
            entries.append(msgspec.json.decode(stored, type=HistoryEntry))
        except (msgspec.DecodeError, ValueError, TypeError):
            continue
    return entries
