"""Choosing the passages that answer a question, within a budget. One selector serves every kind of page."""

from collections.abc import Sequence
from itertools import pairwise

from webseek.core.model import Hit
from webseek.core.text import CHARS_PER_TOKEN, clean, text_size
from webseek.extract.document import Document
from webseek.retrieval.budget import FRAME_SIZE, always_listed, quoted_size, shorten_quoted, source_line
from webseek.retrieval.excerpt import Excerpt
from webseek.retrieval.hits import PageHit, SectionHit, without_text
from webseek.retrieval.question import parse_question
from webseek.retrieval.rank import Ranking, rank
from webseek.retrieval.split import MAX_PAGE_PASSAGES, Passage, SplitPage, split_markdown
from webseek.retrieval.verbatim import split_verbatim
from webseek.retrieval.weights import WEIGHTS, Weights

_SHORTEST_SNIPPET = 80
_SNIPPETS_SHARE = 0.4  # of the budget, for results that have no passages to show
_REPEAT = 0.75  # the share of a passage's word pairs that, once shown, make it a repeat
_LEADING_SECTIONS = 3
_MAX_MISSES = 40  # passages that did not fit, before the budget counts as full


def select(question: str, page: SplitPage, tokens: int, weights: Weights = WEIGHTS) -> str:
    """The passages of `page` that answer `question`, in page order and under their headings.

    They show in `tokens`, and take less if the rest is weak. Empty if nothing matches.
    """
    return _choose(rank(parse_question(question), [page], None, weights), [page], [0], tokens * CHARS_PER_TOKEN)[0]


def split_page(document: Document, start: int = 0, end: int | None = None) -> SplitPage:
    """The passages of `document.text[start:end]`."""
    title, text = document.title, clean(document.text)
    if document.verbatim:
        return SplitPage(title, split_verbatim(text, start, end))
    passages = split_markdown(text, start, end, document.marks)
    tops = {passage.block.path[0] for passage in passages if passage.block.path}
    is_title = len(tops) == 1 and all(top.level == 1 or top.text == title for top in tops)
    return SplitPage(title, passages, frozenset(tops if is_title else ()))


