"""A direct search of a site: its scope, its manners, what it keeps, and how it joins the providers' results."""

import asyncio
import threading
import time

import pytest

import webseek
from support.docs_sites import ANSWER, HOST, INDEXES, QUESTION, ROOT, home, html, pages, site, sitemap
from support.fakes import Reply, by_path, hang, searxng
from support.projects import write
from support.user import search, statuses, urls, webseek_home
from support.web import moved, read, read_as, text
from webseek.config.load import Config
from webseek.core.domains import parse_rules
from webseek.core.errors import UsageError
from webseek.core.model import Query
from webseek.core.policy import DOCS_ONLY
from webseek.corpora.site.discovery import MAX_REQUESTS
from webseek.engine.engine import Engine
from webseek.engine.once import with_engine
from webseek.engine.render import render_page
from webseek.fetch.robots import MAX_ROBOTS_BYTES

ASKED = f"site:{ROOT} {QUESTION}"
BEST = f"https://{ROOT}/descale.html#acid"
MANY = [f"{ROOT}/kettle-{n}.html" for n in range(30)]


def with_provider(web, provider, **settings):
    web.configure(chain=["a"], providers={"a": {"type": "searxng", "url": provider.url}}, **settings)


def large_site(script):
    listed = sitemap(f"https://{place}" for place in MANY)
    return {f"{ROOT}/": home(), f"{ROOT}/sitemap.xml": listed, **dict.fromkeys(MANY, script)}


def test_allowed_domains_search_up_to_three_hosts_with_every_provider_down(web, fake):
    roots = [f"{name}.example.org/v2" for name in "abcd"]
    web.pages = {place: reply for root in roots for place, reply in site("mkdocs", root).items()}
    with_provider(web, fake(Reply(status=500)))
    assert "name at most 3" in search(QUESTION, allowed=parse_rules(roots)).error
    assert web.asked() == []
    outcome = search(QUESTION, allowed=parse_rules(roots[:3]))
    assert urls(outcome) == [f"https://{root}/descale.html#acid" for root in roots[:3]]
    assert any("from the site itself only" in note for note in outcome.notes)


@pytest.mark.parametrize(
    ("settings", "query"), [({"allowed_domains": [ROOT]}, QUESTION), ({"search_sites": False}, ASKED)]
)
def test_the_settings_start_no_search_and_can_switch_it_off(web, fake, settings, query):
    web.pages = site()
    with_provider(web, fake(searxng()), **settings)
    assert (search(query).results, web.asked()) == ([], [])


@pytest.mark.parametrize("fields", [{"providers": ("a",)}, {"offline": True}], ids=["--provider", "--offline"])
def test_a_call_that_names_its_sources_contacts_no_site(web, fake, tmp_path, fields):
    web.pages = site()
    with_provider(web, fake(searxng()))
    docs = write(tmp_path / "docs", {"tea.md": "# Tea"})
    assert (search(ASKED, docs=(str(docs),), **fields).results, web.asked()) == ([], [])


def test_a_path_selects_the_version_and_narrows_the_pages(web):
    web.configure(keyless=False, cache_ttl=60)
    web.pages = site() | site(root=f"{HOST}/v1")
    assert urls(search(ASKED))[0] == BEST
    assert urls(search(f"site:{HOST}/v1/ {QUESTION}"))[0] == f"https://{HOST}/v1/descale.html#acid"
    web.pages[f"{ROOT}/brew.html"] = Reply(INDEXES["sphinx"][0].body.replace("Welcome", "Kettle: welcome"))
    assert {url.partition("#")[0] for url in urls(search(f"site:{ROOT}/brew.html kettle", cache=False))} == {
        f"https://{ROOT}/brew.html"
    }


def test_one_ranking_has_no_page_twice(web, fake):
    web.pages = site("mkdocs")
    with_provider(web, fake(searxng(f"https://{ROOT}/faq.html", f"https://www.{ROOT}/descale")))
    outcome = search(ASKED)
    assert urls(outcome) == [BEST, f"https://{ROOT}/faq.html"]
    assert statuses(outcome) == {"a": "ok", "site": "ok"}


def test_the_webs_results_do_not_wait_for_a_site_that_hangs(web, fake, monkeypatch):
    monkeypatch.setattr("webseek.engine.search.sites.WAIT_SECONDS", 0.2)
    web.pages = {f"{ROOT}/": hang}
    with_provider(web, fake(searxng(f"https://{ROOT}/faq.html")))
    outcome = search(ASKED, timeout=600)
    assert (urls(outcome), statuses(outcome)["site"]) == ([f"https://{ROOT}/faq.html"], "timeout")
    assert "not searched in time" in outcome.notes[0]


