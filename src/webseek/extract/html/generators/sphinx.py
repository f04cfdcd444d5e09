"""Sphinx and Docutils."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import before


def recognize(page: GeneratedPage) -> bool:
    return (
        page.declares("docutils")
        or page.has("sphinxsidebar", "viewcode-link")
        or page.has("classifier", matching="dt > span")
    )


def fix(page: GeneratedPage) -> None:
    page.apply(_separate_type, "classifier")
    page.add_navigation("sphinx sidebar", "sphinxsidebar")
    page.remove_controls("sphinx source link", "viewcode-link")


def _separate_type(kind: Element) -> None:
    """Puts a colon between a parameter and its type. Older versions write one themselves."""
    left = next(before(kind), None)
    if kind.matches("dt > span") and not (left and left.has_class("classifier-delimiter")):
        kind.insert_before(Text(": "))
