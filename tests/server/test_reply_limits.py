"""No tool result is larger than the client passes on."""

import json
import re

import pytest

from support.fakes import Reply, by_path, searxng
from support.homes import put
from support.mcp_client import McpSession
from support.user import chain
from webseek.agents.reply_limits import Local, reply_limit

TEXTS = {
    "en": "The widget port is open.",
    "ru": "Порт виджета widget открыт всегда.",
    "ja": "widgetのポートは開いています。",
}
KNOWN_MODEL = {"x-codex-turn-metadata": {"model": "gpt-6-sol", "codex_version": "0.177.4"}}


def page(sentence, count=450):
    text = "\n\n".join(f"P{n}. {sentence}" for n in range(count))
    return Reply(text, headers={"Content-Type": "text/markdown; charset=utf-8"})


@pytest.fixture
def site(fake):
    results = searxng(*(f"https://a{n}.example/" for n in range(20)), content=TEXTS["ru"] * 40)
    pages = {f"/{language}": page(sentence) for language, sentence in TEXTS.items()}
    site = fake(by_path(pages | {"/search": results, "/lines": page("x", 1500)}))
    chain(site, read={"allow_hosts": ["127.0.0.1"]})
    return site


def parts(session, url):
    offset = 0
    while offset is not None:
        text, failed = session.call("web_read", url=url, tokens=50_000, offset=offset)
        assert not failed, text
        yield text
        offset = (more := re.search(r"offset (\d+)\.$", text)) and more[1]


def numbers(texts):
    return [int(n) for n in re.findall(r"P(\d+)\.", "".join(texts))]


def test_codex_gets_reads_and_searches_within_its_bytes(site):
    with McpSession(client="codex-mcp-client") as session:
        for language in TEXTS:
            texts = list(parts(session, f"{site.url}/{language}"))
            assert 7_000 < max(len(text.encode()) for text in texts) < 12_000
            assert numbers(texts) == list(range(450))

        text, _ = session.call("web_read", url=[f"{site.url}/{language}" for language in TEXTS], tokens=50_000)
        assert (len(text.encode()) < 12_000, text.count("There is more")) == (True, 3)

        text, _ = session.call("web_search", query="widget", count=20, tokens=50_000)
        assert 5_000 < len(text.encode()) < 12_000
        assert "raise `tokens`" not in text


MANY_PARTS = "Explain the widget, the port, " + ", ".join(f"P{n}" for n in range(8))


@pytest.mark.parametrize(
    ("setting", "arguments", "least", "most"),
    [(None, {}, 2_500, 3_000), (None, {"tokens": 1_500}, 1_200, 1_500), ("1500", {}, 1_200, 1_500)],
)
def test_the_default_budget_grows_unless_one_was_set(site, monkeypatch, setting, arguments, least, most):
    if setting:
        monkeypatch.setenv("WEBSEEK_TOKENS", setting)
    with McpSession() as session:
        text, _ = session.call("web_read", url=f"{site.url}/en", about=MANY_PARTS, **arguments)
    assert least < len(text) / 4 <= most


def test_a_grown_budget_stays_within_the_clients_limit(site):
    put(".codex/config.toml", "tool_output_token_limit = 1_800\n")
    with McpSession(client="codex-mcp-client") as session:
        text, _ = session.call("web_read", url=f"{site.url}/en", about=MANY_PARTS)
    assert 6_000 < len(text.encode()) <= 1_800 * 4 * 1.2
    assert "largest result that your client accepts" in text


def test_opencode_gets_no_more_lines_than_it_passes_on(site):
    with McpSession(client="opencode") as session:
        texts = list(parts(session, f"{site.url}/lines"))
    assert [len(text.splitlines()) <= 2_000 for text in texts] == [True, True]
    assert numbers(texts) == list(range(1500))


def test_a_limit_that_the_user_raised_is_honoured(site):
    put(".codex/config.toml", "tool_output_token_limit = 20_000\n")
    with McpSession(client="codex-mcp-client") as session:
        assert len(list(parts(session, f"{site.url}/ru"))) == 1


@pytest.mark.parametrize(
    ("agent", "meta", "is_capped"),
    [("codex-mcp-client/1", {}, True), ("x", {"x-codex-turn-metadata": {}}, True), ("x", {}, False)],
)
def test_over_http_the_call_says_which_client_it_is(agent, meta, is_capped, site, start):
    chain(site)
    arguments = {"query": "widget", "count": 20, "tokens": 50_000}
    params = {"name": "web_search", "arguments": arguments, "_meta": meta}
    headers = {"user-agent": agent, "accept": "application/json, text/event-stream"}
    reply = start().post(
        "/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}, headers=headers
    )
    result = json.loads(reply.text.rpartition("data: ")[2])["result"]
    assert not result["isError"]
    assert (len(result["content"][0]["text"].encode()) < 12_000) == is_capped


def test_where_the_limits_come_from(tmp_path, monkeypatch):
    def limit(client, meta=None, *argv):
        return reply_limit(client, meta or {}, Local(str(tmp_path), argv))

    assert limit("codex-mcp-client", KNOWN_MODEL).bytes == 47_800
    assert limit("codex-mcp-client", KNOWN_MODEL, "-c", "tool_output_token_limit=5000").bytes == 23_800
    assert limit("picky").bytes == limit("").bytes == float("inf")

    put(".gemini/settings.json", '{"tools": {"truncateToolOutputThreshold": 60000}}')
    assert limit("gemini-cli-mcp-client").chars == 59_800
    project = tmp_path / ".gemini/settings.json"  # Gemini CLI ignores it in a folder that is not trusted
    project.parent.mkdir(exist_ok=True)
    for value, chars in (("90000", 59_800), ("10000", 9_800), ('"many"', 59_800), ("{broken", 59_800)):
        project.write_text(f'{{"tools": {{"truncateToolOutputThreshold": {value}}}}}')
        assert limit("gemini-cli-mcp-client").chars == chars

    monkeypatch.setenv("MAX_MCP_OUTPUT_TOKENS", "5000")
    assert limit("claude-code").chars == 9_800
    assert reply_limit("claude-code", {}).chars == 49_800  # a server's own variables say nothing of its clients


def test_passages_that_the_limit_cuts_say_that_more_tokens_would_not_help(site):
    put(".codex/config.toml", "tool_output_token_limit = 300\n")
    with McpSession(client="codex-mcp-client") as session:
        text, _ = session.call("web_read", url=f"{site.url}/ru", about="list all widget ports", tokens=50_000)
    assert len(text.encode()) < 1_440
    assert "raising `tokens` gives no more" in text


@pytest.mark.parametrize(
    ("name", "passed", "cut"),
    [
        ("gemini-cli-mcp-client", "a" * 39_000, "漢" * 22_000),
        ("qwen-cli-mcp-client-webseek", "漢" * 27_000, "a" * 28_200),
        ("pi", "a" * 20_000, "я" * 10_500),
        ("kimi-code", "漢" * 49_000, "😀" * 25_001),
    ],
    ids=["gemini", "qwen", "pi", "kimi"],
)
def test_each_agent_is_known_by_its_own_name_and_measured_in_its_own_unit(name, passed, cut):
    limit = reply_limit(name, {})
    assert limit.reduced(50_000, passed) is None
    assert limit.reduced(50_000, cut) < 50_000
