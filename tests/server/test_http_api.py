"""The HTTP API, its description, its metrics and MCP over HTTP."""

import asyncio
import json
import re

import pytest
from jsonschema import Draft202012Validator
from mcp import Client as McpClient

from support.fakes import Reply, hang, searxng
from support.serving import ANN, BOB, TOKENS, bearer
from support.user import chain, cli_json, statuses, webseek_home
from support.waiting import eventually
from webseek.core.limits import MAX_REQUEST_BYTES
from webseek.server.users import admin_token

MCP_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}


def described(server, reply):
    """The reply's body, which must be what the OpenAPI description promises for its status."""
    description = server.get("/openapi.json").json()
    promise = description["paths"][reply.url.path]["post"]["responses"][str(reply.status_code)]
    schema = promise["content"]["application/json"]["schema"]
    Draft202012Validator(schema | {"components": description["components"]}).validate(reply.json())
    return reply.json()


def mcp_search(server, token):
    call = {"name": "web_search", "arguments": {"query": "widget facts"}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    return server.post("/mcp", json=message, headers=MCP_HEADERS | bearer(token))


def test_a_search_gives_the_commands_json_and_shares_its_cache(server, provider):
    outcome = described(server, server.search(token=admin_token(), blocked_domains=["b.example"]))
    assert [each["url"] for each in outcome["results"]] == ["https://a.example/1"]
    assert statuses(outcome) == {"a": "ok"}
    printed = cli_json("search", "widget facts", "--block", "b.example")
    assert printed == outcome | {"cached": True, "attempts": []}
    assert len(provider.seen) == 1


def test_nothing_found_is_a_success_and_a_failed_chain_is_not(server, provider):
    provider.script = searxng()
    nothing = server.search()
    assert (nothing.status_code, described(server, nothing)["error"]) == (200, None)
    provider.script = Reply("down", 500)
    failed = server.search()
    assert (failed.status_code, statuses(described(server, failed))) == (502, {"a": "unavailable"})


def test_read_keeps_to_allowed_hosts_and_docs_folders(server, provider, fake, tmp_path):
    site = fake(Reply("<title>Widgets</title><main><p>The widget daemon listens on port 7311.</p></main>"))
    (tmp_path / "private.md").write_text("# Private\n\nNot for clients.")
    for url in (site.url, (tmp_path / "private.md").as_uri(), str(tmp_path / "private.md")):
        refused = server.post("/v1/read", json={"url": url}, headers=bearer(admin_token()))
        assert refused.status_code in (400, 422)
        assert described(server, refused)["pages"][0]["text"] == ""
    assert not site.seen
    chain(provider, read={"allow_hosts": ["127.0.0.1"]})
    allowed = server.post("/v1/read", json={"url": site.url}, headers=bearer(admin_token()))
    assert "7311" in described(server, allowed)["pages"][0]["text"]


def test_bad_bodies_get_400_and_one_line(server, provider):
    bodies = {
        b"": "JSON object",
        b"[]": "JSON object",
        b'{"query": "caf\xe9"}': "UTF-8",
        b'{"query": "\\ud800 widgets"}': "JSON object",
        b'{"query":' + b"[" * 100_000: "JSON object",
        b"{}": "query is required",
        b'{"query": 7}': "must be text",
        b'{"query": "x"}': "too short",
        b'{"query": "widgets", "count": 0}': "from 1 to 20",
        b'{"query": "widgets", "docs": ["/"]}': "not an argument",
        b'{"query": "widgets", "provider": "codex"}': "not an argument",
    }
    for body, cause in bodies.items():
        reply = server.post("/v1/search", content=body)
        assert reply.status_code == 400, body
        assert cause in described(server, reply)["error"]
    assert not provider.seen
    assert server.post("/v1/search", content=b'\xef\xbb\xbf{"query": "widgets"}\r\n').status_code == 200


def test_a_body_past_the_limit_gets_413_with_or_without_a_length(server):
    fits = b'{"query": "widgets"}'.ljust(MAX_REQUEST_BYTES)
    assert server.post("/v1/search", content=fits).status_code == 200
    for path in ("/v1/search", "/v1/read", "/mcp"):
        headers = MCP_HEADERS | {"Content-Type": "application/json"}
        assert server.post(path, content=fits + b" ", headers=headers).status_code == 413
        assert server.post(path, content=iter([fits, b" "]), headers=headers).status_code == 413


def test_overload_is_refused_and_one_token_cannot_take_all_the_room(start, provider, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    server, answer, provider.script = start(max_calls=4), provider.script, hang

    def hold(token):
        return server.begin("/v1/search", {"query": "widgets"}, f"Authorization: Bearer {token}")

    with hold(ANN), hold(ANN), hold(ANN):
        assert eventually(lambda: len(provider.seen) == 3)
        greedy = server.search(token=ANN)
        with hold(BOB):
            assert eventually(lambda: len(provider.seen) == 4)
            full = server.search(token=BOB)
    assert [(each.status_code, each.headers["retry-after"]) for each in (greedy, full)] == [(429, "1"), (503, "1")]
    assert eventually(lambda: server.metrics(ANN)["calls_in_flight"] == 0)
    provider.script = answer
    assert server.search(token=ANN).status_code == 200


def test_hanging_up_cancels_the_search(server, provider):
    chain(provider, extra={"a": {"timeout": 300}})
    provider.script = hang
    with server.begin("/v1/search", {"query": "widgets"}):
        assert eventually(lambda: provider.seen)
    assert provider.hung_up.wait(60)


def test_settings_apply_without_a_restart_and_a_slip_in_them_is_survived(server, provider):
    chain(provider, enabled=False)
    assert "switched off" in described(server, server.search())["error"]
    chain(provider)
    assert server.search().status_code == 200
    (webseek_home() / "config.toml").write_text("enabled = yes")
    survived = server.search(token=admin_token())
    assert (survived.status_code, server.get("/healthz").status_code) == (200, 200)
    assert "not valid TOML" in survived.json()["notes"][0]


def test_metrics_count_other_processes_too(team, provider):
    chain(provider, extra={"a": {"monthly_limit": 50}}, users={"ann": {"monthly_limit": 9}})
    team.search(token=ANN)
    team.search(token="not-a-token")
    cli_json("search", "from the command line")
    assert team.metrics(admin_token()).items() >= {
        ("store_up", 1),
        ('provider_requests_total{provider="a"}', 2),
        ('provider_attempts_total{provider="a",status="ok"}', 2),
        ('provider_monthly_limit{provider="a"}', 50),
        ('user_calls_total{user="ann"}', 1),
        ('user_monthly_limit{user="ann"}', 9),
        ('refusals_total{cause="token"}', 1),
    }
    line = r'# HELP \w+ .+|# TYPE \w+ (gauge|counter)|\w+(\{\w+="[^"]+"(,\w+="[^"]+")*\})? [\d.e-]+'
    assert all(re.fullmatch(line, each) for each in team.get("/metrics", headers=bearer(BOB)).text.splitlines())


def test_the_official_mcp_client_searches(server):
    async def use():
        async with McpClient(f"{server.url}/mcp") as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [await client.call_tool("web_search", {"query": text}) for text in ("widget port", "x")]

    names, (found, refused) = asyncio.run(use())
    assert names == ["web_search", "web_read"]
    assert "7311" in found.content[0].text
    assert (found.is_error, refused.is_error) == (False, True)


@pytest.mark.parametrize(("limit", "text"), [(1, "7311"), (0, "has used this month's 0 calls")])
def test_an_mcp_call_needs_no_session_and_counts_against_its_token(limit, text, team, provider):
    chain(provider, users={"ann": {"monthly_limit": limit}})
    result = json.loads(mcp_search(team, ANN).text.partition("data: ")[2])["result"]
    assert text in result["content"][0]["text"]
    assert team.metrics(ANN)['user_calls_total{user="ann"}'] == limit
