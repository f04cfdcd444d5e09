import json
import re

import pytest

from support.fakes import Reply, by_request, hang, searxng
from support.mcp_client import McpSession
from support.projects import install_python
from support.user import chain, webseek_home

A = searxng("https://a.example/", "https://b.example/")


def test_the_tools_are_short_read_only_always_loaded_and_free_of_unions():
    with McpSession() as session:
        tools = session.request("tools/list")["tools"]
    assert [tool["name"] for tool in tools] == ["web_search", "web_read"]
    assert len(json.dumps(tools, separators=(",", ":"))) < 1700
    for tool in tools:
        assert (tool["annotations"], tool["_meta"]) == ({"readOnlyHint": True}, {"anthropic/alwaysLoad": True})
        for schema in tool["inputSchema"]["properties"].values():
            assert schema["type"] in ("string", "integer", "boolean") or schema["items"] == {"type": "string"}
            assert set(schema) <= {"type", "items", "enum", "description", "minimum", "maximum", "minLength"}
            assert all(isinstance(choice, str) for choice in schema.get("enum", ()))


def test_broken_settings_do_not_stop_the_server_and_can_be_mended(fake):
    a = fake(A)
    chain(a, timeout="soon")
    with McpSession() as session:
        assert session.request("tools/list")["tools"]
        text, failed = session.call("web_search", query="widgets")
        assert ("timeout" in text, failed, a.seen) == (True, True, [])
        chain(a)
        assert "https://a.example/" in session.call("web_search", query="widgets")[0]


def test_a_session_of_calls(fake):
    a, site = fake(A), fake(Reply("# Ports\n\nThe port is 7311.", headers={"Content-Type": "text/markdown"}))
    chain(a, read={"allow_hosts": ["127.0.0.1"]})
    with McpSession("--debug", env={"CCS_WEBSEARCH_SKIP": "1", "CCS_WEBSEARCH_ENABLED": "0"}) as session:
        text, failed = session.call(
            "web_search", query="widgets", allowed_domains="a.example", blocked_domains=["b.example"]
        )
        assert ("https://a.example/" in text, "b.example" in text, failed) == (True, False, False)
        assert "7311" in session.call("web_read", url=site.url, about="port")[0]
        assert session.call("web_search", query="x") == ("The query is too short. Give 2 characters or more.", True)
        assert session.call("web_read", url=str(webseek_home() / "config.toml"))[1]

        a.script = Reply({"results": [{"url": f"https://a.example/{n}", "content": "設定 " * 7000} for n in range(10)]})
        assert len(session.call("web_search", query="設定")[0].encode()) < 10_000
        assert len({seen.port for seen in a.seen}) == 1

        (webseek_home() / "config.toml").write_text("broken")
        assert "not valid TOML" in session.call("web_search", query="widgets")[0]
    assert session.process.returncode == 0


def test_a_package_is_looked_for_where_the_server_runs_and_its_result_can_be_read(fake, tmp_path):
    chain(fake(A))
    install_python(tmp_path, "gadget", "2.3", {"gadget.py": "def spin(turns=3): ..."})
    with McpSession(cwd=tmp_path) as session:
        found = session.call("web_search", query="spin", package="gadget")[0]
        assert found.index("gadget 2.3") < found.index("https://a.example/")
        assert "turns=3" in session.call("web_read", url=re.search(r"pkg:\S+", found)[0], find="turns")[0]


def test_calls_run_at_once_report_progress_and_stop_when_cancelled(fake):
    a = fake(by_request(lambda seen: hang if seen.params["q"] == "slow" else A))
    chain(a, extra={"a": {"timeout": 120}})
    with McpSession() as session:
        slow = session.start("tools/call", name="web_search", arguments={"query": "slow"}, _meta={"progressToken": "p"})
        assert "https://a.example/" in session.call("web_search", query="quick")[0]
        assert session.receive()["params"]["progressToken"] == "p"
        session.send(method="notifications/cancelled", params={"requestId": slow})
        assert a.hung_up.wait(10)


def test_it_ends_with_its_client_even_during_a_search(fake):
    chain(fake(hang), extra={"a": {"timeout": 120}})
    with McpSession() as session:
        session.start("tools/call", name="web_search", arguments={"query": "slow"}, _meta={"progressToken": "p"})
        session.receive()
    assert session.process.returncode == 0


def test_it_ends_when_terminated():
    with McpSession() as session:
        session.request("tools/list")
        session.process.terminate()
        assert session.process.wait(30) is not None


@pytest.mark.parametrize(
    ("env", "shown"),
    [({}, False), ({"CLAUDE_CODE_USE_BEDROCK": "1"}, True), ({"CCS_PROFILE_TYPE": "settings"}, True)],
)
def test_in_claude_code_the_tools_are_shown_only_where_websearch_is_missing(env, shown):
    with McpSession("--claude-plugin", env=env) as session:
        assert ("web_search" in [tool["name"] for tool in session.request("tools/list")["tools"]]) == shown
