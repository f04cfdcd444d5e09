import json
import os
import subprocess
import sys

import pytest

from support.fakes import Reply, searxng
from support.user import chain, cli, webseek_home
from webseek.cli.hook import answer

A = searxng("https://a.example/", "https://b.example/")
THIRD_PARTY = {"ANTHROPIC_BASE_URL": "https://api.z.example/anthropic"}


def event(tool="WebSearch", **given):
    return json.dumps({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": {"query": "widgets", **given}})


def reason(output):
    """The reason that the hook gives, or None if it stands aside."""
    if not output:
        return None
    decision = json.loads(output)["hookSpecificOutput"]
    assert (decision["hookEventName"], decision["permissionDecision"]) == ("PreToolUse", "deny")
    return decision["permissionDecisionReason"]


def hook_process(stdin, *flags):
    done = cli("hook", *flags, stdin=stdin, env=THIRD_PARTY)
    assert done.returncode == 0
    assert "Traceback" not in done.stderr
    return reason(done.stdout)


def hook(stdin=None, env=THIRD_PARTY):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        return reason(answer((stdin or event()).encode(), for_plugin=False))


def test_results_come_in_the_reason_with_domain_rules_applied(fake):
    chain(fake(A))
    said = hook_process("\ufeff" + event(allowed_domains=["a.example"], added_later=1), "--unknown-flag")
    assert said.startswith("This is not an error")
    assert "https://a.example/" in said
    assert "b.example" not in said


@pytest.mark.parametrize(
    "env",
    [
        {},
        {"ANTHROPIC_BASE_URL": "https://API.anthropic.com/"},
        {**THIRD_PARTY, "CCS_PROFILE_TYPE": "account"},
        {**THIRD_PARTY, "CCS_PROFILE_TYPE": "default"},
        {**THIRD_PARTY, "CCS_WEBSEARCH_SKIP": "1"},
        {**THIRD_PARTY, "WEBSEEK_FUNCTION_HOOK": "1"},
        {**THIRD_PARTY, "WEBSEEK_ENABLED": "false"},
        {**THIRD_PARTY, "WEBSEEK_CLAUDE_HOOK": "never"},
    ],
)
def test_it_stands_aside(fake, env):
    chain(a := fake(A))
    assert (hook(env=env), a.seen) == (None, [])


@pytest.mark.parametrize(
    "env",
    [
        {"ANTHROPIC_BASE_URL": "https://api.anthropic.com.proxy.example"},
        {"CLAUDE_CODE_USE_VERTEX": "1"},
        {"CCS_PROFILE_TYPE": "settings"},
        {"WEBSEEK_CLAUDE_HOOK": "always"},
    ],
)
def test_it_answers(fake, env):
    chain(fake(A))
    assert "https://a.example/" in hook(env=env)


@pytest.mark.parametrize("stdin", ["", "{", "[]", event("WebFetch", url="https://a.example/")])
def test_what_is_not_a_search_passes(stdin):
    assert hook_process(stdin) is None


def test_the_model_is_told_what_went_wrong(fake):
    chain(fake(Reply({}, 500)))
    assert "a: HTTP 500. Try again, or have the user run `webseek doctor`" in hook()
    assert "is not a domain" in hook(event(blocked_domains=["a b"]))


def test_broken_settings_are_told_to_a_third_party_session_but_never_stop_a_native_one():
    webseek_home().mkdir()
    (webseek_home() / "config.toml").write_text("claude_hook = always")
    assert "not valid TOML" in hook()
    assert hook(env={}) is None


def imported(env):
    command = [sys.executable, "-X", "importtime", "-m", "webseek", "hook"]
    done = subprocess.run(command, input=event(), capture_output=True, text=True, env={**os.environ, **env})
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_each_path_imports_only_what_it_needs(fake):
    chain(fake(A))
    search, cache_hit, native = imported(THIRD_PARTY), imported(THIRD_PARTY), imported({})
    assert {"httpx2", "asyncio"} <= search
    assert not search & {"mcp", "rich", "tomlkit", "trafilatura", "argparse", "ruamel.yaml", "dotenv"}
    assert "sqlite3" in cache_hit
    assert not cache_hit & {"httpx2", "asyncio"}
    assert not native & {"msgspec", "json", "tomllib"}
