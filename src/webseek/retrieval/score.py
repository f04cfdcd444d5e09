"""The score of each passage: BM25 over its text and headings, with shares of its neighbour's and its section's."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import groupby
from math import log
from typing import NamedTuple

from webseek.retrieval.analyzer import keywords, stem, tokenize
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
    strength: float  # of the best passage: 1 if it has each word of the question once
    coverage: float  # the share of those words, by rarity, that the best passage or the ones beside it have
    by_word: list[set[int]]  # for each of those words, the passages that have it in their text or headings
    matching: set[int]  # the passages whose own text has any term
    absent: set[str]  # the terms that occur nowhere


class _Match(NamedTuple):
    """What one term adds to the scores of passages and of sections."""

    passages: dict[int, float]
    sections: dict[int, float]
    idf: float
    in_texts: set[int]  # the passages that have it in their own text
    in_headings: set[int]  # the sections that have it in a heading over them


def sections_of(pages: Sequence[SplitPage]) -> list[Section]:
    sections, start = [], 0
    for number, page in enumerate(pages):
        first = start
        for path, passages in groupby(page.passages, lambda passage: passage.block.path):
            end = start + sum(1 for _ in passages)
            sections.append(Section(number, path, range(start, end), (start - first) / len(page.passages)))
            start = end
    return sections


class Scorer:
    """Scores the passages of some pages for any number of questions. Each term is looked up once."""

    def __init__(self, pages: Sequence[SplitPage], statistics: TermStatistics | None, weights: Weights) -> None:
        self.pages, self.weights = pages, weights
        self.passages = [passage for page in pages for passage in page.passages]
        self.places = [(number, index) for number, page in enumerate(pages) for index in range(len(page.passages))]
        self.sections = sections = sections_of(pages)
        self._is_whole_pages = statistics is None
        self.topic = set[str]() if statistics else _topic(pages)
        texts = [passage.text for passage in self.passages]
        for section in sections:  # a signature's arguments count for the first passage under it, not for all
            if section.path:
                heading = section.path[-1].text
                texts[section.passages[0]] += " " + heading.removeprefix(without_arguments(heading))
        self._section_of = [number for number, section in enumerate(sections) for _ in section.passages]
        self._texts, self._headings = Haystack(texts, weights.partial), _Headings(sections, weights)
        sizes = list(map(len, texts))
        self._of_passages = _Bm25([max(weights.min_length, size) for size in sizes], statistics, weights)
        self._of_sections = _Bm25(
            [sum(sizes[span.start : span.stop]) for _, _, span, _ in sections], statistics, weights
        )
        self._matches: dict[Term, _Match] = {}

    @cached_property
    def has_entries(self) -> bool:
        return any(section.path and section.path[-1].mark.role == "entry" for section in self.sections)

    def score(self, question: Question) -> Scores:
        weights = self.weights
        own, of_sections = [0.0] * len(self.passages), defaultdict[int, float](float)
        absent = {term.text for term in question.terms if not self._match(term).passages}
        guessed = _only_in_wrong_names(question, absent)
        words, matching = [], set[int]()
        for term in question.terms:
            weight = weights.guessed if term.text in guessed else _term_weight(term, self.topic, weights)
            if not weight:
                continue
            match = self._match(term)
            for at, value in match.passages.items():
                own[at] += weight * value
            for number, value in match.sections.items():
                of_sections[number] += weight * value
            matching |= match.in_texts
            if weight == 1 and not (term.kind == "literal" and term.text in absent):
                words.append(match)

        values = self._with_surroundings(question, own, of_sections)
        for at in {at for year in question.years for at in self._match(year).passages}:
            values[at] *= weights.year
        for _, of_page in groupby(self.sections, lambda section: section.page):
            _raise_best_answer(values, self.passages, list(of_page), weights)
        if weights.phrase:
            self._raise_phrases(values, question.phrases)
        rarity = sum(match.idf for match in words)
        strength = max(own, default=0) * (1 + weights.k1) / (rarity or 1)
        coverage = 0.0
        if best := max(values, default=0):
            at = values.index(best)
            near = [match for match in words if not match.passages.keys().isdisjoint((at - 1, at, at + 1))]
            coverage = sum(match.idf for match in near) / rarity if rarity else 1
        return Scores(values, strength, coverage, [set(match.passages) for match in words], matching, absent)

    def best_headings(self, question: Question) -> set[Heading]:
        """The headings that have most of the question's words, if that is at least half of them."""
        terms = [term for term in question.terms if term.kind == "word" and term.text not in self.topic]
        counts = Counter(heading for term in terms for heading in self._headings.having(term))
        most = max(counts.values(), default=0)
        return {heading for heading, count in counts.items() if count == most and 2 * count > len(terms)}

    def rarest_headings(self, question: Question) -> set[Heading]:
        """The headings with the rarest of the question's words that any heading has."""
        terms = [term for term in question.terms if term.kind == "word" and term.text not in self.topic]
        terms.sort(key=lambda term: self._match(term).idf, reverse=True)
        return set(next(filter(None, map(self._headings.having, terms)), ()))

    def heading_shares(self, question: Question) -> dict[Heading, float]:
        """For each heading that has a word of the question, the share of its own words that the question has."""
        terms = [term for term in question.terms if term.kind == "word"]
        counts = Counter(heading for term in terms for heading in self._headings.having(term))
        return {heading: min(1, count / _word_count(heading.text)) for heading, count in counts.items()}

    def _match(self, term: Term) -> _Match:
        if term not in self._matches:
            in_passage, over_section = self._texts.counts(term), self._headings.counts(term)
            in_section: dict[int, float] = defaultdict(float)
            for at, count in in_passage.items():
                in_section[self._section_of[at]] += count
            over_passage = {
                at: count for number, count in over_section.items() for at in self.sections[number].passages
            }
            idf, passages = self._of_passages.scores(term, in_passage, over_passage)
            _, sections = self._of_sections.scores(term, in_section, over_section)
            self._matches[term] = _Match(passages, sections, idf, set(in_passage), set(over_section))
        return self._matches[term]

    def _with_surroundings(self, question: Question, own: list[float], of_sections: dict[int, float]) -> list[float]:
        """Each passage's own score, with what it gains and loses by where it stands."""
        weights, values = self.weights, [0.0] * len(own)
        neighbour, shares = weights.neighbour, self.heading_shares(question) if self._is_whole_pages else {}
        for number, section_score in of_sections.items():
            page, path, span, depth = self.sections[number]
            factor = self.pages[page].prior * weights.end_of_page**depth
            if path and not question.is_about_history and is_deprecated(path[-1]):
                factor *= weights.deprecated
            if path and path[-1] not in self.pages[page].hidden:
                factor *= 1 + weights.titled * shares.get(path[-1], 0) ** 2
            padded, shared = [0, *own[span.start : span.stop], 0], weights.section * section_score
            values[span.start : span.stop] = [
                (value + neighbour * (before if before > after else after) + shared) * factor
                for before, value, after in zip(padded, padded[1:], padded[2:], strict=False)
            ]
            if path:
                values[span.start] *= weights.opening
        for at in self._contents:
            values[at] *= weights.contents
        return values

    def _raise_phrases(self, values: list[float], phrases: Sequence[Term]) -> None:
        """Puts the passages with a quoted phrase above all others, and those with more of the phrases first."""
        best, having = max(values, default=0), Counter[int]()
        for match in map(self._match, phrases):
            having.update({*match.in_texts, *(self.sections[number].passages[0] for number in match.in_headings)})
        for at, count in having.items():
            if values[at]:
                values[at] = best * count + values[at] / 2

    @cached_property
    def _contents(self) -> list[int]:
        """The passages that are lines of a table of contents."""
        headings = {heading.text for section in self.sections for heading in section.path}
        return [
            at
            for at, (text, block, _, _) in enumerate(self.passages)
            if (block.kind == "item" and item_text(text) in headings) or is_page_index(text)
        ]


