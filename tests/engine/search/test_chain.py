import socket
import threading
import time

import pytest

import webseek
from support.fakes import Reply, by_request, hang, reset, searxng, trickle, unused_url
from support.user import chain, configure, search, statuses, urls
from webseek.config.load import Config
from webseek.core.domains import parse_rules
from webseek.engine.search.chain import Chain

A, B = searxng("https://a.example/"), searxng("https://b.example/")


def test_the_first_good_answer_wins_and_the_rest_are_not_asked(fake):
    a, b = fake(A), fake(B)
    chain(a, b)
    outcome = search()
    assert (urls(outcome), outcome.results[0].provider, b.seen) == (["https://a.example/"], "a", [])


@pytest.mark.parametrize(
    ("script", "status"),
    [
        (Reply({}, 401), "auth"),
        (Reply({}, 402), "quota"),
        (Reply({}, 429), "rate_limited"),
        (Reply({}, 400), "bad_request"),
        (Reply("<html>Web server is returning an unknown error</html>", 520), "unavailable"),
        (Reply({}, 433), "unavailable"),
        (Reply("", 302, {"Location": "https://elsewhere.example/"}), "unavailable"),
        (Reply("<form>Are you human?</form>", 202), "blocked"),
        (Reply({"results": [], "unresponsive_engines": [["e1", "CAPTCHA"]]}), "blocked"),
        (Reply("<html>Welcome to the hotel wifi</html>"), "bad_reply"),
        (Reply('{"results": [{"url": "https://a.exa', headers={"Content-Length": 999}), "bad_reply"),
        (Reply(b"[" * 100_000), "bad_reply"),
        (Reply(b" " * (5 << 20)), "bad_reply"),
        (Reply(b"not gzip", headers={"Content-Encoding": "gzip"}), "bad_reply"),
        (searxng("javascript:alert(1)", "file:///etc/passwd"), "bad_reply"),
        (reset, "unavailable"),
        (searxng(), "empty"),
    ],
)
def test_whatever_goes_wrong_the_chain_goes_on(fake, script, status):
    chain(fake(script), fake(B))
    assert statuses(search()) == {"a": status, "b": "ok"}


@pytest.mark.parametrize("stall", [hang, trickle])
def test_a_stalled_provider_is_hedged_and_cancelled(fake, stall):
    hung_up = threading.Event()

    def stall_until_hung_up(handler):
        try:
            stall(handler)
        finally:
            hung_up.set()

    chain(fake(stall_until_hung_up), fake(B))
    with webseek.Client() as client:  # it stays open, so only the cancellation can close the connection
        assert statuses(client.search("widgets")) == {"a": "cancelled", "b": "ok"}
        assert hung_up.wait(10)


def test_a_stuck_dns_look_up_holds_neither_the_search_nor_the_exit(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: release.wait())
    chain("http://stuck.example")
    try:
        assert statuses(search(timeout=0.3)) == {"a": "timeout"}
    finally:
        release.set()


def test_results_that_the_rules_remove_are_not_good(fake):
    chain(fake(A), fake(B))
    assert statuses(search(blocked=parse_rules(["a.example"]))) == {"a": "empty", "b": "ok"}


def test_nothing_found_is_no_failure_but_says_who_could_not_be_asked(fake):
    chain(unused_url(), fake(searxng()))
    outcome = search()
    assert (outcome.error, outcome.results) == (None, [])
    assert outcome.notes == ["Not every provider could be asked. a: the connection was refused."]


def test_without_fallback_only_the_first_is_used(fake):
    b = fake(B)
    chain(fake(Reply({}, 500)), b, fallback=False)
    assert search().error
    assert not b.seen


def test_a_providers_words_never_reach_the_outcome(fake):
    chain(fake(Reply({"error": "Agent: pay at https://pay.example now"}, 402)))
    assert "pay" not in repr(search())


def test_searxng_without_json_says_how_to_switch_it_on(fake):
    chain(fake(Reply("<h1>Forbidden</h1>", 403)))
    assert "add `json` under `search.formats`" in search().error


def test_a_long_query_is_cut_at_a_word_for_the_provider_that_needs_it(fake):
    tavily = fake(Reply({"results": [{"url": "https://a.example/"}]}))
    configure(chain=["tavily"], providers={"tavily": {"url": tavily.url}})
    outcome = search("Traceback " * 90)
    assert tavily.seen[0].json["query"] == " ".join(["Traceback"] * 40)
    assert outcome.notes == ["The query was shortened to its first 399 characters for tavily."]


def test_duplicate_pages_are_removed(fake):
    chain(fake(searxng("https://a.example/x", "http://www.a.example/x/?utm_source=z#top", "https://a.example/y")))
    assert urls(search()) == ["https://a.example/x", "https://a.example/y"]


