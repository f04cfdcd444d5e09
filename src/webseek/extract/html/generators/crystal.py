"""Crystal's API docs."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage, make_signature


def recognize(page: GeneratedPage) -> bool:
    return page.has("signature", matching=".entry-detail > *")


def fix(page: GeneratedPage) -> None:
    page.apply(_promote_signature, "entry-detail")


def _promote_signature(entry: Element) -> None:
    """Makes a method's signature a heading."""
    if line := entry.select_one(":scope > .signature"):
        make_signature(line, "h3")
