"""The page cache, and `--read`. The fake is the proxy too, which makes `docs.example` a public host."""

import asyncio
import re
import threading
import time

import pytest

from support.fakes import Reply, by_path, by_request, searxng
from support.user import chain, cli, configure, search, with_caller
from webseek.agents.permissions.opencode import UrlRule
from webseek.config.load import Config
from webseek.core.errors import ReadError
from webseek.core.model import Query, ReadRequest
from webseek.core.policy import FetchPolicy, FetchRule
from webseek.engine.engine import Engine
from webseek.engine.once import read_once
from webseek.extract import parsing

URL = "http://docs.example/guide"
LOOPBACK = {"allow_hosts": ["127.0.0.1"]}
QUESTION = "which port does the daemon listen on"
ANSWER = "## Ports\n\nThe widget daemon listens on port 7311.\n"


def markdown(text, **headers):
    return Reply(text, headers={"Content-Type": "text/markdown", **headers})


def version(number, **headers):
    return markdown("".join(f"Line {n} of version {number}.\n\n" for n in range(300)) + ANSWER, **headers)


def read(url=URL, **fields):
    """By a fresh engine, as each command is."""
    return read_once(ReadRequest(url, **with_caller(fields)), Config())


def moved(to):
    return Reply(status=301, headers={"Location": to})


@pytest.fixture
def site(fake):
    site = fake(version(1))
    configure(proxy=site.url)
    return site


def test_paging_find_a_section_and_a_question_cost_one_download_and_see_one_version(site):
    page = read(tokens=400)
    site.script, text = version(2), page.text
    while page.next_offset:
        page = read(tokens=400, offset=page.next_offset)
        text += page.text
    assert text.count("of version 1.") == 300
    for page in (read(about=QUESTION), read(find="7311"), read(f"{URL}#ports")):
        assert "7311" in page.text
    assert (page.url, read().url, len(site.seen)) == (f"{URL}#ports", URL, 1)


def test_the_address_that_is_shown_after_a_redirect_is_cached_too(site):
    site.script = by_path({"/old": moved("/guide"), "/guide": version(1)})
    assert read(read("http://docs.example/old#ports").url).text.startswith("## Ports")
    assert read("http://docs.example/old").url == URL
    assert len(site.seen) == 2


@pytest.mark.parametrize(("settings", "age"), [({}, 901), ({"cache_ttl": 60}, 61), ({"cache_ttl": 0}, 0)])
def test_a_page_is_fresh_for_15_minutes_or_cache_ttl(site, monkeypatch, settings, age):
    read()
    configure(proxy=site.url, **settings)
    later = time.time() + age
    monkeypatch.setattr(time, "time", lambda: later)
    read()
    assert len(site.seen) == 2


def test_no_store_is_honoured(site):
    site.script = version(1, **{"Cache-Control": "private, No-Store"})
    read()
    read(offset=100)
    assert len(site.seen) == 2


def test_no_cache_and_cache_clear_get_the_new_version_and_the_old_never_returns(site):
    read()
    site.script = version(2)
    assert "version 2" in cli("read", URL, "--no-cache").stdout
    assert "version 2" in read().text
    site.script = version(3)
    cli("cache", "clear")
    assert "version 3" in read().text


def test_each_user_has_pages_of_their_own(site):
    for user in ("ann", "bob", "ann"):
        read(user=user)
    assert len(site.seen) == 2


def test_a_hit_passes_the_rules_again_for_every_address_on_its_way(site):
    site.script = by_path({"/guide": moved("http://hop.example/hop"), "/hop": moved("/end"), "/end": version(1)})
    read()
    policy = FetchPolicy(lists=((UrlRule("deny", pattern="*/hop"),),))
    for fields in ({"policy": policy}, {"stay_on_host": True}):
        with pytest.raises(ReadError) as caught:
            read(**fields)
        assert caught.value.kind == "refused"


def test_a_private_host_is_asked_again_unless_the_read_continues_and_the_guard_still_allows_it(fake):
    site = fake(version(1))
    configure(read=LOOPBACK)
    read(site.url)
    site.script = version(2)
    assert "version 1" in read(site.url, offset=100).text
    assert "version 2" in read(site.url).text
    configure()
    with pytest.raises(ReadError, match="not a public address"):
        read(site.url, offset=100)


def test_a_secret_is_masked_in_title_text_and_address_also_on_a_hit(site, monkeypatch):
    secret = "k-CANARY-" + "7" * 12
    site.script = by_path({"/guide": moved(f"/p?k={secret}"), "/p": markdown(f"# Key {secret}\n\nIt is {secret}.")})
    read()
    monkeypatch.setenv("MY_API_KEY", secret)
    for page in (read(), read(cache=False)):
        assert secret not in repr(page)
        assert "It is [masked]." in page.text