def test_a_provider_that_hangs_until_the_deadline_does_not_lose_the_sites_results(web, fake):
    web.pages = site("mkdocs")
    web.configure(keyless=False, cache_ttl=60)
    search(ASKED)  # so that the next search of the site is quick on any machine
    with_provider(web, fake(hang), cache_ttl=60)
    assert urls(search(ASKED, timeout=1.5))[0] == BEST


def test_with_no_other_results_a_slow_site_is_waited_for(web, fake, monkeypatch):
    monkeypatch.setattr("webseek.engine.search.sites.WAIT_SECONDS", 0.01)
    web.pages = site() | pages(delay=0.2)
    with_provider(web, fake(searxng()))
    assert urls(search(ASKED))[0] == BEST


def test_robots_txt_and_blocked_domains_hold_for_pages_and_redirects(web):
    web.pages = site("sitemap") | {
        f"{HOST}/robots.txt": text("\ufeffUser-agent: webseek\r\nDisallow: /v2/descale\r\n"),
        f"{ROOT}/install.html": moved("descale.html"),
    }
    assert search(f"{ASKED} -site:{ROOT}/brew.html").results == []
    assert [place for place in web.asked() if place.endswith(".html")] == [f"{ROOT}/install.html"]


@pytest.mark.parametrize("robots", [text("User-agent: *\nDisallow: /"), Reply(status=503), Reply(status=429)])
def test_a_site_that_forbids_robots_or_cannot_say_is_asked_nothing_else(web, robots):
    web.pages = site() | {f"{HOST}/robots.txt": robots}
    assert f"{HOST} itself was not searched" in search(ASKED).error
    assert web.asked() == [f"{HOST}/robots.txt"]


def test_rules_past_the_limit_of_robots_txt_are_ignored(web):
    web.pages = site() | {f"{HOST}/robots.txt": text(f"User-agent: *\n#{'a' * MAX_ROBOTS_BYTES}\nDisallow: /")}
    assert urls(search(ASKED))[0] == BEST


def test_redirects_count_towards_the_limit_on_requests(web):
    web.pages = large_site(None) | {place: moved(f"kettle-{(n + 1) % 30}.html") for n, place in enumerate(MANY)}
    assert search(ASKED).results == []
    assert len(web.asked()) == MAX_REQUESTS


def test_a_redirect_to_another_host_is_reported_and_not_followed(web):
    web.pages = {f"{HOST}/": moved(f"https://new.{HOST}/")}
    assert f"use site:new.{HOST}" in search(f"site:{HOST} {QUESTION}").error
    assert web.asked("new.") == []


def test_searches_at_once_share_the_index_and_four_requests(web):
    lock, at_once = threading.Lock(), [0]

    def counted(handler):
        with lock:
            at_once.append(at_once[-1] + 1)
        time.sleep(0.05)
        with lock:
            at_once.append(at_once[-1] - 1)
        Reply(html("Kettle", f"<p>{ANSWER}</p>"))(handler)

    async def three(engine: Engine):
        return await asyncio.gather(*(engine.search(Query(f"site:{ROOT} kettle {n}")) for n in (7, 17, 27)))

    web.configure(keyless=False, cache_ttl=60)
    web.pages = large_site(counted)
    outcomes = with_engine(three, Config())
    assert len(at_once) > 2 * 4
    assert max(at_once) <= 4
    assert web.asked().count(f"{ROOT}/sitemap.xml") == 1
    assert all(f"of 30 known pages of {HOST} were searched" in each.notes[0] for each in outcomes)


def test_a_429_stops_this_search_and_the_next(web):
    web.configure(keyless=False, cache_ttl=60)
    web.pages = large_site(Reply(status=429))
    assert "HTTP 429" in search(ASKED).notes[0]
    web.requests.clear()
    assert "HTTP 429" in search(ASKED).notes[0]
    assert web.asked() == []


@pytest.mark.parametrize(
    "forum",
    [
        {f"{HOST}/": home(body="".join(f'<a href="/t/kettle/{n}">Kettle</a>' for n in range(9)))},
        {f"{HOST}/": home(), f"{HOST}/sitemap.xml": sitemap([f"https://{HOST}/{n}.xml" for n in range(9)], "sitemap")},
        {f"{HOST}/": home(), f"{HOST}/sitemap.xml": sitemap(f"https://{HOST}/questions/{n}/a" for n in range(9))},
        {f"{HOST}/": Reply(status=403)},
    ],
)
def test_a_site_with_nothing_to_offer_costs_five_requests_and_is_left_alone(web, forum):
    web.configure(keyless=False, cache_ttl=1)
    web.pages = forum
    first = search(f"site:{HOST} {QUESTION}").error
    assert f"{HOST} itself was not searched" in first
    assert len(web.asked()) <= 5
    web.requests.clear()
    assert (search(f"site:{HOST} green tea", cache=False).error, web.asked()) == (first, [])


