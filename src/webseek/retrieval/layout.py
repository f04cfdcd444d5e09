"""Where things are in a document: its lines, sections, code blocks and tables, by character offset."""

import re
from bisect import bisect_right
from functools import cached_property
from itertools import accumulate

from webseek.core.text import shorten
from webseek.extract.document import Document
from webseek.extract.markdown import OPTION_BLOCK, Section, code_blocks, fence_of, split_sections
from webseek.retrieval.window import Span, span_at

_TABLE = re.compile(r"^[ \t]*+\|[^\n]*+\n[ \t]*+\|[ :|-]++(?:\n[ \t]*+\|[^\n]*+)*+", re.MULTILINE)
_HEADING_ID = re.compile(r" ?\{ ?#[^\s{}]+ ?\}$")
_HEADING_SIZE = 100
_MAX_MARKUP_CHARS = 500  # a longer line is text to read


class Layout:
    """Each fact is worked out when it is first needed. A verbatim document has lines and nothing else."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.text = document.text

    @cached_property
    def lines(self) -> list[int]:
        """The offset at which each line starts."""
        return [0, *accumulate(len(line) + 1 for line in self.text.removesuffix("\n").split("\n")[:-1])]

    @cached_property
    def sections(self) -> list[Section]:
        return [] if self.document.verbatim else split_sections(self.text)

    @cached_property
    def code(self) -> list[Span]:
        return [] if self.document.verbatim else list(code_blocks(self.text))

    @cached_property
    def tables(self) -> list[Span]:
        found = () if self.document.verbatim else _TABLE.finditer(self.text)
        return [table.span() for table in found if not span_at(self.code, table.start())]

    @cached_property
    def ids(self) -> list[Span]:
        """The ` {#id}` of each heading. It is our mark, and no word of the page."""
        found = (_HEADING_ID.search(self.text, section.start, section.body) for section in self.sections)
        return [mark.span() for mark in found if mark]

    @cached_property
    def options(self) -> list[Span]:
        """The code blocks that only name a command's option, which the next paragraph explains."""
        return [code for code in self.code if OPTION_BLOCK.fullmatch(self.text, *code)]

    @cached_property
    def blocks(self) -> list[Span]:
        """What a window should not end in: a code block or table, or a heading or option with the first of its text."""
        blocks: list[Span] = []
        headings = [(section.start, section.body + 3) for section in self.sections if section.level]
        options = [(start, end + 3) for start, end in self.options]
        for start, end in sorted([*self.code, *self.tables, *headings, *options]):
            if blocks and start < blocks[-1][1]:
                start = blocks.pop()[0]
            blocks.append((start, end))
        return blocks

    def line_at(self, offset: int) -> int:
        """The index of the line that holds `offset`."""
        return bisect_right(self.lines, offset) - 1

    def line_start(self, index: int) -> int:
        return self.lines[index] if index < len(self.lines) else len(self.text)

    def line_mark(self, start: int, end: int) -> str:
        """The anchor that reads the lines from offset `start` to `end`."""
        first, last = self.line_at(start) + 1, self.line_at(max(start, end - 1)) + 1
        return f"{{#L{first}}}" if first == last else f"{{#L{first}-L{last}}}"

    def section_at(self, offset: int) -> int | None:
        index = bisect_right(self.sections, offset, key=lambda section: section.start) - 1
        return index if index >= 0 else None

    def heading(self, index: int, *, anchored: bool = False, whole: bool = False) -> str:
        section = self.sections[index]
        line = f"{'#' * section.level} {section.heading if whole else shorten(section.heading, _HEADING_SIZE)}"
        return f"{line} {{#{section.anchor}}}" if anchored else line

    def path(self, index: int | None) -> list[int]:
        """A section and those that it is inside, outermost first, without the one that is the whole page."""
        if index is None or not self.sections[index].level:
            return []
        path = [*self.sections[index].parents, index]
        return path[1:] if len(path) > 1 and self._has_one_top else path

    def past_markup(self, offset: int) -> int:
        """`offset`, or if that is inside a fence or a table's header, the line after. A part of either misleads."""
        line = self.line_at(offset) if offset else 0
        start = self.line_start(line) if offset else 0
        end = offset
        if start < offset and (code := span_at(self.code, start)):
            is_closing = line == self.line_at(code[1] - 1) and fence_of(self.text[start : code[1]])
            end = self.line_start(line + 1) if start == code[0] or is_closing else offset
        elif (table := span_at(self.tables, offset)) and table[0] < offset:
            end = max(offset, self.line_start(self.line_at(table[0]) + 2))
        return end if end - offset <= _MAX_MARKUP_CHARS else offset

    def opening(self, offset: int) -> str:
        """The fence of the code block, or the header of the table, that began before `offset` and goes on there."""
        for spans, lines in ((self.code, 1), (self.tables, 2)):
            if block := span_at(spans, offset):
                end = self.line_start(self.line_at(block[0]) + lines)
                return self.text[block[0] : end].rstrip() if end <= offset else fence_of(self.text[block[0] : offset])
        return ""

    def shown(self, start: int, end: int) -> str:
        """The text from `start` to `end`, without the ids of its headings."""
        parts = []
        for id_start, id_end in self.ids[bisect_right(self.ids, start, key=lambda span: span[1]) :]:
            if id_start >= end:
                break
            parts.append(self.text[start:id_start])
            start = id_end
        return "".join([*parts, self.text[start:end]])

    @cached_property
    def _has_one_top(self) -> bool:
        return sum(section.level > 0 and not section.parents for section in self.sections) == 1
