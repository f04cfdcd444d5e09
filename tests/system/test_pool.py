"""Connections and workers: kept between requests, stale, and under a crowd."""

import asyncio
import ctypes
import os
import select
import socket
import ssl
import struct
import sys
import threading
import time
from functools import partial

import httpx2
import pytest
import trustme

import webseek
from support.fakes import Reply, by_request, reset, searxng
from support.mcp_client import McpSession
from support.user import chain, configure, statuses
from webseek.system.net import MAX_KEPT_SITES, Network
from webseek.system.pool import KEEP_SECONDS, LANE_REQUESTS, Pool
from webseek.system.workers import Workers

CROWD = 3 * LANE_REQUESTS


def test_a_crowd_is_served_at_once_and_its_connections_are_given_back(fake):
    everyone = threading.Barrier(CROWD, timeout=30)

    def when_all_are_here(handler):
        everyone.wait()
        Reply("ok")(handler)

    server, opened = fake(when_all_are_here), []

    async def main():
        async def get():
            async with pool.send(httpx2.Request("GET", server.url)) as response:
                opened.append(response.extensions["network_stream"].get_extra_info("socket"))
                assert await response.aread() == b"ok"

        pool = Pool(httpx2.AsyncHTTPTransport)
        await asyncio.gather(*(get() for _ in range(CROWD)))
        server.script = Reply("ok")
        for _ in range(3):
            await get()
        still_open = {each.fileno() for each in opened} - {-1}
        await pool.aclose()
        return still_open

    assert len(asyncio.run(main())) == LANE_REQUESTS
    assert len({seen.port for seen in server.seen}) == CROWD


@pytest.fixture
def names(monkeypatch, tmp_path, fake):
    """A TLS site on loopback with a certificate for `a.example` alone, though `b.example` has the same address."""
    authority, tls, real = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), socket.getaddrinfo
    authority.issue_cert("a.example").configure_cert(tls)
    site = fake(Reply("Some words."), tls=tls)
    site.address, site.ca_file = "127.0.0.1", str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(site.ca_file)
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: real(site.address, *rest, **options))
    configure(read={"allow_hosts": ["127.0.0.1"]}, ca_file=site.ca_file)
    return site


def test_a_sites_connection_is_kept_but_serves_no_other_name_and_no_unchecked_address(names):
    with webseek.Client() as client:
        for page in (1, 2):
            client.read(f"https://a.example:{names.server_port}/{page}")
        with pytest.raises(webseek.ReadError, match="certificate"):
            client.read(f"https://b.example:{names.server_port}/")
        names.address = "127.0.0.2"
        with pytest.raises(webseek.ReadError, match="not a public address"):
            client.read(f"https://a.example:{names.server_port}/3")
    assert [seen.port for seen in names.seen] == [names.seen[0].port] * 2


@pytest.mark.parametrize(("pause", "connections"), [(300, 1), (KEEP_SECONDS + 1, 2)])
def test_a_providers_connection_outlasts_a_pause_of_minutes(fake, monkeypatch, pause, connections):
    provider = fake(searxng("https://web.example/"))
    chain(provider)
    with webseek.Client() as client:
        client.search("first question")
        wall, monotonic = time.time, time.monotonic
        monkeypatch.setattr(time, "time", lambda: wall() + pause)
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + pause)
        client.search("second question")
    assert len({seen.port for seen in provider.seen}) == connections


def test_a_resend_that_the_server_may_have_acted_on_counts_against_the_limit_and_the_rate(fake):
    def once_for_each_connection(seen):
        return reset if [each.port for each in provider.seen].count(seen.port) > 1 else searxng("https://web.example/")

    provider = fake(by_request(once_for_each_connection))
    chain(provider, extra={"a": {"monthly_limit": 4, "rate": 10}})
    with webseek.Client() as client:
        assert [statuses(client.search(f"question {n}")) for n in range(2)] == [{"a": "ok"}] * 2
        for cause in ("broke", "monthly_limit"):
            with pytest.raises(webseek.SearchError, match=cause):
                client.search("one more question")
    assert len(provider.seen) == 4
    assert provider.seen[2].at - provider.seen[0].at > 0.1


def hang_up(connection):
    connection.shutdown(socket.SHUT_RDWR)


