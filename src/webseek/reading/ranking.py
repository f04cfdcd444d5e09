"""Ordering the passages of some pages by how likely each is to answer a question, for the room it takes.

The weights are tuned on half of `benchmarks/quality.py`. Nearby values do about as well.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from math import log
from typing import NamedTuple

from webseek.reading.cutting import Piece, cut
from webseek.reading.matching import Haystack, Term, terms_of
from webseek.reading.sections import Section, split_sections

MAX_PAGE_PASSAGES = 100_000  # more than the largest page of prose has

_K1, _B = 1.2, 0.4  # BM25's saturation and length normalisation
_HEADING_COUNT = 3  # a word in a heading counts as this many in the text

# What a passage earns, where the best-matching section scores 1.
_OWN_WORDS = 0.5
_NEIGHBOURS_WORDS = 0.15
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

_VOTERS, _ELECTED, _ELECTED_WEIGHT = 15, 12, 0.5
_CLOSE_LOOK = 80  # the best passages, whose wording is looked at
_MOST_WORDS = 0.75

_SPECIFIC = re.compile(r"(?<=[a-z,] )(?:[A-Z]\w+|\d+)")  # a name or a number within a sentence


class Passage(NamedTuple):
    page: int
    section: int
    place: int  # among the passages of its section
    piece: Piece


class Ranking(NamedTuple):
    """Passages in page order, the sections that they refer to, and the indexes of those worth showing, best first."""

    sections: list[Section]
    passages: list[Passage]
    order: list[int]


class _Relevance(NamedTuple):
    """BM25 scores, the best of either kind being 1."""

    of_passages: list[float]
    of_sections: list[float]
    well_matched: bool  # some section has most of the question's words


def rank(question: str, pages: Sequence[str]) -> Ranking:
    sections: list[Section] = []
    passages: list[Passage] = []
    for page, text in enumerate(pages):
        most = len(passages) + MAX_PAGE_PASSAGES
        for section in split_sections(text):
            if len(passages) == most:
                break
            pieces = list(islice(cut(section.body, headed=bool(section.heading)), most - len(passages)))
            pieces = pieces or [Piece("", 0)]
            passages += [Passage(page, len(sections), place, piece) for place, piece in enumerate(pieces)]
            sections.append(section)
    own, around, well_matched = _relevance(question, sections, passages)
    standing = _standing(sections, pages)
    scores = []
    for index, (page, number, place, piece) in enumerate(passages):
        score = _OWN_WORDS * own[index] + _NEIGHBOURS_WORDS * max(own[max(0, index - 1) : index + 2])
        if sections[number].heading:  # a section's opening says what it is for, in whatever words
            score += (around[number] + standing[number]) * (_PAST_OPENING + _OPENING / (1 + place) ** 3)
        else:
            score += (around[number] + 0.05) * (_ON_TOPIC_PAGE + _EARLY_IN_PAGE / (1 + place) ** 0.5)
        score /= (1 + _LATER_PAGE * page) * (100 + len(piece.text)) ** _LENGTH_EXPONENT
        scores.append(score if piece.text else score * _BARE_HEADING)
    order = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
    if well_matched:  # then the rest is padding
        order = [index for index in order if around[passages[index].section] or own[index]]
    specifics = {index: set(_specifics(passages[index], question)) for index in order[:_CLOSE_LOOK]}
    return Ranking(sections, passages, [*_by_news_value(specifics, scores), *order[_CLOSE_LOOK:]])


def _by_news_value(specifics: dict[int, set[str]], scores: Sequence[float]) -> Iterator[int]:
    """The passages of `specifics`, each raised by the names and numbers that it adds to those before it."""
    told: set[str] = set()

    def entry(index: int) -> tuple[float, int]:
        return -scores[index] * (1 + min(6, len(specifics[index] - told))) ** _SPECIFICS_EXPONENT, index

    waiting = sorted(map(entry, specifics))
    while waiting:  # a value only falls, so one that is still current at the top is the best
        if (current := entry(index := waiting[0][1])) == waiting[0]:
            heapq.heappop(waiting)
            told |= specifics[index]
            yield index
        else:
            heapq.heapreplace(waiting, current)


def _relevance(question: str, sections: list[Section], passages: list[Passage]) -> _Relevance:
    texts = Haystack([passage.piece.text for passage in passages])
    headings = Haystack([section.heading for section in sections])
    own = _Bm25([len(passage.piece.text) for passage in passages])
    around = _Bm25([len(section.heading) + len(section.body) for section in sections])
    terms = terms_of(question)
    words_held: Counter[int] = Counter()
    for term in terms:
        in_passages = texts.counts(term)
        in_sections = {number: count * _HEADING_COUNT for number, count in headings.counts(term).items()}
        for index, count in in_passages.items():
            number = passages[index].section
            in_sections[number] = in_sections.get(number, 0) + count
        own.add(in_passages, term.weight)
        around.add(in_sections, term.weight)
        if term.weight == 1:
            words_held.update(in_sections.keys())
    for term in _likely_answers(question, passages, own.scaled()):
        own.add(texts.counts(term), term.weight)
    enough = _MOST_WORDS * sum(term.weight == 1 for term in terms)
    return _Relevance(own.scaled(), around.scaled(), any(held >= enough for held in words_held.values()))


def _likely_answers(question: str, passages: Sequence[Passage], scores: Sequence[float]) -> list[Term]:
    """The names and numbers that the best passages agree on. An answer is often one of them."""
    votes: dict[str, float] = defaultdict(float)
    for index in heapq.nlargest(_VOTERS, range(len(scores)), scores.__getitem__):
        for name in _specifics(passages[index], question):
            votes[name] += scores[index]
    elected = heapq.nlargest(_ELECTED, votes, votes.__getitem__)
    return [Term(name, name, _ELECTED_WEIGHT * min(1, votes[name] / 2)) for name in elected]


def _specifics(passage: Passage, question: str) -> list[str]:
    """The names and numbers in `passage` that `question` does not already have."""
    asked = question.lower()
    return [name for name in dict.fromkeys(map(str.lower, _SPECIFIC.findall(passage.piece.text))) if name not in asked]


def _standing(sections: Sequence[Section], pages: Sequence[str]) -> list[float]:
    """How much each section matters whatever the question: how long it is, and how often its API name is cited."""
    cited = Counter(span.removesuffix("()").rpartition(".")[2] for page in pages for span in page.split("`")[1::2])
    del cited[""]
    names = (section.heading.partition("(")[0].rpartition(" ")[2].rpartition(".")[2] for section in sections)
    return [
        _ANY_SECTION
        + _LONG_SECTION * log(1 + min(len(section.body), 10_000) / 500)
        + _CITED_SECTION * log(1 + cited[name])
        for section, name in zip(sections, names, strict=True)
    ]


class _Bm25:
    def __init__(self, sizes: Sequence[int]) -> None:
        mean = (sum(sizes) + 1) / (len(sizes) + 1)
        self._damping = [_K1 * (1 - _B + _B * size / mean) for size in sizes]
        self._scores = [0.0] * len(sizes)

    def add(self, counts: dict[int, float], weight: float) -> None:
        having = sum(min(1.0, count) for count in counts.values())
        weight *= log(1 + (len(self._scores) - having + 0.5) / (having + 0.5))
        for index, count in counts.items():
            self._scores[index] += weight * count / (count + self._damping[index])

    def scaled(self) -> list[float]:
        best = max(self._scores, default=0) or 1
        return [score / best for score in self._scores]
