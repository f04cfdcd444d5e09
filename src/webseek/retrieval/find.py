"""Each place where a literal text occurs, under its heading and with the lines around it."""

import re
from bisect import bisect_left
from typing import NamedTuple

from webseek.core.text import CHARS_PER_TOKEN
from webseek.extract.cjk import CJK, unified
from webseek.extract.markdown import LINK, fence_of, unlinked
from webseek.retrieval.budget import quoted_size, shorten_quoted
from webseek.retrieval.layout import Layout
from webseek.retrieval.window import Span, span_at

MAX_PLACES = 100_000  # beyond this they are not counted

_AROUND_CHARS = 160  # on each side
_AROUND_LINES = 2
_CLOSING = r"(?:`|\*\*|\]\([^()\s]{0,2048}+\))"  # what Markdown may put after a word that a reader sees
_BETWEEN_WORDS = rf"(?:[\s\[]|{_CLOSING}){{1,80}}+"
_IN_A_WORD = rf"{_CLOSING}{{0,4}}+"
_WRAPS_ANYWHERE = f"[{CJK}\u0e00-\u0eff\uac00-\ud7af]"  # with Thai, Lao and Korean
_AT_A_WRAP = rf"(?:[\s\[>]|{_CLOSING}){{0,80}}?"
_GAP = "…"


class Matches(NamedTuple):
    text: str
    total: int
    earlier: int  # places before the offset
    shown: list[int]  # the offset of each place in `text`
    next_offset: int | None


def literal(wanted: str) -> re.Pattern[str]:
    """A pattern for `wanted` in any letter case and spacing. Its group `exact` is empty if markup came between."""
    exact = r"\s++".join(map(re.escape, wanted.split()))
    # Beside a character of an unspaced script, a space may be a line wrap, in the page or in what was copied from it.
    parts = [wanted] if wanted.isascii() else re.split(f"({_WRAPS_ANYWHERE})", wanted)
    marked_up = _AT_A_WRAP.join(filter(None, map(_marked_up, parts)))
    return re.compile(f"(?P<exact>{exact})|{marked_up or exact}", re.IGNORECASE)


def _marked_up(text: str) -> str:
    """A pattern for `text` with any Markdown inside it."""
    if len(text) == 1 and unified(text) != text:
        return f"[{text}{re.escape(unified(text))}]"
    words = [re.findall(r"\w+|.", word) for word in text.replace("`", "").split()]
    return _BETWEEN_WORDS.join(_IN_A_WORD.join(map(re.escape, word)) for word in words)


