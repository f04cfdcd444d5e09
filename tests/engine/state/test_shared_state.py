import asyncio
import itertools
import json
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import webseek
from support.fakes import Reply, by_request, searxng
from support.user import chain, cli, configure, search, statuses, webseek_home
from webseek.core.domains import parse_rules

A, B = searxng("https://a.example/"), searxng("https://b.example/")


# Where processes can fork, they share the imports, and so all ask in the same instant.
CROWD = """
import multiprocessing, os, sys, httpx2, webseek.client, webseek.providers.apis.searxng
context = multiprocessing.get_context("fork" if hasattr(os, "fork") else "spawn")
crowd = [context.Process(target=exec, args=(sys.argv[2], {"n": n})) for n in range(int(sys.argv[1]))]
for each in crowd:
    each.start()
"""
SEARCH = "import os, webseek; os.write(1, b'%d ' % len(webseek.search(f'query {n}').results))"


def at_once(count):
    """How many results each of `count` processes gets, when they start together."""
    done = subprocess.run([sys.executable, "-c", CROWD, str(count), SEARCH], stdout=subprocess.PIPE, timeout=120)
    return [int(results) for results in done.stdout.split()]


async def together(count):
    async with webseek.Client() as client:
        return await asyncio.gather(*(client.asearch(f"query {n}") for n in range(count)))


def gaps(server):
    return [later - earlier for earlier, later in itertools.pairwise(sorted(seen.at for seen in server.seen))]


def test_twenty_processes_keep_to_one_request_a_second(fake):
    a = fake(A)
    chain(a, fake(B), extra={"a": {"rate": 1}})
    assert at_once(20) == [1] * 20
    assert statuses(search("straight after them", providers=("a",))) == {"a": "ok"}
    assert min(gaps(a)) >= 1  # what the provider would have answered with 429


def test_twenty_processes_keep_to_a_monthly_limit(fake):
    a = fake(A)
    chain(a, fake(B), extra={"a": {"monthly_limit": 5}})
    assert at_once(20) == [1] * 20
    assert len(a.seen) == 5


def test_a_request_that_is_slow_to_connect_takes_a_later_slot(fake, monkeypatch):
    delays, look_up = iter([1.6]), socket.getaddrinfo

    def slow_at_first(_name, *arguments, **options):
        time.sleep(next(delays, 0))
        return look_up("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", slow_at_first)
    a = fake(A)
    chain(f"http://slow.example:{a.server_port}", extra={"a": {"rate": 1}})
    assert all(outcome.results for outcome in asyncio.run(together(2)))
    assert min(gaps(a)) >= 1


def test_the_rate_follows_the_providers_headers(fake, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "made-up")
    body = {"type": "search", "web": {"results": [{"url": "https://a.example/"}]}}
    brave = fake(Reply(body, headers={"X-RateLimit-Limit": "50, 0", "X-RateLimit-Remaining": "49, 0"}))
    configure(chain=["brave"], providers={"brave": {"url": brave.url}})
    search()
    assert json.loads(cli("providers", "--json").stdout)["providers"][0]["rate"] == 50


def test_a_new_month_starts_a_new_count(fake, monkeypatch):
    chain(fake(A), fake(B), extra={"a": {"monthly_limit": 1}}, cache_ttl=0)
    assert [statuses(search())["a"] for _ in range(2)] == ["ok", "skipped"]
    gmtime = time.gmtime
    monkeypatch.setattr(time, "gmtime", lambda at=None: gmtime((at or time.time()) + 32 * 86_400))
    assert statuses(search())["a"] == "ok"


