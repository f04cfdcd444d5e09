"""The race down the chain. The next provider starts when one fails, finds nothing, or is slower than usual."""

import asyncio
import time
from collections import deque

from webseek.core.model import Attempt
from webseek.engine import explain
from webseek.engine.attempt import Resources, Try
from webseek.engine.health import Health
from webseek.engine.plan import Plan
from webseek.providers.base import Provider

_SLOT_WAIT_SECONDS = 1.2  # one turn at one request a second; any longer and the next provider is quicker
_CANCEL_SECONDS = 0.1
_RESERVE = 2  # times their usual worst, since the providers behind are the search's last chance


class Race:
    def __init__(self, plan: Plan, known: dict[str, Health], resources: Resources, began: float) -> None:
        self.tries: list[Try] = []
        self._plan = plan
        self._known = known
        self._resources = resources
        self._began = began
        self._deadline = began + plan.timeout
        self._running: dict[asyncio.Task[None], Try] = {}
        self._changed = asyncio.Event()
        self._skipped: dict[str, str] = {}
        self._waiting = deque(self._line_up())

    @property
    def winners(self) -> list[Try]:
        return [each for each in self.tries if each.status == "ok"]

    @property
    def answered(self) -> bool:
        return any(each.status in ("ok", "empty") for each in self.tries)

    @property
    def offline(self) -> bool:
        failures = [each.failure for each in self.tries if each.status != "skipped"]
        return bool(failures) and all(failure and failure.offline for failure in failures)

    def attempts(self) -> list[Attempt]:
        tried = {each.provider.name: each.report(self._began) for each in self.tries}
        order = [provider.name for provider in self._plan.providers]
        # A resting provider behind the winner was never reached, so it was not passed over.
        reached = order[: max(map(order.index, tried), default=0)] if self.winners else order
        passed = [name for name in reached if name in self._skipped and name not in tried]
        return [*(Attempt(name, "skipped", 0, detail=self._skipped[name]) for name in passed), *tried.values()]

    def hurry(self, seconds: float) -> None:
        """There is already something to return, so end `seconds` into the search, unless the leader is a slow one."""
        leader = self.tries[0].provider if self.tries else next(iter(self._waiting), None)
        if leader and self._known[leader.name].usual(leader) > seconds:
            seconds = self._known[leader.name].hedge_delay(leader)
        self._deadline = min(self._deadline, self._began + seconds)
        self._changed.set()

    async def run(self) -> None:
        try:
            while (now := time.monotonic()) < self._deadline and len(self.winners) < self._plan.width:
                due = [moment for each in self._running.values() if (moment := self._hedge_at(each)) > now]
                if len(due) + len(self.winners) < self._plan.width and self._start_next():
                    continue
                if not (due if self.winners else self._running):  # a merge does not wait for stragglers
                    return
                self._changed.clear()
                timer = asyncio.get_running_loop().call_later(min([*due, self._deadline]) - now, self._changed.set)
                try:
                    await self._changed.wait()
                finally:
                    timer.cancel()
        finally:
            await self._stop_the_rest()

    def _line_up(self) -> list[Provider]:
        """Those awake, then as a last resort those that rest without having refused us."""
        providers = self._plan.providers
        if self._plan.width > 1 and (mixable := [each for each in providers if each.terms.may_mix]):
            self._skipped = {each.name: "its terms forbid merging" for each in providers if each not in mixable}
            providers = mixable
        resting = [each for each in providers if self._known[each.name].resting_for]
        resting.sort(key=lambda each: self._known[each.name].rest_until)
        self._skipped |= {each.name: explain.rest(each, self._known[each.name]) for each in resting}
        awake = [each for each in providers if each not in resting]
        return awake + [each for each in resting if not self._known[each.name].refused] or resting[:1]

    def _start_next(self) -> bool:
        if not self._waiting or (self.answered and self._known[self._waiting[0].name].resting_for):
            return False
        provider = self._waiting.popleft()
        again = any(each.provider is provider for each in self.tries)
        left = self._deadline - time.monotonic()
        slot_wait = min(_SLOT_WAIT_SECONDS, left / 2)
        self.tries.append(attempt := Try(provider, self._known[provider.name], self._plan, self._resources, left))
        task = asyncio.create_task(attempt.run(None if again or not self._waiting else slot_wait))
        self._running[task] = attempt
        task.add_done_callback(self._finished)
        return True

    def _finished(self, task: asyncio.Task[None]) -> None:
        if (attempt := self._running.pop(task)).postponed:
            self._waiting.append(attempt.provider)
        self._changed.set()

    def _hedge_at(self, attempt: Try) -> float:
        """When `attempt` is overdue: past its usual time, or eating into the time of the providers behind it."""
        start = attempt.asked or attempt.started
        left = self._deadline - start
        needed_behind = _RESERVE * sum(self._known[each.name].hedge_delay(each) for each in self._waiting)
        return start + min(attempt.known.hedge_delay(attempt.provider), max(left / 2, left - needed_behind))

    async def _stop_the_rest(self) -> None:
        running = dict(self._running)
        for task, attempt in running.items():
            task.cancel()
            attempt.ended = time.monotonic()
        if running:
            await asyncio.wait(running, timeout=_CANCEL_SECONDS)
        if not self.winners:
            for attempt in running.values():
                if attempt.status == "cancelled":
                    attempt.status = "timeout"
                    attempt.detail = f"no answer within the search's {self._deadline - self._began:.3g} s"
