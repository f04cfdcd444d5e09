"""The dashboard in Debian's Chromium: what it says of providers, readers, calls and agents is what the commands say."""

import json
import re
import threading

import pytest
from playwright.sync_api import expect

from support import docs_sites
from support.dashboard import VIEWS, chromium, enter, go, search, visits
from support.fakes import Reply, by_path, hang, searxng, unused_url
from support.projects import install_python
from support.serving import ANN, TOKENS, server_process
from support.user import chain, cli, cli_json, webseek_home
from support.waiting import eventually
from support.web import Web
from webseek.config import edit
from webseek.server.users import admin_token

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'
ARTICLE = "<title>Widgets</title><h1>Widgets</h1>" + "".join(f"<p>Widget fact {n} is here.</p>" for n in range(900))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def a(fake):
    return fake(searxng("https://one.example/", "https://two.example/"))


@pytest.fixture
def b(fake):
    return fake(searxng("https://three.example/"))


@pytest.fixture
def visit(browser, a, b):
    chain(a, b, cache_ttl=0)
    with visits(browser) as visit:
        yield visit


def row(page, name):
    return page.locator(f'[data-provider="{name}"]')


def run_test(page, name):
    """Press a provider's Test, and give the verdict and the words that appear in its row."""
    page.get_by_label(f"Test {name}").click()
    expect(row(page, name).locator(".finding b")).to_have_text(re.compile("ok|fail"))
    return tuple(row(page, name).locator(".finding > *").all_text_contents())


def plain(text):
    """Without the marks of code, and without figures that move with the clock."""
    return re.sub(r"\d+ (ms|s|min)\b", "TIME", text.replace("`", "")).lower()


def test_its_verdicts_are_those_of_providers_usage_and_doctor(visit, fake, b):
    refusing = Reply("slow down", 429, {"retry-after": 600})
    chain(fake(hang), fake(refusing), fake(searxng()), b, cache_ttl=0, extra={"a": {"timeout": 30}})
    search()
    page = visit("providers")
    reports, table, usage = cli_json("providers")["providers"], cli("providers").stdout, cli_json("usage")["providers"]
    assert [each["state"] for each in reports] == ["failing", "resting", "empty", "ready"]
    for report, counted, line in zip(reports, usage, table.splitlines()[1:], strict=False):
        shown = row(page, report["name"])
        words = ": ".join(shown.locator(".pill, .cause").all_text_contents())
        assert plain(line).endswith(f"  {plain(words)}")
        assert shown.locator(".latency span").text_content().endswith("expected") == ("expected" in line)
        expect(shown.locator(".meter b")).to_have_text(str(counted["used"]))
    assert [each["statuses"] for each in usage] == [{"slow": 1}, {"rate_limited": 1}, {"empty": 1}, {"ok": 1}]
    assert page.locator(".heading p").text_content() in table
    expect(page.locator(".tile b")).to_contain_text(["1 of 4", "4", "50%"])
    expect(row(page, "a")).to_contain_text("0 of 1 answered")

    edit.save({"providers.a.timeout": 0.3})
    cli("doctor")  # so that both find the same past
    tested = [run_test(page, name) for name in "abcd"]
    checks = [each for each in cli_json("doctor")["checks"] if each["section"] == "providers"]
    assert [verdict for verdict, _ in tested] == [each["verdict"] for each in checks] == ["fail", "fail", "fail", "ok"]
    for (_, words), check in zip(tested, checks, strict=True):
        assert re.sub(r"\d+", "", plain(words)) == re.sub(r"\d+", "", plain(check["message"]))


def test_test_names_the_fix_in_the_row_and_stays_out_of_the_history(visit, fake, b):
    scripts = [hang, Reply("down", 500), Reply({}, 429), Reply({}, 402), Reply("<html>hello"), searxng()]
    chain(unused_url(), *map(fake, scripts), b, extra={"b": {"timeout": 0.3}}, allowed_domains=["other.example"])
    page = visit("providers")
    fixes = ["a.url", "b.timeout", "c.url", "d.rate", "Raise the allowance", "f.url", "take it out of the chain"]
    for name, fix in zip("abcdefg", fixes, strict=True):
        verdict, words = run_test(page, name)
        assert (verdict, fix in words) == ("fail", True), words
    assert run_test(page, "h")[0] == "ok"
    expect(page.locator(".finding")).to_have_count(8)
    expect(row(page, "g").locator(".pill")).to_have_text("finds nothing")
    expect(page.locator(".provider .pill.good")).to_have_count(1)
    assert page.server.admin("GET", "history").json() == []


