"""Codex's own web search, on the user's login."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

from msgspec import Struct

from webseek.core.data import dig
from webseek.core.model import Hit, Query
from webseek.providers.agent_clis.base import AgentCli
from webseek.providers.agent_clis.login import shared_login
from webseek.providers.base import Failure, Found
from webseek.providers.decoding import convert
from webseek.providers.fields import domain_fields
from webseek.system import paths

_FLAGS = "exec --json --ephemeral --skip-git-repo-check --ignore-user-config --ignore-rules -s read-only"
_SETTINGS = (
    "web_search=live approval_policy=never project_doc_max_bytes=0 agents.enabled=false "
    "skills.include_instructions=false analytics.enabled=false"
)
_FEATURES_OFF = (
    "shell_tool view_image apps plugins hooks multi_agent goals sleep_tool image_generation memories shell_snapshot "
    "unbounded_connection_retries"
)
_NO_SOURCES = "its search failed, or its `model` is one for which Codex reports no sources"


class _Result(Struct):
    url: str = ""
    title: str = ""
    snippet: str = ""


class Codex(AgentCli):
    label = "OpenAI, through Codex"
    program = "codex"
    package = "@openai/codex"
    key_variable = "CODEX_API_KEY"
    login_variables = ("CODEX_API_KEY", "CODEX_CA_CERTIFICATE")
    login_advice = "Codex is not logged in; run `codex login`"
    last_event = "turn.completed"
    latency = 10.0
    cost = "your Codex plan or key"
    verified = "the real Codex on a mock model API"

    def arguments(self, query: Query) -> list[str]:
        settings = [*_SETTINGS.split(), *(f"features.{name}=false" for name in _FEATURES_OFF.split())]
        if hosts := domain_fields(query, "allowed", "").get("allowed"):
            settings.append(f"tools.web_search.allowed_domains={hosts!r}")  # also TOML, and without double quotes
        if self.url:
            settings.append(f"openai_base_url={self.url}")
        model = [f"--model={self.settings.model}"] if self.settings.model else []
        return [*_FLAGS.split(), *(word for setting in settings for word in ("-c", setting)), *model, "-"]

    def prepare(self, folder: Path, scratch: Path, cleanup: ExitStack) -> dict[str, str]:
        # No flag stops Codex from sending the AGENTS.md in its home directory to the model, so it gets a temporary one.
        user_home, home = paths.expand(self.keys.get("CODEX_HOME") or "~/.codex"), scratch / ".codex"
        cleanup.enter_context(shared_login(user_home / "auth.json", home))
        return super().prepare(folder, scratch, cleanup) | {"CODEX_HOME": str(home)}

    def read_event(self, event: dict[str, Any], query: Query) -> Found | None:
        if event.get("type") == "turn.failed":
            raise self.failure_for(dig(event, "error", "message"), query)
        if event.get("type") == "error":  # it would try again for seconds, even when it was refused
            failure = self.failure_for(event.get("message"), query)
            if failure.kind != "unavailable" or "5/5" in str(event.get("message")):
                raise failure
        item = event.get("item")
        if event.get("type") != "item.completed" or dig(item, "type") != "web_search":
            return None
        if dig(item, "action", "type") in ("open_page", "find_in_page"):
            return None
        if dig(item, "results") is None:
            raise Failure("unavailable", _NO_SOURCES)
        results = convert(dig(item, "results"), list[_Result])
        return Found([Hit(each.url, each.title, each.snippet) for each in results if each.url])
