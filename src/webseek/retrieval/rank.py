"""Ordering passages by how well they answer a question.

A passage scores by BM25, with the words of its headings counted as its own. To that comes a share of what its better
neighbour and its whole section score. The best passage comes first, unless the question is only an entry's name. Then
come any entry that it names, the rest until they are weak, and what is missing of the best sections, if they are short.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from math import log
from typing import NamedTuple

from webseek.retrieval.matching import Haystack, Term, terms_of
from webseek.retrieval.names import defines, is_entry, is_titled, members_in, names_in, without_arguments
from webseek.retrieval.split import Heading, Passage, Split, is_page_index, item_text

_K1, _B = 1.5, 0.6  # BM25's saturation and length normalisation
_OUTER_HEADING = 0.5  # what a word counts in a heading above the passage's own
_SHORT_CHARS = 150  # a shorter passage counts as this long, since its headings have to be shown too
_NEIGHBOUR_SHARE = 0.3  # an answer runs on from the paragraph that has the question's words
_SECTION_SHARE = 0.5
_OPENING = 1.2  # a section's first passage says what the section is about, in whatever words
_LATER_PAGE = 0.9  # of the page before: search results come best first
_END_OF_PAGE = 0.8  # of its start: a page puts what most readers want first
_DEPRECATED = 0.6  # what a section counts whose heading says so, unless the question does
_WEAK = 0.5  # of the best score: what falls below it is not worth its tokens
_CLEARLY = 1.2  # times as high a score is clearly better
_WHOLE_SECTION_CHARS = 1_500
_ASIDE_CHARS = 60  # as in "New in version 3.5."
# The headings that a thread's posts are given. Answers come best first.
_ACCEPTED = re.compile(r"(?:Answer|Reply|Comment) .*· accepted\b")
_ANSWER = re.compile(r"Answer (?:by|·) ")


class Ranking(NamedTuple):
    order: list[tuple[int, int]]  # the page and the index of each passage that is worth showing, best first
    named: set[Heading]
    best: list[int]  # the index of each page's best passage, however weak
    asides: set[tuple[int, int]]  # short, and with none of the question's words: of use only beside their neighbours


class _Section(NamedTuple):
    page: int
    path: tuple[Heading, ...]
    passages: list[int]
    depth: float  # how far down its page it starts, from 0 to 1


class _Scores(NamedTuple):
    each: list[float]
    match: float  # of the best passage: 1 if it has each word of the question once
    having_each: list[set[int]]  # for each of those words, the passages that have it
    worded: set[int]  # the passages whose own text has any term


def rank(question: str, pages: Sequence[Split]) -> Ranking:
    passages = [passage for page in pages for passage in page.passages]
    places = [(number, index) for number, page in enumerate(pages) for index in range(len(page.passages))]
    sections: list[_Section] = []
    for at, (passage, (page, index)) in enumerate(zip(passages, places, strict=True)):
        if not index or passage.block.path is not sections[-1].path:
            sections.append(_Section(page, passage.block.path, [], index / len(pages[page].passages)))
        sections[-1].passages.append(at)

    scores, match, having_each, worded = _scores(
        terms_of(question, [page.title for page in pages if page.passages]), passages, sections
    )
    headings = {heading for section in sections for heading in section.path}
    _silence_contents(scores, passages, {heading.text for heading in headings})

    for _, of_page in groupby(sections, lambda section: section.page):
        _raise_answer(scores, passages, list(of_page))
    if "deprecat" not in question.lower():
        _discount_deprecated(scores, sections)

    members = members_in(question)
    owners = {owner for owner, _ in members}
    names = [name for name in names_in(question) if name not in owners]
    headings.difference_update(page.top for page in pages if page.top and page.top.level == 1)
    named = {each for each in headings for name in names if is_entry(each.text, each.anchor, name)}
    named = named or _members(members, pages, sections) or {it for it in headings if is_titled(it.text, question)}
    entry = [at for section in sections if not named.isdisjoint(section.path) for at in section.passages]
    entry = entry or _definitions(passages, names)

    # Where even the best passage has few of the question's words, the answer may be in one that has fewer still.
    least = _WEAK * min(1, match) * max(scores, default=0)
    strong = sorted((at for at, score in enumerate(scores) if score > least), key=scores.__getitem__, reverse=True)
    if entry:  # the rest are its look-alikes, unless they are clearly better or have a word that it lacks
        better = _CLEARLY * max(scores[at] for at in entry)
        adding = set[int]().union(*(having for having in having_each if having.isdisjoint(entry)))
        strong = [at for at in strong if scores[at] > better or at in adding]
    top = {at for at in strong if _CLEARLY * scores[at] >= scores[strong[0]]}
    entry.sort(key=scores.__getitem__, reverse=True)
    asked_for = entry[:1] if len(question.split()) == 1 else []
    order = dict.fromkeys([*asked_for, *strong[:1], *entry, *strong, *_short_sections(top, passages, sections)])
    wanted = worded.union(strong[:1], entry, (section.passages[0] for section in sections))
    asides = {places[at] for at in order if at not in wanted and len(passages[at].text) < _ASIDE_CHARS}
    return Ranking([places[at] for at in order], named, _best_of_each(pages, scores), asides)


def _members(members: Sequence[tuple[str, str]], pages: Sequence[Split], sections: Sequence[_Section]) -> set[Heading]:
    """The entries that leave it to the page's title or to a heading above them to say whose member they are."""
    found = set()
    for owner, member in members:
        named_owner = re.compile(rf"\b{owner}\b", re.IGNORECASE)
        for page, path, *_ in sections:
            for depth, heading in enumerate(path):
                if member in heading.text and is_entry(heading.text, heading.anchor, member):
                    above = [pages[page].title, *(each.text for each in path[:depth])]
                    found.update([heading] if any(map(named_owner.search, above)) else [])
    return found


