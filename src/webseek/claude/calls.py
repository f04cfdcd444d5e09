"""One of Claude Code's tool calls, and our verdict on it.

Installed plugins outlive upgrades, so `ToolCall` and `Verdict` are a public contract: fields may only be added.
"""

from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from webseek.claude import session
from webseek.config.load import Config
from webseek.core.errors import ConfigError, DisabledError, WebseekError
from webseek.core.model import Outcome, Page, Query, Reading
from webseek.engine.plan import budget
from webseek.engine.render import render, render_page
from webseek.tools.arguments import to_query, to_reading

_MOST_TOKENS = 12_000  # past 50,000 characters the model gets only a preview
_FETCH_TOKENS = 4_000  # WebFetch has no argument for a size


class ToolCall(Struct):
    tool_name: str = ""
    tool_input: dict[str, Any] = {}

    def query(self, config: Config) -> Query:
        given = {name: self.tool_input.get(name) for name in ("query", "allowed_domains", "blocked_domains")}
        return replace(to_query(given), tokens=min(config.settings.tokens, _MOST_TOKENS))

    def reading(self) -> Reading:
        """Claude Code has checked its permission rules for this host alone, so the read must not leave it."""
        given = {name: self.tool_input.get(name) for name in ("url", "prompt", "offset")}
        reading = replace(to_reading(given), tokens=_FETCH_TOKENS, stay_on_host=True)
        return replace(reading, about="") if reading.offset else reading


class Link(Struct):
    title: str
    url: str


class Verdict(Struct, omit_defaults=True):
    """With neither `text` nor `error`, Claude Code goes on as if webseek were not there."""

    text: str = ""
    links: list[Link] = []
    error: str = ""


def is_ours(config: Config) -> bool:
    mode = config.settings.claude_hook
    return config.settings.enabled and (mode == "always" or (mode == "auto" and not session.is_native()))


def searched(outcome: Outcome, query: Query, config: Config) -> Verdict:
    text = render(outcome, budget(query.tokens, config))
    return Verdict(error=text) if outcome.error else Verdict(text, [Link(r.title, r.url) for r in outcome.results])


def fetched(page: Page) -> Verdict:
    return Verdict(render_page(page))


def refused(error: WebseekError) -> Verdict:
    """A broken setting is worth telling, unless the session has a search of its own to fall back on."""
    if isinstance(error, DisabledError) or (isinstance(error, ConfigError) and session.is_native()):
        return Verdict()
    return Verdict(error=f"webseek: {error}")
