"""Tables as a grid, in which each value stands in every column and row that it spans."""

import re
from collections.abc import Callable
from typing import NamedTuple

from turbohtml import Element

from webseek.extract.html.tree import HEADINGS, children, is_blank, is_short, parent_of, size, style_of, text_of

_MAX_GROWTH = 5  # places in the grid for each cell in the markup
_FREE_PLACES = 500
_MAX_TITLES = 3
_MAX_DEPTHS = 5
_MAX_REPEATED_CHARS = 160
_MAX_CELL_CHARS = 1_500  # of a table without a header: more is a column of the page


class Table(NamedTuple):
    titles: list[Element]  # the caption, and the first rows that span the whole table
    header: list[list[Element | None]]
    body: list[list[Element | None]]


def read_table(table: Element) -> Table | None:
    """The grid of a table of data. None for one that only lays out the page."""
    found = table.select(":scope > tr, :scope > * > tr")
    found.sort(key=lambda row: {"thead": 0, "tfoot": 2}.get(getattr(row.parent, "tag", ""), 1))
    rows = [(row, cells) for row in found if (cells := [it for it in children(row) if it.tag in ("td", "th")])]
    if not rows or _is_layout(table, [cells for _, cells in rows]):
        return None
    grid = _grid(rows)
    titles: list[Element] = []
    while len(rows) > 2 and len(rows[0][1]) == 1 and len(grid[0]) > 1 and len(titles) < _MAX_TITLES:
        titles.append(rows.pop(0)[1][0])
        del grid[0]
    depth = 0
    while depth < len(rows) - 1 and _is_header(*rows[depth], is_first=not depth):
        depth += 1
    if max(map(len, grid)) == 1:  # a list under a title
        titles += [cells[0] for _, cells in rows[:depth]]
        grid, depth = grid[depth:], 0
    return Table(table.select(":scope > caption") + titles, grid[:depth], grid[depth:])


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    cells = [cell for row in rows for cell in row]
    has_header = any(cell.tag == "th" for cell in cells) or table.select_one(":scope > thead")
    if table.attr("role") in ("presentation", "none"):
        return True
    if has_header:
        return len(cells) < 2
    if max(sum(not is_blank(cell) for cell in row) for row in rows) < 2 or table.select_one(f"table, pre, {HEADINGS}"):
        return True
    return not all(is_short(cell, _MAX_CELL_CHARS if len(rows) > 1 else _MAX_REPEATED_CHARS) for cell in cells)


def _is_header(row: Element, cells: list[Element], *, is_first: bool) -> bool:
    if getattr(row.parent, "tag", "") == "thead":
        return True
    if len(cells) == 1 and not is_first:  # it names a group of rows
        return False
    filled = [cell for cell in cells if not is_blank(cell)]
    return bool(filled) and all(cell.tag == "th" or (is_first and _is_bold(cell)) for cell in filled)


def _is_bold(cell: Element) -> bool:
    bold = cell.select_one("b, strong")
    return bold is not None and size(bold) == size(cell)


def _grid(rows: list[tuple[Element, list[Element]]]) -> list[list[Element | None]]:
    room = _FREE_PLACES + _MAX_GROWTH * sum(len(cells) for _, cells in rows)
    widest = max(len(cells) for _, cells in rows)
    grid: list[list[Element | None]] = []
    hanging: dict[int, tuple[Element, int]] = {}  # by column: a cell from above, and the row that it ends before
    starts: set[int] = set()  # the columns in which a value begins
    for number, (row, cells) in enumerate(rows):
        if number and parent_of(row) != parent_of(rows[number - 1][0]):
            hanging = {}
        hanging = {column: span for column, span in hanging.items() if span[1] > number and room > 0}
        line: list[Element | None] = []
        for cell in cells:
            while len(line) in hanging:
                line.append(hanging[len(line)][0])
            if not is_blank(cell) or cell.select_one("img[alt]"):
                starts.add(len(line))
            height = _span(cell, "rowspan") or len(rows)
            most = room - len(line) if cell != cells[-1] else min(room, 4 * widest)  # colspan=100 means "the rest"
            for _ in range(max(1, min(_span(cell, "colspan"), most))):
                if height > 1:
                    hanging[len(line)] = (cell, number + height)
                line.append(cell)
        line += [hanging[at][0] if at in hanging else None for at in range(len(line), max(hanging, default=-1) + 1)]
        room -= len(line)
        grid.append(line)
    return [[cell for column, cell in enumerate(line) if column in (starts or {0})] for line in grid]


def _span(cell: Element, name: str) -> int:
    given = cell.attr(name)
    number = given and re.match(r"\s*([0-9]{1,4})", given)
    return min(int(number[1]), 1_000) if number else 1


def column_names(table: Table, text: Callable[[Element], str]) -> list[str]:
    """The header's rows, joined for each column."""
    names: list[dict[str, None]] = [{} for _ in range(max(map(len, table.header + table.body)))]
    for row in table.header:
        for column, cell in enumerate(row):
            if cell and (name := text(cell)):
                names[column][name[:_MAX_REPEATED_CHARS] if column and row[column - 1] == cell else name] = None
    return [" / ".join(parts) for parts in names]


def row_depths(table: Table) -> list[int]:
    """How far each row's first cell is indented, as the fields of a nested object are under its name."""
    indents = [_indent(row[0]) if row and row[0] else 0.0 for row in table.body]
    steps = sorted(set(indents))
    is_tree = len(steps) <= _MAX_DEPTHS and indents[0] == steps[0]
    return [steps.index(indent) if is_tree else 0 for indent in indents]


def _indent(cell: Element) -> float:
    opening = next(cell.strings, "")[:80].lstrip(" \t\n")
    spaces = len(opening) - len(opening.lstrip("\xa0\u2002\u2003"))
    padding = re.search(r"padding-left:(\d{1,4}(?:\.\d+)?)", style_of(cell))
    indent = float(padding[1]) if padding else spaces if spaces > 1 else 0
    return indent if indent and re.match(r"\D", text_of(cell)) else 0  # numbers are padded to line up


def row_values(row: list[Element | None], text: Callable[[Element], str], seen: set[Element]) -> list[str]:
    """The text of a row's cells. A short spanning value is repeated, unless it spans the whole row."""
    if len(row) > 1 and row[0] and row[0] not in seen and row.count(row[0]) == len(row):
        row = [row[0]]
    values = []
    for column, cell in enumerate(row):
        value = text(cell) if cell else ""
        if cell in seen and len(value) > _MAX_REPEATED_CHARS:
            value = "(as on the left)" if column and row[column - 1] == cell else "(as above)"
        if cell:
            seen.add(cell)
        values.append(value)
    return values
