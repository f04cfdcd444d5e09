"""The lines of text on one PDF page, each with its place and its type."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from ctypes import c_double, c_int, create_string_buffer
from functools import lru_cache
from itertools import pairwise
from math import hypot
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped]
from msgspec import Struct
from pypdfium2 import raw

from webseek.extract.cjk import has_cjk
from webseek.extract.pdf.rules import Rules

# PDFium joins a line that ends in a hyphen to the next, and leaves one of these in the hyphen's place.
_HYPHEN_MARKS = "\ufffe\x02"
_LINE = re.compile(rf"[^\r\n{_HYPHEN_MARKS}]+[{_HYPHEN_MARKS}]?")
_EXPONENT = re.compile(r"(?<=\S)[-+−]?\d+")  # where one may be
_SMALLER = 0.9  # than the text around it: a superscript or subscript
_FIXED_WIDTH = re.compile(
    rb"(?i)mono(?!type)|courier|consol|menlo|monaco|typewriter|code|nimbusmon|(?:cm|sf|tx|ec)\w?tt"
)
_SPACE, _COLUMN = 0.18, 1.1  # the least gaps between words and between columns, in ems


class Cell(Struct, eq=False):
    """A part of a line that a wide gap or a rule sets apart, as in a table. Most lines are one."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    broken: bool = False
    gaps: list[tuple[float, float]] = []  # the left and right of each space in `text`


class Line(Struct):
    """A line of text. Distances are in points, from the bottom left corner of the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    fixed_width: bool
    broken: bool = False  # it ends in a hyphen, which is not in `text`, and its word goes on in the next line
    cells: list[Cell] = []

    def parts(self) -> list["Line | Cell"]:
        """The line and its cells, which each hold their own copy of the text."""
        return [self, *self.cells]


class _Glyph(NamedTuple):
    x: float
    baseline: float
    size: float


class _Layer:
    """A page's text layer. Its buffers are reused, since making one costs more than PDFium's own work."""

    def __init__(self, page: pypdfium2.PdfTextPage) -> None:
        self._handle = page.raw
        self._glyphs: dict[int, _Glyph] = {}
        self._x, self._y, self._matrix, self._box = c_double(), c_double(), raw.FS_MATRIX(), raw.FS_RECTF()
        self._font, self._flags = create_string_buffer(128), c_int()

    def glyph(self, at: int) -> _Glyph:
        if not (glyph := self._glyphs.get(at)):
            handle, matrix = self._handle, self._matrix
            raw.FPDFText_GetCharOrigin(handle, at, self._x, self._y)
            raw.FPDFText_GetMatrix(handle, at, matrix)  # many writers set every font at size 1, and scale it
            size = abs(raw.FPDFText_GetFontSize(handle, at)) * hypot(matrix.c, matrix.d)
            glyph = self._glyphs[at] = _Glyph(self._x.value, self._y.value, round(size, 1) or 1.0)
        return glyph

    def size(self, at: int) -> float:
        return self.glyph(at).size

    def gap(self, before: int, after: int) -> tuple[float, float]:
        """The right edge of one character, and the left edge of another."""
        raw.FPDFText_GetLooseCharBox(self._handle, before, self._box)
        right = self._box.right
        raw.FPDFText_GetLooseCharBox(self._handle, after, self._box)
        return right, self._box.left

    def right(self, at: int) -> float:
        raw.FPDFText_GetLooseCharBox(self._handle, at, self._box)
        return float(self._box.right)

    def is_fixed_width(self, at: int) -> bool:
        self._font.value = b""  # PDFium leaves the buffer alone if the name is missing or too long
        raw.FPDFText_GetFontInfo(self._handle, at, self._font, len(self._font), self._flags)
        return not (name := self._font.value) or bool(self._flags.value & 1) or _names_fixed_width(name)


@lru_cache(256)
def _names_fixed_width(font: bytes) -> bool:
    return _FIXED_WIDTH.search(font) is not None


def read_lines(page: pypdfium2.PdfPage, rules: Rules, *, hides_spaces: bool = False) -> list[Line]:
    """The page's lines. With `hides_spaces`, every gap between two letters is measured, which takes longer."""
    with closing(page.get_textpage()) as text_page:
        text, count = text_page.get_text_range(), text_page.count_chars()
        if len(text) != count:  # PDFium left some out, so places in `text` are not its own
            text = "".join(chr(min(raw.FPDFText_GetUnicode(text_page, at), 0x10FFFF)) for at in range(count))
        layer, lines = _Layer(text_page), list[Line]()
        for run, start in _runs(layer, _with_underscores(rules, text_page, text)):
            _part_words(layer, run, start, rules, hides_spaces and not run.fixed_width)
            if not (lines and _continues(lines[-1], run)):
                lines.append(run)
    for line in lines:
        for part in line.parts():
            if not part.text.isascii():
                part.text = part.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            part.text = part.text.strip()
    return lines


def _runs(layer: _Layer, text: str) -> Iterator[tuple[Line, int]]:
    """Pieces of lines in one size, each with its offset. PDFium breaks a line at only some superscripts."""
    size = layer.size
    for line in _LINE.finditer(text):
        if not (inked := range(line.end() - len(line[0].lstrip()), line.start() + len(line[0].rstrip()))):
            continue
        cuts = set(line.span())
        if (small := size(inked[0])) < _SMALLER * size(inked[-1]):
            cuts.add(next(at for at in inked if not text[at].isspace() and size(at) > small))
        for number in _EXPONENT.finditer(text, line.start() + 1, line.end()):
            if (small := size(number.end() - 1)) < _SMALLER * size(number.start() - 1):
                cuts |= {next(at for at in range(*number.span()) if size(at) == small), number.end()}
        for start, end in pairwise(sorted(cuts)):
            if words := text[start:end].strip():
                first = text.index(words, start)
                yield _line(layer, text[start:end], first, first + len(words) - 1), start