def _short_sections(having: set[int], passages: Sequence[Passage], sections: Sequence[_Section]) -> Iterator[int]:
    for section in sections:
        if not having.isdisjoint(section.passages):
            size = sum(len(passages[at].text) for at in section.passages)
            yield from section.passages if section.path and size < _WHOLE_SECTION_CHARS else ()


def _best_of_each(pages: Sequence[Split], scores: list[float]) -> list[int]:
    edges = accumulate((len(page.passages) for page in pages), initial=0)
    return [own.index(max(own)) if (own := scores[start:end]) else 0 for start, end in pairwise(edges)]


def _definitions(passages: Sequence[Passage], names: Sequence[str]) -> list[int]:
    """The items, rows and paragraphs that explain one of `names` without a heading, and all that hangs from them."""
    found: set[int] = set()
    for at, passage in enumerate(passages if names else ()):
        if (passage.lead and at - passage.lead in found) or any(defines(passage.text, name) for name in names):
            found.add(at)
    return sorted(found)


def _scores(terms: Sequence[Term], passages: Sequence[Passage], sections: Sequence[_Section]) -> _Scores:
    section_of = [number for number, section in enumerate(sections) for _ in section.passages]
    under: dict[Heading, list[int]] = defaultdict(list)
    for number, section in enumerate(sections):
        for heading in section.path:
            under[heading].append(number)
    headings = list(under)
    texts = [passage.text for passage in passages]
    for _, path, (opening, *_), _ in sections:  # a signature's arguments are not what every passage under it is about
        if path:
            texts[opening] += " " + path[-1].text.removeprefix(without_arguments(path[-1].text))
    in_texts = Haystack(texts)
    in_headings = Haystack([without_arguments(heading.text) for heading in headings])
    own = _Bm25([max(_SHORT_CHARS, len(text)) for text in texts])
    around = _Bm25([sum(len(texts[at]) for at in section.passages) for section in sections])

    having_each, worded = [], set[int]()
    for term in terms:
        by_passage = in_texts.counts(term)
        worded.update(by_passage)
        by_section: dict[int, float] = defaultdict(float)
        for at, count in by_passage.items():
            by_section[section_of[at]] += count
        over_section: dict[int, float] = defaultdict(float)
        for place, count in in_headings.counts(term).items():
            for number in under[headings[place]]:
                is_own = headings[place].level == sections[number].path[-1].level
                over_section[number] += count if is_own else count * _OUTER_HEADING
        over_passage = {at: count for number, count in over_section.items() for at in sections[number].passages}
        own.add(by_passage, over_passage, term.weight)
        around.add(by_section, over_section, term.weight)
        if term.weight == 1:
            having_each.append({*by_passage, *over_passage})

    scores = []
    for section, shared in zip(sections, around.scores, strict=True):
        standing = _LATER_PAGE**section.page * _END_OF_PAGE**section.depth
        inside = [0, *own.scores[section.passages[0] : section.passages[-1] + 1], 0]
        for before, score, after in zip(inside, inside[1:], inside[2:], strict=False):
            scores.append((score + _NEIGHBOUR_SHARE * max(before, after) + _SECTION_SHARE * shared) * standing)
        if section.path:
            scores[section.passages[0]] *= _OPENING
    return _Scores(scores, max(own.scores, default=0) / (own.par or 1), having_each, worded)


def _silence_contents(scores: list[float], passages: Sequence[Passage], headings: set[str]) -> None:
    """A line of the page's table of contents matches all that its heading does, and says nothing."""
    for at, (text, block, *_) in enumerate(passages):
        if scores[at] and ((block.kind == "item" and item_text(text) in headings) or is_page_index(text)):
            scores[at] = 0


def _raise_answer(scores: list[float], passages: Sequence[Passage], page: Sequence[_Section]) -> None:
    """In a thread it is the question that has the words. The start of its best answer scores as well as it does."""
    replies = [section for section in page[1:] if section.path and section.path[-1].level == 2]
    found = (each for kind in (_ACCEPTED, _ANSWER) for each in replies if kind.match(each.path[-1].text))
    if answer := next(found, None):
        asked, room = max(scores[at] for at in page[0].passages), _WHOLE_SECTION_CHARS
        for at in answer.passages:
            scores[at] = max(scores[at], asked if room > 0 else 0)
            room -= len(passages[at].text)


def _discount_deprecated(scores: list[float], sections: Sequence[_Section]) -> None:
    for section in sections:
        if section.path and "(deprecated)" in section.path[-1].text.lower():
            for at in section.passages:
                scores[at] *= _DEPRECATED


class _Bm25:
    """The scores of some texts. As in BM25F, a text's length weighs on its own words but not on its headings'."""

    def __init__(self, sizes: Sequence[int]) -> None:
        mean = (sum(sizes) + 1) / (len(sizes) + 1)
        self._lengths = [1 - _B + _B * size / mean for size in sizes]
        self.scores = [0.0] * len(sizes)
        self.par = 0.0  # the score of an average text that has each word of the question once

    def add(self, in_texts: dict[int, float], in_headings: dict[int, float], weight: float) -> None:
        """Counts one term, given how often each text has it, and how often that text's headings do."""
        counts = dict(in_headings)
        for index, count in in_texts.items():
            counts[index] = counts.get(index, 0) + count / self._lengths[index]
        rarity = log(1 + (len(self.scores) - len(counts) + 0.5) / (len(counts) + 0.5))
        if weight == 1:
            self.par += rarity / (1 + _K1)
        for index, count in counts.items():
            self.scores[index] += weight * rarity * count / (count + _K1)
