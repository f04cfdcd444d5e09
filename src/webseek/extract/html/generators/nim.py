"""Nim's docgen."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import text_of


def recognize(page: GeneratedPage) -> bool:
    return page.has("item", matching="dl:has(div[id] > dt > pre)")


def fix(page: GeneratedPage) -> None:
    page.apply(_add_headings, "item")


def _add_headings(entries: Element) -> None:
    """Gives each entry a heading. Its term stays a code block, since it may have several lines."""
    names = entries.select("div[id] > dt > pre:only-child > a:first-of-type") if entries.tag == "dl" else []
    for name in names:
        if term := name.closest("dt"):
            term.insert_before(Element("h2", {"data-entry": ""}, children=[Text(text_of(name))]))
    for part in [entries, *entries.select("div[id] > :is(dt, dd)")] if names else ():
        part.tag = "div"
