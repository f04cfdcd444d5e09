"""In-place editing of TOML."""

import json
import re
from collections.abc import Iterator
from datetime import date, time
from typing import Any, NamedTuple

import tomli  # unlike tomllib, it takes TOML 1.1, as Codex does

from webseek.formats.splice import Keys, append_lines, break_before, drop_lines, newline

_STRING = r'"""(?:\\.|[^\\])*?"{3,5}' r"|'''.*?'{3,5}" r'|"(?:\\.|[^"\\])*+"' r"|'[^']*'"
_KEY = re.compile(r"""(?:"(?:\\.|[^"\\])*+"|'[^']*'|[\w. \t-])+""")
_GAP = re.compile(r"(?:[\s,]|#[^\n]*)*+")
_HEADING = re.compile(r"(?:#.*\n)+(?=\s*\n|\Z)")  # comments about the whole file, not about its first table
_PIECE = re.compile(rf"{_STRING}|#[^\r\n]*|\r\n|.", re.DOTALL)


class _Statement(NamedTuple):
    """A table's header, or a key with its value."""

    keys: Keys
    table: Keys  # what its own key is relative to; for a header, the same as `keys`
    start: int
    value: int
    end: int
    inline: bool = False

    @property
    def is_header(self) -> bool:
        return self.keys == self.table


class _Row(NamedTuple):
    """An item of a multi-line array."""

    above: list[str]  # lines that hold only a comment, or nothing
    source: str
    comment: str = ""  # the trailing comment, with its leading spaces


def load(text: str) -> Any:
    try:
        return tomli.loads(text, parse_float=lambda number: number if "nan" in number else float(number))
    except tomli.TOMLDecodeError as error:
        raise ValueError(f"line {error.lineno}: {error.msg}") from None


def span(text: str, keys: Keys) -> tuple[int, int] | None:
    return next(((each.value, each.end) for each in _scan(text) if each.keys == keys and not each.is_header), None)


def serialize(value: Any, former: str = "") -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair((key,), item) for key, item in value.items()) + " }"
    if isinstance(value, list):
        if former.startswith("[") and "\n" in former:
            return _rewrite_array(former, value)
        return "[" + ", ".join(map(serialize, value)) + "]"
    if isinstance(value, str | int):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, float | date | time):
        return str(value)
    raise TypeError(f"TOML has no {type(value).__name__}")


def _rewrite_array(source: str, items: list[Any]) -> str:
    """A multi-line array rewritten to hold `items`. Comments move with their items; standalone ones always stay."""
    opening, rows, closing = _rows(source)
    first = re.search(r"\n([ \t]*)[^\s\]]", source)
    indent = first[1] if first else "    "
    unused: dict[str, list[int]] = {}
    for at, row in enumerate(rows):
        unused.setdefault(serialize(load(f"item = {row.source}")["item"]), []).append(at)
    places = [unused[spelt].pop(0) if unused.get(spelt := serialize(item)) else None for item in items]
    kept, orphans = set(places), list[str]()
    for at, row in enumerate(rows):
        orphans += row.above
        if at in kept:
            rows[at], orphans = row._replace(above=orphans), []
    lines = [f"[{opening}"]
    for item, place in zip(items, places, strict=True):
        row = _Row([], serialize(item)) if place is None else rows[place]
        lines += [*row.above, f"{indent}{row.source},{row.comment}"]
    return newline(source).join([*lines, *orphans, *closing]) + "]"


def _rows(source: str) -> tuple[str, list[_Row], list[str]]:
    """A multi-line array split into the comment after its `[`, its items, and the lines before its `]`."""
    items, gaps, end = [], [], 1
    while True:
        start = _skip(source, end)
        gaps.append(re.split(r"\r?\n", re.sub(r"(#.*)|,", r"\1", source[end:start])))
        if source[start] == "]":
            break
        end = _value_end(source, start)
        items.append(source[start:end])
    comments = [gap[0] if "#" in gap[0] else "" for gap in gaps]
    rows = []
    for at, item in enumerate(items):
        shares_line = at > 0 and len(gaps[at]) == 1
        if shares_line and comments[at + 1]:  # the comment is about several items, and outlives any one of them
            rows.append(_Row([], item))
            line_start = next(n for n in range(at, -1, -1) if n == 0 or len(gaps[n]) > 1)
            rows[line_start].above.append(comments[at + 1])
        else:
            rows.append(_Row(gaps[at][1:-1], item, comments[at + 1]))
    return comments[0], rows, gaps[-1][1:] or [""]


