"""An agent's command, behind a `.cmd` shim as npm installs it, leaves no process behind."""

import subprocess

import pytest

from providers import cli_events as events
from providers.contract import URLS
from support.fake_programs import fake_cli, is_running
from support.user import configure
from support.waiting import eventually


@pytest.fixture
def codex(home, monkeypatch):
    def install(timeout=120, **plan):
        configure(chain=["codex"], timeout=timeout, providers={"codex": {"timeout": timeout}})
        return fake_cli(home / "npm bin", "codex", helper=True, **plan).on_path(monkeypatch)

    return install


@pytest.fixture
def search(program, home):
    """The exit code and the output. That goes to a file: reading a pipe would wait for an orphan to end by itself."""

    def run(*arguments):
        with (home / "printed").open("wb") as file:
            command = [program, "search", *arguments]
            code = subprocess.call(command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, timeout=100)
        return code, (home / "printed").read_text("utf-8")

    return run


def test_after_its_answer(codex, search):
    agent = codex(stdout=events.codex(URLS)[:2], exit=None)
    code, printed = search("widgets & %PATH% 設定")
    assert (code, URLS[0] in printed) == (0, True), printed
    assert "widgets & %PATH%" in agent.starts[0].stdin
    assert agent.has_ended()


def test_after_a_timeout(codex, search):
    for seconds in (2, 10, 60):  # until it has had the time to start
        agent = codex(seconds, exit=None)
        code, printed = search("widgets", "--provider", "codex")
        assert (code, f"{seconds} s" in printed) == (4, True), printed
        if agent.starts:
            break
    assert agent.has_ended()


def test_after_the_shim_has_exited(codex, search):
    agent = codex(exit=1)
    assert search("widgets")[0] == 4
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
