import asyncio
import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import webseek
from support.fakes import Reply, hang, searxng
from support.user import chain, cli, urls

BOTH = searxng("https://a.example/", "https://b.example/")


def test_the_public_names_are_these():
    assert {name for name in dir(webseek) if getattr(webseek, name) and not name.startswith("_")} == {
        *("search", "asearch", "read", "aread", "capabilities", "Client"),
        *("Outcome", "Result", "Attempt", "Page"),
        *("WebseekError", "UsageError", "ConfigError", "SearchError", "ReadError"),
    }


def test_search_blocking_and_async(fake):
    chain(fake(BOTH))
    result = webseek.Result("Widget page 1", "https://a.example/", "What the page says about widgets.", None, "a")
    assert webseek.search("widgets", count=1).results == [result]
    assert asyncio.run(webseek.asearch("widgets", blocked_domains=["b.example"])).results == [result]


def test_the_blocking_call_works_inside_a_running_loop(fake):
    async def in_a_notebook():
        return webseek.search("widgets")

    chain(fake(BOTH))
    assert asyncio.run(in_a_notebook()).results


def test_a_failed_search_raises_with_its_attempts(fake):
    chain(fake(Reply({}, 500)))
    with pytest.raises(webseek.SearchError, match="a: HTTP 500") as raised:
        webseek.search("widgets")
    assert raised.value.outcome.attempts[0].status == "unavailable"


def test_a_client_reuses_its_connection_serves_threads_and_follows_the_settings(fake):
    a = fake(BOTH)
    chain(a)
    with webseek.Client() as client:
        client.search("first")
        client.search("second")
        assert len({seen.port for seen in a.seen}) == 1
        chain(a, blocked_domains=["a.example"])
        with ThreadPoolExecutor() as threads:
            assert [urls(each) for each in threads.map(client.search, ["third", "fourth"])] == [
                ["https://b.example/"]
            ] * 2
    with pytest.raises(webseek.UsageError, match="closed"):
        client.search("fifth")


def table(server):
    return {"type": "searxng", "url": server.url}


def test_a_client_needs_no_file_and_no_variables(fake, home):
    providers = {"a": table(fake(BOTH)), "b": table(fake(searxng("https://c.example/")))}
    with webseek.Client(chain=["a"], providers=providers, blocked_domains=["a.example"]) as client:
        assert urls(client.search("widgets")) == ["https://b.example/"]
        assert urls(client.search("widgets", providers="B")) == ["https://c.example/"]
    assert not (home / ".webseek" / "config.toml").exists()


def test_a_clients_settings_stand_above_the_file_also_after_a_save(fake):
    chain(a := fake(BOTH), blocked_domains=["a.example"])
    with webseek.Client(blocked_domains=["b.example"]) as client:
        assert urls(client.search("widgets")) == ["https://a.example/"]
        chain(a, blocked_domains=["a.example"], cache_ttl=0)
        assert urls(client.search("widgets")) == ["https://a.example/"]


def test_a_wrong_setting_is_refused_at_once():
    with pytest.raises(webseek.ConfigError, match="keyless"):
        webseek.Client(keyles=False)


def test_docs_are_a_path_or_a_list(tmp_path):
    (tmp_path / "guide.md").write_text("# Guide\n\nThe widget daemon listens on port 7311.\n")
    for docs in (tmp_path, [str(tmp_path)]):
        assert "7311" in webseek.search("widget daemon", docs=docs, providers=["docs"]).results[0].snippet


def test_an_outcome_gives_the_commands_json_and_text(fake):
    chain(fake(searxng(*(f"https://a.example/{n}" for n in range(8)), content="Widgets are fine. " * 60)), tokens=200)
    webseek.search("widgets")
    outcome = webseek.search("widgets")
    assert isinstance(outcome, webseek.Outcome)
    assert json.loads(outcome.to_json()) == json.loads(cli("search", "widgets", "--json").stdout)
    assert outcome.to_text() + "\n" == cli("search", "widgets").stdout


def test_a_page_gives_the_commands_json_and_text(tmp_path):
    (file := tmp_path / "guide.md").write_text("# Guide\n\nThe widget daemon listens on port 7311.\n")
    page = webseek.read(file)
    assert [json.loads(page.to_json())] == json.loads(cli("read", file, "--json").stdout)["pages"]
    assert page.to_text() + "\n" == cli("read", file).stdout


def test_cancelling_an_async_search_hangs_up(fake):
    async def give_up():
        async with webseek.Client() as client:
            task = asyncio.ensure_future(client.asearch("widgets"))
            while not a.seen:
                await asyncio.sleep(0.01)
            task.cancel()
            return await asyncio.to_thread(a.hung_up.wait, 5)

    chain(a := fake(hang))
    assert asyncio.run(give_up())


@pytest.mark.parametrize(
    "loose",
    [
        {"count": "1"},
        {"count": 1.0, "since": "Past week", "read": "false", "tokens": " 500 "},
        {"max_results": 1, "allowed_domains": None, "blocked_domains": []},
        {"allowed_domains": '["a.example"]'},
        {"allowedDomains": "a.example, c.example"},
        {"domains": ["a.example", "b.example"], "exclude_domains": ["b.example"]},
    ],
)
def test_loose_spellings_are_taken_as_meant(fake, loose):
    chain(fake(BOTH))
    assert urls(webseek.search("widgets", **loose)) == ["https://a.example/"]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"count": 0}, "count must be a whole number from 1 to 20"),
        ({"count": "many"}, "count must be a whole number from 1 to 20"),
        ({"count": True}, "count must be"),
        ({"since": "decade"}, "day, week, month, year"),
        ({"tokens": 5}, "100 or more"),
        ({"read": "perhaps"}, "true or false"),
        ({"allowed_domains": [1]}, "list of text"),
        ({"allowed_domains": [f"{n}.example" for n in range(101)]}, "over 100 domains"),
        ({"providers": [1]}, "list of text"),
        ({"provider": "brave"}, "is not an argument"),
        ({"count": 1, "limit": 2}, "given twice"),
    ],
)
def test_unclear_arguments_are_refused_with_their_range(wrong, message):
    with pytest.raises(webseek.UsageError, match=message):
        webseek.search("widgets", **wrong)


def test_the_suite_keeps_itself_and_its_children_on_loopback():
    with pytest.raises(OSError, match="tests resolve no outside name"):
        socket.getaddrinfo("outside.example", 443)
    probe = "import sys; sys.audit('socket.connect', None, ('192.0.2.1', 80))"  # the event alone, with no socket
    assert (
        "tests reach no outside address"
        in subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(("call", "error"), [("search", webseek.SearchError), ("read", webseek.ReadError)])
def test_the_deadline_counts_from_the_call_and_not_from_its_turn(fake, call, error):
    server = fake(BOTH)
    chain(server)
    with webseek.Client(timeout=0.2, read={"allow_hosts": ["127.0.0.1"]}) as client:
        client._loop.call_soon_threadsafe(time.sleep, 0.5)  # as while earlier calls load their modules
        with pytest.raises(error, match=r"0\.2 s"):
            getattr(client, call)(server.url)
    assert not server.seen
