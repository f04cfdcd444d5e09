"""Several addresses in one read."""

import json
import re
import threading

import pytest

import webseek
from support.fakes import Reply, by_path, hang
from support.mcp_client import McpSession
from support.serving import server_thread
from support.user import cli, configure
from webseek.core.text import count_tokens
from webseek.tools.arguments import to_addresses

A, B = "https://a.example/x", "https://b.example/y"
LONG = "\n\n".join(f"Paragraph {n} says a little more about widgets." for n in range(600))


def markdown(text):
    return Reply(text, headers={"Content-Type": "text/markdown"})


@pytest.fixture
def site(fake):
    configure(keyless=False, read={"allow_hosts": ["127.0.0.1"]})
    pages = {"/short": markdown("The port is 7311."), "/long": markdown(LONG), "/other": markdown(LONG)}
    return fake(by_path(pages | {"/gone": Reply(status=404), "/hangs": hang}))


@pytest.mark.parametrize(
    "given", [[A, B], f"{A} {B}", f"{A}, {B}", f"{A},{B}", f" {A}\r\n{B}\n", json.dumps([A, B]), [f"{A} {B}", A]]
)
def test_the_ways_to_give_two_addresses(given):
    assert to_addresses(given) == [A, B]


@pytest.mark.parametrize(
    "one", ["my notes.md#Two words", f"{A}#Two words", f"{A}/2020/{B}", f"{A}?urls=a,{B}", "[draft] notes.md"]
)
def test_one_address_is_not_split(one):
    assert to_addresses(one) == [one]


def test_the_limit_on_addresses():
    assert len(to_addresses([f"{A}{n}" for n in range(20)])) == 20
    with pytest.raises(webseek.UsageError, match="at most 20"):
        to_addresses([f"{A}{n}" for n in range(21)])


def test_the_tool_shares_the_budget_and_each_part_reads_on(site):
    urls = [f"{site.url}/{name}" for name in ("long", "gone", "short", "other")]
    with McpSession() as session:
        text, failed = session.call("web_read", url=" ".join(urls), tokens=1000)
        assert not failed
        assert 930 < count_tokens(text) <= 1000  # equal shares would leave 400 unused
        long, gone, short, other = text.split("\n\n")
        assert gone.startswith(f"Could not read {urls[1]}: ")
        assert short.endswith("> The port is 7311.")
        assert abs(len(long) - len(other)) < 200

        offset = re.search(r"read this address alone with offset (\d+)\.$", other)[1]
        last = int(re.findall(r"Paragraph (\d+)", other)[-1])
        rest = session.call("web_read", url=urls[3], offset=offset)[0]
        assert re.search(r"Paragraph (\d+)", rest)[1] == str(last + 1)
        assert session.call("web_read", url=urls, offset=offset) == (
            "An offset belongs to one page. Give that address alone.",
            True,
        )
        text, failed = session.call("web_read", url=[urls[1], "/etc/passwd"])
        assert (failed, text.count("Could not read"), "Only web addresses" in text) == (True, 2, True)


def test_the_pages_are_requested_at_once(fake):
    both = threading.Barrier(2, timeout=20)

    def together(handler):
        both.wait()
        markdown("Here.")(handler)

    site = fake(together)
    configure(read={"allow_hosts": ["127.0.0.1"]})
    assert [page.error for page in webseek.read([f"{site.url}/a", f"{site.url}/b"]).pages] == [None, None]


def test_a_page_that_hangs_costs_only_its_own_part(site):
    with webseek.Client(timeout=3) as client:
        result = client.read([f"{site.url}/{name}" for name in ("hangs", "long", "other")])
    assert [page.kind for page in result.pages] == ["timeout", None, None]
    assert "Paragraph 0" in result.text
    assert count_tokens(result.to_text()) <= 1500


def test_in_python_only_a_path_reaches_any_file(site, tmp_path):
    for name in ("mine.md", "secret.md"):
        (tmp_path / name).write_text(f"This is {name}")
    result = webseek.read([tmp_path / "mine.md", str(tmp_path / "secret.md")])
    assert [page["kind"] for page in json.loads(result.to_json())["pages"]] == [None, "refused"]
    with pytest.raises(webseek.ReadError):
        webseek.read(f"{site.url}/gone {site.url}/gone#2")
    with pytest.raises(webseek.UsageError, match="question is over"):
        webseek.read(f"{site.url}/long {site.url}/short", about="word " * 1000)


def test_an_agents_rule_binds_each_address(site, tmp_path):
    rules = {"permission": {"webfetch": {"*": "allow", "*/long": "deny"}}}
    (tmp_path / "opencode.json").write_text(json.dumps(rules))
    with McpSession(client="opencode", cwd=tmp_path) as session:
        text, _ = session.call("web_read", url=f"{site.url}/short {site.url}/long")
    assert ("7311" in text, "deny" in text, [seen.path for seen in site.seen]) == (True, True, ["/short"])


def test_the_command_gives_a_short_pages_room_to_the_others(site):
    done = cli("read", f"{site.url}/short {site.url}/long", "--tokens", "1000")
    assert "7311" in done.stdout
    assert 900 < count_tokens(done.stdout) <= 1000


def test_over_http_each_address_counts_as_a_call(site, monkeypatch):
    configure(read={"allow_hosts": ["127.0.0.1"]}, users={"ann": {"monthly_limit": 3}})
    monkeypatch.setenv("WEBSEEK_TOKENS", "ann:made-up-token-of-ann-0123456789")
    headers = {"Authorization": "Bearer made-up-token-of-ann-0123456789"}
    with server_thread() as server:

        def read(*names):
            return server.post("/v1/read", json={"url": [f"{site.url}/{name}" for name in names]}, headers=headers)

        assert [page["kind"] for page in read("short", "gone").json()["pages"]] == [None, "not_found"]
        assert sorted(bool(page["error"]) for page in read("long", "other").json()["pages"]) == [False, True]
        assert read("long", "other").status_code == 429
