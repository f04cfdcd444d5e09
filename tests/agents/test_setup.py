import json
import os
import shutil
import sys
import tomllib
from pathlib import Path

import pytest

from support.homes import command, put, setup, snapshot
from support.user import configure, webseek_home
from webseek.agents import catalog, launch
from webseek.formats.document import Document

OFFERED = [agent for agent in catalog.AGENTS if not agent.on_request]
NAMES = [agent.name for agent in OFFERED]
SHARING = {"skill": [], "copilot": ["copilot", "vscode"], "vscode": ["copilot", "vscode"]}
KEY = "k-CANARY-0123456789"
APPS = {"win32": "AppData/Roaming", "darwin": "Library/Application Support"}.get(sys.platform, ".config")
ZED = f"{APPS}/Zed" if sys.platform == "win32" else ".config/zed"
LIVED_IN = {
    ".claude/settings.json": '{\n  "permissions": {\n    "allow": [\n      "Bash(ls:*)"\n    ]\n  }\n}\n',
    ".ccs/config.yaml": f"version: 13\nglobal_env:\n  env:\n    A_KEY: {KEY}\nwebsearch:\n  enabled: true # on\n",
    ".codex/config.toml": '\ufeff# me\r\nmodel="m"\r\n\r\n[mcp_servers.db]\r\ncommand = "db"\r\n\r\n# trust\r\n[tui]',
    ".gemini/settings.json": '{"theme": "dark", "mcpServers": {}}',
    ".config/opencode/opencode.jsonc": '{\n\t// mine\n\t"model": "a/b",\n}\n',
    f"{ZED}/settings.json": "// Zed settings\n",
    f"{APPS}/Code/User/mcp.json": '{\r\n    "servers": {\r\n    },\r\n    "inputs": []\r\n}',
    ".cursor/mcp.json": "",
}


def entry(name):
    return catalog.named(name).entry()


def own_settings():
    return tomllib.loads((webseek_home() / "config.toml").read_text())


def move_webseek(monkeypatch, tmp_path):
    """As if webseek now ran from another environment."""
    moved = tmp_path / "new place" / "python"
    monkeypatch.setattr(sys, "executable", str(moved))
    monkeypatch.setattr("sysconfig.get_path", lambda *_: str(moved.parent))
    return str(moved)


@pytest.mark.parametrize("name", [*NAMES, "skill"])
def test_a_named_agent_is_set_up_in_an_empty_home_and_leaves_no_trace(name):
    setup(name)
    assert catalog.named(name).set_up
    assert [agent.name for agent in OFFERED if agent.set_up] == SHARING.get(name, [name])
    program = os.path.normcase(launch.command()[0])
    assert all(program in os.path.normcase(" ".join(start.argv)) for start in catalog.named(name).starts())
    setup("--remove")
    assert snapshot() == {}


