"""What `providers`, `usage`, `doctor` and the dashboard are told of each provider, on a clock that the tests drive."""

from functools import partial

import pytest

from support.clock import NEVER, Clock, Script, scripted_chain
from support.fakes import searxng
from support.user import cli_json, configure, search
from webseek.config.load import Config
from webseek.core.domains import parse_rules
from webseek.engine.once import with_engine
from webseek.engine.status.reports import summary as summarize
from webseek.providers import Failure


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def chain(monkeypatch):
    return partial(scripted_chain, monkeypatch)


def reports():
    return with_engine(lambda engine: engine.provider_reports(), Config())


def summary():
    return summarize(Config(), reports())


def test_one_that_hangs_is_not_answering_before_and_after_its_cooldown(chain, clock):
    chain(a := Script(), Script())
    assert [each.state for each in reports()] == ["untried", "untried"]
    search()
    a.seconds = NEVER
    assert [each.hedge for each in search().attempts] == [False, True]
    assert reports()[0].verdict == "not answering"
    search()
    assert reports()[0].state == "resting"
    assert "starts with b" in summary().order
    clock.now += 3_600
    hanging = reports()[0]
    assert (hanging.verdict, hanging.answered, hanging.failed) == ("not answering", 1, 2)
    assert (summary().ready, summary().asked) == (1, 2)
    a.seconds = 0.1
    search()
    assert (reports()[0].state, reports()[0].cause) == ("ready", "")


@pytest.mark.parametrize("options", [{}, {"cooldown": False}, {"offline": True, "sent": False}])
def test_the_last_cause_stays_with_its_fix(chain, clock, options):
    chain(Script(failure=Failure("unavailable", "HTTP 500", **options)))
    search()
    clock.now += 3_600
    (report,) = reports()
    assert (report.state, report.cause) == ("failing", "HTTP 500")
    assert report.fix.startswith("Check")


def test_a_cooldown_that_binds_one_token_does_not_change_the_order_for_the_rest(chain):
    chain(Script(failure=Failure("unavailable", "HTTP 500")), Script())
    search(user="ann")
    assert (reports()[0].state, reports()[0].cause) == ("failing", "HTTP 500 (only the client ann has this cooldown)")
    assert "starts with a" in summary().order
    assert search().attempts[0].status == "unavailable"
    assert "starts with b" in summary().order


def test_nobody_goes_first_while_search_is_off(chain):
    chain(Script(), Script(), enabled=False)
    assert summary().order == "Search is switched off, so nobody is asked."


def test_a_hedge_that_is_cut_short_is_not_blamed(chain):
    chain(Script(3.1), Script(NEVER))
    search()
    assert [(each.state, each.failed) for each in reports()] == [("ready", 0), ("untried", 0)]


def test_one_odd_query_is_no_fault_but_a_run_of_empty_replies_is(chain):
    chain(a := Script())
    for _ in range(3):
        assert search(allowed=parse_rules(["elsewhere.example"])).results == []
    assert reports()[0].state == "ready"
    search()
    a.hits, states = [], []
    for _ in range(3):
        search()
        states.append(reports()[0].state)
    assert states == ["ready", "ready", "empty"]


def test_latency_is_what_was_measured_with_the_wait_for_a_slot_apart(chain):
    chain(Script(0.005, latency=0.7, table={"rate": 0.25}))
    assert (reports()[0].latency_ms, reports()[0].timings_ms) == (700, [])
    search()
    (waited,) = search().attempts
    assert waited.wait_ms > 4_000
    assert waited.ms - waited.wait_ms == pytest.approx(5, abs=1)
    assert reports()[0].latency_ms == 5


def test_the_json_keeps_the_fields_that_programs_read(fake):
    configure(chain=["a"], providers={"a": {"type": "searxng", "url": fake(searxng("https://a.example/")).url}})
    counts = {"name", "month", "used", "monthly_limit", "statuses", "days"}
    identity = {"type", "in_chain", "recipient", "keyless", "paid", "key_env", "key_set"}
    health = {"problem", "resting_seconds", "rest_cause", "latency_ms", "timings_ms", "rate"}
    assert cli_json("usage")["providers"][0].keys() >= counts
    assert cli_json("providers")["providers"][0].keys() >= counts | identity | health
    assert cli_json("doctor")["checks"][0].keys() >= {"section", "subject", "verdict", "message", "ms"}


@pytest.mark.parametrize("latency", [1, 15])
def test_one_that_hangs_until_the_searchs_deadline_is_failing_and_the_advice_names_that_timeout(chain, latency):
    chain(Script(seconds=NEVER, latency=latency), timeout=8)
    search()
    (report,) = reports()
    assert report.state in ("failing", "resting")
    assert "`timeout`" in report.fix and "providers.a.timeout" not in report.fix


def test_a_callers_own_short_deadline_says_nothing_of_the_provider(chain):
    chain(Script(seconds=1))
    search(timeout=0.5)
    assert reports()[0].state == "untried"


@pytest.mark.parametrize(
    "narrowing",
    [
        {"allowed": parse_rules(["a.example"])},
        {"blocked": parse_rules(["a.example"])},
        {"since": "day"},
        {"language": "is"},
        {"text": "widgets site:a.example"},
        {"text": '"these very words" filetype:pdf'},
    ],
)
def test_a_narrowed_search_that_finds_nothing_does_not_count(chain, narrowing):
    chain(Script(hits=[]))
    for _ in range(3):
        search(**narrowing)
    assert reports()[0].state == "ready"


def test_a_failed_search_also_says_that_its_package_was_not_found(chain, tmp_path):
    chain(Script(failure=Failure("unavailable", "HTTP 500")))
    error = search(packages=("nowhere-pkg",), project=str(tmp_path)).error
    assert "HTTP 500" in error and '"nowhere-pkg" was not searched' in error
