"""An agent's rules for its own fetch tool, through `webseek mcp` as that agent starts it."""

import json

import pytest

from support.fakes import Reply, by_path, searxng
from support.homes import put
from support.mcp_client import McpSession
from support.user import chain
from webseek.agents.permissions import fetch_policy
from webseek.core import urls

PAGE = Reply("# Ports\n\nThe widget port is 7311.", headers={"Content-Type": "text/markdown"})
GEMINI, QWEN, OPENCODE = "gemini-cli-mcp-client", "qwen-cli-mcp-client-webseek", "opencode"
USER_OPENCODE = ".config/opencode/opencode.json"


def policy(decision="deny", tool='"web_fetch"', priority=100, more=""):
    return f'[[rule]]\ntoolName = {tool}\ndecision = "{decision}"\npriority = {priority}\n{more}\n'


def v2(effect, resource="*", action="webfetch"):
    return {"action": action, "resource": resource, "effect": effect}


def save(name, content):
    """With a BOM, a comment and CRLF."""
    text = content if isinstance(content, str) else f"// mine\n{json.dumps(content, indent=1)}"
    (path := put(name, "")).write_bytes(("\ufeff" + text.replace("\n", "\r\n")).encode())
    return path


@pytest.fixture
def project(home):
    (home / "repo/.git").mkdir(parents=True)
    (home / "repo/part").mkdir()
    return home / "repo/part"


@pytest.fixture
def site(fake):
    """Its page is at localhost, and a redirect to it at 127.0.0.1."""
    site = fake(PAGE)
    site.page = site.url.replace("127.0.0.1", "localhost") + "/page"
    site.moved = fake(by_path({"/moved": Reply(status=302, headers={"Location": site.page})})).url + "/moved"
    chain(fake(searxng(site.page, site.moved)), read={"allow_hosts": ["127.0.0.1", "localhost"]})
    return site


@pytest.mark.parametrize(
    ("client", "file", "content"),
    [
        (GEMINI, "repo/part/.gemini/settings.json", {"tools": {"exclude": ["web_fetch"]}}),
        (GEMINI, ".gemini/policies/mine.toml", policy("ask_user", more='argsPattern = "localhost"')),
        (QWEN, "repo/part/.qwen/settings.json", {"permissions": {"ask": ["WebFetch(domain:localhost)"]}}),
        (OPENCODE, "repo/opencode.jsonc", {"permission": {"webfetch": "deny"}}),
        (OPENCODE, USER_OPENCODE, {"permissions": [v2("deny")]}),
    ],
)
def test_a_rule_binds_both_tools_from_the_next_call(client, file, content, site, project):
    with McpSession(client=client, cwd=project) as session:
        assert "7311" in session.call("web_read", url=site.moved)[0]
        assert "7311" in session.call("web_search", query="widget port", read=True)[0]
        site.seen.clear()
        path = save(file, content)
        for url in (site.page, site.moved):  # both are in the page cache
            text, failed = session.call("web_read", url=url)
            assert (failed, path.name in text) == (True, True), text
        text, failed = session.call("web_search", query="widget port", read=True)
        assert (failed, "7311" in text, site.page in text, text.count(path.name)) == (False, False, True, 1), text
        assert not site.seen
        path.unlink()
        assert "7311" in session.call("web_read", url=site.page)[0]


def test_one_agents_rule_does_not_bind_another(site, project):
    save(".gemini/settings.json", {"tools": {"exclude": ["web_fetch"]}})
    with McpSession(client=OPENCODE, cwd=project) as session:
        assert "7311" in session.call("web_read", url=site.page)[0]


def test_a_broken_file_stops_reading_but_not_searching(site, project):
    save("repo/opencode.json", '{"permission": {"webfetch": "de')
    with McpSession(client=OPENCODE, cwd=project) as session:
        assert "opencode.json" in session.call("web_read", url=site.page)[0]
        assert site.page in session.call("web_search", query="widget port", read=True)[0]
    assert not site.seen