def _only_in_wrong_names(question: Question, absent: set[str]) -> set[str]:
    """The stems that the question has only inside identifiers that occur nowhere, as a wrong guess does."""
    wrong = [term.text for term in question.terms if term.kind == "literal" and term.text in absent]
    wrong = [name for name in wrong if "_" in name or "." in name]
    rest = question.text.lower()
    for name in wrong:
        rest = rest.replace(name, " ")
    return {stem(word) for name in wrong for word in tokenize(name)} - {*map(stem, tokenize(rest))}


def _topic(pages: Sequence[SplitPage]) -> set[str]:
    """The stems that all the pages' titles have. They led to these pages, and lead no further."""
    titles = [{*map(stem, keywords(page.title))} for page in pages if page.passages]
    return set.intersection(*titles) if titles else set()


def _term_weight(term: Term, topic: set[str], weights: Weights) -> float:
    if term.kind == "word" and term.text in topic:
        return weights.topic
    hints = {"root": weights.root, "joined": weights.joined, "part": weights.part}
    return hints.get(term.kind, 1)


def _word_count(heading: str) -> int:
    return max(1, sum(not word.isdigit() for word in keywords(without_arguments(heading))))


def is_deprecated(heading: Heading) -> bool:
    return heading.mark.deprecated or bool(_EARLIER_MAJOR_VERSION.search(heading.text))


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
        self._headings, self._under = list(under), list(under.values())
        self._haystack = Haystack([without_arguments(heading.text) for heading in under], weights.partial)

    def having(self, term: Term) -> list[Heading]:
        return [self._headings[index] for index, count in self._haystack.counts(term).items() if count >= 1]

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

    def scores(
        self, term: Term, in_texts: dict[int, float], in_headings: dict[int, float]
    ) -> tuple[float, dict[int, float]]:
        """A term's IDF and its score in each text, given how often each text and that text's headings have it."""
        counts = dict(in_headings)
        for index, count in in_texts.items():
            counts[index] = counts.get(index, 0) + count / self._lengths[index]
        total, having = len(self._lengths), len(counts)
        if self._statistics:
            total, having = self._statistics.sections, self._statistics.having.get(term.indexed, 0)
        idf = log(1 + (total - having + 0.5) / (having + 0.5))
        return idf, {index: idf * count / (count + self._k1) for index, count in counts.items()}
