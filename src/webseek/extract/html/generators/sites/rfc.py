"""Older RFCs, which are preformatted text."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import class_of


def recognize(page: GeneratedPage) -> bool:
    return page.has("selflink", matching="pre > span > a")


def fix(page: GeneratedPage) -> None:
    for listing in page.tree.select("pre:has(> span:is(.h2, .h3, .h4, .h5) > a.selflink)"):
        _split_at_headings(listing)


def _split_at_headings(page: Element) -> None:
    """Cuts a preformatted page into real headings and the text between them."""
    page.tag = "div"
    text = Element("pre")
    for node in list(page):
        if isinstance(node, Element) and class_of(node) in ("h2", "h3", "h4", "h5"):
            node.tag = class_of(node)
            node.insert_before(text)
            text = Element("pre")
        else:
            text.append(node)
    page.append(text)
