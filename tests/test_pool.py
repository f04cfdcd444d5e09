"""Connections: kept between requests, stale, and under a crowd."""

import asyncio
import socket
import ssl
import threading
import time

import httpx2
import pytest
import trustme

import webseek
from support.fakes import Reply, by_request, reset, searxng
from support.user import chain, configure, statuses
from webseek.system.net import MAX_KEPT_SITES, Network
from webseek.system.pool import KEEP_SECONDS, LANE_REQUESTS, Pool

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
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    site = fake(Reply("Some words."), tls=tls)
    site.address = "127.0.0.1"
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: real(site.address, *rest, **options))
    configure(read={"allow_hosts": ["127.0.0.1"]}, ca_file=str(tmp_path / "ca.pem"))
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
        assert not provider.seen
        client.search("first question")
        wall, monotonic = time.time, time.monotonic
        monkeypatch.setattr(time, "time", lambda: wall() + pause)
        monkeypatch.setattr(time, "monotonic", lambda: monotonic() + pause)
        client.search("second question")
    assert len({seen.port for seen in provider.seen}) == connections


def test_a_stale_connection_costs_a_retry_and_nothing_else(fake):
    def once_for_each_connection(seen):
        return reset if [each.port for each in provider.seen].count(seen.port) > 1 else searxng("https://web.example/")

    provider = fake(by_request(once_for_each_connection))
    chain(provider, extra={"a": {"monthly_limit": 3}})
    with webseek.Client() as client:
        assert [statuses(client.search(f"question {n}")) for n in range(3)] == [{"a": "ok"}] * 3
    assert len(provider.seen) == 5


def test_a_new_connection_that_breaks_is_not_tried_again(fake):
    site = fake(reset)
    configure(read={"allow_hosts": ["127.0.0.1"]})
    with pytest.raises(webseek.ReadError, match="broke"):
        webseek.read(site.url)
    assert len(site.seen) == 1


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
