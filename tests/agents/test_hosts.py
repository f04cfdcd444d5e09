"""Agents that share a file or a folder, odd paths, and setups that run at once."""

import json
import os
import shlex
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.homes import command, put, setup, snapshot
from support.user import configure, webseek_home
from webseek.agents import catalog, launch
from webseek.agents.setup.run import Setup, Terminal
from webseek.config.load import Config
from webseek.doctor.agents import agent_verdicts
from webseek.system import loop

posix = pytest.mark.skipif(os.name != "posix", reason="shell scripts")


def found():
    return [each.name for each in catalog.AGENTS if each.found and not each.on_request]


def verdicts():
    return {each.name: each for each in loop.run(agent_verdicts(Config()))}


def receipt(agent, path, marks):
    """As the first release wrote it."""
    record = {"agent": agent, "folder": str(path.parent), "path": str(path), "marks": marks}
    put(".webseek/setup.json", json.dumps({"version": 1, "records": [record], "folders": [], "declined": []}))


@pytest.fixture
def vscode_file(home, monkeypatch):
    monkeypatch.setattr("webseek.agents.places.app_data", lambda: home / "apps")
    return put("apps/Code/User/mcp.json", '{"servers": {"db": {}}}')


@pytest.mark.parametrize("keys", [["mcp"], ["mcp", "servers"]])
def test_opencode_keeps_one_entry_in_either_form_and_shows_its_tools(keys):
    data = {"webseek": {"type": "local", "command": ["/old/webseek", "mcp"]}}
    for key in reversed(keys):
        data = {key: data}
    path = put(".config/opencode/opencode.json", text := json.dumps(data))
    setup("opencode")
    opencode = catalog.named("opencode")
    assert path.read_text().count('"webseek":') == 1
    assert (opencode.keys, opencode.entry()["codemode"]) == ((*keys, "webseek"), False)
    assert opencode.entry()["timeout"] == ({"execution": 65_000} if "servers" in keys else 65_000)
    assert opencode.starts()[0].timeout == 65
    setup("--remove")
    assert path.read_text() == text


def test_copilot_and_vs_code_share_one_entry(vscode_file, home):
    before = snapshot()
    setup()
    assert found() == ["vscode"]
    assert "No agent needed a change" in setup("copilot", "vscode")
    assert list(json.loads((home / ".copilot/mcp-config.json").read_text())["mcpServers"]) == ["webseek"]
    setup("--remove", "copilot")
    assert snapshot() == before


@pytest.mark.parametrize("changed", [False, True])
def test_an_entry_in_vs_codes_own_file_moves_unless_the_user_changed_it(changed, vscode_file):
    fields, keys = {"command": "/old/webseek", "args": ["mcp"]}, ["servers", "webseek"]
    vscode_file.write_text(json.dumps({"servers": {"db": {}, "webseek": fields | ({"cwd": "/a"} if changed else {})}}))
    values = [{"kind": "value", "keys": [*keys, key], "value": value} for key, value in fields.items()]
    receipt("vscode", vscode_file, [{"kind": "entry", "keys": keys}, *values])
    assert catalog.named("vscode").set_up
    assert ("a second webseek server" in setup()) == changed
    assert ("webseek" in vscode_file.read_text()) == changed
    setup("--remove")
    assert vscode_file.read_text() == '{"servers": {"db": {}}}'


@pytest.mark.parametrize(
    ("present", "written"),
    [
        ("antigravity-cli/history", "config/mcp_config.json"),
        ("config/mcp_config.json", "config/mcp_config.json"),
        ("antigravity/mcp_config.json", "antigravity/mcp_config.json"),
    ],
)
def test_antigravity_is_not_taken_for_gemini_cli(present, written, home):
    put(f".gemini/{present}", "")
    assert found() == ["antigravity"]
    setup()
    assert "webseek" in json.loads((home / ".gemini" / written).read_text())["mcpServers"]
    assert not (home / ".gemini/settings.json").exists()
    put(".gemini/settings.json", "{}")
    assert found() == ["gemini", "antigravity"]


def test_codex_keeps_its_global_settings_and_an_earlier_change_is_still_undone():
    grace = "mcp_optional_startup_grace_ms"
    path = put(".codex/config.toml", 'model = "m"\n')
    setup("codex")
    assert grace not in path.read_text()
    path.write_text(f'model = "m"\n{grace} = 10000\n')
    receipt("codex", path, [{"kind": "value", "keys": [grace], "value": 10_000}])
    setup("codex")
    setup("--remove")
    assert path.read_text() == 'model = "m"\n'


