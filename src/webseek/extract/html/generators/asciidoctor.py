"""Asciidoctor."""

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage


def recognize(page: GeneratedPage) -> bool:
    return page.declares("asciidoctor") or page.has("menuseq", "admonitionblock")


def fix(page: GeneratedPage) -> None:
    page.apply(_write_carets, "menuseq")
    for box in page.elements("admonitionblock"):
        for table in box.select(":scope > table"):  # it only puts the icon beside the text
            table.attrs["role"] = "presentation"


def _write_carets(path: Element) -> None:
    """Writes the arrows of a menu path, which are icons."""
    for caret in path.select("i.caret"):
        caret.set_text(">")
