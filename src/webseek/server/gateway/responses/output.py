"""The one response that the client sees, made from the upstream's several."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from webseek.server.gateway.responses.sources import Sources
from webseek.server.gateway.responses.toolset import Toolset
from webseek.server.gateway.responses.wire import Json, objects

_OPENING = ("response.created", "response.queued", "response.in_progress")
_ENDING = ("response.completed", "response.incomplete", "response.failed")
_IN_A_PART = ("response.content_part.", "response.output_text.", "response.refusal.", "response.reasoning_text.")
# The upstream would repeat our versions of these.
_ECHOED: Json = {"tools": [], "tool_choice": "auto", "max_tool_calls": None, "max_output_tokens": None}


class Output:
    """The response so far. Its methods return the events that tell a streaming client of each change."""

    def __init__(self, request: Json) -> None:
        self.items: list[Json] = []
        self.usage: Json = {}
        self.id = ""
        self._echo = {name: request.get(name, default) for name, default in _ECHOED.items()}
        self._echo["previous_response_id"] = request.get("previous_response_id")
        self._envelope: Json = {}
        self._unfinished: set[int] = set()

    def update(self, response: Json) -> None:
        """Take the upstream's latest fields. The id stays that of its first response."""
        self.id = self.id or str(response.get("id") or f"resp_{secrets.token_hex(16)}")
        self._envelope |= {name: value for name, value in response.items() if name != "output_text"}

    def snapshot(self, **fields: Any) -> Json:
        own = {"id": self.id, "object": "response", "output": list(self.items), "usage": self.usage or None}
        return self._envelope | self._echo | own | fields

    def add(self, item: Json) -> Json:
        """Append an item. Clients tell items apart by id, and an upstream may leave it out or repeat it."""
        if not item.get("id") or any(item["id"] == each["id"] for each in self.items):
            item = item | {"id": f"{item.get('id') or 'item'}_{secrets.token_hex(8)}"}
        self._unfinished.add(len(self.items))
        self.items.append(item)
        return {"type": "response.output_item.added", "output_index": len(self.items) - 1, "item": item}

    def finish(self, index: int, item: Json) -> Json:
        self._unfinished.discard(index)
        self.items[index] = item = item | {"id": self.items[index]["id"]}
        return {"type": "response.output_item.done", "output_index": index, "item": item}

    def position(self, index: int) -> Json:
        return {"output_index": index, "item_id": self.items[index]["id"]}

    def end(self, status: str, **fields: Any) -> list[Json]:
        events = [self.finish(at, self.items[at] | {"status": "incomplete"}) for at in sorted(self._unfinished)]
        return [*events, {"type": f"response.{status}", "response": self.snapshot(status=status, **fields)}]


@dataclass
class _Slot:
    """One of a round's items."""

    item: Json  # as the upstream gave it
    upstream_index: object
    index: int | None = None  # in the client's response. Our calls have none
    is_done: bool = False


