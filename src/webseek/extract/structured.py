"""Long JSON and YAML, OpenAPI among them, cut at their keys. Each piece is the file's own text under its key path.

A heading's anchor is the JSON Pointer of its value, so the target of a `$ref` can be read as an address.
"""

import json
import re
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from webseek.core.limits import MAX_PAGE_NESTING
from webseek.core.text import one_line, shorten
from webseek.extract.document import Document
from webseek.extract.markdown import fenced

WHOLE_CHARS = 4_000  # a file this short is shown as it is
_PIECE_CHARS = 1_500  # a longer value is cut at its own keys
_SECTION_CHARS = 200  # a longer table or list gets a heading; shorter members share one
_DEEPEST_CUT = 10
_KEY_SIZE = 100
_BETWEEN = re.compile(r"[\s,:]*")

KeyPath = tuple[str | int, ...]


class _Member(NamedTuple):
    """A key with its value, or an item of a list, as a span of the file."""

    key: str | int
    start: int
    end: int
    members: Sequence["_Member"] = ()


class _Writer:
    language: str

    def __init__(self, text: str) -> None:
        self.text = text
        self._blocks: list[str] = []
        self._lines = 0
        self._targets: dict[str, int] = {}

    def show(self, members: Sequence[_Member]) -> str:
        """Neighbouring members as a piece of the format."""
        raise NotImplementedError

    def preamble(self, member: _Member) -> str:
        """What stands in `member` ahead of its own members, if that is more than its key."""
        return ""

    def document(self, members: Sequence[_Member]) -> Document:
        self._write((), members)
        return Document("", "\n\n".join(self._blocks), targets=self._targets)

    def _write(self, path: KeyPath, members: Sequence[_Member]) -> None:
        for place, group in enumerate(_groups(members)):
            first, own = group[0], (*path, group[0].key)
            is_cut = bool(first.members) and first.end - first.start > _PIECE_CHARS
            if is_cut or (len(group) == 1 and (place or _is_section(first))):
                self._add(f"{'#' * min(len(own), 6)} {_dotted(own)} {{#{_pointer(own)}}}")
            elif place or isinstance(first.key, int):
                self._add(f"{'#' * min(len(own), 6)} {_dotted(own)} to {_dotted((group[-1].key,))}")
            if is_cut:
                if preamble := self.preamble(first):
                    self._add(fenced(preamble, self.language))
                self._write(own, first.members)
            else:
                self._point_at(path, group)
                self._add(fenced(self.show(group), self.language))

    def _point_at(self, path: KeyPath, members: Sequence[_Member]) -> None:
        for member in members:
            self._targets[_pointer((*path, member.key))] = self._lines
            self._point_at((*path, member.key), member.members)

    def _add(self, block: str) -> None:
        self._blocks.append(block)
        self._lines += block.count("\n") + 2


def _is_section(member: _Member) -> bool:
    return bool(member.members) and member.end - member.start > _SECTION_CHARS


def _groups(members: Sequence[_Member]) -> Iterator[list[_Member]]:
    group: list[_Member] = []
    for member in members:
        if group and (_is_section(member) or _is_section(group[0]) or member.end - group[0].start > _PIECE_CHARS):
            yield group
            group = []
        group.append(member)
    yield group


def _dotted(path: KeyPath) -> str:
    keys = (f"[{key}]" if isinstance(key, int) else f".{shorten(one_line(key), _KEY_SIZE)}" for key in path)
    return "".join(keys).removeprefix(".")


def _pointer(path: KeyPath) -> str:
    keys = (str(key)[:_KEY_SIZE].replace("~", "~0").replace("/", "~1") for key in path)
    return "".join(f"/{quote(key, '$@:', errors='replace')}" for key in keys)


