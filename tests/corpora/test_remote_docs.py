"""`--docs URL` and `docs = [URL]`: a site or repository, indexed whole by the background job."""

import pytest

import webseek
from support import repositories
from support.fakes import Reply, searxng
from support.repositories import FILES, validated
from support.sites import HOME, RAW
from support.user import chain, cli, configure, search, statuses, urls, webseek_home
from support.web import Web, moved, text
from webseek.claude.permissions import HostRule
from webseek.core.policy import DOCS_ONLY, FetchPolicy, FetchRule
from webseek.corpora.remote.status import Status

HOST = "docs.example.org"
START = f"https://{HOST}/guide/"


def page(title, words, *links):
    anchors = "".join(f'<a href="{link}">{link}</a>' for link in links)
    return validated(f"<title>{title}</title><nav>{anchors}</nav><main><h1>{title}</h1><p>{words}</p></main>")


def guide(host=HOST):
    links = ["ports.html", "secret.html", "gone.html", "/blog/", "https://other.example/", "a.png", "ports.html?x=1"]
    return {
        f"{host}/robots.txt": text("User-agent: *\nDisallow: /guide/secret"),
        f"{host}/guide/": page("Guide", "Welcome to the widget.", *links),
        f"{host}/guide/ports.html": page("Ports", "The daemon listens on port 7311.", "deep/tea.html", "index.html"),
        f"{host}/guide/deep/tea.html": page("Tea", "The kettle boils in a minute."),
        f"{host}/guide/secret.html": page("Secret", "The daemon has a hidden port."),
        f"{host}/guide/orphan.html": page("Orphan", "The default colour is ochre."),
        f"{host}/guide/sitemap.xml": text(f"<urlset><url><loc>https://{host}/guide/orphan.html</loc></url></urlset>"),
        f"{host}/blog/": page("Blog", "The daemon had a birthday."),
    }


@pytest.fixture
def web(tmp_path, monkeypatch):
    with Web(tmp_path) as web:
        monkeypatch.setenv("SSL_CERT_FILE", web.ca_file)
        web.configure(keyless=False, cache_ttl=600)
        yield web


def test_a_site_is_crawled_refreshed_and_searched_offline(web):
    web.pages |= guide()
    with pytest.raises(webseek.UsageError, match="not been indexed yet"):
        search("daemon", docs=(START,), offline=True)
    assert not web.requests

    outcome = webseek.search("daemon port", docs=START)
    assert (urls(outcome), outcome.notes) == ([f"{START}ports.html#ports"], [])
    asked = web.asked()
    assert len(asked) == len(set(asked)) and not any(seen.params for seen in web.requests)
    assert {each for each in asked if not each.endswith((".txt", ".xml"))} == {
        f"{HOST}/guide/{name}" for name in ("", "ports.html", "deep/tea.html", "orphan.html", "gone.html")
    }
    assert search("ochre", docs=(START,)).results and search("kettle", docs=(START,), offline=True).results
    assert web.asked() == asked

    web.requests.clear()
    web.pages[f"{HOST}/guide/deep/tea.html"] = page("Tea", "The samovar is lit.", "new.html")
    web.pages[f"{HOST}/guide/deep/new.html"] = page("New", "The samovar is brass.")
    del web.pages[f"{HOST}/guide/orphan.html"]
    assert len(search("samovar kettle ochre", docs=(START,), cache=False).results) == 2
    assert {seen.path for seen in web.requests if "if-none-match" in seen.headers} == {
        f"/guide/{name}" for name in ("", "ports.html", "deep/tea.html", "orphan.html")
    }

    web.pages[f"{HOST}/guide/"] = Reply("Down", 503)
    outcome = search("daemon", docs=(START,), cache=False)
    assert outcome.results and "could not be refreshed" in outcome.notes[0] and "503" in outcome.notes[0]


def test_a_full_text_index_is_used_in_place_of_a_crawl(web):
    full = "".join(f"# {name}\nSource: {START}{name}\n\nAll about the {name}.\n\n" for name in ("kettle", "daemon"))
    web.pages[f"{HOST}/guide/"] = page("Guide", "Welcome.", "kettle", "daemon")
    web.pages[f"{HOST}/guide/llms-full.txt"] = validated(full, **{"content-type": "text/plain"})
    for cache in (True, False):
        assert urls(search("kettle", docs=(START,), cache=cache)) == [f"{START}kettle#kettle"]
    assert web.asked() == [f"{HOST}/robots.txt", f"{HOST}/guide/", f"{HOST}/guide/llms-full.txt"] * 2
    assert "if-none-match" in web.requests[-1].headers


def test_a_429_ends_the_crawl_and_the_site_is_left_alone(web):
    web.pages |= guide() | {f"{HOST}/guide/ports.html": Reply("Slow down", 429)}
    (note,) = search("widget", docs=(START,)).notes
    assert "only in part" in note and "fewer requests" in note
    asked = web.asked()
    assert search("widget", docs=(START,), cache=False).results and web.asked() == asked


def test_a_redirect_selects_the_version_and_failed_pages_are_named(web):
    web.pages[f"{HOST}/"] = moved("/en/stable/")
    web.pages[f"{HOST}/en/stable/"] = page("Home", "The widget.", "/en/1.0/", "broken.html")
    web.pages[f"{HOST}/en/stable/broken.html"] = Reply("Oops", 503)
    (note,) = search("widget", docs=(f"https://{HOST}",)).notes
    assert f"could not be read: https://{HOST}/en/stable/broken.html" in note
    assert f"{HOST}/en/1.0/" not in web.asked()


