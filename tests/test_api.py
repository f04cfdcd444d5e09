import asyncio
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import webseek
from support.fakes import Reply, hang, searxng
from support.user import chain, urls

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
