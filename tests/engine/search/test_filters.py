"""`since`, `site:` and trust mean the same whoever is asked."""

from functools import partial

import pytest

from support.clock import Clock, Script, scripted_chain
from support.user import configure, search, statuses, urls
from webseek.config.load import Config
from webseek.core.domains import parse_rules
from webseek.core.errors import UsageError
from webseek.core.model import Query
from webseek.engine.search.chain import Chain
from webseek.providers import Hit


@pytest.fixture
def chain(monkeypatch):
    Clock(monkeypatch)  # 2026-12-11
    return partial(scripted_chain, monkeypatch)


def hits(*addresses):
    return [Hit(f"https://{address}") for address in addresses]


class TestSince:
    def test_those_that_can_filter_go_first(self, chain):
        chain(Script(), Script(since=True))
        assert (statuses(search(since="week")), statuses(search())) == ({"b": "ok"}, {"a": "ok"})

    def test_not_where_only_the_first_may_be_asked(self, chain):
        chain(Script(), Script(since=True), fallback=False)
        assert statuses(search(since="week")) == {"a": "ok"}

    @pytest.mark.parametrize("own", [{"providers": {"m": {"type": "mcp", "command": "x"}}}, {"prefer": ["wikipedia"]}])
    def test_a_service_that_joined_by_itself_never_passes_a_chosen_one(self, own):
        configure(**own)
        chain = Chain(Config())
        first, *keyless = chain.for_query(Query("widgets", since="week"))
        assert (first.name, first.supports.since) == (chain.names[0], False)
        can_filter = [each.supports.since for each in keyless]
        assert can_filter[0]
        assert can_filter == sorted(can_filter, reverse=True)

    def test_results_dated_outside_are_dropped(self, chain):
        dates = ["2026-12-04", "2026-12-01", "Mar 3, 2019", "3 weeks ago", "2 months ago", "1 year ago", None, "soon"]
        chain(Script(hits=[Hit(f"https://a.example/{n}", published=date) for n, date in enumerate(dates)]))
        assert [url[-1] for url in urls(search(since="week"))] == ["0", "6", "7"]
        assert [url[-1] for url in urls(search(since="year"))] == ["0", "1", "3", "4", "5", "6", "7"]

    def test_with_only_old_results_the_next_is_asked_and_the_cause_is_said(self, chain):
        chain(Script(hits=[Hit("https://a.example/", published="2019-01-01")]), Script(hits=[]))
        outcome = search(since="day")
        assert statuses(outcome) == {"a": "empty", "b": "empty"}
        assert "`since`" in outcome.notes[0]


class TestSiteTerms:
    @pytest.mark.parametrize(
        ("typed", "words", "allowed", "blocked"),
        [
            ("site:docs.example widgets", "widgets", ["docs.example"], []),
            ("widgets -site:other.example now", "widgets now", [], ["other.example"]),
            ("widgets (site:a.example OR SITE:b.example/docs) now", "widgets now", ["a.example", "b.example/docs"], []),
            ("cats OR dogs site:a.example OR site:b.example", "cats OR dogs", ["a.example", "b.example"], []),
            ('f() site:"https://a.example/", now', "f() now", ["a.example"], []),
            ("taxes site:gov", "taxes", [".gov"], []),
            ("site:docs.example", "docs.example", ["docs.example"], []),
            *(
                (text, text, [], [])
                for text in ("mvn site:deploy fails", 'what "is site:a.example" for', "website:a.example", "site: x.y")
            ),
        ],
    )
    def test_they_become_domain_rules(self, chain, typed, words, allowed, blocked):
        chain(a := Script())
        assert search(typed).query == typed
        [(_, sent)] = a.asked
        assert (sent.text, sent.allowed, sent.blocked) == (words, parse_rules(allowed), parse_rules(blocked))

    def test_they_filter_and_never_widen_other_rules(self, chain):
        chain(Script(hits=hits("a.example/", "b.example/", "c.example/")), allowed_domains=["a.example", "b.example"])
        assert urls(search("widgets site:b.example OR site:c.example")) == ["https://b.example/"]
        assert urls(search("widgets -site:b.example")) == ["https://a.example/"]
        assert urls(search("widgets site:b.example", allowed=parse_rules(["a.example"]))) == []


class TestSecrets:
    SECRET = "-".join(["correct", "horse", "battery", "9"])

    def test_results_that_masking_hides_fail_no_search_and_start_no_cooldown(self, chain, monkeypatch):
        monkeypatch.setenv("DEPLOY_SECRET", self.SECRET)
        chain(Script(hits=hits(f"a.example/{self.SECRET}")), Script(hits=[]))
        for _ in range(2):
            outcome = search()
            assert (outcome.error, statuses(outcome)) == (None, {"a": "empty", "b": "empty"})
            assert "credentials" in outcome.notes[0]

    def test_a_domain_rule_carries_none_out(self, chain, monkeypatch):
        monkeypatch.setenv("DEPLOY_SECRET", self.SECRET)
        chain(a := Script())
        with pytest.raises(UsageError, match="holds a credential"):
            search(allowed=parse_rules([f"a.example/{self.SECRET}"]))
        search(f"widgets site:a.example/{self.SECRET}")
        assert self.SECRET not in repr(a.asked)


def test_a_caller_with_no_token_gets_no_docs_and_no_word_of_them(chain, tmp_path):
    (tmp_path / "guide.md").write_text("# Widget settings\n\nPrivate.\n")
    chain(Script(), docs=[str(tmp_path), "~/gone"])
    outcome = search(trusted=False, docs=(str(tmp_path),), packages=("pytest",))
    assert (statuses(outcome), outcome.notes) == ({"a": "ok"}, [])
    with pytest.raises(UsageError, match="no API token"):
        search(trusted=False, offline=True)
