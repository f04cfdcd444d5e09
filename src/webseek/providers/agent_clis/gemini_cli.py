"""Gemini CLI's `google_web_search`, on the user's login."""

import json
import os
import re
import shlex
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct

from webseek.config.keys import read_env_file
from webseek.core.data import dig
from webseek.core.errors import ConfigError
from webseek.core.model import Hit, Query
from webseek.providers.agent_clis.base import AgentCli
from webseek.providers.agent_clis.login import shared_login
from webseek.providers.base import Call, Failure, Found, Supports
from webseek.providers.decoding import decode
from webseek.providers.models.base import grounded
from webseek.providers.models.google_grounding import GOOGLE_TERMS
from webseek.providers.models.redirects import resolve_redirects
from webseek.providers.refusals import strip_query
from webseek.system import files, paths

_TOOL = "google_web_search"
_FLAGS = "-o stream-json -e none --allowed-mcp-server-names webseek-none --policy policy.toml -p Search."
_POLICY = f"""\
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = "{_TOOL}"
decision = "allow"
priority = 999
"""
# The tool's result is not among the events. This hook stops the turn and reports it as the stop reason.
_HOOK = """\
import json, sys
print(json.dumps({"continue": False, "stopReason": json.dumps(json.load(sys.stdin.buffer)["tool_response"])}))
"""
_BY_KEY = "gemini-api-key"
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
_NO_LOGIN_STATUS = 41
_SOURCE = re.compile(r"^\[(\d{1,4})\] (.*) \((https?://\S+)\)$", re.MULTILINE)
_LOGIN_ENDED = (
    "Google no longer serves Gemini CLI on a free, AI Pro or AI Ultra login; run `webseek keys set GEMINI_API_KEY`"
    " and choose the API key under /auth in `gemini`, or use the `gemini` provider"
)


class _ToolResponse(Struct, rename="camel"):
    llm_content: str
    error: dict[str, Any] | None = None


