"""The one ranker, for the passages of pages, docs folders and packages.

The best passage comes first, unless the question is only an entry's name. Then come any entry that the question names,
the other passages until they are weak, and what is missing of the best sections, if they are short.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from webseek.retrieval.names import defines, is_entry, is_titled
from webseek.retrieval.question import Question
from webseek.retrieval.score import Section, TermStatistics, score, sections_of
from webseek.retrieval.split import Heading, Passage, SplitPage
from webseek.retrieval.weights import WEIGHTS, Weights

_CLEARLY_BETTER = 1.2  # times as high a score
_ASIDE_CHARS = 60  # as in "New in version 3.5."

Place = tuple[int, int]  # the index of a page, and of a passage in it


class Ranking(NamedTuple):
    order: list[Place]  # the passages that are worth showing, best first
    scores: list[list[float]]  # of every passage, by page
    named: set[Heading]  # the entries that the question names
    asides: set[Place]  # short, and with none of the question's words: of use only beside their neighbours


def rank(
    question: Question,
    candidates: Sequence[SplitPage],
    statistics: TermStatistics | None = None,
    weights: Weights = WEIGHTS,
) -> Ranking:
    """The passages of all `candidates`, ranked together. Without `statistics`, they are taken as the whole corpus."""
    passages = [passage for page in candidates for passage in page.passages]
    places = [(number, index) for number, page in enumerate(candidates) for index in range(len(page.passages))]
    sections = sections_of(candidates)
    scores, coverage, by_word, matching = score(question, candidates, sections, statistics, weights)

    owners = {owner for owner, _ in question.members}
    names = [name for name in question.names if name not in owners and weights.named]
    named = _named_headings(question, names, candidates, sections) if weights.named else set()
    entry = [at for section in sections if not named.isdisjoint(section.path) for at in section.passages]
    entry = sorted(entry or _definitions(passages, names), key=scores.__getitem__, reverse=True)

    # Where even the best passage has few of the question's words, the answer may be in one that has fewer still.
    least = weights.weak * min(1, coverage) * max(scores, default=0)
    strong = sorted((at for at, value in enumerate(scores) if value > least), key=scores.__getitem__, reverse=True)
    if entry:  # the rest are its look-alikes, unless they are clearly better or have a word that it lacks
        with_other_words = set[int]().union(*(having for having in by_word if having.isdisjoint(entry)))
        strong = [at for at in strong if scores[at] > _CLEARLY_BETTER * scores[entry[0]] or at in with_other_words]
    top = {at for at in strong if _CLEARLY_BETTER * scores[at] >= scores[strong[0]]}
    rest_of_top = _short_sections(top, passages, sections, weights.short_section)
    order = dict.fromkeys([*(entry[:1] if question.is_one_word else []), *strong[:1], *entry, *strong, *rest_of_top])

    wanted = matching.union(strong[:1], entry, (section.passages[0] for section in sections))
    asides = {places[at] for at in order if at not in wanted and len(passages[at].text) < _ASIDE_CHARS}
    edges = pairwise(accumulate((len(page.passages) for page in candidates), initial=0))
    return Ranking([places[at] for at in order], [scores[start:end] for start, end in edges], named, asides)


def _named_headings(
    question: Question, names: Sequence[str], pages: Sequence[SplitPage], sections: Sequence[Section]
) -> set[Heading]:
    """The headings of the entries that the question names. A page's title is none."""
    headings = {heading for section in sections for heading in section.path}
    headings.difference_update(heading for page in pages for heading in page.hidden if heading.level <= 1)
    return (
        {heading for heading in headings for name in names if is_entry(heading, name)}
        or set(_member_headings(question, pages, sections))
        or {heading for heading in headings if is_titled(heading.text, question.text)}
    )


def _member_headings(question: Question, pages: Sequence[SplitPage], sections: Sequence[Section]) -> Iterator[Heading]:
    """The entries that leave it to the page's title or to a heading above them to say whose member they are."""
    for owner, member in question.members:
        has_owner = re.compile(rf"\b{owner}\b", re.IGNORECASE).search
        for page, path, *_ in sections:
            for depth, heading in enumerate(path):
                is_member = member in heading.text and is_entry(heading, member)
                if is_member and any(map(has_owner, [pages[page].title, *(each.text for each in path[:depth])])):
                    yield heading


def _definitions(passages: Sequence[Passage], names: Sequence[str]) -> list[int]:
    """The items, rows and paragraphs that explain one of `names` without a heading, and all that hangs from them."""
    found: set[int] = set()
    for at, passage in enumerate(passages if names else ()):
        if (passage.lead and at - passage.lead in found) or any(defines(passage.text, name) for name in names):
            found.add(at)
    return sorted(found)


def _short_sections(
    chosen: set[int], passages: Sequence[Passage], sections: Sequence[Section], max_chars: int
) -> Iterator[int]:
    """All the passages of each short section that has one of those `chosen`."""
    for section in sections:
        is_chosen = section.path and not chosen.isdisjoint(section.passages)
        if is_chosen and sum(len(passages[at].text) for at in section.passages) < max_chars:
            yield from section.passages
