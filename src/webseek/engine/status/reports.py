"""The data that `providers`, `usage`, `doctor` and the dashboard show about each provider, reader and client."""

import time
from collections.abc import Container
from statistics import median

from msgspec import Struct

from webseek.config.load import Config
from webseek.core.model import Query
from webseek.engine.search.chain import Chain
from webseek.engine.state import records
from webseek.engine.state.health import Health
from webseek.engine.status import explain, verdict
from webseek.engine.status.verdict import State
from webseek.providers.base import Provider
from webseek.providers.source import Source
from webseek.store import Batch, Patch, Store

_DAYS_SHOWN = 31
_ANSWERS = ("ok", "empty")
_NO_VERDICT = ("cancelled", "skipped")
_DOWN: tuple[State, ...] = ("needs_setup", "held_back", "resting")


class ProviderReport(Struct, frozen=True):
    """A provider's or a reader's health and usage. `verdict`, `cause` and `fix` describe its `state`."""

    name: str
    type: str
    in_chain: bool
    asked: bool  # a plain search or read may come to it
    state: State
    verdict: str
    cause: str
    fix: str
    recipient: str  # who sees the queries
    keyless: bool
    paid: bool
    key_env: str | None
    key_set: bool
    problem: str | None  # why it cannot be asked at all
    resting_seconds: int
    rest_cause: str | None
    latency_ms: int  # the median of `timings_ms`; with none, what is expected of it
    timings_ms: list[int]  # the latest replies, oldest first
    rate: float | None
    month: str
    used: int | None  # None: the count was lost
    monthly_limit: int | None
    statuses: dict[str, int]  # this month
    answered: int
    failed: int
    days: dict[str, int]


class Summary(Struct, frozen=True):
    """Totals over all providers."""

    order: str
    asked: int
    ready: int
    untried: int
    used: int
    answered: int
    failed: int
    latency_ms: int | None


class Usage(Struct, frozen=True):
    """One client's calls in a month."""

    month: str
    used: int
    last_at: float | None


def provider_reports(config: Config, chain: Chain, store: Store) -> list[ProviderReport]:
    """The chain in order, then the providers that have a table but are not in it."""
    asked = chain.for_query(Query(""))
    return [_report(each, each in asked, chain.problem(each), config, chain, store) for each in chain.configured]


def reader_reports(config: Config, chain: Chain, store: Store) -> list[ProviderReport]:
    """A report for each reader. It shares its counts with the provider of the same name and key."""
    from webseek.providers.readers.registry import all_readers

    readers = [reader for reader in all_readers(config).values() if reader.metered]
    # A site's own API learns no more than the site would, so `keyless = false` does not bind it.
    return [
        _report(each, True, chain.problem(each) if each.hosted else each.problem(), config, chain, store)
        for each in readers
    ]


def summary(config: Config, reports: list[ProviderReport]) -> Summary:
    asked = [each for each in reports if each.asked]
    timings = [ms for each in reports for ms in each.timings_ms]
    in_chain = sum(each.in_chain for each in reports)
    return Summary(
        order=_order(asked, in_chain) if config.settings.enabled else "Search is switched off, so nobody is asked.",
        asked=len(asked),
        ready=sum(each.state == "ready" for each in asked),
        untried=sum(each.state == "untried" for each in asked),
        used=sum(each.used or 0 for each in reports),
        answered=sum(each.answered for each in reports),
        failed=sum(each.failed for each in reports),
        latency_ms=round(median(timings)) if timings else None,
    )


def _order(asked: list[ProviderReport], in_chain: int) -> str:
    """A sentence on which provider the next search asks first."""
    usable = [each for each in asked if each.state not in ("needs_setup", "held_back")]
    if not usable:
        return "No provider can be asked."
    first = next((each for each in usable if each.state != "resting"), None)
    if first is None:
        why = "`fallback` is off and the first is resting" if len(asked) < in_chain else "each is held back or resting"
        return f"Nobody is ready to be asked: {why}. One that is resting is tried only as a last resort."
    if len(asked) < in_chain:
        return f"Only {usable[0].name} is asked, since `fallback` is off."
    if len(usable) == 1:
        return f"Only {usable[0].name} is asked."
    return f"The next search starts with {first.name}, and goes on if that fails, finds nothing or is slow."


