"""How the agents' commands are started and ended."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from providers import cli_events as events
from providers.contract import KEY, URLS
from support.asking import ask
from support.fake_programs import fake_cli
from support.fakes import Reply, searxng
from support.user import WEBSEEK, cli, configure, statuses, urls, webseek_home
from support.waiting import eventually

AGENTS = {"gemini-cli": "gemini", "codex": "codex", "claude-code": "claude"}
each_agent = pytest.mark.parametrize("kind", AGENTS)
posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="POSIX scripts and signals; tests/windows has these cases"
)


@pytest.fixture
def agent(tmp_path, monkeypatch):
    """Installs a stand-in that is the whole chain. By default it finds two pages."""

    def install(kind="gemini-cli", stdout=None, table=None, **plan):
        name = AGENTS[kind]
        configure(chain=[kind], providers={kind: table or {}})
        stdout = getattr(events, name)(URLS) if stdout is None else stdout
        return fake_cli(tmp_path / "bin", name, stdout, **plan).on_path(monkeypatch)

    return install


def query_of(start):
    return json.loads(start.stdin.partition("Query: ")[2])


@each_agent
@pytest.mark.parametrize("query", ["--yolo", "@notes.txt $skill", '/logout" and `id` \\ 全'])
def test_the_query_stays_text(kind, query, agent):
    program = agent(kind)
    assert urls(ask(query)) == list(URLS)
    (start,) = program.starts
    assert query_of(start) == query
    assert start.stdin.startswith("Search the web")
    assert not {"@", "$"} & set(start.stdin)
    assert query not in " ".join(start.argv)


@posix_only
@each_agent
def test_a_cmd_shim_is_found_and_the_query_never_meets_its_shell(kind, agent, monkeypatch):
    program = agent(kind)
    Path(program.path).rename(f"{program.path}.cmd")
    Path(program.path).write_text("#!/bin/sh\nexit 9\n")  # npm's script for POSIX shells lies beside it
    Path(program.path).chmod(0o755)
    monkeypatch.setenv("PATHEXT", ".COM;.EXE;.BAT;.CMD")

    assert urls(ask('a & b "c" %PATH%', allowed=["one.example"])) == list(URLS[:1])
    (start,) = program.starts
    assert 'a & b \\"c\\" %PATH%' in start.stdin
    assert not set('&|<>^%"') & set("".join(start.argv))

    configure(chain=[kind], providers={kind: {"model": "a&b"}})
    assert "cannot pass & | < > ^ %" in cli("search", "widgets").stderr
    assert len(program.starts) == 1


@each_agent
def test_it_gets_no_key_but_its_own_and_nothing_of_the_project(kind, agent, monkeypatch):
    program = agent(kind, table={"key_env": "MINE", "pass_env": ["WANTED"]})
    others = ("BRAVE_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY")
    for name, value in {**dict.fromkeys(others, "not-for-it"), "MINE": KEY, "WANTED": "yes"}.items():
        monkeypatch.setenv(name, value)
    ask()
    (start,) = program.starts
    assert "not-for-it" not in start.env.values()
    assert list(start.env.values()).count(KEY) == 1
    assert (start.env["WANTED"], start.env["WEBSEEK_DEPTH"]) == ("yes", "1")
    assert Path(start.cwd).is_relative_to(webseek_home().resolve())
    assert not Path(start.env["TMPDIR"]).exists()


def test_a_program_in_the_working_directory_is_not_run(agent, monkeypatch):
    program = agent()
    monkeypatch.setenv("PATH", f".{os.pathsep}")
    done = cli("search", "widgets", cwd=program.folder)
    assert (done.returncode, program.starts) == (3, [])
    assert "npm install -g @google/gemini-cli" in done.stderr


def test_a_webseek_that_a_provider_started_delegates_no_further(agent, fake, monkeypatch):
    program = agent()
    configure(chain=["gemini-cli", "searxng"], providers={"searxng": {"url": fake(searxng(*URLS)).url}})
    monkeypatch.setenv("WEBSEEK_DEPTH", "1")
    assert statuses(ask()) == {"gemini-cli": "skipped", "searxng": "ok"}
    assert program.starts == []


def test_an_installed_agent_is_not_used_unless_it_is_chosen(agent, fake):
    program = agent()
    configure(keyless=False, providers={"searxng": {"url": fake(Reply("", 500)).url}})
    assert (statuses(ask()), program.starts) == ({"searxng": "unavailable"}, [])


@each_agent
def test_exit_0_without_a_search_is_a_failure(kind, agent):
    agent(kind, [f"Here is what I found: {URLS[0]}"])
    outcome = ask()
    assert (statuses(outcome), outcome.results) == ({kind: "bad_reply"}, [])


def test_gemini_without_sources_has_not_searched(agent):
    agent(stdout=events.gemini_tool(f'Web search results for "q":\n\nFrom memory: [a page]({URLS[0]})'))
    assert statuses(ask()) == {"gemini-cli": "no_search"}


@each_agent
def test_the_command_ends_with_its_search_event(kind, agent):
    program = agent(kind, getattr(events, AGENTS[kind])(URLS)[:2], exit=None, helper=True)
    assert urls(ask()) == list(URLS)
    assert program.has_ended()


def test_a_helper_that_holds_the_pipes_is_not_waited_for(agent):
    program = agent(stdout=[], exit=1, helper=True)
    assert statuses(ask()) == {"gemini-cli": "unavailable"}
    assert program.has_ended()


@pytest.mark.parametrize(("own", "whole"), [({"timeout": 1.5}, None), ({}, 1.5)], ids=["its own", "the search's"])
def test_no_child_is_left_after_a_timeout(own, whole, agent):
    program = agent(stdout=[], table=own, exit=None, helper=True)
    assert statuses(ask(timeout=whole)) == {"gemini-cli": "timeout"}
    assert program.has_ended()


def test_the_next_provider_answers_for_a_hanging_command_which_is_then_ended(agent, fake):
    program = agent(stdout=[], exit=None, helper=True)
    backup = fake(lambda handler: eventually(lambda: program.starts, 20) and searxng(*URLS)(handler))
    configure(chain=["gemini-cli", "searxng"], providers={"searxng": {"url": backup.url}}, timeout=6)
    assert statuses(ask()) == {"gemini-cli": "cancelled", "searxng": "ok"}
    assert program.has_ended()


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_child_is_left_when_webseek_is_stopped(name, agent):
    program = agent(stdout=[], exit=None, helper=True)
    # A shell's background job ignores SIGINT, and so would its children.
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), "text": True}
    with subprocess.Popen([*WEBSEEK, "search", "widgets"], stderr=subprocess.PIPE, **options) as process:
        assert eventually(lambda: program.starts, 20)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert program.has_ended()


@pytest.mark.parametrize(
    ("said", "exit", "status", "advice"),
    [
        ("IneligibleTierError: This client is no longer supported", 1, "auth", "no longer serves Gemini CLI on a free"),
        ("Error authenticating: reasonCode UNSUPPORTED_CLIENT", 41, "auth", "no longer serves Gemini CLI on a free"),
        ("Please set an Auth method", 41, "auth", "or `gemini` to log in"),
        ("Unknown argument: policy", 1, "unavailable", "too old; run `npm install -g @google/gemini-cli`"),
        ("Attempt 1 failed: You exceeded your current quota. Retrying", None, "rate_limited", "fewer requests"),
    ],
)
def test_geminis_failures_name_the_fix(said, exit, status, advice, agent):
    agent(stdout=[], stderr=[said], exit=exit)
    (attempt,) = ask().attempts
    assert attempt.status == status
    assert advice in attempt.detail


@pytest.mark.parametrize("query", ["401 unauthorized quota", 'fix "rate limit" 全'])
def test_a_query_repeated_in_an_error_is_not_its_cause(query, agent):
    agent(stdout=events.gemini_tool("Error", f'Error during web search for query "{query}": {json.dumps(query)}'))
    assert statuses(ask(query)) == {"gemini-cli": "unavailable"}


def test_geminis_links_are_resolved_before_the_domain_rules_judge_them(agent, fake):
    google = fake(lambda handler: Reply("", 302, {"location": f"https://{handler.path[1:]}/page"})(handler))
    agent(stdout=events.gemini([f"{google.url}/good.example", f"{google.url}/bad.example"]), table={"url": google.url})
    assert urls(ask()) == ["https://good.example/page", "https://bad.example/page"]
    outcome = ask(blocked=["bad.example"])
    assert (urls(outcome), outcome.answer) == (["https://good.example/page"], None)
