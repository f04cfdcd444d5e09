"""Choosing the passages that answer a question, within a budget. One selector serves every kind of page."""

from collections.abc import Container, Sequence
from itertools import pairwise

from msgspec.structs import replace

from webseek.core.model import Hit
from webseek.core.text import CHARS_PER_TOKEN, clean, text_size
from webseek.retrieval.budget import FRAME_WEIGHT, always_listed, quoted_weight, shorten_quoted, source_line
from webseek.retrieval.excerpt import Excerpt
from webseek.retrieval.rank import Ranking, rank
from webseek.retrieval.split import MAX_PAGE_PASSAGES, Passage, Split, split_markdown
from webseek.retrieval.verbatim import split_verbatim

_SHORTEST_SNIPPET = 80
_SNIPPETS_SHARE = 0.4  # of the budget, for results that have no passages to show
_REPEAT = 0.75  # the share of a passage's word pairs that, once shown, make it a repeat
_LEADING_SECTIONS = 3
_MAX_MISSES = 40  # passages that did not fit, before the budget counts as full


def select(
    question: str,
    text: str,
    tokens: int,
    *,
    title: str = "",
    verbatim: bool = False,
    start: int = 0,
    end: int | None = None,
) -> str:
    """The passages of `text[start:end]` that answer `question`, in page order and under their headings.

    They show in `tokens`, and take less if the rest is weak. Empty if nothing matches.
    """
    return select_from(question, split_page(title, text, verbatim, start, end), tokens)


def select_from(question: str, page: Split, tokens: int) -> str:
    """`select`, for a page that is already split."""
    return _choose(rank(question, [page]), [page], [0], tokens * CHARS_PER_TOKEN)[0]


