"""A few top-level sections of another tool's YAML file, with every scalar as text.

Loading the YAML library and parsing a whole file with it would cost each hook process tens of milliseconds. Sections in
the plain block style that programs write are therefore read here, and anything else goes to the library.
"""

import re
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

from webseek.core.errors import ConfigError
from webseek.system import files

_TOP = re.compile(r"(\w[\w-]*):(?: |$)")
_PAIR = re.compile(r"""( *)(\w[\w-]*):(?: +(?:"([^"\\]*)"|'([^']*)'|(\w(?:[\w./:@%=+?&-]*[\w/=])?)))?(?: +#.*)? *""")


def read_sections(path: Path, wanted: Collection[str]) -> dict[str, Any]:
    """Those of the `wanted` sections that the file has. No error quotes the file, which may hold keys."""
    text = files.read_text(path) or ""
    found = plain_sections(text, wanted)
    return _any_sections(text, wanted, path) if found is None else found


def plain_sections(text: str, wanted: Collection[str]) -> dict[str, Any] | None:
    """None unless the sections hold only nested `name: value` lines."""
    root: dict[str, Any] = {}
    tables = [(0, root)]  # the open ones, each with the indentation of its members
    parent, reading = None, False  # `parent` is the name on the line before, if it had no value
    for line in re.split("\r\n?|\n", text):
        if line.lstrip(" ")[:1] in ("", "#"):
            continue
        if line[0] != " ":
            if not (top := _TOP.match(line)):
                return None
            reading = top[1].lower() in wanted
        if not reading:
            continue
        if not (pair := _PAIR.fullmatch(line)) or re.search("[\x85\u2028\u2029]", line):  # YAML's other line breaks
            return None
        indent, name = len(pair[1]), pair[2]
        if parent and indent > tables[-1][0]:
            tables[-1][1][parent] = {}
            tables.append((indent, tables[-1][1][parent]))
        while indent < tables[-1][0]:
            tables.pop()
        if indent != tables[-1][0] or name in tables[-1][1]:
            return None
        tables[-1][1][name] = pair[3] or pair[4] or pair[5] or ""
        parent = name if pair.lastindex == 2 else None
    return root or None


def _any_sections(text: str, wanted: Collection[str], path: Path) -> dict[str, Any]:
    if not text:
        return {}
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):  # they quote the file
            document = YAML(typ="base", pure=True).load(text) or {}
    except (YAMLError, RecursionError, TypeError, ValueError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}," if mark else path
        raise ConfigError(f"{place} is not valid YAML. Mend it: indent with spaces, and give each name once.") from None
    if not isinstance(document, dict):
        raise ConfigError(f"{path} does not hold `name: value` settings. Mend or remove it.")
    return {name: value for name, value in document.items() if str(name).lower() in wanted}