def test_the_look_for_a_nearer_address_obeys_the_rules(fake, project):
    site = fake(Reply(status=404))
    chain(site, read={"allow_hosts": ["127.0.0.1"]})
    save(USER_OPENCODE, {"permissions": [v2("deny"), v2("allow", f"{site.url}/docs/wrong")]})
    with McpSession(client=OPENCODE, cwd=project) as session:
        assert "404" in session.call("web_read", url=f"{site.url}/docs/wrong")[0]
    assert {each.path for each in site.seen} == {"/docs/wrong"}


def refused(client, project, tool="web_read", arguments=()):
    """Which of the hosts a, www.a and b may not be fetched."""
    rules = fetch_policy(client, str(project), tool, arguments)
    return " ".join(host for host in ("a", "www.a", "b") if rules.refusal(urls.parse(f"https://{host}.example")))


ALL = "a www.a b"
ONLY_A = policy("allow", priority=200, more=r"argsPattern = '//a\.example'")
PROJECT_GEMINI = "repo/part/.gemini/settings.json"


@pytest.mark.parametrize(
    ("client", "files", "expected"),
    [
        (GEMINI, {}, ""),
        (GEMINI, {".gemini/settings.json": {"tools": {"core": ["read_file"]}}}, ALL),
        (GEMINI, {".gemini/settings.json": {"tools": {"core": ["web_fetch"], "exclude": ["glob"]}}}, ""),
        (GEMINI, {".gemini/settings.json": {"tools": {"confirmationRequired": ["web_fetch"]}}}, ALL),
        (GEMINI, {".gemini/settings.json": {"policyPaths": ["~/p.toml"]}, "p.toml": policy()}, ALL),
        (GEMINI, {".gemini/policies/a.toml": policy(tool='"*"')}, ALL),
        (GEMINI, {".gemini/policies/a.toml": policy(tool='["glob", "web_fetch"]')}, ALL),
        (GEMINI, {".gemini/policies/a.toml": policy(tool='"*"', more='mcpName = "other"')}, ""),
        (GEMINI, {".gemini/policies/a.toml": policy(more='modes = ["plan"]')}, ""),
        (GEMINI, {".gemini/policies/a.toml": policy(more=r"""argsPattern = '"prompt":".*b\.ex'""")}, "b"),
        (GEMINI, {".gemini/policies/a.toml": policy(more="argsPattern = '(x+)+y'")}, ALL),
        (GEMINI, {".gemini/policies/a.toml": policy(), ".gemini/policies/b.toml": ONLY_A}, "www.a b"),
        (GEMINI, {".gemini/policies/a.toml": policy() + ONLY_A + 'modes = ["yolo"]'}, ALL),
        (GEMINI, {".gemini/policies/a.toml": policy(), "repo/part/.gemini/policies/b.toml": ONLY_A}, ALL),
        (GEMINI, {".gemini/policies/a.toml": policy(), PROJECT_GEMINI: {"tools": {"allowed": ["web_fetch"]}}}, ALL),
        (GEMINI, {"repo/part/.gemini/policies/a.toml": policy()}, ALL),
        (GEMINI, {".gemini/extensions/x/policies/a.toml": policy()}, ALL),
        (GEMINI, {".gemini/extensions/x/gemini-extension.json": {"excludeTools": ["web_fetch"]}}, ALL),
        (GEMINI, {"system/system-defaults.json": {"tools": {"exclude": ["web_fetch"]}}}, ALL),
        (QWEN, {".qwen/settings.json": {"permissions": {"deny": [" WebFetch(A.example) "]}}}, "a www.a"),
        (QWEN, {".qwen/settings.json": {"permissions": {"ask": ["web_fetch"], "allow": ["WebFetch"]}}}, ALL),
        (QWEN, {".qwen/settings.json": {"permissions": {"deny": ["Bash(curl *)", 7]}}}, ""),
        (QWEN, {".qwen/settings.json": {"tools": {"disabled": ["web_fetch"]}}}, ALL),
        (QWEN, {".qwen/settings.json": {"tools": {"core": ["read_file"]}}}, ALL),
        (QWEN, {".qwen/settings.json": {"tools": {"core": []}}}, ""),
        (QWEN, {"system/settings.json": {"excludeTools": ["WebFetchTool"]}}, ALL),
        (OPENCODE, {USER_OPENCODE: {"permission": "ask"}}, ALL),
        (OPENCODE, {USER_OPENCODE: {"permission": {"*": "deny", "webfetch": "allow"}}}, ""),
        (OPENCODE, {USER_OPENCODE: {"permission": {"webfetch": "allow", "web*": "deny"}}}, ALL),
        (OPENCODE, {USER_OPENCODE: {"permission": {"webfetch": {"*": "ask", "*//b.*/*": "allow"}}}}, "a www.a"),
        (OPENCODE, {USER_OPENCODE: {"permissions": [v2("deny", "*a.example"), v2("deny", action="shell")]}}, "a www.a"),
        (OPENCODE, {USER_OPENCODE: {"permissions": [v2("ask")]}, "repo/opencode.json": {"permission": "allow"}}, ALL),
        (OPENCODE, {".config/opencode/config.json": {"tools": {"webfetch": False}}}, ALL),
        (OPENCODE, {"repo/part/.opencode/opencode.json": {"agent": {"build": {"tools": {"webfetch": False}}}}}, ALL),
        (OPENCODE, {"repo/.opencode/agents/build.md": "---\na: b: c\npermission:\n  webfetch: deny\n---"}, ALL),
        (OPENCODE, {USER_OPENCODE: {"agents": {"review": {"permissions": [v2("deny")]}}}}, ""),
        (OPENCODE, {USER_OPENCODE: {"default_agent": "x", "agents": {"x": {"permissions": [v2("deny")]}}}}, ALL),
    ],
)  # fmt: skip
def test_rules_are_read_as_the_agent_reads_them(client, files, expected, project, home, monkeypatch):
    for name in ("GEMINI_CLI_SYSTEM_SETTINGS_PATH", "QWEN_CODE_SYSTEM_SETTINGS_PATH"):
        monkeypatch.setenv(name, str(home / "system/settings.json"))
    for name, content in files.items():
        save(name, content)
    assert refused(client, project) == expected


