"""Gemini CLI's rules for `web_fetch`. Source: its `policy/config.ts` and `policy/policy-engine.ts`.

Its built-in policy, which asks before every fetch, is a default and no rule of the user's.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from webseek.agents import places
from webseek.agents.base import words
from webseek.agents.hosts.gemini import Gemini
from webseek.core.policy import Effect, FetchRule
from webseek.core.urls import Address
from webseek.formats.document import Document
from webseek.system import paths
from webseek.system.parent import option_values

TOOL = "web_fetch"

_EFFECTS: dict[str, Effect] = {"deny": "deny", "ask_user": "ask", "allow": "allow"}
_NESTED_REPEAT = re.compile(r"[*+}]\)+[*+{]")  # may take exponential time

Ranked = tuple[float, FetchRule]  # a rule and its priority, from 0 to 999


class ArgsRule(FetchRule, frozen=True):
    """An `argsPattern`: a regular expression for the call's arguments as JSON."""

    pattern: str = ""

    def covers(self, address: Address) -> bool:
        url = json.dumps(address._replace(path=address.path or "/", fragment="").url)
        calls = (f'{{{mark}"{name}":{url}{mark}}}' for name in ("prompt", "url") for mark in ("", "\0"))
        return any(re.search(self.pattern, call) for call in calls)


def rule_lists(project: Path, argv: Sequence[str]) -> Iterator[list[FetchRule]]:
    user, system = Gemini().folder, places.system_folder("gemini-cli", mac="GeminiCli")
    yield from (_scope(Document.read(file)) for file in places.system_settings("GEMINI_CLI", system))
    yield _by_priority(_policies([system / "policies"]))
    for folder in dict.fromkeys([user, project / ".gemini"]):
        yield _scope(Document.read(folder / "settings.json"), folder / "policies")
    for manifest in sorted(user.glob("extensions/*/gemini-extension.json")):
        if TOOL in Document.read(manifest).items("excludeTools"):
            yield [FetchRule("deny", places.shown(manifest))]
    yield _by_priority(each for each in _policies(user.glob("extensions/*/policies")) if each[1].effect != "allow")
    yield _by_priority(_policies(map(paths.expand, option_values(argv, "--policy", "--admin-policy"))))


def _scope(settings: Document, *default_policies: Path) -> list[FetchRule]:
    """The rules of a settings file and of its policy files. Settings rank among policies at fixed priorities."""
    source = places.shown(settings.path)

    def names_tool(key: str) -> bool:
        return any(str(name).partition("(")[0].strip() in (TOOL, "*") for name in settings.items("tools", key))

    lists: list[tuple[str, int, Effect]] = [
        ("exclude", 1_000, "deny"),  # the tool is not even registered
        ("confirmationRequired", 350, "ask"),
        ("allowed", 300, "allow"),
        ("core", 250, "allow"),
    ]
    ranked: list[Ranked] = [(rank, FetchRule(effect, source)) for key, rank, effect in lists if names_tool(key)]
    if isinstance(settings.get("tools", "core"), list) and not names_tool("core"):
        ranked.append((1_000, FetchRule("deny", source)))
    ranked += _policies([*map(paths.expand, words(settings.get("policyPaths")))] or default_policies)
    admin = _policies(map(paths.expand, words(settings.get("adminPolicyPaths"))))
    return _by_priority(admin) + _by_priority(ranked)


def _by_priority(ranked: Iterable[Ranked]) -> list[FetchRule]:
    return [rule for _, rule in sorted(ranked, key=lambda each: (-each[0], each[1].effect == "allow"))]


def _policies(locations: Iterable[Path]) -> Iterator[Ranked]:
    for location in locations:
        for file in [location] if location.suffix == ".toml" else sorted(location.glob("*.toml")):
            for table in Document.read(file).items("rule"):
                if isinstance(table, dict) and (rule := _rule(table, places.shown(file))):
                    priority = table.get("priority")
                    yield (priority if isinstance(priority, int | float) else 0), rule


def _rule(table: dict[str, Any], source: str) -> FetchRule | None:
    """The rule in a policy table, or None if it is not about fetching. A conditional rule may restrict, never allow."""
    effect, modes = _EFFECTS.get(str(table.get("decision"))), words(table.get("modes"))
    is_for_others = table.keys() & {"mcpName", "toolAnnotations", "commandPrefix", "commandRegex", "subagent"}
    if effect is None or is_for_others or not {TOOL, "*"} & set(words(table.get("toolName", "*"))):
        return None
    if modes == ["plan"]:  # Gemini CLI does not trust our tools in plan mode either
        return None
    if effect == "allow" and ("interactive" in table or (modes and "default" not in modes)):
        return None
    pattern = str(table.get("argsPattern", ""))
    if pattern and _is_usable(pattern):
        return ArgsRule(effect, source, pattern)
    return None if pattern and effect == "allow" else FetchRule(effect, source)


def _is_usable(pattern: str) -> bool:
    try:
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError):  # the pattern is in JavaScript's syntax
        return False
    return not _NESTED_REPEAT.search(pattern)
