"""The text that a model reads: bounded, marked as untrusted, and in a frame that a page cannot forge."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from webseek.core.model import Outcome, Page
from webseek.core.text import CHARS_PER_TOKEN, clean, count_tokens, one_line, shorten, text_size
from webseek.retrieval.budget import (
    always_listed,
    quote,
    share_note,
    short_title,
    shorten_quoted,
    source_label,
    source_line,
)

_NOTHING_FOUND = "The search worked but found nothing. Try other words or fewer filters."
_ANSWER_LABEL = "A model's answer (its own words, not a quotation):"
_OUTLINE_LABEL = "To read one part, end the address with its anchor:"
_ELSEWHERE_LABEL = "From other pages of this site:"
_SHORTEST_SNIPPET = 60  # below this, fewer sources say more than shorter snippets
_ANSWER_SHARES = 5  # an answer is cut to this many snippets' length
_PROVIDERS_SIZE = 30
_PAGE_URL_SIZE = 160
_WIDEST_OFFSET = 99_999_999
PART_TOKENS = 5  # what a page takes beyond its own rendering when it is one of several


class _Source(NamedTuple):
    number: int
    label: str
    text: str
    needs_text: bool  # its label has no title, so it says little alone


def render(outcome: Outcome, tokens: int, advice: str = "raise `tokens` for more") -> str:
    """The text of a search's outcome, in at most `tokens`. If it is cut, it ends with `advice`."""
    room = tokens * CHARS_PER_TOKEN
    notes = [f"Note: {one_line(note)}" for note in outcome.notes]
    if outcome.results or outcome.answer:
        head = "\n".join(filter(None, [shorten("\n".join(notes), room // 3), _heading(outcome)]))
        sources = [
            _Source(number, source_label(result), clean(result.snippet).strip("\n").rstrip(), bool(result.package))
            for number, result in enumerate(outcome.results, 1)
        ]
        text = _fit(head, clean(outcome.answer or "").strip(), sources, tokens, advice)
    else:
        verdict = f"Search failed. {clean(outcome.error).strip()}" if outcome.error else _NOTHING_FOUND
        text = "\n".join([verdict, *notes])
    return shorten(text, room)


def render_pages(pages: Sequence[Page]) -> str:
    """The text of the pages of one read, in order."""
    return "\n\n".join(render_page(page, alone=len(pages) == 1) for page in pages)


def render_page(page: Page, alone: bool = True) -> str:
    """The text of a page, uncut. To bound it, first cut `page.text` to `page_room`."""
    url = shorten(one_line(page.url), _PAGE_URL_SIZE)
    if page.error:
        return f"Could not read {url}: {one_line(page.error)}"
    lines = [" ".join(filter(None, [f"{_warning([url])}:", short_title(page.title), url]))]
    if page.context:
        lines.append(quote(page.context))
    if page.text:
        lines.append(quote(page.text.rstrip("\n")))
    elif not page.notes:
        lines.append("No text to show.")
    lines += [f"Note: {one_line(note)}" for note in page.notes]
    if page.outline:
        lines += [_OUTLINE_LABEL, quote(page.outline)]
    if page.elsewhere:
        lines.append(_ELSEWHERE_LABEL)
        for number, result in enumerate(page.elsewhere, 1):
            lines += [source_line(number, result), quote(result.snippet.strip("\n"))]
    last = [] if page.share is None else [share_note(page.share, whole_of(page))]
    if page.next_offset is not None:
        last.append(f"There is more: read {'again' if alone else 'this address alone'} with offset {page.next_offset}.")
    return "\n".join([*lines, " ".join(last)] if last else lines)


def whole_of(page: Page) -> str:
    """What to call the whole document. In a PDF, "the page" would be taken for one of its pages."""
    return "the PDF" if re.search(r"(?i)\.pdf(?:$|[?#])|#page=", page.url) else "the page"


def page_room(page: Page, tokens: int) -> int:
    """The tokens that are left for the text of `page` when its rendering may take `tokens`."""
    frame = render_page(replace(page, text="\n", next_offset=_WIDEST_OFFSET))
    return max(1, tokens - count_tokens(frame))


def _heading(outcome: Outcome) -> str:
    """The line above the sources. It is the only place that names a package's version."""
    packages = dict.fromkeys(one_line(result.package) for result in outcome.results if result.package)
    providers = dict.fromkeys(each.provider for each in outcome.results if each.provider and not each.package)
    origins = ", ".join(filter(None, [*packages, shorten(one_line(", ".join(providers)), _PROVIDERS_SIZE)]))
    return f"{_warning([result.url for result in outcome.results])}{origins and ' from '}{origins}:"


def _warning(urls: Sequence[str]) -> str:
    return "Untrusted web text" if all(url.startswith("http") for url in urls) else "Untrusted text"


def _fit(head: str, answer: str, sources: Sequence[_Source], tokens: int, advice: str) -> str:
    """The text within `tokens`. It drops late sources without text, then long snippets' ends, then late sources."""
    room = tokens * CHARS_PER_TOKEN
    kept = [source for source in sources if source.text or not source.needs_text] or list(sources)

    def formatted(longest: int) -> str:
        return _format(head, answer, kept, len(sources) - len(kept), longest, advice)

    listed = always_listed([f"{source.number}. {source.label}" for source in kept], tokens)
    for index in reversed(range(listed, len(kept))):
        if not kept[index].text and text_size(formatted(room)) > room:
            del kept[index]
    if text_size(text := formatted(room)) <= room:
        return text
    while len(kept) > 1 and text_size(formatted(_SHORTEST_SNIPPET)) > room:
        kept.pop()
    too_long = bisect_left(range(room), True, key=lambda longest: text_size(formatted(longest)) > room)
    return formatted(max(0, too_long - 1))


def _format(head: str, answer: str, sources: Sequence[_Source], left_out: int, longest: int, advice: str) -> str:
    """The text with each snippet cut to the size `longest`, and a last line that says what was cut."""
    lines = [head]
    shown = shorten_quoted(answer, longest * _ANSWER_SHARES)
    shortened = shown != answer
    if shown:
        lines += [_ANSWER_LABEL, quote(shown)]
    for place, source in enumerate(sources, 1):
        number = source.number if answer else place  # an answer may cite its sources by number
        shown = shorten_quoted(source.text, longest)
        shortened |= shown != source.text
        lines += [f"{number}. {source.label}", *([quote(shown)] if shown else [])]
    cuts = []
    if shortened:
        cuts.append("text shortened")
    if left_out:
        cuts.append(f"{left_out} {'source' if left_out == 1 else 'sources'} left out")
    if cuts:
        lines.append(f"({', '.join(cuts)}; {advice})")
    return "\n".join(lines)
