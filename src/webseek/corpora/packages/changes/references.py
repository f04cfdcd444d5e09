"""An expression in a project's source, reduced to where it starts and the names and calls that follow."""

from typing import NamedTuple

DEFAULT = "default"  # the step to a JavaScript module's default export
MAX_STEPS = 40


class Call(NamedTuple):
    positional: int
    keywords: frozenset[str] = frozenset()  # in JavaScript, the keys of the objects that are passed
    is_open: bool = False  # it unpacks arguments, so it may pass any


class Step(NamedTuple):
    """An attribute, or with `call`, a call. Its name is then that of the variable that holds its result, if any."""

    line: int
    name: str = ""
    call: Call | None = None
    is_override: bool = False  # a subclass defines it


class Reference(NamedTuple):
    """`module` is empty if nothing is known of the start but its name, which is then the first step."""

    module: str
    steps: tuple[Step, ...] = ()
    line: int = 0  # where the module is named
    is_required: bool = False  # by `require()`

    def then(self, step: Step) -> "Reference":
        return self._replace(steps=(*self.steps, step)) if len(self.steps) < MAX_STEPS else Reference("", (step,))

    def at(self, line: int, variable: str) -> "Reference":
        """This reference as the variable that holds it is used on `line`."""
        if not self.steps:
            return self
        last = self.steps[-1]
        return self._replace(
            steps=(*self.steps[:-1], last._replace(name=variable) if last.call else last._replace(line=line))
        )


class Source(NamedTuple):
    """What one file refers to and defines."""

    references: list[Reference]
    classes: dict[str, Reference]  # each class and exported constant, with what it extends or holds
    defined: set[str]  # the names of its functions and methods
