"""Scoring the passages of some pages against a question: BM25 on each passage and on the section around it."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

from webseek.reading.cutting import Piece, cut
from webseek.reading.matching import Haystack, terms_of
from webseek.reading.sections import Section, split_sections

P = dict(
    k1=1.2,
    pb=0.4,
    sb=0.5,
    head=3.0,
    sec=1.0,
    lead=1.0,
    decay=1.0,
    rank=0.05,
    prior=0.05,
    near=0.1,
    own=1.0,
    pos=0.1,
    big=0.0,
    tail=0.2,
    cost=0.0,
)


class Passage(NamedTuple):
    page: int
    section: int
    place: int  # among the passages of its section
    piece: Piece


class Ranking(NamedTuple):
    """Passages in page order, the sections that they refer to, and a score for each passage."""

    sections: list[Section]
    passages: list[Passage]
    scores: list[float]
    matched: bool


def rank(question: str, pages: Sequence[str]) -> Ranking:
    sections: list[Section] = []
    passages: list[Passage] = []
    for page, text in enumerate(pages):
        for section in split_sections(text):
            pieces = list(cut(section.body)) or [Piece("", 0)]
            passages += (Passage(page, len(sections), place, piece) for place, piece in enumerate(pieces))
            sections.append(section)
    own, around = _relevance(question, sections, passages)
    scores = []
    for index, (page, number, place, piece) in enumerate(passages):
        near = max(
            (own[i] for i in (index - 1, index + 1) if 0 <= i < len(own) and passages[i].section == number), default=0
        )
        score = P["own"] * own[index] + P["near"] * near
        if sections[number].heading:
            share = P["tail"] + P["lead"] / (1 + place) ** P["decay"]
            score += share * (
                P["sec"] * around[number] + P["prior"] + P["big"] * log(1 + len(sections[number].body) / 500)
            )
        else:
            score += P["pos"] * (around[number] + P["prior"]) / (1 + place) ** 0.5
        scores.append(score / (1 + P["rank"] * page) * (1 if piece.text else 0.3))
    return Ranking(sections, passages, scores, any(around))


def _relevance(
    question: str, sections: Sequence[Section], passages: Sequence[Passage]
) -> tuple[list[float], list[float]]:
    """The BM25 score of each passage and of each section, the best of either being 1."""
    texts = Haystack([passage.piece.text for passage in passages])
    headings = Haystack([section.heading for section in sections])
    passage_sizes = [len(passage.piece.text) for passage in passages]
    section_sizes = [len(section.heading) for section in sections]
    for passage, size in zip(passages, passage_sizes, strict=True):
        section_sizes[passage.section] += size
    own, around = _Bm25(passage_sizes, P["pb"]), _Bm25(section_sizes, P["sb"])
    for term in terms_of(question):
        in_passages = texts.counts(term)
        in_sections = {number: count * P["head"] for number, count in headings.counts(term).items()}
        for index, count in in_passages.items():
            number = passages[index].section
            in_sections[number] = in_sections.get(number, 0) + count
        own.add(in_passages, term.weight)
        around.add(in_sections, term.weight)
    return own.scaled(), around.scaled()


class _Bm25:
    def __init__(self, sizes: Sequence[int], b: float) -> None:
        mean = (sum(sizes) + 1) / (len(sizes) + 1)
        self._damping = [P["k1"] * (1 - b + b * size / mean) for size in sizes]
        self._scores = [0.0] * len(sizes)

    def add(self, counts: dict[int, float], weight: float) -> None:
        having = sum(min(1.0, count) for count in counts.values())
        weight *= log(1 + (len(self._scores) - having + 0.5) / (having + 0.5))
        for index, count in counts.items():
            self._scores[index] += weight * count / (count + self._damping[index])

    def scaled(self) -> list[float]:
        best = max(self._scores, default=0) or 1
        return [score / best for score in self._scores]