def test_setups_at_once_are_all_kept():
    names, terminal = ["claude", "codex", "gemini", "cursor"], Terminal(len, len, None)
    runs = [Setup(terminal, yes=True, dry_run=False) for _ in names]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda run, name: run.install([catalog.named(name)], None), runs, names)) == [0] * 4
    assert {each["agent"] for each in json.loads((webseek_home() / "setup.json").read_text())["records"]} == set(names)
    setup("--remove")
    assert snapshot() == {}


def test_a_read_only_file_is_reported_and_stops_no_other_agent():
    path = put(".cursor/mcp.json", "{}")
    path.chmod(0o444)
    run = command("setup", "--yes", "cursor", "codex")
    assert (run.code, path.read_text()) == (3, "{}")
    assert "mcp.json is read-only" in run.err
    assert catalog.named("codex").set_up
    assert "cursor" not in (webseek_home() / "setup.json").read_text()


def test_a_hosted_reader_is_offered_and_never_assumed():
    assert "It learns the address" in setup("cursor")
    assert not (webseek_home() / "config.toml").exists()
    run = command("setup", "cursor", typing="\ny\n")
    assert "It learns the address" in run.out
    assert tomllib.loads((webseek_home() / "config.toml").read_text())["read"] == {"readers": ["browser", "jina"]}
    assert "reader" not in setup("cursor")
    configure(keyless=False)
    assert "reader" not in setup("cursor")


@posix
def test_an_apostrophe_in_the_path(tmp_path, monkeypatch):
    program = put("it's a $place/webseek", '#!/bin/sh\necho "ran $1"\n')
    program.chmod(0o755)
    monkeypatch.setattr("sysconfig.get_path", lambda *_: str(program.parent))
    setup("skill", "agent-flow")
    assert {name: each.checks[0].verdict for name, each in verdicts().items()} == {"skill": "ok", "agent-flow": "ok"}
    script = catalog.named("agent-flow").script
    assert subprocess.run(["/bin/bash", script], capture_output=True, text=True).stdout == "ran grounded\n"


def test_the_skill_on_windows_suits_each_shell(monkeypatch):
    how, skill = launch.Launch([r"C:\it's here\webseek.exe"]), catalog.named("skill")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr("shutil.which", lambda name: None)
        [absent] = skill.edits(how)
        patch.setattr("shutil.which", lambda name: how.command[0])
        [on_path] = skill.edits(how)
    assert '\n"C:/it\'s here/webseek.exe" search ' in absent.text
    assert "In PowerShell" in absent.text
    assert "\nwebseek search " in on_path.text
    put(".agents/skills/webseek/SKILL.md", absent.text)
    assert skill.starts()[0].argv == ["C:/it's here/webseek.exe"]


@posix
def test_doctor_starts_agents_side_by_side_and_gives_verdicts_as_data(tmp_path, monkeypatch, home):
    """Each stand-in answers only once both have started."""
    replies = [{"id": "initialize", "result": {}}, {"id": "tools/list", "result": {"tools": [{"name": "web_search"}]}}]
    started = shlex.quote(str(tmp_path / "started"))
    wait = f"echo >> {started}\nuntil {{ read a && read b; }} < {started}; do /bin/sleep 0.05; done\n"
    program = put("bin/webseek", "#!/bin/sh\n" + wait + "".join(f"echo '{json.dumps(each)}'\n" for each in replies))
    program.chmod(0o755)
    monkeypatch.setattr("sysconfig.get_path", lambda *_: str(program.parent))
    setup("cursor", "kimi", "zed")
    (home / ".config/zed/settings.json").unlink()
    put(".qwen/settings.json", "{}")
    configure(timeout=100)
    assert {name: (each.state, each.fix.partition(" If")[0]) for name, each in verdicts().items()} == {
        "cursor": ("ok", ""),
        "kimi": ("warn", "Run `webseek setup kimi`."),
        "qwen": ("not_set_up", "Run `webseek setup qwen`."),
        "zed": ("fail", "Run `webseek setup zed`."),
    }
    assert verdicts()["zed"].words == "The configuration that setup wrote is gone."
