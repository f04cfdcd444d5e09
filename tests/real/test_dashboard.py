"""The dashboard in Debian's Chromium. Each setting is changed on the page, and then obeyed by the command."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from support.fakes import Reply, hang, searxng
from support.serving import ANN, TOKENS, server_process, server_thread
from support.user import chain, cli, cli_json, configure, statuses, webseek_home
from webseek.server.users import admin_token

VIEWS = {"providers": "Providers", "search": "Try it", "recent": "Recent searches", "agents": "Agents"}
VIEWS |= {"settings": "Settings"}
LONG_TEXT = " ".join(f"Widget fact number {n} is stated here." for n in range(200))
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>'

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with sync_playwright() as playwright:
        env = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": "/usr/bin:/bin"}
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", env=env)


@pytest.fixture
def a(fake):
    return fake(searxng("https://one.example/", "https://two.example/", content=LONG_TEXT))


@pytest.fixture
def b(fake):
    return fake(searxng("https://three.example/"))


@pytest.fixture
def visit(browser, a, b):
    """`visit(view)` starts a server and opens that view. The page may raise nothing, and may ask no other host."""
    chain(a, b, cache_ttl=0)
    faults = []

    def visit(view, token=None, **options):
        server = stack.enter_context(server_thread())
        page = stack.enter_context(browser.new_context(**options)).new_page()
        page.server = server
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(f"{server.url}/#token={token or admin_token()}")
        if view:
            go(page, view)
        return page

    with ExitStack() as stack:
        yield visit
    assert faults == []


def go(page, view):
    page.locator(f'nav a[href="#{view}"]').click()
    expect(page.locator("h1")).to_have_text(VIEWS[view])


def change(page, label, value=None, status=200):
    """Click the control with that label, or give it `value`, and wait until the server has answered."""
    control = page.get_by_label(label, exact=True)
    with page.expect_response("**/settings") as saved:
        if value is None:
            control.click()
        elif control.evaluate("node => node.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(str(value))
            control.press("Tab")
    assert saved.value.status == status


def searched(*arguments):
    return cli_json("search", "widget facts", *arguments)


def found():
    return [result["url"] for result in searched()["results"]]


def test_switches(visit, a):
    with (webseek_home() / "config.toml").open("a") as file:
        file.write("# A note of mine\n")
    page = visit("settings")
    change(page, "Web search")
    assert cli("search", "widget facts").returncode == 2
    expect(page.locator("#status")).to_have_text("Search is off")
    change(page, "Web search")
    a.script = searxng()
    assert statuses(searched()) == {"a": "empty", "b": "ok"}
    change(page, "Fall back")
    change(page, "Keep recent searches")
    assert statuses(searched()) == {"a": "empty"}
    assert len(page.server.admin("GET", "history").json()) == 1
    assert "# A note of mine\n" in (webseek_home() / "config.toml").read_text()


def test_the_order_of_the_chain(visit):
    page = visit("settings")
    change(page, "Move b up")
    assert statuses(searched()) == {"b": "ok"}
    change(page, "Preferred provider", "a")
    assert statuses(searched()) == {"a": "ok"}
    change(page, "Remove a from the chain")
    assert statuses(searched("--merge")) == {"b": "ok"}
    change(page, "Add a to the chain")
    assert statuses(searched("--merge")) == {"b": "ok", "a": "ok"}
    change(page, "Move b down")
    assert statuses(searched()) == {"a": "ok"}


def test_the_automatic_chain_and_keyless_services(visit, a, b):
    a.script = Reply("down", 500)
    tables = {name: {"url": a.url} for name in ("exa", "parallel", "tavily", "firecrawl")}
    configure(cache_ttl=0, providers={"home": {"type": "searxng", "url": b.url}, **tables})
    page = visit("settings")
    change(page, "Preferred provider", "exa")
    assert statuses(searched()) == {"exa": "unavailable", "home": "ok"}
    change(page, "Preferred provider", "")
    change(page, "Keyless services")
    b.script = searxng()
    assert statuses(searched()) == {"home": "empty"}


def test_timeouts_and_limits(visit, a):
    page = visit("settings")
    change(page, "a: Monthly limit", 0)
    assert "monthly_limit of 0" in searched()["attempts"][0]["detail"]
    change(page, "a: Monthly limit", "")
    change(page, "a: Requests a second", 0.001)
    assert [statuses(searched())["a"] for _ in range(2)] == ["ok", "skipped"]
    change(page, "a: Requests a second", "")
    a.script = hang
    change(page, "a: Timeout, s", 0.25)
    assert searched("--provider", "a")["attempts"][0]["detail"] == "no answer within 0.25 s"
    change(page, "a: Timeout, s", "")
    change(page, "Search timeout", 1.5)
    assert "the search's 1.5 s" in searched("--provider", "a")["error"]


def test_reply_size_and_cache(visit):
    page = visit("settings")
    change(page, "Reply size", 300)
    assert 600 < len(cli("search", "widget facts").stdout) <= 1_201
    change(page, "Largest reply", 100)
    assert 200 < len(cli("search", "widget facts", "--tokens", 5_000).stdout) <= 401
    change(page, "Cache lifetime", 600)
    assert [searched()["cached"] for _ in range(2)] == [False, True]


def test_domain_rules(visit):
    page = visit("settings")
    change(page, "Blocked domains", "one.example\nother.example")
    assert found() == ["https://two.example/"]
    change(page, "Allowed domains", "three.example")
    assert found() == ["https://three.example/"]


def test_country_and_language(visit, a, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "made-up")
    configure(chain=["brave"], providers={"brave": {"url": a.url}})
    page = visit("settings")
    change(page, "Language", "de")
    change(page, "Country", "at")
    searched()
    assert (a.seen[0].params["search_lang"], a.seen[0].params["country"].lower()) == ("de", "at")


def test_a_bad_value_is_explained_and_not_saved(visit):
    page = visit("settings")
    change(page, "Search timeout", "soon", status=400)
    expect(page.locator("#toast")).to_contain_text("timeout")
    expect(page.get_by_label("Search timeout")).to_have_attribute("aria-invalid", "true")
    assert "timeout" not in (webseek_home() / "config.toml").read_text()


def test_a_teams_usage_and_limits(visit, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    page = visit("settings")
    change(page, "ann", 1)
    assert [page.server.search(token=ANN).status_code for _ in range(2)] == [200, 429]
    go(page, "providers")
    expect(page.locator('[data-user="ann"]')).to_contain_text("1 of 1")
    go(page, "recent")
    expect(page.get_by_text("History is off")).to_be_visible()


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
    assert page.locator("#model-text").text_content() + "\n" == cli("search", f"widget {MARKUP}").stdout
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


def test_the_test_button_shows_health_and_a_cooldowns_cause(visit, a):
    a.script = Reply("slow down", 429, {"retry-after": 600})
    page = visit("providers")
    for name, shown in [("a", "Resting for 10 min"), ("b", "Healthy")]:
        page.get_by_label(f"Test {name}").click()
        expect(page.locator(f'[data-provider="{name}"]')).to_contain_text(shown)
    expect(page.locator('[data-provider="a"]')).to_contain_text("it asks for fewer requests")
    expect(page.get_by_role("img", name="2 requests in 30 days")).to_be_visible()


def test_agents(visit, home):
    (home / ".cursor").mkdir()
    page = visit("agents")
    expect(page.locator('[data-agent="cursor"]')).to_contain_text("Not set up")
    assert cli("setup", "cursor", "--yes").returncode == 0
    page.reload()
    expect(page.locator('[data-agent="cursor"] .pill')).to_have_text("Set up")


def test_signing_in_and_broken_settings(visit, a):
    page = visit(None, token="not-the-token")
    expect(page.get_by_role("alert")).to_contain_text("not this server's admin token")
    (webseek_home() / "config.toml").write_text("enabled = yes")
    page.get_by_label("Admin token").fill(f" {admin_token()} ")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("not valid TOML")
    chain(a)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("h1")).to_have_text("Providers")


def test_webseek_config_hands_the_token_to_the_browser(browser):
    with server_process() as server, browser.new_context() as context:
        cli("config")
        page = context.new_page()
        page.goto((webseek_home() / "dashboard.html").as_uri(), wait_until="commit")
        expect(page.locator("h1")).to_have_text("Providers")
        assert page.url == f"{server.url}/"


def test_a_narrow_window_needs_no_sideways_scrolling(visit):
    page = visit("search", viewport={"width": 340, "height": 700})
    page.get_by_label("Query").fill("widget" * 30)
    page.keyboard.press("Enter")
    expect(page.locator(".results li")).to_have_count(2)
    for view in VIEWS:
        go(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, view


def test_the_keyboard_alone_reorders_the_chain_and_keeps_its_place(visit):
    page = visit("settings")
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.ariaLabel") == "Move a down":
            page.keyboard.press("Enter")
            break
    expect(page.locator(".chain h3")).to_have_text(["b", "a"])
    expect(page.get_by_label("Move a down")).to_be_focused()
