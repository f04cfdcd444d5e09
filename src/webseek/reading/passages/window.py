"""Reading a long page a part at a time."""

from webseek.core.text import CHARS_PER_TOKEN
from webseek.reading.passages.budget import fitting_length


def window(text: str, offset: int, tokens: int) -> tuple[str, int | None]:
    """The part of `text` from character `offset` that shows in `tokens`, and where the next part starts.

    Consecutive parts add up to `text` exactly, and none is empty.
    """
    end = offset + max(1, fitting_length(text, offset, tokens * CHARS_PER_TOKEN))
    if end >= len(text):
        return text[offset:], None
    for edge in "\n ":
        if cut := text.rfind(edge, (offset + end) // 2, end) + 1:
            return text[offset:cut], cut
    return text[offset:end], end
