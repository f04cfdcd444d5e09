"""`site:github.com/OWNER/REPO`, and a question put to a repository's front page."""

import gzip

import pytest

import webseek
from support import repositories, sites
from support.fakes import Reply
from support.repositories import ARCHIVE, FILES
from support.sites import HOME, RAW, REST
from support.user import search, urls
from support.web import Web, text
from webseek.core.errors import ReadError
from webseek.core.policy import DOCS_ONLY, FetchPolicy, FetchRule
from webseek.corpora.repository import files
from webseek.corpora.repository.files import MAX_REPOSITORY_FILE_BYTES, Repository, unpack

BLOB = f"https://{HOME}/blob"
QUESTION = f"which port does the daemon listen on site:{HOME}"
MANY = FILES | {f"docs/a{number}.md": f"# Filler\n\nNothing {number}." for number in range(20)}


@pytest.fixture
def web(tmp_path, monkeypatch):
    with Web(tmp_path) as web:
        monkeypatch.setenv("SSL_CERT_FILE", web.ca_file)
        web.configure(keyless=False, cache_ttl=600)
        yield web


def test_a_small_repository_costs_one_request_and_no_quota(web):
    web.pages |= repositories.small()
    outcome = search(QUESTION)
    assert urls(outcome) == [f"{BLOB}/HEAD/docs/networking.md#listening-port"]
    assert "7311" in outcome.results[0].snippet and not outcome.notes
    assert "teapot" in search(f"what changed in 2.0.0 site:{HOME}").results[0].snippet
    assert "ochre" in search(f"default colour site:{HOME}").results[0].snippet
    assert not search(f"hidden remark site:{HOME}").results
    assert [(seen.target, seen.headers.get("authorization")) for seen in web.requests] == [
        ("/acme/widget/tar.gz/HEAD", None)
    ]


def test_a_ref_may_have_a_slash_and_a_path_narrows(web):
    web.pages |= repositories.small(ref="release/2.x")
    found = urls(search(f"widget daemon port site:{HOME}/tree/release/2.x/docs"))
    assert found == [f"{BLOB}/release/2.x/docs/networking.md#listening-port"]


def test_another_ref_of_a_repository_in_docs_is_not_answered_from_its_index(web):
    web.configure(keyless=False, docs=[f"https://{HOME}"])
    web.pages |= repositories.small() | repositories.small({"README.md": "# Old\n\nThe daemon has port 631."}, "v1")
    assert urls(search(f"daemon port site:{HOME}/tree/v1", sites=DOCS_ONLY)) == [f"{BLOB}/v1/README.md#old"]
    with pytest.raises(webseek.WebseekError, match="adds it to `docs`"):
        search("daemon port site:github.com/acme/other", sites=DOCS_ONLY)


def test_of_a_large_repository_a_few_files_are_read_and_the_reply_says_so(web):
    web.pages |= repositories.large(MANY)
    outcome = search(f"networking daemon port site:{HOME}")
    assert "7311" in outcome.results[0].snippet
    assert "Only 6 of the 24 docs files of acme/widget" in outcome.notes[0]
    assert len(web.asked("raw.")) == 6
    assert "7311" in search(QUESTION).results[0].snippet  # by its text, now that it has been read
    assert len(web.asked("api.")) == len(web.asked("codeload.")) == 1


def test_the_start_of_a_large_archive_is_searched_by_its_text(web):
    web.pages |= repositories.large(MANY, first=3)
    outcome = search(QUESTION)
    assert "7311" in outcome.results[0].snippet and "Only 9 of the 24" in outcome.notes[0]
    assert f"{RAW}/HEAD/docs/networking.md" not in web.asked()


def test_without_quota_the_usual_files_are_read_and_the_api_is_left_alone(web):
    web.pages |= repositories.large() | {f"{REST}/git/trees/HEAD": sites.used_up()}
    for word in ("kettle", "install"):
        outcome = search(f"{word} site:{HOME}")
        assert "kettle" in outcome.results[0].snippet and "could not be listed" in outcome.notes[0]
    assert len(web.asked("api.")) == 1


def test_a_429_stops_all_requests(web):
    web.pages |= repositories.large() | {f"{ARCHIVE}/HEAD": Reply("Slow down", 429)}
    assert "fewer requests" in search(QUESTION).error
    assert len(web.requests) == 1


def test_a_missing_repository_is_named_as_such(web):
    assert "no such repository" in search(QUESTION).error


@pytest.mark.parametrize(("settings", "headers"), [({"cache_ttl": 0}, {}), ({}, {"cache-control": "no-store"})])
def test_nothing_is_kept_that_must_not_be(web, settings, headers):
    web.configure(**{"keyless": False, "cache_ttl": 600, **settings})
    web.pages |= repositories.small(**headers)
    assert search(QUESTION).results and search(f"daemon {QUESTION}").results
    assert len(web.requests) == 2


def test_block_rules_hide_files(web):
    web.pages |= repositories.small()
    assert not search(f"{QUESTION} -site:{HOME}/tree/HEAD/docs").results


@pytest.mark.parametrize("caller", [{"sites": DOCS_ONLY}, {"policy": FetchPolicy(lists=((FetchRule("deny"),),))}])
def test_a_caller_without_permission_contacts_nobody(web, caller):
    web.pages |= repositories.small()
    with pytest.raises(webseek.WebseekError):
        if (outcome := search(QUESTION, **caller)).error:
            raise webseek.SearchError(outcome)
    assert not web.requests


def test_a_question_put_to_the_front_page_is_answered_from_the_docs(web):
    web.pages |= repositories.small() | {HOME: sites.folder_page("", "README.md", "docs/")}
    web.pages[f"{RAW}/main/README.md"] = text(FILES["README.md"])
    page = webseek.read(f"https://{HOME}", about="widget daemon listening port")
    assert [each.url for each in page.elsewhere] == [f"{BLOB}/HEAD/docs/networking.md#listening-port"]


class TestArchives:
    def test_links_and_oversized_files_are_not_read(self):
        content = {"docs/a.md": "A", "docs/big.md": "x" * (MAX_REPOSITORY_FILE_BYTES + 1), "node_modules/x/a.md": "B"}
        found = unpack(Repository("acme/widget"), repositories.tarball(content, [("README.md", "docs/a.md")]))
        assert (found.contents, found.too_large) == ({"docs/a.md": b"A"}, ["docs/big.md"])
        assert "Only 0 of its 1 files" in found.gaps(0)[0]

    @pytest.mark.parametrize(
        "body",
        [b"<html>", gzip.compress(b"no tar"), repositories.tarball(FILES)[:-20]],
        ids=["not gzip", "not tar", "cut short"],
    )
    def test_a_damaged_one_is_refused(self, body):
        with pytest.raises(ReadError, match="damaged"):
            unpack(Repository("acme/widget"), body)

    def test_one_that_unpacks_past_the_limit_is_cut(self, monkeypatch):
        monkeypatch.setattr(files, "MAX_UNPACKED_ARCHIVE_BYTES", 4_096)
        found = unpack(Repository("acme/widget"), repositories.tarball(FILES))
        assert not found.is_whole and "README.md" in found.contents and "docs/themes.rst" not in found.contents
