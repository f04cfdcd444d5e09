"""The user's permission rules in Claude Code, for the routes that its own permission check does not cover.

Source: https://code.claude.com/docs/en/permissions.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from webseek.core import urls
from webseek.core.data import dig
from webseek.core.errors import ConfigError, UsageError
from webseek.core.policy import Effect, FetchPolicy, FetchRule, SiteAccess
from webseek.formats import jsonc
from webseek.system import files, paths
from webseek.system.parent import option_values

_RULE = re.compile(r"([^(]+)(?:\((.*)\))?", re.DOTALL)
_FLAG_RULE = re.compile(r"[^\s(]+(?:\([^)]*\))?")
_MANAGED = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}


class HostRule(FetchRule, frozen=True):
    """The host of `WebFetch(domain:HOST)`. Unlike our own rules, it covers subdomains only as `*.example.com`."""

    host: str = ""

    def covers(self, address: urls.Address) -> bool:
        wanted, labels = self.host.split("."), address.host.split(".")
        if wanted[0] == "*":  # one label or more, where any other star stays within its label
            wanted[:1] = ["*"] * max(1, len(labels) - len(wanted) + 1)
        return len(wanted) == len(labels) and all(map(_fits, labels, wanted))


class Permissions:
    """The rules of every settings file, of `session` and of `argv`, which is Claude Code's command line.

    `session` is a `permissions` table that the plugin's hook passed on.
    """

    def __init__(self, cwd: str, session: object = None, argv: Sequence[str] = ()) -> None:
        tables = [*map(_table, _settings_files(cwd)), session]
        denied, asked = [*_rules(tables, "deny")], [*_rules(tables, "ask")]
        self.allow_search = not any(_fits("WebSearch", tool) for tool, _ in denied + asked)
        # The flag counts for fetching alone: CCS disallows WebSearch to make the model use an MCP tool instead.
        flagged = " ".join(option_values(argv, "--disallowedTools", "--disallowed-tools"))
        denied += _rules([{"deny": _FLAG_RULE.findall(flagged)}], "deny")
        rules = (*_fetch_rules(denied, "deny"), *_fetch_rules(asked, "ask"))
        self.policy = FetchPolicy("Claude Code", "WebFetch", (rules,))
        self.sites = SiteAccess(tuple(_granted(argv)), from_results=True)

    def check_search(self) -> None:
        if not self.allow_search:
            raise UsageError(
                "The user's Claude Code settings deny WebSearch or ask before it, so nothing was sent. "
                "They can lift that rule in /permissions."
            )


def _granted(argv: Sequence[str]) -> list[HostRule]:
    """The allow rules for WebFetch that the user or an administrator wrote. A project's own files grant nothing."""
    managed = [*map(_settings, _managed_files())]
    tables = [dig(settings, "permissions") for settings in managed]
    if not any(dig(settings, "allowManagedPermissionRulesOnly") for settings in managed):
        flagged = " ".join(option_values(argv, "--allowedTools", "--allowed-tools"))
        tables += [_table(_user_folder() / "settings.json"), {"allow": _FLAG_RULE.findall(flagged)}]
    return _fetch_rules((rule for rule in _rules(tables, "allow") if rule[0] == "WebFetch"), "allow")


def _fetch_rules(rules: Iterable[tuple[str, str]], effect: Effect) -> list[HostRule]:
    hosts = (_host(detail) for tool, detail in rules if _fits("WebFetch", tool))
    return [HostRule(effect, host=host) for host in dict.fromkeys(hosts) if host]


def _fits(name: str, pattern: str) -> bool:
    """No tool or host has a bracket, and `fnmatch` takes quadratic time over many."""
    return "[" not in pattern and fnmatchcase(name, pattern)


def _user_folder() -> Path:
    return paths.expand(os.environ.get("CLAUDE_CONFIG_DIR", "").strip() or "~/.claude")


def _settings_files(cwd: str) -> Iterator[Path]:
    yield _user_folder() / "settings.json"
    project = Path(os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    yield project / ".claude" / "settings.json"
    repository = next((folder for folder in (project, *project.parents) if os.path.lexists(folder / ".git")), project)
    yield from (folder / ".claude" / "settings.local.json" for folder in {project, repository})
    yield from _managed_files()


def _managed_files() -> Iterator[Path]:
    yield _user_folder() / "remote-settings.json"
    managed = Path(_MANAGED.get(sys.platform, "/etc/claude-code"))
    yield from (managed / "managed-settings.json", *managed.glob("managed-settings.d/*.json"))


def _table(path: Path) -> object:
    return dig(_settings(path), "permissions")


def _settings(path: Path) -> object:
    """A file that cannot be read may hold rules, so it refuses the call."""
    try:
        return jsonc.load(files.read_text(path) or "")
    except (ValueError, RecursionError):
        raise ConfigError(f"{path} is not valid JSON, so its permission rules are unknown. Correct it.") from None


def _rules(tables: Iterable[object], kind: str) -> Iterator[tuple[str, str]]:
    """Each rule as its tool, which may hold a star, and what stands in its brackets."""
    for table in tables:
        listed = dig(table, kind)
        for typed in listed if isinstance(listed, list) else ():
            if rule := _RULE.fullmatch(str(typed).strip()):
                yield rule[1].strip(), (rule[2] or "").strip().lower()


def _host(detail: str) -> str:
    if detail in ("", "*"):
        return "*"
    kind, _, host = detail.partition(":")
    host = host.strip().strip("[]").removesuffix(".")
    if kind.strip() != "domain":
        return ""
    return ".".join(urls.ascii_host(label) or label for label in host.split("."))
