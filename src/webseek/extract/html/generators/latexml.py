"""LaTeXML, as on arXiv."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove, remove_all


def recognize(page: GeneratedPage) -> bool:
    return page.has("ltx_document", "ltx_note", "ltx_tag_item")


def fix(page: GeneratedPage) -> None:
    page.apply(_inline_footnote, "ltx_note")
    page.apply(_remove_bullet, "ltx_tag_item")


def _inline_footnote(note: Element) -> None:
    """Keeps a footnote's text in its sentence, without the three copies of its number."""
    if content := note.select_one(".ltx_note_content"):
        remove_all(note, ".ltx_note_mark, .ltx_tag_note", "latexml footnote number")
        content.add_class("footnote")
        content.insert_before(Text(" "))


def _remove_bullet(label: Element) -> None:
    """Removes a bullet that is written out, since the list gets its own."""
    if label.text == "•":
        remove(label, "latexml bullet")
