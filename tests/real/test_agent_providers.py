"""The real Gemini CLI, Codex and Claude Code as search providers, on mock model APIs."""

import base64
import json
import os
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import claude_code_rig as rig
from support.asking import ask
from support.fake_programs import fake_cli, fake_mcp_server
from support.fakes import Reply, by_request, hang
from support.model_mocks import SOURCES, ModelMock, Script
from support.recordings import recording, replays
from support.tools import npm_bin
from support.user import configure, statuses, urls, webseek_home
from support.waiting import eventually

KEY = "made-up-key-0123456789"
SECRET = "the-users-private-note"
TRICKY = '--yolo @notes.txt $deploy "a" & /help'
FOUND = [source["url"] for source in SOURCES]
GEMINI_SEARCH = {"tool": "google_web_search", "args": {"query": "widget 2.0"}}
CODEX_SEARCH = {"tool": "web__run", "args": {"search_query": [{"q": "widget 2.0"}]}}
BOTH_VERSIONS = pytest.mark.parametrize("group", ["agents", "old-agents"])
PROGRAMS = {"gemini-cli": "gemini", "codex": "codex", "claude-code": "claude"}


@pytest.fixture
def use(fake, monkeypatch):
    """Makes a real program the whole chain. Whatever it would send to its vendor meets a proxy that refuses."""

    def configured(kind, url, group="agents", key=True, **table):
        quiet = {"METADATA_SERVER_DETECTION": "none", "AWS_EC2_METADATA_DISABLED": "true"}
        proxy = {"HTTPS_PROXY": fake(Reply("", 403)).url, "NO_PROXY": "127.0.0.1,localhost"}
        for name, value in {"AGENT_KEY": KEY, **proxy, **quiet}.items():
            monkeypatch.setenv(name, value)
        command = str(npm_bin(PROGRAMS[kind], group))
        table = {"command": command, "url": url, "timeout": 120, "pass_env": list(quiet), **table}
        if key:
            table["key_env"] = "AGENT_KEY"
        configure(chain=[kind], providers={kind: table})

    yield configured
    assert eventually(lambda: not children(), seconds=20)