def find(layout: Layout, wanted: str, span: Span, offset: int, tokens: int) -> Matches:
    """The places in `span` that hold `wanted`, from `offset` on, as many as show in `tokens`."""
    places, in_addresses = _places(layout, wanted, span)
    earlier = bisect_left(places, (offset, 0))
    if earlier >= MAX_PLACES:  # the count ended before the offset, so the search starts again there
        return find(layout, wanted, (offset, span[1]), offset, tokens)._replace(total=earlier, earlier=earlier)
    room, parts = tokens * CHARS_PER_TOKEN, list[str]()
    index, above = earlier, list[int]()
    while index < len(places):
        (start, end), following = _run(layout, places, index, room // 2)
        path = layout.path(layout.section_at(places[index][0]))
        headings = [layout.heading(each) for each in path[:-1] if each not in above]
        if path and path != above:
            headings.append(layout.heading(path[-1], anchored=True, whole=places[index][0] < start))
        excerpt = _excerpt(layout, start, end, in_addresses)
        lead = headings or [_GAP] * bool(parts and not layout.document.verbatim)
        part = "\n".join(filter(None, [*lead, excerpt]))
        if quoted_size(part) > room:
            if parts:
                break
            start = places[index][0]
            part = shorten_quoted(layout.text[start:end], room)
            following = max(index + 1, bisect_left(places, start + len(part), key=lambda place: place[1]))
        parts.append(part)
        room -= quoted_size(part)
        index, above = following, path
    uncounted = places[-1][1] if len(places) >= MAX_PLACES else None
    next_offset = places[index][0] if index < len(places) else uncounted
    shown = [start for start, _ in places[earlier:index]]
    return Matches("\n".join(parts), len(places), earlier, shown, next_offset)


def _places(layout: Layout, wanted: str, span: Span) -> tuple[list[Span], bool]:
    """Where a reader would see `wanted`. Only if nowhere, where the address of a link holds it, and then True."""
    links = () if layout.document.verbatim else LINK.finditer(layout.text, *span)
    addresses = [
        link.span("target") for link in links if not span_at(layout.code, link.start()) and unlinked(link[0]) != link[0]
    ]
    seen: list[Span] = []
    unseen: list[Span] = []
    for found in literal(wanted).finditer(layout.text, *span):
        is_code = layout.document.verbatim or span_at(layout.code, found.start())
        if (found["exact"] or not is_code) and not span_at(layout.ids, found.start()):
            (unseen if span_at(addresses, found.start()) else seen).append(found.span())
        if len(seen) >= MAX_PLACES:
            break
    return seen or unseen[:MAX_PLACES], not seen


def _run(layout: Layout, places: list[Span], index: int, most: int) -> tuple[Span, int]:
    """The text around a place, grown to `most` characters by the places close behind it, and the next one's index."""
    start, end = _around(layout, places[index])
    for following in range(index + 1, len(places)):
        next_start, next_end = _around(layout, places[following])
        if next_start < end and next_end - start <= most:
            end = max(end, next_end)
        elif places[following][1] > end:
            return (start, end), following
    return (start, end), len(places)


def _around(layout: Layout, place: Span) -> Span:
    """A few lines around `place`, within its paragraph, row or code block, and cut at words where they are long."""
    text, (start, end) = layout.text, place
    index = layout.section_at(start)
    if index is not None and start < (body := layout.sections[index].body):  # in the heading, which is shown anyway
        rest = text[body : min(layout.sections[index].end, body + _AROUND_CHARS)]
        if not rest.strip():
            return body, body
        start, stop = _stretch(layout, body + len(rest) - len(rest.lstrip("\n")))
        start, stop = max(start, body), min(stop, layout.sections[index].end)
        return start, stop if stop - start <= _AROUND_CHARS else _edge(text, start, start + _AROUND_CHARS)
    if index is not None and (option := span_at(layout.options, start)):
        return option[0], _description_end(layout, option[1], layout.sections[index].end)
    least, most = _stretch(layout, start)
    start = min(max(start, least), most)  # it may be on a fence, which is shown anyway
    end = max(start, min(end, most))
    first, last = layout.line_at(start), layout.line_at(max(start, end - 1))
    lines = 0 if span_at(layout.tables, start) else _AROUND_LINES
    low, high = layout.line_start(max(0, first - lines)), layout.line_start(last + 1 + lines)
    low, high = max(low, start - 2 * _AROUND_CHARS), min(high, end + 2 * _AROUND_CHARS)  # a line may be the whole page
    low, high = max(low, least), min(high, most)
    if index is not None and not span_at(layout.code, place[0]):
        section = layout.sections[index]
        low = max(low, section.body, text.rfind("\n\n", low, start))
        paragraph_end = text.find("\n\n", end, high)
        high = min(high if paragraph_end < 0 else paragraph_end, max(end, section.end))
    if start - low > _AROUND_CHARS:
        low = start - _AROUND_CHARS
        low = text.find("\n", low, start) + 1 or text.find(" ", low, start) + 1 or low
    return low, high if high - end <= _AROUND_CHARS else _edge(text, end, end + _AROUND_CHARS)


def _description_end(layout: Layout, option_end: int, section_end: int) -> int:
    """The end of the paragraph after an option, or of as much of it as is shown."""
    stop = min(_stretch(layout, option_end)[1], section_end)
    if (paragraph_end := layout.text.find("\n\n", option_end + 2, stop)) >= 0:
        stop = paragraph_end
    most = option_end + 2 * _AROUND_CHARS
    return stop if stop <= most else _edge(layout.text, option_end, most)


def _stretch(layout: Layout, offset: int) -> Span:
    """The lines between the fences of the code at `offset`, or else all the prose between two blocks of code."""
    if code := span_at(layout.code, offset):
        start, last = layout.line_start(layout.line_at(code[0]) + 1), layout.line_start(layout.line_at(code[1] - 1))
        is_closed = last >= start and fence_of(layout.text[last : min(code[1], last + _AROUND_CHARS)])
        return min(start, code[1]), last if is_closed else code[1]
    after = bisect_left(layout.code, (offset, 0))
    start = layout.code[after - 1][1] if after else 0
    return start, layout.code[after][0] if after < len(layout.code) else len(layout.text)


def _edge(text: str, start: int, end: int) -> int:
    """The last end of a line, or else of a word, in a span."""
    for edge in "\n ":
        if (found := text.rfind(edge, start + 2, end + 1)) >= 0:
            return found
    return end


def _excerpt(layout: Layout, start: int, end: int, with_addresses: bool) -> str:
    text = layout.text
    excerpt = layout.shown(start, end).strip("\n")
    if not excerpt:
        return ""
    if start and "\n" not in text[start - 1 : start + 1]:
        excerpt = _GAP + excerpt
    if end < len(text) and "\n" not in text[end - 1 : end + 1]:
        excerpt += _GAP
    if layout.document.verbatim:
        first = end - len(text[start:end].lstrip("\n"))
        return f"{layout.line_mark(first, len(text[start:end].rstrip()) + start)}\n{excerpt}"
    opening = layout.opening(start)
    if (fence := fence_of(opening)) and (code := span_at(layout.code, start)):
        before, after = text[code[0] : start].partition("\n")[2], text[end : code[1]].rpartition("\n")[0]
        above = [_GAP] if before.strip() and not excerpt.startswith(_GAP) else []
        below = [_GAP] if after.strip() and not excerpt.endswith(_GAP) else []
        opening = opening.strip() if len(opening) <= _AROUND_CHARS else fence
        return "\n".join([opening, *above, excerpt, *below, fence])
    return "\n".join(filter(None, [opening, excerpt if with_addresses else unlinked(excerpt)]))
