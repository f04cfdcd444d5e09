"""Each source's health, which all processes share, and the hedge delays and cooldowns that follow from it."""

import time
from math import inf
from typing import Self

import msgspec
from msgspec import Struct

from webseek.core.model import FailureKind
from webseek.providers.base import Failure
from webseek.providers.source import Source
from webseek.store import Record

HOUR = 3_600
SLOW = "slow"  # the cause of a cooldown after other providers repeatedly answered first
# The first cooldown after each failure that is the source's fault. It doubles while the failure repeats.
_COOLDOWN_SECONDS: dict[FailureKind | str, float] = {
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
_MAX_DOUBLINGS = 4
_LONGEST_COOLDOWN = 24 * HOUR
REFUSALS = ("auth", "quota", "blocked", "rate_limited")  # not retried during a cooldown, even as a last resort
_LOSSES_BEFORE_COOLDOWN = 2
_KEPT_TIMINGS = 31
_SLOW_LATENCY = 2.5  # a source that usually takes longer is normally slow
_SLOW_REPLY_MS = 3_500  # and so is one that has lately taken this long
_RECENT_REPLIES = 3
EMPTY_STREAK = 3  # searches in a row without a result, after which that is more likely the source than the queries


class Health(Struct):
    """The record of one source with one key and address. Fields may be added; none may change its meaning."""

    session: str = ""  # random, for services that ask who is calling
    cause: str = ""  # of the last cooldown, until the source next answers
    detail: str = ""
    cooldown_until: float = 0
    only_for: str = ""  # the one client whose queries have failed, and who alone waits out the cooldown
    strikes: int = 0  # cooldowns in a row
    losses: int = 0  # hedges lost in a row
    latency: float | None = None
    lateness: float | None = None  # how far its slower replies run past `latency`
    rate: float | None = None  # as its replies state it
    timings: list[int] = []  # the latest replies, in ms
    fault: str = ""  # why the last search failed, with or without a cooldown
    fault_detail: str = ""
    past_deadline: bool = False  # the last failure was the end of the whole search's time, not of the source's own
    empties: int = 0  # replies in a row that had no result
    # The same for requests other than searches, such as a reader's.
    read_timings: list[int] = []
    read_fault: str = ""
    read_fault_detail: str = ""

    @classmethod
    def load(cls, record: Record) -> Self:
        try:
            return msgspec.convert(record, cls)
        except msgspec.ValidationError:
            return cls()

    @property
    def cooldown(self) -> float:
        """The seconds of cooldown left. One that ends too far ahead was set under a wrong clock, and is ignored."""
        left = self.cooldown_until - time.time()
        return left if 0 < left <= _LONGEST_COOLDOWN + 1 else 0

    def cools_down_for(self, user: str) -> bool:
        return bool(self.cooldown) and self.only_for in ("", user)

    @property
    def refused(self) -> bool:
        return self.cause in REFUSALS

    def usual_latency(self, source: Source) -> float:
        return source.latency if self.latency is None else self.latency

    def hedge_delay(self, source: Source) -> float:
        """The seconds to wait for this source before the next one starts too."""
        usual = self.usual_latency(source)
        delay = max(usual + 4 * self._lateness(source), 1.5 * usual, 0.6)
        if source.keyless:  # a hedge spends two small allowances on one query
            delay = max(1.25 * delay, 3.0)
        if self._may_have_slowed:
            delay *= 3 * min(self.strikes, 2)
        return delay

    def patience(self, source: Source) -> float:
        """The least seconds that this source is given while local results are ready. A slow one has no limit."""
        usual = self.usual_latency(source)
        was_slow = usual > _SLOW_LATENCY or any(ms > _SLOW_REPLY_MS for ms in self.timings[-_RECENT_REPLIES:])
        is_timeout_raised = source.time_limit > source.timeout
        return inf if was_slow or is_timeout_raised or self._may_have_slowed else max(1.5 * usual, 0.6)

    def allowed_rate(self, source: Source) -> float | None:
        return source.settings.rate or self.rate or source.rate

    def answered(self, source: Source, seconds: float, rate: float | None, empty: bool | None = False) -> None:
        """Record a successful search. `empty` is None where a narrowed search found nothing, which proves nothing."""
        usual, lateness = self.usual_latency(source), self._lateness(source)
        self.latency = usual + (seconds - usual) / 4
        self.lateness = lateness + (max(seconds - usual, 0) - lateness) / 4
        self.timings = [*self.timings, round(1000 * seconds)][-_KEPT_TIMINGS:]
        self.rate = rate or self.rate
        if empty is not None:
            self.empties = self.empties + 1 if empty else 0
        self.recover()

    def missed_a_sure_query(self) -> None:
        """Record that a query which always has results found none."""
        self.empties = max(self.empties, EMPTY_STREAK)

    def served(self, seconds: float, rate: float | None) -> None:
        """Record a successful request other than a search. It ends a run of refusals, but says nothing of searches."""
        self.rate = rate or self.rate
        self.read_timings = [*self.read_timings, round(1000 * seconds)][-_KEPT_TIMINGS:]
        self.read_fault = self.read_fault_detail = ""
        if self.refused and not self.cooldown:
            self.recover()

    def failed_to_serve(self, failure: Failure, user: str) -> None:
        self.read_fault, self.read_fault_detail = failure.kind, failure.detail
        if failure.kind in REFUSALS:
            self.failed(failure, user)

    def failed(self, failure: Failure, user: str, past_deadline: bool = False) -> None:
        """Record a failed search, and start a cooldown if the source is to blame."""
        self.fault, self.fault_detail, self.past_deadline = failure.kind, failure.detail, past_deadline
        if failure.kind in _COOLDOWN_SECONDS and failure.cooldown and not failure.offline:
            query_may_be_why = failure.sent and failure.kind not in REFUSALS and failure.retry_after is None
            self._cool_down(failure.kind, failure.detail, failure.retry_after, user if query_may_be_why else "")

    def lost_to_local_results(self, detail: str, user: str) -> None:
        """Record that it was not waited for. Only a source that has already used its whole time is taken to be down."""
        if self.cause == "timeout":
            self.failed(Failure("timeout", detail), user)
        else:
            self.lost_to_hedge(user, detail)

    def lost_to_hedge(self, user: str, detail: str = "") -> None:
        self.fault, self.fault_detail, self.past_deadline = SLOW, detail, False
        self.losses += 1
        if self.losses >= _LOSSES_BEFORE_COOLDOWN and not self.cools_down_for(user):
            self._cool_down(SLOW, detail, None, user)

    def recover(self) -> None:
        self.cause = self.detail = self.only_for = self.fault = self.fault_detail = ""
        self.cooldown_until = self.strikes = self.losses = 0
        self.past_deadline = False

    @property
    def _may_have_slowed(self) -> bool:
        """Whether it is back from a cooldown for being late. It is then given longer: it may be slower, not down."""
        return self.cause == SLOW and not self.cooldown

    def _lateness(self, source: Source) -> float:
        return source.latency / 4 if self.lateness is None else self.lateness

    def _cool_down(self, cause: str, detail: str, stated: float | None, user: str) -> None:
        self.only_for = user if not self.cause or self.only_for == user else ""
        if cause != self.cause:
            self.strikes = 1
        elif not self.cooldown:  # searches that fail side by side are one strike
            self.strikes += 1
        doubled = _COOLDOWN_SECONDS[cause] * 2 ** min(self.strikes - 1, _MAX_DOUBLINGS)
        seconds = doubled if stated is None else max(stated, 1)
        self.cause, self.detail, self.cooldown_until = cause, detail, time.time() + min(seconds, _LONGEST_COOLDOWN)