class Round:
    """Translates the events of one upstream response: it hides our calls, and renumbers and annotates the rest."""

    def __init__(self, output: Output, toolset: Toolset, sources: Sources) -> None:
        self.response: Json | None = None  # once it has ended
        self.status = ""
        self._output = output
        self._toolset = toolset
        self._sources = sources
        self._is_first = not output.id
        self._slots: list[_Slot] = []

    @property
    def items(self) -> list[Json]:
        return [slot.item for slot in self._slots]

    def translate(self, event: Json) -> Iterator[Json]:
        """The client's events for one of the upstream's."""
        kind, item, response = str(event.get("type")), _object(event, "item"), _object(event, "response")
        if not self._output.id or (self._is_first and kind in _OPENING):
            opening = kind if self._output.id else "response.created"
            self._output.update(response)
            fields = {"status": "in_progress", "error": None, "incomplete_details": None}
            yield {"type": opening, "response": self._output.snapshot(**fields)}
        if kind in _ENDING:
            yield from self._end(kind.removeprefix("response."), response)
        elif kind.startswith("response.output_item.") and not item:
            return
        elif kind == "response.output_item.added":
            self._slots.append(slot := _Slot(item, event.get("output_index")))
            if item.get("type") != "function_call" or item.get("name"):  # or else it may yet turn out to be ours
                yield from self._show(slot, item)
        elif kind == "response.output_item.done":
            yield from self._finish(item, event.get("output_index"))
        elif "item_id" in event or "output_index" in event:
            found = self._find(event.get("output_index"), event.get("item_id")) or next(reversed(self._slots), None)
            if found and found.index is not None:
                yield from self._within_item(kind, event | self._output.position(found.index))
        elif kind not in _OPENING:
            yield event

    def _end(self, status: str, response: Json) -> Iterator[Json]:
        listed = objects(response.get("output"))
        if not self._slots:  # a plain reply
            for index, item in enumerate(listed):
                yield from self._finish(item, index)
        for item in listed:
            if (slot := self._find(None, item.get("id"), item.get("call_id"))) and not slot.is_done:
                yield from self._finish(item, slot.upstream_index)
        self._output.update(response)
        self._output.usage = _summed(self._output.usage, _object(response, "usage"))
        self.response, self.status = response, status

    def _find(self, upstream_index: object, *ids: object) -> _Slot | None:
        """The item that an event is about. llama.cpp sends no indexes, and names a call by its `call_id`."""
        for slot in reversed(self._slots):
            if upstream_index is not None and slot.upstream_index is not None:
                if slot.upstream_index == upstream_index:
                    return slot
            elif any(each and each in (slot.item.get("id"), slot.item.get("call_id")) for each in ids):
                return slot
        return None

    def _show(self, slot: _Slot, item: Json) -> Iterator[Json]:
        if slot.index is None and not self._toolset.ours(item):
            slot.index = len(self._output.items)
            yield self._output.add(self._toolset.for_client(item))

    def _finish(self, item: Json, upstream_index: object) -> Iterator[Json]:
        if (slot := self._find(upstream_index, item.get("id"), item.get("call_id"))) is None:
            self._slots.append(slot := _Slot(item, upstream_index))
        slot.item, slot.is_done = item, True
        yield from self._show(slot, item)
        if slot.index is not None:
            if item.get("type") == "message":
                item = item | {"content": [self._annotated(part) for part in objects(item.get("content"))]}
            yield self._output.finish(slot.index, self._toolset.for_client(item))

    def _within_item(self, kind: str, event: Json) -> Iterator[Json]:
        if kind.startswith(_IN_A_PART):
            event.setdefault("content_index", 0)
        if kind == "response.output_text.done":
            place = {name: event[name] for name in ("item_id", "output_index", "content_index")}
            for number, citation in enumerate(self._sources.citations(str(event.get("text")))):
                added = {"annotation_index": number, "annotation": citation}
                yield {"type": "response.output_text.annotation.added", **place, **added}
        elif kind.startswith("response.content_part.") and isinstance(event.get("part"), dict):
            event["part"] = self._annotated(event["part"])
        elif kind == "response.function_call_arguments.done" and "name" in event:
            event["name"] = self._output.items[event["output_index"]].get("name")
        yield event

    def _annotated(self, part: Json) -> Json:
        if part.get("type") != "output_text":
            return part
        others = [each for each in objects(part.get("annotations")) if each.get("type") != "url_citation"]
        return part | {"annotations": self._sources.citations(str(part.get("text"))) + others}


def _object(parent: Json, name: str) -> Json:
    return value if isinstance(value := parent.get(name), dict) else {}


def _summed(total: Any, more: Any) -> Any:
    """Two usage objects, added up field by field."""
    if isinstance(total, dict) and isinstance(more, dict):
        return total | {name: _summed(total.get(name), value) for name, value in more.items()}
    if isinstance(total, int | float) and isinstance(more, int | float):
        return total + more
    return more if total is None else total
