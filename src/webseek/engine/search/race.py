"""Asking the providers in order, with hedging. The next starts when one fails, finds nothing or is slow."""

import asyncio
import time
from collections import deque

from webseek.core.deadline import Deadline
from webseek.core.model import Attempt
from webseek.engine.resources import Resources
from webseek.engine.search.attempt import ProviderAttempt
from webseek.engine.search.plan import Plan
from webseek.engine.state.ledger import Ledger
from webseek.engine.state.pacing import Slot
from webseek.engine.status import explain
from webseek.providers.base import Provider
from webseek.store import Patch
from webseek.store.resilient import STORE_TIMEOUT_SECONDS

WAIT_SECONDS = 3.5  # into a search, for which local results that are ready wait for the web's
HURRY_SECONDS = WAIT_SECONDS / 2  # from then on they bring hedges forward, so that a second provider has its chance

_CANCEL_SECONDS = 0.1
_RESERVE = 2  # hedge delays kept for each provider that is still waiting, since those are the last chance


class Race:
    """Asks a plan's providers until enough have answered or the deadline has passed."""

    def __init__(self, plan: Plan, resources: Resources, deadline: Deadline, held: Slot | None) -> None:
        """`held` is a rate slot that was taken in advance, for the provider that was expected to go first."""
        self.started: list[ProviderAttempt] = []
        self.abandoned = False  # it ended early, in favour of local results
        self._is_hurried = False
        self._plan = plan
        self._held = held
        self._resources = resources
        self._deadline = deadline
        self._running: dict[asyncio.Task[None], ProviderAttempt] = {}
        self._changed = asyncio.Event()
        providers, self._skipped = order_providers(plan, resources.ledger)
        self._waiting = deque(providers)
        self._health = {each.name: resources.ledger.health(each) for each in providers}

    @property
    def winners(self) -> list[ProviderAttempt]:
        return [each for each in self.started if each.status == "ok"]

    @property
    def answered(self) -> bool:
        return any(each.status in ("ok", "empty") for each in self.started)

    @property
    def offline(self) -> bool:
        failures = [each.failure for each in self.started if each.status != "skipped"]
        return bool(failures) and all(failure and failure.offline for failure in failures)

    def reports(self) -> list[Attempt]:
        """The attempts to show to the caller, including the providers that were skipped."""
        tried = {each.provider.name: each.report() for each in self.started}
        order = [provider.name for provider in self._plan.providers]
        # A provider in a cooldown behind the winner was never reached, so it was not passed over.
        reached = order[: max(map(order.index, tried), default=0)] if self.winners else order
        passed = [name for name in reached if name in self._skipped and name not in tried]
        return [*(Attempt(name, "skipped", 0, detail=self._skipped[name]) for name in passed), *tried.values()]

    def patches(self) -> list[Patch]:
        unused = [self._held.refund()] if self._held else []
        return unused + [patch for attempt in self.started for patch in attempt.patches()]

    def hurry(self) -> None:
        """Stop waiting for late providers after WAIT_SECONDS, since local results are ready."""
        self._is_hurried = True
        self._changed.set()

    async def run(self) -> None:
        try:
            while (now := time.monotonic()) < self._deadline.at and len(self.winners) < self._plan.width:
                if now >= (end := self._end(now)):
                    self.abandoned = True
                    return
                due = [moment for each in self._running.values() if (moment := self._hedge_at(each)) > now]
                is_ending = end < self._deadline.at and now >= self._deadline.began + WAIT_SECONDS
                if len(due) + len(self.winners) < self._plan.width and not is_ending and self._start_next():
                    continue
                if not (due if self.winners else self._running):  # a merge does not wait for stragglers
                    return
                self._changed.clear()
                timer = asyncio.get_running_loop().call_later(min([*due, end]) - now, self._changed.set)
                try:
                    await self._changed.wait()
                finally:
                    timer.cancel()
        finally:
            await self._stop_the_rest()
        if not self.started:
            too_late = f"the search timed out after {self._deadline.seconds:.3g} s, before it was asked"
            self._skipped = {each.name: too_late for each in self._waiting} | self._skipped

    def _end(self, now: float) -> float:
        """When to stop waiting. Even in a hurry, each provider that is running gets its usual time."""
        if not (self._is_hurried and self._running) or self.winners:
            return self._deadline.at
        overdue = ((now if each.asked is None else each.asked) + each.patience for each in self._running.values())
        return min(max(self._deadline.began + WAIT_SECONDS, *overdue), self._deadline.at)

    def _start_next(self) -> bool:
        if not self._waiting or (self.answered and self._waiting[0].name in self._skipped):
            return False
        provider = self._waiting.popleft()
        again = any(each.provider is provider for each in self.started)
        if self._held and self._held.source is provider and not self.started:
            slot, self._held = self._held, None
        else:
            store_timeout = min(STORE_TIMEOUT_SECONDS, self._deadline.left() / 4)
            slot = Slot(provider, self._resources.ledger, self._plan.query.caller.user, store_timeout)
        self.started.append(attempt := ProviderAttempt(provider, slot, self._plan, self._resources, self._deadline))
        attempt.hedge = len(self._running) + len(self.winners) >= self._plan.width
        task = asyncio.create_task(attempt.run(last_resort=again or not self._waiting))
        self._running[task] = attempt
        task.add_done_callback(self._finished)
        return True

    def _finished(self, task: asyncio.Task[None]) -> None:
        if (attempt := self._running.pop(task)).postponed:
            self._waiting.append(attempt.provider)
        self._changed.set()

    def _hedge_at(self, attempt: ProviderAttempt) -> float:
        """When to start the next provider: once `attempt` is slower than usual, or the others need the time left."""
        start = attempt.asked or attempt.started
        left = self._deadline.at - start
        needed_behind = _RESERVE * sum(self._health[each.name].hedge_delay(each) for each in self._waiting)
        delay = min(attempt.hedge_delay, max(left / 2, left - needed_behind))
        return start + (min(delay, max(attempt.patience, HURRY_SECONDS)) if self._is_hurried else delay)

    async def _stop_the_rest(self) -> None:
        running, seconds = dict(self._running), time.monotonic() - self._deadline.began
        for task, attempt in running.items():
            task.cancel()
            attempt.ended = time.monotonic()
        if running:
            await asyncio.wait(running, timeout=_CANCEL_SECONDS)
        if not self.winners:
            for attempt in running.values():
                if attempt.status == "cancelled" and self.abandoned:
                    attempt.abandon(seconds)
                elif attempt.status == "cancelled":
                    attempt.miss_deadline()


def order_providers(plan: Plan, ledger: Ledger) -> tuple[list[Provider], dict[str, str]]:
    """The providers in the order to ask them, and why some are passed over.

    Those in a cooldown come last, as a last resort, and only if they have not refused us.
    """
    providers, skipped = plan.providers, {}
    if plan.width > 1 and (mixable := [each for each in providers if each.terms.may_mix]):
        skipped = {each.name: "its terms forbid merging" for each in providers if each not in mixable}
        providers = mixable
    cooling = [each for each in providers if ledger.health(each).cools_down_for(plan.query.caller.user)]
    cooling.sort(key=lambda each: ledger.health(each).cooldown_until)
    skipped |= {each.name: explain.cooldown(each, ledger.health(each)) for each in cooling}
    ready = [each for each in providers if each not in cooling]
    last_resorts = [each for each in cooling if not ledger.health(each).refused]
    return ready + last_resorts or cooling[:1], skipped
