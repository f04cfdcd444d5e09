"""The dashboard's settings in Debian's Chromium. Each is changed on the page, and then obeyed by the next search."""

import re
import tomllib

import pytest
from playwright.sync_api import expect

from support.dashboard import chromium, enter, go, search, visits
from support.fakes import Reply, hang, searxng
from support.serving import ANN, TOKENS
from support.user import chain, cli, configure, statuses, urls, webseek_home
from webseek.config import edit
from webseek.config.load import Config
from webseek.core.errors import DisabledError
from webseek.engine.search.chain import Chain
from webseek.system import lock

LONG_TEXT = " ".join(f"Widget fact number {n} is stated here." for n in range(200))
KEYLESS = ["parallel", "exa", "tavily", "firecrawl"]
CCS = """websearch:
  fallback: false
  providers:
    exa: {enabled: true}
    tavily: {enabled: true}
    brave: {enabled: true}
    duckduckgo: {enabled: false}
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def a(fake):
    return fake(searxng("https://one.example/", "https://two.example/", content=LONG_TEXT))


@pytest.fixture
def b(fake):
    return fake(searxng("https://three.example/"))


@pytest.fixture
def visit(browser, a, b):
    chain(a, b, cache_ttl=0)
    with visits(browser) as visit:
        yield visit


def change(page, label, value=None, answer=None):
    """Click the control with that label or give it `value`, `answer` its question, and wait for the end."""
    control = page.get_by_label(label, exact=True)
    with page.expect_response(re.compile("/(settings|list)$")):
        if value is None:
            control.click()
        elif control.evaluate("node => node.tagName") == "SELECT":
            control.select_option(label=value)
        else:
            control.fill(str(value))
            control.press("Tab")
    question = None
    if answer:
        question = page.get_by_role("dialog").inner_text()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
    expect(page.locator("#saved")).to_contain_text(re.compile("Saved|not saved|Nothing was changed"))
    return question


def undo(page):
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#saved")).to_contain_text("Undone")


def field(page, key):
    return page.locator(f'[data-key="{key}"]')


def config_text():
    return (webseek_home() / "config.toml").read_text()


def saved():
    return tomllib.loads(config_text())


def asked():
    return [provider.name for provider in Chain(Config()).asked]


def test_switches(visit, a):
    with (webseek_home() / "config.toml").open("a") as file:
        file.write("# A note of mine\n")
    page = visit("settings")
    change(page, "Web search")
    with pytest.raises(DisabledError):
        search()
    expect(page.locator("#status")).to_have_text("Search is off")
    change(page, "Web search")
    a.script = searxng()
    assert statuses(search()) == {"a": "empty", "b": "ok"}
    change(page, "Fall back")
    change(page, "Keep recent searches")
    assert statuses(search()) == {"a": "empty"}
    assert len(page.server.admin("GET", "history").json()) == 1
    assert "sent to: SearXNG" in change(page, "Fall back", answer="Cancel")
    expect(page.get_by_label("Fall back")).not_to_be_checked()
    assert "# A note of mine\n" in config_text()


def test_the_order_of_the_chain(visit):
    page = visit("settings")
    change(page, "Move b up")
    assert statuses(search()) == {"b": "ok"}
    change(page, "Preferred provider", "a")
    assert statuses(search()) == {"a": "ok"}
    change(page, "Remove a from the chain")
    assert statuses(search(merge=True)) == {"b": "ok"}
    change(page, "Add a to the chain", answer="Save")
    expect(page.locator("#saved")).to_contain_text("Queries go to b, then a, and to nobody else")
    change(page, "Move b down")
    assert statuses(search()) == {"a": "ok"}


def test_an_arrow_key_does_not_widen_a_private_chain_and_a_change_can_be_undone(visit):
    page, before = visit("settings"), config_text()
    page.get_by_label("Preferred provider").press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Parallel.*Exa.*Tavily.*Firecrawl"))
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Preferred provider")).to_have_value("a")
    expect(page.get_by_label("Preferred provider")).to_be_focused()
    assert config_text() == before
    change(page, "Preferred provider", "Automatic", answer="Save")
    assert asked() == ["a", "b", *KEYLESS]
    change(page, "Reply size", "many")  # a mistake is no change, and does not cost the way back
    page.get_by_label("Close this message").click()
    undo(page)
    assert saved() == tomllib.loads(before)


def test_undo_leaves_a_later_change_alone(visit):
    page = visit("settings")
    change(page, "Reply size", 300)
    edit.save({"tokens": 400})
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#saved")).to_contain_text("changed elsewhere meanwhile, to 400")
    assert saved()["tokens"] == 400


def test_the_automatic_chain_and_keyless_services(visit, a, b):
    a.script = Reply("down", 500)
    tables = {name: {"url": a.url} for name in KEYLESS}
    configure(cache_ttl=0, providers={"home": {"type": "searxng", "url": b.url}, **tables})
    page = visit("settings")
    change(page, "Preferred provider", "exa")
    assert statuses(search()) == {"exa": "unavailable", "home": "ok"}
    change(page, "Preferred provider", "Automatic")
    change(page, "Keyless services")
    b.script = searxng()
    assert statuses(search()) == {"home": "empty"}
    assert "Parallel" in change(page, "Keyless services", answer="Cancel")


def test_timeouts_and_limits(visit, a):
    page = visit("settings")
    change(page, "a: Monthly limit", 0)
    assert "monthly_limit of 0" in search().attempts[0].detail
    change(page, "a: Monthly limit", "")
    change(page, "a: Requests a second", 0.001)
    assert [statuses(search())["a"] for _ in range(2)] == ["ok", "skipped"]
    change(page, "a: Requests a second", "")
    a.script = hang
    change(page, "a: Timeout, s", 0.25)
    assert search(providers=("a",)).attempts[0].detail == "no answer within 0.25 s"
    change(page, "a: Timeout, s", 20)
    change(page, "Search timeout", 1.5)
    expect(page.locator("#saved")).to_contain_text("ends after 1.5 s, before the timeout of a")
    assert "the search's 1.5 s" in search(providers=("a",)).error


def test_reply_size_and_cache(visit):
    page = visit("settings")
    change(page, "Reply size", 300)
    assert 600 < len(cli("search", "widget facts").stdout) <= 1_201
    change(page, "Largest reply", 100)
    expect(page.locator("#saved")).to_contain_text("A reply still ends at 100 tokens")
    assert 200 < len(cli("search", "widget facts", "--tokens", 5_000).stdout) <= 401
    change(page, "Cache lifetime", 600)
    assert [search().cached for _ in range(2)] == [False, True]


def test_domain_rules(visit):
    page = visit("settings")
    change(page, "Blocked domains", "one.example, HTTPS://Other.example/ .ru")
    expect(field(page, "blocked_domains").locator("li")).to_have_text(["one.example", "other.example", ".ru"])
    assert urls(search()) == ["https://two.example/"]
    change(page, "Allowed domains", "three.example")
    assert urls(search()) == ["https://three.example/"]
    change(page, "Remove three.example from Allowed domains")
    assert urls(search()) == ["https://two.example/"]
    undo(page)
    assert urls(search()) == ["https://three.example/"]
    change(page, "Allowed domains", "docs.one.example")
    expect(page.locator("#saved p")).to_have_text(
        "Saved: Allowed domains. docs.one.example is blocked as well as allowed, so it stays out."
    )


def test_a_mistyped_domain_is_refused_with_its_cause(visit):
    page, before = visit("settings"), config_text()
    for typed, cause in [("pinterest,com", "a comma"), ("pinterest", "no dot"), ("- pinterest.com", "a dash")]:
        change(page, "Blocked domains", typed)
        expect(field(page, "blocked_domains").get_by_role("alert")).to_contain_text(cause)
        expect(page.get_by_label("Blocked domains", exact=True)).to_have_value(typed)
    assert config_text() == before


def test_country_and_language(visit, a, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "made-up")
    configure(chain=["brave"], providers={"brave": {"url": a.url}})
    page = visit("settings")
    change(page, "Language", "de")
    change(page, "Country", "at")
    search()
    assert (a.seen[0].params["search_lang"], a.seen[0].params["country"].lower()) == ("de", "at")


def test_each_mistake_stays_by_its_field_until_it_is_corrected(visit):
    page = visit("settings")
    change(page, "a: Requests a second", "-1")
    change(page, "Reply size", "1,000")
    change(page, "Search timeout", "abc")
    change(page, "Blocked domains", "foo@bar.com")
    change(page, "Cache lifetime", 60)
    expect(page.locator("#saved")).to_contain_text("Saved: Cache lifetime")
    go(page, "recent")
    go(page, "settings")
    mistakes = page.locator(".mistake:visible")
    expect(mistakes).to_contain_text(["a number above 0", "it must be a number", "without commas", "an email address"])
    assert not re.search("_|providers|tokens", " ".join(mistakes.all_inner_texts()))
    expect(page.get_by_label("Reply size")).to_have_accessible_description(re.compile("without commas"))
    assert saved().keys() == {"chain", "providers", "cache_ttl"}
    change(page, "Reply size", 1000)
    page.get_by_label("Search timeout").press("Escape")
    expect(mistakes).to_have_count(2)
    expect(page.get_by_label("Reply size")).to_have_attribute("aria-invalid", "false")


def test_the_page_follows_the_file_and_overwrites_nothing(visit):
    page = visit("settings")
    page.get_by_label("Reply size").fill("700")
    assert cli("config", "set", "blocked_domains", "x.example").returncode == 0
    edit.save({"tokens": 900, "country": "de"})
    expect(page.get_by_label("Country")).to_have_value("de")
    page.keyboard.press("Enter")
    expect(field(page, "tokens").get_by_role("alert")).to_contain_text("changed elsewhere meanwhile, to 900")
    edit.add("blocked_domains", ["y.example"])
    change(page, "Blocked domains", "z.example")
    assert (saved()["tokens"], saved()["blocked_domains"]) == (900, ["x.example", "y.example", "z.example"])
    page.get_by_label("Reply size").press("Enter")
    expect(page.locator("#saved")).to_contain_text("Saved: Reply size")
    assert saved()["tokens"] == 700


def test_enter_saves_and_leaving_with_unsaved_text_warns(visit):
    page, warnings = visit("settings"), []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    enter(page, "Blocked domains", "x.example")
    expect(page.locator("#saved")).to_contain_text("Saved")
    page.reload()
    expect(page.locator(".chips li")).to_have_text(["x.example"])
    assert warnings == []
    page.get_by_label("Blocked domains", exact=True).press_sequentially("half")
    page.reload()
    assert warnings == ["beforeunload"]


def test_a_double_click_removes_one(visit, a, b):
    chain(a, b, a)
    page = visit("settings")
    page.get_by_label("Remove a from the chain").hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#saved")).to_contain_text("Saved")
    change(page, "Country", "de")
    assert asked() == ["b", "c"]


def test_changes_made_during_a_slow_save_all_land(visit, a, b):
    chain(a, b, a)
    page = visit("settings")
    with lock.editing():  # as another process that is saving
        page.get_by_label("Remove a from the chain").click()
        page.get_by_label("Remove b from the chain").click()
        for domain in ("x.example", "y.example"):
            enter(page, "Blocked domains", domain)
        for size in (300, 400):
            enter(page, "Reply size", size)
        expect(page.locator("#saved")).to_have_text("Saving…")
        assert page.server.search().status_code == 200
    expect(page.locator("#saved")).to_contain_text("Saved: Reply size")
    change(page, "Country", "de")
    expect(page.locator(".chain h3")).to_have_text(["c"])
    assert (asked(), saved()["blocked_domains"], saved()["tokens"]) == (["c"], ["x.example", "y.example"], 400)


@pytest.mark.parametrize("name", ["wikipedia", "codex"])
def test_a_removed_provider_can_be_added_again(visit, name):
    edit.add("chain", [name])
    answer = "Save" if name in asked() else None
    page = visit("settings")
    change(page, f"Remove {name} from the chain")
    page.reload()
    change(page, f"Add {name} to the chain", answer=answer)
    assert saved()["chain"] == ["a", "b", name]


def test_a_save_that_fails_says_why_and_can_be_tried_again(visit):
    page, path = visit("settings"), webseek_home() / "config.toml"
    path.chmod(0o444)
    change(page, "Fall back")
    expect(field(page, "fallback").get_by_role("alert")).to_contain_text("config.toml")
    expect(page.get_by_label("Fall back")).to_be_checked()
    path.chmod(0o600)
    page.context.set_offline(True)
    enter(page, "Reply size", 300)
    expect(field(page, "tokens").get_by_role("alert")).to_contain_text("The server does not answer")
    expect(page.locator(".notices")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("Saved: Reply size")
    assert saved()["tokens"] == 300


def test_each_value_shows_its_source_and_an_override_of_ccs_does_what_it_says(visit, home, monkeypatch):
    (home / ".ccs").mkdir()
    (home / ".ccs" / "config.yaml").write_text(CCS)
    configure(tokens=900)
    for name in ("EXA_API_KEY", "TAVILY_API_KEY", "BRAVE_API_KEY"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("WEBSEEK_TIMEOUT", "9")
    page = visit("settings")
    sources = {"fallback": "~/.ccs/", "tokens": "From config.toml", "timeout": "WEBSEEK_TIMEOUT", "prefer": "~/.ccs/"}
    for key, source in sources.items():
        expect(field(page, key).locator(".origin")).to_contain_text(source)
    expect(page.get_by_label("Search timeout")).to_be_disabled()
    change(page, "Preferred provider", "brave")
    assert asked() == ["brave", "exa", "tavily"]
    change(page, "Preferred provider", "Automatic", answer="Save")
    assert asked() == ["brave", "tavily", "exa", "parallel", "firecrawl"]
    expect(page.get_by_label("Preferred provider")).to_have_value("")


def test_preferring_another_beside_a_team_server_asks_and_then_takes_effect(visit, a, b):
    configure(providers={"office": {"type": "webseek", "url": a.url}, "b": {"type": "searxng", "url": b.url}})
    page = visit("settings")
    expect(page.get_by_label("Keyless services")).not_to_be_checked()
    expect(field(page, "keyless")).to_contain_text("the team server")
    assert b.url in change(page, "Preferred provider", "b", answer="Save")
    assert statuses(search()) == {"b": "ok"}


def test_a_change_that_stops_all_search_asks_first_and_leaves_no_empty_table(visit):
    configure()
    page = visit("settings")
    change(page, "exa: Monthly limit", 5)
    change(page, "exa: Monthly limit", "")
    assert "providers" not in config_text()
    change(page, "Preferred provider", "exa")
    assert "Web search would stop" in change(page, "Keyless services", answer="Save")
    expect(page.locator(".notices")).to_contain_text("exa: has no key, and keyless services are switched off")


def test_a_teams_limits_and_history(visit, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    page = visit("settings")
    change(page, "ann", 1)
    assert "each member of the team" in change(page, "Keep recent searches", "Everyone's", answer="Save")
    assert [page.server.search(token=ANN).status_code for _ in range(2)] == [200, 429]
    go(page, "providers")
    expect(page.locator('[data-user="ann"]')).to_contain_text("1 of 1")
    go(page, "recent")
    expect(page.locator(".past")).to_contain_text("ann")


def test_the_keyboard_alone_reorders_the_chain_and_keeps_its_place(visit):
    page = visit("settings")
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel") == "Move a down":
            page.keyboard.press("Enter")
            break
    expect(page.locator(".chain h3")).to_have_text(["b", "a"])
    expect(page.get_by_label("Move a down")).to_be_focused()
