"""Searches kept in the store: cached results, and the history that the dashboard shows."""

import time

import msgspec
from msgspec import Struct

from webseek.core.model import Attempt, Hit, Outcome, Result
from webseek.engine.plan import Plan
from webseek.store import Store


class Findings(Struct, frozen=True):
    """The web's part of a search, with its passages already chosen."""

    hits: list[Hit] = []
    answer: str | None = None
    notes: list[str] = []
    may_mix: bool = True


class Past(Struct, frozen=True):
    """One entry of the history. It holds no results, which some providers' terms forbid keeping."""

    at: float
    query: str
    user: str
    results: int
    cached: bool
    failed: bool
    attempts: list[Attempt]


def look_up(store: Store, plan: Plan) -> Findings | None:
    stored = plan.cache_key and store.cached(plan.cache_key)
    try:
        return msgspec.json.decode(stored, type=Findings) if stored else None
    except (msgspec.DecodeError, ValueError, TypeError):
        return None


def keep(store: Store, key: str, findings: Findings, ttl: int) -> None:
    store.cache(key, msgspec.json.encode(findings), ttl)


def outcome_of(
    plan: Plan, findings: Findings, attempts: list[Attempt], cached: bool, error: str | None = None
) -> Outcome:
    results = [Result(hit.title, hit.url, hit.snippet, hit.published, hit.provider) for hit in findings.hits]
    return Outcome(plan.query.text, findings.answer, cached, error, results, attempts, plan.notes + findings.notes)


def remember(store: Store, plan: Plan, outcome: Outcome) -> None:
    failed = outcome.error is not None
    past = Past(
        time.time(), outcome.query, plan.query.user, len(outcome.results), outcome.cached, failed, outcome.attempts
    )
    store.remember(msgspec.json.encode(past))


def history(store: Store) -> list[Past]:
    entries = []
    for stored in store.history():
        try:
            entries.append(msgspec.json.decode(stored, type=Past))
        except (msgspec.DecodeError, ValueError, TypeError):
            continue
    return entries