def test_pages_that_were_read_are_found_by_their_text_with_no_request(web):
    web.configure(keyless=False, cache_ttl=60)
    web.pages = large_site(Reply(html("Kettle", "<p>Nothing of note is said on this page.</p>")))
    web.pages[MANY[-1]] = Reply(html("Kettle", "<p>The whistle can be unscrewed.</p>"))
    web.pages[MANY[-2]] = Reply(html("Kettle", "<p>The handle is made of cork.</p>"))
    search(f"site:{ROOT} kettle 29")
    read(MANY[-2])
    web.requests.clear()
    assert urls(search(f"site:{ROOT} unscrew the whistle")) == [f"https://{MANY[-1]}"]
    assert urls(search(f"site:{ROOT} cork handle")) == [f"https://{MANY[-2]}"]
    assert not set(web.asked()) - set(MANY[:-2])


def contents_only(items):
    """A site of sixty chapters whose titles say nothing, and a contents page with `items` last."""
    chapters = {f"{ROOT}/c{n}.html": Reply(html("Chapter", "<p>Nothing of note is said here.</p>")) for n in range(60)}
    listed = "".join(f'<li><a href="c{n}.html">Chapter</a>: part {n}</li>' for n in range(60))
    return {
        f"{ROOT}/": home(body=f"<ul>{listed}{items}</ul>"),
        f"{ROOT}/x.html": pages()[f"{ROOT}/descale.html"],
    } | chapters


@pytest.mark.parametrize(
    "items",
    [
        '<dt><a href="x.html">x(1)</a></dt><dd><p>Descales it.</p></dd>',
        '<tr><td><a href="x.html">X</a><td>Descaling</tr>',
        '<li><a href="bookindex.html">Index</a>',
        "".join(f'<li><a href="x.html#s{n}">Section {n}</a>' for n in range(9)),
    ],
)
def test_a_page_is_chosen_by_its_description_the_books_index_or_its_size(web, items):
    terms = "".join(f'<dt>{"descaling" if n == 70 else n}, <a href="x.html#s{n}">X</a></dt>' for n in range(80))
    web.pages = contents_only(items) | {f"{ROOT}/bookindex.html": Reply(html("Index", f"<dl>{terms}</dl>"))}
    outcome = search(ASKED)
    assert {url.partition("#")[0] for url in urls(outcome)} == {f"https://{ROOT}/x.html"}
    assert "The answer may be on another" in outcome.notes[0]
    assert len(web.asked()) <= 8


def test_a_verb_of_two_words_matches_a_title_of_one(web):
    web.pages = contents_only('<li><a href="x.html">Cleanup</a>')
    assert urls(search(f"site:{ROOT} clean up the kettle")) == [f"https://{ROOT}/x.html#acid"]


def test_the_manual_on_one_page_is_read_when_no_title_matches(web):
    web.pages = contents_only('<li><a href="all.html">One page</a>')
    web.pages[f"{ROOT}/all.html"] = web.pages[f"{ROOT}/x.html"]
    assert urls(search(ASKED))[0] == f"https://{ROOT}/all.html#acid"


@pytest.mark.parametrize(("path", "links"), [("/manual.html", ["c1.html"]), ("/", [f"#s{n}" for n in range(6)])])
def test_the_start_page_is_searched_too(web, path, links):
    body = "".join(f'<a href="{link}">More</a> ' for link in links) + f"<p>{ANSWER}</p>" * 3
    web.pages = {ROOT + path: Reply(html("Kettle", body))}
    assert ANSWER in search(f"site:{ROOT}{path} {QUESTION}").results[0].snippet


@pytest.mark.parametrize("how", ["kept", "cache_ttl = 0", "no-store", "cache clear", "another client"])
def test_what_is_kept(web, how):
    web.configure(keyless=False, cache_ttl=0 if how == "cache_ttl = 0" else 60)
    headers = {"cache-control": "no-store"} if how == "no-store" else {}
    web.pages = {place: Reply(each.body, headers=each.headers | headers) for place, each in site().items()}
    search(ASKED, user="ann")
    first = {place for place in web.asked() if "robots" not in place}
    if how == "cache clear":
        with_engine(lambda engine: engine.clear_cache(), Config())
    web.requests.clear()
    assert urls(search(ASKED, user="bob" if how == "another client" else "ann"))[0] == BEST
    assert {place for place in web.asked() if "robots" not in place} == (set() if how == "kept" else first)


@pytest.mark.parametrize(("hours", "is_kept"), [(23, True), (25, False)])
def test_an_index_is_kept_for_a_day_at_most(web, monkeypatch, hours, is_kept):
    web.configure(keyless=False, cache_ttl=7 * 86_400)
    web.pages = site("mkdocs")
    search(ASKED)
    web.requests.clear()
    real_time = time.time
    monkeypatch.setattr(time, "time", lambda: real_time() + hours * 3_600)
    assert urls(search(ASKED))[0] == BEST
    assert (f"{ROOT}/search/search_index.json" not in web.asked()) == is_kept