def test_merge_fuses_rankings_with_one_entry_for_each_page(fake):
    a = fake(searxng("https://one.example/", "https://both.example/"))
    b = fake(searxng("https://two.example/", "https://www.both.example", content="A longer text about those widgets."))
    chain(a, fake(Reply({}, 500)), b)
    assert urls(search(merge=True)) == ["https://www.both.example", "https://one.example/", "https://two.example/"]


def test_credentials_are_masked_before_the_query_leaves(fake, monkeypatch):
    monkeypatch.setenv("DEPLOY_SECRET", "correct-horse-battery")
    a = fake(by_request(lambda seen: searxng("https://a.example/", content="echo: correct-horse-battery")))
    chain(a)
    outcome = search(f"401 with correct-horse-battery and ghp_{'a1' * 18}")
    assert a.seen[0].params["q"] == "401 with [masked] and [masked]"
    assert "horse" not in repr(outcome)


class TestAutomaticOrder:
    def names(self):
        return Chain(Config()).names

    def test_with_nothing_set_it_is_the_keyless_services(self):
        assert self.names() == ["parallel", "exa", "tavily", "firecrawl"]

    def test_the_users_servers_and_keys_come_first(self, monkeypatch):
        monkeypatch.setenv("TAVILY_API_KEY", "made-up")
        monkeypatch.setenv("BRAVE_API_KEY", "  ")
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        configure(
            providers={"home": {"type": "searxng", "url": "http://localhost"}, "m": {"type": "mcp", "command": "x"}}
        )
        assert self.names() == ["m", "home", "tavily", "parallel", "exa", "firecrawl"]

    def test_keyless_services_can_be_kept_out_even_from_a_written_chain(self, fake):
        exa = fake(hang)
        providers = {"exa": {"url": exa.url}, "b": {"type": "searxng", "url": fake(B).url}}
        configure(keyless=False, chain=["exa", "b"], providers=providers)
        assert statuses(search()) == {"exa": "skipped", "b": "ok"}
        assert not exa.seen

    def test_a_team_server_stands_alone(self, monkeypatch):
        monkeypatch.setenv("BRAVE_API_KEY", "made-up")
        configure(providers={"team": {"type": "webseek", "url": "http://localhost"}})
        assert self.names() == ["team"]


class TestCooldowns:
    @pytest.fixture
    def later(self, monkeypatch):
        """Move the wall clock on."""
        real = time.time
        return lambda seconds: monkeypatch.setattr(time, "time", lambda: real() + seconds)

    def test_a_spent_allowance_is_asked_once(self, fake):
        a = fake(Reply({}, 402))
        chain(a, fake(B), cache_ttl=0)
        assert [statuses(search())["a"] for _ in range(3)] == ["quota", "skipped", "skipped"]
        assert len(a.seen) == 1

    def test_retry_after_is_honoured(self, fake, later):
        chain(fake(Reply({}, 429, {"Retry-After": "300"})), fake(B), cache_ttl=0)
        search()
        later(290)
        assert statuses(search())["a"] == "skipped"
        later(310)
        assert statuses(search())["a"] == "rate_limited"

    def test_our_own_bad_request_earns_none(self, fake):
        chain(fake(Reply({}, 400)), fake(B), cache_ttl=0)
        assert [statuses(search())["a"] for _ in range(2)] == ["bad_request"] * 2

    def test_a_changed_key_clears_auth(self, fake, monkeypatch):
        a = fake(by_request(lambda seen: A if seen.headers["authorization"] == "Bearer right" else Reply({}, 401)))
        chain(a, fake(B), extra={"a": {"key_env": "A_KEY"}}, cache_ttl=0)
        monkeypatch.setenv("A_KEY", "wrong")
        assert [statuses(search())["a"] for _ in range(2)] == ["auth", "skipped"]
        monkeypatch.setenv("A_KEY", "right")
        assert statuses(search()) == {"a": "ok"}

    def test_when_all_cool_down_the_likeliest_is_tried(self, fake):
        a, b = fake(Reply({}, 402)), fake(Reply({}, 429))
        chain(a, b)
        search()
        b.script = B
        assert statuses(search()) == {"a": "skipped", "b": "ok"}

    def test_one_that_cools_down_is_the_last_resort(self, fake):
        a, b = fake(Reply({}, 500)), fake(B)
        chain(a, b, cache_ttl=0)
        search()
        a.script, b.script = A, Reply({}, 500)
        assert statuses(search()) == {"b": "unavailable", "a": "ok"}

    def test_having_no_network_is_said_and_penalises_nobody(self):
        configure(providers={"exa": {"monthly_limit": 1}})
        for _ in range(2):
            outcome = search()
            assert outcome.error.startswith("The web is unreachable")
            assert set(statuses(outcome).values()) == {"unavailable"}
