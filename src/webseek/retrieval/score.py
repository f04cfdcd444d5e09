"""The score of each passage: BM25 over its text and headings, with shares of its neighbour's and its section's."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import log
from typing import NamedTuple

from webseek.retrieval.analyzer import keywords, stem
from webseek.retrieval.matching import Haystack
from webseek.retrieval.names import without_arguments
from webseek.retrieval.question import Question, Term
from webseek.retrieval.split import TITLE_LEVEL, Heading, Passage, SplitPage, is_page_index, item_text
from webseek.retrieval.weights import Weights

_ANSWER_CHARS = 1_500  # the start of an answer that shares its question's score
_EARLIER_MAJOR_VERSION = re.compile(r"\w[./]v\d+\.[A-Za-z]")  # as in `pydantic.v1.Field`


class TermStatistics(NamedTuple):
    """How common terms are in a whole corpus. Its best matches alone would make the rarest terms look common."""

    sections: int
    having: Mapping[str, int]  # by `Term.indexed`, the number of sections that have it


class Section(NamedTuple):
    """A run of passages under the same headings."""

    page: int
    path: tuple[Heading, ...]
    passages: range
    depth: float  # how far down its page it starts, from 0 to 1


class Scores(NamedTuple):
    """Passages are numbered through all the pages."""

    values: list[float]
    coverage: float  # of the best passage: 1 if it has each word of the question once
    by_word: list[set[int]]  # for each of those words, the passages that have it in their text or headings
    matching: set[int]  # the passages whose own text has any term


def sections_of(pages: Sequence[SplitPage]) -> list[Section]:
    sections, start = [], 0
    for number, page in enumerate(pages):
        first = start
        for path, passages in groupby(page.passages, lambda passage: passage.block.path):
            end = start + sum(1 for _ in passages)
            sections.append(Section(number, path, range(start, end), (start - first) / len(page.passages)))
            start = end
    return sections


def score(
    question: Question,
    pages: Sequence[SplitPage],
    sections: Sequence[Section],
    statistics: TermStatistics | None,
    weights: Weights,
) -> Scores:
    passages = [passage for page in pages for passage in page.passages]
    texts = [passage.text for passage in passages]
    for section in sections:  # a signature's arguments count for the first passage under it, not for all
        if section.path:
            heading = section.path[-1].text
            texts[section.passages[0]] += " " + heading.removeprefix(without_arguments(heading))
    section_of = [number for number, section in enumerate(sections) for _ in section.passages]
    in_texts, in_headings = Haystack(texts, weights.partial), _Headings(sections, weights)
    of_passages = _Bm25([max(weights.min_length, len(text)) for text in texts], statistics, weights)
    of_sections = _Bm25([sum(len(texts[at]) for at in each.passages) for each in sections], statistics, weights)

    topic = set[str]() if statistics else _topic(pages)
    by_word, matching = [], set[int]()
    for term in question.terms:
        if not (weight := _term_weight(term, topic, weights)):
            continue
        in_passage, over_section = in_texts.counts(term), in_headings.counts(term)
        in_section: dict[int, float] = defaultdict(float)
        for at, count in in_passage.items():
            in_section[section_of[at]] += count
        over_passage = {at: count for number, count in over_section.items() for at in sections[number].passages}
        of_passages.add(term, weight, in_passage, over_passage)
        of_sections.add(term, weight, in_section, over_section)
        matching.update(in_passage)
        if weight == 1:
            by_word.append({*in_passage, *over_passage})

    values = []
    for section, section_score in zip(sections, of_sections.scores, strict=True):
        factor = pages[section.page].prior * weights.end_of_page**section.depth
        if section.path and not question.is_about_history and _is_deprecated(section.path[-1]):
            factor *= weights.deprecated
        padded = [0, *of_passages.scores[section.passages.start : section.passages.stop], 0]
        for before, own, after in zip(padded, padded[1:], padded[2:], strict=False):
            values.append((own + weights.neighbour * max(before, after) + weights.section * section_score) * factor)
        if section.path:
            values[section.passages[0]] *= weights.opening
    _discount_contents(values, passages, sections, weights)
    for _, of_page in groupby(sections, lambda section: section.page):
        _raise_best_answer(values, passages, list(of_page), weights)
    return Scores(values, max(of_passages.scores, default=0) / (of_passages.full_match or 1), by_word, matching)


def _topic(pages: Sequence[SplitPage]) -> set[str]:
    """The stems that all the pages' titles have. They led to these pages, and lead no further."""
    titles = [{*map(stem, keywords(page.title))} for page in pages if page.passages]
    return set.intersection(*titles) if titles else set()