def test_test_names_the_fix_for_one_that_its_limit_holds_back(visit, a):
    chain(a, extra={"a": {"monthly_limit": 0}})
    assert "Raise providers.a.monthly_limit" in run_test(visit("providers"), "a")[1]
    assert a.seen == []


def test_without_fallback_it_says_who_alone_is_asked(visit, a, b):
    a.script = Reply("down", 500)
    chain(a, b, fallback=False)
    page = visit("providers")
    expect(page.locator(".heading p")).to_have_text("Only a is asked, since fallback is off.")
    search()
    expect(page.locator(".heading p")).to_contain_text("fallback is off and the first is resting")
    expect(row(page, "b").locator(".pill")).to_have_text("not asked")
    expect(page.locator(".tile b").first).to_have_text("0 of 1")


def test_a_wait_for_a_slot_is_shown_apart(visit, a):
    chain(a, cache_ttl=0, extra={"a": {"rate": 0.5}})
    page = visit("search")
    page.get_by_label("Query").fill("widget facts")

    def came_soon_after_another():
        page.server.search()
        with page.expect_response("**/api/search") as reply:
            page.keyboard.press("Enter")
        return reply.value.json()["outcome"]["attempts"][0].get("wait_ms", 0) > 500

    assert eventually(came_soon_after_another)
    expect(page.locator(".verdict")).to_contain_text(re.compile("answered · .*, after waiting"))


def test_each_page_of_a_search_is_in_its_timeline(visit, a, fake):
    site = fake(by_path({"/good": Reply(ARTICLE), "/slow": hang, "/private": Reply("no", 401)}))
    a.script = searxng(*(site.url + path for path in ("/good", "/gone", "/slow", "/private")))
    edit.save({"read.allow_hosts": ["127.0.0.1"]})
    page = visit("search")
    page.get_by_label("Read the top pages").check()
    enter(page, "Query", "widget facts")
    ends = ["answered", "read", "not found", "timeout", "login"]
    expect(page.locator(".verdict")).to_contain_text(ends)
    expect(page.locator(".address")).to_contain_text(["/good", "/gone", "/slow", "/private"])
    expect(page.get_by_text(re.compile(r"\d\.\d s in all"))).to_be_visible()
    go(page, "recent")
    expect(page.locator(".past summary")).to_contain_text(re.compile(r"\d\.\d s"))
    expect(page.locator(".verdict")).to_contain_text(ends)
    assert site.url not in page.server.admin("GET", "history").text


def test_it_reads_an_address_as_the_command_does(visit, fake):
    site = fake(by_path({"/good": Reply(ARTICLE)}))
    edit.save({"read.allow_hosts": ["127.0.0.1"]})
    page = visit("search")
    page.get_by_role("button", name="Read an address").click()
    enter(page, "Address", f"{site.url}/good")
    assert page.locator("pre").text_content() + "\n" == cli("read", f"{site.url}/good").stdout
    page.get_by_role("button", name="Read on").click()
    expect(page.locator("pre")).not_to_contain_text("fact 0 ")
    enter(page, "Address", f"{site.url}/gone")
    expect(page.locator(".verdict")).to_contain_text("not found")
    expect(page.get_by_role("alert")).to_contain_text("404")


