"""Setup's own `websearch.enabled: false` in CCS's file is meant for CCS alone."""

import json

import pytest

from support.fakes import searxng
from support.homes import put, setup
from support.user import chain
from webseek.cli.hook import answer
from webseek.config.load import Config

EVENT = json.dumps({"tool_name": "WebSearch", "tool_input": {"query": "widgets"}}).encode()
ELSEWHERE = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}
EXPORTED_BY_CCS = {"CCS_WEBSEARCH_SKIP": "1", "CCS_WEBSEARCH_ENABLED": "0"}


def hook_searches(env):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in env.items():
            patch.setenv(name, value)
        return b"https://a.example/" in answer(EVENT, for_plugin=True)


@pytest.mark.parametrize(
    "env",
    [
        ELSEWHERE,
        {**EXPORTED_BY_CCS, "CCS_PROFILE_TYPE": "settings"},
        {**EXPORTED_BY_CCS, "CCS_PROFILE_TYPE": "account", "WEBSEEK_CLAUDE_HOOK": "always"},
    ],
)
def test_the_hook_searches_after_setup(env, fake):
    chain(fake(searxng("https://a.example/")))
    file = put(".ccs/config.yaml", "websearch:\n  enabled: true\n")
    setup("claude")
    assert "enabled: false" in file.read_text()
    assert hook_searches(env)


def test_the_edit_and_receipt_of_release_0_2_need_no_new_setup(fake, home):
    chain(fake(searxng("https://a.example/")))
    file = put(".ccs/config.yaml", "websearch:\n  enabled: false\n")
    mark = {"kind": "value", "keys": ["websearch", "enabled"], "value": False, "former": "true"}
    record = {"agent": "claude", "folder": str(home / ".claude"), "path": str(file), "marks": [mark]}
    put(".webseek/setup.json", json.dumps({"version": 1, "records": [record], "folders": [], "declined": []}))
    assert hook_searches(ELSEWHERE)
    assert not hook_searches({**ELSEWHERE, "CCS_WEBSEARCH_SKIP": "1"})  # set by the user


def test_a_false_that_the_user_wrote_turns_the_hook_off_and_setup_says_so(fake):
    chain(fake(searxng("https://a.example/")))
    put(".ccs/config.yaml", "websearch:\n  enabled: false\n")
    assert "webseek config set claude_hook auto" in setup("claude")
    assert not hook_searches(ELSEWHERE)
    assert not hook_searches({**EXPORTED_BY_CCS, "CCS_PROFILE_TYPE": "settings"})


@pytest.mark.parametrize(
    "text",
    ["version: 13\n", "websearch:\n  enabled: true\n", "websearch:\n  enabled:\n", "websearch: {provider: brave}"],
)
def test_the_edit_changes_none_of_our_settings(text, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "made-up")
    put(".ccs/config.yaml", text)
    before = Config()
    setup("claude")
    assert (Config().settings, Config().notes) == (before.settings, before.notes)
