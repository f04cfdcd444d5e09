"""The gateway: searches that it answers itself, and everything else, which it passes on untouched."""

import gzip
import json
import threading

import httpx2
import pytest

from support.fakes import Reply, hang, reset, searxng, unused_url
from support.serving import ANN, TOKENS, bearer, search_subrequest
from support.user import chain, webseek_home
from support.waiting import eventually
from webseek.core.limits import MAX_REQUEST_BYTES

CHAT = {"model": "some-model", "messages": [{"role": "user", "content": "Hello"}], "stream": True}
STREAM_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"


@pytest.fixture
def upstream(fake):
    return fake(Reply({"type": "error", "error": {"message": "no such model"}}, 404))


@pytest.fixture
def gateway(start, upstream):
    return start(upstream=upstream.url)


def ask(gateway, *arguments, **options):
    reply = gateway.post("/v1/messages?beta=true", json=search_subrequest(*arguments, **options))
    return reply.raise_for_status()


def links(message):
    return [each["url"] for each in message["content"][1]["content"]]


def rebuilt(stream):
    """The message that a stream describes. Each block must start, and stop, in its turn."""
    frames = [frame.split("\n") for frame in stream.removesuffix("\n\n").split("\n\n")]
    events = [json.loads(data.removeprefix("data: ")) for _, data in frames]
    assert [name for name, _ in frames] == [f"event: {event['type']}" for event in events]
    first, *middle, closing, last = events
    assert [each["type"] for each in (first, closing, last)] == ["message_start", "message_delta", "message_stop"]
    message, block = first["message"], None
    for event in middle:
        assert event["index"] == len(message["content"])
        assert (block is None) == (event["type"] == "content_block_start")
        match event:
            case {"content_block": block}:
                pass
            case {"delta": {"text": text}}:
                block["text"] += text
            case {"delta": {"partial_json": text}}:
                block["input"] = json.loads(text)
            case _:
                message["content"].append(block)
                block = None
    return message | closing["delta"]


def without_ids(message):
    message["content"][0]["id"] = message["content"][1]["tool_use_id"] = message["id"] = ""
    return message


@pytest.mark.parametrize("more", [{}, {"tool_choice": {"type": "tool", "name": "web_search"}}])
def test_a_search_is_answered_here_whatever_model_it_names(more, gateway, upstream, provider):
    message = ask(gateway, "widget\nport", **more).json()
    call, result, text = message["content"]
    assert [block["type"] for block in message["content"]] == ["server_tool_use", "web_search_tool_result", "text"]
    assert (call["input"], result["tool_use_id"]) == ({"query": "widget\nport"}, call["id"])
    assert links(message) == ["https://a.example/1", "https://b.example/2"]
    assert "7311" in text["text"]
    assert "server_tool_use" not in message["usage"]
    assert (provider.seen[0].params["q"], upstream.seen) == ("widget port", [])


def test_the_stream_rebuilds_to_the_plain_reply(gateway, provider):
    provider.script = searxng("https://a.example/1", content="全\n\nevent: message_stop\u2028data: {}")
    streamed = ask(gateway, stream=True)
    assert streamed.headers["content-type"].startswith("text/event-stream")
    assert without_ids(rebuilt(streamed.text)) == without_ids(ask(gateway).json())


def test_domain_filters_are_applied(gateway):
    assert links(ask(gateway, tool={"allowed_domains": ["b.example"]}).json()) == ["https://b.example/2"]
    assert links(ask(gateway, tool={"blocked_domains": ["b.example"]}).json()) == ["https://a.example/1"]


def test_failures_are_error_blocks_and_nothing_found_is_not(gateway, provider):
    def verdict(*arguments, **options):
        _, result, text = rebuilt(ask(gateway, *arguments, stream=True, **options).text)["content"]
        return result["content"] and result["content"]["error_code"], text["text"].partition(".")[0]

    assert verdict("x") == ("invalid_tool_input", "The query is too short")
    assert verdict("x" * 4_001) == ("query_too_long", "The query is over 4,000 characters")
    assert verdict(tool={"allowed_domains": 7})[0] == "invalid_tool_input"
    provider.script = searxng()
    assert verdict() == ([], "The search worked but found nothing")
    provider.script = Reply("down", 500)
    assert verdict() == ("unavailable", "Search failed")


def test_the_reply_stays_within_what_claude_code_shows_its_model(gateway, provider):
    chain(provider, tokens=100_000)
    long_urls = (f"https://{n}.example/{'x' * 2_000}" for n in range(8))
    provider.script = searxng(*long_urls, content=" ".join(f"Widget fact {n}." for n in range(3_000)))
    _, result, text = ask(gateway).json()["content"]
    shown = [{"title": each["title"], "url": each["url"]} for each in result["content"]]
    assert 20_000 < len(json.dumps(shown) + text["text"]) < 49_500


def test_with_search_off_the_upstreams_own_runs(gateway, upstream, provider):
    chain(provider, enabled=False)
    assert gateway.post("/v1/messages", json=search_subrequest()).status_code == 404
    assert upstream.seen[0].json == search_subrequest()


def test_without_an_upstream_it_only_searches(server):
    assert links(ask(server).json())
    assert "--upstream" in server.post("/v1/messages", json=CHAT).json()["error"]["message"]


