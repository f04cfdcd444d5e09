"""Prometheus metrics. They come from the shared store, so they include hooks, CLIs and the other servers."""

from collections.abc import Iterable, Iterator

from starlette.requests import Request

from webseek.server import users
from webseek.server.service import ADMIN, Service, presented_token
from webseek.store import StoreError

MEDIA_TYPE = "text/plain; version=0.0.4"
MONITOR = "metrics"  # the name of the token that sees every client's figures, so that Prometheus needs no admin token

Sample = tuple[dict[str, str], float | None]
Families = dict[tuple[str, str], Iterable[Sample]]


async def exposition(service: Service, request: Request) -> str:
    """The metrics as text: all for the admin and the monitor, and for a client the providers' and its own."""
    caller = ADMIN if users.is_admin(presented_token(request)) else service.caller(request)
    sees_all = caller.user in ("", MONITOR)  # a server without tokens has no clients to tell apart
    names = service.tokens.names if sees_all else [caller.user]
    async with service.engine(caller) as engine:
        try:
            reports = await engine.provider_reports()
            used = await engine.user_usage(names)
            store_up = True
        except StoreError:
            reports, used, store_up = [], {}, False
    providers = [({"provider": report.name}, report) for report in reports]
    limits = {name: table.monthly_limit for name, table in engine.config.settings.users.items()}
    calls, refusals = service.tally.counts("call"), service.tally.counts("refusal")
    in_flight = sum(calls.values()) if sees_all else calls.get(caller.user, 0)
    families: Families = {
        ("store_up", "Whether the store answers."): [({}, store_up)],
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
            ({"user": name}, each.used) for name, each in used.items()
        ],
        ("user_monthly_limit", "Calls allowed a month."): [({"user": name}, limits.get(name)) for name in used],
        ("calls_in_flight", "Searches and reads under way on this server."): [({}, in_flight)],
    }
    if sees_all:  # a client could take its own calls from a total, and so follow the others'
        families |= {
            ("provider_requests_total", "Requests this month."): [(name, each.used) for name, each in providers],
            ("provider_attempts_total", "Attempts this month, by how they ended."): [
                (name | {"status": status}, n) for name, each in providers for status, n in each.statuses.items()
            ],
            ("refusals_total", "Calls that this server turned away."): [
                ({"cause": cause}, refusals.get(cause, 0)) for cause in ("busy", "quota", "token")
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
