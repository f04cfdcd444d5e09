"""How well each passage and each section matches a question's words, by BM25."""

import heapq
import re
from collections import defaultdict
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from webseek.reading.markdown import Section
from webseek.reading.passages.matching import Haystack, Term, terms_of
from webseek.reading.passages.split import Piece

_K1, _B = 1.2, 0.4  # BM25's saturation and length normalisation
_HEADING_COUNT = 3  # a word in a heading counts as this many in the text
_SURE_OF_PASSAGE, _SURE_OF_SECTION = 0.35, 0.45  # of the highest score that the question's words could give
_VOTERS, _ELECTED, _ELECTED_WEIGHT = 15, 12, 0.5

_SPECIFIC = re.compile(r"(?<=[a-z,] )(?:[A-Z]\w+|\d+)")  # a name or a number within a sentence


class Passage(NamedTuple):
    page: int
    section: int
    place: int  # among the passages of its section
    piece: Piece


class Scores(NamedTuple):
    each: list[float]  # the best being 1
    sureness: float  # 1 if the best holds most of what the question says, and near 0 if it shares a stray word


def relevance(question: str, sections: Sequence[Section], passages: Sequence[Passage]) -> tuple[Scores, Scores]:
    """The scores of the passages, and of the sections."""
    texts = Haystack([passage.piece.text for passage in passages])
    headings = Haystack([section.heading for section in sections])
    own = _Bm25([len(passage.piece.text) for passage in passages], _SURE_OF_PASSAGE)
    around = _Bm25([section.end - section.start for section in sections], _SURE_OF_SECTION)
    for term in terms_of(question):
        in_passages = texts.counts(term)
        in_sections = {number: count * _HEADING_COUNT for number, count in headings.counts(term).items()}
        for index, count in in_passages.items():
            number = passages[index].section
            in_sections[number] = in_sections.get(number, 0) + count
        own.add(in_passages, term.weight)
        around.add(in_sections, term.weight)
    first = own.scores()
    for term in _likely_answers(question, passages, first.each):
        own.add(texts.counts(term), term.weight)
    return Scores(own.scores().each, first.sureness), around.scores()


def specifics(passage: Passage, question: str) -> list[str]:
    """The names and numbers in `passage` that `question` does not already have."""
    asked = question.lower()
    return [name for name in dict.fromkeys(map(str.lower, _SPECIFIC.findall(passage.piece.text))) if name not in asked]


def _likely_answers(question: str, passages: Sequence[Passage], scores: Sequence[float]) -> list[Term]:
    """The names and numbers that the best passages agree on. An answer is often one of them."""
    votes: dict[str, float] = defaultdict(float)
    for index in heapq.nlargest(_VOTERS, range(len(scores)), scores.__getitem__):
        for name in specifics(passages[index], question):
            votes[name] += scores[index]
    elected = heapq.nlargest(_ELECTED, votes, votes.__getitem__)
    return [Term(name, name, _ELECTED_WEIGHT * min(1, votes[name] / 2)) for name in elected]


class _Bm25:
    def __init__(self, sizes: Sequence[int], sure_at: float) -> None:
        mean = (sum(sizes) + 1) / (len(sizes) + 1)
        self._damping = [_K1 * (1 - _B + _B * size / mean) for size in sizes]
        self._scores = [0.0] * len(sizes)
        self._sure_at = sure_at
        self._possible = 0.0

    def add(self, counts: dict[int, float], weight: float) -> None:
        having = sum(min(1.0, count) for count in counts.values())
        rarity = log(1 + (len(self._scores) - having + 0.5) / (having + 0.5))
        if weight == 1:  # a word of the question, not a phrase or a part made from it
            self._possible += rarity
        for index, count in counts.items():
            self._scores[index] += weight * rarity * count / (count + self._damping[index])

    def scores(self) -> Scores:
        if not (best := max(self._scores, default=0)):
            return Scores(list(self._scores), 0)
        return Scores([score / best for score in self._scores], (best / max(best, self._sure_at * self._possible)) ** 2)
