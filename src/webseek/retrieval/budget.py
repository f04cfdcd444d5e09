"""How web text is laid out for a model. Whatever fills a budget prices its text here, as it will be shown."""

from collections.abc import Sequence
from itertools import accumulate

from webseek.core.model import Hit, Result
from webseek.core.text import CHARS_PER_TOKEN, clean, one_line, shorten, text_size

QUOTE = "> "  # starts every line of page text and none of ours, so a page cannot forge the frame
FRAME_SIZE = 120  # kept for the line above the sources and the line that says what was cut

_TITLE_SIZE = 80
_LISTED_SHARE = 0.1


def quote(text: str) -> str:
    return "\n".join((QUOTE + line).rstrip() for line in clean(text).split("\n"))


def quoted_size(text: str) -> int:
    """The most that clean `text` takes once quoted, with its last line break."""
    return text_size(text) + len(QUOTE) * (text.count("\n") + 1) + 1


def shorten_quoted(text: str, most: int) -> str:
    """Clean `text` cut to a `quoted_size` of at most `most`."""
    if quoted_size(text) <= most:
        return text
    head = text[: fitting_length(text, 0, most)]
    return shorten(text, text_size(head))


def fitting_length(text: str, start: int, most: int) -> int:
    """How many characters of `text`, from `start`, have a `quoted_size` of at most `most`."""
    low, high = 0, min(most, len(text) - start)
    while low < high:
        middle = (low + high + 1) // 2
        if quoted_size(text[start : start + middle]) <= most:
            low = middle
        else:
            high = middle - 1
    return low


def short_title(title: str) -> str:
    return shorten(one_line(title), _TITLE_SIZE)


def source_line(number: int, source: Hit | Result) -> str:
    return f"{number}. {source_label(source)}"


def source_label(source: Hit | Result) -> str:
    """A source's title, date and URL on one line. The URL comes last, where a title cannot pass for it."""
    date = shorten(one_line(source.published or ""), len("2000-01-01"), mark="")
    url = one_line(source.url).replace(" ", "%20")
    title = "" if source.package else short_title(source.title)  # a package's addresses say as much
    return " ".join(filter(None, [title, date and f"({date})", url]))


def always_listed(lines: Sequence[str], tokens: int) -> int:
    """How many leading sources are worth their line even if they have no text to show."""
    share = tokens * CHARS_PER_TOKEN * _LISTED_SHARE
    return max(1, sum(total <= share for total in accumulate(text_size(line) + 1 for line in lines)))


def share_note(share: float, whole: str) -> str:
    """The sentence that says how much of `whole` a reply shows."""
    return f"Shows {min(99, round(100 * share))}% of {whole}." if share >= 0.01 else f"Shows under 1% of {whole}."