def test_what_only_looks_like_a_search_is_passed_on(gateway, upstream, provider):
    search = search_subrequest()
    bodies = [
        json.dumps(search | {"tools": [{"name": "web_search_tool", "input_schema": {}}]}).encode(),
        json.dumps(search | {"messages": CHAT["messages"]}).encode(),
        json.dumps(search | {"messages": search["messages"] * 3}).encode(),
        json.dumps(search).encode()[:-1],
        b"web_search_ \xff",
    ]
    for body in bodies:
        gateway.post("/v1/messages", content=body)
    gateway.post("/v1/messages/count_tokens", json=search)
    assert [seen.body for seen in upstream.seen[:-1]] == bodies
    assert (upstream.seen[-1].json, provider.seen) == (search, [])


@pytest.mark.parametrize("status", [200, 307, 429, 529])
def test_request_and_reply_pass_unchanged(status, start, upstream):
    packed = gzip.compress(b'{ "odd":  "spacing" }')
    own = {"content-encoding": "gzip", "retry-after": "7", "location": "/moved", "set-cookie": "a=b"}
    upstream.script = Reply(packed, status, own)
    gateway = start(upstream=f"{upstream.url}/anthropic/v1/")
    headers = {"x-api-key": "made-up", "authorization": "Bearer made-up", "anthropic-beta": "one,two"}
    with gateway.stream("POST", "/v1/a%2Fb?beta=true&q=%20", content=b"{ }", headers=headers) as reply:
        assert (reply.status_code, b"".join(reply.iter_raw())) == (status, packed)
    assert set(reply.headers) == {*own, "content-type", "content-length", "date", "server"}
    assert reply.headers.items() >= own.items()
    (seen,) = upstream.seen
    assert (seen.target, seen.body) == ("/anthropic/v1/a%2Fb?beta=true&q=%20", b"{ }")
    sent = {name: value for name, value in reply.request.headers.items() if name != "connection"}
    assert seen.headers == sent | {"host": upstream.url.removeprefix("http://")}


def test_a_long_conversation_passes_the_apis_body_limit(gateway, upstream):
    body = json.dumps(CHAT | {"system": "web_search_ " * MAX_REQUEST_BYTES}).encode()
    assert gateway.post("/v1/messages", content=body).status_code == 404
    assert upstream.seen[0].body == body


def test_a_path_cannot_leave_the_upstreams(gateway, upstream):
    with gateway.begin("/v1/%2e%2e/admin", {}) as connection:
        assert connection.recv(12) == b"HTTP/1.1 400"
    assert not upstream.seen


def test_each_event_arrives_before_the_next_is_sent_and_a_break_is_a_break(gateway, upstream):
    arrived = threading.Event()

    def script(handler):
        handler.wfile.write(STREAM_HEAD + b"5\r\nfirst\r\n")
        arrived.wait(120)
        reset(handler)

    upstream.script = script
    with gateway.stream("POST", "/v1/messages", json=CHAT) as reply:
        chunks = reply.iter_raw()
        assert next(chunks) == b"first"
        arrived.set()
        with pytest.raises(httpx2.RemoteProtocolError):
            next(chunks)


@pytest.mark.parametrize("sent", [b"", STREAM_HEAD + b"5\r\nfirst\r\n"], ids=["waiting", "streaming"])
def test_hanging_up_reaches_the_upstream(sent, gateway, upstream):
    upstream.script = lambda handler: (handler.wfile.write(sent), hang(handler))
    with gateway.begin("/v1/messages", CHAT) as connection:
        assert eventually(lambda: connection.recv(1) if sent else upstream.seen)
    assert upstream.hung_up.wait(60)


def test_an_upstream_that_is_down_is_an_error_in_anthropics_shape(start):
    reply = start(upstream=unused_url()).post("/v1/messages", json=CHAT)
    assert (reply.status_code, reply.json()["error"]["type"]) == (502, "api_error")
    assert "connection was refused" in reply.json()["error"]["message"]


def test_a_slip_in_the_settings_does_not_cut_off_the_model(gateway, upstream):
    (webseek_home() / "config.toml").write_text("enabled = yes")
    assert "no such model" in gateway.post("/v1/messages", json=CHAT).text
    assert ask(gateway).json()["content"][1]["content"]["error_code"] == "unavailable"


def test_the_teams_token_has_its_own_header_which_is_not_passed_on(start, upstream, provider, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    chain(provider, users={"ann": {"monthly_limit": 0}})
    gateway = start(upstream=upstream.url)
    wrong_header = gateway.post("/v1/messages", json=CHAT, headers=bearer(ANN))
    headers = {"X-Webseek-Token": ANN, **bearer("the-upstreams")}
    spent = gateway.post("/v1/messages", json=search_subrequest(), headers=headers)
    verdicts = [(each.status_code, each.headers["x-should-retry"]) for each in (wrong_header, spent)]
    assert verdicts == [(401, "false"), (429, "false")]
    gateway.post("/v1/messages", json=CHAT, headers=headers)
    (seen,) = upstream.seen
    assert seen.headers["authorization"] == "Bearer the-upstreams"
    assert ANN not in str(seen.headers)
