"""A corporate network: Debian's tinyproxy in between, and servers whose certificates come from a private CA."""

import ssl
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import trustme

from support.fakes import Reply, by_path, searxng, unused_url
from support.servers import running
from support.user import chain, cli, cli_json, configure, statuses

NAME = "search.example"  # only the proxy can resolve it, to loopback
PAGE = "<title>Widgets</title><main><p>The widget port is 7311, and it has been so for years.</p></main>"
WITH_OWN_HOSTS = ["unshare", "--mount", "sh", "-c", 'mount --bind hosts /etc/hosts && exec "$@"', "sh"]


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def ca_file(authority, tmp_path):
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return str(tmp_path / "ca.pem")


@pytest.fixture
def site(fake, authority):
    """`site(script)` starts a TLS server at NAME."""

    def start(script, certified=NAME):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(certified).configure_cert(context)
        server = fake(script, tls=context)
        server.url = server.url.replace("127.0.0.1", NAME)
        return server

    return start


@pytest.fixture
def proxy(tmp_path):
    """`proxy(*lines)` starts tinyproxy with those settings."""

    def start(*lines):
        url = unused_url()
        (tmp_path / "hosts").write_text(f"127.0.0.1 {NAME}\n")
        (tmp_path / "conf").write_text("\n".join([f"Port {urlsplit(url).port}", "Listen 127.0.0.1", *lines, ""]))
        stack.enter_context(running([*WITH_OWN_HOSTS, "tinyproxy", "-d", "-c", "conf"], url, tmp_path, {}))
        return url

    with ExitStack() as stack:
        yield start


def detail(**env):
    (attempt,) = cli_json("search", "widget port", env=env)["attempts"]
    return attempt.get("detail", attempt["status"])


@pytest.mark.parametrize("variable", ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "WEBSEEK_PROXY"])
def test_a_search_goes_through_the_proxy(site, proxy, ca_file, variable):
    chain(site(searxng("https://one.example/")), ca_file=ca_file)
    assert detail(**{variable: proxy()}) == "ok"


def test_plain_http_goes_through_its_own_variable(fake, proxy):
    chain(fake(searxng("https://one.example/")).url.replace("127.0.0.1", NAME))
    assert "DNS" in detail(HTTPS_PROXY=(url := proxy()))
    assert detail(HTTP_PROXY=url.removeprefix("http://")) == "ok"


@pytest.mark.parametrize("exempt", [NAME, ".example", "other.test, example", "*"])
def test_no_proxy_is_obeyed(site, proxy, ca_file, exempt):
    chain(server := site(searxng("https://one.example/")), ca_file=ca_file)
    assert "DNS" in detail(HTTPS_PROXY=proxy(), NO_PROXY=exempt)
    assert not server.seen


def test_a_look_alike_in_no_proxy_is_not_exempt_and_loopback_always_is(site, fake, proxy, ca_file):
    chain(site(searxng("https://one.example/")), ca_file=ca_file)
    assert detail(HTTPS_PROXY=proxy(), NO_PROXY="arch.example") == "ok"
    chain(fake(searxng("https://one.example/")))
    assert detail(ALL_PROXY=unused_url()) == "ok"


def test_a_private_ca_is_trusted_only_when_it_is_named(site, proxy, ca_file):
    chain(site(searxng("https://one.example/")), proxy=proxy(), cache_ttl=0)
    assert "ca_file" in detail()
    assert detail(SSL_CERT_FILE=ca_file) == detail(WEBSEEK_CA_FILE=ca_file) == "ok"


def test_its_certificate_for_another_name_is_not(site, proxy, ca_file):
    chain(server := site(searxng("https://one.example/"), certified="other.example"), proxy=proxy(), ca_file=ca_file)
    assert "not trusted" in detail()
    assert not server.seen


@pytest.mark.parametrize("scheme", ["https", "http"])
def test_a_proxys_login_is_used_and_never_shown(site, fake, proxy, ca_file, scheme):
    server = (site if scheme == "https" else fake)(searxng("https://one.example/"))
    chain(server.url.replace("127.0.0.1", NAME), ca_file=ca_file)
    url = proxy("BasicAuth ann p-CANARY")
    wrong = {"ALL_PROXY": url.replace("//", "//ann:x-CANARY@")}
    for command in (["search", "widget port", "--debug"], ["doctor"]):
        done = cli(*command, env=wrong)
        assert done.returncode == 4
        assert "CANARY" not in done.stdout + done.stderr
    assert "the proxy refused" in detail(ALL_PROXY=url)
    assert detail(ALL_PROXY=url.replace("//", "//ann:p-CANARY@")) == "ok"
    assert "proxy-authorization" not in server.seen[0].headers


def test_a_proxy_that_is_down_is_named_and_penalises_no_provider(site, proxy, ca_file):
    chain(site(searxng("https://one.example/")), site(searxng("https://two.example/")), ca_file=ca_file)
    outcome = cli_json("search", "widget port", env={"HTTPS_PROXY": unused_url()})
    assert "the proxy cannot be reached" in outcome["error"]
    assert statuses(cli_json("search", "widget port", env={"HTTPS_PROXY": proxy()})) == {"a": "ok"}


def test_pages_are_read_through_it_and_the_guard_still_holds(site, fake, proxy, ca_file):
    private = fake(Reply(PAGE))
    server = site(by_path({"/": Reply(PAGE), "/moved": Reply("", 302, {"location": private.url})}))
    configure(proxy=proxy(), ca_file=ca_file)
    assert "7311" in cli("read", server.url).stdout
    for url in (f"{server.url}/moved", private.url, private.url.replace("127.0.0.1", "localhost")):
        assert "not a public address" in cli_json("read", url)["pages"][0]["error"]
    assert not private.seen
