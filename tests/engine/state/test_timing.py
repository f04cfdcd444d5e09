"""Every figure that the docs give for hedges, cooldowns and pacing, on a clock that the tests drive."""

import asyncio
from contextlib import suppress
from functools import partial
from itertools import pairwise

import pytest

from support.clock import NEVER, Clock, Script, scripted_chain
from support.user import search, statuses, webseek_home
from webseek.config.load import Config
from webseek.core.model import Caller, Query
from webseek.engine.once import with_engine
from webseek.engine.source_call import metered
from webseek.engine.state.pacing import Skipped
from webseek.providers import Failure
from webseek.store import StoreError

MINUTE, HOUR = 60, 3_600


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def chain(monkeypatch):
    return partial(scripted_chain, monkeypatch)


def in_one_process(work):
    return with_engine(work, Config())


def report():
    return in_one_process(lambda engine: engine.provider_reports())[0]


def second_starts(**fields):
    return search(**fields).attempts[1].start_ms / 1000


def together(*users):
    async def work(engine):
        return await asyncio.gather(*(engine.search(Query("widgets", caller=Caller(user))) for user in users))

    return in_one_process(work)


class TestHedges:
    @pytest.mark.parametrize(
        ("latency", "keyless", "delay"), [(0.1, False, 0.6), (1, False, 2), (4, False, 8), (1, True, 3), (4, True, 10)]
    )
    def test_the_next_starts_when_one_is_late_and_later_for_a_keyless_one(self, chain, latency, keyless, delay):
        chain(Script(NEVER, latency=latency, keyless=keyless), Script())
        assert second_starts() == pytest.approx(delay)

    def test_what_is_usual_is_learned(self, chain):
        chain(a := Script(6), Script())
        for _ in range(30):
            search(providers=("a",))
        a.seconds = NEVER
        assert second_starts() == pytest.approx(1.5 * 6, abs=0.01)

    @pytest.mark.parametrize("script", [Script(failure=Failure("unavailable")), Script(hits=[])])
    def test_a_failure_or_nothing_is_followed_at_once(self, chain, script):
        chain(script, Script())
        assert second_starts() == pytest.approx(0.1)

    def test_a_hedged_provider_can_still_win(self, chain):
        chain(Script(3), Script(NEVER))
        assert statuses(search()) == {"a": "ok", "b": "cancelled"}

    def test_a_short_deadline_still_reaches_every_provider(self, chain):
        chain(Script(NEVER), Script(NEVER), Script())
        assert statuses(search(timeout=2.4))["c"] == "ok"

    def test_one_that_is_usually_instant_is_still_left_time_to_answer(self, chain):
        chain(Script(NEVER), Script(0.7, latency=0.01))
        assert statuses(search(timeout=1.6))["b"] == "ok"

    def test_the_deadline_ends_the_search(self, chain, clock):
        chain(Script(NEVER))
        assert "no answer within the search's 7 s" in search(timeout=7).error
        assert clock.now == pytest.approx(7)

    @pytest.mark.parametrize(
        ("table", "setting"), [({}, "the whole search's `timeout`"), ({"timeout": 5}, "`providers.a.timeout`")]
    )
    def test_the_fix_names_the_timeout_that_ran_out(self, chain, table, setting):
        chain(Script(NEVER, table=table), timeout=7)
        search()
        assert setting in report().fix

    def test_a_providers_own_timeout_moves_the_chain_on(self, chain):
        chain(Script(NEVER, table={"timeout": 0.5}), Script())
        assert statuses(search()) == {"a": "timeout", "b": "ok"}

    def test_a_merge_does_not_wait_for_a_provider_that_hangs(self, chain, clock):
        chain(Script(NEVER), Script())
        assert statuses(search(merge=True)) == {"a": "cancelled", "b": "ok"}
        assert clock.now == pytest.approx(2)

    def test_one_that_loses_twice_cools_down_and_then_gets_a_fair_try(self, chain, clock):
        chain(a := Script(NEVER), Script())
        assert [statuses(search())["a"] for _ in range(3)] == ["cancelled", "cancelled", "skipped"]
        a.seconds = 3  # past its first hedge
        clock.now += MINUTE
        assert [statuses(search()) for _ in range(2)] == [{"a": "ok"}] * 2

    def test_a_callers_short_deadline_is_not_held_against_a_provider(self, chain):
        chain(Script(1))
        for _ in range(3):
            search(timeout=0.1)
        assert report().resting_seconds == 0