def test_lived_in_files_come_back_byte_for_byte(home, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    for name, text in LIVED_IN.items():
        put(name, text).chmod(0o640)
    if os.name == "posix":
        (home / ".gemini/settings.json").rename(home / "dotfile.json")
        (home / ".gemini/settings.json").symlink_to(home / "dotfile.json")
    before = snapshot()

    setup()
    after = snapshot()
    assert [each.name for each in OFFERED if each.set_up] == [
        "claude",
        "codex",
        "gemini",
        "opencode",
        "copilot",
        "cursor",
        "vscode",
        "zed",
    ]
    assert all(after[name][1] == mode for name, (_, mode) in before.items())
    assert (home / ".gemini/settings.json").is_symlink() == (os.name == "posix")
    assert after[".codex/config.toml"][0].startswith(before[".codex/config.toml"][0])
    assert b"enabled: false # on" in after[".ccs/config.yaml"][0]
    assert [name for name, (content, _) in after.items() if KEY in str(content)] == [".ccs/config.yaml"]

    stamps = {path: path.stat().st_mtime_ns for path in home.rglob("*")}
    assert "No agent needed a change" in setup()
    assert {path: path.stat().st_mtime_ns for path in home.rglob("*")} == stamps
    setup("--remove")
    assert snapshot() == before


def test_each_entry_makes_the_tool_visible_and_passes_keys_by_name(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", KEY)
    configure(timeout=100, providers={"tavily": {"key_env": "WORK_TAVILY"}})
    setup(*NAMES)
    assert entry("codex")["omit_tools_from"] == ["deferred", "code_mode"]
    assert {"BRAVE_API_KEY", "EXA_API_KEY", "WORK_TAVILY", "HTTPS_PROXY"} <= set(entry("codex")["env_vars"])
    assert {"VIRTUAL_ENV", "CONDA_PREFIX"} <= set(entry("codex")["env_vars"])
    assert entry("gemini")["trust"] is True
    assert entry("gemini")["env"]["BRAVE_API_KEY"] == "$BRAVE_API_KEY"
    assert entry("cursor")["env"] == {"BRAVE_API_KEY": "${env:BRAVE_API_KEY}"}
    timeouts = {name: catalog.named(name).starts()[-1].timeout for name in NAMES}
    assert {name for name, seconds in timeouts.items() if seconds == 115} == {
        *("claude", "codex", "gemini", "opencode", "pi", "cline", "zed", "copilot", "vscode", "qwen", "kimi")
    }


def test_what_chooses_the_providers_is_passed_on_or_said_to_be_lost(monkeypatch):
    for name, value in {"SEARXNG_URL": "http://127.0.0.1:9", "WEBSEEK_KEYLESS": "false"}.items():
        monkeypatch.setenv(name, value)
    said = setup("codex", "gemini", "cursor", "claude-desktop").replace(os.sep, "/")
    lost = [line for line in said.splitlines() if "not reach" in line]
    assert entry("cursor")["env"] == {name: f"${{env:{name}}}" for name in ("SEARXNG_URL", "WEBSEEK_KEYLESS")}
    assert lost == [
        "Claude Desktop: SEARXNG_URL does not reach its MCP server. Run `webseek keys set SEARXNG_URL`.",
        "Claude Desktop: WEBSEEK_KEYLESS does not reach its MCP server. Make it a setting in ~/.webseek/config.toml.",
    ]
    put(".webseek/.env", "SEARXNG_URL=http://127.0.0.1:9\n")
    assert "SEARXNG_URL" not in setup("claude-desktop")


def test_a_moved_home_reaches_hosts_that_strip_their_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("WEBSEEK_HOME", str(tmp_path / "state"))
    setup("codex", "claude-desktop")
    assert entry("codex")["env"] == entry("claude-desktop")["env"] == {"WEBSEEK_HOME": str(tmp_path / "state")}


@pytest.mark.parametrize("flags", [(), ("--dry-run",), ("--dry-run", "--yes")])
def test_without_consent_nothing_changes(flags):
    run = command("setup", "claude", "--server", "https://search.example", *flags)
    assert run.code == (0 if flags else 1)
    assert "~/.claude/settings.json: add WebSearch to permissions.allow" in run.out.replace(os.sep, "/")
    assert "Nothing was changed" in run.out + run.err
    assert snapshot() == {}


def test_it_says_who_will_see_the_queries():
    said = setup("claude")
    assert "Queries go to, in this order: Parallel" in said
    assert "webseek config set keyless false" in said
    assert "claude_hook always" in said


def test_an_offer_that_was_turned_down_stays_so(home):
    assert command("setup", "claude", typing="n\nn\n").code == 1
    assert snapshot() == {}
    assert command("setup", "claude", typing="what\nNo\n\n").code == 0
    setup("claude")
    assert catalog.named("claude").set_up
    assert not (home / ".claude/settings.json").exists()


def test_later_edits_survive_a_repair_and_a_removal(monkeypatch, tmp_path):
    codex, claude = put(".codex/config.toml", 'model = "m"\n'), put(".claude/settings.json", "{}\n")
    setup("codex", "claude", "pi", "skill")
    text = codex.read_text().replace("tool_timeout_sec = 65", "tool_timeout_sec = 300\nrequired = true")
    codex.write_text(text + "\n# later\n[tui]\na = 1\n")
    claude.write_text(claude.read_text().replace('"WebSearch"', '"Read", "WebSearch"'))

    moved = move_webseek(monkeypatch, tmp_path)
    setup()
    assert (entry("codex")["command"], entry("codex")["args"]) == (moved, ["-P", "-m", "webseek", "mcp"])
    assert (entry("codex")["tool_timeout_sec"], entry("codex")["required"]) == (300, True)
    assert {Path(catalog.named(name).starts()[0].argv[0]) for name in ("claude", "pi", "skill")} == {Path(moved)}

    setup("--remove")
    assert codex.read_text() == 'model = "m"\n\n# later\n[tui]\na = 1\n'
    assert json.loads(claude.read_text()) == {"permissions": {"allow": ["Read"]}}


def backups():
    return sorted(path.read_text() for path in (webseek_home() / "setup-backups").glob("*"))


@pytest.mark.parametrize("again", [(), ("--remove",), ("--remove", "--purge")])
@pytest.mark.parametrize("name", ["claude", "pi", "skill", "agent-flow"])
def test_an_edit_of_a_file_that_setup_wrote_is_backed_up(name, again):
    setup(name)
    put(".webseek/.env", f"BRAVE_API_KEY={KEY}\n")
    file = catalog.named(name).edits(launch.Launch(launch.command()))[-1].path
    file.write_text(edited := f"{file.read_text()}\n// My own words.\n")
    arguments = again or (name,)
    assert "since it was edited, a copy goes to" in command("setup", "--dry-run", *arguments).out
    assert backups() == []
    said = setup(*arguments)
    assert backups() == [edited] and next((webseek_home() / "setup-backups").iterdir()).name in said
    assert (not file.exists()) if again else ("My own words" not in file.read_text())
    assert (webseek_home() / ".env").exists() == ("--purge" not in again)


def test_each_edit_has_its_own_backup_and_the_original_still_comes_back():
    skill = put(".agents/skills/webseek/SKILL.md", "The original.")
    for text in ("Rewritten.", "Rewritten again."):
        setup("skill")
        skill.write_text(text)
    setup("skill")
    setup("--remove")
    assert (skill.read_text(), backups()) == ("The original.", ["Rewritten again.", "Rewritten."])


def test_a_file_that_was_not_edited_gets_no_backup(monkeypatch, tmp_path):
    setup("claude", "pi", "skill")
    skill = catalog.named("skill").file
    skill.write_bytes(skill.read_bytes().replace(b"\n", b"\r\n"))
    move_webseek(monkeypatch, tmp_path)
    assert "update" in setup()
    setup("--remove")
    assert backups() == []


def test_without_a_record_of_its_text_a_file_that_differs_is_backed_up():
    put(".claude/skills/webseek/hooks/register.js", "// Mine.")
    assert "in case it was edited" in setup("claude")
    assert backups() == ["// Mine."]


def test_an_edit_stays_if_its_backup_cannot_be_written():
    setup("skill")
    skill = catalog.named("skill").file
    skill.write_text(edited := f"{skill.read_text()}Mine.")
    put(".webseek/setup-backups", "a file is in the way")
    assert command("setup", "--yes", "skill").code == 3
    assert skill.read_text() == edited
    (webseek_home() / "setup-backups").unlink()
    setup("skill")
    assert backups() == [edited]


def test_a_longer_deadline_lengthens_the_timeouts():
    setup("opencode")
    configure(timeout=200)
    setup("opencode")
    assert entry("opencode")["timeout"] == 215_000


def test_what_the_user_already_had_is_not_ours_to_remove():
    put(".claude/settings.json", '{"permissions": {"allow": ["WebSearch"]}}')
    put(".codex/config.toml", f'[mcp_servers.webseek]\ncommand = "webseek"\nargs = ["mcp"]\nenv = {{ A = "{KEY}" }}\n')
    put(".cursor/mcp.json", '{"mcpServers": {"webseek": {"url": "https://team.example/mcp"}}}')
    put(".agents/skills/webseek/SKILL.md", "My own notes on webseek.")
    before = snapshot()
    assert "a server of your own" in setup("claude", "codex", "cursor", "skill")
    assert entry("codex")["omit_tools_from"]
    assert snapshot()[".cursor/mcp.json"] == before[".cursor/mcp.json"]
    assert KEY not in (webseek_home() / "setup.json").read_text()
    assert "Codex keeps a webseek entry" in setup("--remove")
    assert snapshot() == before


def test_removal_works_without_the_receipt(home):
    codex = put(".codex/config.toml", "mcp_optional_startup_grace_ms = 0\n")
    setup("codex", "claude", "pi", "gemini")
    shutil.rmtree(webseek_home())
    setup("--remove")
    assert not any(agent.set_up for agent in OFFERED)
    assert codex.read_text() == "mcp_optional_startup_grace_ms = 0\n"
    assert not (home / ".claude/skills/webseek").exists()


def test_a_file_that_an_older_version_wrote_is_dropped(home):
    setup("claude")
    receipt = json.loads((webseek_home() / "setup.json").read_text())
    old = put(".claude/skills/webseek/old/hook.js", "old")
    receipt["records"].append(receipt["records"][0] | {"path": str(old)})
    (webseek_home() / "setup.json").write_text(json.dumps(receipt))
    setup("claude")
    assert not old.parent.exists()


def test_one_broken_file_stops_no_other_agent():
    broken = put(".gemini/settings.json", '{\n  "a": 1\n  "b": 2\n}')
    put(".cursor/mcp.json", '{"mcpServers": []}')
    put(".codex/config.toml", "")
    run = command("setup", "--yes")
    assert run.code == 3
    assert f"{broken}, line 3" in run.err
    assert "mcpServers must be a table" in run.err
    assert broken.read_text() == '{\n  "a": 1\n  "b": 2\n}'
    assert catalog.named("codex").set_up


def test_a_removal_that_meets_a_broken_file_can_be_finished_later():
    file = put(".gemini/settings.json", "{}")
    setup("gemini")
    good = file.read_text()
    file.write_text(good + "oops")
    assert command("setup", "--remove", "--purge", "--yes").code == 3
    file.write_text(good)
    setup("--remove")
    assert file.read_text() == "{}"


@pytest.mark.parametrize(
    ("variable", "name", "written"),
    [
        ("CLAUDE_CONFIG_DIR", "Claude-Code", "skills/webseek/.mcp.json"),
        ("CODEX_HOME", "CODEX", "config.toml"),
        ("GEMINI_CLI_HOME", "gemini-cli", ".gemini/settings.json"),
        ("XDG_CONFIG_HOME", "opencode", "opencode/opencode.json"),
        ("PI_CODING_AGENT_DIR", "pi", "extensions/webseek.js"),
        ("COPILOT_HOME", "copilot", "mcp-config.json"),
        ("QWEN_HOME", "qwen-code", "settings.json"),
        ("KIMI_CODE_HOME", "kimi", "mcp.json"),
        ("CLINE_DATA_DIR", "cline", "settings/cline_mcp_settings.json"),
        ("CLINE_MCP_SETTINGS_PATH", "cline", ""),
    ],
)
def test_an_agents_own_variable_moves_its_folder(variable, name, written, monkeypatch, home):
    monkeypatch.setenv(variable, str(home / "else where"))
    setup(name)
    assert (home / "else where" / written).is_file()
    monkeypatch.delenv(variable)
    setup("--remove")
    assert snapshot() == {}


@pytest.mark.parametrize(
    ("system", "name", "file"),
    [
        ("darwin", "claude-desktop", "Library/Application Support/Claude/claude_desktop_config.json"),
        ("darwin", "zed", ".config/zed/settings.json"),
        ("win32", "claude-desktop", "AppData/Roaming/Claude/claude_desktop_config.json"),
        ("win32", "zed", "AppData/Roaming/Zed/settings.json"),
        ("win32", "devin", "AppData/Roaming/devin/mcp_config.json"),
        ("win32", "cline", ".cline/data/settings/cline_mcp_settings.json"),
    ],
)
def test_paths_on_other_systems(system, name, file, monkeypatch, home):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        found = catalog.named(name).file
    assert found == home / file


def test_claude_desktop_from_the_windows_store_is_set_up_in_its_private_folder(monkeypatch):
    file = put("AppData/Local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json", "{}")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        found = catalog.named("claude-desktop").file
    assert found == file


def test_agent_flows_own_skill_is_replaced_and_restored():
    project = Path.cwd()
    script = project / ".claude/skills/web-search/web-search.sh"
    script.parent.mkdir(parents=True)
    script.write_text("#!/bin/bash\ncurl theirs\n")
    before = snapshot(project)
    os.chdir(script.parent)
    setup("agent-flow")
    assert f"${{WEBSEEK_BIN:-{Path(launch.command()[0]).as_posix()}}}" in script.read_text()
    assert "No agent needed a change" in setup("agent-flow")
    os.chdir(project.parent)
    setup("--remove")
    assert snapshot(project) == before


def test_a_team_server_takes_the_place_of_every_other_provider():
    configure(chain=["exa"])
    said = setup("codex", "--server", "https://search.example/")
    assert own_settings() == {
        "chain": ["team"],
        "providers": {"team": {"type": "webseek", "url": "https://search.example"}},
    }
    assert "in this order: your team's webseek server at https://search.example.\n" in said
    assert "webseek keys set WEBSEEK_TOKEN" in said
    assert "WEBSEEK_TOKEN" in entry("codex")["env_vars"]
    assert "To leave it: `webseek config unset providers.team`." in setup("--remove")


@pytest.mark.parametrize("file", [".claude.json", ".claude/.mcp.json"])
def test_a_users_search_server_is_left_alone_and_offered_as_a_provider(file):
    servers = {"Brave Search": {"command": "npx", "env": {"BRAVE_API_KEY": KEY}}, "example": {"command": "db"}}
    path = put(file, json.dumps({"mcpServers": servers}))
    assert "Not used unless you choose it: your MCP server Brave Search" in setup("claude")
    assert not (webseek_home() / "config.toml").exists()
    assert command("setup", "claude", typing="y\ny\n").code == 0
    assert own_settings()["providers"] == {"my-brave-search": {"type": "mcp", "server": f"{path}#Brave Search"}}
    assert Document.read(path).data == {"mcpServers": servers}
    assert "Not used" not in setup("claude")


@pytest.mark.parametrize(
    ("fields", "offered"),
    [
        ('command = "tavily-mcp"\nenv_vars = ["TAVILY_API_KEY"]', True),
        ('command = "tavily-mcp"\nenv = { TAVILY_API_KEY = "abc" }', False),
        ('command = "tavily-mcp"\nargs = ["--api-key", "abc"]', False),
        ('url = "https://mcp.tavily.example/?k=abc"', False),
    ],
)
def test_a_server_is_copied_only_if_it_holds_no_key(fields, offered):
    put(".codex/config.toml", f"[mcp_servers.tavily]\n{fields}\n")
    assert ("your MCP server tavily" in setup("codex")) == offered


def test_a_glm_plans_search_is_offered_but_never_assumed(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://api.z.ai/api/anthropic")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    assert "`webseek config set prefer web-search-prime`" in setup("claude")
    assert not (webseek_home() / "config.toml").exists()
    command("setup", "claude", typing="y\ny\n")
    assert own_settings()["prefer"] == ["web-search-prime"]


def test_pi_is_told_of_another_web_search():
    put(".pi/agent/extensions/other.ts", 'pi.registerTool({ name: "web_search" })')
    assert "other.ts also offers search" in setup("pi")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["codx"], "Did you mean codex?"),
        ([], "No agent was found"),
        (["--purge"], "--remove --purge"),
        (["--server", f"https://me:{KEY}@search.example"], "keys set WEBSEEK_TOKEN"),
        (["--server", "search.example"], "starts with http://"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(arguments, said):
    run = command("setup", "--yes", *arguments)
    assert run.code in (1, 3)
    assert said in run.err
    assert run.err.count("\n") == 1
    assert KEY not in run.out + run.err
    assert snapshot() == {}
