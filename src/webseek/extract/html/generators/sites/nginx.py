"""The nginx manual."""

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import before, text_of


def recognize(page: GeneratedPage) -> bool:
    return page.has("directive", matching="a[name] + :has(table)")


def fix(page: GeneratedPage) -> None:
    page.apply(_add_heading, "directive")


def _add_heading(box: Element) -> None:
    """Gives a directive a heading. Its name is only an anchor and a word in a table."""
    anchor = next(before(box), None)
    if anchor and anchor.tag == "a" and (name := anchor.attr("name")) and box.select_one("table"):
        box.insert_before(
            Element("h5", {"id": name, "data-entry": ""}, children=[Text(text_of(box.select_one("strong")) or name)])
        )
