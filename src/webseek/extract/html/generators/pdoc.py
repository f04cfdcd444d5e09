"""Python's pdoc."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage, make_signature
from webseek.extract.html.removal import remove_all
from webseek.extract.html.tree import parent_of


def recognize(page: GeneratedPage) -> bool:
    return page.declares("pdoc") or page.has("pdoc", "pdoc-code", "classattr")


def fix(page: GeneratedPage) -> None:
    page.apply(_promote_signature, "attr")


def _promote_signature(line: Element) -> None:
    """Makes a signature a heading, and moves the folded source after the docstring."""
    if line.matches(":is(section, .classattr)[id] > div") and line.select_one(":scope > .name"):
        entry = parent_of(line) or line
        remove_all(line, ".view-source-button", "pdoc source button")
        for decorator in line.select(".decorator"):
            decorator.tag = "span"
        make_signature(line, "h3" if entry.has_class("classattr") else "h2")
        source, text = (entry.select_one(f":scope > .{name}") for name in ("pdoc-code", "docstring"))
        if source and text:
            text.insert_after(source)
