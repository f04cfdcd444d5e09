"""The tables among a PDF page's lines.

Where the text stands gives a table's extent and its columns. The order in which it is drawn gives its rows, since
writers draw one cell after another, however its lines are aligned with those beside it.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from webseek.core.text import text_size
from webseek.extract.cjk import has_cjk, wrap_space
from webseek.extract.pdf.columns import Column, columns_of, overlaps, places, split_tight, word_spans
from webseek.extract.pdf.hyphens import Vocabulary
from webseek.extract.pdf.lines import Cell, Line
from webseek.extract.pdf.rules import Rules

_NEW_COLUMN = 16  # ems: text that jumps up by more starts another column of the page
_ROW_STEP = 4  # ems: the most from one line of a table to the next
_MAX_COLUMNS = 60
_HEADER_SIZE = 50  # of one cell
_PROSE_SIZE = 24  # of a line in a column of running text
_MARKER = re.compile(r"[^\w\s]|[o\ue000-\uf8ff]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)]|\[\w+\]")
_CAPTION = re.compile(r"[:.]$|^\w+ [\d.-]+[:.] |^(?:Table|Figure) \d")
_CATEGORY = re.compile(r"\[[\w ]+\]")  # at the right of a definition, in a Texinfo manual
_LEADER = re.compile(r"(?:\. ?){5}")

_Printed = list[Cell]  # the cells that stand side by side, from left to right
_Row = dict[int, list[Cell]]  # the lines of each cell, by column


class Table(NamedTuple):
    start: int  # the range of the lines that it takes the place of
    stop: int
    columns: list[Column]
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)


def find_tables(lines: Sequence[Line], rules: Rules, vocabulary: Vocabulary, previous: Table | None) -> Iterator[Table]:
    """The tables in `lines`, in order. `previous` ended the page before, and may go on in the first of them."""
    done = 0
    line_of = {cell: at for at, line in enumerate(lines) for cell in line.cells}
    for flow in _flows(lines):
        for found in _regions(_printed_lines(flow), line_of):
            inside = {line_of[cell] for line in found for cell in line}
            start, stop = min(inside), max(inside) + 1
            cells = [cell for line in lines[start:stop] for cell in line.cells]
            if start < done or stop - start > 2 * len(inside):
                continue
            borders = _borders(cells, rules)
            if len(borders) < 3 and all(line.fixed_width for line in lines[start:stop]) and (start or not previous):
                continue
            parts = split_tight(found)
            region = [[part for cell in line for part in parts[cell]] for line in found]
            cells = [part for cell in cells for part in parts.get(cell, [cell])]
            columns = columns_of(region, borders)
            continued = _continued(previous, cells, columns) if previous and not start else None
            if continued or _is_table(region, cells, columns, is_grid=len(borders) > 2):
                columns = continued or columns
                rows = [_texts(row, columns, vocabulary) for row in _rows(cells, columns, rules)]
                if previous and continued and rows[0] != previous.header:
                    rows.insert(0, previous.header)
                elif len(rows) < 2:
                    continue
                elif max(map(text_size, rows[0])) > _HEADER_SIZE:
                    rows.insert(0, [""] * len(columns))
                yield Table(start, stop, columns, rows[0], rows[1:])
                done = stop


def _flows(lines: Sequence[Line]) -> Iterator[list[Cell]]:
    """The cells of each column of the page."""
    flow: list[Cell] = []
    for line in lines:
        if flow and line.baseline - flow[-1].baseline > _NEW_COLUMN * line.size:
            yield flow
            flow = []
        flow += line.cells
    yield flow


def _printed_lines(cells: Sequence[Cell]) -> list[_Printed]:
    """`cells` from the top down. One that is centred beside two lines goes with the first."""
    lines: list[_Printed] = []
    for cell in sorted(cells, key=lambda cell: -cell.baseline):
        last = lines[-1] if lines and len(lines[-1]) < _MAX_COLUMNS else []
        if last and last[0].baseline - cell.baseline < 0.85 * cell.size and not any(overlaps(cell, it) for it in last):
            last.append(cell)
        else:
            lines.append([cell])
    return [sorted(line, key=lambda cell: cell.left) for line in lines]


def _regions(lines: Sequence[_Printed], line_of: dict[Cell, int]) -> Iterator[Sequence[_Printed]]:
    """The runs of lines that keep to the same columns."""
    end = 0
    for start, first in enumerate(lines):
        if start < end or len(first) < 2:
            continue
        floor, end, fullest, widest = end, start + 1, first, 0.0
        while end < len(lines):
            line = lines[end]
            step = _step(lines[end - 1], line)
            if step > _ROW_STEP * line[0].size or (end - start > 2 and step > widest + 1.2 * line[0].size):
                break
            if _crosses(line, fullest):  # a spanning cell, if the table goes on after it at the same pace
                below = lines[end + 1] if end + 1 < len(lines) else []
                goes_on = len(below) > 1 and not _crosses(below, fullest) and _step(line, below) < widest + 1
                if step > (widest or step) + 1 or not (len(line) > 2 or goes_on):
                    break
            fullest, widest, end = max(line, fullest, key=len), max(widest, step), end + 1
        # Text at the left margin that is drawn after all the rest follows the table.
        while len(last := lines[end - 1]) == 1 and last[0].left < fullest[0].right:
            if line_of[last[0]] < max(line_of[cell] for line in lines[max(start, end - 9) : end] for cell in line):
                break
            end -= 1
        top = start  # a tall cell of the first row may start above the others
        while top > floor and line_of[lines[top - 1][0]] > line_of[first[0]]:
            top -= 1
        if top > floor and end > start + 1 and _is_tight_header(lines[top - 1], lines[top], fullest, widest):
            top -= 1
        yield lines[top:end]


def _is_tight_header(line: _Printed, below: _Printed, fullest: _Printed, most: float) -> bool:
    """Whether `line` is the names of columns, with no more than a space between them."""
    spans_columns = sum(overlaps(line[0], cell) for cell in fullest) > 1
    return spans_columns and not _crosses(line, fullest) and _step(line, below) < most + 2


def _step(above: _Printed, below: _Printed) -> float:
    return min(cell.baseline for cell in above) - max(cell.baseline for cell in below)


def _crosses(line: _Printed, other: _Printed) -> bool:
    """Whether a cell of `line` runs across the columns of `other`, and is not just a word or two in each."""
    for cell in line:
        if len(under := [each for each in other if overlaps(cell, each)]) > 1:
            words = word_spans(cell)
            if len(words) > len(under) + 2 or _CAPTION.search(cell.text):
                return True
            if any(left < a.right and b.left < right for a, b in pairwise(under) for left, right in words):
                return True
    return False


def _borders(cells: Sequence[Cell], rules: Rules) -> list[float]:
    """The x of each vertical rule beside the first cells."""
    heights = {cell.baseline + 2 for cell in cells[:20]}
    xs = [rule.at for rule in rules.vertical if any(rule.start < y < rule.end for y in heights)]
    return [x for before, x in pairwise([-99.0, *xs]) if x - before > 5]


def _continued(previous: Table, cells: Sequence[Cell], own: Sequence[Column]) -> list[Column] | None:
    """The columns of `previous`, if `cells` keep to them. Facing pages may have different margins."""
    for shift in (0, own[0].left - previous.columns[0].left) if len(own) <= len(previous.columns) else ():
        columns = [Column(it.left + shift, it.right + shift, it.lines) for it in previous.columns]
        fitting = sum(sum(overlaps(cell, column) for column in columns) == 1 for cell in cells)
        if fitting >= 0.9 * len(cells) and len({places(cell, columns)[0] for cell in cells}) >= len(own):
            return columns
    return None


def _is_table(region: Sequence[_Printed], cells: Sequence[Cell], columns: Sequence[Column], *, is_grid: bool) -> bool:
    """Whether aligned text is a table, and not a list, a table of contents, a formula or columns of prose."""
    if not 1 < len(columns) <= _MAX_COLUMNS or sum(len(line) > 1 for line in region) < 2:
        return False
    if is_grid:
        return True
    placed = [places(cell, columns) for cell in cells]
    members = [[cell for cell, at in zip(cells, placed, strict=True) if at == [own]] for own in range(len(columns))]
    if not all(members) or 3 * sum(len(at) > 1 for at in placed) > len(region):
        return False
    if any(_LEADER.search(cell.text) for cell in cells) or any("=" in cell.text.split() for cell in region[0]):
        return False
    if sum(cell.text.startswith("= ") or cell.text.endswith(" =") or cell.text == "=" for cell in cells) > 1:
        return False
    if all(cell.text.endswith(",") for cell in region[0]):  # long names in justified text
        return False
    if len(columns) == 2 and _is_list(*([cell.text for cell in each] for each in members)):
        return False
    is_prose = [median(text_size(cell.text) for cell in each) > _PROSE_SIZE for each in members]
    is_drawn_by_column = len(members[0]) > 2 and placed == sorted(placed)
    if is_drawn_by_column and (len(columns) == 2 or any(is_prose)):
        return False
    if all(is_prose) and median(text_size(cell.text) for cell in region[0]) > _PROSE_SIZE:
        return False
    names = [cell for cell in region[0] if text_size(cell.text) < _PROSE_SIZE and any(map(str.isalpha, cell.text))]
    has_header = len(names) == len(columns) > 2
    aligned = sum(map(_is_aligned, members))
    return has_header or aligned == len(columns) or (len(region) > 2 and 2 * aligned > len(columns))


def _is_list(left: Sequence[str], right: Sequence[str]) -> bool:
    """Whether two columns are items with their bullets, numbered lines, or definitions with their categories."""
    is_numbered = list(left) == [str(number) for number in range(1, len(left) + 1)]
    return is_numbered or all(map(_MARKER.fullmatch, left)) or all(map(_CATEGORY.fullmatch, right))


def _is_aligned(cells: Sequence[Cell]) -> bool:
    """Whether two of `cells` share a left edge, a right edge or a centre."""
    edges = zip(*((cell.left, cell.right, (cell.left + cell.right) / 2) for cell in cells), strict=True)
    return any(other - one < 0.6 for each in edges for one, other in pairwise(sorted(each)))


def _rows(cells: Sequence[Cell], columns: Sequence[Column], rules: Rules) -> list[_Row]:
    placed = [(cell, places(cell, columns)[0]) for cell in cells]
    turns = [(one, other) for (one, a), (other, b) in pairwise(placed) if b < a]  # where a row surely ends
    is_ruled = 2 * sum(_is_parted(one, other, rules) for one, other in turns) > max(len(turns), 2)
    pitch = min((step for one, other in turns if (step := one.baseline - other.baseline) > one.size), default=0)
    rows: list[_Row] = []
    by_baseline: dict[int, _Row] = {}
    row: _Row = {}
    last = len(columns)
    for cell, at in placed:
        above = row[at][-1] if at in row else None
        if above and at == last:
            step = above.baseline - cell.baseline
            is_wrap = is_ruled or step < pitch - 0.5 or (step < 1.6 * cell.size and _wraps(above, cell, columns[at]))
            goes_on = step < cell.size / 2 or (is_wrap and not _is_parted(above, cell, rules))
        elif at > last:
            goes_on = cell.baseline > min(each[-1].baseline for each in row.values()) - 0.9 * cell.size
        else:  # some writers draw a line of each cell in turn
            goes_on = above is not None and is_ruled and not _is_parted(above, cell, rules)
        beside = by_baseline.get(round(cell.baseline))
        if beside is not None and at not in beside and not (goes_on and at == last):
            row = beside
        elif not goes_on:
            rows.append(row := {})
        row.setdefault(at, []).append(cell)
        by_baseline.setdefault(round(cell.baseline), row)
        last = at
    return rows


def _wraps(above: Cell, cell: Cell, column: Column) -> bool:
    """Whether `cell` goes on with the text of `above`, which had no room for its first word."""
    if above.broken:
        return True
    first_word = 2 if has_cjk(cell.text[0]) else 0.6 * (len(cell.text.split()[0]) + 1)
    is_full = above.right - above.left + first_word * cell.size > column.right - column.left
    return is_full and text_size(above.text) > 12 and (" " in above.text or has_cjk(above.text))


def _is_parted(above: Cell, below: Cell, rules: Rules) -> bool:
    """Whether a horizontal rule runs between two cells. An underline is too close to its text to count."""
    low, high = (bisect_left(rules.horizontal, (y,)) for y in (below.baseline, above.baseline - 0.2 * above.size))
    return any(rule.start - 1 < below.left < rule.end for rule in rules.horizontal[low:high])


def _texts(row: _Row, columns: Sequence[Column], vocabulary: Vocabulary) -> list[str]:
    """The text under each column. A value that spans several stands in each."""
    texts = [""] * len(columns)
    for at, cells in sorted(row.items()):
        text = cells[0].text
        for above, cell in pairwise(cells):
            if above.broken:
                text += "-" if vocabulary.has_hyphen(above.text.split()[-1], cell.text.split()[0]) else ""
            else:
                text += wrap_space(above.text, cell.text)
            text += cell.text
        for each in places(cells[0], columns) if len(row) > 1 else [at]:
            texts[each] = text + "-" * cells[-1].broken
    return texts
