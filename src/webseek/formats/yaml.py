"""Splicing YAML mappings. The library finds the places; its own writer would re-indent the file."""

import json
import warnings
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode

from webseek.formats.splice import Keys, append_lines, drop_lines, newline


def load(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the file, which holds keys
            return YAML(typ="safe", pure=True).load(text) or {}
    except (YAMLError, TypeError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        raise ValueError(f"line {line + 1}: this is not valid YAML") from None


def span(text: str, keys: Keys) -> tuple[int, int] | None:
    node = _find(text, keys)
    if node is None or (isinstance(node, MappingNode) and not node.flow_style):
        return None
    if keys and node.start_mark.index == node.end_mark.index:  # an empty value is placed at whatever follows it
        colon = text.find(":", _pair(text, keys)[0].end_mark.index)
        return colon + 1, colon + 1
    return node.start_mark.index, node.end_mark.index


def spell(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {spell(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def add(text: str, keys: Keys, value: Any) -> str:
    mapping, new = _find(text, keys[:-1]), f"{keys[-1]}: {spell(value)}"
    if not isinstance(mapping, MappingNode):
        return append_lines(text, new)
    if not mapping.value:
        at = mapping.end_mark.index - 1
        return text[:at] + new + text[at:]
    first = mapping.value[0][0].start_mark
    gap = ", " if mapping.flow_style else newline(text) + " " * first.column
    return text[: first.index] + new + gap + text[first.index :]


def drop(text: str, keys: Keys) -> str:
    if not keys:
        return text
    key, value = _pair(text, keys)
    start, end = key.start_mark.index, value.end_mark.index
    mapping = _find(text, keys[:-1])
    if mapping.flow_style:
        return text[:start] + text[end:].removeprefix(",").removeprefix(" ")
    if isinstance(value, MappingNode) and not value.flow_style:  # its end is the start of what follows
        end = value.value[-1][1].end_mark.index
    following = next((other.start_mark.index for other, _ in mapping.value if other.start_mark.index >= end), None)
    if key.start_mark.index == mapping.value[0][0].start_mark.index and following and text[end:following].isspace():
        return text[:start] + text[following:]
    return drop_lines(text, start, end)


def _pair(text: str, keys: Keys) -> Any:
    return next(pair for pair in _find(text, keys[:-1]).value if pair[0].value == keys[-1])


def _find(text: str, keys: Keys) -> Any:
    with warnings.catch_warnings(action="ignore"):
        node = YAML(typ="safe", pure=True).compose(text)
    for key in keys:
        pairs = node.value if isinstance(node, MappingNode) else []
        node = next((value for name, value in pairs if name.value == key), None)
    return node
