"""Reading a long page a part at a time."""

from bisect import bisect_right
from collections.abc import Sequence

from webseek.core.text import CHARS_PER_TOKEN
from webseek.retrieval.budget import fitting_length, quoted_size

Span = tuple[int, int]


def window(
    text: str, offset: int, tokens: int, end: int | None = None, blocks: Sequence[Span] = ()
) -> tuple[str, int | None]:
    """The part of `text` from character `offset` that shows in `tokens`, and where the next part starts.

    Consecutive parts add up to `text[:end]` exactly, and none is empty. Each of the sorted `blocks` is left whole
    for the next part, if it would fit there.
    """
    end, room = len(text) if end is None else end, tokens * CHARS_PER_TOKEN
    cut = offset + max(1, fitting_length(text, offset, room))
    if cut >= end:
        return text[offset:end], None
    for edge in ("\n\n", "\n", ". ", " "):
        earliest = cut - (cut - offset) // (8 if edge == "\n\n" else 2)
        if (found := text.rfind(edge, earliest, cut)) >= 0:
            cut = found + len(edge)
            break
    if block := span_at(blocks, cut):
        start, stop = block
        fits = stop - start <= room and quoted_size(text[start:stop]) <= room
        if start > offset and text[offset:start].strip() and (fits or cut - start < (cut - offset) // 8):
            cut = start
    return text[offset:cut], cut


def span_at(spans: Sequence[Span], offset: int) -> Span | None:
    """The one of the sorted `spans` that holds `offset`."""
    index = bisect_right(spans, offset, key=lambda span: span[0]) - 1
    return spans[index] if index >= 0 and offset < spans[index][1] else None
