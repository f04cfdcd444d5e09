"""`webseek config set` reads values as people type them, and says what follows from a save."""

import pytest

from support.homes import command, put, setup
from support.user import chain, configure
from webseek.config.load import Config
from webseek.engine.search.chain import Chain


@pytest.mark.parametrize(("typed", "value"), [(".5", 0.5), ("5.", 5), ("+5", 5), ("030", 30), ("1.500", 1.5)])
def test_a_number_with_one_meaning_is_taken(typed, value):
    assert command("config", "set", "timeout", typed).code == 0
    assert Config().settings.timeout == value


@pytest.mark.parametrize("key", ["providers.brave.monthly_limit", "users.ann.monthly_limit", "max_tokens"])
@pytest.mark.parametrize(
    ("typed", "cause"), [("100.000", "could mean 100000"), ("1.500", "could mean 1500"), ("9" * 20, "no more than")]
)
def test_a_doubtful_number_is_refused(key, typed, cause):
    assert cause in command("config", "set", key, typed).err
    assert key not in Config().sources


def test_several_bad_values_are_corrected_one_at_a_time():
    configure(timeout=9999, tokens=3, chain=["brav"])
    for key, value, left in [("timeout", 30, "tokens must be"), ("tokens", 300, "brav"), ("chain", "wikipedia", "")]:
        run = command("config", "set", key, value)
        assert (run.code, left in run.err, "Not saved" in run.err) == (0, True, False), run
    assert (Config().settings.timeout, Config().settings.tokens) == (30, 300)


def test_it_shows_and_overrides_what_ccs_turns_off():
    put(".ccs/config.yaml", "websearch: {enabled: false, fallback: false, provider: brave, gemini: {enabled: false}}")
    rows = {line.split()[0]: line for line in command("config", "get").out.splitlines()}
    for key in ("enabled", "fallback"):
        assert "config.yaml" in rows[key]
        assert command("config", "set", key, "on").code == 0
    assert (Config().settings.claude_hook, Chain(Config()).names[:2]) == ("auto", ["brave", "parallel"])


def test_it_warns_when_a_limit_leaves_nobody_to_ask():
    chain("http://127.0.0.1:9", "http://127.0.0.1:9", extra={"a": {"monthly_limit": 0}})
    assert "0 of 0 requests are used" in command("config", "set", "fallback", "false").err


@pytest.mark.parametrize("key", ["timeout", "providers.a.timeout"])
def test_a_longer_timeout_says_to_run_setup(key):
    chain("http://127.0.0.1:9")
    put(".gemini/settings.json", "{}")
    setup("gemini")
    assert "webseek setup" in command("config", "set", key, 120).err
    setup("gemini")
    assert command("config", "set", key, 110).err == ""
