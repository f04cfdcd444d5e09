"""What is known of each provider across processes, and what follows from it: when to hedge, rest and wait."""

import hashlib
import os
import time
from collections.abc import Callable
from typing import Self, TypeVar

import msgspec
from msgspec import Struct

from webseek.core.model import FailureKind, Status
from webseek.providers.base import Failure, Provider
from webseek.store import Store

T = TypeVar("T")

HOUR = 3_600
SLOW = "slow"  # the cause of a rest that was earned by losing to hedges
# The first rest after each failure that is the provider's fault. It doubles while the failure repeats.
_REST_SECONDS: dict[FailureKind | str, float] = {
    "auth": 6 * HOUR,
    "quota": 6 * HOUR,
    "blocked": HOUR / 4,
    "rate_limited": 30,
    "unavailable": 30,
    "timeout": 60,
    "bad_reply": 60,
    "no_search": 60,
    SLOW: 60,
}
_LONGEST_REST = 24 * HOUR
_REFUSALS = ("auth", "quota", "blocked", "rate_limited")  # the provider has said no, so asking again is rude
_LOSSES_BEFORE_REST = 2
_PACING_MARGIN = 1.1  # the provider's clock is not ours
_KEPT_DAYS = _KEPT_TIMINGS = 31


class Health(Struct):
    """One provider's record in the store. Fields may be added; none may change its meaning."""

    route: str = ""  # a digest of the address and key that the verdicts below are about
    cause: str = ""  # why it last rested, until it next answers
    detail: str = ""
    rest_until: float = 0
    strikes: int = 0  # rests in a row
    losses: int = 0  # hedges lost in a row
    latency: float | None = None
    lateness: float = 0  # how far its slower replies run past `latency`
    rate: float | None = None  # as its replies state it
    # Pacing and usage belong to the name, and outlast a change of route.
    last_sent: float = 0
    session: str = ""
    month: str = ""
    used: int = 0
    uncounted: bool = False  # this month's record was unreadable
    statuses: dict[str, int] = {}  # this month
    days: dict[str, int] = {}
    timings: list[int] = []  # the latest replies, in ms

    @classmethod
    def load(cls, stored: bytes | None, provider: Provider) -> Self:
        try:
            health = msgspec.json.decode(stored or b"{}", type=cls)
        except (msgspec.DecodeError, ValueError, TypeError):
            health = cls(month=this_month(), uncounted=True)
        if health.month != this_month():
            health.month, health.used, health.uncounted, health.statuses = this_month(), 0, False, {}
        if health.route != (route := _route(provider)):
            health.route, health.rate = route, None
            health.latency, health.lateness = None, provider.latency / 4
            health.recover()
        health.session = health.session or os.urandom(16).hex()
        return health

    @property
    def resting_for(self) -> float:
        return max(0, min(self.rest_until - time.time(), _LONGEST_REST))

    @property
    def refused(self) -> bool:
        return self.cause in _REFUSALS

    def usual(self, provider: Provider) -> float:
        return provider.latency if self.latency is None else self.latency

    def hedge_delay(self, provider: Provider) -> float:
        """How long the provider may stay silent before the next one starts."""
        usual = self.usual(provider)
        delay = max(usual + 4 * self.lateness, 1.5 * usual, 0.6)
        if provider.keyless:  # a hedge spends two small allowances on one query
            delay = max(1.25 * delay, 3.0)
        if self.cause == SLOW and not self.resting_for:  # a fair try: it may have become slower, not dead
            delay *= 3 * min(self.strikes, 2)
        return delay

    def pace(self, provider: Provider) -> float | None:
        return provider.settings.rate or self.rate or provider.rate

    def wait(self, provider: Provider) -> float:
        """Seconds until the next request may be sent."""
        rate, since = self.pace(provider), time.time() - self.last_sent
        if rate is None or since < -1:  # the clock was set back
            return 0
        return max(0, _PACING_MARGIN / rate - since)

    def count(self, requests: int) -> None:
        day = time.strftime("%Y-%m-%d", time.gmtime())
        self.used = max(0, self.used + requests)
        self.days[day] = max(0, self.days.get(day, 0) + requests)
        self.days = dict(sorted(self.days.items())[-_KEPT_DAYS:])

    def tally(self, status: Status) -> None:
        self.statuses[status] = self.statuses.get(status, 0) + 1

    def answered(self, provider: Provider, seconds: float, rate: float | None) -> None:
        surprise = seconds - self.usual(provider)
        self.latency = self.usual(provider) + surprise / 4
        self.lateness += (max(surprise, 0) - self.lateness) / 4
        self.timings = [*self.timings, round(1000 * seconds)][-_KEPT_TIMINGS:]
        self.rate = rate or self.rate
        self.recover()

    def failed(self, failure: Failure) -> None:
        if not failure.sent:
            self.count(-1)
        if failure.kind in _REST_SECONDS and not failure.offline:
            self._rest(failure.kind, failure.detail, failure.retry_after)

    def lost_to_hedge(self) -> None:
        self.losses += 1
        if self.losses >= _LOSSES_BEFORE_REST and not self.resting_for:
            self._rest(SLOW, "", None)

    def recover(self) -> None:
        self.cause, self.detail, self.rest_until, self.strikes, self.losses = "", "", 0, 0, 0

    def _rest(self, cause: str, detail: str, stated: float | None) -> None:
        if cause != self.cause:
            self.strikes = 1
        elif not self.resting_for:  # searches that fail side by side are one strike
            self.strikes += 1
        seconds = _REST_SECONDS[cause] * 2 ** min(self.strikes - 1, 4) if stated is None else stated
        self.cause, self.detail, self.rest_until = cause, detail, time.time() + min(max(seconds, 1), _LONGEST_REST)


def this_month(at: float | None = None) -> str:
    return time.strftime("%Y-%m", time.gmtime(at))


def read_all(store: Store, providers: list[Provider]) -> dict[str, Health]:
    records = store.records("provider")
    return {provider.name: Health.load(records.get(provider.name), provider) for provider in providers}


def change(store: Store, provider: Provider, edit: Callable[[Health], T]) -> T:
    """Apply `edit` to the provider's record atomically, and return what it returns."""
    verdicts: list[T] = []

    def rewrite(stored: bytes | None) -> bytes | None:
        health = Health.load(stored, provider)
        verdicts.append(edit(health))
        record = msgspec.json.encode(health)
        return None if record == stored else record

    store.update("provider", provider.name, rewrite)
    return verdicts[-1]


def usage_is_known(store: Store, health: Health) -> bool:
    damaged = store.damaged_at()
    return not health.uncounted and (damaged is None or this_month(damaged) != health.month)


def _route(provider: Provider) -> str:
    settings = provider.settings
    parts = (type(provider).__name__, provider.url, provider.key, settings.model, settings.command, settings.args)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]