def add(text: str, keys: Keys, value: Any) -> str:
    statements, parent = list(_scan(text)), keys[:-1]
    inline = [each for each in statements if _within(keys, each.keys) and text[each.value] == "{"]
    if inline:
        innermost = max(inline, key=lambda each: len(each.keys))
        at = innermost.value + 1
        comma = "," if text[_skip(text, at)] != "}" else ""
        return f"{text[:at]} {_pair(keys[len(innermost.keys) :], value)}{comma}{text[at:]}"
    if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()) and len(value) == 1:
        [(key, item)] = value.items()
        return add(text, (*keys, key), item)  # a table that holds only a table needs no header
    if isinstance(value, dict) and not any(_within(keys, each.keys) and len(each.keys) > 1 for each in statements):
        return append_lines(text, "", f"[{_dotted(keys)}]", *(_pair((key,), item) for key, item in value.items()))
    for table in (parent[:depth] for depth in range(len(parent), -1, -1)):  # a table may have no line of its own
        if near := [each for each in statements if _within(each.keys, table) and _within(table, each.table)]:
            last = max(near, key=lambda each: each.end)
            at = _line_end(text, last.end)
            return text[:at] + newline(text) + _pair(keys[len(last.table) :], value) + text[at:]
    heading = _HEADING.match(text)
    at = heading.end() if heading else 0
    return text[:at] + _pair(keys, value) + newline(text) + text[at:]


def drop(text: str, keys: Keys) -> str:
    while gone := [each for each in _scan(text) if _within(each.keys, keys)]:
        last = max(gone, key=lambda each: each.end)
        if last.inline:
            text = _drop_inline(text, last)
            continue
        start = last.start
        if last.is_header and (comment := text[last.end : _line_end(text, last.end)].lstrip()):
            text = text[:start] + comment + text[_line_end(text, last.end) :]
            continue
        if last.is_header and text[: (above := break_before(text, start))].endswith("\n"):
            start = above  # also the blank line before the table
        text = drop_lines(text, start, _line_end(text, last.end))
    return text


def _drop_inline(text: str, pair: _Statement) -> str:
    head, tail = text[: pair.start].removesuffix(" "), text[pair.end :]
    if tail.lstrip().startswith(","):
        return head + tail.lstrip()[1:]
    return head.rstrip().removesuffix(",") + tail if head.rstrip().endswith(",") else head + tail


def _scan(text: str, at: int = 0, table: Keys = (), inline: bool = False) -> Iterator[_Statement]:
    """The statements of valid TOML, those inside inline tables too."""
    while (start := _skip(text, at)) < len(text) and text[start] != "}":
        brackets = text.count("[", start, start + 2) if text[start] == "[" else 0
        key = _KEY.match(text, start + brackets)
        assert key
        if brackets:
            table, at = _keys(key[0]), key.end() + brackets
            yield _Statement(table, table, start, start, at)
            continue
        keys, value = table + _keys(key[0]), _skip(text, key.end() + 1)
        at = _value_end(text, value)
        if text[value] == "{":
            yield from _scan(text, value + 1, keys, inline=True)
        yield _Statement(keys, table, start, value, at, inline)


def _value_end(text: str, at: int) -> int:
    depth, end = 0, at
    for piece in _PIECE.finditer(text, at):
        if depth == 0 and piece[0][0] in ",]}#\r\n":
            break
        depth += (piece[0] in ("[", "{")) - (piece[0] in ("]", "}"))
        if not piece[0].isspace():
            end = piece.end()
    return end


def _keys(spelt: str) -> Keys:
    keys: Keys = ()
    nested = tomli.loads(f"{spelt} = 0")
    while nested:
        [(key, nested)] = nested.items()
        keys += (key,)
    return keys


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    assert gap
    return gap.end()


def _line_end(text: str, at: int) -> int:
    return at + len(text[at:].partition("\n")[0].removesuffix("\r"))


def _within(keys: Keys, table: Keys) -> bool:
    return keys[: len(table)] == table


def _dotted(keys: Keys) -> str:
    return ".".join(key if re.fullmatch("[A-Za-z0-9_-]+", key) else serialize(key) for key in map(str, keys))


def _pair(keys: Keys, value: Any) -> str:
    return f"{_dotted(keys)} = {serialize(value)}"
