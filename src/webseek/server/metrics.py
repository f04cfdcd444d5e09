"""Prometheus metrics. They come from the shared store, so they include hooks, CLIs and the other servers."""

from collections.abc import Iterable, Iterator
from functools import partial

from webseek.engine.status import provider_reports
from webseek.server import usage
from webseek.server.service import Service
from webseek.store import StoreError

MEDIA_TYPE = "text/plain; version=0.0.4"

Sample = tuple[dict[str, str], float | None]


async def exposition(service: Service, user: str) -> str:
    async with service.engine(user) as engine:
        try:
            reports = await engine.state.exactly(partial(provider_reports, engine.config, engine.roster))
            users = await engine.state.exactly(partial(usage.read_all, names=service.tokens.names))
            store_up = True
        except StoreError:
            reports, users, store_up = [], {}, False
    providers = [({"provider": report.name}, report) for report in reports]
    limits = {name: table.monthly_limit for name, table in engine.config.settings.users.items()}
    families: dict[tuple[str, str], Iterable[Sample]] = {
        ("store_up", "Whether the store answers."): [({}, store_up)],
        ("provider_requests_total", "Requests this month."): [(name, each.used) for name, each in providers],
        ("provider_attempts_total", "Attempts this month, by how they ended."): [
            (name | {"status": status}, count) for name, each in providers for status, count in each.statuses.items()
        ],
        ("provider_monthly_limit", "Requests allowed a month."): [
            (name, each.monthly_limit) for name, each in providers
        ],
        ("provider_latency_seconds", "The usual time to answer."): [
            (name, each.latency_ms / 1000) for name, each in providers
        ],
        ("provider_resting_seconds", "What is left of a cooldown."): [
            (name, each.resting_seconds) for name, each in providers
        ],
        ("user_calls_total", "Searches and reads this month."): [
            ({"user": name}, each.used) for name, each in users.items()
        ],
        ("user_monthly_limit", "Calls allowed a month."): [({"user": name}, limits.get(name)) for name in users],
        ("calls_in_flight", "Searches and reads under way in this process."): [({}, service.calls.total())],
        ("refusals_total", "Calls that this process turned away."): [
            ({"cause": cause}, service.refused[cause]) for cause in ("busy", "quota", "token")
        ],
    }
    return "".join(line for (name, text), samples in families.items() for line in _family(name, text, samples))


def _family(name: str, meaning: str, samples: Iterable[Sample]) -> Iterator[str]:
    yield f"# HELP webseek_{name} {meaning}\n"
    yield f"# TYPE webseek_{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
    for labels, value in samples:
        if value is not None:  # names hold no character that needs escaping: the settings refuse those
            pairs = ",".join(f'{label}="{text}"' for label, text in labels.items())
            yield f"webseek_{name}{pairs and '{' + pairs + '}'} {value:.15g}\n"
