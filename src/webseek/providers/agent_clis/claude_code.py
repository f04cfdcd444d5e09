"""Claude Code's own WebSearch, on the user's Claude login, whatever backend their sessions use."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.agent_clis.base import AgentCli
from webseek.providers.base import Failure, Found
from webseek.providers.decoding import convert
from webseek.providers.fields import domain_fields
from webseek.providers.models.base import grounded

# Not --bare, which never reads a stored login.
_FLAGS = (
    "-p --safe-mode --restricted --strict-mcp-config --tools WebSearch --allowedTools WebSearch "
    "--permission-mode dontAsk --disable-slash-commands --no-session-persistence --output-format stream-json --verbose"
)


class _Link(Struct):
    url: str = ""
    title: str = ""
    snippet: str = ""


class _Search(Struct):
    content: list[_Link]


class ClaudeCode(AgentCli):
    label = "Anthropic, through Claude Code"
    program = "claude"
    package = "@anthropic-ai/claude-code"
    key_variable = "ANTHROPIC_API_KEY"
    # Not ANTHROPIC_*: those lead to the backend that has no search, or to our own gateway.
    login_variables = ("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")
    login_advice = "Claude Code has no working Claude login; run `claude auth login`"
    cost = "your Claude plan"
    verified = "the real Claude Code on a mock model API"

    def arguments(self, query: Query) -> list[str]:
        return [*_FLAGS.split(), *([f"--model={self.settings.model}"] if self.settings.model else [])]

    def prepare(self, folder: Path, scratch: Path, cleanup: ExitStack) -> dict[str, str]:
        own = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "1"}
        return super().prepare(folder, scratch, cleanup) | own | ({"ANTHROPIC_BASE_URL": self.url} if self.url else {})

    def prompt(self, query: Query) -> str:
        rules = domain_fields(query, "allowed_domains", "blocked_domains")
        return super().prompt(query) + (f"\nAlso pass: {json.dumps(rules)}" if rules else "")

    def read_event(self, event: dict[str, Any], query: Query) -> Found | None:
        if event.get("type") == "result" and event.get("is_error"):
            raise self.failure_for(f"{event.get('api_error_status')} {event.get('result')}", query)
        block = dig(event, "message", "content", 0)
        if event.get("type") != "user" or dig(block, "type") != "tool_result":
            return None
        if dig(block, "is_error"):
            raise self.failure_for(dig(block, "content"), query, "its search failed")
        results = convert(dig(event, "tool_use_result", "results"), list[_Search | str])
        searches = [each for each in results if isinstance(each, _Search)]
        texts = [each for each in results if isinstance(each, str)]
        errors = [text for text in texts if text.startswith("Web search error")]
        if errors and not searches:
            raise Failure("rate_limited") if "too_many_requests" in errors[0] else self.failure_for(errors[0], query)
        hits = [Hit(link.url, link.title, link.snippet) for search in searches for link in search.content]
        return grounded(hits, "\n\n".join(texts), searched=bool(searches))
