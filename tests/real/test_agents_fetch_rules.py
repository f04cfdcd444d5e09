"""A rule that is added to a project after setup keeps each real agent from fetching through webseek."""

import json
import subprocess

import pytest

from support.fakes import Reply, searxng
from support.model_mocks import HEADLESS, ModelMock, Script
from support.tools import npm_bin
from support.user import chain, cli

OPENCODE_2_RULE = {"action": "webfetch", "resource": "http://127.0.0.1*", "effect": "deny"}


@pytest.mark.parametrize(
    ("agent", "group", "file", "settings"),
    [
        ("opencode2", "opencode-2", "opencode.json", {"permissions": [OPENCODE_2_RULE]}),
        ("opencode", "agents", "opencode.json", {"permission": {"webfetch": "ask"}}),
        ("gemini", "agents", ".gemini/settings.json", {"tools": {"exclude": ["web_fetch"]}}),
        ("qwen", "more-agents", ".qwen/settings.json", {"permissions": {"deny": ["WebFetch(domain:127.0.0.1)"]}}),
    ],
    ids=["opencode2", "opencode1", "gemini", "qwen"],
)
def test_a_search_reads_no_page_under_a_projects_rule(agent, group, file, settings, fake, home, tmp_path):
    site = fake(Reply("The widget port is 7311.", headers={"Content-Type": "text/markdown"}))
    chain(fake(searxng(f"{site.url}/page")), read={"allow_hosts": ["127.0.0.1"]})
    with ModelMock(Script("web_search", {"query": "widget port", "read": True})) as model:
        env = model.configure(agent, home)
        if agent == "opencode2":  # it waits for no server, so its first requests may lack the tools
            model.script.meanwhile, model.script.delay = ("glob", {"pattern": "*.none"}), 0.3
        assert cli("setup", "--yes").returncode == 0
        project = tmp_path / "project"
        (project / file).parent.mkdir(parents=True)
        (project / file).write_text(json.dumps(settings))
        argv = [npm_bin(agent, group), *HEADLESS[agent][1:]]
        done = subprocess.run(argv, input="go", text=True, env=env, cwd=project, capture_output=True, timeout=240)
    result = json.dumps(model.results)
    assert f"{site.url}/page" in result, done.stdout + done.stderr
    assert (site.seen, file in result) == ([], True), result
