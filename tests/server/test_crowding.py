"""One client against the others: silent connections, slow bodies, and more than its share."""

import socket
import sys
from contextlib import ExitStack, closing, suppress

import pytest

from support.fakes import Reply, by_path, hang
from support.serving import ANN, BOB, TOKENS, server_process
from support.waiting import eventually
from webseek.server import connections, listener
from webseek.server.exchange import Refusal
from webseek.server.tally import Tally

FEW_FILES = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))"


def connect(server, sent=b""):
    connection = socket.create_connection((server.base_url.host, server.base_url.port), timeout=60)
    connection.sendall(sent)
    return connection


def stalled(server, path, token=ANN):
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nX-Webseek-Token: {token}\r\nContent-Length: 9999\r\n\r\n"
    return connect(server, head.encode() + b"{")


def until_closed(connection):
    received = b""
    with connection, suppress(ConnectionError):
        while chunk := connection.recv(65_536):
            received += chunk
    return received


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit")
def test_more_silent_connections_than_files_shut_nobody_out_and_fill_no_log(provider):
    with server_process(env={"WEBSEEK_TOKENS": TOKENS}, prelude=FEW_FILES) as server, ExitStack() as held:
        for _ in range(150):
            held.enter_context(connect(server))
            held.enter_context(stalled(server, "/v1/search"))
            held.enter_context(connect(server, b"\0nonsense\r\n\r\n"))
        assert until_closed(connect(server, b"GET /healthz HTTP/1.0\r\n\r\n")).startswith(b"HTTP/1.1 200")
        assert server.search(token=BOB).status_code == 200
    assert len(server.log) < 1000


def test_a_client_that_keeps_the_server_waiting_is_closed_but_a_slow_reply_is_not(start, fake, monkeypatch):
    for name in ("HEAD_SECONDS", "IDLE_SECONDS", "BODY_SECONDS"):
        monkeypatch.setattr(connections, name, 1.5)
    upstream = fake(hang)
    server = start(upstream=upstream.url)
    with server.begin("/v1/messages", {}) as thinking:
        assert eventually(lambda: upstream.seen)
        silent, half_a_head = connect(server), connect(server, b"GET /healthz HTTP/1.1\r\nHo")
        half_a_second_head = connect(server, b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert half_a_second_head.recv(12) == b"HTTP/1.1 200"
        half_a_second_head.sendall(b"GET /hea")
        uploads = [stalled(server, path) for path in ("/v1/search", "/v1/read", "/mcp", "/v1/messages", "/v1/files")]
        assert [until_closed(each)[:12] for each in uploads] == [b"HTTP/1.1 408"] * 5
        assert [until_closed(each) for each in (silent, half_a_head)] == [b"", b""]
        until_closed(half_a_second_head)
        thinking.setblocking(False)
        with pytest.raises(BlockingIOError):
            thinking.recv(1)


def test_a_body_that_trickles_earns_no_more_time(server, monkeypatch):
    monkeypatch.setattr(connections, "BODY_SECONDS", 0.3)
    with stalled(server, "/v1/search") as upload:
        upload.settimeout(0.05)
        for _ in range(1000):
            with suppress(TimeoutError):
                assert upload.recv(12) == b"HTTP/1.1 408"
                return
            upload.sendall(b" ")
    pytest.fail("the upload was never refused")


def test_one_tokens_relays_leave_room_for_anothers_model_call(start, fake, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    monkeypatch.setattr(listener, "MAX_RELAYS", 4)
    upstream = fake(by_path({"/slow": hang, "/v1/messages": Reply({})}))
    server = start(upstream=upstream.url)

    def status(token):
        return server.post("/v1/messages", json={}, headers={"X-Webseek-Token": token}).status_code

    with ExitStack() as held:
        for _ in range(3):
            held.enter_context(server.begin("/slow", {}, f"X-Webseek-Token: {ANN}"))
        assert eventually(lambda: len(upstream.seen) == 3)
        assert (status(ANN), status(BOB)) == (429, 200)
    assert eventually(lambda: status(ANN) == 200)


def test_a_client_that_stops_reading_gives_up_its_relay(start, fake, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 1.5)
    monkeypatch.setattr(listener, "MAX_RELAYS", 1)
    upstream = fake(by_path({"/large": Reply("x" * 40_000_000), "/small": Reply("x")}))
    server = start(upstream=upstream.url)
    with server.begin("/large", {}):
        assert eventually(lambda: upstream.seen)
        assert eventually(lambda: server.get("/small").status_code == 200, 20)


def test_several_greedy_tokens_still_leave_room():
    with closing(Tally()) as tally, ExitStack() as held:
        for user in ("ann", "bob", "cy"):
            with pytest.raises(Refusal, match="This client"):
                while True:
                    held.enter_context(tally.room("call", user, 100))
        assert tally.counts("call") == {"ann": 75, "bob": 19, "cy": 5}


def test_mcp_holds_no_stream_open(server):
    assert server.get("/mcp", headers={"Accept": "text/event-stream"}).status_code == 405