def test_it_searches_a_site_as_the_command_does(visit, tmp_path, monkeypatch):
    with Web(tmp_path) as web:
        monkeypatch.setenv("SSL_CERT_FILE", web.ca_file)  # the system's roots take long to load
        web.pages = docs_sites.site("mkdocs")
        web.configure(keyless=False)
        page = visit("search")
        page.get_by_role("button", name="Search a site").click()
        page.get_by_label("Question for the site").fill(docs_sites.QUESTION)
        enter(page, "Site", docs_sites.ROOT)
        expect(page.locator(".results li").first).to_contain_text(docs_sites.ANSWER)
        expect(page.locator(".timeline li").first).to_contain_text("siteanswered")
        command = cli("search", docs_sites.QUESTION, "--allow", docs_sites.ROOT)
        assert page.locator("pre").text_content() + "\n" == command.stdout


def test_it_searches_and_reads_a_package_of_the_servers_project(visit, tmp_path, monkeypatch):
    install_python(tmp_path, "pot", "1.0", {"pot/__init__.py": 'def brew(cups=1):\n    """Steeps the leaves."""'})
    monkeypatch.chdir(tmp_path)
    cli("search", "brew", "--package", "pot", "--offline")  # so that the index is there on any machine
    page = visit("search")
    page.get_by_role("button", name="Search a package").click()
    expect(page.locator("#package-tool form")).to_contain_text(tmp_path.name)
    page.get_by_label("Question for the package").fill("brew")
    enter(page, "Package", "pto")
    expect(page.locator(".notice.warn")).to_contain_text('The nearest names are "pot"')
    enter(page, "Package", "pot")
    expect(page.locator(".results li").first).to_contain_text("pkg:pot#brew · pot 1.0")
    page.get_by_label("Read pkg:pot#brew").click()
    expect(page.locator("#read-tool pre")).to_contain_text("Steeps the leaves.")


def test_a_teams_server_says_why_it_searches_no_package(visit, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    page = visit("search")
    page.get_by_role("button", name="Search a package").click()
    expect(page.locator("#package-tool form")).to_contain_text("reads no project")
    expect(page.get_by_label("Package", exact=True)).to_be_disabled()
    refused = page.server.admin("POST", "search", {"query": "brew", "package": "pot"})
    assert refused.status_code == 400 and "cannot see your installed packages" in refused.text


def test_a_search_goes_on_while_another_view_is_shown(visit, a):
    page, released = visit("search"), threading.Event()
    page.get_by_label("Provider", exact=True).select_option("a")
    enter(page, "Query", "the first search")
    expect(page.locator(".results li")).to_have_count(2)
    a.script = lambda handler: (released.wait(60), searxng("https://new.example/")(handler))
    enter(page, "Query", "the second search")
    go(page, "recent")
    go(page, "search")
    expect(page.get_by_text("Searching…")).to_be_visible()
    released.set()
    expect(page.locator(".results a")).to_have_attribute("href", "https://new.example/")
    expect(page.get_by_label("Query")).to_have_value("the second search")


def test_a_team_server_says_whose_searches_it_records_and_offers_to_clear(visit, a, monkeypatch):
    chain(a)
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    page = visit("recent")
    page.server.search(token=ANN)
    expect(page.locator(".heading p")).to_contain_text("Those of the team's clients are not")
    expect(page.locator(".empty h3")).to_have_text("No searches yet")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator(".notice")).to_contain_text("1 item from the cache")
    page.server.admin("POST", "search", {"query": "the admin's own"})
    expect(page.locator(".query")).to_have_text(["the admin's own"])


def test_hostile_markup_stays_text(visit, a):
    escaped = MARKUP.replace("<", "&lt;")
    urls = ['https://one.example/"onmouseover="window.ran=1', "javascript:window.ran=1"]
    a.script = Reply({"results": [{"url": url, "title": escaped, "content": f"widget {escaped}"} for url in urls]})
    page = visit("search")
    page.get_by_label("Query").fill(f"widget {MARKUP}")
    page.keyboard.press("Enter")
    expect(page.locator(".results h3")).to_contain_text("<img src=x")
    expect(page.locator(".results p")).to_contain_text(MARKUP)
    page.locator(".results a").hover()
    assert page.locator("pre").text_content() + "\n" == cli("search", f"widget {MARKUP}").stdout
    assert page.locator("main img, main script, [onmouseover], [href^=javascript]").count() == 0
    go(page, "recent")
    expect(page.locator(".query").first).to_have_text(f"widget {MARKUP}")
    assert page.evaluate("window.ran") is None


