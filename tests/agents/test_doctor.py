import json
import os
import re
import shutil

import pytest

from support.fakes import Reply, searxng
from support.homes import command, put, setup
from support.user import chain, configure
from webseek.agents import catalog, launch

KEY = "k-CANARY-0123456789"


def doctor(*arguments, typing=None):
    """The exit code, and each subject's lines as one text."""
    run = command("doctor", "--json", *arguments, typing=typing)
    report, lines = json.loads(run.out), {}
    assert (report["ok"], report["exit_code"]) == (run.code == 0, run.code)
    for check in report["checks"]:
        message = check["message"].replace(os.sep, "/")
        lines[check["subject"]] = f"{lines.get(check['subject'], '')}{check['verdict']}: {message}\n"
    return run.code, lines


def stand_in(folder, body):
    program = folder / "webseek"
    program.write_text(f"#!/bin/sh\n{body}\n")
    program.chmod(0o755)
    return program


def test_each_provider_is_tried_and_an_empty_one_is_failing(fake, monkeypatch):
    chain(fake(searxng()), fake(Reply("Forbidden", 403)), fake(searxng("https://a.example/")), fake(Reply("", 402)))
    monkeypatch.setenv("WEBSEEK_COUNTRY", "de")
    code, lines = doctor()
    assert code == 0
    assert lines["a"].startswith("fail: It found nothing")
    assert "search.formats" in lines["b"]
    assert lines["c"].startswith("ok: Answered in")
    assert "Queries go to SearXNG at http://127.0.0.1" in lines["c"]
    assert lines["country"] == 'note: "de", from WEBSEEK_COUNTRY\n'
    assert lines["chain"] == "note: a, b, c, d, from ~/.webseek/config.toml\n"
    assert "2 of 2 failed this month (100%). It was resting for" in doctor()[1]["d"]


def test_exit_codes(fake):
    chain(fake(Reply("down", 503)), fake(searxng("https://a.example/")), fallback=False)
    assert doctor()[0] == 4
    configure(keyless=False)
    assert doctor()[0] == 4
    configure(enabled=False)
    assert doctor()[0] == 2
    put(".webseek/config.toml", "a = [")
    code, lines = doctor()
    assert code == 3
    assert "~/.webseek/config.toml is not valid TOML" in lines["settings"]


def test_paid_quota_is_spent_only_with_consent(fake, monkeypatch):
    brave = fake(Reply({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422))
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    configure(chain=["brave"], providers={"brave": {"url": brave.url}})
    assert "Not tried" in doctor()[1]["brave"]
    assert "Not tried" in doctor(typing="\n")[1]["brave"]
    assert brave.seen == []
    code, lines = doctor(typing="y\n")
    assert (code, len(brave.seen)) == (4, 1)
    assert "webseek keys set BRAVE_API_KEY" in lines["brave"]


def test_the_output_is_safe_to_paste(fake, monkeypatch, home):
    echo = fake(Reply(f"bad key {KEY}", 401))
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    providers = {
        "brave": {"url": echo.url},
        "home": {"type": "searxng", "url": echo.url.replace("//", "//uCANARY:pCANARY@") + "/CANARY?t=CANARY"},
        "own": {"type": "mcp", "command": "none", "args": ["--key", "CANARY"], "arguments": {"a": "CANARY"}},
    }
    configure(chain=["brave", "home"], providers=providers, docs=[str(home / "gone")])
    put(".cursor/mcp.json", '{"mcpServers": {"exa": {"url": "https://exa.example/?key=CANARY"}}}')
    for flags in ((), ("--json",)):
        run = command("doctor", "--yes", *flags)
        assert "Another search tool: exa in ~/.cursor/mcp.json" in re.sub(r"\\+", "/", run.out)
        assert "CANARY" not in run.out + run.err
        assert str(home) not in run.out + run.err


def test_installed_servers_and_hooks_are_started_and_search(fake, monkeypatch):
    chain(fake(searxng("https://a.example/")))
    put(".claude/settings.json", '{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}}')
    setup("claude", "codex", "pi")
    code, lines = doctor()
    assert code == 0
    assert "ok: Its MCP server starts in" in lines["claude"]
    assert "skipWebFetchPreflight" in lines["claude"]
    assert all("ms, and searches" in lines[name] for name in ("claude", "codex", "pi"))


def test_dead_entries_are_named_and_removal_leaves_none(fake, home):
    chain(fake(Reply("down", 503)))
    hook = {"type": "command", "command": 'node "~/.ccs/hooks/websearch-transformer.cjs"'}
    put(".claude/settings.json", json.dumps({"hooks": {"PreToolUse": [{"matcher": "WebSearch", "hooks": [hook]}]}}))
    setup("claude", "cursor", "pi", "zed")
    for file in (
        *(home / ".claude/skills").rglob("*.json"),
        home / ".cursor/mcp.json",
        home / ".pi/agent/extensions/webseek.js",
    ):
        file.write_text(file.read_text().replace(json.dumps(launch.command()[0])[1:-1], "/gone/webseek"))
    shutil.rmtree(catalog.named("zed").file.parent)
    lines = doctor()[1]
    for name in ("claude", "cursor", "pi"):
        assert f"is broken: /gone/webseek is not there. Run `webseek setup {name}`" in lines[name]
    assert re.search("Its hook is broken: (its program is gone|/gone/webseek is not there)", lines["claude"])
    assert "has a broken WebSearch hook: ~/.ccs/hooks/websearch-transformer.cjs is gone" in lines["claude"]
    assert lines["zed"].startswith("fail: The configuration that setup wrote is gone")
    setup("--remove")
    left = [file for file in home.rglob("*.js*") if b"webseek" in file.read_bytes()]
    assert {file.parent.name for file in left} == {"setup-backups"}  # the edited files


@pytest.mark.skipif(os.name != "posix", reason="the slow server is a shell script")
def test_an_agent_that_is_too_hasty_or_lacks_a_key_is_named(fake, monkeypatch, tmp_path):
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    configure(chain=["brave"], providers={"brave": {"url": fake(Reply()).url}})
    replies = [{"id": "initialize", "result": {}}, {"id": "tools/list", "result": {"tools": [{"name": "web_search"}]}}]
    slow = stand_in(tmp_path, "/bin/sleep 1.1\n" + "".join(f"echo '{json.dumps(each)}'\n" for each in replies))
    codex = put(
        ".codex/config.toml", f'[mcp_servers.webseek]\ncommand = "{slow}"\nargs = ["mcp"]\ntool_timeout_sec = 5\n'
    )
    lines = doctor()[1]
    assert "Add `required = true` under [mcp_servers.webseek] in ~/.codex/config.toml" in lines["codex"]
    assert "Its call timeout is 5 s, and a search may take 50 s" in lines["codex"]
    assert "BRAVE_API_KEY does not reach its MCP server" in lines["codex"]

    setup("codex")
    codex.write_text(codex.read_text().replace(launch.command()[0], str(slow)))
    codex.write_text(codex.read_text().replace("args =", "required = true\nargs ="))
    assert "required = true" not in doctor()[1]["codex"]

    stand_in(tmp_path, "echo Welcome")
    codex.write_text(codex.read_text().replace("args =", "enabled = false\nargs ="))
    code, lines = doctor()
    assert code == 3
    assert "it prints output that is not MCP" in lines["codex"]
    assert "fail: The webseek server is switched off" in lines["codex"]