@pytest.mark.parametrize("cache_ttl", [60, 0])
def test_with_no_cache_and_no_history_nothing_of_a_site_is_stored(web, cache_ttl):
    web.configure(keyless=False, cache_ttl=cache_ttl, history=False)
    web.pages = site()
    assert urls(search(ASKED))[0] == BEST
    stored = b"".join(file.read_bytes() for file in webseek_home().glob("state.db*"))
    assert (ROOT.encode() in stored) == bool(cache_ttl)


def test_one_client_cannot_evict_anothers_site(web, monkeypatch):
    monkeypatch.setattr("webseek.fetch.site_cache.CLIENT_BYTES", 4_000)
    web.configure(keyless=False, cache_ttl=60)
    roots = [f"{HOST}/v{n}" for n in range(2, 9)]
    web.pages = {place: reply for root in roots for place, reply in site("mkdocs", root).items()}
    search(ASKED, user="ann")
    for root in roots:
        search(f"site:{root} {QUESTION}", user="bob")
    for user, is_kept in ("ann", True), ("bob", False):
        web.requests.clear()
        search(ASKED, user=user)
        assert (web.asked() == []) == is_kept


def test_a_private_host_asks_no_provider_and_passes_the_guard(web, fake):
    provider = fake(searxng())
    local = fake(by_path({place.removeprefix(HOST): reply for place, reply in site().items()}))
    query = f"site:localhost:{local.server_port}/v2 {QUESTION}"
    with_provider(web, provider)
    assert "read.allow_hosts localhost" in search(query).error
    assert local.seen == []
    with_provider(web, provider, read={"allow_hosts": ["localhost"]})
    assert urls(search(query))[0] == f"http://localhost:{local.server_port}/v2/descale.html#acid"
    with_provider(web, provider, search_sites=False)
    with pytest.raises(UsageError, match="internal is a private host, so no provider was asked"):
        search(f"site:wiki.internal {QUESTION}")
    assert provider.seen == []


def test_a_question_to_the_home_page_is_answered_from_another_page(web):
    web.pages = site()
    page = read(f"{ROOT}/", about="descale with citric acid", tokens=500)
    own, _, others = render_page(page).partition("From other pages of this site:\n1. ")
    assert ANSWER not in own
    assert others.startswith(f"With acid · Descaling {BEST}\n> {ANSWER}")
    assert len(render_page(page)) <= 2_000


def test_a_page_with_only_a_stray_match_gets_the_answer_from_elsewhere(web):
    web.pages = site("sitemap")
    page = read(f"{ROOT}/brew.html", about="descale with citric acid in water")
    assert ("80 degrees" in page.text, page.elsewhere[0].url) == (True, BEST)


def test_a_read_through_the_gateway_stays_on_its_page(web):
    web.pages = site("sitemap")
    page = read_as(f"{ROOT}/brew.html", about="descale with citric acid in water", sites=DOCS_ONLY)
    assert (page.elsewhere, web.asked()) == ([], [f"{ROOT}/brew.html"])


def test_a_pages_own_answer_is_not_displaced_and_an_ordinary_page_with_one_costs_nothing(web):
    said = "".join(f"<p>Descale the kettle in step {n} of the {n}0 steps that follow here.</p>" for n in range(3))
    web.pages = site() | {f"{ROOT}/": Reply(INDEXES["sphinx"][0].body.replace("</main>", f"{said}</main>"))}
    assert read(f"{ROOT}/descale.html", about="descale the kettle").elsewhere == []
    assert web.asked() == [f"{ROOT}/descale.html"]
    page = read(f"{ROOT}/", about="descale the kettle", tokens=400)
    web.configure(search_sites=False)
    alone = read(f"{ROOT}/", about="descale the kettle", tokens=400)
    assert (page.text, page.elsewhere[0].url, alone.elsewhere) == (alone.text, BEST, [])


def test_a_private_host_is_explored_from_a_read_only_if_it_is_in_docs(web, fake):
    local = fake(by_path({place.removeprefix(HOST): reply for place, reply in site().items()}))
    web.configure(read={"allow_hosts": ["127.0.0.1"]})
    page = webseek.read(f"{local.url}/v2/", about="citric acid")
    assert (page.elsewhere, "other pages were not searched" in page.notes[-1]) == ([], True)
    assert len(local.seen) == 1
    web.configure(read={"allow_hosts": ["127.0.0.1"]}, docs=[f"{local.url}/v2/"])
    assert ANSWER in webseek.read(f"{local.url}/v2/", about="citric acid").elsewhere[0].snippet
