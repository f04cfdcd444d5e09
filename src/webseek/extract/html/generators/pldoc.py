"""SWI-Prolog's PlDoc."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import parent_of


def recognize(page: GeneratedPage) -> bool:
    return page.has("fn-text", matching="sup.fn > *")


def fix(page: GeneratedPage) -> None:
    page.apply(_lift_footnote, "fn-text")


def _lift_footnote(note: Element) -> None:
    """Moves a footnote's text out of its superscript number."""
    if (mark := parent_of(note)) and mark.matches("sup.fn"):
        note.add_class("footnote")
        mark.replace_with(note)
