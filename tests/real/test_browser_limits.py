"""A page that asks for too much is read as it stands."""

import pytest

from real.test_browser import APP, WORDS, app, chromium, web  # noqa: F401
from support.web import read, text
from webseek.fetch import browser


@pytest.mark.parametrize(
    ("limit", "value", "served"), [("MAX_BROWSER_REQUESTS", 5, 5), ("MAX_BROWSER_BYTES", 2_500, 3)]
)
def test_requests_past_a_limit_are_not_sent(web, monkeypatch, limit, value, served):  # noqa: F811
    monkeypatch.setattr(browser, limit, value)
    greedy = f"for (let n = 0; n < 20; n++) await fetch('/data?' + n).catch(() => 0); show('{WORDS}')"
    web.pages |= {f"{APP}/": app(greedy), f"{APP}/data": text("x" * 1_000)}
    assert "7311" in read(f"{APP}/").text
    assert web.asked().count(f"{APP}/data") == served
