"""Driving the dashboard in Debian's Chromium."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from playwright.sync_api import expect, sync_playwright

from support import user
from support.serving import server_thread
from webseek.server.users import admin_token

VIEWS = {
    "providers": "Providers",
    "search": "Try it",
    "recent": "Recent searches",
    "agents": "Agents",
    "settings": "Settings",
}

expect.set_options(timeout=60_000)


@contextmanager
def chromium(home):
    with sync_playwright() as playwright:
        env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
        yield playwright.chromium.launch(executable_path="/usr/bin/chromium", env=env)


@contextmanager
def visits(browser):
    """`visit(view)` starts a server and opens that view. The page may raise nothing, and may ask no other host."""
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


def search(**fields):
    """On a thread, since Playwright keeps an event loop running on this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(user.search, **fields).result()


def go(page, view):
    page.locator(f'nav a[href="#{view}"]').click()
    expect(page.locator("h1")).to_have_text(VIEWS[view])


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(str(text))
    page.keyboard.press("Enter")