@pytest.mark.parametrize(
    ("name", "value"),
    [("OPENCODE_PERMISSION", '{"webfetch": "deny"}'), ("OPENCODE_CONFIG_CONTENT", '{"permission": "deny"}')],
)
def test_opencodes_variables_bind(name, value, project, monkeypatch):
    monkeypatch.setenv(name, value)
    assert refused(OPENCODE, project) == ALL


def test_a_variable_in_opencodes_file_is_filled_in(project, monkeypatch):
    monkeypatch.setenv("FETCHING", "deny")
    save(USER_OPENCODE, {"permission": {"webfetch": "{env:FETCHING}"}})
    assert refused(OPENCODE, project) == ALL


def test_rules_on_the_agents_command_line_bind(project):
    assert refused(QWEN, project, arguments=["qwen", "--exclude-tools", "glob,WebFetch(b.example)", "-y"]) == "b"
    assert refused(GEMINI, project, arguments=["gemini", f"--policy={save('p.toml', policy())}"]) == ALL


def test_where_opencode_asks_before_web_read_the_users_yes_counts(project):
    save(USER_OPENCODE, {"permission": {"webfetch": "ask", "webseek_web_read": "ask"}})
    assert (refused(OPENCODE, project), refused(OPENCODE, project, "web_search")) == ("", ALL)
    save("repo/opencode.json", {"permission": {"webseek_*": "allow"}})
    assert refused(OPENCODE, project) == ALL
