"""One provider's attempt at a search: take a rate slot, ask, filter the reply, and record the result."""

import asyncio
import time

from webseek.core.deadline import Deadline
from webseek.core.model import Attempt, Status
from webseek.core.text import clean, one_line, shorten
from webseek.engine.resources import Resources
from webseek.engine.search import hits
from webseek.engine.search.adapt import adapt
from webseek.engine.search.plan import Plan
from webseek.engine.source_call import SLOT_WAIT_SECONDS, SourceCall, as_failure, shared_cooldowns, usage_patches
from webseek.engine.state.health import SLOW, Health
from webseek.engine.state.pacing import Skipped, Slot
from webseek.engine.status import explain
from webseek.providers.base import Failure, Found, Provider
from webseek.store import Patch
from webseek.system import net

_MAX_NOTES = 5
_NOTE_SIZE = 400


class ProviderAttempt:
    """One provider's part in one search, while it runs. `report` gives the `Attempt` that the caller sees."""

    def __init__(self, provider: Provider, slot: Slot, plan: Plan, resources: Resources, deadline: Deadline) -> None:
        self.provider = provider
        self.slot = slot
        self.status: Status = "cancelled"
        self.detail = ""
        self.filtered = hits.FilteredHits()
        self.answer: str | None = None
        self.shortened: list[str] = []  # notes on how the query's text was cut for this provider
        self.dropped_filters: list[str] = []  # notes on those that it does not support
        self.provider_notes: list[str] = []  # from the provider
        self.cached = False  # by a team server
        self.failure: Failure | None = None
        self.hedge = False  # it was started because another was overdue
        self.postponed = False  # skipped only because others could be asked sooner
        self.started = self.ended = time.monotonic()
        self.asked: float | None = None
        self.hedge_delay = resources.ledger.health(provider).hedge_delay(provider)
        self.patience = resources.ledger.health(provider).patience(provider)
        self._past_deadline = False
        self._abandoned = False
        self._plan = plan
        self._deadline = deadline
        self._resources = resources
        self._stated_rate: float | None = None

    async def run(self, *, last_resort: bool) -> None:
        """Ask the provider. Only a `last_resort`, with no other provider behind it, waits long for a rate slot."""
        query, self.shortened, self.dropped_filters = adapt(self._plan.provider_query, self.provider)
        try:
            if self.provider.url:
                self._resources.network.pool(self.provider.url)  # its imports must not come between slot and send
            wait = Deadline.after(
                self._deadline.seconds if last_resort else min(SLOT_WAIT_SECONDS, self._deadline.left() / 2)
            )
            await self.slot.take(wait, last_resort=last_resort)
            self.asked = time.monotonic()
            async with asyncio.timeout(self.provider.time_limit):
                with net.resends_approved_by(self.slot.take_another):
                    self._accept(await self.provider.search(query, SourceCall(self.slot, self._resources)))
        except Skipped as skip:
            self.status, self.detail, self.postponed = "skipped", skip.why, skip.temporary
        except Exception as error:
            self.failure = failure = as_failure(error, self.provider)
            failure.detail = self._resources.config.masker.known(failure.detail)
            self.status, self.detail = failure.kind, explain.cause(self.provider, failure.kind, failure.detail)
        finally:
            self.ended = time.monotonic()

    def miss_deadline(self) -> None:
        """Mark a timeout. It counts against the provider, unless that started late or the deadline was short."""
        self.status, self.detail = "timeout", f"no answer within the search's {self._deadline.seconds:.3g} s"
        self._past_deadline = True
        seconds = 0 if self.asked is None else self.ended - self.asked
        overdue = seconds >= self.hedge_delay
        if overdue or (self._plan.query.timeout is None and seconds >= self._deadline.seconds / 2):
            self.failure = Failure("timeout", self.detail, cooldown=overdue)

    def abandon(self, seconds: float) -> None:
        """Mark that the search stopped waiting after `seconds`, since it had local results."""
        self.status, self.detail, self._abandoned = "timeout", f"no answer {seconds:.2g} s into the search", True

    def report(self) -> Attempt:
        ms, start_ms = round(1000 * (self.ended - self.started)), self._deadline.elapsed_ms(self.started)
        wait_ms = round(1000 * (self.asked - self.started)) if self.asked else 0
        return Attempt(
            self.provider.name, self.status, ms, start_ms, self.detail, wait_ms, self.hedge, self._past_deadline
        )

    def patches(self) -> list[Patch]:
        """The changes to the provider's health and usage records."""
        if self.asked is None:
            return [] if self.slot.taken_at is None else [self.slot.refund()]
        seconds, user = self.ended - self.asked, self._plan.query.caller.user
        overtaken = self.status == "cancelled" and seconds >= self.hedge_delay  # an earlier cancel proves nothing

        def update_health(health: Health) -> None:
            if self.status in ("ok", "empty"):
                empty = self.filtered == hits.FilteredHits()
                inconclusive = empty and self._plan.narrowed
                health.answered(self.provider, seconds, self._stated_rate, None if inconclusive else empty)
            elif self.failure:
                health.failed(self.failure, user, self._past_deadline)
            elif self._abandoned:
                health.lost_to_local_results(self.detail, user)
            elif overtaken:
                health.lost_to_hedge(user)

        sent = self.failure is None or self.failure.sent
        tally = usage_patches(self.slot, SLOW if overtaken else self.status, sent)
        return [
            self._resources.ledger.change_health(self.provider, update_health),
            *tally,
            *shared_cooldowns(self.provider, self.failure),
        ]

    def _accept(self, found: Found) -> None:
        """Clean and filter the provider's reply."""
        masker, plan = self._resources.config.masker, self._plan
        wanted = plan.query.count if plan.width == 1 else None  # a merge ranks them all
        self.filtered = hits.filter_hits(found.hits, self.provider.name, plan.domains, masker, plan.query.since, wanted)
        if found.hits and self.filtered == hits.FilteredHits():
            raise Failure("bad_reply", "none of its results had a usable address")
        if found.answer and not self.filtered.ruled_out:  # or it would retell a page that the rules keep out
            self.answer = masker.known(clean(found.answer[: hits.MAX_TEXT_CHARS])).strip()
        self.provider_notes = [shorten(masker.known(one_line(note)), _NOTE_SIZE) for note in found.notes[:_MAX_NOTES]]
        self.status = "ok" if self.filtered.hits else "empty"
        self._stated_rate, self.cached = found.rate, found.cached
