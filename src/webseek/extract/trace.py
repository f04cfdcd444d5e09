"""A log of the decisions that extraction makes, for `webseek read --debug`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")

MAX_STEPS = 20_000

Action = Literal["recognized", "content", "removed"]


class Step(NamedTuple):
    """One decision: the rule that made it, and the element and text that it concerns."""

    action: Action
    rule: str
    element: str = ""  # such as `div#menu.wide`
    text: str = ""  # only the start of a long one
    chars: int = 0


steps: ContextVar[list[Step] | None] = ContextVar("steps", default=None)


@contextmanager
def tracing() -> Iterator[list[Step]]:
    """Collects the steps of every extraction in this context."""
    found: list[Step] = []
    token = steps.set(found)
    try:
        yield found
    finally:
        steps.reset(token)


def traced(work: Callable[[], T]) -> tuple[T, list[Step]]:
    """The result of `work` and its steps, for a worker process to send back."""
    with tracing() as found:
        return work(), found


def record(step: Step) -> None:
    if (log := steps.get()) is not None and len(log) < MAX_STEPS:
        log.append(step)
