"""Local docs never hold back, cancel or fail a search of the web."""

import threading
from contextlib import ExitStack

import pytest

import webseek
from support.fakes import searxng, unused_url
from support.projects import write
from support.user import chain, cli_json, search, statuses, webseek_home
from webseek.config.load import Config
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.corpora.folder import Folder
from webseek.corpora.storage import user_storage

WEB = "https://web.example/"


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "guide.md").write_text("# Widget settings\n\nThe widget daemon listens on port 7311.\n")
    return [str(tmp_path)]


@pytest.fixture
def slow_index(docs, tmp_path):
    """Holds the index's lock, as a running job does, until it is closed."""
    with ExitStack() as stack:
        stack.enter_context(user_storage(Config()).writable().files(Folder(tmp_path).key).locked())
        yield stack


def test_a_slow_provider_behind_a_failed_one_still_answers(fake, docs):
    chain(unused_url(), fake(searxng(WEB, delay=4.2)), extra={"b": {"timeout": 20}}, docs=docs)
    assert statuses(search()) == {"a": "unavailable", "b": "ok", "docs": "ok"}


def test_the_web_does_not_wait_for_a_first_index(fake, docs, slow_index):
    chain(fake(searxng(WEB)), docs=docs)
    with webseek.Client() as client:
        for _ in range(2):
            outcome = client.search("widget daemon")
            assert statuses(outcome)["docs"] == "timeout"
            assert [result.url for result in outcome.results] == [WEB]
            assert "being indexed" in outcome.notes[0]
        slow_index.close()
        assert statuses(client.search("widget daemon")) == {"docs": "ok"}  # the web's part is cached


def test_without_the_web_the_index_is_waited_for(docs, slow_index):
    chain(unused_url(), docs=docs)
    threading.Timer(2, slow_index.close).start()
    assert statuses(search()) == {"a": "unavailable", "docs": "ok"}


def test_offline_an_unfinished_index_is_explained_once(docs, slow_index):
    error = search(docs=tuple(docs), offline=True, timeout=1).error
    assert error.count("Nothing was found.") == 1 and error.count("Try again") + error.count("Search again") == 1
    assert "doctor" not in error


def test_an_index_that_cannot_be_kept_fails_no_search(fake, docs):
    chain(fake(searxng(WEB)), docs=docs)
    (webseek_home() / "indexes").write_text("a file is in the way")
    assert WEB in [result.url for result in search().results]


def test_this_machines_secrets_are_masked_in_them(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", secret := "-".join(["correct", "horse", "battery", "9"]))
    (tmp_path / "guide.md").write_text(f"# Widget settings {secret}\n\nLog the widget in with {secret}.\n")
    outcome = search(docs=(str(tmp_path),), offline=True)
    assert "[masked]" in outcome.results[0].snippet
    assert secret not in repr(outcome)


class TestAKeyInAFile:
    KEY = "_".join(["zq7marble", "falcon9x", "k2"])

    @pytest.fixture(autouse=True)
    def files(self, tmp_path):
        link = f'<a href="https://a.example/?k={self.KEY}">this</a>'
        (tmp_path / "a.html").write_text(f"<title>{self.KEY}</title><p>Log the widget in with {self.KEY} or {link}.")
        (tmp_path / "b.md").write_text(f"# Widgets\n\n## Widget key {self.KEY}\n\nIt is `{self.KEY}`.\n")
        (tmp_path / "c.txt").write_text(f"widget = {self.KEY}\n")
        self.folder = tmp_path

    def is_stored_after_a_search(self):
        outcome = search("widget", docs=(str(self.folder),), offline=True)
        assert len(outcome.results) >= 3
        assert not any("indexed" in note for note in outcome.notes)
        return any(b"zq7marble" in file.read_bytes() for file in (webseek_home() / "indexes").glob("*.sqlite*"))

    def test_it_never_reaches_the_index(self, monkeypatch):
        monkeypatch.setenv("DEPLOY_TOKEN", self.KEY)
        assert not self.is_stored_after_a_search()

    def test_it_is_erased_once_it_is_known_and_after_a_process_that_lacks_it(self, monkeypatch):
        for number in range(2):
            (self.folder / "c.txt").write_text(f"widget {number} = {self.KEY}\n")
            assert self.is_stored_after_a_search()
            with monkeypatch.context() as patch:
                patch.setenv("DEPLOY_TOKEN", self.KEY)
                assert not self.is_stored_after_a_search()

    def test_it_is_erased_also_if_the_file_no_longer_has_it(self, monkeypatch):
        assert self.is_stored_after_a_search()
        for file in self.folder.iterdir():
            file.write_text("The widget needs a key.")
        search("widget", docs=(str(self.folder),), offline=True)
        monkeypatch.setenv("DEPLOY_TOKEN", self.KEY)
        assert not self.is_stored_after_a_search()


def test_a_document_that_was_left_out_is_named(tmp_path):
    files = {"big.txt": "marmalade".ljust(MAX_PAGE_BYTES + 1), "torn.pdf": "%PDF-1.4 marmalade", "empty.md": ""}
    write(tmp_path, files | {"tea.md": "Tea is hot."})
    outcome = cli_json("search", "marmalade", "--docs", tmp_path, "--offline")
    assert outcome["results"] == []
    assert outcome["notes"][-1].endswith('were not searched whole: "big.txt", "torn.pdf".')
