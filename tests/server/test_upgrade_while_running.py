"""`pip install -U` under a running MCP server."""

import shutil
from pathlib import Path

import pytest

import webseek
from support.fakes import searxng
from support.mcp_client import McpSession
from support.user import chain


@pytest.fixture
def installed(tmp_path, fake):
    chain(fake(searxng("https://a.example/")))
    return shutil.copytree(Path(webseek.__file__).parent, tmp_path / "site" / "webseek")


def upgrade(package):
    shutil.rmtree(package / "providers")
    (package / "core" / "version.py").write_text('__version__ = "99.0.0"\n')


def test_the_model_is_told_to_have_the_agent_restarted(installed):
    with McpSession(env={"PYTHONPATH": str(installed.parent)}) as session:
        assert not session.call("web_search", query="widgets")[1]
        upgrade(installed)
        text, failed = session.call("web_read", url="http://127.0.0.1:9/")
    assert failed
    assert "webseek was upgraded" in text
    assert "restart" in text


def test_claude_codes_hook_gets_the_error_that_makes_it_start_a_new_process(installed):
    env = {"PYTHONPATH": str(installed.parent), "ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}
    call = {"tool_name": "WebSearch", "tool_input": {"query": "widgets"}}
    with McpSession("--claude-plugin", env=env) as session:
        assert "https://a.example/" in session.call("claude_hook", **call)[0]
        upgrade(installed)
        session.start("tools/call", name="claude_hook", arguments=call)
        assert "webseek was upgraded" in session.receive()["error"]["message"]
