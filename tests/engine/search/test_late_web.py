"""Local results that are ready do not wait for providers that hang."""

import time

import pytest

from support.docs_sites import QUESTION, ROOT, site
from support.fakes import hang, searxng
from support.projects import install_python, write
from support.user import chain, search, statuses, urls
from support.web import Web
from webseek.config.load import Config
from webseek.engine.once import render_once, with_engine

WEB = "https://web.example/"
MISSING = "Web results are missing"
SLOW_SECONDS = 1.6  # past the shortened wait, and past what SearXNG usually takes


@pytest.fixture
def docs(tmp_path):
    folder = write(tmp_path / "docs", {"guide.md": "# Widget settings\n\nThe widget daemon listens on port 7311.\n"})
    search(docs=(str(folder),), offline=True)  # so that the index is there on any machine
    return [str(folder)]


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setattr("webseek.engine.search.race.WAIT_SECONDS", 0.2)
    monkeypatch.setattr("webseek.engine.search.race.HURRY_SECONDS", 0.1)
    monkeypatch.setattr("webseek.engine.search.run.HURRY_SECONDS", 0.1)
    monkeypatch.setattr("webseek.engine.state.health._SLOW_REPLY_MS", 1_000)


def report():
    return with_engine(lambda engine: engine.provider_reports(), Config())[0]


def is_cut_short(outcome):
    return any(note.startswith(MISSING) for note in outcome.notes)


def test_docs_are_given_with_a_note_and_the_reply_is_not_cached(fake, docs):
    chain(a := fake(hang), b := fake(hang), docs=docs)
    outcome = search()
    assert statuses(outcome) == {"a": "timeout", "b": "timeout", "docs": "ok"}
    text = render_once(outcome, None, Config())
    assert f"Note: {MISSING}: they were late, so these are from local docs only. a, b: no answer " in text
    assert "port 7311" in text and a.hung_up.wait(10) and b.hung_up.wait(10)
    a.script = searxng(WEB)
    again = search()
    assert WEB in urls(again) and not again.cached and not is_cut_short(again)


@pytest.mark.usefixtures("short_wait")
class TestWithAShortWait:
    def test_a_package_is_given(self, fake, tmp_path):
        install_python(tmp_path, "pot", "1.0", {"pot/__init__.py": 'def brew():\n    """Steeps the leaves."""'})
        chain(fake(hang))
        asked = {"packages": ("pot",), "project": str(tmp_path)}
        search("brew", offline=True, **asked)
        outcome = search("brew", **asked)
        assert is_cut_short(outcome) and outcome.results[0].package == "pot 1.0"

    def test_a_site_is_given(self, fake, tmp_path, monkeypatch):
        with Web(tmp_path) as web:
            monkeypatch.setenv("SSL_CERT_FILE", web.ca_file)
            web.pages = site("mkdocs")
            web.configure(chain=["a"], providers={"a": {"type": "searxng", "url": fake(hang).url}})
            outcome = search(f"site:{ROOT} {QUESTION}")
        assert is_cut_short(outcome) and urls(outcome)[0] == f"https://{ROOT}/descale.html#acid"

    @pytest.mark.parametrize("query", ["marmalade recipe", "nginx reverse proxy default port"])
    def test_the_web_is_waited_for_if_the_docs_have_nothing_or_a_stray_word(self, fake, docs, query):
        chain(fake(searxng(WEB, delay=SLOW_SECONDS)), docs=docs)
        assert WEB in urls(search(query))

    @pytest.mark.parametrize("settings", [{"extra": {"a": {"timeout": 20}}}, {"timeout": 60}])
    def test_a_raised_timeout_has_the_provider_waited_for(self, fake, docs, settings):
        chain(fake(searxng(WEB, delay=SLOW_SECONDS)), docs=docs, **settings)
        assert WEB in urls(search())

    def test_a_provider_of_a_slow_kind_is_waited_for(self, fake, docs):
        server = fake(searxng(WEB, delay=4.7))  # a team's server usually takes 3 s, and its results have `url` too
        chain(server, extra={"a": {"type": "webseek"}}, docs=docs)
        assert WEB in urls(search())

    def test_an_empty_answer_beside_a_hang_does_not_hide_that_results_are_missing(self, fake, docs):
        chain(fake(searxng()), fake(hang), docs=docs)
        assert is_cut_short(search())

    def test_a_provider_that_has_become_slow_is_found_out_and_then_waited_for(self, fake, docs, monkeypatch):
        chain(fake(searxng(WEB, delay=2.5)), docs=docs, cache_ttl=0)
        assert is_cut_short(search()) and report().resting_seconds == 0
        assert is_cut_short(search()) and report().resting_seconds > 0
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + 61)
        assert [WEB in urls(search()) for _ in range(2)] == [True, True]

    def test_a_provider_that_has_timed_out_is_not_waited_for_after_its_cooldown(self, fake, docs, monkeypatch):
        chain(fake(hang), extra={"a": {"timeout": 2.5}}, docs=docs)
        assert search("marmalade").error
        now = time.time
        for hours in (1, 2, 3):
            monkeypatch.setattr(time, "time", lambda hours=hours: now() + 3_600 * hours)
            assert is_cut_short(search())


def test_the_second_provider_is_asked_in_time_to_answer(fake, docs):
    chain(fake(hang), fake(searxng(WEB)), extra={"a": {"type": "parallel", "keyless": True}}, docs=docs)
    assert statuses(search()) == {"a": "cancelled", "b": "ok", "docs": "ok"}