def test_selecting_ends_at_the_deadline_too(site, monkeypatch):
    def slow_selection(frame, event, _):
        if event == "call" and frame.f_code.co_name == "select_part":
            time.sleep(2)

    site.script = markdown("Nothing of note is said here.\n\n" * 4_000)
    configure(proxy=site.url, timeout=1)
    monkeypatch.setattr(parsing, "_serving", False)  # a server in an earlier test leaves it set
    threading.setprofile(slow_selection)
    try:
        with pytest.raises(ReadError, match="timed out after 1 s"):
            read(about=QUESTION)
    finally:
        threading.setprofile(None)


class TestWhoMayRead:
    @pytest.fixture
    def docs(self, tmp_path):
        for name in ("guide.md", ".env", ".git/config", ".git/notes.md", "id_ed25519", "node_modules/a.md"):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text("Some words.")
        (tmp_path / "link.md").symlink_to(tmp_path / ".env")
        configure(docs=[str(tmp_path)], read=LOOPBACK)
        return tmp_path

    @pytest.mark.parametrize(
        "name", [".env", ".git/config", ".git/notes.md", "id_ed25519", "node_modules/a.md", "link.md"]
    )
    def test_under_a_docs_folder_only_what_the_index_takes(self, docs, name):
        assert read(str(docs / "guide.md")).text == "Some words."
        for place in (str(docs / name), (docs / name).as_uri() + "#L1", f"{docs / name}#guide.md"):
            with pytest.raises(ReadError) as caught:
                read(place)
            assert caught.value.kind == "refused"

    def test_a_caller_with_no_token_gets_the_public_web_only(self, docs, fake):
        site = fake(version(1))
        chain(fake(searxng(site.url)), docs=[str(docs)], read=LOOPBACK)
        read(site.url)
        for place in (str(docs / "guide.md"), site.url):
            with pytest.raises(ReadError, match="public web only"):
                read(place, trusted=False, offset=1)
        assert not re.search(r"\b7311\b", repr(search(QUESTION, read=True, trusted=False)))
        assert len(site.seen) == 1


class TestASearchThatReads:
    def results(self, fake, site, count, **options):
        chain(fake(searxng(*(f"http://docs.example/{n}" for n in range(count)), **options)), proxy=site.url)

    def test_every_result_is_read_whole_whatever_excerpts_came_with_it(self, fake, site):
        long = markdown("Nothing of note is said here.\n\n" * 15_000 + ANSWER)
        site.script = by_request(lambda seen: long if seen.path == "/7" else markdown(f"Page {seen.path}."))
        self.results(fake, site, 8, content="An excerpt about other things. " * 60)
        outcome = search(QUESTION, read=True)
        assert "7311" in outcome.results[7].snippet
        assert not outcome.notes
        assert "7311" in read("http://docs.example/7", find="port 7311").text
        assert len(site.seen) == 8

    def test_a_page_that_hangs_is_given_up_and_named_and_a_retry_reads_it(self, fake, site):
        site.script = by_path({"/0": Reply(ANSWER, delay=6), "/1": markdown("Other things."), "/2": Reply(status=401)})
        self.results(fake, site, 3)
        (note,) = search(QUESTION, read=True).notes
        assert note.endswith("docs.example/0 (timeout), docs.example/2 (login).")
        site.script = markdown(ANSWER)
        again = search(QUESTION, read=True)
        (note,) = again.notes
        assert not again.cached and note.endswith("old: docs.example/1.")
        assert "7311" in again.results[0].snippet
        assert search(QUESTION, read=True).cached

    def test_a_spell_in_which_webseek_is_busy_is_not_held_against_a_page(self, fake, site):
        async def main():
            def stall(handler):
                loop.call_soon_threadsafe(time.sleep, 2)
                Reply(ANSWER, delay=2.1)(handler)

            site.script, loop, engine = stall, asyncio.get_running_loop(), Engine(Config())
            try:
                return await engine.search(Query(QUESTION, read=True))
            finally:
                await engine.aclose()

        self.results(fake, site, 1)
        assert asyncio.run(main()).notes == []

    def test_what_the_callers_rules_keep_unread_is_listed_but_not_fetched(self, fake, site):
        self.results(fake, site, 1)
        outcome = search(QUESTION, read=True, policy=FetchPolicy("An agent", "fetch", ((FetchRule("deny"),),)))
        assert (len(outcome.results), site.seen) == (1, [])
        assert "(refused)" in outcome.notes[0]
