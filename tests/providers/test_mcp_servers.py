"""Searching through MCP servers: finding the tool, keeping the connection, and where keys go."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import pytest

import webseek
from providers.cases_mcp import PRIME_TOOLS, prime_pages
from providers.contract import KEY, URLS
from support.asking import ask
from support.fake_programs import fake_mcp_server
from support.fakes import Reply, by_request, searxng
from support.mcp_client import McpSession
from support.mcp_wire import OverHttp, answer, schema, texts
from support.user import cli, configure, statuses, urls, webseek_home
from support.waiting import eventually
from webseek.config.load import Config
from webseek.engine.search.chain import Chain
from webseek.tools.schemas import WEB_SEARCH

QUERY = schema("query", query="string")


def mine(**table):
    configure(chain=["mine"], providers={"mine": {"type": "mcp", **table}})


@pytest.fixture
def hosted(fake):
    def start(table=None, on_call=None, **plan):
        server = fake(OverHttp(on_call, **plan))
        mine(url=f"{server.url}/mcp", **(table or {}))
        return server

    return start


@pytest.fixture
def local(tmp_path):
    def start(table=None, **plan):
        server = fake_mcp_server(tmp_path, **plan)
        mine(command=server.path, **(table or {}))
        return server

    return start


@pytest.mark.parametrize(
    ("tools", "table", "name", "arguments"),
    [
        ({"image_search": QUERY, "fetch": QUERY, "acme_web_search": QUERY}, {}, "acme_web_search", {"query": "a b"}),
        ({"search_docs_fast": QUERY, "search": QUERY}, {}, "search", {"query": "a b"}),
        ({"webSearch": schema("needle", needle="string", safe="boolean")}, {}, "webSearch", {"needle": "a b"}),
        (
            {"search": schema("q", q="string", maxResults={"type": "integer", "maximum": 5})},
            {},
            "search",
            {"q": "a b", "maxResults": 5},
        ),
        (
            {
                "search": schema(
                    "q", q="string", limit={"anyOf": [{"type": "integer", "minimum": 10}, {"type": "null"}]}
                )
            },
            {},
            "search",
            {"q": "a b", "limit": 10},
        ),
        (
            {"web_search": schema("objective", "search_queries", objective="string", search_queries="array")},
            {},
            "web_search",
            {"objective": "a b", "search_queries": ["a b"]},
        ),
        (
            {"search": QUERY, "ask": schema("topic", "mode", topic="string", mode="string")},
            {"tool": "ask", "query_argument": "topic", "arguments": {"mode": "web", "topic": "ignored"}},
            "ask",
            {"topic": "a b", "mode": "web"},
        ),
    ],
)
def test_the_tool_and_its_arguments_come_from_the_schemas(tools, table, name, arguments, hosted):
    server = hosted(table, tools=tools)
    assert statuses(ask("a b")) == {"mine": "ok"}
    assert [(call["name"], call["arguments"]) for call in server.script.calls] == [(name, arguments)]


@pytest.mark.parametrize(
    ("tools", "table", "setting"),
    [
        ({"search_files": QUERY, "search_and_replace": QUERY, "research": QUERY}, {}, "tool"),
        ({"search": QUERY}, {"tool": "find"}, "tool"),
        ({"search": schema(page="integer")}, {}, "query_argument"),
        ({"search": schema("query", "index", query="string", index="string")}, {}, "arguments"),
    ],
)
def test_nothing_is_called_on_a_guess(tools, table, setting, hosted):
    server = hosted(table, tools=tools)
    (attempt,) = ask().attempts
    assert attempt.detail.endswith(f"set providers.mine.{setting}")
    assert server.script.calls == []


def test_an_event_stream_is_utf_8_and_breaks_only_at_cr_and_lf(hosted):
    found = json.dumps([{"url": URLS[0], "title": "全", "snippet": "one\x85two\u2028three"}], ensure_ascii=False)
    hosted(reply=texts(found))
    (result,) = ask().results
    assert (result.title, result.snippet.split()) == ("全", ["one", "two", "three"])


def test_a_banner_on_stdout_is_passed_over(local):
    local(before="Server running on stdio\n{}\n[1]")
    assert urls(ask()) == list(URLS[:1])


def test_a_command_gets_only_the_variables_named_for_it(local, monkeypatch):
    for name in ("ITS_KEY", "ITS_URL", "BRAVE_API_KEY"):
        monkeypatch.setenv(name, f"value-of-{name}")
    server = local({"key_env": "ITS_KEY", "pass_env": ["ITS_URL"], "args": ["--port", "a b; c"]})
    ask()
    (start,) = server.starts
    assert {name for name, value in start.env.items() if value.startswith("value-of")} == {"ITS_KEY", "ITS_URL"}
    assert start.argv == ["--port", "a b; c"]
    assert os.path.samefile(start.cwd, webseek_home() / "run" / "mcp")  # noqa: PTH121
    assert server.has_ended()


def test_a_long_lived_process_starts_the_server_once(local):
    server = local(helper=True)
    with McpSession() as session:
        for query in ("first query", "second query"):
            text, failed = session.call("web_search", query=query)
            assert URLS[0] in text and not failed
    assert (len(server.starts), len(server.calls)) == (1, 2)
    assert server.has_ended()


def test_searches_at_once_share_one_session(hosted):
    server = hosted()
    with webseek.Client() as client, ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(client.search, [f"query {n}" for n in range(4)]))
    assert [statuses(outcome) for outcome in outcomes] == 4 * [{"mine": "ok"}]
    assert len(server.script.sessions) == 1


def test_a_server_that_has_exited_is_started_again(local):
    server = local(most_calls=1)
    with webseek.Client() as client:
        assert [statuses(client.search(query)) for query in ("first", "second")] == 2 * [{"mine": "ok"}]
    assert len(server.starts) == 2


def test_a_forgotten_session_is_begun_again(hosted):
    server = hosted()
    with webseek.Client() as client:
        client.search("first")
        server.script.sessions.clear()
        assert statuses(client.search("second")) == {"mine": "ok"}


def test_a_stuck_server_and_its_children_end_at_the_timeout(local):
    import_module("webseek.providers.mcp.connection")  # or the time would go on loading the SDK
    server = local({"timeout": 1.5}, then="hang", helper=True)
    with webseek.Client() as client:
        with pytest.raises(webseek.SearchError) as failure:
            client.search("widgets")
        assert statuses(failure.value.outcome) == {"mine": "timeout"}
        assert server.has_ended()


def test_a_server_that_loses_to_a_hedge_ends_with_the_command(local, fake):
    server = local(then="hang", helper=True)
    backup = fake(lambda handler: eventually(lambda: server.starts, 20) and searxng(*URLS)(handler))
    providers = {"mine": {"type": "mcp", "command": server.path}, "searxng": {"url": backup.url}}
    configure(providers=providers, keyless=False, timeout=6)
    assert statuses(ask()) == {"mine": "cancelled", "searxng": "ok"}
    assert server.has_ended()


def test_a_server_without_the_handshake_is_spoken_to_in_the_newer_protocol(fake):
    def modern(seen):
        message = seen.json
        body = answer({**message, "method": "none"} if message["method"] == "initialize" else message, {})
        if message["method"] == "server/discover":
            found = {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}}
            body = {"jsonrpc": "2.0", "id": message["id"], "result": found}
        if "result" in body:
            body["result"] |= {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
        return Reply(body)

    mine(url=fake(by_request(modern)).url)
    assert urls(ask()) == list(URLS[:1])


@pytest.mark.parametrize(
    "argv", [["webseek", "mcp"], ["uvx", "webseek@1.0", "mcp", "--debug"], [sys.executable, "-m", "webseek", "mcp"]]
)
def test_webseek_is_not_started_as_its_own_provider(argv):
    mine(command=argv[0], args=argv[1:])
    with pytest.raises(webseek.ConfigError, match="is webseek itself"):
        ask()


def test_webseek_is_recognised_under_another_name():
    mine(command=sys.executable, args=["-c", "import sys, webseek.cli; sys.argv[1:] = ['mcp']; webseek.cli.main()"])
    (attempt,) = ask().attempts
    assert "its server is webseek itself" in attempt.detail


def test_webseeks_tool_is_not_called_through_a_server_that_bundles_it(fake):
    offered = [
        {"name": "webseek__web_search", "inputSchema": QUERY},
        {"name": "web_search", "inputSchema": QUERY, "description": WEB_SEARCH["description"]},
        {"name": "other_search", "inputSchema": QUERY},
    ]
    script = OverHttp()

    def bundle(seen):
        listing = seen.method == "POST" and seen.json["method"] == "tools/list"
        return Reply({"jsonrpc": "2.0", "id": seen.json["id"], "result": {"tools": offered}}) if listing else script

    mine(url=fake(by_request(bundle)).url)
    ask()
    assert [call["name"] for call in script.calls] == ["other_search"]


def test_a_key_does_not_follow_a_redirect_to_another_server(fake, monkeypatch):
    other = fake(OverHttp())
    monkeypatch.setenv("ITS_KEY", KEY)
    mine(url=fake(Reply("", 307, {"location": other.url})).url, key_env="ITS_KEY")
    assert ask().error
    assert other.seen == []


def test_a_server_is_taken_from_an_agents_file_as_it_was_saved(fake, home, monkeypatch):
    server = fake(OverHttp())
    entry = {"type": "http", "url": server.url, "headers": {"Authorization": "Bearer ${ITS_KEY}"}, "env": None}
    text = f'\ufeff{{\r\n// mine\r\n"mcpServers": {{"search": {json.dumps(entry)},}}\r\n}}'
    (home / "mcp.json").write_text(text, encoding="utf-8", newline="")
    mine(server="~/mcp.json#search")
    assert "run `webseek keys set ITS_KEY`" in cli("search", "widgets").stderr
    monkeypatch.setenv("ITS_KEY", KEY)
    assert urls(ask()) == list(URLS[:1])
    assert {seen.headers["authorization"] for seen in server.seen} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("table", "fix"),
    [
        ({}, "set its `command`, `url` or `server`"),
        ({"command": "x", "url": "http://localhost:1"}, "keep one"),
        ({"command": f"npx -y server --key {KEY}"}, "put its arguments in `args`"),
        ({"command": "no-such-program"}, "install it"),
        ({"server": "~/none.json"}, "FILE#NAME"),
        ({"server": "~/none.json#search"}, "correct its `server`"),
    ],
)
def test_a_wrong_table_names_the_fix(table, fix):
    mine(**table)
    with pytest.raises(webseek.ConfigError) as error:
        ask()
    assert fix in str(error.value)
    assert KEY not in str(error.value)


def test_web_search_prime_gets_its_key_and_fields(fake, monkeypatch):
    server = fake(OverHttp(tools=PRIME_TOOLS, reply=prime_pages(*URLS)))
    monkeypatch.setenv("ZAI_API_KEY", KEY)
    configure(providers={"web-search-prime": {"url": server.url}})
    assert statuses(ask("widgets", since="week")) == {"web-search-prime": "ok"}
    (call,) = server.script.calls
    assert call["arguments"] == {"search_query": "widgets", "location": "us", "search_recency_filter": "oneWeek"}
    assert {seen.headers["authorization"] for seen in server.seen} == {f"Bearer {KEY}"}


@pytest.mark.parametrize(
    ("base_url", "table", "host"),
    [
        ("https://api.z.ai/api/anthropic", {}, "api.z.ai"),
        ("https://open.bigmodel.cn/api/anthropic", {}, "open.bigmodel.cn"),
        ("https://open.bigmodel.cn/api/anthropic", {"url": "https://open.bigmodel.cn/"}, "open.bigmodel.cn"),
        ("https://api.z.ai/api/anthropic", {"url": "https://open.bigmodel.cn"}, None),
        ("https://api.z.ai/api/anthropic", {"url": "http://api.z.ai"}, None),
        ("https://api.z.ai/api/anthropic", {"url": "https://relay.example/mcp"}, None),
        ("https://api.z.ai/api/anthropic", {"server": "mcp.json#other"}, None),
        ("https://api.z.ai.example/api/anthropic", {}, None),
        ("https://api.z.ai@gateway.example", {}, None),
        ("", {}, None),
    ],
)
def test_a_glm_token_serves_only_the_host_that_it_already_goes_to(base_url, table, host, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", base_url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    configure(providers={"web-search-prime": table})
    provider = Chain(Config()).get("web-search-prime")
    assert provider.key == (KEY if host else "")
    assert host is None or provider.url == f"https://{host}/api/mcp/web_search_prime/mcp"


def test_a_preset_falls_back_to_npx(tmp_path, monkeypatch):
    npx = fake_mcp_server(tmp_path, "npx").on_path(monkeypatch)
    monkeypatch.setenv("WORK_KEY", KEY)
    configure(providers={"tavily-mcp": {"key_env": "WORK_KEY"}})
    assert statuses(ask()) == {"tavily-mcp": "ok"}
    (start,) = npx.starts
    assert (start.argv, start.env["TAVILY_API_KEY"]) == (["-y", "tavily-mcp@0.2.22"], KEY)
