"""The part of a document that an address's fragment names."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from operator import itemgetter
from urllib.parse import unquote

from webseek.extract.markdown import find_section, section_span
from webseek.retrieval.find import literal
from webseek.retrieval.layout import Layout
from webseek.retrieval.window import Span, span_at

LINE_RANGE = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?", re.IGNORECASE)
_PAGE_RANGE = re.compile(r"(?:^|&)page=(\d{1,9})(?:-(\d{1,9}))?(?:&|$)", re.IGNORECASE)
# https://wicg.github.io/scroll-to-text-fragment/#syntax
_TEXT_DIRECTIVE = re.compile(r"(?:^|&)text=(?:([^,&]*)-,)?([^,&]+)")
_RULE = "\n\n---\n\n"
_WHOLE_PAGE = ("", "top", "readme")


def locate(layout: Layout, fragment: str) -> Span | None:
    """The start and end of what `fragment` names, or None if the document has no such part."""
    name, _, directives = fragment.partition(":~:")
    span = _quoted_text(layout, directives) or _lines(layout, name) or _pages(layout, name) or _anchor(layout, name)
    # A single-page app's own path names the page, but where anchors are JSON Pointers it is a wrong one.
    is_route = name.startswith(("/", "!")) and not any(each.anchor.startswith("/") for each in layout.sections)
    if span is None and (is_route or (name.lower() in _WHOLE_PAGE and not directives)):
        return 0, len(layout.text)
    return span


def page_starts(layout: Layout) -> dict[int, int]:
    """The index of the first line of each page of a PDF."""
    found = ((_PAGE_RANGE.fullmatch(name), line) for name, line in layout.document.targets.items())
    return {int(page[1]): line for page, line in found if page}


def pages_at(layout: Layout, offsets: Iterable[int]) -> list[int]:
    """The pages of a PDF that hold these offsets, in order."""
    starts = sorted((line, page) for page, line in page_starts(layout).items())
    found = (bisect_right(starts, layout.line_at(offset), key=itemgetter(0)) for offset in offsets)
    return sorted({starts[after - 1][1] for after in found if after})


def _lines(layout: Layout, name: str) -> Span | None:
    """A lone line is where reading starts: links name a function by its first."""
    if not (layout.document.verbatim and (found := LINE_RANGE.fullmatch(name))):
        return None
    first, last = sorted([int(found[1]), int(found[2] or max(int(found[1]), len(layout.lines)))])
    if first > len(layout.lines) or last < 1:
        return None
    return layout.line_start(max(0, first - 1)), layout.line_start(last)


def _pages(layout: Layout, name: str) -> Span | None:
    if not (found := _PAGE_RANGE.search(name)):
        return None
    first, last = sorted([int(found[1]), int(found[2] or found[1])])
    starts = page_starts(layout)
    if first not in starts:
        return None
    following = min((line for page, line in starts.items() if page > last), default=len(layout.lines))
    return layout.line_start(starts[first]), layout.line_start(following)


def _anchor(layout: Layout, name: str) -> Span | None:
    """A heading's own id comes first, then any other id, then a heading that is spelt much like `name`."""
    wanted, targets = unquote(name), layout.document.targets
    index = find_section(layout.sections, name)
    if index is None or unquote(layout.sections[index].anchor) != wanted:
        for each in (name, wanted, f"user-content-{wanted}"):
            if each in targets:
                return _entry(layout, layout.line_start(targets[each]))
    return None if index is None else _rest_of_section(layout, layout.sections[index].start)


def _quoted_text(layout: Layout, directives: str) -> Span | None:
    if not (directive := _TEXT_DIRECTIVE.search(directives)):
        return None
    prefix, words = unquote(directive[1] or ""), unquote(directive[2])
    for wanted in filter(str.strip, (f"{prefix} {words}", words)):
        if found := literal(wanted).search(layout.text):
            block = span_at(layout.code, found.start()) or span_at(layout.tables, found.start())
            start = layout.line_start(layout.line_at(found.start()))
            return _rest_of_section(layout, block[0] if block and start - block[0] < 1_000 else start)
    return None


def _entry(layout: Layout, start: int) -> Span:
    """From `start` to the end of its section, or to the next rule if rules set its entries apart."""
    _, end = _rest_of_section(layout, start)
    if layout.text.endswith(_RULE, 0, start) and (rule := layout.text.find(_RULE, start, end)) >= 0:
        return start, end if span_at(layout.code, rule) else rule + 1
    return start, end


def _rest_of_section(layout: Layout, start: int) -> Span:
    """From `start` to the end of its section, with the sections inside that."""
    sections, index = layout.sections, layout.section_at(start)
    if index is None:
        return start, len(layout.text)
    return start, section_span(sections, index)[1]