def test_the_job_uses_the_callers_proxy_and_stores_no_secret(web, monkeypatch):
    secret = "-".join(["correct", "horse", "battery", "9"])
    configure(keyless=False)
    monkeypatch.setenv("HTTPS_PROXY", web.url.replace("://", f"://me:{secret}@"))
    monkeypatch.setenv("DEPLOY_TOKEN", secret)
    web.pages[f"{HOST}/guide/"] = page("Guide", f"Log the widget in with {secret}.", f"{secret}.html")
    assert "[masked]" in search("widget", docs=(START,)).results[0].snippet
    assert not any(secret.encode() in file.read_bytes() for file in webseek_home().rglob("*") if file.is_file())


def test_an_internal_host_in_the_setting(fake):
    pages = {place.removeprefix(HOST): reply for place, reply in guide().items()}
    site = fake(lambda handler: pages.get(handler.seen.path, Reply("", 404))(handler))
    start = f"{site.url}/guide/"
    configure(keyless=False)
    with pytest.raises(webseek.UsageError, match="allow_hosts"):
        search("daemon", docs=(start,))
    assert not site.seen

    configure(keyless=False, docs=[start])
    (found,) = urls(search("daemon"))
    assert "7311" in webseek.read(found).text
    with pytest.raises(webseek.ReadError, match="not a public address"):
        webseek.read(f"{site.url}/blog/")

    provider = fake(searxng(f"{start}ports.html", "https://web.example/"))
    chain(provider, docs=[start])
    assert urls(search("daemon")) == ["https://web.example/", found]
    assert statuses(search("daemon", trusted=False)) == {"a": "ok"}

    asked = len(site.seen), len(provider.seen)
    narrowed = search(f"kettle daemon site:{start}deep", sites=DOCS_ONLY)
    assert (urls(narrowed), statuses(narrowed)) == ([f"{start}deep/tea.html#tea"], {"docs": "ok"})
    assert (len(site.seen), len(provider.seen)) == asked
    assert "kettle" in webseek.read(start, about="kettle").elsewhere[0].snippet
    assert len(site.seen) == asked[0] + 1

    assert cli("cache", "clear").returncode == 0
    assert search("daemon", offline=True).results


def test_doctor_says_why_a_site_cannot_be_indexed(web):
    web.configure(keyless=False, docs=[START])
    assert f"The docs at {START} could not be indexed" in " ".join(cli("doctor").stdout.split())


def test_blocked_pages_are_not_requested(web):
    web.configure(keyless=False, blocked_domains=[f"{HOST}/guide/deep"])
    web.pages |= guide()
    assert not search("kettle", docs=(START,)).results
    assert f"{HOST}/guide/deep/tea.html" not in web.asked()


@pytest.mark.parametrize("address", ["https://me:hunter22@docs.example.org/", f"{START}?key=hunter22"])
def test_an_address_with_a_login_is_refused_and_not_repeated(address):
    with pytest.raises(webseek.UsageError, match="login or a query") as raised:
        search("daemon", docs=(address,))
    assert "hunter22" not in str(raised.value)


@pytest.mark.parametrize("served", [repositories.small, repositories.large])
def test_a_repository_is_indexed_whole_and_only_changes_are_fetched(web, served):
    web.pages |= served()
    docs = (f"https://{HOME}",)
    assert urls(search("daemon", docs=docs)) == [f"https://{HOME}/blob/HEAD/docs/networking.md#listening-port"]
    web.requests.clear()
    web.pages |= served(FILES | {"docs/networking.md": "# Networking\n\nThe daemon listens on port 9000."})
    assert "9000" in search("daemon", docs=docs, cache=False).results[0].snippet
    assert "if-none-match" in web.requests[0].headers
    assert len(web.requests) == (1 if served is repositories.small else 2)


@pytest.mark.parametrize("effect", ["deny", "ask"])
def test_an_agents_rule_stops_a_download_but_not_a_search_of_what_is_indexed(web, effect):
    web.pages |= guide()
    web.configure(keyless=False, cache_ttl=0, docs=[START])
    policy = FetchPolicy("Kit", "fetch", ((FetchRule(effect),),))
    with pytest.raises(webseek.UsageError, match=r"not been indexed yet\. The user's Kit settings"):
        search("daemon", policy=policy)
    assert not web.requests
    assert search("daemon").results
    web.requests.clear()
    assert search("daemon", policy=policy, cache=False).results
    assert not web.requests


def test_a_repositorys_file_that_fails_in_a_refresh_keeps_its_last_copy(web):
    web.pages |= repositories.large()
    docs = (f"https://{HOME}",)
    assert "7311" in search("daemon", docs=docs).results[0].snippet
    web.pages |= repositories.large(FILES | {"docs/networking.md": "# Networking\n\nThe daemon is gone."})
    web.pages[f"{RAW}/HEAD/docs/networking.md"] = Reply(status=500)
    outcome = search("daemon", docs=docs, cache=False)
    assert "7311" in outcome.results[0].snippet
    assert "could not be read" in " ".join(outcome.notes)


def test_an_agents_rule_for_a_host_that_serves_a_repository_stops_its_download(web):
    web.pages |= repositories.small()
    policy = FetchPolicy("Kit", "fetch", ((HostRule("deny", host="codeload.github.com"),),))
    with pytest.raises(webseek.UsageError, match="The user's Kit settings"):
        search("daemon", docs=(f"https://{HOME}",), policy=policy)
    assert not web.requests


@pytest.mark.parametrize(("requests", "wait"), [(5, 600), (500, 5 * 600), (100_000, 24 * 600)])
def test_a_large_site_waits_up_to_24_times_longer_for_a_refresh(requests, wait):
    status = Status(ended_at=1_000, requests=requests)
    assert not status.is_due(1_000 + wait - 1, 600, status.rules, retry_now=False)
    assert status.is_due(1_000 + wait + 1, 600, status.rules, retry_now=False)
