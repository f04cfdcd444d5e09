"""Local docs never hold back, cancel or fail a search of the web."""

import threading

import pytest

import webseek
from support.fakes import searxng, unused_url
from support.user import chain, search, statuses, webseek_home
from webseek.reading.docs.indexing import Indexing

WEB = "https://web.example/"


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "guide.md").write_text("# Widget settings\n\nThe widget daemon listens on port 7311.\n")
    return [str(tmp_path)]


@pytest.fixture
def slow_index(monkeypatch):
    """Indexing does not begin until this event is set."""
    go, run = threading.Event(), Indexing.run
    monkeypatch.setattr(Indexing, "run", lambda self: (go.wait(60), run(self)))
    yield go
    go.set()


def test_a_slow_provider_behind_a_failed_one_still_answers(fake, docs):
    chain(unused_url(), fake(searxng(WEB, delay=4.2)), docs=docs)
    assert statuses(search()) == {"a": "unavailable", "b": "ok", "docs": "ok"}


def test_the_web_does_not_wait_for_a_first_index_and_one_indexing_goes_on(fake, docs, slow_index):
    chain(fake(searxng(WEB)), docs=docs)
    with webseek.Client() as client:
        for _ in range(2):
            outcome = client.search("widget daemon")
            assert statuses(outcome)["docs"] == "timeout"
            assert [result.url for result in outcome.results] == [WEB]
            assert "being indexed" in outcome.notes[0]
        [indexing] = [thread for thread in threading.enumerate() if isinstance(thread, Indexing)]
        slow_index.set()
        indexing.join()
        assert statuses(client.search("widget daemon")) == {"docs": "ok"}  # the web's part is cached


def test_without_the_web_the_index_is_waited_for(docs, slow_index):
    chain(unused_url(), docs=docs)
    threading.Timer(2, slow_index.set).start()
    assert statuses(search()) == {"a": "unavailable", "docs": "ok"}


def test_an_index_that_cannot_be_kept_fails_no_search(fake, docs):
    chain(fake(searxng(WEB)), docs=docs)
    (webseek_home() / "docs").write_text("a file is in the way")
    assert WEB in [result.url for result in search().results]


def test_this_machines_secrets_are_masked_in_them(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", secret := "-".join(["correct", "horse", "battery", "9"]))
    (tmp_path / "guide.md").write_text(f"# Widget settings {secret}\n\nLog the widget in with {secret}.\n")
    outcome = search(docs=(str(tmp_path),), offline=True)
    assert "[masked]" in outcome.results[0].snippet
    assert secret not in repr(outcome)
