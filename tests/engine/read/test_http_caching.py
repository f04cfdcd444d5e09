"""HTTP's caching rules, and paging through a page that changes. The fake is the proxy, so its hosts are public."""

import time
from email.utils import formatdate

import pytest

from support.fakes import Reply, by_path, by_request, searxng
from support.user import chain, configure, search, with_caller
from webseek.config.load import Config
from webseek.core.errors import ReadError, UsageError
from webseek.core.model import ReadRequest
from webseek.engine.once import read_once

URL = "http://docs.example/guide"
NO_CACHE = {"Cache-Control": "no-cache, max-age=0"}


def version(number, headers=None, lines=300):
    text = "".join(f"Line {n} of version {number}.\n\n" for n in range(lines))
    return Reply(text, headers={"Content-Type": "text/markdown", **(headers or {})})


def moved(to, status=301, headers=None):
    return Reply(status=status, headers={"Location": to, **(headers or {})})


def read(url=URL, **fields):
    return read_once(ReadRequest(url, **with_caller({"tokens": 400, "any_file": True, **fields})), Config())


@pytest.fixture
def site(fake):
    site = fake(version(1))
    configure(proxy=site.url)
    return site


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock, which otherwise stands still."""
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


@pytest.mark.parametrize(
    ("headers", "lifetime"),
    [
        (NO_CACHE, 0),
        ({"Cache-Control": "No-Cache"}, 0),
        ({"Cache-Control": "must-revalidate"}, 0),
        ({"Cache-Control": "max-age=soon"}, 0),
        ({"Pragma": "no-cache"}, 0),
        ({"Expires": "0"}, 0),
        ({"Expires": "Thu, 01 Jan 1970 00:00:00 GMT"}, 0),
        ({"Vary": "Accept, *", "Cache-Control": "max-age=60"}, 0),
        ({"Cache-Control": 'private, max-age="60", s-maxage=0', "Expires": "0", "Pragma": "no-cache"}, 60),
        ({"Cache-Control": 'max-age=60, no-cache="set-cookie"'}, 60),
        ({"Cache-Control": "max-age=600", "Age": "500"}, 100),
        ({"Cache-Control": f"max-age={'9' * 30}"}, 900),
        ({"Expires": 120}, 120),
        ({"Last-Modified": -1_000}, 100),
    ],
)
def test_a_page_is_reused_for_as_long_as_its_headers_allow(site, wait, headers, lifetime):
    dated = {name: formatdate(time.time() + at, usegmt=True) for name, at in headers.items() if isinstance(at, int)}
    site.script = version(1, headers | dated)
    read()
    site.script = version(2)
    if lifetime:
        wait(lifetime - 2)
        assert "version 1" in read().text
        wait(4)
    assert "version 2" in read().text


def test_a_copy_that_is_reused_shows_its_age(site, wait):
    assert read().notes == []
    wait(200)
    assert read().notes == ["This is a cached copy, fetched 3 minutes ago."]


@pytest.mark.parametrize(
    ("validator", "condition", "value"),
    [("ETag", "if-none-match", 'W/"1"'), ("Last-Modified", "if-modified-since", "Mon, 02 Mar 2020 10:00:00 GMT")],
)
def test_a_stale_page_is_validated_and_takes_the_new_terms(site, validator, condition, value):
    def serve(seen):
        if seen.path == "/old":
            return moved("/guide", 302)
        if seen.headers.get(condition) == value:
            return Reply(status=304, headers={"Cache-Control": "max-age=600"})
        return version(1, {validator: value, **NO_CACHE})

    site.script = by_request(serve)
    first = read("http://docs.example/old")
    assert read("http://docs.example/old") == first
    assert "version 1" in read().text
    assert [condition in seen.headers for seen in site.seen] == [False, False, False, True]


def test_a_date_is_no_validator_for_a_page_that_changed_in_that_second(site, wait):
    site.script = version(1, {"Last-Modified": formatdate(time.time(), usegmt=True)})
    read()
    read()
    assert ["if-modified-since" in seen.headers for seen in site.seen] == [False, False]


@pytest.mark.parametrize(("status", "headers"), [(302, {}), (307, {}), (301, {"Cache-Control": "no-store"})])
def test_a_redirect_has_terms_of_its_own(site, status, headers):
    pages = {"/1": version(1), "/2": version(2)}
    for number in (1, 2):
        site.script = by_path({"/guide": moved(f"/{number}", status, headers), **pages})
        assert f"version {number}" in read().text
    read("http://docs.example/2")
    assert len(site.seen) == 4


def test_a_variant_that_a_redirects_cookie_chose_is_not_served_without_it(site):
    def serve(seen):
        if seen.path == "/v2":
            return moved("/guide", headers={"Set-Cookie": "v=2"})
        return version(2 if "cookie" in seen.headers else 1, {"Vary": "Cookie"})

    site.script = by_request(serve)
    assert "version 2" in read("http://docs.example/v2").text
    assert "version 1" in read().text


@pytest.mark.parametrize("refreshed", [URL, f"{URL}#L1-L2", "http://docs.example/old"])
def test_no_cache_replaces_every_copy(site, refreshed):
    addresses = ["http://docs.example/old", "http://docs.example/older", f"{URL}#L1-L2", URL]
    for number in (1, 2):
        site.script = by_path({"/old": moved("/guide"), "/older": moved("/guide"), "/guide": version(number)})
        read(refreshed, cache=False)
        assert site.seen[-1].headers.get("cache-control") == "no-cache"
        assert [f"version {number}" in read(each).text for each in addresses] == [True] * 4


def test_a_page_that_is_gone_does_not_come_back(site):
    read()
    site.script = Reply(status=410)
    for cache in (False, True):
        with pytest.raises(ReadError, match="gone"):
            read(cache=cache)


def test_paging_stays_on_a_version_that_has_become_stale(site, wait):
    site.script = version(1, NO_CACHE)
    offset = read().next_offset
    site.script = version(2)
    wait(1_000)
    page = read(offset=offset)
    assert "version 1" in page.text and "16 minutes ago" in page.notes[0]


@pytest.mark.parametrize("cause", ["no-store", "cache_ttl", "another read", "a file"])
def test_paging_says_when_the_page_changed(site, tmp_path, cause):
    def publish(number, lines=300):
        site.script = version(number, {"Cache-Control": "no-store"} if cause == "no-store" else NO_CACHE, lines)
        (tmp_path / "guide.md").write_text(site.script.body)
        if cause == "another read" and number > 1:
            read(tokens=300)

    configure(proxy=site.url, cache_ttl=0 if cause == "cache_ttl" else 3600)
    url = str(tmp_path / "guide.md") if cause == "a file" else URL
    publish(1)
    first = read(url)
    second = read(first.url, offset=first.next_offset)
    assert "has changed" not in str(second.notes)
    publish(2)
    assert "has changed" in read(url, offset=second.next_offset).notes[0]
    publish(3, lines=2)
    with pytest.raises(UsageError, match="has changed"):
        read(url, offset=first.next_offset)


@pytest.mark.parametrize(("terms", "seconds"), [("no-store", 0), ("max-age=60", 61)])
def test_a_search_keeps_a_pages_passages_no_longer_than_the_page(fake, site, wait, terms, seconds):
    chain(fake(searxng(URL)), proxy=site.url)
    for number in (1, 2):
        site.script = version(number, {"Cache-Control": terms}, lines=1)
        assert f"version {number}" in search("line of version", read=True).results[0].snippet
        wait(seconds)


def test_a_search_shows_the_age_of_the_pages_that_it_reused(fake, site, wait):
    chain(fake(searxng(URL)), proxy=site.url)
    read()
    wait(120)
    assert search("line of version", read=True).notes == ["Cached copies, up to 2 minutes old: docs.example/guide."]
    wait(300)
    again = search("line of version", read=True)
    assert (again.cached, again.notes) == (True, ["Cached copies of the pages, up to 15 minutes old."])
