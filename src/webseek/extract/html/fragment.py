"""A piece of HTML, such as a page's content or a post that an API returned, as Markdown."""

import re

from turbohtml import Element, Node

from webseek.extract.document import Document
from webseek.extract.html.code import mark_code
from webseek.extract.html.deprecation import deprecated_titles
from webseek.extract.html.normalize.entries import mark_entries
from webseek.extract.html.normalize.formulas import write_formulas
from webseek.extract.html.normalize.hidden import remove_hidden
from webseek.extract.html.normalize.pictures import describe_pictures
from webseek.extract.html.normalize.semantics import simplify
from webseek.extract.html.normalize.tabs import open_panels
from webseek.extract.html.removal import remove_all
from webseek.extract.html.tree import Classes, parse, shallow
from webseek.extract.html.writer import write

_MAX_NAMED_TABS = 8


def fragment_markdown(html: str, url: str = "") -> str:
    """All that `html` shows. Links are resolved against `url`."""
    page = parse(b"<!doctype html><body>" + html.encode(errors="replace"), "utf-8")
    keep_visible(page, Classes(page))
    body = page.select_one("body")
    return post_markdown(body, url) if body else ""


def keep_visible(page: Node, classes: Classes) -> list[str]:
    """Leaves in `page` what a reader can see or open. Returns notes on what is missing or in doubt."""
    _restore_addresses(page)
    write_formulas(page)
    describe_pictures(page, classes)
    panels, missing = open_panels(page, classes)
    notes = []
    listings = page.select("pre:not(noscript *)")
    if remove_hidden(page, classes, panels):
        notes.append("The page's markup hides most of this text, probably until a script shows it.")
    if count := _count_lost(listings, page):
        notes.append(f"Blocks of code that the page hides, with no tab or label to open them, are left out: {count}.")
    if names := ", ".join(missing[:_MAX_NAMED_TABS]):
        notes.append(f"These tabs are filled by a script, and are missing: {names.rstrip('.?')}.")
    return notes


def _restore_addresses(page: Node) -> None:
    """Restores what Cloudflare scrambles because it looks like an email address, such as `react@18.2`."""
    for scrambled in page.select("[data-cfemail]"):
        if re.fullmatch(r"(?:[0-9a-f]{2}){2,400}", digits := scrambled.attr("data-cfemail") or ""):
            key, *rest = bytes.fromhex(digits)
            scrambled.tag = "span"
            scrambled.set_text(bytes(byte ^ key for byte in rest if byte != key).decode(errors="replace"))
    for link in page.select('a[href*="/cdn-cgi/l/email-protection"]'):
        link.tag = "span"


def _count_lost(listings: list[Element], page: Node) -> int:
    """How many code blocks were removed, not counting copies such as those for a dark theme."""
    kept = set(page.select("pre"))
    lost = _texts([it for it in listings if it not in kept]) - {""}
    return len(lost - _texts([*kept])) if lost else 0


def _texts(listings: list[Element]) -> set[str]:
    return {"".join(it.text.split()) for it in shallow(listings)}


def to_markdown(root: Element, url: str, *, heading_ids: bool = True) -> Document:
    """The Markdown of an element that `keep_visible` has been through, as a document with no title."""
    classes = Classes(root)
    deprecated = deprecated_titles(root, classes)
    mark_code(root, classes)
    simplify(root, classes)
    mark_entries(root)
    return write(root, url, deprecated, heading_ids=heading_ids)


def post_markdown(body: Element, url: str) -> str:
    remove_all(
        body, ".lightbox .meta", "discourse picture details"
    )  # Discourse shows a picture's file name and size on hovering
    return to_markdown(body, url, heading_ids=False).text
