"""GNOME's gi-docgen."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import HEADINGS


def recognize(page: GeneratedPage) -> bool:
    return (
        page.declares("gi-docgen")
        or page.has("sep", matching="h1 > span:empty")
        or page.has("docblock", matching=".toggle-wrapper > *")
    )


def fix(page: GeneratedPage) -> None:
    page.apply(_write_separator, "sep")
    page.apply(_demote_headings, "toggle-wrapper")


def _write_separator(sign: Element) -> None:
    """Writes the arrow that a style sheet puts between the parts of a title."""
    if sign.matches("h1 > span:empty"):
        sign.set_text(" ▸ ")


def _demote_headings(box: Element) -> None:
    """Moves a description's own headings, which start at level 1, below the page's sections."""
    if box.select_one(":scope > h4#description") and box.select_one(".docblock > h1"):
        for heading in box.select(f".docblock > :is({HEADINGS})"):
            heading.tag = "h5" if heading.tag == "h1" else "h6"
