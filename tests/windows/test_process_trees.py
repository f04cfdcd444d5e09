"""An agent's command, behind a `.cmd` shim as npm installs it, leaves no process behind."""

import subprocess

import pytest

from providers import cli_events as events
from providers.contract import URLS
from support.fake_programs import eventually, fake_cli, is_running
from support.user import configure


@pytest.fixture
def codex(home, monkeypatch):
    def install(timeout=120, **plan):
        configure(chain=["codex"], timeout=timeout, providers={"codex": {"timeout": timeout}})
        return fake_cli(home / "npm bin", "codex", helper=True, **plan).on_path(monkeypatch)

    return install


def test_after_its_answer(codex, webseek):
    agent = codex(stdout=events.codex(URLS)[:2], exit=None)
    assert URLS[0] in webseek("search", "widgets & %PATH% 設定")
    assert "widgets & %PATH%" in agent.starts[0].stdin
    assert agent.has_ended()


def test_after_a_timeout(codex, webseek):
    for seconds in (2, 10, 60):  # until it has had the time to start
        agent = codex(seconds, exit=None)
        assert f"{seconds} s" in webseek("search", "widgets", "--provider", "codex", code=4)
        if agent.starts:
            break
    assert agent.has_ended()


def test_after_the_shim_has_exited(codex, webseek):
    agent = codex(exit=1)
    webseek("search", "widgets", code=4)
    assert agent.has_ended()


def test_when_webseek_is_killed(codex, program):
    agent = codex(exit=None)
    with subprocess.Popen([program, "search", "widgets"], stdin=subprocess.DEVNULL) as process:
        try:
            assert eventually(lambda: agent.starts, 100)
            assert all(map(is_running, agent.starts[0].pids))
        finally:
            process.kill()
    assert agent.has_ended()
