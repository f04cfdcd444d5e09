"""Claude Code's deny and ask rules, on the routes that its own check does not cover."""

import json
import re

import pytest

from support.fakes import Reply, by_path, searxng
from support.mcp_client import McpSession
from support.user import chain
from webseek.claude import hook
from webseek.claude.permissions import Permissions
from webseek.core import urls
from webseek.core.errors import ConfigError

PAGE = Reply("# Ports\n\nThe widget port is 7311.", headers={"Content-Type": "text/markdown"})
WITHOUT_WEB_SEARCH = {"CLAUDE_CODE_USE_BEDROCK": "1"}


def write(path, **rules):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(f"\ufeff{json.dumps({'permissions': rules}, indent=2)}\r\n".encode())


@pytest.mark.parametrize(
    ("rule", "covered", "free"),
    [
        ("WebFetch(domain:a.example)", ["a.example", "A.example."], ["www.a.example", "aa.example"]),
        (" WebFetch( domain: A.Example. ) ", ["a.example:8443"], ["b.example"]),
        ("WebFetch(domain:*.a.example)", ["x.a.example", "y.x.a.example"], ["a.example", "x.b.example"]),
        ("WebFetch(domain:a.*)", ["a.example"], ["a.b.example"]),
        ("WebFetch(domain:bücher.example)", ["xn--bcher-kva.example"], ["bucher.example"]),
        ("WebFetch(domain:[::1])", ["[::1]"], ["a.example"]),
        *((rule, ["a.example", "localhost", "[::1]"], []) for rule in ("WebFetch", "WebFetch(domain:*)", "Web*")),
        *((rule, [], ["a.example"]) for rule in ("WebSearch", "Bash(curl a.example)", "WebFetch(a.example)", 7)),
        ("WebFetch(domain:a.ex[a]mple)", [], ["a.example"]),
        pytest.param("[" * 500_000, [], ["a.example"], id="brackets"),
    ],
)
def test_a_rule_covers_the_hosts_that_it_does_in_claude_code(rule, covered, free, tmp_path):
    policy = Permissions(str(tmp_path), {"deny": [rule]}).policy
    hosts = [host for host in covered + free if policy.refusal(urls.parse(f"https://{host}/"))]
    assert hosts == covered


@pytest.mark.parametrize("kind", ["deny", "ask"])
@pytest.mark.parametrize(
    "file",
    [
        "moved/settings.json",
        "repository/part/.claude/settings.json",
        "repository/part/.claude/settings.local.json",
        "repository/.claude/settings.local.json",
    ],
)
def test_every_settings_file_binds_whatever_is_allowed(file, kind, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "moved"))
    (tmp_path / "repository/.git").mkdir(parents=True)
    project = str(tmp_path / "repository/part")
    assert Permissions(project).allow_search
    write(tmp_path / file, allow=["WebSearch"], **{kind: ["WebSearch"]})
    assert not Permissions(project).allow_search


def test_disallowed_tools_binds_fetching_but_not_searching(tmp_path):
    argv = ["claude", "--disallowedTools", "Bash(git *) WebSearch,WebFetch(domain:a.example)", "-p", "WebFetch"]
    permissions = Permissions(str(tmp_path), argv=argv)
    refused = [bool(permissions.policy.refusal(urls.parse(f"https://{host}.example"))) for host in "ab"]
    assert (refused, permissions.allow_search) == ([True, False], True)


def test_webfetch_through_the_hook_obeys_deny_rules_after_the_users_yes(fake, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://backend.example")
    chain(site := fake(PAGE), read={"allow_hosts": ["127.0.0.1"]})
    event = json.dumps({"tool_name": "WebFetch", "tool_input": {"url": site.url}, "cwd": str(tmp_path)}).encode()
    write(tmp_path / ".claude/settings.json", ask=["WebFetch"])
    assert b"7311" in hook.for_plugin(event)
    write(tmp_path / ".claude/settings.json", deny=["WebFetch(domain:127.0.0.1)"])
    assert b"settings deny WebFetch" in hook.for_plugin(event)


def test_rules_bind_among_comments_and_trailing_commas(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{// mine\n"permissions": {"deny": ["WebSearch",],}}')
    assert not Permissions(str(home)).allow_search


def test_a_file_that_cannot_be_read_refuses_rather_than_allows(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"permissions": {"deny": ["WebFetch"')
    with pytest.raises(ConfigError, match="not valid JSON"):
        Permissions(str(home))


def test_the_classic_hook_sends_nothing_where_the_user_wants_to_be_asked(fake, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://backend.example")
    chain(provider := fake(searxng("https://a.example/")))
    event = json.dumps({"tool_name": "WebSearch", "tool_input": {"query": "widgets"}, "cwd": str(tmp_path)}).encode()
    write(tmp_path / ".claude/settings.json", ask=["WebSearch"])
    assert (hook.for_classic_hook(event), provider.seen) == (b"", [])
    write(tmp_path / ".claude/settings.json", ask=["WebFetch"])
    assert b"https://a.example/" in hook.for_classic_hook(event)


def test_the_plugins_tools_follow_the_rules_as_they_change(fake, home):
    denied = fake(PAGE)
    by_name = denied.url.replace("127.0.0.1", "localhost")
    other = fake(by_path({"/moved": Reply(status=302, headers={"Location": by_name})}))
    provider = fake(searxng(by_name, f"{other.url}/moved"))
    chain(provider, read={"allow_hosts": ["127.0.0.1", "localhost"]})
    settings = home / ".claude/settings.json"
    with McpSession("--claude-plugin", env=WITHOUT_WEB_SEARCH) as session:
        write(settings, deny=["WebSearch"])
        text, failed = session.call("web_search", query="widget port")
        assert ("nothing was sent" in text, failed, provider.seen) == (True, True, [])

        write(settings, deny=["WebFetch(domain:localhost)"])
        text, failed = session.call("web_read", link=by_name)
        assert ("settings deny WebFetch" in text, failed) == (True, True)
        assert session.call("web_read", url=f"{other.url}/moved")[1]
        assert by_name in session.call("web_search", query="widget port", read=True)[0]
        assert not denied.seen

        write(settings)
        assert "port is 7311" in session.call("web_read", url=f"{other.url}/moved")[0]
        assert "port is 7311" in session.call("web_search", query="widget port", read=True)[0]
        write(settings, ask=["WebFetch(domain:localhost)"])
        assert session.call("web_read", url=f"{other.url}/moved")[1], "the page cache must not get round the rule"
        assert not re.search(r"\b7311\b", session.call("web_search", query="widget port", read=True)[0])
