import asyncio
import gzip
import ipaddress
import socket

import pytest

import webseek
from support.fakes import Reply, by_path, by_request, trickle
from support.homes import needs_links
from support.user import configure
from webseek.core import urls
from webseek.fetch.guard import Guard, is_public

MARKDOWN = {"Content-Type": "text/markdown"}
PAGE = Reply("# Ports\n\nThe port is 7311.", headers=MARKDOWN)


@pytest.fixture
def dns(monkeypatch):
    """A resolver of our own: `dns[name]` lists the addresses of each look-up in turn, the last one repeating."""
    names, real = {}, socket.getaddrinfo

    def resolve(host, port, *args, **options):
        if host not in names:
            return real(host, port, *args, **options)
        address = names[host].pop(0) if len(names[host]) > 1 else names[host][0]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (each, port or 0)) for each in address.split()]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return names


def allow(*hosts, **settings):
    configure(read={"allow_hosts": list(hosts or ["127.0.0.1"])}, **settings)


def verdict(url, allowed=(), proxied=False):
    """The guard's decision alone; nothing is connected to."""
    return asyncio.run(Guard(allowed).addresses(urls.parse(url), proxied))


def redirect(to):
    return Reply(status=302, headers={"Location": to})


class TestGuard:
    @pytest.mark.parametrize(
        "address",
        [
            "0.0.0.0",
            "10.1.2.3",
            "100.64.0.1",
            "127.0.0.1",
            "169.254.1.1",
            "172.16.0.1",
            "192.0.0.192",
            "192.168.1.1",
            "224.0.0.1",
            "::",
            "::1",
            "fe80::1",
            "fd00::1",
            "fec0::1",
            "ff02::1",
            "::ffff:10.0.0.1",
            "::10.0.0.1",
            "64:ff9b::a00:1",
            "2002:a00:1::",
        ],
    )
    def test_these_are_not_public(self, address):
        assert not is_public(ipaddress.ip_address(address))

    @pytest.mark.parametrize("address", ["93.184.215.14", "2606:2800:21f::1", "64:ff9b::5db8:d70e"])
    def test_these_are(self, address):
        assert is_public(ipaddress.ip_address(address))

    def test_one_private_address_among_public_ones_refuses_the_name(self, dns):
        dns["mixed.example"] = ["93.184.215.14 10.0.0.1"]
        with pytest.raises(webseek.ReadError, match="not a public address"):
            verdict("https://mixed.example/")

    def test_a_vpns_stand_in_address_names_the_range_to_allow(self, dns):
        dns["docs.example"] = ["198.18.0.7"]
        with pytest.raises(webseek.ReadError, match=r"VPN.*`webseek config add read.allow_hosts 198.18.0.0/15`"):
            verdict("https://docs.example/")
        assert verdict("https://docs.example/", ["198.18.0.0/15"]) == ["198.18.0.7"]

    @pytest.mark.parametrize("host", ["wiki", "wiki.internal", "printer.local", "0x7f.1", "2130706433", "10.0.0.1"])
    def test_where_only_a_proxy_resolves_local_names_are_still_refused(self, host):
        with pytest.raises(webseek.ReadError, match="allow_hosts"):
            verdict(f"http://{host}/", proxied=True)

    def test_other_names_are_then_the_proxys_to_police(self):
        assert verdict("https://docs.example/", proxied=True) == []

    def test_loopback_is_refused_before_any_request(self, fake):
        site = fake(PAGE)
        with pytest.raises(webseek.ReadError, match="not a public address"):
            webseek.read(site.url)
        assert not site.seen

    def test_the_address_that_was_checked_is_the_one_connected_to(self, fake, dns):
        site = fake(PAGE)
        dns["docs.example"] = ["127.0.0.1", "127.0.0.2"]
        allow()
        assert "7311" in webseek.read(f"http://docs.example:{site.server_port}/").text
        assert site.seen[0].headers["host"] == f"docs.example:{site.server_port}"

    def test_the_next_address_is_tried_when_one_refuses(self, fake, dns):
        site = fake(PAGE)
        dns["docs.example"] = ["127.0.0.2 127.0.0.1"]
        allow("docs.example")
        assert "7311" in webseek.read(f"http://docs.example:{site.server_port}/").text

    def test_every_redirect_is_checked(self, fake, dns):
        inner = fake(PAGE)
        dns["docs.example"] = ["127.0.0.1"]
        allow("docs.example")
        with pytest.raises(webseek.ReadError, match="not a public address"):
            webseek.read(f"http://docs.example:{fake(redirect(inner.url)).server_port}/")
        assert not inner.seen


