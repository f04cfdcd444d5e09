"""Haskell's Haddock."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage, make_signature
from webseek.extract.html.removal import remove_all


def recognize(page: GeneratedPage) -> bool:
    return page.has("caption", matching="#module-header > p") or page.has("def", matching="p.src [id]")


def fix(page: GeneratedPage) -> None:
    page.apply(_promote_title, "caption")
    page.apply(_promote_signature, "src")


def _promote_title(caption: Element) -> None:
    """Makes the module's name a heading."""
    if caption.matches("#module-header > p"):
        caption.tag = "h1"


def _promote_signature(line: Element) -> None:
    """Makes a definition's line a heading, without its source link."""
    if line.tag == "p":
        remove_all(line, "a.link, a.selflink", "haddock source link")
        if line.select_one(".def[id]"):
            make_signature(line, "h3")
