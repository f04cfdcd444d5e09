"""The part of a document that a caller asked for, within the budget. It is pure, so a worker process can run it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from webseek.core.errors import UsageError
from webseek.core.model import Page, ReadRequest
from webseek.core.text import CHARS_PER_TOKEN, count_tokens, quoted, shorten
from webseek.engine.render import page_room, render_page, whole_of
from webseek.extract.document import Document
from webseek.extract.markdown import outline
from webseek.retrieval.budget import quoted_size
from webseek.retrieval.find import MAX_PLACES, find
from webseek.retrieval.fragments import locate, page_starts, pages_at
from webseek.retrieval.layout import Layout
from webseek.retrieval.window import Span, window

if TYPE_CHECKING:
    from webseek.retrieval.split import Passage

_OUTLINE_TOKENS = 300
_OUTLINE_SHARE = 5  # it takes at most a fifth of a first window
_CONTEXT_SHARE = 4
_NOTES_SHARE = 4
_WIDEST_COUNT = f"Found in {MAX_PLACES:,} places or more; these are {MAX_PLACES:,} to {MAX_PLACES:,}."
_WIDEST_LINE_MARK = "{#L9999999-L9999999}"
_PAGES_NOTE_SIZE = 60
_ANSWERED = 0.35  # of the question's words; a page that has the answer seldom falls below it
_PARTS_PER_BUDGET = 3  # a prompt with more parts than this may have more than the default budget


class Selection(NamedTuple):
    page: Page
    coverage: float = 1  # the share of the question's words, by rarity, that the best passages have

    @property
    def is_answered(self) -> bool:
        return self.coverage >= _ANSWERED


def grown_budget(question: str, tokens: int, most: int) -> int:
    """The budget for a caller that named none: `tokens`, or more for a question of many parts."""
    from webseek.retrieval.instruction import parse_instruction

    parts = sum(1 if part.form == "question" else 2 for part in parse_instruction(question).parts)
    return max(tokens, min(most, 2 * tokens, tokens * parts // _PARTS_PER_BUDGET))


def select_part(document: Document, page: Page, fragment: str, request: ReadRequest, tokens: int) -> Selection:
    """`page` with the text that `request` and `fragment` ask for, rendered in `tokens`, and how well that answers."""
    layout, size = Layout(document), len(document.text)
    if request.offset > size:
        raise UsageError(f"offset is past the end of the page, which has {size:,} characters.")
    span = locate(layout, fragment)
    notes = list(document.notes)
    if span is None and not request.offset:
        notes.insert(0, _no_such_part(layout, fragment))
    most = tokens * CHARS_PER_TOKEN // _NOTES_SHARE // max(1, len(notes))
    page = replace(page, notes=[short for note in notes if (short := shorten(note, most))])
    if span is None or request.offset >= span[1]:
        span = (0, size)
    start = max(span[0], request.offset)

    if request.find.strip():
        found = _places(layout, page, request.find, span, start, tokens)
        if found.text or not request.about.strip():
            return Selection(found)
        page = found
    if request.about.strip():
        return _passages(layout, page, request.about, (start, span[1]), tokens)
    return Selection(_window(layout, page, span, start, tokens))


def _window(layout: Layout, page: Page, span: Span, start: int, tokens: int) -> Page:
    """The text from `start` on, and its share of the page unless it is all of it."""
    size = len(layout.text)
    is_whole = (start, span[1]) == (0, size)
    start = min(layout.past_markup(start), span[1])
    if not is_whole or window(layout.text, start, page_room(page, tokens), size, layout.blocks)[1] is not None:
        page = replace(page, share=0)  # this takes the most room to say
    page = replace(page, context=_context(layout, span, start, page_room(page, tokens) // _CONTEXT_SHARE))
    _, cut = window(layout.text, start, page_room(page, tokens), span[1], layout.blocks)
    if cut is not None and start == span[0]:
        page = replace(page, outline=_outline(layout, span, page_room(page, tokens) // _OUTLINE_SHARE))
        _, cut = window(layout.text, start, page_room(page, tokens), span[1], layout.blocks)
    end = span[1] if cut is None else cut
    if page.context == _WIDEST_LINE_MARK:
        page = replace(page, context=layout.line_mark(start, end))
    if page.share is not None:
        page = replace(page, share=round((end - start) / max(1, size), 3))
    return replace(page, text=layout.shown(start, end), next_offset=cut)


def _context(layout: Layout, span: Span, start: int, tokens: int) -> str:
    """What `start` stands under: its headings, a mark for a gap, and an open fence or a table's header."""
    if layout.document.verbatim:
        return _WIDEST_LINE_MARK if (start, span[1]) != (0, len(layout.text)) else ""
    above = [index for index in layout.path(layout.section_at(start)) if layout.sections[index].start < start]
    lines = [*map(layout.heading, above), *filter(None, [layout.opening(start)])]
    if lines and layout.text[layout.sections[above[-1]].body if above else 0 : start].strip():
        lines.insert(len(above), "…")
    while lines and quoted_size("\n".join(lines)) > tokens * CHARS_PER_TOKEN:
        del lines[0]
    return "\n".join(lines)


