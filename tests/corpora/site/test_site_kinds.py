"""The contract that every kind of site index keeps."""

import gzip
import json

import pytest

from support.docs_sites import ANSWER, HOST, INDEXES, QUESTION, ROOT, home, pages, site, sitemap
from support.fakes import Reply
from support.saved import SAVED
from support.user import search
from support.web import text
from webseek.corpora.site import kinds
from webseek.corpora.site.base import IndexFile
from webseek.fetch import listings

FULL_TEXT = ("llms_full", "mkdocs", "mdbook")


def test_every_kind_has_a_specimen():
    assert {name.partition(",")[0] for name in INDEXES} == set(kinds.KINDS)


@pytest.mark.parametrize("kind", INDEXES)
def test_the_answer_comes_under_its_own_address_in_few_requests(web, kind):
    web.pages = site(kind)
    outcome = search(f"site:{ROOT} {QUESTION}")
    best = outcome.results[0]
    assert (best.url, best.provider) == (f"https://{ROOT}/descale.html#acid", "site")
    assert ANSWER in best.snippet
    assert len(web.asked()) <= 8
    assert any(place.endswith(".html") for place in web.asked()) != kind.startswith(FULL_TEXT)
    assert not any("kettle" in f"{seen.target} {seen.headers}".lower() or seen.body for seen in web.requests)


@pytest.mark.parametrize("kind", [name for name in INDEXES if name != "contents"])
def test_a_damaged_index_is_passed_over_for_the_links(web, kind):
    start, files = INDEXES[kind]
    web.pages = site(kind) | {f"{ROOT}/{name}": text('{"docs": [[{') for name in files}
    web.pages[f"{ROOT}/"] = Reply(start.body + '<a href="descale.html">Descaling</a>')
    assert ANSWER in search(f"site:{ROOT} {QUESTION}").results[0].snippet


@pytest.mark.parametrize("saved", ["BOM CRLF", "UTF-16"])
@pytest.mark.parametrize("kind", ["llms_full", "mkdocs", "mdbook", "sphinx", "llms", "sitemap"])
def test_an_index_is_read_however_it_was_saved(kind, saved):
    name, reply = next(iter(INDEXES[kind][1].items()))
    file = IndexFile(kind, f"https://{ROOT}/{name}")
    body = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
    index = kinds.parse(file, SAVED[saved](body))
    assert index.pages
    assert index == kinds.parse(file, body.encode())


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_robots_txt_is_obeyed_however_it_was_saved(web, saved):
    web.pages = site("llms") | {f"{HOST}/robots.txt": text(saved("USER-AGENT : *\n disallow: /*descale # ours\n"))}
    search(f"site:{ROOT} {QUESTION}")
    assert any(place.endswith("llms.txt") for place in web.asked())
    assert not any("descale" in place for place in web.asked())


def test_a_sitemap_may_have_a_prefix_comments_and_images():
    body = b"<ns0:sitemapindex><!-- <ns0:loc>/old</ns0:loc> --><ns0:loc>/a</ns0:loc><image:loc>/b</image:loc>"
    assert listings.sitemap(body) == (["/a"], True)


@pytest.mark.parametrize("links", ["", '<a href="install.html">Installing</a>'], ids=["alone", "with a link"])
@pytest.mark.parametrize(
    ("index", "cause"),
    [(Reply("", 503), "failed to load"), (text("{"), "could not be used"), (text(" " * (11 << 20)), "is too large")],
)
@pytest.mark.parametrize("is_whole", [False, True], ids=["direct", "whole"])
def test_an_index_that_fails_is_named_and_tried_again(web, is_whole, index, cause, links):
    web.configure(keyless=False, cache_ttl=600)
    asked = {"text": QUESTION, "docs": (f"https://{ROOT}/",)} if is_whole else {"text": f"site:{ROOT} {QUESTION}"}
    start = Reply(INDEXES["mkdocs"][0].body + links)
    web.pages = site("mkdocs") | {f"{ROOT}/": start, f"{ROOT}/search/search_index.json": index}
    for _ in range(2):  # the second is from the cache
        assert f"Its index {cause}" in " ".join(search(**asked).notes)
    web.pages = site("mkdocs")
    assert ANSWER in search(**asked, cache=False).results[0].snippet


def test_pages_that_fail_are_named_and_if_all_do_the_search_has_failed(web):
    web.pages = site("sitemap") | {f"{ROOT}/descale.html": Reply("", 503)}
    assert search(f"site:{ROOT} {QUESTION}").notes[0].endswith(f"may hold the answer: https://{ROOT}/descale.html.")
    web.pages |= {f"{ROOT}/{name}.html": Reply("", 503) for name in ("install", "brew")}
    assert "could not be read" in search(f"site:{ROOT} {QUESTION}").error


def test_addresses_on_other_hosts_and_ports_are_ignored():
    listed = [
        "https://evil.example/a",
        f"https://{HOST}:8443/a",
        f"//sub.{HOST}/a",
        "file:///a",
        f"http://www.{HOST}/a",
    ]
    body = "\n".join(f"- [Page]({url})" for url in [*listed, "https://evil.example/llms-full.txt"]).encode()
    index = kinds.parse(IndexFile("llms", f"https://{HOST}/llms.txt"), body)
    assert ([page.url for page in index.pages], index.further) == ([f"https://{HOST}/a"], [])


def test_pages_past_the_limit_are_left_out():
    body = sitemap(f"https://{HOST}/page-{n}" for n in range(kinds.MAX_SITE_PAGES + 1)).body.encode()
    index = kinds.parse(IndexFile("sitemap", f"https://{HOST}/sitemap.xml"), body)
    assert (len(index.pages), index.is_cut) == (kinds.MAX_SITE_PAGES, True)


def test_robots_txt_may_name_an_index_of_gzipped_sitemaps(web):
    web.pages = pages() | {
        f"{ROOT}/": home(body='<a href="install.html">Installing</a>'),
        f"{HOST}/robots.txt": text(f"Sitemap: https://{HOST}/maps.xml"),
        f"{HOST}/maps.xml": sitemap([f"https://{HOST}/one.xml.gz"], "sitemap"),
        f"{HOST}/one.xml.gz": text(gzip.compress(sitemap([f"https://{ROOT}/descale.html"]).body.encode()), "a/gzip"),
    }
    assert ANSWER in search(f"site:{ROOT} {QUESTION}").results[0].snippet


def test_full_text_without_addresses_gives_way_to_real_pages(web):
    whole = {f"{ROOT}/llms-full.txt": text(f"# Descaling\n\n{ANSWER}\n\n# Brewing\n\nGreen tea.")}
    web.pages = {f"{ROOT}/": home()} | whole
    assert search(f"site:{ROOT} {QUESTION}").results[0].url == f"https://{ROOT}/llms-full.txt#descaling"
    web.pages = site("llms") | whole
    assert search(f"site:{ROOT} {QUESTION}").results[0].url == f"https://{ROOT}/descale.html#acid"


def test_a_sphinx_site_may_have_a_folder_for_each_page(web):
    web.pages = {place.replace(".html", "/"): reply for place, reply in site().items()}
    web.pages[f"{ROOT}/"] = Reply(INDEXES["sphinx"][0].body + '<a href="genindex/">Index</a>')
    assert search(f"site:{ROOT} {QUESTION}").results[0].url == f"https://{ROOT}/descale/#acid"
