"""Asciidoctor."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove
from webseek.extract.html.tree import text_of


def recognize(page: GeneratedPage) -> bool:
    return page.declares("asciidoctor") or page.has("menuseq", "admonitionblock")


def fix(page: GeneratedPage) -> None:
    page.apply(_write_carets, "menuseq")
    for box in page.elements("admonitionblock"):
        for table in box.select(":scope > table"):  # it only puts the icon beside the text
            table.attrs["role"] = "presentation"
        for icon in box.select(":scope > table > tbody > tr > td.icon"):
            if box.has_class(text_of(icon).lower() or "-"):  # the class gives the same word
                remove(icon, "asciidoctor callout icon")


def _write_carets(path: Element) -> None:
    """Writes the arrows of a menu path, which are icons."""
    for caret in path.select("i.caret"):
        caret.set_text(">")