class TestCooldowns:
    @pytest.mark.parametrize(
        ("failure", "seconds"),
        [
            *((Failure(kind), 6 * HOUR) for kind in ("auth", "quota")),
            (Failure("blocked"), 15 * MINUTE),
            *((Failure(kind), MINUTE) for kind in ("timeout", "bad_reply", "no_search")),
            *((Failure(kind), 30) for kind in ("rate_limited", "unavailable")),
            (Failure("bad_request"), 0),
            (Failure("blocked", cooldown=False), 0),
            (Failure("unavailable", offline=True), 0),
            (Failure("rate_limited", retry_after=300), 300),
            (Failure("quota", retry_after=100 * HOUR), 24 * HOUR),
        ],
    )
    def test_the_first(self, chain, failure, seconds):
        chain(Script(failure=failure))
        search()
        assert report().resting_seconds == seconds

    @pytest.mark.parametrize(
        ("kind", "expected"),
        [("unavailable", [30, 60, 120, 240, 480, 480]), ("quota", [hours * HOUR for hours in (6, 12, 24, 24)])],
    )
    def test_it_doubles_up_to_16_times_and_a_day_until_an_answer(self, chain, clock, kind, expected):
        chain(a := Script(failure=Failure(kind)))

        def cooldown():
            search()
            clock.now += (seconds := report().resting_seconds) + 1
            return seconds

        assert [cooldown() for _ in expected] == expected
        a.failure = None
        assert cooldown() == 0
        a.failure = Failure(kind)
        assert cooldown() == expected[0]

    def test_failures_side_by_side_count_once(self, chain):
        chain(Script(failure=Failure("unavailable")))
        together("", "", "")
        assert report().resting_seconds == 30

    @pytest.mark.parametrize(("other", "times"), [({"failure": Failure("unavailable")}, 2), ({"hits": []}, 1)])
    def test_it_is_a_last_resort_only_if_nobody_answered(self, chain, other, times):
        chain(a := Script(failure=Failure("unavailable")), Script(**other))
        search(providers=("a",))
        search()
        assert len(a.asked) == times

    def test_one_that_has_refused_is_no_last_resort(self, chain):
        chain(a := Script(failure=Failure("quota")), b := Script())
        search()
        b.failure = Failure("unavailable")
        assert search().error
        assert len(a.asked) == 1

    @pytest.mark.parametrize("kind", ["unavailable", "no_search", "bad_reply", "timeout"])
    def test_what_one_tokens_queries_may_have_caused_binds_that_token_until_another_sees_it(self, chain, kind):
        chain(Script(failure=Failure(kind)), Script())
        found = [statuses(search(user=user))["a"] for user in ("ann", "ann", "bob", "cy")]
        assert found == [kind, "skipped", kind, "skipped"]

    @pytest.mark.parametrize("failure", [Failure("quota"), Failure("unavailable", sent=False)])
    def test_what_no_query_can_cause_binds_every_token(self, chain, failure):
        chain(Script(failure=failure), Script())
        assert [statuses(search(user=user))["a"] for user in ("ann", "bob")] == [failure.kind, "skipped"]

    def test_one_set_under_a_clock_far_ahead_does_not_last(self, chain, clock):
        chain(Script(failure=Failure("quota")))
        search()
        clock.now -= 40 * 24 * HOUR
        assert report().resting_seconds == 0


