"""What `providers`, `usage`, `doctor` and the dashboard say about each provider."""

from msgspec import Struct

from webseek.config.load import Config
from webseek.engine import explain, health
from webseek.engine.chain import Roster
from webseek.providers.registry import DOCS
from webseek.store import Store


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


def provider_reports(config: Config, roster: Roster, store: Store) -> list[ProviderReport]:
    """The chain in order, then the providers that have a table but are not in it."""
    names = dict.fromkeys((*roster.names, *config.settings.providers))
    providers = [roster.get(name) for name in names if name != DOCS]
    records = health.read_all(store, providers)
    return [
        ProviderReport(
            name=provider.name,
            type=provider.settings.type or provider.name,
            in_chain=provider.name in roster.names,
            recipient=provider.recipient,
            keyless=provider.keyless,
            paid=provider.paid,
            key_env=config.keys.name(*provider.variables) or next(iter(provider.variables), None),
            key_set=bool(provider.key),
            problem=roster.problem(provider),
            resting_seconds=round(record.resting_for),
            rest_cause=explain.cause(provider, record.cause, record.detail) if record.resting_for else None,
            latency_ms=round(1000 * record.usual(provider)),
            timings_ms=record.timings,
            rate=record.pace(provider),
            month=record.month,
            used=record.used if health.usage_is_known(store, record) else None,
            monthly_limit=provider.settings.monthly_limit,
            statuses=record.statuses,
            days=record.days,
        )
        for provider, record in zip(providers, records.values(), strict=True)
    ]