class TestCache:
    def test_a_repeat_is_answered_from_it(self, fake):
        a = fake(A)
        chain(a)
        first, second = search(), search("  widget   settings ")
        assert (first.cached, second.cached, second.results, len(a.seen)) == (False, True, first.results, 1)

    @pytest.mark.parametrize(
        "change",
        [
            {"count": 3},
            {"since": "week"},
            {"tokens": 900},
            {"user": "ada"},
            {"trusted": False},
            {"cache": False},
            {"blocked": parse_rules(["b.example"])},
        ],
    )
    def test_all_that_shapes_an_outcome_is_in_its_key(self, fake, change):
        chain(fake(A))
        search()
        assert not search(**change).cached

    def test_a_new_rule_in_the_settings_binds_cached_results(self, fake):
        a = fake(A)
        chain(a)
        search()
        chain(a, blocked_domains=["a.example"])
        assert search().results == []

    def test_failures_and_empty_outcomes_are_not_kept(self, fake):
        replies = iter([Reply({}, 400), searxng(), A])
        chain(fake(by_request(lambda _: next(replies))))
        assert [len(search().results) for _ in range(3)] == [0, 0, 1]

    def test_entries_expire(self, fake, monkeypatch):
        chain(fake(A), cache_ttl=60)
        search()
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + 61)
        assert not search().cached

    def test_a_lowered_cache_ttl_binds_older_entries(self, fake, monkeypatch):
        chain(a := fake(A))
        search()
        real = time.time
        monkeypatch.setattr(time, "time", lambda: real() + 100)
        chain(a, cache_ttl=1_000)
        assert search().cached
        chain(a, cache_ttl=99)
        assert not search().cached

    def test_terms_that_forbid_caching_are_honoured(self, fake, monkeypatch):
        monkeypatch.setenv("BRAVE_API_KEY", "made-up")
        brave = fake(Reply({"web": {"results": [{"url": "https://a.example/"}]}}))
        configure(chain=["brave"], providers={"brave": {"url": brave.url, "rate": 100}})
        assert [search().cached for _ in range(2)] == [False, False]

    def test_without_cache_and_history_no_query_text_is_stored(self, fake):
        chain(fake(A), cache_ttl=0, history=False)
        search("zanzibar")
        assert not any(b"zanzibar" in file.read_bytes() for file in webseek_home().iterdir())

    def test_clearing_leaves_no_query_text(self, fake):
        chain(fake(A))
        search("zanzibar")
        assert "Forgot 1 cached" in cli("cache", "clear").stdout
        assert not any(b"zanzibar" in file.read_bytes() for file in webseek_home().iterdir())


class TestBrokenStore:
    """It never fails a search, but a provider with a spending limit is not asked while it cannot be counted."""

    @pytest.fixture(autouse=True)
    def limited_then_free(self, fake):
        chain(fake(A), fake(B), extra={"a": {"monthly_limit": 100}}, cache_ttl=0)
        assert statuses(search()) == {"a": "ok"}
        self.file = webseek_home() / "state.db"

    def test_locked(self):
        with closing(sqlite3.connect(self.file, isolation_level=None)) as other:
            other.execute("BEGIN EXCLUSIVE")
            assert statuses(search(timeout=3)) == {"a": "skipped", "b": "ok"}
        assert statuses(search()) == {"a": "ok"}

    def test_corrupt(self):
        self.file.write_bytes(b"not a database" * 500)
        for _ in range(2):
            outcome = search()
            assert statuses(outcome) == {"a": "skipped", "b": "ok"}
        assert "webseek usage --reset" in outcome.attempts[0].detail
        assert cli("usage", "--reset").returncode == 0
        assert statuses(search()) == {"a": "ok"}

    def test_a_corrupt_record(self):
        with closing(sqlite3.connect(self.file)) as db, db:
            db.execute("UPDATE records SET value = x'ff00'")
        assert [statuses(search())["a"] for _ in range(2)] == ["skipped", "skipped"]

    def test_impossible_to_open(self):
        self.file.unlink()
        self.file.mkdir()
        assert statuses(search()) == {"a": "skipped", "b": "ok"}

    def test_from_a_newer_release_it_is_left_alone(self):
        with closing(sqlite3.connect(self.file)) as db:
            db.execute("PRAGMA user_version = 99")
        before = self.file.read_bytes()
        assert statuses(search()) == {"a": "skipped", "b": "ok"}
        assert self.file.read_bytes() == before
