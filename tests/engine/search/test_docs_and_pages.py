import pytest

from support.fakes import Reply, by_path, by_request, searxng, trickle
from support.user import chain, configure, search, statuses, urls
from webseek.core.domains import parse_rules
from webseek.core.errors import UsageError
from webseek.core.text import count_tokens

WEB = searxng(*(f"https://web.example/{n}" for n in range(10)))
LOOPBACK = {"allow_hosts": ["127.0.0.1"]}
FILLER = "".join(f"<h2>Part {n}</h2><p>{f'Nothing of note is said in part {n}. ' * 30}</p>" for n in range(30))
PAGE = Reply(f"<title>Guide</title><main>{FILLER}<h2>Ports</h2><p>The widget daemon listens on port 7311.</p></main>")


@pytest.fixture
def docs(tmp_path):
    for n in range(10):
        (tmp_path / f"page{n}.md").write_text(
            f"# Guide {n}\n\n## Widget settings\n\nSetting number {n} is explained.\n"
        )
    return (str(tmp_path),)


def sources(outcome):
    return [result.provider for result in outcome.results]


def test_docs_take_at_most_half_the_slots_when_the_web_answers(fake, docs):
    chain(fake(WEB))
    assert sources(search(docs=docs, count=5)) == ["a", "docs", "a", "docs", "a"]


def test_docs_come_alone_with_a_note_when_the_web_is_unreachable(docs):
    outcome = search(docs=docs)
    assert (outcome.error, set(sources(outcome))) == (None, {"docs"})
    assert outcome.results[0].url.startswith("file://")
    assert outcome.results[0].url.endswith("#widget-settings")
    assert outcome.notes[0].startswith("The web is unreachable")


@pytest.mark.parametrize("how", [{"offline": True}, {"providers": ("docs",)}])
def test_the_web_can_be_skipped(fake, docs, how):
    a = fake(WEB)
    chain(a, docs=list(docs))
    assert statuses(search(**how)) == {"docs": "ok"}
    assert not a.seen


def test_a_call_that_names_its_sites_does_not_get_the_standing_docs(fake, docs):
    chain(fake(WEB), docs=list(docs))
    assert set(sources(search(allowed=parse_rules(["web.example"])))) == {"a"}


def test_a_missing_docs_folder_in_the_settings_is_a_note(fake):
    chain(fake(WEB), docs=["~/gone"])
    assert "is missing" in search().notes[0]
    with pytest.raises(UsageError, match="no local docs"):
        search(offline=True)


def test_read_gives_passages_and_a_page_that_fails_or_is_slow_keeps_its_snippet(fake):
    site = fake(by_path({"/guide": PAGE, "/slow": trickle}))
    pages = [f"{site.url}/{path}" for path in ("slow", "guide", "missing")]
    chain(fake(searxng(*pages, content="Only a snippet.")), read=LOOPBACK)
    outcome = search("which port does the daemon listen on", read=True, timeout=4, tokens=300)
    slow, guide, missing = (result.snippet for result in outcome.results)
    assert (urls(outcome), slow, missing) == (pages, "Only a snippet.", "Only a snippet.")
    assert "port 7311" in guide


PORT = "which port does the daemon listen on"


def test_read_fetches_a_page_whose_provider_gave_excerpts(fake, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "made-up-key")
    hit = {"url": fake(PAGE).url, "title": "Guide", "description": "A guide.", "extra_snippets": ["Of the daemon."]}
    brave = fake(Reply({"type": "search", "web": {"results": [hit]}}))
    configure(chain=["brave"], providers={"brave": {"url": brave.url}}, read=LOOPBACK)
    assert "port 7311" in search(PORT, read=True).results[0].snippet


def test_read_finds_an_answer_at_the_end_of_a_long_last_result(fake):
    long = f"<p>{'Nothing of note is said here. ' * 20}" * 700 + "<p>The widget daemon listens on port 7311."
    pages = {f"/{n}": Reply(f"<main>{FILLER}</main>") for n in range(7)}
    site = fake(by_path(pages | {"/7": Reply(f"<main>{long}</main>")}))
    chain(fake(searxng(*(f"{site.url}/{n}" for n in range(8)))), read=LOOPBACK)
    assert "port 7311" in search(PORT, read=True, count=8).results[7].snippet


def test_pages_that_were_not_read_are_named_and_tried_again(fake):
    replies = [Reply("Busy.", status=500)]
    site = fake(by_request(lambda _: replies[-1]))
    chain(fake(searxng(f"{site.url}/guide")), read=LOOPBACK)
    (note,) = search(PORT, read=True).notes
    assert note.startswith("No page was read")
    assert "/guide (unavailable)" in note
    replies.append(PAGE)
    again = search(PORT, read=True)
    assert not again.notes
    assert "port 7311" in again.results[0].snippet


def test_a_refused_folder_is_a_note_beside_the_web_and_an_error_alone(fake, docs, monkeypatch):
    monkeypatch.setattr("webseek.corpora.folder._MAX_ENTRIES", 3)
    chain(fake(WEB))
    assert "Name a smaller folder" in search(docs=docs).notes[0]
    with pytest.raises(UsageError, match="Name a smaller folder"):
        search(docs=docs, offline=True)


def test_results_are_not_trusted_as_the_users_own_endpoints_are(fake):
    site = fake(PAGE)
    chain(fake(searxng(site.url)))
    assert search(read=True).results
    assert not site.seen


def test_text_that_a_provider_returns_is_selected_from_without_fetching(fake):
    site = fake(PAGE)
    text = "Nothing of note is said here.\n\n" * 600 + "The widget daemon listens on port 7311."
    chain(fake(searxng(site.url, content=text)), read=LOOPBACK)
    assert "port 7311" in search("which port does the daemon listen on").results[0].snippet
    assert not site.seen


def test_huge_results_come_within_the_budget_and_max_tokens_caps_it(fake):
    results = [{"url": f"https://web.example/{n}", "content": f"Widget fact {n}. " * 1500} for n in range(10)]
    a = fake(Reply({"results": results}))
    configure(chain=["a"], providers={"a": {"type": "searxng", "url": a.url}}, max_tokens=400)
    assert sum(count_tokens(each.snippet) for each in search(tokens=50_000).results) <= 400