def drop_all_packets(connection):
    """As a NAT box does once it has forgotten the connection."""
    accept_nothing = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0))  # BPF's `ret #0`
    attach_filter = 26
    connection.setsockopt(socket.SOL_SOCKET, attach_filter, struct.pack("HP", 1, ctypes.addressof(accept_nothing)))


@pytest.mark.parametrize(
    "mishap", [hang_up, pytest.param(drop_all_packets, marks=pytest.mark.skipif(sys.platform != "linux", reason="BPF"))]
)
def test_a_tls_connection_that_is_lost_in_a_pause_costs_no_failure_and_no_second_request(names, mishap):
    def answer(handler):
        connections.append(handler.connection)
        searxng("https://web.example/")(handler)

    connections, names.script = [], answer
    provider = {"type": "searxng", "url": f"https://a.example:{names.server_port}", "monthly_limit": 2}
    configure(chain=["a"], providers={"a": provider}, ca_file=names.ca_file)
    with webseek.Client() as client:
        client.search("first question")
        mishap(connections[0])
        assert statuses(client.search("second question")) == {"a": "ok"}
    assert len(names.seen) == 2


def test_a_kept_connection_that_breaks_after_the_server_has_worked_is_not_tried_again(fake, monkeypatch):
    def work_and_break(handler):
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 4)
        reset(handler)

    provider, monotonic = fake(searxng("https://web.example/")), time.monotonic
    chain(provider)
    with webseek.Client() as client:
        client.search("first question")
        provider.script = work_and_break
        with pytest.raises(webseek.SearchError, match="broke"):
            client.search("second question")
    assert len(provider.seen) == 2


def test_a_server_does_not_even_connect_to_a_provider_before_the_first_search(fake):
    with socket.create_server(("127.0.0.1", 0)) as provider:
        url = f"http://127.0.0.1:{provider.getsockname()[1]}"
        configure(chain=["a"], providers={"a": {"type": "searxng", "url": url}}, read={"allow_hosts": ["127.0.0.1"]})
        with McpSession() as session:
            assert "Some words." in str(session.call("web_read", url=fake(Reply("Some words.")).url))
            assert not select.select([provider], [], [], 0)[0]
            session.start("tools/call", name="web_search", arguments={"query": "first question"})
            assert select.select([provider], [], [], 30)[0]
            provider.close()
            session.receive()


def test_a_new_connection_that_breaks_is_not_tried_again(fake):
    site = fake(reset)
    configure(read={"allow_hosts": ["127.0.0.1"]})
    with pytest.raises(webseek.ReadError, match="broke"):
        webseek.read(site.url)
    assert len(site.seen) == 1


def test_a_first_page_waits_for_the_worker_that_is_starting(tmp_path):
    workers, noted = Workers(2, 30, 2**30), tmp_path / "pid"
    workers.get_ready(partial(exec, f"import os, pathlib; pathlib.Path({str(noted)!r}).write_text(str(os.getpid()))"))
    try:
        assert asyncio.run(workers.run(os.getpid)) == int(noted.read_text())
    finally:
        workers.close()


def test_only_the_last_sites_keep_their_connections(fake):
    site, sockets = fake(Reply("ok")), []

    async def main():
        network = Network()
        for n in range(MAX_KEPT_SITES + 5):
            url = f"http://site{n}.example:{site.server_port}/"
            async with network.open("GET", url, {}, page=True, address="127.0.0.1") as response:
                sockets.append(response.extensions["network_stream"].get_extra_info("socket"))
                await response.aread()
        await asyncio.sleep(0)
        kept = [each.fileno() >= 0 for each in sockets]
        await network.aclose()
        return kept

    assert asyncio.run(main()) == [False] * 5 + [True] * MAX_KEPT_SITES


def test_an_idle_worker_takes_a_job_from_any_queue():
    workers = Workers(1, 30, 2**30)
    try:
        assert workers.run_blocking(os.getpid, "ordinary") == workers.run_blocking(os.getpid, "heavy")
    finally:
        workers.close()


def test_an_idle_worker_is_ended_each_time(monkeypatch):
    monkeypatch.setattr("webseek.system.workers._IDLE_SECONDS", 0.05)
    workers, give_up = Workers(1, 30, 2**30), time.monotonic() + 60
    seen = set()
    while len(seen) < 3 and time.monotonic() < give_up:
        seen.add(workers.run_blocking(os.getpid))
        time.sleep(0.2)
    workers.close()
    assert len(seen) == 3
