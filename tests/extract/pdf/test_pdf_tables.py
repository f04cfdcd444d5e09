"""Each value of a PDF table stands under its own header, and other aligned text is no table."""

import pytest

from support.pdfs import line, lines, pdf
from webseek.extract.formats import extract

HEADER = ["Parameter", "MIN", "TYP", "MAX"]
ROWS = [["Supply", "18", "33", "55"], ["Leakage", "", "", "120"], ["Start", "4", "", ""], ["Drift", "", "25", ""]]
PROSE = "A kettle heats water with an element"


def read(*pages):
    return extract(pdf(*pages), "https://example.org/sheet.pdf").text


def rows_of(text):
    rows = [row for row in text.split("\n") if row.startswith("|") and "---" not in row]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


def table(rows, *, align=0.0, header_align=0.0, ruled=False, y=600):
    """A cell's lines are parted by newlines. An alignment is 0 for left, 0.5 for centre and 1 for right."""
    stream, top = "", y
    for row in rows:
        for at, cell in enumerate(row):
            share = 0 if not at else header_align if row is HEADER else align
            for down, text in enumerate(cell.splitlines()):
                width = len(text) * (5.56 if text.isdigit() else 7)
                stream += line(text, y - 12 - 12 * down, 76 + 100 * at + share * (92 - width))
        y -= 6 + 12 * max(cell.count("\n") + 1 for cell in row)
        stream += f"72 {y} m 472 {y} l S\n" * ruled
    return stream + "".join(f"{x} {top} m {x} {y} l S\n" for x in range(72, 473, 100)) * ruled


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("header_align", [0, 0.5, 1])
@pytest.mark.parametrize("align", [0, 0.5, 1])
def test_blank_cells_keep_their_place(align, header_align, ruled):
    stream = table([HEADER, *ROWS], align=align, header_align=header_align, ruled=ruled)
    assert rows_of(read(lines(PROSE, y=620) + stream + lines("That is all.", y=495))) == [HEADER, *ROWS]


@pytest.mark.parametrize("ruled", [False, True])
def test_a_wrapped_cell_is_one_cell(ruled):
    rows = [HEADER, ROWS[0], ["Time from cold\nto a boil", "", "see the second\nnote", "9"], *ROWS[1:]]
    assert rows_of(read(table(rows, ruled=ruled))) == [[cell.replace("\n", " ") for cell in row] for row in rows]


@pytest.mark.parametrize("repeated", [[], [HEADER]])
def test_a_table_that_runs_over_pages_has_its_header_on_each(repeated):
    text = read(table([HEADER, *ROWS], y=760), table([*repeated, *ROWS[1:3]], y=760))
    assert rows_of(text) == [HEADER, *ROWS, HEADER, *ROWS[1:3]]


def test_columns_that_are_a_space_apart_are_told_apart():
    rows, xs = [HEADER, *ROWS], (72, 160, 183, 207)
    cells = [(text, 600 - 14 * at, x) for at, row in enumerate(rows) for text, x in zip(row, xs, strict=True)]
    assert rows_of(read("".join(line(*cell) for cell in cells if cell[0]))) == rows


def test_a_cell_that_fills_its_column_stays_apart_from_the_next():
    rows = [HEADER, *ROWS, ["Standby current drain", "1", "2", "3"]]
    assert rows_of(read(table(rows))) == rows


@pytest.mark.parametrize(
    "stream",
    [
        lines(*[PROSE] * 6) + lines(*[PROSE] * 6, x=320),
        "".join(line(PROSE, y) + line(PROSE, y, 320) for y in range(700, 640, -12)),
        "".join(line(f"{n}.", 700 - 12 * n) + line("Fill it", 700 - 12 * n, 120) for n in range(1, 5)),
        lines("a = 1      # one", "b = 2      # two", font="M"),
    ],
    ids=["two columns", "two columns drawn across", "a list", "code"],
)
def test_other_aligned_text_is_no_table(stream):
    assert "|" not in read(stream)