def outage(reports: list[ProviderReport], states: Container[State] = _DOWN) -> str | None:
    """Each cause and fix, if every provider that a search may come to is in one of `states`."""
    asked = [each for each in reports if each.asked]
    if not asked or any(each.state not in states for each in asked):
        return None
    causes = (f"{each.name}: {each.cause}. {each.fix}".strip() for each in asked)
    return f"No web provider can answer now. {' '.join(causes)}"


def user_usage(names: list[str], store: Store) -> dict[str, Usage]:
    month = records.this_month()
    found = store.transact(Batch(read=[records.client(name) for name in names])).records.values()
    return {
        name: Usage(month, each.get(month, 0), each.get("last_at")) for name, each in zip(names, found, strict=True)
    }


def resume_counting(chain: Chain, store: Store) -> None:
    """Accept the counts that survived damage to the store as this month's."""
    provider_records = [records.usage(provider) for provider in chain.configured]
    store.transact(Batch(patches=[Patch(name, set={"damaged_at": 0}) for name in provider_records]))
    store.acknowledge_damage()


def _report(
    provider: Source, asked: bool, problem: str | None, config: Config, chain: Chain, store: Store
) -> ProviderReport:
    month = records.this_month()
    began = records.month_began(month)
    last_month = time.strftime("%Y-%m", time.gmtime(began - 1))
    names = [
        records.health(provider),
        records.usage(provider),
        *(records.tally(provider, m) for m in (last_month, month)),
    ]
    found = store.transact(Batch(read=names)).records
    if "session" not in found[names[0]]:
        records.create(store, provider)
        found = store.transact(Batch(read=names)).records
    stored_health, usage, last_tally, tally = found.values()
    health = Health.load(stored_health)
    lost = max(store.damaged_at() or 0, usage.get("damaged_at", 0)) >= began
    days = sorted((day, count) for day, count in (last_tally | tally).items() if day[0].isdigit())
    used = None if lost else max(0, usage.get(month, 0))
    statuses = {status: count for status, count in tally.items() if not status[0].isdigit()}
    in_chain = isinstance(provider, Provider) and provider.name in chain.names
    if isinstance(provider, Provider):
        timings, status = health.timings, verdict.of_provider(provider, health, has_found="ok" in statuses)
    else:
        timings, status = health.read_timings, verdict.of_reader(provider, health)
    unusable = verdict.unusable(provider, problem, used)
    status = (unusable or status) if asked else verdict.not_asked(status, unusable, in_chain)
    return ProviderReport(
        name=provider.name,
        type=chain.type_of(provider.name),
        in_chain=in_chain,
        asked=asked,
        state=status.state,
        verdict=status.words,
        cause=status.cause,
        fix=status.fix,
        recipient=provider.recipient,
        keyless=provider.keyless,
        paid=provider.paid,
        key_env=config.keys.name(*provider.variables) or next(iter(provider.variables), None),
        key_set=bool(provider.key),
        problem=problem,
        resting_seconds=round(health.cooldown),
        rest_cause=explain.cause(provider, health.cause, health.detail) if health.cooldown else None,
        latency_ms=round(median(timings) if timings else 1000 * provider.latency),
        timings_ms=timings,
        rate=health.allowed_rate(provider),
        month=month,
        used=used,
        monthly_limit=provider.settings.monthly_limit,
        statuses=statuses,
        answered=sum(statuses.get(status, 0) for status in _ANSWERS),
        failed=sum(count for status, count in statuses.items() if status not in _ANSWERS + _NO_VERDICT),
        days=dict(days[-_DAYS_SHOWN:]),
    )
