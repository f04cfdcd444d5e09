"""DocBook's XSL style sheets."""

from webseek.extract.html.generators.base import GeneratedPage


def recognize(page: GeneratedPage) -> bool:
    return page.declares("docbook") or page.has("navheader", "navfooter")


def fix(page: GeneratedPage) -> None:
    page.add_navigation("docbook navigation", "navheader", "navfooter")
