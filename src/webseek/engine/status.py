"""What `providers`, `usage`, `doctor` and the dashboard say about each provider and token."""

import time

from msgspec import Struct

from webseek.config.load import Config
from webseek.engine import explain, records
from webseek.engine.chain import Chain
from webseek.engine.health import Health
from webseek.providers.base import Provider
from webseek.store import Batch, Patch, Record, Store

_DAYS_SHOWN = 31


class ProviderReport(Struct, frozen=True):
    name: str
    type: str
    in_chain: bool
    recipient: str  # who sees the queries
    keyless: bool
    paid: bool
    key_env: str | None
    key_set: bool
    problem: str | None  # why it cannot be asked at all
    resting_seconds: int
    rest_cause: str | None
    latency_ms: int  # usual: declared at first, then learned
    timings_ms: list[int]  # the latest replies, oldest first
    rate: float | None
    month: str
    used: int | None  # None: the count was lost
    monthly_limit: int | None
    statuses: dict[str, int]  # this month
    days: dict[str, int]


class Usage(Struct, frozen=True):
    """One token's calls."""

    month: str
    used: int
    last_at: float | None


def provider_reports(config: Config, chain: Chain, store: Store) -> list[ProviderReport]:
    """The chain in order, then the providers that have a table but are not in it."""
    return [_report(provider, config, chain, store) for provider in chain.configured]


def user_usage(names: list[str], store: Store) -> dict[str, Usage]:
    def read() -> list[Record]:
        return list(store.transact(Batch(read=[records.token(name) for name in names])).records.values())

    for name, record in zip(names, read(), strict=True):
        if not record:
            records.open_token(store, name)
    month = records.this_month()
    return {
        name: Usage(month, each.get(month, 0), each.get("last_at")) for name, each in zip(names, read(), strict=True)
    }


def resume_counting(chain: Chain, store: Store) -> None:
    """After damage, take the counts that are left for the month's."""
    provider_records = [records.usage(provider) for provider in chain.configured]
    store.transact(Batch(patches=[Patch(name, set={"damaged_at": 0}) for name in provider_records]))
    store.acknowledge_damage()


def _report(provider: Provider, config: Config, chain: Chain, store: Store) -> ProviderReport:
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
        records.open_source(store, provider)
        found = store.transact(Batch(read=names)).records
    stored_health, usage, last_tally, tally = found.values()
    health = Health.load(stored_health)
    lost = max(store.damaged_at() or 0, usage.get("damaged_at", 0)) >= began
    days = sorted((day, count) for day, count in (last_tally | tally).items() if day[0].isdigit())
    return ProviderReport(
        name=provider.name,
        type=chain.type_of(provider.name),
        in_chain=provider.name in chain.names,
        recipient=provider.recipient,
        keyless=provider.keyless,
        paid=provider.paid,
        key_env=config.keys.name(*provider.variables) or next(iter(provider.variables), None),
        key_set=bool(provider.key),
        problem=chain.problem(provider),
        resting_seconds=round(health.cooldown),
        rest_cause=explain.cause(provider, health.cause, health.detail) if health.cooldown else None,
        latency_ms=round(1000 * health.usual_latency(provider)),
        timings_ms=health.timings,
        rate=health.allowed_rate(provider),
        month=month,
        used=None if lost else max(0, usage.get(month, 0)),
        monthly_limit=provider.settings.monthly_limit,
        statuses={status: count for status, count in tally.items() if not status[0].isdigit()},
        days=dict(days[-_DAYS_SHOWN:]),
    )