def split_within_limit(document: Document, start: int, end: int) -> tuple[SplitPage, int]:
    """As much of `document.text[start:end]` as the limit on passages allows, and the offset where that ends."""
    while len((page := split_page(document, start, end)).passages) >= MAX_PAGE_PASSAGES:
        # The passages lack some markup, so their size is a little less than that of the text that they cover.
        size = min(sum(len(passage.text) for passage in page.passages), (end - start) * 9 // 10)
        end = document.text.rfind("\n", start, start + size) + 1 or start + size
    return page, end


def fit(question: str, hits: Sequence[Hit], tokens: int, weights: Weights = WEIGHTS) -> list[Hit]:
    """Plain `hits` with no `text`, and with the passages that answer `question` as snippets that render in `tokens`.

    A hit with no passages keeps its snippet.
    """
    lines = [source_line(number, hit) for number, hit in enumerate(hits, 1)]
    listed = always_listed(lines, tokens)
    line_costs = [text_size(line) + 1 for line in lines]  # what a source costs before it shows any text
    room = tokens * CHARS_PER_TOKEN - FRAME_SIZE - sum(line_costs[:listed])
    line_costs[:listed] = [0] * len(line_costs[:listed])

    def spent(texts: dict[int, str]) -> int:
        return sum(line_costs[index] + quoted_size(text) for index, text in texts.items())

    pages = [_split_hit(hit)._replace(prior=weights.later_result**index) for index, hit in enumerate(hits)]
    snippets = [clean(hit.snippet).strip() for hit in hits]
    unread = {index: snippets[index] for index, page in enumerate(pages) if not page.passages}
    share = max(_SNIPPETS_SHARE, len(unread) / len(hits)) if hits else 0
    shown = _share_out(unread, line_costs, int(room * share))

    indexed = {index: hit for index, hit in enumerate(hits) if isinstance(hit, SectionHit) and index not in unread}
    statistics = next((hit.statistics for hit in indexed.values()), None)
    ranking = _with_each_section(rank(parse_question(question), pages, statistics, weights), pages, list(indexed))
    chosen = _choose(ranking, pages, line_costs, room - spent(shown))
    shown |= {index: text for index, text in enumerate(chosen) if text}

    unmatched = {index: snippets[index] for index, text in enumerate(chosen) if not text and index not in unread}
    if any(chosen):
        unmatched = {index: snippet for index, snippet in unmatched.items() if index not in indexed}
    else:
        unmatched = {index: snippet or pages[index].passages[0].text.strip() for index, snippet in unmatched.items()}
    shown |= _share_out(unmatched, line_costs, min(room - spent(shown), int(room * _SNIPPETS_SHARE)))
    return [without_text(hit, shown.get(index, "")) for index, hit in enumerate(hits)]


def _split_hit(hit: Hit) -> SplitPage:
    if isinstance(hit, SectionHit):
        return hit.split()
    if isinstance(hit, PageHit):
        return split_page(Document(hit.title, hit.text, verbatim=hit.verbatim, marks=hit.marks))
    return split_page(Document(hit.title, hit.text))


def _with_each_section(ranking: Ranking, pages: Sequence[SplitPage], indexed: Sequence[int]) -> Ranking:
    """`ranking` with a passage of each section from an index, since each is a result in its own right.

    A section that opens with a signature also gets the summary that follows it.
    """
    best = [(page, ranking.scores[page].index(max(ranking.scores[page]))) for page in indexed]
    starts = {page: [passage.block.kind for passage in pages[page].passages[:2]] for page in indexed}
    summaries = [(page, 1) for page in indexed if starts[page] == ["code", "paragraph"]]
    openings = [(page, 0) for page in indexed[:_LEADING_SECTIONS]]
    order = [*ranking.order[:1], *summaries, *best[:_LEADING_SECTIONS], *ranking.order, *openings, *best]
    return ranking._replace(order=list(dict.fromkeys(order)), asides=ranking.asides.difference(summaries))


def _share_out(snippets: dict[int, str], line_costs: Sequence[int], room: int) -> dict[int, str]:
    """As many of the first `snippets` as `room` has a useful share for, the longest cut to equal lengths."""
    wanted = [index for index, snippet in snippets.items() if snippet]
    while len(wanted) > 1 and sum(line_costs[index] + _SHORTEST_SNIPPET for index in wanted) > room:
        wanted.pop()
    room -= sum(line_costs[index] for index in wanted)
    kept = {}
    for done, index in enumerate(sorted(wanted, key=lambda index: quoted_size(snippets[index]))):
        if snippet := shorten_quoted(snippets[index], room // (len(wanted) - done)):
            kept[index] = snippet
            room -= quoted_size(snippet)
    return kept


def _choose(ranking: Ranking, pages: Sequence[SplitPage], line_costs: Sequence[int], room: int) -> list[str]:
    """The text to show of each page: the best passages that fit in `room`, less what another page has said."""
    order, _, named, asides = ranking
    excerpts = [Excerpt(page, named) for page in pages]
    said: dict[tuple[str, str], int] = {}  # each pair of words, with the page that showed it first
    misses = 0
    for page, index in order:
        excerpt = excerpts[page]
        if (page, index) in asides and not excerpt.touches(index):
            continue
        pairs = _word_pairs(pages[page].passages[index])
        known = {pair for pair in pairs if said.get(pair, page) != page}
        for other in excerpt.code_beside(index):  # the same example again, as for another kind of module
            known |= pairs & _word_pairs(other)
        if len(known) > _REPEAT * len(pairs):
            continue
        line_cost = 0 if excerpt.chosen else line_costs[page]
        if (cost := excerpt.take(index, room - line_cost)) is not None:
            room -= cost + line_cost
            said.update(dict.fromkeys(pairs.difference(said), page))
        elif (page, index) == order[0]:  # part of the best is worth more than all of something else
            return [excerpt.squeezed(index, room - line_cost) if each is excerpt else "" for each in excerpts]
        elif (misses := misses + 1) > _MAX_MISSES:
            break
    return [excerpt.text() for excerpt in excerpts]


def _word_pairs(passage: Passage) -> set[tuple[str, str]]:
    return set(pairwise([*passage.text.lower().split(), ""]))