def searchable(title: str, text: str, verbatim: bool, start: int, end: int) -> tuple[Split, int]:
    """As much of `text[start:end]` as the limit on passages allows, and the offset where that ends."""
    while len((page := split_page(title, text, verbatim, start, end)).passages) >= MAX_PAGE_PASSAGES:
        # The passages lack some markup, so their size is a little less than that of the text that they cover.
        size = min(sum(len(passage.text) for passage in page.passages), (end - start) * 9 // 10)
        end = text.rfind("\n", start, start + size) + 1 or start + size
    return page, end


def fit(question: str, hits: Sequence[Hit], tokens: int, verbatim: Container[str] = ()) -> list[Hit]:
    """`hits` with no `text`, and with the passages that answer `question` as snippets that render in `tokens`.

    `verbatim` has the URLs of those whose text is a file's own lines. A hit with no passages keeps its snippet.
    """
    lines = [source_line(number, hit) for number, hit in enumerate(hits, 1)]
    listed = always_listed(lines, tokens)
    fees = [text_size(line) + 1 for line in lines]  # what a source costs before it shows any text
    room = tokens * CHARS_PER_TOKEN - FRAME_WEIGHT - sum(fees[:listed])
    fees[:listed] = [0] * len(fees[:listed])

    def spent(texts: dict[int, str]) -> int:
        return sum(fees[index] + quoted_weight(text) for index, text in texts.items())

    pages = [split_page(hit.title, hit.text, hit.url in verbatim) for hit in hits]
    snippets = [clean(hit.snippet).strip() for hit in hits]
    unread = {index: snippets[index] for index, page in enumerate(pages) if not page.passages}
    share = max(_SNIPPETS_SHARE, len(unread) / len(hits)) if hits else 0
    shown = _share_out(unread, fees, int(room * share))

    local = [index for index, hit in enumerate(hits) if hit.url.startswith("file:") and index not in unread]
    chosen = _choose(_with_sections(rank(question, pages), pages, local), pages, fees, room - spent(shown))
    shown |= {index: text for index, text in enumerate(chosen) if text}

    unmatched = {index: snippets[index] for index, text in enumerate(chosen) if not text and index not in unread}
    if any(chosen):
        unmatched = {index: snippet for index, snippet in unmatched.items() if index not in local}
    else:
        unmatched = {index: snippet or pages[index].passages[0].text.strip() for index, snippet in unmatched.items()}
    shown |= _share_out(unmatched, fees, min(room - spent(shown), int(room * _SNIPPETS_SHARE)))
    return [replace(hit, snippet=shown.get(index, ""), text="") for index, hit in enumerate(hits)]


def _with_sections(ranking: Ranking, pages: Sequence[Split], local: Sequence[int]) -> Ranking:
    """Each result from local docs gets its best passage, and a symbol the summary that follows its signature.

    Their index chose them, and it knows better than a few sections can which of the question's words are rare.
    """
    best = [(page, ranking.best[page]) for page in local]
    starts = {page: [passage.block.kind for passage in pages[page].passages[:2]] for page in local}
    summaries = [(page, 1) for page in local if starts[page] == ["code", "paragraph"]]
    openings = [(page, 0) for page in local[:_LEADING_SECTIONS]]
    order = [*ranking.order[:1], *summaries, *best[:_LEADING_SECTIONS], *ranking.order, *openings, *best]
    return ranking._replace(order=list(dict.fromkeys(order)), asides=ranking.asides.difference(summaries))


def split_page(title: str, text: str, verbatim: bool, start: int = 0, end: int | None = None) -> Split:
    text = clean(text)
    if verbatim:
        return Split(title, split_verbatim(text, start, end), None)
    passages = split_markdown(text, start, end)
    tops = {passage.block.path[0] for passage in passages if passage.block.path}
    top = tops.pop() if len(tops) == 1 else None
    is_title = top and (top.level == 1 or title.partition(" · ")[0].endswith(top.text))
    return Split(title, passages, top if is_title else None)


def _share_out(snippets: dict[int, str], fees: Sequence[int], room: int) -> dict[int, str]:
    """As many of the first `snippets` as `room` has a useful share for, the longest cut to equal lengths."""
    wanted = [index for index, snippet in snippets.items() if snippet]
    while len(wanted) > 1 and sum(fees[index] + _SHORTEST_SNIPPET for index in wanted) > room:
        wanted.pop()
    room -= sum(fees[index] for index in wanted)
    kept = {}
    for done, index in enumerate(sorted(wanted, key=lambda index: quoted_weight(snippets[index]))):
        if snippet := shorten_quoted(snippets[index], room // (len(wanted) - done)):
            kept[index] = snippet
            room -= quoted_weight(snippet)
    return kept


def _choose(ranking: Ranking, pages: Sequence[Split], fees: Sequence[int], room: int) -> list[str]:
    """The text to show of each page: the best passages that fit in `room`, less what another page has said."""
    order, named, _, asides = ranking
    excerpts = [Excerpt(page, named) for page in pages]
    said: dict[tuple[str, str], int] = {}  # each pair of words, with the page that showed it first
    misses = 0
    for page, index in order:
        excerpt = excerpts[page]
        if (page, index) in asides and not excerpt.touches(index):
            continue
        pairs = _pairs(pages[page].passages[index])
        known = {pair for pair in pairs if said.get(pair, page) != page}
        for twin in excerpt.code_beside(index):  # the same example again, as for another kind of module
            known |= pairs & _pairs(twin)
        if len(known) > _REPEAT * len(pairs):
            continue
        fee = 0 if excerpt.chosen else fees[page]
        if (cost := excerpt.take(index, room - fee)) is not None:
            room -= cost + fee
            said.update(dict.fromkeys(pairs.difference(said), page))
        elif (page, index) == order[0]:  # part of the best is worth more than all of something else
            return [excerpt.squeezed(index, room - fee) if each is excerpt else "" for each in excerpts]
        elif (misses := misses + 1) > _MAX_MISSES:
            break
    return [excerpt.text() for excerpt in excerpts]


def _pairs(passage: Passage) -> set[tuple[str, str]]:
    return set(pairwise([*passage.text.lower().split(), ""]))
