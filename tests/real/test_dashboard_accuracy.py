"""The dashboard in Debian's Chromium, in states where it could mislead: what it says is what is in force."""

import json
import re

import pytest
from playwright.sync_api import expect

from support.dashboard import chromium, enter, go, search, visits
from support.fakes import Reply, hang, searxng
from support.homes import put, setup
from support.serving import server_process
from support.sites import SHELL
from support.user import chain, configure, webseek_home
from support.waiting import eventually
from webseek.config import edit
from webseek.config.load import Config
from webseek.engine.search.chain import Chain
from webseek.server.users import admin_token

COMMENTED = """\
chain = [  # private only
  "a",  # at home
  "b",
]
timeout = 20  # patient
blocked_domains = [
  # pictures
  'One.example',  # noise
]
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def a(fake):
    return fake(searxng("https://one.example/"))


@pytest.fixture
def b(fake):
    return fake(searxng("https://three.example/"))


@pytest.fixture
def visit(browser, a, b):
    chain(a, b, cache_ttl=0)
    with visits(browser) as visit:
        yield visit


@pytest.fixture
def path():
    return webseek_home() / "config.toml"


def says(page, text):
    expect(page.locator("#saved")).to_contain_text(text)


def agree(page, question):
    expect(page.get_by_role("dialog")).to_contain_text(question)
    page.get_by_role("dialog").get_by_role("button", name="Save").click()


def test_switches_show_and_override_what_ccs_turns_off(visit, monkeypatch):
    put(".ccs/config.yaml", "websearch: {enabled: false, fallback: false, providers: {brave: {enabled: true}}}")
    monkeypatch.setenv("BRAVE_API_KEY", "made-up")
    configure()
    page = visit("settings")
    for key in ("enabled", "fallback"):
        expect(page.locator(f'[data-key="{key}"] .origin')).to_contain_text("~/.ccs/config.yaml")
        expect(page.locator(f"#{key}")).to_have_js_property("indeterminate", True)
    page.locator("#enabled").click()
    says(page, "Saved: Web search")
    assert Config().settings.claude_hook == "auto"
    page.locator("#fallback").click()
    agree(page, "Parallel")
    says(page, "Saved: Fall back")
    assert (Chain(Config()).names[0], Chain(Config()).names[-1]) == ("brave", "firecrawl")
    expect(page.locator('[data-key="fallback"] .origin')).to_have_text("From config.toml")
    expect(page.locator("#fallback")).to_be_checked()


def test_undo_restores_the_bytes(visit, path):
    path.write_bytes((COMMENTED + "[providers" + path.read_text().split("[providers", 1)[1]).encode())
    before, page = path.read_bytes(), visit("settings")
    for change in (
        lambda: (page.get_by_label("Preferred provider").select_option(""), agree(page, "Parallel")),
        page.get_by_label("Remove one.example").click,
        lambda: enter(page, "Search timeout", ""),
    ):
        change()
        says(page, "Saved")
        assert path.read_bytes() != before
        page.locator("#undo").click()
        says(page, "Undone")
        assert path.read_bytes() == before


def test_keys_on_a_closed_menu_save_nothing_until_enter(visit, path):
    page, before = visit("settings"), path.read_text()
    menu = page.get_by_label("Preferred provider")
    for key, leave in [("ArrowDown", "Escape"), ("b", "Tab"), ("End", "Tab")]:
        menu.press(key)
        expect(page.locator('[data-key="prefer"]')).to_contain_text("Press Enter")
        menu.press(leave)
        expect(menu).to_have_value("a")
    assert path.read_text() == before
    menu.press("ArrowDown")
    menu.press("Enter")
    expect(page.locator(".chain h3")).to_have_text(["b", "a"])


def test_undo_names_its_change_and_is_not_beside_a_refusal(visit):
    page = visit("settings")
    enter(page, "Reply size", 300)
    says(page, "Saved")
    enter(page, "Search timeout", "soon")
    says(page, "not saved")
    expect(page.locator("#undo")).to_have_count(0)
    page.get_by_label("Close this message").click()
    expect(page.locator("#undo")).to_have_text("Undo the change to Reply size")


def test_fallback_off_behind_a_provider_at_its_limit_asks_first(visit, a, b):
    chain(a, b, extra={"a": {"monthly_limit": 1}})
    search()
    page = visit("settings")
    page.get_by_label("Fall back").click()
    agree(page, "1 of 1 requests are used")
    expect(page.locator("#saved .warn")).to_contain_text("No web provider can answer")


@pytest.mark.parametrize(("change", "cause"), [({"enabled": False}, "switched off"), ({"fallback": False}, "0 of 0")])
def test_no_agent_works_while_search_cannot(visit, a, b, change, cause):
    chain(a, b, extra={"a": {"monthly_limit": 0}})
    put(".gemini/settings.json", "{}")
    setup("gemini")
    search()
    page = visit("agents")
    pill = page.locator('[data-agent="gemini"] .pill')
    expect(pill).to_have_text("Starts")
    edit.save(change)
    page.get_by_role("button", name="Check again").click()
    expect(pill).to_have_text("Broken")
    expect(page.locator(".finding.bad")).to_contain_text(cause)


def test_a_bad_value_in_the_file_can_be_corrected(visit, a, b, path):
    chain(a, b, timeout=20)
    page = visit("settings")
    for typed in (30, 30):  # the second is what the box shows already
        path.write_text(re.sub(r"timeout = \d+", "timeout = 9999", path.read_text()))
        expect(page.locator(".notices")).to_contain_text("timeout must be")
        enter(page, "Search timeout", typed)
        expect(page.locator(".notices")).to_be_hidden()
        assert Config().settings.timeout == 30


def test_numbers_as_people_type_them(visit, a, b):
    chain(a, b, extra={"b": {"monthly_limit": int("9" * 20)}})
    page = visit("settings")
    enter(page, "a: Requests a second", ".5")
    expect(page.get_by_label("a: Requests a second")).to_have_value("0.5")
    for typed, cause in [("1.000", "could mean 1000"), ("9" * 20, "no more than")]:
        enter(page, "a: Monthly limit", typed)
        expect(page.locator(".mistake:visible")).to_contain_text(cause)
    enter(page, "b: Monthly limit", 7)
    says(page, "Saved: b")
    assert [each.monthly_limit for each in Config().settings.providers.values()] == [None, 7]


def test_a_longer_timeout_names_the_agents_that_would_cut_it_short(visit):
    put(".gemini/settings.json", "{}")
    setup("gemini")
    page = visit("settings")
    enter(page, "Search timeout", 120)
    says(page, re.compile("Gemini CLI.*65 s.*webseek setup"))


def test_a_failing_provider_outside_the_chain_says_so(visit, b):
    b.script = searxng()
    search(providers=("b",))
    edit.save({"chain": ["a"]})
    page = visit("providers")
    row = page.locator('[data-provider="b"]')
    expect(row.locator(".pill")).to_have_text("not in the chain")
    page.get_by_label("Test b").click()
    expect(row.locator(".finding b")).to_have_text("fail")
    expect(row).not_to_contain_text("out of the chain")


def test_the_figures_of_a_test_agree_with_its_row(visit, a):
    working, a.script = a.script, Reply("down", 500)
    for _ in range(2):
        search(providers=("a",))
    a.script = working
    page = visit("providers")
    page.get_by_label("Test a").click()
    expect(page.locator('[data-provider="a"]')).to_contain_text(re.compile("1 of 3 answered.*2 of 3 failed"))


def test_nobody_is_asked_while_all_are_held_back_or_resting(visit, a, b):
    b.script = Reply("slow down", 429, {"retry-after": 600})
    chain(a, b, extra={"a": {"monthly_limit": 0}})
    search()
    expect(visit("providers").locator(".heading p")).to_contain_text("Nobody")


def test_selected_text_outlasts_a_redraw(visit):
    search(text="the first search")
    page = visit("recent")
    page.locator(".query").select_text()
    search(text="the second search")
    expect(page.locator(".query")).to_have_text(["the second search", "the first search"])
    assert page.evaluate("String(getSelection())") == "the first search"
    go(page, "settings")
    page.locator(".order").select_text()
    edit.save({"country": "de"})
    expect(page.get_by_label("Country")).to_have_value("de")
    assert page.evaluate("String(getSelection())").startswith("The chain is set")


def test_a_stop_during_a_slow_call_says_so(browser, a):
    a.script = hang
    chain(a, extra={"a": {"timeout": 300}})
    short_grace = "import webseek.server.listener as listener; listener._GRACE_SECONDS = 0.2"
    with server_process(prelude=short_grace) as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}/#token={admin_token()}")
        go(page, "search")
        enter(page, "Query", "widget facts")
        assert eventually(lambda: a.seen)
        server.process.terminate()
        expect(page.locator("#search-tool .notice")).to_contain_text("The server is stopping")
    assert "Traceback" not in server.log


def test_a_reader_that_failed_is_on_the_timeline(visit, a, fake):
    site = fake(SHELL)
    a.script = searxng(f"{site.url}/app")
    edit.save({"read.allow_hosts": ["127.0.0.1"], "read.readers": ["browser"]})
    page = visit("search")
    page.get_by_label("Read the top pages").check()
    enter(page, "Query", "widget facts")
    expect(page.locator("#search-tool .timeline")).to_contain_text("browser")
    page.get_by_role("button", name="Read an address").click()
    enter(page, "Address", f"{site.url}/app")
    expect(page.locator("#read-tool .timeline li", has_text="browser").locator("small")).not_to_be_empty()
    assert site.url not in json.dumps(page.server.admin("GET", "history").json())