def test_the_timeline_shows_a_hedge(visit, a):
    a.script = hang
    page = visit("search")
    page.get_by_label("Query").fill("widget facts")
    page.keyboard.press("Enter")
    expect(page.locator(".timeline li")).to_contain_text(["cancelled", "hedge"])
    expect(page.locator(".results a")).to_have_attribute("href", "https://three.example/")


@pytest.mark.parametrize(
    ("fault", "state"), [("moved", "Broken"), ("switched off", "Broken"), ("timeout raised", "Needs attention")]
)
def test_an_agent_has_doctors_verdict_and_fix(visit, home, fault, state):
    (home / ".gemini").mkdir()
    (path := home / ".gemini" / "settings.json").write_text("{}")
    page = visit("agents")
    card = page.locator('[data-agent="gemini"]')
    expect(card.locator(".pill")).to_have_text("Not set up")
    assert cli("setup", "gemini", "--yes").returncode == 0
    settings = json.loads(path.read_text())
    if fault == "moved":
        settings["mcpServers"]["webseek"]["command"] = "/moved/webseek"
    elif fault == "switched off":
        settings["mcp"] = {"excluded": ["webseek"]}
    else:
        edit.save({"timeout": 600})
    path.write_text(json.dumps(settings))
    page.get_by_role("button", name="Check again").click()
    expect(card.locator(".pill")).to_have_text(state)
    checks = [each for each in cli_json("doctor")["checks"] if each["subject"] == "gemini"]
    assert card.locator(".finding b").all_text_contents() == [each["verdict"] for each in checks]
    for check in checks:
        if check["verdict"] != "ok":
            expect(card).to_contain_text(check["message"].replace("`", ""))


def test_signing_in_and_broken_settings(visit, a):
    page = visit(None, token="not-the-token")
    expect(page.get_by_role("alert")).to_contain_text("not this server's admin token")
    (webseek_home() / "config.toml").write_text("enabled = yes")
    page.get_by_label("Admin token").fill(f" {admin_token()} ")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("not valid TOML")
    chain(a)
    expect(page.locator(".notices")).to_be_hidden()
    page.context.set_offline(True)
    page.get_by_role("link", name="Recent").click()
    expect(page.locator(".empty")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("h1")).to_have_text("Recent searches")


def test_webseek_config_hands_the_token_to_the_browser(browser):
    with server_process() as server, browser.new_context() as context:
        cli("config")
        page = context.new_page()
        page.goto((webseek_home() / "dashboard.html").as_uri(), wait_until="commit")
        expect(page.locator("h1")).to_have_text("Providers")
        assert page.url == f"{server.url}/"


def test_the_keyboard_alone_tests_searches_and_reads_a_result(visit):
    page = visit("providers")

    def activate(name):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent") == name:
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {name}")

    activate("Test b")
    expect(row(page, "b").locator(".finding b")).to_have_text("ok")
    expect(page.get_by_label("Test b")).to_be_focused()
    activate("Try it")
    expect(page.get_by_label("Query")).to_be_focused()
    page.keyboard.type("widget facts\n")
    expect(page.locator(".results li")).to_have_count(2)
    edit.save({"blocked_domains": ["one.example"]})  # so that the read ends here
    activate("Read https://one.example/")
    expect(page.get_by_label("Address")).to_be_focused()
    expect(page.get_by_role("alert")).to_contain_text("domain rules")


def test_a_view_opens_at_its_top(visit):
    page = visit("settings", viewport={"width": 1000, "height": 400})
    page.get_by_label("Language").focus()
    assert page.evaluate("scrollY") > 0
    go(page, "providers")
    assert page.evaluate("scrollY") == 0


def test_a_narrow_window_needs_no_sideways_scrolling(visit):
    page = visit("search", viewport={"width": 340, "height": 700})
    page.get_by_label("Query").fill("widget" * 30)
    page.keyboard.press("Enter")
    expect(page.locator(".results li")).to_have_count(2)
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view
