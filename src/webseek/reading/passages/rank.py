"""Ordering the passages of some pages by how likely each is to answer a question, for the room it takes.

A question that the page's words match gets the sentences that match it. A vague one gets the openings of the
likeliest sections. The weights are tuned on `benchmarks/quality.py`, and nearby values do about as well.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from math import log
from typing import NamedTuple

from webseek.reading.markdown import Section, split_sections
from webseek.reading.passages.relevance import Passage, Scores, relevance, specifics
from webseek.reading.passages.split import Piece, cut

MAX_PAGE_PASSAGES = 100_000  # more than the largest page of prose has

# What a passage earns, where the best-matching section scores 1.
_OWN_WORDS = 0.5
_NEIGHBOURS_WORDS = 0.15
_BEST_MATCH, _NEXT_MATCH, _BESIDE_MATCH = 3.0, 0.85, 0.35
_BEST_SECTION = 1.4
_ANY_SECTION = 0.15
_LONG_SECTION = 0.2
_CITED_SECTION = 0.12
_OPENING, _PAST_OPENING = 1.6, 0.03
_EARLY_IN_PAGE = 0.2
_ON_TOPIC_PAGE = 0.05
_BARE_HEADING = 0.3
_LATER_PAGE = 0.07
_LENGTH_EXPONENT = 0.5
_SPECIFICS_EXPONENT = 0.25

_LEADERS = 20
_CLOSE_LOOK = 80  # the best passages, whose wording is looked at


class Ranking(NamedTuple):
    """Passages in page order, the sections that they refer to, and the indexes of those worth showing, best first."""

    sections: list[Section]
    passages: list[Passage]
    order: list[int]


def rank(question: str, pages: Sequence[str]) -> Ranking:
    sections, passages = _take_apart(pages)
    own, around = relevance(question, sections, passages)
    scores = list(_scores(sections, passages, own, around, _standing(sections, pages)))
    order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    if around.sureness == 1:  # then what shares no word with the question is padding
        order = [index for index in order if around.each[passages[index].section] or own.each[index]]
    told_by = {index: set(specifics(passages[index], question)) for index in order[:_CLOSE_LOOK]}
    return Ranking(sections, passages, [*_by_news_value(told_by, scores), *order[_CLOSE_LOOK:]])


def _take_apart(pages: Sequence[str]) -> tuple[list[Section], list[Passage]]:
    sections: list[Section] = []
    passages: list[Passage] = []
    for page, text in enumerate(pages):
        most = len(passages) + MAX_PAGE_PASSAGES
        for section in split_sections(text):
            if len(passages) == most:
                break
            pieces = list(
                islice(
                    cut(text[section.body : section.end].strip("\n").rstrip(), headed=bool(section.heading)),
                    most - len(passages),
                )
            )
            pieces = pieces or [Piece("", 0)]
            passages += [Passage(page, len(sections), place, piece) for place, piece in enumerate(pieces)]
            sections.append(section)
    return sections, passages


def _scores(
    sections: Sequence[Section], passages: Sequence[Passage], own: Scores, around: Scores, standing: Sequence[float]
) -> Iterator[float]:
    # Openings earn so much that, where there are headings, the best matches need a prize to be shown at all.
    prizes = _prizes(passages, own, around) if any(section.heading for section in sections) else {}
    best_section = [_BEST_SECTION * around.sureness * score**6 for score in around.each]
    words = [0.0, *own.each, 0.0]
    beside = map(max, words, words[1:], words[2:])
    for index, ((page, number, place, piece), mine, near) in enumerate(zip(passages, own.each, beside, strict=True)):
        score = _OWN_WORDS * mine + _NEIGHBOURS_WORDS * near + prizes.get(index, 0)
        if sections[number].heading:  # a section's opening says what it is for, in whatever words
            score += (around.each[number] + standing[number]) * (_PAST_OPENING + _OPENING / (1 + place) ** 3)
            score += best_section[number] * (0.5 + mine) / (1 + place) ** 0.25
        else:
            score += (around.each[number] + 0.05) * (_ON_TOPIC_PAGE + _EARLY_IN_PAGE / (1 + place) ** 0.5)
        score /= (1 + _LATER_PAGE * page) * (100 + len(piece.text)) ** _LENGTH_EXPONENT
        yield score if piece.text else score * _BARE_HEADING


def _prizes(passages: Sequence[Passage], own: Scores, around: Scores) -> dict[int, float]:
    """What the few best matches earn, wherever they stand, and the sentences beside them in their paragraphs."""
    fits = {index: mine * (0.2 + around.each[passages[index].section]) for index, mine in enumerate(own.each) if mine}
    best = heapq.nlargest(_LEADERS, fits, fits.__getitem__)
    prizes: dict[int, float] = defaultdict(float)
    for place, index in enumerate(best):
        prize = _BEST_MATCH * own.sureness * (fits[index] / fits[best[0]]) ** 3 * _NEXT_MATCH**place
        paragraph = passages[index].section, passages[index].piece.block
        for near in range(max(0, index - 1), min(index + 2, len(passages))):
            if (passages[near].section, passages[near].piece.block) == paragraph:
                prizes[near] = max(prizes[near], prize if near == index else prize * _BESIDE_MATCH)
    return prizes


def _by_news_value(told_by: dict[int, set[str]], scores: Sequence[float]) -> Iterator[int]:
    """The passages of `told_by`, each raised by the names and numbers that it adds to those before it."""
    told: set[str] = set()

    def entry(index: int) -> tuple[float, int]:
        return -scores[index] * (1 + min(6, len(told_by[index] - told))) ** _SPECIFICS_EXPONENT, index

    waiting = sorted(map(entry, told_by))
    while waiting:  # a value only falls, so one that is still current at the top is the best
        if (current := entry(index := waiting[0][1])) == waiting[0]:
            heapq.heappop(waiting)
            told |= told_by[index]
            yield index
        else:
            heapq.heapreplace(waiting, current)


def _standing(sections: Sequence[Section], pages: Sequence[str]) -> list[float]:
    """How much each section matters whatever the question: how long it is, and how often its API name is cited."""
    cited = Counter(span.removesuffix("()").rpartition(".")[2] for page in pages for span in page.split("`")[1::2])
    del cited[""]
    names = (section.heading.partition("(")[0].rpartition(" ")[2].rpartition(".")[2] for section in sections)
    return [
        _ANY_SECTION
        + _LONG_SECTION * log(1 + min(section.end - section.body, 10_000) / 500)
        + _CITED_SECTION * log(1 + cited[name])
        for section, name in zip(sections, names, strict=True)
    ]