def _part_words(layer: _Layer, run: Line, start: int, rules: Rules, hides_spaces: bool) -> None:
    """Cuts `run` into cells, and adds the spaces that PDFium did not see."""

    def gap(left: int, right: int) -> float:
        end, begin = layer.gap(start + left, start + right)
        return (begin - end) / run.size

    text = run.text
    words = [word.span() for word in re.finditer(r"\S+", text)]
    if hides_spaces:
        inside = [at for begin, end in words for at in range(begin + 1, end)]
        cuts = [at for at in inside if gap(at - 1, at) > _SPACE]
        if 0 < len(cuts) < len(inside) / 2:  # more are a title's spaced letters
            edges = sorted([*cuts, *cuts, *(edge for word in words for edge in word)])
            words = list(zip(edges[::2], edges[1::2], strict=True))
            run.text = " ".join(text[begin:end] for begin, end in pairwise([0, *cuts, len(text)]))
    cell = Cell("", run.left, run.right, run.baseline, run.size)
    parts = [text[slice(*word)] for word in words[:1]]
    for (_, end), (begin, stop) in pairwise(words):
        low, high = layer.gap(start + end - 1, start + begin)
        is_wide = high - low > run.size * _COLUMN * (2 if text[end - 1] in ".:!?" else 1)  # more follows a sentence
        if is_wide or (rules.vertical and _has_border(rules, low, high, run.baseline)):
            if not run.cells:
                cell.baseline = layer.glyph(start + words[0][0]).baseline
            cell.text, cell.right = " ".join(parts), low
            run.cells.append(cell)
            cell, parts = Cell("", high, run.right, layer.glyph(start + begin).baseline, run.size), []
        else:
            cell.gaps.append((low, high))
        parts.append(text[begin:stop])
    cell.text, cell.broken = " ".join(parts), run.broken
    run.cells.append(cell)


def _has_border(rules: Rules, left: float, right: float, baseline: float) -> bool:
    between = rules.vertical[bisect_left(rules.vertical, (left - 1,)) : bisect_left(rules.vertical, (right + 1,))]
    return any(rule.start < baseline + 2 < rule.end for rule in between)


def _line(layer: _Layer, text: str, first: int, last: int) -> Line:
    start, end = layer.glyph(first), layer.glyph(last)
    # CJK characters have one width in any font, so they are no sign of code.
    is_cjk = has_cjk(text) and 2 * sum(map(has_cjk, text)) > len(text.strip())
    fixed_width = not is_cjk and all(map(layer.is_fixed_width, {*range(first, last, 12), last}))
    # PDFium marks a hyphen only after a letter, and so not in `UTF-8` or in the `--` of a flag.
    is_flag = text.endswith("--") and not fixed_width and layer.is_fixed_width(last)
    broken = text[-1] in _HYPHEN_MARKS or is_flag or (not fixed_width and bool(re.fullmatch(r"\w-", text[-2:])))
    right, size = layer.right(last), max(start.size, end.size)
    return Line(text[:-1] if broken else text, start.x, right, end.baseline, size, fixed_width, broken)


def _continues(line: Line, run: Line) -> bool:
    """Add `run` to `line` if it stands to the right of it, as a superscript or subscript if it is set as one."""
    rise, gap = run.baseline - line.baseline, run.left - line.right
    if gap < -line.size / 2 or abs(rise) > 0.6 * max(line.size, run.size):
        return False
    cell, (first, *rest) = line.cells[-1], run.cells
    added = "-" if line.broken else ""
    if run.size < _SMALLER * line.size and abs(rise) > 0.1 * line.size and gap < line.size / 2:
        script = run.text.strip()
        added += ("^" if rise > 0 else "_") + (script if script.isalnum() else f"({script})")
        added += " " if run.text.endswith(" ") else ""
        line.text += added
        cell.text, cell.right, cell.broken = cell.text + added, run.right, run.broken
    else:
        has_space = line.text.endswith(" ") or run.text.startswith(" ")
        parted = gap > 0.2 * line.size and not has_space
        line.text += added + (f" {run.text}" if parted else run.text)
        if gap > _COLUMN * line.size or (gap > 0 and abs(rise) > 0.45 * line.size and run.size == line.size):
            line.cells += run.cells
        else:
            cell.text += added + (" " if parted or has_space else "") + first.text
            cell.gaps += [(cell.right, first.left)] * (parted or has_space) + first.gaps
            cell.right, cell.broken = first.right, first.broken
            line.cells += rest
        line.fixed_width &= run.fixed_width
        if run.size > line.size:  # the line began with a footnote's mark
            line.size, line.baseline = run.size, run.baseline
    line.right, line.broken = run.right, run.broken
    return True


def _with_underscores(rules: Rules, page: pypdfium2.PdfTextPage, text: str) -> str:
    """Restores underscores, which TeX draws as short rules and the text has as spaces."""
    chars = list(text)
    for height, left, right in rules.horizontal:
        if 2 < right - left < 8:
            before = page.get_index(left - 2, height + 2.2, 2, 2)
            if before is not None and text[before + 1 : before + 2] == " ":
                chars[before + 1] = "_"
    return "".join(chars)
