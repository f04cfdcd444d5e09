"""Making real tables of boxes that only look like one, and of tables that a layout has cut up or run together."""

import re
from itertools import pairwise

from turbohtml import Element

from webseek.extract.html.tree import (
    HEADINGS,
    Classes,
    before,
    children,
    class_of,
    is_short,
    parent_of,
    parents,
    size,
    style_of,
)

_COLUMNS = re.compile(r"grid-cols-([2-9])")
_TABLE_ROW = re.compile(r"(?:.*[-_])?(?:(?:div)?table[-_]{0,2}row|tr)", re.IGNORECASE)
_TABLE_CELL = re.compile(r"table[-_]{0,2}(?:cell|col|head)|(?<![a-z])t[dh](?![a-z])", re.IGNORECASE)
_MAX_ROW_CHARS = 120


def mark_tables(root: Element, classes: Classes) -> None:
    """Gives their roles to boxes that are a table by `display: table-row`, or by the names of their classes."""
    rows = {*classes.matching(_TABLE_ROW), *root.select('[style*="table-row"]')}
    rows = {row for row in rows if row.tag in ("div", "span") and _holds_cells(row) and not row.closest("pre, code")}
    for holder in {parent_of(row) for row in rows}:
        if holder and holder.tag in ("div", "span") and len(own := children(holder)) > 1 and rows.issuperset(own):
            holder.attrs["role"] = holder.attr("role") or "table"
            for row in own:
                row.attrs["role"] = "row"
                for cell in children(row):
                    cell.attrs["role"] = cell.attr("role") or "cell"


def mark_grids(root: Element, classes: Classes) -> None:
    for grid in root.select('div[class*="grid-cols-"]') if classes.matching(_COLUMNS) else ():  # in page order
        _from_grid(grid)


def join_tables(root: Element) -> None:
    """Joins a sticky header, which is a table of its own, to the table of its rows."""
    for top, rest in pairwise(root.select("table")):
        head = top.select_one(":scope > thead:last-child")
        first = rest.select_one(":scope > tbody > tr") if head and not rest.select_one("th") else None
        if head and first and len(head.select("tr:last-child > th")) >= len(children(first)) > 1:
            shared = next((it for it in parents(top, 3) if it in parents(rest, 3)), None)
            if shared and top not in parents(rest) and is_short(shared, size(top) + size(rest)):
                rest.insert(0, head)


def split_tables(root: Element) -> None:
    """Splits a table with no header at each row that is a heading."""
    titles = root.select("tbody:only-child > tr > td[colspan]:only-child > :is(h2, h3, h4, h5, h6):only-child")
    by_row = {title.closest("tr"): title for title in titles if is_short(parent_of(title) or title, size(title))}
    for table in dict.fromkeys(title.closest("table") for title in by_row.values()):
        if table and table.parent is not None and not table.select_one("th, table"):
            rows = Element("tbody")
            for row in [*table.select("tr"), None]:
                if row and row not in by_row:
                    rows.append(row)
                    continue
                table.insert_before(Element("table", children=[rows]), *([by_row[row]] if row else []))
                rows = Element("tbody")
            table.extract()


def is_short_line(box: Element) -> bool:
    return is_short(box, _MAX_ROW_CHARS) and not box.select_one(f"p, pre, ul, ol, dl, table, br, img, {HEADINGS}")


def _holds_cells(row: Element) -> bool:
    cells = children(row)
    return len(cells) > 1 and all(_TABLE_CELL.search(f"{class_of(it)} {style_of(it)}") for it in cells)


def _from_grid(grid: Element) -> None:
    """A table that only CSS lays out: the grid holds all its cells, or it is one of several rows alike."""
    named, cells = next(filter(None, map(_COLUMNS.fullmatch, class_of(grid).split())), None), children(grid)
    if not named or grid.tag != "div" or len(cells) % (width := int(named[1])) or not all(map(is_short_line, cells)):
        return
    if len(cells) > width:
        grid.tag = "table"
        for start in range(0, len(cells), width):
            grid.append(Element("tr", children=[it.extract() for it in cells[start : start + width]]))
    elif (above := next(before(grid), None)) and above.has_class("grid-rows"):
        grid.tag = "tr"
        above.append(grid.extract())
    elif cells and grid.matches(":has(+ div.grid)"):
        grid.tag = "tr"
        grid.wrap(Element("table", {"class": "grid-rows"}))
    else:
        return
    for cell in cells:
        if cell.tag in ("div", "span"):
            cell.tag = "td"
        else:
            cell.wrap(Element("td"))
