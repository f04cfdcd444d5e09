"""Doxygen."""

from itertools import islice

from turbohtml import Element, Text

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.removal import remove
from webseek.extract.html.tree import before


def recognize(page: GeneratedPage) -> bool:
    return page.declares("doxygen") or page.has("headertitle", "memtitle", "memname", "mdescRight")


def fix(page: GeneratedPage) -> None:
    page.apply(_promote_title, "headertitle")
    page.apply(_demote_member, "memtitle")
    page.apply(_join_summary, "mdescRight")
    page.apply(_join_signature, "memname")


def _promote_title(box: Element) -> None:
    """Makes the page's title a heading, and removes the row of section links before it."""
    for title in box.select(".title"):
        title.tag = "h1"
    for links in islice(before(box), 1):
        if links.has_class("summary"):
            remove(links, "doxygen section links")


def _demote_member(title: Element) -> None:
    """Moves a member's heading below that of its group, which has the same level."""
    title.attrs["data-entry"] = ""
    title.tag = "h3" if title.tag == "h2" else title.tag


def _join_summary(cell: Element) -> None:
    """Moves a member's summary from a row of its own into the member's row."""
    for link in cell.select("a"):
        if link.text == "More...":
            remove(link, "doxygen more link")
    row = cell.closest("tr")
    if row and (member := next(before(row), None)):
        member.append(cell)
        row.extract()


def _join_signature(table: Element) -> None:
    """Turns the table that has a row for each parameter into one line of code."""
    if table.tag == "table":
        text = " ".join(" ".join(cell.text for cell in table.select("td")).split())
        table.replace_with(Element("pre", children=[Text(text.replace(" ( ", "(").replace(" )", ")"))]))