class _Json(_Writer):
    language = "json"
    _decoder = json.JSONDecoder(parse_int=str)  # Python refuses very long integers

    def members(self, opening: int, depth: int = 0) -> list[_Member]:
        """The members of the object or array that opens at `opening`."""
        members: list[_Member] = []
        at = self._next(opening + 1)
        while self.text[at] not in "]}":
            key, value_at = len(members), at
            if self.text[opening] == "{":
                key, after = self._decoder.raw_decode(self.text, at)
                value_at = self._next(after)
            _, end = self._decoder.raw_decode(self.text, value_at)
            has_members = self.text[value_at] in "[{" and end - at > _SECTION_CHARS and depth < _DEEPEST_CUT
            members.append(_Member(key, at, end, self.members(value_at, depth + 1) if has_members else ()))
            at = self._next(end)
        return members

    def show(self, members: Sequence[_Member]) -> str:
        """One line for each member. Numbers and escapes stay as they were written."""
        brackets = "[]" if isinstance(members[0].key, int) else "{}"
        pieces = (self.text[member.start : member.end].join(brackets) for member in members)
        return ",\n".join(msgspec.json.format(piece, indent=0)[1:-1] for piece in pieces)

    def _next(self, at: int) -> int:
        between = _BETWEEN.match(self.text, at)
        return between.end() if between else at


class _Yaml(_Writer):
    language = "yaml"

    def show(self, members: Sequence[_Member]) -> str:
        return dedent(self.text[members[0].start : members[-1].end]).strip("\n")

    def preamble(self, member: _Member) -> str:
        text = dedent(self.text[member.start : member.members[0].start]).strip("\n")
        return "" if re.fullmatch(r"(?:[^#\n]*:|-+)?\s*", text) else text

    def members(self) -> Sequence[_Member]:
        """The members of the file's one document, or else its documents. Aliases are not expanded."""
        import yaml

        events = yaml.parse(self.text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))

        def inside(opening: yaml.Event, depth: int) -> list[_Member]:
            if not isinstance(opening, yaml.CollectionStartEvent):
                return []
            if depth > MAX_PAGE_NESTING:
                raise RecursionError
            members: list[_Member] = []
            while not isinstance(event := next(events), yaml.CollectionEndEvent):
                key: str | int = len(members)
                start = self._line_start(event)
                if isinstance(opening, yaml.MappingStartEvent):
                    inside(event, depth + 1)
                    key, event = getattr(event, "value", "?"), next(events)
                members.append(_Member(key, start, start, inside(event, depth + 1)))
            return [] if opening.flow_style or depth > _DEEPEST_CUT else members

        documents: list[_Member] = []
        try:
            for event in events:
                if isinstance(event, yaml.DocumentStartEvent):
                    start = self._line_start(event)
                    documents.append(_Member(len(documents), start, start, inside(next(events), 0)))
        except yaml.YAMLError:
            return ()
        members = documents[0].members if len(documents) == 1 else documents
        return _tiled([members[0]._replace(start=0), *members[1:]], 0, len(self.text)) if members else ()

    def _line_start(self, event: Any) -> int:
        """Where the line of a parser's `event` starts, with the comments right above it."""
        at = event.start_mark.index
        start = self.text.rfind("\n", max(0, at - _PIECE_CHARS), at) + 1
        margin = self.text[start:at].partition("-")[0]
        while start and self.text.startswith(f"{margin}#", above := self.text.rfind("\n", 0, start - 1) + 1):
            start = above
        return start


def _tiled(members: Sequence[_Member], start: int, end: int) -> list[_Member]:
    """`members`, each ending where the next begins, so that no line falls between them."""
    ends = [*(member.start for member in members[1:]), end]
    return [
        member._replace(
            start=(begin := max(start, member.start)), end=stop, members=_tiled(member.members, begin, stop)
        )
        for member, stop in zip(members, ends, strict=False)
    ]


def read_json(text: str) -> Document | None:
    """The file cut at its keys, or None if it is not a JSON object or array."""
    writer = _Json(text := text.strip())
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
        members = writer.members(0) if text[0] in "[{" else []
        return writer.document(members) if members else None
    except (ValueError, RecursionError):
        return None


def read_yaml(text: str) -> Document | None:
    """The file cut at its keys, or None if it is not YAML in block style."""
    writer = _Yaml(text)
    try:
        return writer.document(members) if (members := writer.members()) else None
    except RecursionError:
        return None
