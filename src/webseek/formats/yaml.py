"""In-place editing of YAML mappings. PyYAML only locates values, since its writer would re-indent the file."""

import json
from typing import Any

import yaml
from yaml import MappingNode, ScalarNode

from webseek.formats.splice import Keys, append_lines, drop_lines, newline


def load(text: str, typed: bool = True) -> Any:
    """Parse `text`; unless `typed`, all scalars are strings. Errors never quote the file, which may hold keys."""
    try:
        loader = yaml.SafeLoader(text) if typed else yaml.BaseLoader(text)
        root = loader.get_single_node()
        _reject_duplicate_keys(root, set())
        return (root and loader.construct_document(root)) or {}
    except (yaml.YAMLError, TypeError, ValueError, LookupError, AttributeError) as error:  # a tag can raise any
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        raise ValueError(f"line {line + 1}: this is not valid YAML (indent with spaces; give each name once)") from None


def _reject_duplicate_keys(node: Any, visited: set[int]) -> None:
    """Raise on duplicate keys, as CCS does. PyYAML would take the last."""
    if not isinstance(node, MappingNode) or id(node) in visited:
        return
    visited.add(id(node))
    names = set()
    for key, value in node.value:
        if isinstance(key, ScalarNode):
            if key.value in names:
                raise yaml.MarkedYAMLError(problem_mark=key.start_mark)
            names.add(key.value)
        _reject_duplicate_keys(value, visited)


def span(text: str, keys: Keys) -> tuple[int, int] | None:
    node = _find(text, keys)
    if node is None or (isinstance(node, MappingNode) and not node.flow_style):
        return None
    if keys and node.start_mark.index == node.end_mark.index:  # an empty value is placed at whatever follows it
        colon = text.find(":", _pair(text, keys)[0].end_mark.index)
        return colon + 1, colon + 1
    return node.start_mark.index, node.end_mark.index


def serialize(value: Any, former: str = "") -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {serialize(item)}" for key, item in value.items()) + "}"
    return json.dumps(value)


def add(text: str, keys: Keys, value: Any) -> str:
    mapping, new = _find(text, keys[:-1]), f"{keys[-1]}: {serialize(value)}"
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
    node = yaml.compose(text, yaml.SafeLoader)
    for key in keys:
        pairs = node.value if isinstance(node, MappingNode) else []
        node = next((value for name, value in pairs if name.value == key), None)
    return node
