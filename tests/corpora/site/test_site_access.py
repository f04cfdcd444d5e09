"""Who may have a site searched directly. A search must be no way round a fetch permission."""

import json

import pytest

from support.docs_sites import ANSWER, HOST, QUESTION, ROOT, site
from support.fakes import Reply, searxng
from support.serving import search_subrequest, server_process, server_thread
from support.user import configure, search, urls
from support.web import Web, read, read_as
from webseek.agents.permissions.opencode import UrlRule
from webseek.claude.permissions import HostRule
from webseek.cli.hook import answer
from webseek.core.policy import NAMED_BY_RESULTS, FetchPolicy

ASKED = f"site:{ROOT} {QUESTION}"
ALLOW = {"allow": [f"WebFetch(domain:{HOST})"]}


@pytest.fixture
def provider(web, fake):
    provider = fake(searxng())
    provider.settings = {"chain": ["a"], "providers": {"a": {"type": "searxng", "url": provider.url}}}
    web.configure(**provider.settings)
    web.pages = site()
    return provider


@pytest.fixture
def claude(home, monkeypatch):
    """Claude Code's WebSearch, with the permissions of the user and of the project."""
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://api.z.example/anthropic")

    def run(query=ASKED, user=None, project=None):
        for folder, permissions in (home, user), (home / "project", project):
            (folder / ".claude").mkdir(parents=True, exist_ok=True)
            (folder / ".claude/settings.json").write_text(json.dumps({"permissions": permissions or {}}))
        call = {"tool_name": "WebSearch", "tool_input": {"query": query}, "cwd": str(home / "project")}
        verdict = json.loads(answer(json.dumps(call).encode(), for_plugin=True))
        return verdict.get("text") or verdict["error"]

    return run


@pytest.mark.parametrize("rule", ["WebFetch", f"WebFetch(domain:{HOST})", "WebFetch(domain:*.example.org)"])
def test_the_users_allow_rule_grants_it(provider, claude, rule):
    assert ANSWER in claude(user={"allow": [rule]})


@pytest.mark.parametrize(
    ("user", "project"),
    [
        ({"allow": ["WebSearch", "*", "WebFetch(domain:example.org)"]}, None),
        (None, ALLOW),
        (ALLOW, {"deny": ["WebFetch"]}),
        (ALLOW | {"ask": [f"WebFetch(domain:{HOST})"]}, None),
    ],
)
def test_otherwise_the_host_is_not_contacted(web, provider, claude, user, project):
    assert f"{HOST} itself was not searched" in claude(user=user, project=project)
    assert web.seen == []


def test_a_site_that_a_provider_named_is_searched_from_that_address(web, provider, claude):
    provider.script = searxng(f"https://{ROOT}/")
    said = claude(
        f"site:example.org OR site:secret.example.net/token {QUESTION}", user={"deny": ["WebFetch(domain:a.b)"]}
    )
    assert ANSWER in said
    assert web.asked()[:2] == [f"{HOST}/robots.txt", f"{ROOT}/"]
    assert web.asked() == web.asked(HOST)
    web.seen.clear()
    assert ANSWER not in claude(user={"deny": [f"WebFetch(domain:{HOST})"]})
    assert web.seen == []


def test_a_host_in_docs_needs_no_rule_and_no_setting(web, provider, claude):
    web.configure(**provider.settings, docs=[f"https://{HOST}/v1/"], search_sites=False)
    assert ANSWER in claude()


def test_the_gateway_searches_no_site_outside_docs(web, provider):
    provider.script = searxng(f"https://{ROOT}/")
    with server_thread() as server:
        assert ANSWER not in server.post("/v1/messages", json=search_subrequest(ASKED)).raise_for_status().text
        assert web.seen == []
        assert ANSWER in server.search(ASKED).text


def test_with_a_server_the_server_does_it_within_the_callers_permission(web, provider, tmp_path, monkeypatch):
    with server_process() as server:
        monkeypatch.setenv("WEBSEEK_HOME", str(tmp_path / "laptop"))
        team = {"providers": {"team": {"type": "webseek", "url": server.url}}}  # and no proxy, so no way to the site
        configure(**team, allowed_domains=[ROOT])
        assert search(QUESTION).results == []
        assert search(ASKED, sites=NAMED_BY_RESULTS).results == []
        assert web.seen == []
        outcome = search(ASKED)
        assert urls(outcome)[0] == f"https://{ROOT}/descale.html#acid"
        assert [each.provider for each in outcome.attempts] == ["team"]


def test_with_a_server_the_server_looks_elsewhere_for_a_read(web, provider, fake, tmp_path, monkeypatch):
    (tmp_path / "laptop").mkdir()
    with server_process() as server, Web(tmp_path / "laptop") as laptops_web:
        monkeypatch.setenv("WEBSEEK_HOME", str(tmp_path / "laptop"))
        laptops_web.pages = site() | {f"{ROOT}/?token=abc": site()[f"{ROOT}/"]}
        laptops_web.configure(providers={"team": {"type": "webseek", "url": server.url}})
        best = read(f"{ROOT}/?token=abc", about="descale with citric acid").elsewhere[0]
        assert (best.url, best.snippet) == (f"https://{ROOT}/descale.html#acid", ANSWER)
        assert (len(laptops_web.asked()), provider.seen) == (1, [])
        assert not any("abc" in each.path for each in web.seen)
        laptops_web.configure(providers={"team": {"type": "webseek", "url": fake(Reply(status=500)).url}})
        page = read(f"{ROOT}/", about="descale with citric acid")
        assert (page.title, page.elsewhere, len(laptops_web.asked())) == ("Kettle", [], 2)


def test_a_server_is_sent_no_query_string_and_no_credential_for_a_read(web, fake):
    server = fake(Reply({"pages": [{}]}))
    web.pages = site()
    web.configure(providers={"team": {"type": "webseek", "url": server.url}})
    read(f"{ROOT}/?signature=abc", about="descale with DB_PASSWORD=Zq7Lm2Xw9Rt4")
    (sent,) = (seen.body.decode() for seen in server.seen)
    assert f'"https://{ROOT}/"' in sent
    assert '"descale with DB_PASSWORD=[masked]"' in sent


def test_a_server_contacts_no_site_for_an_agent_with_any_rule_against_fetching(web, provider, tmp_path, monkeypatch):
    policy = FetchPolicy("Claude Code", "WebFetch", ((HostRule("ask", host="other.example"),),))
    with server_process() as server:
        monkeypatch.setenv("WEBSEEK_HOME", str(tmp_path / "laptop"))
        web.configure(providers={"team": {"type": "webseek", "url": server.url}})
        assert (search(ASKED, policy=policy).results, web.seen) == ([], [])
        assert read_as(f"{ROOT}/", about="descale with citric acid", policy=policy).elsewhere == []
        assert web.asked() == [f"{ROOT}/"]


def test_an_agents_rule_holds_for_each_page_that_is_chosen(web):
    web.pages = site("sitemap")
    policy = FetchPolicy("opencode", "webfetch", ((UrlRule("deny", pattern="*/descale.html"),),))
    search(ASKED, policy=policy)
    assert f"{ROOT}/sitemap.xml" in web.asked()
    assert f"{ROOT}/descale.html" not in web.asked()
    assert ANSWER in search(ASKED).results[0].snippet
