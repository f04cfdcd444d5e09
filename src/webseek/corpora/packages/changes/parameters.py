"""The differences between two versions of a function's parameters that can break a call."""

import re
from collections.abc import Iterator
from math import inf

from webseek.core.text import shorten
from webseek.corpora.packages.changes.model import Change
from webseek.corpora.packages.node import signatures
from webseek.corpora.packages.node.declarations import statements
from webseek.corpora.packages.symbols import Parameter, Symbol

_LITERAL = re.compile(r"""True|False|-?[\d._]+|'[^']*'""")
_VALUE_SIZE = 40


def python_changes(name: str, old: Symbol, new: Symbol) -> Iterator[Change]:
    if new.kind == "class" and not new.parameters:
        return  # its constructor is generated, or a built-in class's
    ours, theirs = ({each.name: each for each in symbol.parameters} for symbol in (old, new))
    before, after = _positions(old), _positions(new)
    takes_any_position = any(each[0] == "*" != each[1] for each in theirs)
    takes_any_keyword = any(each.startswith("**") for each in theirs)
    renamed = {each: now for each, now in zip(before, after, strict=False) if each not in theirs and now not in ours}
    if takes_any_position and takes_any_keyword and not after:
        return  # a wrapper, which passes on whatever it gets
    for each in (each for each in ours.values() if each.name[0] not in "*_"):
        now, position = theirs.get(each.name), before.get(each.name)
        if each.name in renamed:
            detail = (
                f"parameter `{each.name}` was removed; `{renamed[each.name]}` has its position, and may be unrelated"
            )
            yield Change(name, "changed", detail, "passing", each.name)
        elif not now:
            how = "was removed" + "; `**` takes it, and may reject or ignore it" * takes_any_keyword
            position = None if takes_any_position else position
            yield Change(name, "changed", f"parameter `{each.name}` {how}", "passing", each.name, position)
        else:
            yield from _kept_parameter(name, each, now, position, after.get(each.name), takes_any_position)
    was_open = any(each[0] == "*" for each in ours) or (old.kind == "class" and not ours)
    for each in theirs.values():
        if each.required and not (each.name in ours or each.name in renamed.values() or was_open):
            detail = f"new required parameter `{each.name}`"
            yield Change(name, "changed", detail, "omitting", each.name, after.get(each.name))


def _kept_parameter(
    name: str, old: Parameter, new: Parameter, before: int | None, after: int | None, takes_any_position: bool
) -> Iterator[Change]:
    subject = f"parameter `{old.name}`"
    if before is not None and after != before:
        how = "is now keyword-only" if after is None else f"moved from position {before + 1} to {after + 1}"
        how += ", and its position goes to `*`" if after is None and takes_any_position else ""
        yield Change(name, "changed", f"{subject} {how}", "passing", position=before)
    if new.required and not old.required:
        yield Change(name, "changed", f"{subject} is now required", "omitting", old.name, after)
    elif old.default != new.default and all(_LITERAL.fullmatch(each.default) for each in (old, new)):
        was, now = (shorten(each.default, _VALUE_SIZE) for each in (old, new))
        yield Change(name, "default", f"{subject} defaults to `{now}`, not `{was}`", "omitting", old.name, before)
    if new.deprecated and not old.deprecated:
        yield Change(name, "deprecated", f"{subject} is deprecated", "passing", old.name, before)


def _positions(symbol: Symbol) -> dict[str, int]:
    positional = (each.name for each in symbol.parameters if not each.keyword_only and each.name[0] != "*")
    return {name: position for position, name in enumerate(positional)}


def node_changes(name: str, old: Symbol, new: Symbol) -> Iterator[Change]:
    """JavaScript passes arguments by position, so only their number is compared."""
    before, after = _overloads(old), _overloads(new)
    if not (before and after):
        return
    shown = shorten(", ".join(each.name + "?" * (not each.required) for each in max(after, key=len)), 2 * _VALUE_SIZE)
    if (least := min(map(_least, after))) > min(map(_least, before)):
        yield Change(name, "changed", f"now needs {_arguments(least)}: `({shown})`", "omitting", position=least - 1)
    if (most := max(map(_most, after))) < max(map(_most, before)):
        detail = f"now takes at most {_arguments(int(most))}: `({shown})`" if most else "now takes no arguments"
        yield Change(name, "changed", detail, "passing", position=int(most))


def _overloads(symbol: Symbol) -> list[list[Parameter]]:
    """The parameters of each way to call a function, or to construct a class."""
    if symbol.kind not in ("function", "class"):
        return []
    forms = list(statements(symbol.signature))
    if symbol.kind == "class":
        forms = [
            each for form in forms for each in statements(form.body) if "constructor" in each.text.partition("(")[0]
        ]
    return [signatures.parameters([each.text]) for each in forms if signatures.is_callable(each.text)]


def _least(parameters: list[Parameter]) -> int:
    return sum(each.required for each in parameters)


def _most(parameters: list[Parameter]) -> float:
    return inf if any(each.name.startswith("...") for each in parameters) else len(parameters)


def _arguments(count: int) -> str:
    return f"{count} argument{'s' * (count != 1)}"
