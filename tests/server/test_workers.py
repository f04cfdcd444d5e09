"""`webseek serve --workers`: several processes that behave as one server."""

import os
import signal
import socket
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.fakes import hang, unused_url
from support.serving import ANN, BOB, TOKENS, Client, server_process
from support.user import chain, cli
from support.waiting import eventually
from webseek.server.users import admin_token

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the workers are found through /proc")


def workers_of(server):
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children").read_text().split()
    return [int(pid) for pid in children if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()]


@contextmanager
def paused(pid):
    """So that the other worker takes each new connection."""
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@contextmanager
def client_of(server, unlike):
    with Client(server.url) as client:
        with paused(unlike):
            client.get("/healthz")
        yield client


def is_closed(server):
    with socket.socket() as probe:
        return probe.connect_ex((server.base_url.host, server.base_url.port)) != 0


def hold(server, token):
    return server.begin("/v1/search", {"query": "widgets"}, f"Authorization: Bearer {token}")


def test_limits_shares_and_metrics_hold_across_workers_and_outlive_one(provider):
    chain(provider, extra={"a": {"timeout": 300}}, timeout=300, users={"bob": {"monthly_limit": 2}})
    with (
        server_process("--workers", 2, "--max-calls", 4, env={"WEBSEEK_TOKENS": TOKENS}) as server,
        ExitStack() as held,
    ):
        first, second = workers_of(server)
        clients = [held.enter_context(client_of(server, unlike=other)) for other in (second, first)]
        assert [each.search(token=BOB).status_code for each in clients * 2] == [200, 200, 429, 429]

        provider.script = hang
        for other, calls in ((second, 2), (first, 1)):
            asked = len(provider.seen) + calls
            with paused(other):
                for _ in range(calls):
                    held.enter_context(hold(server, ANN))
                assert eventually(lambda asked=asked: len(provider.seen) == asked)
        assert [each.search(token=ANN).status_code for each in clients] == [429, 429]
        expected = {("calls_in_flight", 3), ('refusals_total{cause="busy"}', 2), ('refusals_total{cause="quota"}', 2)}
        assert all(each.metrics(admin_token()).items() >= expected for each in clients)

        os.kill(first, signal.SIGKILL)
        assert eventually(lambda: clients[1].metrics(admin_token())["calls_in_flight"] == 1)
        assert clients[1].metrics(admin_token())['refusals_total{cause="busy"}'] == 2
        assert eventually(lambda: len(workers_of(server)) == 2)
    assert "Traceback" not in server.log


def test_a_tokens_limit_holds_across_workers_while_the_store_is_down_and_settings_are_saved(provider):
    settings = {"store": unused_url().replace("http", "redis"), "users": {"bob": {"monthly_limit": 3}}}
    chain(provider, **settings)
    with server_process("--workers", 2, env={"WEBSEEK_TOKENS": TOKENS}) as server, ExitStack() as held:
        clients = [held.enter_context(client_of(server, unlike=other)) for other in workers_of(server)]
        assert clients[0].search("x", BOB).status_code == 400
        statuses = []
        for number, client in enumerate(clients * 3):
            chain(provider, tokens=1000 + number, **settings)
            statuses.append(client.search(token=BOB).status_code)
    assert statuses == [200] * 3 + [429] * 3


def test_a_stop_lets_searches_finish_and_leaves_nothing_behind(provider, tmp_path):
    release, answer = threading.Event(), provider.script
    provider.script = lambda handler: release.wait(60) and answer(handler)
    with server_process("--workers", 2, env={"TMPDIR": str(tmp_path)}) as server, hold(server, "") as search:
        assert eventually(lambda: provider.seen)
        workers = workers_of(server)
        server.process.terminate()
        assert eventually(lambda: is_closed(server))
        release.set()
        assert search.recv(12) == b"HTTP/1.1 200"
        assert server.process.wait(60) == 0
    assert not [pid for pid in workers if Path(f"/proc/{pid}").exists()]
    assert (list(tmp_path.iterdir()), "Traceback" in server.log) == ([], False)


def test_workers_end_when_their_supervisor_is_killed(provider, tmp_path):
    with server_process("--workers", 2, env={"TMPDIR": str(tmp_path)}) as server:
        server.process.kill()
        assert eventually(lambda: is_closed(server))


def test_a_number_of_workers_that_makes_no_sense_is_refused():
    assert "--workers must be from 1" in cli("serve", "--workers", 0).stderr