class TestPacing:
    def test_with_nobody_behind_searches_wait_for_their_slots(self, chain):
        chain(a := Script(table={"rate": 0.5}))
        assert all(outcome.results for outcome in together(*[""] * 4))
        assert [later - earlier for (earlier, _), (later, _) in pairwise(a.asked)] == pytest.approx([2.2] * 3, abs=0.01)

    @pytest.mark.parametrize(("rate", "status"), [(1, "ok"), (0.8, "skipped")])
    def test_a_wait_of_over_a_turn_goes_to_the_next_provider(self, chain, rate, status):
        chain(Script(0, table={"rate": rate}), Script())
        assert [statuses(search())["a"] for _ in range(2)] == ["ok", status]

    def test_a_search_comes_back_for_its_slot_when_the_rest_fail(self, chain):
        chain(Script(table={"rate": 0.1}), Script(failure=Failure("unavailable")))
        assert [statuses(search())["a"] for _ in range(2)] == ["ok", "ok"]

    def test_tokens_take_turns(self, chain):
        chain(a := Script(table={"rate": 1}))
        together(*["ann"] * 40, "bob", "bob", "cy")
        assert sorted(query.caller.user for _, query in a.asked[:7]) == [*["ann"] * 4, "bob", "bob", "cy"]

    def test_a_rate_holds_across_the_loss_of_the_store(self, chain):
        chain(a := Script(table={"rate": 1}))
        search()
        (webseek_home() / "state.db").write_bytes(b"not a database" * 500)
        search()
        assert a.asked[1][0] - a.asked[0][0] >= 1


class TestCounts:
    def test_a_cancelled_request_counts_and_one_that_never_left_does_not(self, chain):
        chain(a := Script(NEVER), Script())
        search()
        a.seconds, a.failure = 0, Failure("unavailable", sent=False)
        search()
        assert (report().used, report().days) == (1, {"2026-12-11": 1})

    @pytest.mark.parametrize("days", [-40, 40])
    def test_a_call_under_a_wrong_clock_leaves_the_months_count(self, chain, clock, days):
        chain(Script(table={"monthly_limit": 2}), Script())
        together("ann", "ann")
        clock.now += days * 24 * HOUR
        assert statuses(search(user="ann"))["a"] == ("skipped" if days < 0 else "ok")
        clock.now -= days * 24 * HOUR
        assert (report().used, statuses(search())["a"]) == (2, "skipped")
        assert in_one_process(lambda engine: engine.user_usage(["ann"]))["ann"].used == 2

    def test_health_and_usage_belong_to_the_key(self, chain, monkeypatch):
        chain(a := Script(table={"key_env": "A_KEY", "monthly_limit": 1}), Script())

        def with_key(key, failure=None):
            monkeypatch.setenv("A_KEY", key)
            a.failure = failure
            return search().attempts[0]

        assert [with_key("one", Failure("auth")).status, with_key("two").status, with_key("").status] == [
            *("auth", "ok", "ok")
        ]
        assert "key was refused" in with_key("one").detail
        assert "monthly_limit of 1" in with_key("two").detail

    def test_a_store_that_fails_is_left_alone_for_5_seconds(self, chain, clock):
        def fail(_):
            raise StoreError("broken")

        async def work(engine):
            with suppress(StoreError):
                await engine.state.call(fail)
            faults = []
            for pause in (4.9, 0.2):
                await asyncio.sleep(pause)
                faults.append(engine.state.fault)
            return faults

        assert in_one_process(work) == ["broken", ""]


class TestReaders:
    def read(self, failure=None):
        async def work(engine):
            async with metered(engine.chain.get("a"), engine.resources):
                if failure:
                    raise failure

        in_one_process(work)

    def test_they_share_the_providers_limit(self, chain):
        chain(Script(table={"monthly_limit": 2}))
        search()
        self.read()
        with pytest.raises(Skipped, match="monthly_limit of 2"):
            self.read()

    def test_a_refusal_stops_both_and_one_bad_page_neither(self, chain):
        chain(Script(), Script())
        for kind, then in (("unavailable", "ok"), ("quota", "skipped")):
            with pytest.raises(Failure):
                self.read(Failure(kind))
            assert statuses(search())["a"] == then
        with pytest.raises(Skipped, match="allowance is used up"):
            self.read()
