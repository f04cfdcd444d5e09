"""Change reports for real packages, from real registries on loopback, and through the real Claude Code."""

import json
import subprocess
import sys

import pytest

from support.projects import write
from support.registries import registries
from support.tools import npm_bin
from support.user import ROOT, WEBSEEK, configure, search
from webseek.agents.hosts import plugin
from webseek.engine.render import render

HANDLER = "const express = require('express');\n\nexpress().get('/', (req, res) => res.send(req.param('id')));\n"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with registries(tmp_path_factory.mktemp("registries")) as found:
        yield found


@pytest.fixture
def ask(servers, home, monkeypatch):
    """The report for a project of these files. The domain rule keeps release notes from being fetched."""
    configure(keyless=False, allowed_domains=["localhost"])

    def report(package, manager, files):
        project = write(home / "project", {".git/HEAD": "", **files})
        with monkeypatch.context() as patch:
            patch.setenv("PATH", servers.use(home, [manager]))
            return render(search("what changed", packages=(package,), project=str(project), timeout=200), 1_500)

    return report


def test_express_4_to_5(ask):
    reply = ask("express@4..5", "npm", {"package.json": '{"dependencies": {"express": "^4"}}', "app.js": HANDLER})
    assert "> - `express.Request.param`: removed" in reply
    assert "At app.js:3?" in reply
    assert "`res.redirect('back')`" in reply
    assert "node: >= 18" in reply


def test_claude_code_gets_a_change_report_through_websearch(ask, home, tmp_path):
    files = {"requirements.txt": "httpx==0.27.2\n", "net.py": "import httpx\n\nhttpx.Client(proxies={})\n"}
    cause = "`httpx.Client`: parameter `proxies` was removed. At net.py:3"
    assert cause in ask("httpx@..latest", "uv", files)  # the download: the rig has a network namespace of its own
    (home / "project" / "more.py").write_text("from httpx import get\nget('', proxies={})\n")
    rig = [sys.executable, ROOT / "tests/support/claude_code_rig.py", "--claude", npm_bin("claude"), "--home", home]
    rig += ["--backend", "reject", "--tool", "WebSearch"]
    rig += ["--input", json.dumps({"query": "package:httpx@0.27.2..0.28.1 breaking changes"})]
    folder = write(tmp_path / "plugin", plugin.files(WEBSEEK, 60))
    done = subprocess.run([*rig, "--", "--plugin-dir", folder], capture_output=True, text=True, check=True)
    result = json.loads(done.stdout)["tool_result"]["text"]
    assert cause in result
    assert "At more.py:2" in result
