"""Qwen Code's rules for `web_fetch`. Source: its `permissions/rule-parser.ts`. Deny beats ask, and ask beats allow."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from webseek.agents import places
from webseek.agents.hosts.gemini import Qwen
from webseek.core import urls
from webseek.core.policy import Effect, FetchRule
from webseek.formats.document import Document
from webseek.system.parent import option_values

TOOL = "web_fetch"

_NAMES = (TOOL, "WebFetch", "WebFetchTool")
_DENY_LISTS = (("permissions", "deny"), ("tools", "exclude"), ("tools", "disabled"), ("excludeTools",))


class DomainRule(FetchRule, frozen=True):
    """`WebFetch(HOST)` or `WebFetch(domain:HOST)`, which covers subdomains too."""

    host: str = ""

    def covers(self, address: urls.Address) -> bool:
        return f".{address.host}".endswith(f".{self.host}")


def rule_lists(project: Path, argv: Sequence[str]) -> Iterator[list[FetchRule]]:
    system = places.system_settings("QWEN_CODE", places.system_folder("qwen-code", mac="QwenCode"))
    for file in (*system, Qwen().file, project / ".qwen" / "settings.json"):
        settings = Document.read(file)
        denied = [rule for keys in _DENY_LISTS for rule in settings.items(*keys)]
        only = settings.items("tools", "core") or settings.items("coreTools")
        yield _restrictions(denied, settings.items("permissions", "ask"), only, places.shown(file))
    denied, only = option_values(argv, "--exclude-tools"), option_values(argv, "--core-tools")
    yield _restrictions(denied, [], only, "its command line")


def _restrictions(
    denied: Sequence[object], asked: Sequence[object], only: Sequence[object], source: str
) -> list[FetchRule]:
    if only and not any(_rules(only, "allow", source)):
        return [FetchRule("deny", source)]
    return [*_rules(denied, "deny", source), *_rules(asked, "ask", source)]


def _rules(typed: Iterable[object], effect: Effect, source: str) -> Iterator[FetchRule]:
    for rule in typed:
        tool, _, detail = str(rule).strip().removesuffix(")").partition("(")
        if tool.strip() in _NAMES:
            host = detail.strip().removeprefix("domain:").strip().lstrip("*.").strip("[]")
            yield DomainRule(effect, source, urls.ascii_host(host) or host) if host else FetchRule(effect, source)
