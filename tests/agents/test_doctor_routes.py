"""Doctor says that search works only where it has searched as the agent would."""

import json
import os
from pathlib import Path

import pytest

from support.fakes import Reply, searxng
from support.homes import command, put, setup
from support.user import chain, configure
from webseek.agents import catalog, launch

ELSEWHERE = '{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}'


@pytest.fixture
def provider(fake):
    chain(server := fake(searxng("https://a.example/")))
    return server


def doctor():
    run = command("doctor")
    return run.code, run.out, run.out.splitlines()[-1]


def test_every_route_of_claude_code_is_searched_from_a_shell_that_names_no_backend(provider, monkeypatch):
    put(".ccs/config.yaml", "websearch:\n  enabled: true\n")
    setup("claude")
    monkeypatch.setenv("WEBSEEK_FUNCTION_HOOK", "1")  # as in Claude Code's own shell
    code, out, _ = doctor()
    assert (code, out.count("ms, and searches")) == (0, 3)


@pytest.mark.parametrize(("settings", "code"), [(ELSEWHERE, 3), ("{}", 0)])
def test_a_hook_that_is_switched_off_does_not_work(settings, code, provider):
    put(".claude/settings.json", settings)
    put(".ccs/config.yaml", "websearch:\n  enabled: false\n")
    setup("claude")
    exit_code, out, summary = doctor()
    assert exit_code == code
    assert "webseek config set claude_hook auto" in out
    assert summary != "Search works."


@pytest.mark.parametrize("settings", [{"disableAllHooks": True}, {"permissions": {"deny": ["WebSearch"]}}])
def test_a_project_that_keeps_claude_code_from_searching(settings, provider):
    setup("claude")
    Path(".claude").mkdir()
    Path(".claude/settings.local.json").write_text(json.dumps(settings))
    assert doctor()[0] == 3


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("gemini", {"excludeTools": ["web_search"]}),
        ("copilot", {"tools": ["web_read"]}),
        ("kimi", {"disabledTools": ["web_search"]}),
    ],
)
def test_an_entry_that_hides_the_search_tool(name, fields, provider):
    setup(name)
    agent = catalog.named(name)
    agent.file.write_text(json.dumps({"mcpServers": {"webseek": agent.entry() | fields}}))
    code, out, _ = doctor()
    assert (code, "hides web_search" in out) == (3, True)


def test_an_entry_whose_tools_the_user_has_deferred_is_not_said_to_work(provider):
    setup("kimi")
    file = catalog.named("kimi").file
    file.write_text(file.read_text().replace('"deferred": false', '"deferred": true'))
    _, out, summary = doctor()
    assert "can keep the tools from the model. Make it false." in out
    assert summary.endswith("see the lines marked warn.")


def test_agents_that_were_only_started_are_not_said_to_work(fake, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "made-up")
    free = {"type": "searxng", "url": fake(searxng("https://a.example/")).url}
    configure(chain=["a", "brave"], providers={"a": free, "brave": {"url": fake(Reply()).url}})
    assert doctor()[2] == "Search works from the command line. No agent is set up."
    setup("cursor")
    assert doctor()[2] == "Search works from the command line. It was not shown to work in: Cursor."


def test_another_agents_cached_answer_does_not_vouch_for_a_different_environment(provider):
    setup("gemini", "kimi")
    assert doctor()[2] == "Search works."
    kimi, asked = catalog.named("kimi"), len(provider.seen)
    kimi.file.write_text(json.dumps({"mcpServers": {"webseek": kimi.entry() | {"env": {"NO_PROXY": "a.example"}}}}))
    doctor()
    assert len(provider.seen) == asked + 2  # the provider's own test, and Kimi Code's


@pytest.mark.skipif(os.name != "posix", reason="a shell script")
def test_pi_is_checked_through_the_mcp_server_that_its_extension_starts(provider, tmp_path, monkeypatch):
    setup("pi")
    program = tmp_path / "webseek"
    program.write_text(f'#!/bin/sh\n[ "$1" = mcp ] || exec {launch.command()[0]} "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("WEBSEEK_BIN", str(program))
    assert doctor()[0] == 3


@pytest.mark.skipif(os.name != "posix", reason="Windows deletes no working directory")
def test_setup_and_doctor_run_in_a_deleted_folder(provider, tmp_path, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    setup("claude")
    assert doctor()[0] == 0


def test_agent_flows_skill_without_its_variables_is_named(provider):
    setup("agent-flow")
    _, out, summary = doctor()
    assert "AGENT_FLOW_WEB_SEARCH_ENABLED" in out
    assert summary.endswith("not shown to work in: agent-flow.")
