"""Putting wants into a document, with a mark for each step, and taking the steps back."""

from typing import Any, Literal

from msgspec import Struct

from webseek.agents.edits import Entry, Item, Setting
from webseek.formats.document import Document, dotted
from webseek.formats.splice import Keys


class Mark(Struct, omit_defaults=True):
    """One step. A value is taken back while it is still ours, a container once it is empty, an entry always."""

    kind: Literal["value", "item", "container", "entry"]
    keys: Keys
    value: Any = None
    former: str | None = None  # as it was written; None if it was not there


class Editor:
    def __init__(self, document: Document, marks: list[Mark]) -> None:
        self.document = document
        self.marks = list(marks)
        self.steps: list[str] = []  # for a person

    def apply(self, want: Setting | Item | Entry) -> None:
        if isinstance(want, Setting):
            self._set(want.keys, want.value, want.firm)
        elif isinstance(want, Item):
            self._include(want)
        elif self.document.get(*want.keys) is None:
            self._create(want.keys, want.fields)
            self.marks.append(Mark("entry", want.keys))
            self.marks += [Mark("value", keys, value) for keys, value in _leaves(want.keys, want.fields)]
            self.steps.append(f"add {dotted(want.keys)}")
        else:
            self.claim(want)
            for keys, value in _leaves(want.keys, want.fields):
                self._set(keys, value, keys[-1] in want.firm)

    def claim(self, want: Entry) -> None:
        """Without marks, as when webseek's home was deleted, an entry in just the form that we write is ours."""
        entry = self.document.table(*want.keys)
        program = entry.get("command")
        if not self.marks and entry.keys() == want.fields.keys() and program not in ("webseek", ["webseek", "mcp"]):
            self.marks.append(Mark("entry", want.keys))

    def undo(self) -> None:
        document = self.document
        entries = [mark.keys for mark in self.marks if mark.kind == "entry"]
        for mark in reversed(self.marks):
            now, name = document.get(*mark.keys), dotted(mark.keys)
            if now is None or any(keys == mark.keys[: len(keys)] != mark.keys for keys in entries):
                continue
            if mark.kind == "item" and mark.value in document.items(*mark.keys):
                document.restore((*mark.keys, now.index(mark.value)), None)
                self.steps.append(f"remove {mark.value} from {name}")
            elif mark.kind == "entry" or (mark.kind == "value" and now == mark.value):
                document.restore(mark.keys, mark.former)
                self.steps.append(f"remove {name}" if mark.former is None else f"restore {name}")
            elif mark.kind == "container" and not now and _is_hollow(document.source(mark.keys) or ""):
                document.restore(mark.keys, mark.former)
        self.marks = []

    def _set(self, keys: Keys, value: Any, firm: bool) -> None:
        now = self.document.get(*keys)
        mark = next((mark for mark in self.marks if (mark.kind, mark.keys) == ("value", keys)), None)
        if now == value or not (firm or now is None or (mark and now == mark.value)):
            return
        former = mark.former if mark else self.document.source(keys)
        self._create(keys, value)
        new = Mark("value", keys, value, former)
        self.marks = [new if each is mark else each for each in self.marks] if mark else [*self.marks, new]
        self.steps.append(f"set {dotted(keys)}" + (f" to {str(value).lower()}" if isinstance(value, int) else ""))

    def _include(self, want: Item) -> None:
        if self.document.get(*want.keys) is None:
            former = self.document.source(want.keys)
            self._create(want.keys, [])
            self.marks.append(Mark("container", want.keys, former=former))
        self.document.require(want.keys, list)
        if want.value not in (items := self.document.items(*want.keys)):
            self._create((*want.keys, len(items)), want.value)
            self.marks.append(Mark("item", want.keys, want.value))
            self.steps.append(f"add {want.value} to {dotted(want.keys)}")

    def _create(self, keys: Keys, value: Any) -> None:
        """Put `value` at `keys`, and mark the containers that are made or opened up on the way."""
        document = self.document
        depth = next((n for n in range(1, len(keys)) if document.get(*keys[:n]) is None), len(keys))
        parent = keys[: depth - 1]
        document.require(parent, list if isinstance(keys[depth - 1], int) else dict)
        source = document.source(parent)
        if not document.get(*parent) and (_is_hollow(source) if source else not parent):
            self.marks.append(Mark("container", parent, former=source))
        self.marks += [Mark("container", keys[:n], former=document.source(keys[:n])) for n in range(depth, len(keys))]
        for key in reversed(keys[depth:]):
            value = {key: value}
        document.put(keys[:depth], value)


def _is_hollow(source: str) -> bool:
    """Whether an empty container holds no comment either."""
    return not source.strip("{}[] \t\r\n")


def _leaves(keys: Keys, value: Any) -> list[tuple[Keys, Any]]:
    if not isinstance(value, dict):
        return [(keys, value)]
    return [leaf for key, item in value.items() for leaf in _leaves((*keys, key), item)]
