"""Past each limit of the gateway and the server, a server with capped memory and CPU time refuses, and goes on."""

import gzip

import pytest

from support.caps import MEMORY, PRELUDE
from support.fakes import Reply, endless
from support.responses_upstream import STREAM_HEAD, Model, says
from support.serving import server_process
from webseek.core.limits import MIB

pytest.importorskip("resource")

HOSTED = {"model": "local", "input": "Which port?", "tools": [{"type": "web_search"}]}


def endless_event(handler):
    handler.close_connection = True
    handler.wfile.write(STREAM_HEAD + b"ffffffffff\r\ndata: ")
    while not handler.server.closing.is_set():
        handler.wfile.write(b"x" * MIB)


def compressed(status, kind):
    body = gzip.compress(bytes(2 * MEMORY), 1)
    return Reply(body, status, {"content-encoding": "gzip", "content-type": kind})


REPLIES = {
    "endless": lambda: endless,
    "endless event": lambda: endless_event,
    "compressed error": lambda: compressed(500, "application/json"),
    "compressed stream": lambda: compressed(200, "text/event-stream"),
    "nested": lambda: Reply("[" * 2_000_000),
}


@pytest.fixture
def upstream(fake):
    return fake(Model([says("7311")]))


@pytest.fixture
def gateway(provider, upstream):
    with server_process("--upstream", upstream.url, "--hosted-search", prelude=PRELUDE) as gateway:
        yield gateway
        upstream.script = Model([says("7311")])
        assert "7311" in gateway.post("/v1/responses", json=HOSTED).text
    assert "Traceback" not in gateway.log


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
def test_an_upstreams_reply(gateway, upstream, reply):
    upstream.script = reply()
    refusal = gateway.post("/v1/responses", json=HOSTED)
    assert refusal.status_code == 502 and "upstream" in refusal.json()["error"]["message"]


@pytest.mark.parametrize("path", ["/v1/responses", "/v1/messages"])
@pytest.mark.parametrize("filler", [b" " * 40, b"[" * 2], ids=["large", "nested"])
def test_a_request_that_cannot_be_examined_is_relayed(gateway, upstream, path, filler):
    upstream.script, body = Reply("relayed"), b'{"tools": [{"type": "web_search"}], "input":' + filler * MIB
    assert gateway.post(path, content=body).text == "relayed"
    assert len(upstream.seen[0].body) == len(body)


def test_queries_and_batches(gateway, provider):
    assert gateway.post("/search", json={"query": ["widget"] * 50_000}).status_code == 400
    batch = [{"jsonrpc": "2.0", "id": 1, "method": "ping"}] * 10_000
    assert "1 to 100" in gateway.post("/mcp", json=batch, headers={"MCP-Protocol-Version": "2025-03-26"}).text
    assert not provider.seen