def test_markdown_is_asked_for_and_redirects_are_followed(fake):
    site = fake(by_path({"/old": redirect("new?a=b c"), "/new": PAGE}))
    allow()
    page = asyncio.run(webseek.aread(f"{site.url}/old"))
    assert (page.url, page.title, page.next_offset) == (f"{site.url}/new?a=b%20c", "Ports", None)
    assert site.seen[0].headers["accept"].startswith("text/markdown")


def test_domain_rules_bind_every_redirect(fake):
    site = fake(by_path({"/open": redirect("/closed/x")}))
    allow(blocked_domains=["127.0.0.1/closed"])
    with pytest.raises(webseek.ReadError, match="redirects to an address that the domain rules keep out"):
        webseek.read(f"{site.url}/open")
    assert len(site.seen) == 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (redirect("/again"), "more than 5 times"),
        (redirect("file:///etc/passwd"), "not a web address"),
        (Reply("Please sign in", 401), "needs a login"),
        (Reply("Just a moment", 403, {"cf-mitigated": "challenge"}), "bot check"),
        (Reply("x", headers={"Content-Length": 11 << 20}), "limit of 10 MiB"),
        (Reply(gzip.compress(bytes(64 << 20), 1), headers={"Content-Encoding": "gzip"}), "limit of 10 MiB"),
        (Reply("<div>" * 5000), "nest"),
    ],
)
def test_a_refusal_names_its_cause(fake, script, message):
    allow()
    with pytest.raises(webseek.ReadError, match=message):
        webseek.read(fake(script).url)


def test_a_page_that_never_ends_is_given_up(fake):
    allow(timeout=0.3)
    with pytest.raises(webseek.ReadError, match=r"not read within 0\.3 s"):
        webseek.read(fake(trickle).url)


def test_a_long_page_is_read_on_from_its_offset_with_nothing_lost(fake):
    text = "".join(f"Line {n} of a long page.\n" for n in range(300))
    site, parts, offset = fake(Reply(text, headers=MARKDOWN)), [], 0
    allow()
    with webseek.Client() as client:
        while offset is not None:
            page = client.read(site.url, offset=offset, tokens=400)
            parts.append(page.text)
            offset = page.next_offset
        with pytest.raises(webseek.UsageError, match="past the end"):
            client.read(site.url, offset=99_999)
    assert len(parts) > 4
    assert "".join(parts).strip() == text.strip()


def test_a_credential_leaves_in_no_address_and_returns_in_no_page(fake, monkeypatch):
    monkeypatch.setenv("MY_API_KEY", "k-CANARY-key")
    site = fake(by_request(lambda _: Reply("The key is k-CANARY-key.", headers=MARKDOWN)))
    allow()
    with pytest.raises(webseek.ReadError, match="credentials"):
        webseek.read(f"{site.url}/?leak=k-%43ANARY-key")
    assert not site.seen
    assert webseek.read(site.url).text == "The key is [masked]."


def test_tools_reach_files_only_inside_the_docs_folders(tmp_path):
    docs, secret = tmp_path / "my docs", tmp_path / "secret.md"
    docs.mkdir()
    secret.write_text("Private.")
    (docs / "guide.md").write_text("Public.")
    configure(docs=[str(docs)])
    assert webseek.read(f"{(docs / 'guide.md').as_uri()}#top").text == "Public."
    for outside in (secret, secret.as_uri(), docs / ".." / "secret.md"):
        with pytest.raises(webseek.ReadError, match="inside the configured `docs` folders"):
            webseek.read(str(outside))
    assert webseek.read(secret).text == "Private."  # a Path is the program's own choice


@needs_links
def test_a_link_leads_no_tool_out_of_a_docs_folder(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "secret.md").write_text("Private.")
    (tmp_path / "docs/link.md").symlink_to(tmp_path / "secret.md")
    configure(docs=[str(tmp_path / "docs")])
    with pytest.raises(webseek.ReadError, match="inside the configured `docs` folders"):
        webseek.read(str(tmp_path / "docs/link.md"))
