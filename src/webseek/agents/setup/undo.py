"""Applies edits to a settings document while keeping an undo log, and reverts them."""

from typing import Any, Literal

from msgspec import Struct

from webseek.agents.edits import Item, OwnedTable, Setting
from webseek.formats.document import Document, dotted
from webseek.formats.splice import Keys


class Undo(Struct, omit_defaults=True):
    """One entry of the undo log.

    A value is reverted only if the user has not changed it, a container only if it is empty, and an entry always.
    """

    kind: Literal["value", "item", "container", "entry"]
    keys: Keys
    value: Any = None
    former: str | None = None  # the previous source text; None if the key was absent


class Editor:
    """Edits one document and records how to undo each step."""

    def __init__(self, document: Document, undo_log: list[Undo]) -> None:
        self.document = document
        self.undo_log = list(undo_log)
        self.summary: list[str] = []  # lines to show the user

    def apply(self, edit: Setting | Item | OwnedTable) -> None:
        if isinstance(edit, Setting):
            self._set(edit.keys, edit.value, edit.force)
        elif isinstance(edit, Item):
            self._include(edit)
        elif self.document.get(*edit.keys) is None:
            self._create(edit.keys, edit.fields)
            self.undo_log.append(Undo("entry", edit.keys))
            self.undo_log += [Undo("value", keys, value) for keys, value in _leaves(edit.keys, edit.fields)]
            self.summary.append(f"add {dotted(edit.keys)}")
        else:
            self.claim(edit)
            for keys, value in _leaves(edit.keys, edit.fields):
                self._set(keys, value, keys[-1] in edit.forced)

    def claim(self, edit: OwnedTable) -> None:
        """Treat an entry as ours if the undo log is lost and the entry has exactly the form that setup writes."""
        entry = self.document.table(*edit.keys)
        program = entry.get("command")
        if not self.undo_log and entry.keys() == edit.fields.keys() and program not in ("webseek", ["webseek", "mcp"]):
            self.undo_log.append(Undo("entry", edit.keys))

    @property
    def has_untouched_entry(self) -> bool:
        """Whether the document has an entry of ours that the user has not modified."""
        written = [(step.keys, step.value) for step in self.undo_log if step.kind == "value"]
        entries = [step.keys for step in self.undo_log if step.kind == "entry"]
        leaves = [leaf for keys in entries for leaf in _leaves(keys, self.document.table(*keys))]
        return bool(entries) and all(leaf in written for leaf in leaves)

    def undo(self) -> None:
        document = self.document
        entries = [step.keys for step in self.undo_log if step.kind == "entry"]
        for step in reversed(self.undo_log):
            now, name = document.get(*step.keys), dotted(step.keys)
            if now is None or any(keys == step.keys[: len(keys)] != step.keys for keys in entries):
                continue
            if step.kind == "item" and step.value in document.items(*step.keys):
                document.restore((*step.keys, now.index(step.value)), None)
                self.summary.append(f"remove {step.value} from {name}")
            elif step.kind == "entry" or (step.kind == "value" and now == step.value):
                document.restore(step.keys, step.former)
                self.summary.append(f"remove {name}" if step.former is None else f"restore {name}")
            elif step.kind == "container" and not now and _is_blank(document.source(step.keys) or ""):
                document.restore(step.keys, step.former)
        self.undo_log = []

    def _set(self, keys: Keys, value: Any, force: bool) -> None:
        now = self.document.get(*keys)
        step = next((step for step in self.undo_log if (step.kind, step.keys) == ("value", keys)), None)
        if now == value or not (force or now is None or (step and now == step.value)):
            return
        former = step.former if step else self.document.source(keys)
        self._create(keys, value)
        new = Undo("value", keys, value, former)
        self.undo_log = [new if each is step else each for each in self.undo_log] if step else [*self.undo_log, new]
        self.summary.append(f"set {dotted(keys)}" + (f" to {str(value).lower()}" if isinstance(value, int) else ""))

    def _include(self, edit: Item) -> None:
        if self.document.get(*edit.keys) is None:
            former = self.document.source(edit.keys)
            self._create(edit.keys, [])
            self.undo_log.append(Undo("container", edit.keys, former=former))
        self.document.require(edit.keys, list)
        if edit.value not in (items := self.document.items(*edit.keys)):
            self._create((*edit.keys, len(items)), edit.value)
            self.undo_log.append(Undo("item", edit.keys, edit.value))
            self.summary.append(f"add {edit.value} to {dotted(edit.keys)}")

    def _create(self, keys: Keys, value: Any) -> None:
        """Set `value` at `keys`, and log each container that this creates or that was empty."""
        document = self.document
        depth = next((n for n in range(1, len(keys)) if document.get(*keys[:n]) is None), len(keys))
        parent = keys[: depth - 1]
        document.require(parent, list if isinstance(keys[depth - 1], int) else dict)
        source = document.source(parent)
        if not document.get(*parent) and (_is_blank(source) if source else not parent):
            self.undo_log.append(Undo("container", parent, former=source))
        self.undo_log += [
            Undo("container", keys[:n], former=document.source(keys[:n])) for n in range(depth, len(keys))
        ]
        for key in reversed(keys[depth:]):
            value = {key: value}
        document.put(keys[:depth], value)


def _is_blank(source: str) -> bool:
    """Whether a container's source text is empty, without even a comment."""
    return not source.strip("{}[] \t\r\n")


def _leaves(keys: Keys, value: Any) -> list[tuple[Keys, Any]]:
    if not isinstance(value, dict):
        return [(keys, value)]
    return [leaf for key, item in value.items() for leaf in _leaves((*keys, key), item)]
