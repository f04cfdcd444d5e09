"""What a browser follows without scripts, and the true cause when it leads nowhere."""

import asyncio

import pytest

import webseek
from support.fakes import Reply, by_path, by_request, trickle, unused_url
from support.user import cli_json, configure
from webseek.core import urls
from webseek.core.domains import DomainFilter, parse_rules
from webseek.fetch.direct import Fetcher, StatusError
from webseek.fetch.guard import Guard
from webseek.system.net import Network

PAGE = Reply("<title>Ports</title><p>The port is 7311.</p>")
PROSE = "<p>This page has a good deal to say for itself, and it says so at length.</p>" * 20


@pytest.fixture(autouse=True)
def allowed():
    configure(read={"allow_hosts": ["127.0.0.1"]}, blocked_domains=["127.0.0.1/closed"])


def refresh(content):
    return f'<meta http-equiv="Refresh" content="{content}">'


def redirect(to, **headers):
    return Reply(status=302, headers={"Location": to, **headers})


def get(url, headers=None, domains=None, api=False):
    async def main():
        network = Network()
        try:
            fetcher = Fetcher(network, Guard(["127.0.0.1", "localhost"]), domains or DomainFilter())
            return await fetcher.get(urls.parse(url), headers, api=api)
        finally:
            await network.aclose()

    return asyncio.run(main())


@pytest.mark.parametrize(
    "stub",
    [
        Reply(refresh("0; url=new/page") + "Redirecting"),
        Reply("<META CONTENT=\"5;URL='/new/page'\" HTTP-EQUIV=refresh>This has moved."),
        Reply('<base href="/new/">' + refresh("0,page")),
        Reply(f"<script>go()</script><noscript>{refresh('0;url=/new/page')}</noscript>"),
        Reply(refresh("0;url=/new/page") + PROSE),
        Reply("Moved.", headers={"Refresh": "1; url=/new/page"}),
        Reply('<frameset><frame src="/new/page"></frameset>'),
        Reply('<title>Docs</title><iframe src="/new/page"></iframe>'),
    ],
)
def test_a_page_that_only_leads_on_is_followed(fake, stub):
    site = fake(by_path({"/old": stub, "/new/page": PAGE}))
    assert get(f"{site.url}/old#part").url == f"{site.url}/new/page#part"


@pytest.mark.parametrize(
    "markup",
    [
        refresh("30"),
        refresh("0;url=/old"),
        refresh("900;url=/logout"),
        refresh("5;url=/next") + PROSE,
        refresh("0;url=javascript:go()"),
        f"<noscript>{refresh('0;url=/nojs')}</noscript>{PROSE}",
        f"<!-- {refresh('0;url=/new')} -->",
        f'<iframe src="/video"></iframe>{PROSE}',
        '<frameset><frame src="/menu"><frame src="/text"></frameset>',
    ],
)
def test_any_other_is_read_for_itself(fake, markup):
    site = fake(Reply(markup))
    assert get(f"{site.url}/old").url == f"{site.url}/old"


def test_a_refresh_has_the_rules_and_limits_of_a_redirect(fake):
    inner = fake(PAGE)
    pages = {
        "/a": Reply(refresh("0;url=/b")),
        "/b": redirect("/a"),
        "/rule": Reply(refresh("0;url=/closed")),
        "/guard": Reply(refresh(f"0;url=http://127.0.0.2:{inner.server_port}/")),
    }
    site = fake(by_path(pages))
    for path, cause in {"a": "more than 5 times", "rule": "domain rules", "guard": "not a public"}.items():
        with pytest.raises(webseek.ReadError, match=cause):
            webseek.read(f"{site.url}/{path}")
    assert "/closed" not in [seen.path for seen in site.seen]


def test_cookies_live_for_one_read(fake):
    site = fake(
        by_request(lambda seen: PAGE if seen.headers.get("cookie") else redirect("/", **{"Set-Cookie": "seen=é"}))
    )
    with webseek.Client() as client:
        for _ in range(2):
            assert "7311" in client.read(site.url).text
    assert ["cookie" in seen.headers for seen in site.seen] == [False, True, False, True]


def test_neither_cookies_nor_headers_cross_to_another_host(fake):
    other = fake(PAGE)
    elsewhere = redirect(f"http://localhost:{other.server_port}/", **{"Set-Cookie": "seen=1"})
    site = fake(by_path({"/": redirect("/moved"), "/moved": elsewhere}))
    get(site.url, {"Authorization": "Bearer made-up", "X-Version": "2"})
    sent = [{"authorization", "x-version", "cookie"} & set(seen.headers) for seen in site.seen + other.seen]
    assert sent == [{"authorization", "x-version"}, {"x-version"}, set()]


def test_an_api_obeys_block_rules_but_needs_no_place_on_an_allow_list(fake):
    site = fake(Reply({"message": "slow down"}, 429, {"Retry-After": "7"}))
    with pytest.raises(StatusError) as caught:
        get(site.url, domains=DomainFilter((parse_rules(["docs.example"]),)), api=True)
    assert (caught.value.response.headers["retry-after"], caught.value.response.body) == (
        "7",
        b'{"message": "slow down"}',
    )
    with pytest.raises(webseek.ReadError, match="domain rules"):
        get(site.url, domains=DomainFilter(blocked=parse_rules(["127.0.0.1"])), api=True)


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        (Reply(status=404), "not_found"),
        (Reply(status=410), "not_found"),
        (Reply(status=401), "login"),
        (Reply(status=403, headers={"WWW-Authenticate": "Bearer"}), "login"),
        (Reply(status=503, headers={"cf-mitigated": "challenge"}), "bot_check"),
        (Reply(status=503), "unavailable"),
        (Reply("x", headers={"Content-Length": 11 << 20}), "too_large"),
        (redirect("/closed"), "refused"),
    ],
)
def test_an_error_has_its_true_kind(fake, script, kind):
    with pytest.raises(webseek.ReadError) as caught:
        webseek.read(fake(script).url)
    assert caught.value.kind == kind


def test_the_command_gives_the_kind_beside_the_error(fake):
    configure(read={"allow_hosts": ["127.0.0.1"]}, timeout=2)
    closed = f"http://127.0.0.2:{fake(PAGE).server_port}/"
    pages = cli_json("read", fake(trickle).url, unused_url(), closed, "./gone.md")["pages"]
    assert [page["kind"] for page in pages] == ["timeout", "unavailable", "refused", "not_found"]
    assert "`webseek config add read.allow_hosts 127.0.0.2`" in pages[2]["error"]
