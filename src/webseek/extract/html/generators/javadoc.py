"""Javadoc."""

from itertools import islice

from turbohtml import Element

from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.tree import before, children, text_of


def recognize(page: GeneratedPage) -> bool:
    return (
        page.declares("javadoc")
        or page.has("member-signature")
        or page.has("table-header", matching=".summary-table > *")
    )


def fix(page: GeneratedPage) -> None:
    page.apply(_grid_to_table, "summary-table")
    page.apply(_signature_to_code, "member-signature")


def _grid_to_table(grid: Element) -> None:
    """Turns a CSS grid of cells into a table."""
    cells = children(grid)
    width = sum(cell.has_class("table-header") for cell in cells)
    if grid.tag == "div" and width:
        grid.tag = "table"
        for start in range(0, len(cells), width):
            grid.append(row := Element("tr"))
            for cell in cells[start : start + width]:
                cell.tag = "td" if start else "th"
                row.append(cell)


def _signature_to_code(box: Element) -> None:
    """Turns a signature into one line of code, and marks the heading above it as an entry."""
    for title in islice(before(box), 1):
        title.attrs["data-entry"] = ""
    box.remove("br")
    box.set_text(text_of(box))
    box.tag = "pre"
