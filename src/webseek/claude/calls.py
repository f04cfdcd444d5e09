"""One of Claude Code's tool calls, and our verdict on it.

Installed plugins outlive upgrades, so `ToolCall` and `Verdict` are a public contract: fields may only be added.
"""

import os
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from webseek.claude.permissions import Permissions
from webseek.config.load import Config
from webseek.core import backend
from webseek.core.errors import ConfigError, DisabledError, WebseekError
from webseek.core.model import Caller, Outcome, Page, Query, ReadRequest
from webseek.core.policy import DOCS_ONLY, FetchPolicy
from webseek.engine.render import render, render_page
from webseek.system import parent
from webseek.tools.arguments import to_query, to_read_request

_MOST_TOKENS = 12_000  # past 50,000 characters the model gets only a preview
_FETCH_TOKENS = 4_000  # WebFetch has no argument for a size
_SEARCH_HINT = (
    "Add likely API names and synonyms to the query. site:HOST or site:github.com/OWNER/REPO searches those docs "
    "directly. package:NAME searches a Python or npm package's docs as installed here, package:NAME@VERSION another "
    "version's, and package:NAME@FROM..TO what changed."
)


class Link(Struct):
    title: str
    url: str


class Verdict(Struct, omit_defaults=True):
    """With neither `text` nor `error`, Claude Code goes on as if webseek were not there."""

    text: str = ""
    links: list[Link] = []
    error: str = ""


class ToolCall(Struct):
    tool_name: str = ""
    tool_input: dict[str, Any] = {}
    cwd: str = ""
    event: str = "run"  # or "describe", which asks what to add to the tool's description
    permissions: dict[str, Any] = {}  # the session's rules for fetching, which bind a search's downloads

    @property
    def project(self) -> str:
        return self.cwd or os.path.abspath(os.curdir)  # noqa: PTH100 - as text

    def request(self, config: Config) -> Query | ReadRequest | Verdict:
        """What to ask of the engine, or the verdict where there is nothing to ask."""
        mode = config.settings.claude_hook
        is_ours = mode == "always" or (mode == "auto" and not backend.is_native(os.environ))
        if not (config.settings.enabled and is_ours):
            return Verdict()
        if self.event == "describe":
            return Verdict(_SEARCH_HINT)
        if self.tool_name == "WebFetch":
            # Claude Code has checked its permission rules for this host alone, so the read must not leave it.
            policy = Permissions(self.project, argv=parent.arguments()).policy.approved()
            request = to_read_request(
                self._given("url", "prompt", "offset"), Caller(project=self.project, policy=policy)
            )
            about = "" if request.offset else request.about
            return replace(request, about=about, tokens=_FETCH_TOKENS, stay_on_host=True)
        query = to_query(self._given("query", "allowed_domains", "blocked_domains"), self._searcher())
        return replace(query, tokens=min(config.settings.reply_tokens(), _MOST_TOKENS))

    def _searcher(self) -> Caller:
        """The caller of a WebSearch. Permission to search is no permission to fetch, so it has WebFetch's rules."""
        try:
            permissions = Permissions(self.project, self.permissions, parent.arguments())
        except ConfigError as error:
            policy = FetchPolicy("Claude Code", "WebFetch", error=str(error))
            return Caller(project=self.project, policy=policy, sites=DOCS_ONLY)
        return Caller(project=self.project, policy=permissions.policy, sites=permissions.sites)

    def _given(self, *names: str) -> dict[str, Any]:
        return {name: self.tool_input.get(name) for name in names}


def searched(outcome: Outcome, query: Query) -> Verdict:
    text = render(outcome, query.tokens or _MOST_TOKENS)
    return Verdict(error=text) if outcome.error else Verdict(text, [Link(r.title, r.url) for r in outcome.results])


def fetched(page: Page) -> Verdict:
    return Verdict(render_page(page))


def refused(error: WebseekError) -> Verdict:
    """The verdict for an error. A broken setting is reported, unless the session has its own search to fall back on."""
    if isinstance(error, DisabledError) or (isinstance(error, ConfigError) and backend.is_native(os.environ)):
        return Verdict()
    return Verdict(error=f"webseek: {error}")
