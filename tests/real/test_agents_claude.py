"""After `webseek setup claude --yes`, the real Claude Code searches, with no flag and no webseek on its PATH."""

import json
import os
import subprocess
import sys

import pytest

from support.homes import put, snapshot
from support.tools import NODE_BIN, npm_bin, npm_package
from support.user import ROOT, cli, configure

MCP_TOOL = "mcp__plugin_webseek_webseek__web_search"
SETTINGS = '{\n  "permissions": {\n    "allow": ["Read"]\n  }\n}\n'
BEDROCK = {
    "CLAUDE_CODE_USE_BEDROCK": "1",
    "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1",
    "AWS_REGION": "us-east-1",
    "ANTHROPIC_BEDROCK_BASE_URL": "{upstream}",
    "ANTHROPIC_BASE_URL": "",
    "ANTHROPIC_API_KEY": "",
}


@pytest.fixture
def claude(home):
    """Runs one turn, in which the model calls `tool`. Only setup's own rules permit that."""
    configure(docs=[str(put("manual/ports.md", "# Widgets\n\nThe widget port is 7311.\n").parent)], keyless=False)

    def run(program, tool, **variables):
        rig = [sys.executable, ROOT / "tests/support/claude_code_rig.py", "--claude", program, "--home", home]
        rig += ["--backend", "reject", "--no-allow", "--tool", tool, "--input", '{"query": "widget port"}']
        variables |= {"PATH": os.environ["PATH"], "MCP_CONNECT_TIMEOUT_MS": 30_000}  # for a busy machine
        rig += [f"--env={name}={value}" for name, value in variables.items()]
        done = subprocess.run([*rig, "--timeout", "240"], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        report = json.loads(done.stdout)
        assert "The widget port is 7311." in report["tool_result"]["text"], report
        assert [name for name in report["tools_offered"] if "websearch" in name.lower().replace("_", "")] == [tool]
        return report["tool_result"]

    return run


def setup(*arguments, **variables):
    done = cli("setup", "claude", "--yes", *arguments, env=variables)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("group", "tool", "variables", "classic"),
    [
        ("agents", "WebSearch", {}, False),
        ("agents", MCP_TOOL, BEDROCK, False),
        ("old-agents", "WebSearch", {}, True),
        ("old-agents", MCP_TOOL, BEDROCK, False),
    ],
    ids=["current", "bedrock", "old", "old-bedrock"],
)
def test_claude_code_searches(group, tool, variables, classic, claude, home):
    settings = put(".claude/settings.json", SETTINGS)
    setup()
    assert claude(npm_bin("claude", group), tool, **variables)["is_error"] == classic
    setup("--remove")
    assert settings.read_text() == SETTINGS
    assert not (home / ".claude/skills").exists()


def test_claude_config_dir_is_honoured(claude, home):
    setup(CLAUDE_CONFIG_DIR=str(home / "work"))
    assert not (home / ".claude").exists()
    assert not claude(npm_bin("claude"), "WebSearch", CLAUDE_CONFIG_DIR=home / "work")["is_error"]


def test_claude_code_launched_by_ccs_is_shown_our_tool_alone(claude, home, tmp_path):
    profile = {
        "ANTHROPIC_BASE_URL": "http://127.0.0.1:18080",
        "ANTHROPIC_AUTH_TOKEN": "made-up",
        "ANTHROPIC_MODEL": "glm",
    }
    file = put(".ccs/mock.settings.json", json.dumps({"env": profile}))
    put(
        ".ccs/config.yaml",
        f"version: 13\nprofiles:\n  mock:\n    type: api\n    settings: {file}\nwebsearch:\n  enabled: true\n",
    )
    put(".claude/settings.json", SETTINGS)
    # Given -p first, CCS would run the turn as a delegation of its own.
    launcher = tmp_path / "ccs-mock"
    launcher.write_text(
        f'#!/bin/sh\nshift\nexec {NODE_BIN}/node {npm_package("@kaitranntt/ccs")}/dist/ccs.js mock --print "$@"\n'
    )
    launcher.chmod(0o755)
    subprocess.run(
        [launcher, "-p", "hello"], env={**os.environ, "CCS_CLAUDE_PATH": "/bin/true"}, check=True, timeout=120
    )
    assert "ccs-websearch" in (home / ".claude.json").read_text()
    before = snapshot()

    setup()
    variables = {"CCS_CLAUDE_PATH": npm_bin("claude"), "ANTHROPIC_BASE_URL": "", "ANTHROPIC_API_KEY": ""}
    assert not claude(launcher, MCP_TOOL, **variables)["is_error"]
    setup("--remove")
    assert all(snapshot()[name] == before[name] for name in (".ccs/config.yaml", ".claude/settings.json"))


@pytest.mark.parametrize(("group", "classic"), [("agents", False), ("old-agents", True)])
def test_claude_code_started_without_ccs_searches_beside_ccss_file(group, classic, claude):
    file = put(".ccs/config.yaml", "version: 13\nwebsearch:\n  enabled: true\n")
    setup()
    assert "enabled: false" in file.read_text()
    assert claude(npm_bin("claude", group), "WebSearch")["is_error"] == classic