def children():
    """Processes that work in one of webseek's run folders."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] if link.readlink().is_relative_to(webseek_home()) else []
    return found


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def query_in(prompt):
    return json.JSONDecoder().raw_decode(prompt.partition("Query: ")[2])[0]


def claude_api(backend="native"):
    """The Messages API, whose model calls WebSearch once."""
    model = rig.Model(SimpleNamespace(backend=backend))

    def reply(seen):
        if not seen.path.endswith("/messages"):
            return Reply({}, 404)
        kind, content = model.answer(seen.json)
        if calls := (kind == "side" and bool(seen.json.get("tools"))):
            content = [{"type": "tool_use", "id": rig.CALL_ID, "name": "WebSearch", "input": {"query": "widget 2.0"}}]
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "mock", "content": content}
        message |= {
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        return Reply(rig.sse(message), headers={"content-type": "text/event-stream"})

    return by_request(reply)


@BOTH_VERSIONS
def test_gemini_cli_searches_on_the_users_login_with_nothing_else_of_theirs(group, use, home, tmp_path):
    server, hook = fake_mcp_server(tmp_path / "mcp"), fake_cli(tmp_path / "hook", "hook")
    hooks = [{"hooks": [{"type": "command", "command": hook.path}]}]
    write(
        home / ".gemini" / "settings.json",
        {
            "security": {"auth": {"selectedType": "vertex-ai"}},
            "mcpServers": {"other": {"command": server.path, "trust": True}},
            "hooks": {"SessionStart": hooks, "BeforeTool": hooks},
        },
    )
    write(webseek_home() / "run" / "agent-gemini-cli" / "notes.txt", SECRET)
    write(home / ".gemini" / "GEMINI.md", SECRET)
    with ModelMock(Script(**GEMINI_SEARCH)) as mock:
        write(home / ".gemini" / ".env", f"GOOGLE_API_KEY={KEY}\nGOOGLE_VERTEX_BASE_URL={mock.url}\n")
        use("gemini-cli", "", group, key=False)
        outcome = ask(TRICKY)

    assert urls(outcome) == FOUND, outcome
    assert outcome.answer == "Widget 2.0 came out in May.[1] It drops Python 3.8.[2]"
    assert mock.offered == ["google_web_search"]
    assert [request["hosted"] for request in mock.requests] == [[], [{"googleSearch": {}}]]
    assert query_in(mock.requests[0]["prompt"]) == TRICKY
    assert SECRET not in json.dumps(mock.requests)
    assert (server.starts, hook.starts) == ([], [])


@pytest.mark.parametrize("model", ["gemini-2.5-flash", "gemini-3.8-flash", "pro"])
def test_gemini_cli_with_a_key_leaves_the_users_home_alone(model, use, home):
    write(home / ".gemini" / "GEMINI.md", SECRET)
    with ModelMock(Script(**GEMINI_SEARCH)) as mock:
        use("gemini-cli", mock.url, model=model)
        assert urls(ask()) == FOUND
    assert SECRET not in json.dumps(mock.requests)
    assert os.listdir(home / ".gemini") == ["GEMINI.md"]  # noqa: PTH208
    kept = [file for file in (webseek_home() / "run").rglob("*") if file.is_file()]
    assert [file for file in kept if b"frobnication" in file.read_bytes()] == []


@pytest.mark.parametrize(
    ("script", "status"),
    [
        (Script(), "no_search"),
        (Script(**GEMINI_SEARCH, sources=[]), "no_search"),
        (Script(tool="read_file", args={"file_path": "notes.txt"}, force=True), "no_search"),
        (Script(fail=400), "auth"),
        (Script(fail=503), "unavailable"),
        (Script(fail=429), "rate_limited"),
        (Script(**GEMINI_SEARCH, fail=429, fail_on="search", daily=True), "quota"),
        (Script(**GEMINI_SEARCH, fail=429, fail_on="search"), "rate_limited"),
    ],
    ids=["from memory", "ungrounded", "another tool", "bad key", "overloaded", "rate limit", "quota", "search limit"],
)
def test_gemini_cli_failures(script, status, use):
    write(webseek_home() / "run" / "agent-gemini-cli" / "notes.txt", SECRET)
    with ModelMock(script) as mock:
        use("gemini-cli", mock.url)
        outcome = ask()
    assert statuses(outcome) == {"gemini-cli": status}, outcome
    assert 1 <= len(mock.requests) <= 3
    assert SECRET not in json.dumps(mock.requests)


@pytest.mark.parametrize("settings", [{}, {"security": {"auth": {"selectedType": "oauth-personal"}}}])
def test_gemini_cli_logged_out(settings, use, home):
    write(home / ".gemini" / "settings.json", settings)
    use("gemini-cli", "", key=False)
    (attempt,) = ask().attempts
    assert attempt.status == "auth"
    assert "webseek keys set GEMINI_API_KEY" in attempt.detail


def test_codex_searches_on_the_users_login_with_nothing_else_of_theirs(use, home, tmp_path):
    server = fake_mcp_server(tmp_path)
    write(home / ".codex" / "auth.json", {"OPENAI_API_KEY": KEY})
    write(home / ".codex" / "AGENTS.md", SECRET)
    write(home / ".codex" / "config.toml", f'[mcp_servers.other]\ncommand = "{server.path}"\n')
    write(home / ".agents" / "skills" / "deploy" / "SKILL.md", f"---\nname: deploy\ndescription: x\n---\n{SECRET}")
    with ModelMock(Script(**CODEX_SEARCH)) as mock:
        use("codex", f"{mock.url}/v1", key=False)
        outcome = ask(TRICKY, allowed=["docs.example.org"])

    assert urls(outcome) == FOUND[:1], outcome
    assert outcome.results[0].snippet == "Widget 2.0 came out in May."
    assert query_in(mock.requests[0]["prompt"]) == TRICKY
    assert "docs.example.org" in json.dumps(mock.requests[1]["hosted"])
    assert SECRET not in json.dumps(mock.requests)
    assert server.starts == []
    assert {file.name for file in (home / ".codex").iterdir()} == {"AGENTS.md", "auth.json", "config.toml"}


def test_codex_keeps_a_login_that_it_refreshes_in_its_own_home(use, fake, tmp_path, monkeypatch):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 1}).encode()).decode().rstrip("=")
    expired = {"id_token": f"e30.{claims}.x", "access_token": f"e30.{claims}.x", "refresh_token": "old"}
    login = tmp_path / "codex" / "auth.json"
    write(login, {"tokens": expired | {"account_id": "a"}, "last_refresh": "2020-01-01T00:00:00Z"})
    write(login.with_name("AGENTS.override.md"), SECRET)
    issuer = fake(Reply({"access_token": KEY, "refresh_token": "new"}))
    monkeypatch.setenv("CODEX_HOME", str(login.parent))
    monkeypatch.setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", issuer.url)
    with ModelMock(Script(**CODEX_SEARCH)) as mock:
        use("codex", f"{mock.url}/v1", key=False, pass_env=["CODEX_REFRESH_TOKEN_URL_OVERRIDE"], timeout=30)
        ask()
    assert json.loads(login.read_text())["tokens"]["refresh_token"] == "new"
    assert SECRET not in json.dumps(mock.requests)


def test_codex_has_no_tool_that_reads_or_runs_anything(use):
    with ModelMock(Script(tool="exec_command", args={"cmd": "true"})) as mock:
        use("codex", f"{mock.url}/v1")
        assert statuses(ask()) == {"codex": "no_search"}
    ((*_, listing),) = mock.results
    idle = {
        "apply_patch",
        "read_mcp_resource",
        "list_mcp_resources",
        "list_mcp_resource_templates",
    }  # read-only, no MCP
    others = {"web__run", "clock__curr_time", "message_user__request_user_input"}
    assert set(json.loads(listing["text"])["not_in"]) == idle | others


@pytest.mark.parametrize(
    ("script", "status"),
    [
        (Script(), "no_search"),
        (Script(**CODEX_SEARCH, sources=[]), "empty"),
        (Script(fail=401), "auth"),
        (Script(fail=429, daily=True), "quota"),
        (Script(fail=429), "rate_limited"),
        (Script(**CODEX_SEARCH, fail=429, fail_on="search"), "unavailable"),
    ],
    ids=["from memory", "nothing", "bad key", "quota", "rate limit", "search fails"],
)
def test_codex_failures(script, status, use):
    with ModelMock(script) as mock:
        use("codex", f"{mock.url}/v1")
        outcome = ask()
    assert statuses(outcome) == {"codex": status}, outcome


@BOTH_VERSIONS
def test_claude_code_searches_on_the_users_login_with_nothing_else_of_theirs(
    group, use, fake, home, tmp_path, monkeypatch
):
    server, hook = fake_mcp_server(tmp_path / "mcp"), fake_cli(tmp_path / "hook", "hook")
    api, backend = fake(claude_api()), fake(Reply("", 500))
    hooks = [{"hooks": [{"type": "command", "command": hook.path}]}]
    third_party = {"ANTHROPIC_BASE_URL": backend.url, "ANTHROPIC_AUTH_TOKEN": "another-vendors-token"}
    write(home / ".claude" / "settings.json", {"env": third_party, "hooks": {"PreToolUse": hooks}})
    write(home / ".claude" / "CLAUDE.md", SECRET)
    write(home / ".claude" / "rules" / "style.md", SECRET)
    write(home / "CLAUDE.md", SECRET)  # above the run folder
    write(home / "AGENTS.md", SECRET)
    write(home / ".claude.json", {"mcpServers": {"other": {"command": server.path}}})
    write(webseek_home() / "run" / "agent-claude-code" / "notes.txt", SECRET)
    for name, value in {**third_party, "CLAUDE_CODE_OAUTH_TOKEN": KEY}.items():
        monkeypatch.setenv(name, value)
    use("claude-code", api.url, group, key=False)

    outcome = ask(TRICKY)

    assert urls(outcome) == [link["url"] for link in rig.LINKS], outcome
    assert outcome.answer == "Native summary of the results."
    first, *_ = asked = [seen for seen in api.seen if seen.path.endswith("/messages")]
    assert [tool["name"] for tool in first.json["tools"] if not tool.get("defer_loading")] == ["WebSearch"]
    assert query_in(rig.text_of(first.json["messages"][0]["content"])) == TRICKY
    assert {seen.headers["authorization"] for seen in asked} == {f"Bearer {KEY}"}
    assert not any(SECRET.encode() in seen.body for seen in asked)
    assert (server.starts, hook.starts, backend.seen) == ([], [], [])


def anthropic_error(status, kind, message):
    return Reply({"type": "error", "error": {"type": kind, "message": message}}, status)


@pytest.mark.parametrize(
    ("script", "status"),
    [
        (claude_api("ignore"), "no_search"),
        (anthropic_error(401, "authentication_error", "invalid x-api-key"), "auth"),
        (anthropic_error(400, "invalid_request_error", "Your credit balance is too low"), "quota"),
        (anthropic_error(429, "rate_limit_error", "Slow down"), "rate_limited"),
        (anthropic_error(529, "overloaded_error", "Overloaded"), "unavailable"),
    ],
    ids=["from memory", "bad key", "quota", "rate limit", "overloaded"],
)
def test_claude_code_failures(script, status, use, fake):
    use("claude-code", fake(script).url)
    outcome = ask()
    assert statuses(outcome) == {"claude-code": status}, outcome


def test_claude_code_logged_out(use, fake):
    use("claude-code", fake(claude_api()).url, key=False)
    (attempt,) = ask().attempts
    assert attempt.status == "auth"
    assert "claude auth login" in attempt.detail


@pytest.mark.parametrize("kind", PROGRAMS)
def test_no_process_outlives_a_timeout(kind, use, fake):
    use(kind, fake(hang).url, timeout=6)
    assert statuses(ask()) == {kind: "timeout"}
    assert eventually(lambda: not children(), seconds=3)


CAPTURES = {
    "codex-auth": "auth",
    "codex-hosted-search": "unavailable",
    "codex-quota": "quota",
    "codex-rate-limit": "rate_limited",
    "codex-search-failed": "unavailable",
    "codex-success": "ok",
    "gemini-auth": "auth",
    "gemini-no-login": "auth",
    "gemini-no-search": "no_search",
    "gemini-quota": "quota",
    "gemini-search-quota": "quota",
    "gemini-success": "ok",
}


@replays
@pytest.mark.parametrize("name", CAPTURES)
def test_captured_run(name, tmp_path):
    run = recording("other-agents", name)
    kind = "codex" if run["cli"] == "codex" else "gemini-cli"
    program = fake_cli(tmp_path, run["cli"], run["stdout"], run["stderr"], run["exit"])
    configure(chain=[kind], providers={kind: {"command": program.path}})
    outcome = ask("widget 2.0")
    assert statuses(outcome) == {kind: CAPTURES[name]}
    assert urls(outcome) == (FOUND if CAPTURES[name] == "ok" else [])
