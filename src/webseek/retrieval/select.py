"""Choosing the passages that answer a question, within a budget. One selector serves every kind of page."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from webseek.core.model import Hit
from webseek.core.text import CHARS_PER_TOKEN, clean, quoted, shorten, text_size
from webseek.extract.document import Document, Mark
from webseek.retrieval.agenda import Agenda, Pick, Queue, agenda_for
from webseek.retrieval.budget import FRAME_SIZE, always_listed, quoted_size, shorten_quoted, source_line
from webseek.retrieval.fill import Filling
from webseek.retrieval.hits import PageHit, SectionHit, without_text
from webseek.retrieval.omissions import list_note, omissions_note, unmatched_note
from webseek.retrieval.score import Scorer
from webseek.retrieval.split import MAX_PAGE_PASSAGES, Passage, SplitPage, split_markdown
from webseek.retrieval.verbatim import split_verbatim
from webseek.retrieval.weights import WEIGHTS, Weights

_SHORTEST_SNIPPET = 80
_SNIPPETS_SHARE = 0.4  # of the budget, for results that have no passages to show
_LEADING_SECTIONS = 3
_SHARE_NOTE_SIZE = 40
_LIST_NOTE_SIZE = 40
_ANCHORS_SIZE = 150  # kept for the anchors that have more, out of a large budget
_ANCHORS_SHARE = 50


class Chosen(NamedTuple):
    text: str
    note: str  # says what is left out
    coverage: float  # the share of the question's words, by rarity, that the best passages have
    passages: list[Passage]  # those in `text`


def select(question: str, page: SplitPage, tokens: int, weights: Weights = WEIGHTS) -> str:
    """The passages of `page` that answer `question`, in page order and under their headings.

    They show in `tokens`, and take less if the rest is weak. Empty if nothing matches.
    """
    room = tokens * CHARS_PER_TOKEN
    return Filling(agenda_for(question, Scorer([page], None, weights), room), [0], room).texts()[0]


def select_with_note(question: str, page: SplitPage, tokens: int, whole: str, weights: Weights = WEIGHTS) -> Chosen:
    """As `select`, with a note inside the same budget. The note calls `page` `whole`. A page that fits is complete."""
    room, size = tokens * CHARS_PER_TOKEN, sum(len(passage.text) for passage in page.passages)
    agenda = agenda_for(question, Scorer([page], None, weights), room)
    if size < room:
        everything = Filling(_with_everything(agenda._replace(rounds=[], brief=())), [0], room - _SHARE_NOTE_SIZE)
        if all(map(everything.excerpts[0].has_all_of, range(len(page.passages)))):
            return Chosen(everything.texts()[0], "", agenda.coverage, page.passages)
    kept = _SHARE_NOTE_SIZE + text_size(unmatched_note(agenda)) + _LIST_NOTE_SIZE * bool(agenda.members)
    kept = min(room // 3, kept + min(_ANCHORS_SIZE, room // _ANCHORS_SHARE))
    filling = Filling(agenda, [0], room - kept)
    (text,), most = filling.texts(), kept + filling.room - len("\nNote: ")
    share = (filling.excerpts[0].size() or len(text)) / max(1, size)
    note = omissions_note(agenda, filling.excerpts[0], share, whole, most)
    return Chosen(text, shorten(note, most), agenda.coverage, [page.passages[at] for at in filling.excerpts[0].chosen])


def _with_everything(agenda: Agenda) -> Agenda:
    rest = Queue([Pick(at, alone=True) for at in range(len(agenda.ranking.values))])
    return agenda._replace(rounds=[*agenda.rounds, [rest]])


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
    return _split_once(document.title, document.text, document.verbatim, tuple(document.marks.items()), start, end)


@lru_cache(maxsize=1)  # an agent asks one page several questions, and splitting takes half of each answer's time
def _split_once(
    title: str, text: str, verbatim: bool, marks: tuple[tuple[str, Mark], ...], start: int, end: int
) -> tuple[SplitPage, int]:
    document = Document(title, text, verbatim=verbatim, marks=dict(marks))
    while len((page := split_page(document, start, end)).passages) >= MAX_PAGE_PASSAGES:
        # The passages lack some markup, so their size is a little less than that of the text that they cover.
        size = min(sum(len(passage.text) for passage in page.passages), (end - start) * 9 // 10)
        end = document.text.rfind("\n", start, start + size) + 1 or start + size
    return page, end


def fit(question: str, hits: Sequence[Hit], tokens: int, weights: Weights = WEIGHTS) -> list[Hit]:
    """Plain `hits` with no `text`, and with the passages that answer `question` as snippets that render in `tokens`.

    A hit with no passages keeps its snippet.
    """
    return fit_with_notes(question, hits, tokens, weights)[0]


def fit_with_notes(
    question: str, hits: Sequence[Hit], tokens: int, weights: Weights = WEIGHTS
) -> tuple[list[Hit], list[str]]:
    """As `fit`, with notes on what is left out of the pages that were read."""
    lines = [source_line(number, hit) for number, hit in enumerate(hits, 1)]
    listed = always_listed(lines, tokens)
    line_costs = [text_size(line) + 1 for line in lines]  # what a source costs before it shows any text
    room = tokens * CHARS_PER_TOKEN - FRAME_SIZE - sum(line_costs[:listed])
    line_costs[:listed] = [0] * len(line_costs[:listed])

    def spent(texts: dict[int, str]) -> int:
        return sum(line_costs[index] + quoted_size(text) for index, text in texts.items())

    pages = [
        _split_hit(hit)._replace(prior=weights.later_result**at) for at, hit in zip(_places(hits), hits, strict=True)
    ]
    snippets = [clean(hit.snippet).strip() for hit in hits]
    unread = {index: snippets[index] for index, page in enumerate(pages) if not page.passages}
    share = max(_SNIPPETS_SHARE, len(unread) / len(hits)) if hits else 0
    shown = _share_out(unread, line_costs, int(room * share))

    indexed = {index: hit for index, hit in enumerate(hits) if isinstance(hit, SectionHit) and index not in unread}
    statistics = next((hit.statistics for hit in indexed.values()), None)
    agenda = _with_each_section(agenda_for(question, Scorer(pages, statistics, weights), room), indexed)
    read = [index for index, hit in enumerate(hits) if isinstance(hit, PageHit)]
    notes = [
        f"Only the first {MAX_PAGE_PASSAGES:,} passages of {quoted(hits[index].url)} were searched."
        for index in read
        if len(pages[index].passages) >= MAX_PAGE_PASSAGES
    ]
    if read and agenda.parts > 1:
        notes += filter(None, [unmatched_note(agenda)])
    if read and sum(len(hit.text) for hit in hits) < room:
        agenda = _with_everything(agenda)
    room -= sum(map(text_size, notes)) + (_LIST_NOTE_SIZE if read and agenda.members else 0)
    filling = Filling(agenda, line_costs, room - spent(shown))
    notes += filter(None, [list_note(agenda, filling.excerpts) if read else ""])
    chosen = filling.texts()
    shown |= {index: text for index, text in enumerate(chosen) if text}

    unmatched = {index: snippets[index] for index, text in enumerate(chosen) if not text and index not in unread}
    if any(chosen):
        unmatched = {index: snippet for index, snippet in unmatched.items() if index not in indexed}
    else:
        unmatched = {index: snippet or pages[index].passages[0].text.strip() for index, snippet in unmatched.items()}
    shown |= _share_out(unmatched, line_costs, min(room - spent(shown), int(room * _SNIPPETS_SHARE)))
    return [without_text(hit, shown.get(index, "")) for index, hit in enumerate(hits)], notes


def _places(hits: Sequence[Hit]) -> list[int]:
    """Each hit's place among the results.

    The sections of docs share one, since their order came from this ranker's scores and would count twice.
    """
    sections = [at for at, hit in enumerate(hits) if isinstance(hit, SectionHit) and not hit.package]
    return [sections[0] if at in sections else at for at in range(len(hits))]


def _split_hit(hit: Hit) -> SplitPage:
    if isinstance(hit, SectionHit):
        return hit.split()
    if isinstance(hit, PageHit):
        return split_page(Document(hit.title, hit.text, verbatim=hit.verbatim, marks=hit.marks))
    return split_page(Document(hit.title, hit.text))


def _with_each_section(agenda: Agenda, hits: dict[int, SectionHit]) -> Agenda:
    """`agenda` with a passage of each section from an index, since each is a result in its own right.

    A section that opens with a signature also gets the summary that follows it.
    """
    if not (indexed := list(hits)):
        return agenda
    ranking, pages = agenda.ranking, agenda.ranking.scorer.pages
    scores, starts = ranking.scores, [0, *accumulate(len(page.passages) for page in pages)]
    best = [starts[page] + scores[page].index(max(scores[page])) for page in indexed]
    kinds = {page: [passage.block.kind for passage in pages[page].passages[:2]] for page in indexed}
    summaries = [starts[page] + 1 for page in indexed if kinds[page] == ["code", "paragraph"]]
    openings = [starts[page] for page in indexed[:_LEADING_SECTIONS]]
    before = [*ranking.passages[:1], *summaries, *best[:_LEADING_SECTIONS]]
    if any(hit.package for hit in hits.values()):  # any entry may be the answer, so no example takes all the room
        is_named = not ranking.named.isdisjoint(ranking.scorer.passages[best[0]].block.path)
        before = [*(best if is_named else ranking.passages)[:1], *summaries[:1], *best, *summaries]
        agenda = agenda._replace(parts=max(agenda.parts, min(len(indexed), _LEADING_SECTIONS)))
    first, last = (Queue([*map(Pick, each)]) for each in (before, [*openings, *best]))
    ranking = ranking._replace(asides=ranking.asides.difference(summaries))
    return agenda._replace(rounds=[[first], *agenda.rounds, [last]], ranking=ranking)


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
