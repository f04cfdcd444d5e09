"""The straight lines that are drawn on a PDF page, such as a table's borders."""

from collections.abc import Iterator
from ctypes import c_float, c_int
from itertools import islice
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped]
from pypdfium2 import raw

_MAX_PATHS = 5_000  # on a page; more are a drawing
_MAX_SEGMENTS = 400  # of one path
_THICKNESS = 3  # points

Box = tuple[float, float, float, float]  # left, bottom, right, top


class Rule(NamedTuple):
    at: float  # the y of a horizontal rule, or the x of a vertical one
    start: float
    end: float


class Rules(NamedTuple):
    """A page's horizontal and vertical lines, sorted."""

    horizontal: list[Rule]
    vertical: list[Rule]


def read_rules(page: pypdfium2.PdfPage) -> Rules:
    rules = Rules([], [])
    for path in islice(_paths(page), _MAX_PATHS):
        for left, bottom, right, top in _strokes(path):
            if top - bottom < min(_THICKNESS, right - left):
                rules.horizontal.append(Rule((top + bottom) / 2, left, right))
            elif right - left < _THICKNESS < top - bottom:
                rules.vertical.append(Rule((left + right) / 2, bottom, top))
    return Rules(sorted(rules.horizontal), sorted(rules.vertical))


def _paths(page: pypdfium2.PdfPage) -> Iterator[pypdfium2.PdfObject]:
    """`page.get_objects` would wrap every run of text as well."""
    for index in range(raw.FPDFPage_CountObjects(page)):
        if raw.FPDFPageObj_GetType(item := raw.FPDFPage_GetObject(page.raw, index)) == raw.FPDF_PAGEOBJ_PATH:
            yield pypdfium2.PdfObject(item, page=page)


def _strokes(path: pypdfium2.PdfObject) -> Iterator[Box]:
    """The bounds of a thin path, or of each line of a stroked one, such as a cell's box or a whole grid."""
    left, bottom, right, top = bounds = path.get_bounds()
    if min(right - left, top - bottom) < _THICKNESS:
        yield bounds
        return
    fill, stroke, x, y = c_int(), c_int(), c_float(), c_float()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    if not stroke.value or (count := raw.FPDFPath_CountSegments(path)) > _MAX_SEGMENTS:
        return
    matrix, last = path.get_matrix(), (0.0, 0.0)
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point = matrix.on_point(x.value, y.value)
        if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_LINETO:
            (left, right), (bottom, top) = sorted((last[0], point[0])), sorted((last[1], point[1]))
            yield left, bottom, right, top
        last = point