def _places(layout: Layout, page: Page, wanted: str, span: Span, start: int, tokens: int) -> Page:
    room = page_room(_noted(page, _WIDEST_COUNT), tokens) - _pages_note_tokens(layout)
    found = find(layout, wanted, span, start, max(1, room))
    if not found.total:
        return _noted(page, f"The text to find does not occur {_where(layout, span)}.")
    count = "Found in 1 place" if found.total == 1 else f"Found in {found.total:,} places"
    if found.total >= MAX_PLACES:
        count += " or more"
    if not found.shown:
        count += ", all before this offset"
    elif len(found.shown) < found.total and found.earlier < MAX_PLACES:
        count += f"; these are {found.earlier + 1:,} to {found.earlier + len(found.shown):,}"
    note = f"{_pages_note(layout, found.shown)}{count}."
    return replace(_noted(page, note), text=found.text, next_offset=found.next_offset)


def _passages(layout: Layout, page: Page, question: str, span: Span, tokens: int) -> Selection:
    from webseek.retrieval.select import select_with_note, split_within_limit

    start, size = span[0], len(layout.text)
    split, end = split_within_limit(layout.document, *span)
    if end < span[1]:
        searched = f"Only characters {start:,} to {end:,} of {size:,} were searched"
        page = replace(_noted(page, f"{searched}. Ask again with offset {end} for the rest."), next_offset=end)
    name = whole_of(page) if (start, end) == (0, size) else "this part"
    frame = count_tokens(render_page(replace(page, text="\n")))  # passages add no offset to it
    room = max(1, tokens - frame - _pages_note_tokens(layout))
    text, note, coverage, passages = select_with_note(question, split, room, name)
    if (
        end - start < tokens * CHARS_PER_TOKEN
        and (whole := _window(layout, page, span, start, tokens)).next_offset is None
    ):
        return Selection(whole, coverage)
    if text:
        note = _pages_note(layout, _offsets(layout, passages)) + note if note else "All the text, without its links."
        return Selection(replace(_noted(page, note), text=text), coverage)
    return Selection(page if end < span[1] else _no_match(layout, page, question, span, tokens), 0)


def _offsets(layout: Layout, passages: list[Passage]) -> Iterator[int]:
    """Where each passage starts. One whose text was tidied, as a table's may be, is left out."""
    sections, offset = {section.anchor: section.body for section in layout.sections}, 0
    for text, block, *_ in passages:
        offset = max(offset, sections.get(block.path[-1].anchor, 0) if block.path else 0)
        if (found := layout.text.find(text.strip(), offset)) >= 0:
            yield (offset := found)


def _pages_note(layout: Layout, offsets: Iterable[int]) -> str:
    """For a PDF of several pages, a sentence to open a note with, which names those at `offsets`."""
    if not (_pages_note_tokens(layout) and (pages := pages_at(layout, offsets))):
        return ""
    return shorten(f"From {'pages' if pages[1:] else 'page'} {', '.join(map(str, pages))}.", _PAGES_NOTE_SIZE - 1) + " "


def _pages_note_tokens(layout: Layout) -> int:
    return -(-_PAGES_NOTE_SIZE // CHARS_PER_TOKEN) if "page=2" in layout.document.targets else 0


def _no_match(layout: Layout, page: Page, question: str, span: Span, tokens: int) -> Page:
    from webseek.retrieval.analyzer import MAX_WORDS, is_cut

    asked = f"the first {MAX_WORDS} keywords of the question" if is_cut(question) else "the question"
    page = _noted(page, f"Nothing {_where(layout, span)} matches {asked}.")
    # The outline's own label takes some of the room.
    if contents := _outline(layout, span, page_room(replace(page, outline="#"), tokens)):
        return replace(page, outline=contents)
    frame = count_tokens(page.url + page.title + "".join(page.notes))
    return _window(layout, page, span, span[0], min(tokens, frame + _OUTLINE_TOKENS))


def _outline(layout: Layout, span: Span, tokens: int) -> str:
    """The anchors inside `span`: its sections, or else its pages or lines."""
    most = min(tokens, _OUTLINE_TOKENS) * CHARS_PER_TOKEN
    inside = [section for section in layout.sections if span[0] <= section.start < span[1] and section.level]
    if span[0] and inside and inside[0].start == span[0]:
        del inside[0]
    if len(inside) > 1:
        return outline(inside, most)
    if span != (0, len(layout.text)):
        return ""
    if len(pages := page_starts(layout)) > 1:
        return f"#page={min(pages)} to #page={max(pages)}"
    return f"#L1-L{len(layout.lines)}, or any range of these lines" if layout.document.verbatim else ""


def _no_such_part(layout: Layout, fragment: str) -> str:
    if pages := page_starts(layout):
        return (
            f"The PDF ends at page {max(pages):,} and has no part {quoted('#' + fragment)}, so this is from all of it."
        )
    has = f"has {len(layout.lines):,} lines and" if layout.document.verbatim else "has"
    return f"The page {has} no part {quoted('#' + fragment)}, so this is from the page as a whole."


def _where(layout: Layout, span: Span) -> str:
    return "on this page" if span == (0, len(layout.text)) else "in this part of the page"


def _noted(page: Page, note: str) -> Page:
    return replace(page, notes=[*page.notes, note])
