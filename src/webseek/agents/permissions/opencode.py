"""OpenCode's rules for `webfetch`, in the forms of versions 1 and 2. Source: https://opencode.ai/docs/permissions

Within a file the last rule that matches decides. The versions merge files differently, so here each file binds alone.
"""

import json
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple, get_args

from webseek.agents import places
from webseek.agents.base import NAME
from webseek.agents.hosts.opencode import OpenCode
from webseek.core import urls
from webseek.core.data import dig
from webseek.core.policy import Effect, FetchRule
from webseek.formats.document import Document
from webseek.system import files, paths

TOOL = "webfetch"

_FILES = ("opencode.json", "opencode.jsonc")
_FRONT_MATTER = re.compile(r"---\s*\n(.*?\n)---", re.DOTALL)
_RULE_BLOCK = re.compile(r"^(?:tools|permissions?):.*\n(?:(?:[ \t\r#-].*)?\n)*", re.MULTILINE)


class UrlRule(FetchRule, frozen=True):
    """A pattern for the whole address, with `*` and `?`."""

    pattern: str = ""

    def covers(self, address: urls.Address) -> bool:
        root, query = f"{address.scheme}://{address.netloc}", address.query and f"?{address.query}"
        path = urls.plain_path(address.path)
        spellings = (f"{root}{each}{query}".lower() for each in (address.path, path, f"{path}/"))
        return any(_matches(url, self.pattern.lower()) for url in spellings)


class _Permission(NamedTuple):
    action: str
    resource: str
    effect: Any


def rule_lists(project: Path, argv: Sequence[str]) -> Iterator[list[FetchRule]]:
    for source, table in _tables(project):
        yield [
            UrlRule(each.effect, source, each.resource)
            for each in reversed([*_permissions(table)])
            if _matches(TOOL, each.action) and each.effect in get_args(Effect)
        ]


def asks_before(tool: str, project: Path) -> bool:
    """Whether OpenCode always asks the user before it calls our `tool`, by a rule that names that tool."""
    name = f"{NAME}_{tool}"
    matching = ([each for each in _permissions(table) if _matches(name, each.action)] for _, table in _tables(project))
    deciding = [rules[-1] for rules in matching if rules]
    return (name, "*", "ask") in deciding and all((each.resource, each.effect) == ("*", "ask") for each in deciding)


def _matches(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]"))


def _permissions(table: object) -> Iterator[_Permission]:
    """A table's `tools`, `permission` and `permissions`, in the order in which OpenCode applies them."""
    for action, is_on in _members(dig(table, "tools")):
        yield _Permission(action, "*", "allow" if is_on else "deny")
    for action, effects in _members(dig(table, "permission")):
        yield from (_Permission(action, resource, effect) for resource, effect in _members(effects))
    listed = dig(table, "permissions")
    for rule in listed if isinstance(listed, list) else ():
        yield _Permission(str(dig(rule, "action")), str(dig(rule, "resource") or "*"), dig(rule, "effect"))


def _members(value: object) -> list[tuple[str, Any]]:
    """A table's key-value pairs. A bare string is short for `{"*": string}`."""
    if isinstance(value, dict):
        return [(str(key), each) for key, each in value.items()]
    return [("*", value)] if isinstance(value, str) else []


def _tables(project: Path) -> Iterator[tuple[str, object]]:
    """Each (source, table) that can hold rules. An MCP call does not name its agent, so the default agent's apply."""
    user, above = OpenCode().folder, [*reversed(project.parents), project]
    folders = [user, *(each / ".opencode" for each in (Path.home(), *above)), *_path_in("OPENCODE_CONFIG_DIR")]
    named = [folder / name for folder in (*folders, *above, places.system_folder("opencode")) for name in _FILES]
    found = dict.fromkeys([user / "config.json", *_path_in("OPENCODE_CONFIG"), *named])
    documents = [*map(_read, found), _variable("OPENCODE_CONFIG_CONTENT")]
    # "build" always applies, or a project could escape its rules by naming another default agent.
    agents = dict.fromkeys(["build", *(str(name) for each in documents if (name := each.get("default_agent")))])
    for document in documents:
        source = places.shown(document.path)
        yield source, document.data
        yield from ((source, document.get(key, name)) for key in ("agent", "agents", "mode") for name in agents)
    yield "OPENCODE_PERMISSION", {"permission": _variable("OPENCODE_PERMISSION").data}
    for folder in dict.fromkeys(folders):
        for file in sorted(folder.glob("agent*/*.md")):
            if file.stem in agents and (front := _FRONT_MATTER.match(files.read_text(file) or "")):
                rules = "".join(_RULE_BLOCK.findall(front[1]))  # OpenCode accepts descriptions that are not YAML
                yield places.shown(file), Document(file.with_suffix(".yaml"), rules).data


def _read(file: Path) -> Document:
    """A settings file with each `{env:NAME}` expanded."""
    text = files.read_text(file) or ""
    return Document(file, re.sub(r"\{env:(\w+)\}", lambda name: json.dumps(os.environ.get(name[1], ""))[1:-1], text))


def _path_in(variable: str) -> list[Path]:
    return [paths.expand(typed)] if (typed := os.environ.get(variable, "").strip()) else []


def _variable(name: str) -> Document:
    return Document(Path(name), os.environ.get(name, ""))