def _term_weight(term: Term, topic: set[str], weights: Weights) -> float:
    if term.kind == "word" and term.text in topic:
        return weights.topic
    hints = {"root": weights.root, "joined": weights.joined, "part": weights.part}
    return hints.get(term.kind, 1)


def _is_deprecated(heading: Heading) -> bool:
    return heading.mark.deprecated or bool(_EARLIER_MAJOR_VERSION.search(heading.text))


def _discount_contents(
    values: list[float], passages: Sequence[Passage], sections: Sequence[Section], weights: Weights
) -> None:
    headings = {heading.text for section in sections for heading in section.path}
    for at, (text, block, *_) in enumerate(passages):
        if values[at] and ((block.kind == "item" and item_text(text) in headings) or is_page_index(text)):
            values[at] *= weights.contents


def _raise_best_answer(
    values: list[float], passages: Sequence[Passage], page: Sequence[Section], weights: Weights
) -> None:
    """The best answer of a thread is the accepted one, or else the first."""
    marked = [(section, section.path[-1].mark) for section in page[1:] if section.path]
    accepted = [section for section, mark in marked if mark.accepted]
    if answers := accepted or [section for section, mark in marked if mark.role == "answer"]:
        share, room = weights.answer * max(values[at] for at in page[0].passages), _ANSWER_CHARS
        for at in answers[0].passages:
            values[at] = max(values[at], share if room > 0 else 0)
            room -= len(passages[at].text)


class _Headings:
    """The headings over some sections, to be scanned for terms."""

    def __init__(self, sections: Sequence[Section], weights: Weights) -> None:
        under: dict[Heading, list[tuple[int, float]]] = defaultdict(list)
        for number, (_, path, *_) in enumerate(sections):
            for heading in path:
                outer = weights.title if heading.level == TITLE_LEVEL else weights.outer_heading
                under[heading].append((number, 1 if heading.level == path[-1].level else outer))
        self._under = list(under.values())
        self._haystack = Haystack([without_arguments(heading.text) for heading in under], weights.partial)

    def counts(self, term: Term) -> dict[int, float]:
        """How often the headings over each section have `term`."""
        counts: dict[int, float] = defaultdict(float)
        for heading, count in self._haystack.counts(term).items():
            for section, weight in self._under[heading]:
                if weight:
                    counts[section] += count * weight
        return counts


class _Bm25:
    """The scores of some texts. As in BM25F, a text's length weighs on its own words but not on its headings'."""

    def __init__(self, sizes: Sequence[int], statistics: TermStatistics | None, weights: Weights) -> None:
        mean = (sum(sizes) + 1) / (len(sizes) + 1)
        self._lengths = [1 - weights.b + weights.b * size / mean for size in sizes]
        self._statistics = statistics
        self._k1 = weights.k1
        self.scores = [0.0] * len(sizes)
        self.full_match = 0.0  # the score of a text that has each word of the question once

    def add(self, term: Term, weight: float, in_texts: dict[int, float], in_headings: dict[int, float]) -> None:
        """Counts one term, given how often each text has it, and how often that text's headings do."""
        counts = dict(in_headings)
        for index, count in in_texts.items():
            counts[index] = counts.get(index, 0) + count / self._lengths[index]
        total, having = len(self.scores), len(counts)
        if self._statistics:
            total, having = self._statistics.sections, self._statistics.having.get(term.indexed, 0)
        idf = log(1 + (total - having + 0.5) / (having + 0.5))
        if weight == 1:
            self.full_match += idf / (1 + self._k1)
        for index, count in counts.items():
            self.scores[index] += weight * idf * count / (count + self._k1)
