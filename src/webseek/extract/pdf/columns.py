"""The columns of a PDF table, found from where its text stands."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, groupby, pairwise
from statistics import median

from msgspec import Struct

from webseek.extract.pdf.lines import Cell


class Column(Struct):
    left: float
    right: float
    lines: set[int]  # the indexes of the printed lines that have text in it


def overlaps(one: Cell | Column, other: Cell | Column) -> bool:
    return min(one.right, other.right) - max(one.left, other.left) > 0.3


def word_spans(cell: Cell) -> list[tuple[float, float]]:
    edges = [cell.left, *chain(*cell.gaps), cell.right]
    return list(zip(edges[::2], edges[1::2], strict=True))


def split_tight(lines: Sequence[Sequence[Cell]]) -> dict[Cell, list[Cell]]:
    """Each cell of a table's printed lines, cut where two columns are no further apart than two words."""
    cells = list(chain(*lines))
    strips: list[list[float]] = []  # the left and right of each band that words cover, from top to bottom
    for left, right in sorted(chain(*map(word_spans, cells))):
        if not strips or left > strips[-1][1] + 1:
            strips.append([left, right])
        strips[-1][1] = max(strips[-1][1], right)
    headers = [left for cell in lines[0] for left, _ in word_spans(cell)]
    starts, ends = [cell.left for cell in cells], [cell.right for cell in cells]
    gaps = [gap for cell in cells for gap in cell.gaps]

    def holds(strip: list[float], xs: list[float]) -> bool:
        return any(strip[0] <= x <= strip[1] for x in xs)

    cuts = []
    for one, other in pairwise(strips):
        widths = [right - left for left, right in gaps if left <= one[1] < right]
        is_wide = len(widths) > 2 and max(widths) > min(widths) + 1 and median(widths) > 0.6 * cells[0].size
        if holds(one, headers) and holds(other, headers) and (is_wide or (holds(one, ends) and holds(other, starts))):
            cuts.append((one[1] + other[0]) / 2)
    # A cell that fills its column runs into the next, whose text still starts where it does in the other lines.
    margins = [x for x, count in Counter(round(x, 1) for x in starts).items() if count > 1]
    spanning = _spanning(lines)
    return {cell: _cut(cell, cuts, margins if cell in spanning else ()) for cell in cells}


def _cut(cell: Cell, gutters: Sequence[float], margins: Sequence[float]) -> list[Cell]:
    """`cell`, cut at each space that holds one of the `gutters` or ends at one of the `margins`."""
    words = cell.text.split()
    cuts = [
        at
        for at, (left, right) in enumerate(cell.gaps, 1)
        if any(left < x < right for x in gutters) or any(abs(right - x) < 0.2 for x in margins)
    ]
    if not cuts or len(words) != len(spans := word_spans(cell)):
        return [cell]
    parts = [
        Cell(" ".join(words[start:stop]), spans[start][0], spans[stop - 1][1], cell.baseline, cell.size)
        for start, stop in pairwise([0, *cuts, len(words)])
    ]
    parts[-1].broken = cell.broken
    return parts


def columns_of(lines: Sequence[Sequence[Cell]], borders: Sequence[float]) -> list[Column]:
    """The columns of a table's printed lines, from left to right. `borders` has the x of each vertical rule."""
    columns: list[Column] = []
    spanning = _spanning(lines)
    cells = [(cell, index) for index, line in enumerate(lines) for cell in line if cell not in spanning]
    for cell, index in sorted(cells, key=lambda each: each[0].left):
        if not (columns and overlaps(columns[-1], cell)):
            columns.append(Column(cell.left, cell.right, set()))
        columns[-1].right = max(columns[-1].right, cell.right)
        columns[-1].lines.add(index)
    is_grid = len(borders) > 2
    if is_grid:
        pairs = [
            at
            for at, (one, other) in enumerate(pairwise(columns))
            if not any(one.right - 1 < x < other.left + 1 for x in borders)
            and 2 * len(one.lines & other.lines) < len(one.lines | other.lines)
        ]
    else:
        pairs = _headers_with_values(columns)
    for at in sorted(pairs, reverse=True):
        one, other = columns[at : at + 2]
        columns[at : at + 2] = [Column(one.left, other.right, one.lines | other.lines)]
    return columns


def places(cell: Cell, columns: Sequence[Column]) -> list[int]:
    """The indexes of the columns that `cell` is in, or else that of the nearest."""
    inside = [at for at, column in enumerate(columns) if overlaps(cell, column)]
    gaps = [max(column.left - cell.right, cell.left - column.right) for column in columns]
    return inside or [gaps.index(min(gaps))]


def _spanning(lines: Sequence[Sequence[Cell]]) -> set[Cell]:
    """The cells that reach across the gap between two cells of one of the fullest lines."""
    fullest = sorted(lines, key=len, reverse=True)[:5]
    gaps = {(one.right, other.left) for line in fullest for one, other in pairwise(line)}
    return {cell for line in lines for cell in line if any(cell.left < a and b < cell.right for a, b in gaps)}


def _headers_with_values(columns: Sequence[Column]) -> list[int]:
    """The index of each column that is one with the next: a header is often aligned otherwise than its values."""
    kinds = ["header" if column.lines == {0} else "both" if 0 in column.lines else "values" for column in columns]
    pairs: list[int] = []
    for is_whole, same in groupby(range(len(columns)), lambda at: kinds[at] == "both"):
        run = list(same)
        if is_whole:
            continue
        if len(run) % 2 == 0 and all(kinds[at] != kinds[at + 1] for at in run[::2]):
            pairs += run[::2]
            continue
        for at in (at for at in run if kinds[at] == "values"):
            gaps = [
                (columns[first + 1].left - columns[first].right, first)
                for first in (at - 1, at)
                if 0 <= first < len(columns) - 1 and columns[first].lines.isdisjoint(columns[first + 1].lines)
            ]
            pairs += [min(gaps)[1]] if gaps else []
    return list(set(pairs))
