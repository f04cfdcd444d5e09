"""The real ddgs library, through a loopback proxy that itself answers for every engine."""

import ssl
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
import trustme

from support.asking import ask
from support.fakes import Reply, hang
from support.user import configure, statuses

HOSTS = ["html.duckduckgo.com", "search.brave.com", "www.startpage.com", "search.yahoo.com"]
PAGE = '<div class="result__body"><h2>Widgets</h2><a href="https://one.example/a">All about widgets.</a></div>'


@pytest.fixture
def duckduckgo(fake, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*HOSTS).configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    tunnels = []

    def start(script, **table):
        def proxy(handler):
            if handler.command != "CONNECT":
                return script(handler)
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            handler.close_connection = False
            handler.request = tls.wrap_socket(handler.connection.dup(), server_side=True)
            tunnels.append(handler.request)
            handler.setup()
            return None

        server = fake(proxy)
        configure(chain=["ddgs"], providers={"ddgs": table}, proxy=server.url, ca_file=str(tmp_path / "ca.pem"))
        return server

    yield start
    for tunnel in tunnels:
        tunnel.close()


def test_results_with_the_users_proxy_and_ca(duckduckgo):
    server = duckduckgo(Reply(PAGE), timeout=60)
    outcome = ask("widgets", since="week")
    assert [(each.url, each.snippet) for each in outcome.results] == [("https://one.example/a", "All about widgets.")]
    [request] = [seen for seen in server.seen if seen.path == "/html/"]
    search = request.params or dict(parse_qsl(request.body.decode()))  # GET or POST, by the version of ddgs
    assert (search["q"], search["df"]) == ("widgets", "w")


def test_being_turned_away_is_not_nothing_found(duckduckgo):
    duckduckgo(Reply("<form>Are you a robot?</form>", 202), timeout=60)
    assert statuses(ask("widgets")) == {"ddgs": "blocked"}


def test_a_hang_leaves_no_process(duckduckgo):
    def children():
        return {pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()}

    duckduckgo(hang, timeout=3)
    parsing_workers = children()
    assert statuses(ask("widgets")) == {"ddgs": "timeout"}
    assert children() <= parsing_workers