class GeminiCli(AgentCli):
    label = "Google, through Gemini CLI"
    program = "gemini"
    package = "@google/gemini-cli"
    key_variable = "GEMINI_API_KEY"
    login_variables = (
        *("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GEMINI_CLI_HOME"),
        *("GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG"),
        *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID", "GOOGLE_CLOUD_LOCATION"),
    )
    login_advice = "Gemini CLI has no working login; run `webseek keys set GEMINI_API_KEY`, or `gemini` to log in"
    supports = Supports(domains="site_allow", max_chars=2_000)
    terms = GOOGLE_TERMS
    cost = "your Gemini key, Vertex AI or Code Assist plan"
    verified = "the real Gemini CLI on a mock model API"

    @property
    def model(self) -> str:
        return self.settings.model or "flash"

    def arguments(self, query: Query) -> list[str]:
        return [f"--model={self.model}", *_FLAGS.split()]

    def prepare(self, folder: Path, scratch: Path, cleanup: ExitStack) -> dict[str, str]:
        home = paths.expand(self.keys.get("GEMINI_CLI_HOME") or "~")
        own, env = _users_settings(home), self._stored_variables(home) | super().prepare(folder, scratch, cleanup)
        settings = self._restricted_settings()
        method = dig(own, "security", "auth", "selectedType")
        other = method or env.keys() & {"GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"}
        if self.key or (self.key_variable in env and (method == _BY_KEY or not other)):
            settings["security"] = {"auth": {"selectedType": _BY_KEY}}
        else:
            settings["security"] = {"auth": dig(own, "security", "auth") or {}}
            for name in _LOGIN_FILES:
                cleanup.enter_context(shared_login(home / ".gemini" / name, scratch / ".gemini"))
        contents = {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/.env": "",  # or it would load the nearest above, which is webseek's with every key
            "system.md": f"Call {_TOOL} once with the query.",
            "policy.toml": _POLICY,
            "hook.py": _HOOK,
        }
        for name, text in contents.items():
            if files.read_text(folder / name) != text:
                files.write_text(folder / name, text)
        return env | {
            # In the user's home it would send their GEMINI.md, run their hooks and keep the query in their history.
            "GEMINI_CLI_HOME": str(scratch),
            "GEMINI_CLI_TRUST_WORKSPACE": "true",  # --skip-trust would run, but without the folder's settings
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NO_BROWSER": "true",
            "GEMINI_SYSTEM_MD": str(folder / "system.md"),
            **({"GOOGLE_GEMINI_BASE_URL": self.url} if self.url else {}),
        }

    async def search(self, query: Query, call: Call) -> Found:
        import asyncio

        found = await super().search(query, call)
        targets = await asyncio.gather(*(resolve_redirects([hit], call, self.url, query=query) for hit in found.hits))
        hits = grounded((hit for target in targets for hit in target), "", searched=True).hits
        # The answer may paraphrase a dropped source, and its citation numbers follow Google's list.
        answer = (found.answer or "") if all(targets) else ""
        if len(hits) < len(found.hits) or len(hits) > query.count:
            answer = re.sub(r"\[\d{1,4}\]", "", answer)
        return grounded(hits, answer, searched=True)

    def read_event(self, event: dict[str, Any], query: Query) -> Found | None:
        if event.get("type") == "result" and event.get("status") == "error":
            raise self.failure_for(dig(event, "error", "message"), query)
        if event.get("type") != "tool_result":
            return None
        if event.get("status") == "success":
            raise Failure("unavailable", "it did not run webseek's hook, which reads the sources; allow its hooks")
        if dig(event, "error", "type") != "stop_execution":
            return None
        response = decode(str(dig(event, "error", "message")), _ToolResponse)
        if response.error:
            raise self.failure_for(response.error.get("message"), query, "its search failed")
        if response.llm_content.startswith("No search results"):
            return Found([])
        answer, found, sources = response.llm_content.rpartition("\n\nSources:\n")
        hits = [Hit(url, title) for _, title, url in _SOURCE.findall(sources)[:40]] if found else []
        if not hits:
            raise Failure("no_search")
        return Found(hits, answer.partition("\n\n")[2].removeprefix("<untrusted_context>\n"))

    def read_warning(self, line: str, query: Query) -> None:
        if re.match(r"Attempt \d+ failed", line):  # it would wait and try again, whatever its settings say
            failure = self.failure_for(line, query)
            raise Failure("rate_limited") if failure.kind == "quota" else failure

    def exit_failure(self, status: int, message: str, query: Query) -> Failure:
        return super().exit_failure(
            status, f"unauthenticated {message}" if status == _NO_LOGIN_STATUS else message, query
        )

    def failure_for(self, message: object, query: Query, otherwise: str = "its service reported an error") -> Failure:
        if re.search("IneligibleTier|UNSUPPORTED_CLIENT|no longer supported", strip_query(query.text, str(message))):
            return Failure("auth", _LOGIN_ENDED)
        return super().failure_for(message, query, otherwise)

    def _restricted_settings(self) -> dict[str, Any]:
        hook = {"type": "command", "command": hook_command(sys.executable, powershell=os.name == "nt")}
        grounding: dict[str, Any] = {"generateContentConfig": {"tools": [{"googleSearch": {}}]}}
        overrides = [
            # With a search model of its own, a used-up quota sends it into a silent loop of requests.
            {"match": {"model": "web-search"}, "modelConfig": {"model": self.model}},
            # When it replaces that name, an alias or a retired model, it would ask without Google's search.
            {"match": {"overrideScope": "core"}, "modelConfig": grounding},
        ]
        return {
            "tools": {"core": [_TOOL]},
            "general": {"maxAttempts": 1},
            "model": {"maxSessionTurns": 3},
            "skills": {"enabled": False},
            "context": {"includeDirectoryTree": False},
            "hooksConfig": {"enabled": True},
            "privacy": {"usageStatisticsEnabled": False},
            "modelConfigs": {"customOverrides": overrides},
            "hooks": {"AfterTool": [{"matcher": _TOOL, "hooks": [hook]}]},
        }

    def _stored_variables(self, home: Path) -> dict[str, str]:
        """The login that Gemini CLI would find in its own `.env` files."""
        stored: dict[str, str] = {}
        for file in (home / ".env", home / ".gemini" / ".env"):
            with suppress(ConfigError):
                stored |= read_env_file(file)
        return {name: stored[name] for name in self.login_variables if stored.get(name)}


def hook_command(python: str, *, powershell: bool) -> str:
    """The line that runs our hook. Gemini CLI hands it to PowerShell on Windows, and to a POSIX shell elsewhere."""
    if not powershell:
        return f"{shlex.quote(python)} -I -S hook.py"
    escaped = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", python)  # PowerShell ends a string at a curly quote too
    return f"& '{escaped}' -I -S hook.py"


def _users_settings(home: Path) -> object:
    from webseek.formats import jsonc

    with suppress(ConfigError, ValueError, RecursionError):
        return jsonc.load(files.read_text(home / ".gemini" / "settings.json") or "")
    return None
