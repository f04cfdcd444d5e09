"""In-place editing of JSON, which may have comments and trailing commas."""

import json
import re
from typing import Any, NamedTuple

from webseek.formats.splice import Keys, append_lines, break_before, drop_lines, newline

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*[\]}}])")
_TOKEN = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, if it has one
    value: int
    end: int


def load(text: str) -> Any:
    plain = _plain(text)
    try:
        return json.loads(plain) if plain.strip(" \t\r\n") else {}
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno}: {error.msg.removesuffix(' at')}") from None


def span(text: str, keys: Keys) -> tuple[int, int] | None:
    found = _find(_plain(text), keys)
    return (found.value, found.end) if found else None


def serialize(value: Any, former: str = "") -> str:
    return json.dumps(value, ensure_ascii=False)


def add(text: str, keys: Keys, value: Any) -> str:
    if span(text, ()) is None:
        text = append_lines(text, "{}")
    plain = _plain(text)
    container = _find(plain, keys[:-1])
    assert container
    members, inside, close = _members(plain, container.value), container.value + 1, container.end - 1
    outer, step = _indent_of(text, container.value), _indent_step(plain)
    indent = _indent_of(text, members[-1].start) if members else outer
    line = newline(text) + (outer + step if indent == outer and step else indent)
    label = f"{serialize(keys[-1])}: " if isinstance(keys[-1], str) else ""
    one_line = "\n" not in text[inside:close]

    if one_line and not text[inside:close].strip() and (len(keys) == 1 or "\n" in plain.strip()):
        return text[:inside] + line + label + _block(value, line, step) + newline(text) + outer + text[close:]
    new = " " + label + serialize(value) if one_line else line + label + _block(value, line, step)
    at = len(text[:close].rstrip())
    if rest_of_line := re.match(r"[ \t]*(?=\r?\n)", text[at:close]):
        at += rest_of_line.end()
    if not members:
        return text[:at] + new + text[at:]
    end = members[-1].end
    if "," in _blanked(_COMMENT, text[end:close]):
        return text[:at] + new + "," + text[at:]
    return text[:end] + "," + text[end:at] + new + text[at:]


def drop(text: str, keys: Keys) -> str:
    member = _find(_plain(text), keys)
    assert member
    if not keys:
        return drop_lines(text, member.start, member.end) if text[member.end :][:1] in "\r\n" else text
    bare = _blanked(_COMMENT, text)
    start = break_before(text, member.start)
    head, tail = text[:start], text[member.end :]
    if (after := bare[member.end :].lstrip()).startswith(","):
        comma = len(tail) - len(after)
        tail = tail[:comma] + tail[comma + 1 :]
    elif (before := bare[:start].rstrip()).endswith(","):
        head = head[: len(before) - 1] + head[len(before) :]
    ends_in_comment = any(found.end() == start and found[0][:2] == "//" for found in _COMMENT.finditer(text))
    if ends_in_comment and re.match(r"[ \t]*\S", tail):
        head += text[start : member.start]  # or the comment would swallow the rest of the line
    return head + tail


def _plain(text: str) -> str:
    """`text` as strict JSON: comments and trailing commas become spaces, so offsets do not change."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[1]) if found[1] else found[0], text)


def _find(plain: str, keys: Keys) -> _Member | None:
    if not plain.strip():
        return None
    start = _next(plain, 0)
    found: _Member | None = _Member("", start, start, len(plain.rstrip()))
    for key in keys:
        if found is None or plain[found.value] not in "{[":
            return None
        found = {member.key: member for member in _members(plain, found.value)}.get(key)  # the last duplicate wins
    return found


def _members(plain: str, opening: int) -> list[_Member]:
    members: list[_Member] = []
    end = opening + 1
    while plain[start := _next(plain, end)] not in "}]":
        key, value = len(members), start
        if plain[opening] == "{":
            key, end = _DECODER.raw_decode(plain, start)
            value = _next(plain, end)
        end = _DECODER.raw_decode(plain, value)[1]
        members.append(_Member(key, start, value, end))
    return members


def _next(plain: str, at: int) -> int:
    token = _TOKEN.search(plain, at)
    assert token
    return token.start()


def _indent_of(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _indent_step(plain: str) -> str:
    first = re.search(r'^([ \t]+)"', plain, re.MULTILINE)
    return first[1][:8] if first else "  "


def _block(value: Any, line: str, step: str) -> str:
    """`value` serialized with one member per line. `line` is the newline and indentation of its first line."""
    if not (value and isinstance(value, dict)):
        return serialize(value)
    inner = line + step
    return "{" + ",".join(f"{inner}{serialize(k)}: {_block(v, inner, step)}" for k, v in value.items()) + line + "}"
