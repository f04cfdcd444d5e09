"""GNU Texinfo."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove


def recognize(page: GeneratedPage) -> bool:
    return (
        page.declares("makeinfo")
        or page.declares("texi2")
        or page.has("nav-panel", "copiable-link", "copiable-anchor")
        or page.has("header", matching=":has(> p > a[accesskey][rel])")
    )


def fix(page: GeneratedPage) -> None:
    page.apply(_remove_panel, "header")
    page.add_navigation("texinfo navigation", "nav-panel")
    page.remove_controls("texinfo permalink", "copiable-link", "copiable-anchor")


def _remove_panel(box: Element) -> None:
    """Removes the "Next, Previous, Up" line of older versions."""
    if box.select_one(":scope > p > a[accesskey][rel]"):
        remove(box, "texinfo navigation")
