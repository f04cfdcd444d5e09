"""A source's state as its records show it: whether it works, why not, and what to do."""

from typing import Literal, NamedTuple

from webseek.engine.state.health import EMPTY_STREAK, SLOW, Health
from webseek.engine.status import explain
from webseek.providers.source import Source

State = Literal["ready", "untried", "empty", "failing", "resting", "held_back", "needs_setup", "not_asked"]


class Verdict(NamedTuple):
    state: State
    words: str
    cause: str = ""
    fix: str = ""


def unusable(source: Source, problem: str | None, used: int | None) -> Verdict | None:
    """The verdict on a source that cannot be asked at all, or None."""
    if problem:
        return Verdict("needs_setup", "needs setup", f"it {problem}")
    limit, words = source.settings.monthly_limit, "held back by its monthly_limit"
    if limit is not None and used is None:
        return Verdict("held_back", words, "this month's count was lost", "Run `webseek usage --reset`.")
    if limit is not None and used is not None and used >= limit:
        fix = f"Raise `providers.{source.name}.monthly_limit`, or wait for next month."
        return Verdict("held_back", words, f"{used} of {limit} requests are used", fix)
    return None


def not_asked(last: Verdict, unusable: Verdict | None, in_chain: bool) -> Verdict:
    """The verdict on a provider that no plain search reaches. `last` is the one from its records."""
    last_cause = f"when it was last asked: {last.cause}" if last.cause else ""
    if not in_chain:
        return Verdict("not_asked", "not in the chain", unusable.cause if unusable else last_cause)
    cause = "; ".join(filter(None, ("`fallback` is off", last_cause)))
    return unusable or Verdict("not_asked", "not asked", cause, "Switch it on, or move this one to the front.")


def of_provider(provider: Source, health: Health, has_found: bool) -> Verdict:
    """The verdict from the provider's last conclusive search, so a cause is still shown after its cooldown."""
    if health.cools_down_for(""):
        return _cooling_down(provider, health)._replace(fix=explain.fix(provider, health.cause, health.past_deadline))
    kind, detail = (health.fault, health.fault_detail) if health.fault else (health.cause, health.detail)
    if kind:
        failing = _failing(provider, kind, detail)
        waits = f" (only the client {health.only_for} has this cooldown)" if health.cooldown else ""
        return failing._replace(cause=failing.cause + waits, fix=explain.fix(provider, kind, health.past_deadline))
    if health.empties >= EMPTY_STREAK or (health.empties and not has_found):
        return Verdict("empty", "finds nothing", "it answers, but without results", explain.fix(provider, "empty"))
    return _without_fault(health.timings)


def of_reader(reader: Source, health: Health) -> Verdict:
    if health.cooldown and health.refused:
        return _cooling_down(reader, health)
    if health.read_fault:
        return _failing(reader, health.read_fault, health.read_fault_detail)
    return _without_fault(health.read_timings)


def _cooling_down(source: Source, health: Health) -> Verdict:
    words = f"resting for {explain.duration(health.cooldown)}"
    return Verdict("resting", words, explain.cause(source, health.cause, health.detail))


def _failing(source: Source, kind: str, detail: str) -> Verdict:
    words = "not answering" if kind in (SLOW, "timeout") else "failed last time"
    return Verdict("failing", words, explain.cause(source, kind, detail))


def _without_fault(timings: list[int]) -> Verdict:
    return Verdict("ready", "ready") if timings else Verdict("untried", "not tried yet")
