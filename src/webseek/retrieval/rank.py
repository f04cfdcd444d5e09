"""The one ranker, for the passages of pages, docs folders and packages.

The best passage comes first, unless the question is only an entry's name. Then come any entry that the question names,
the other passages until they are weak, and what is missing of the best sections, if they are short.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple

from webseek.retrieval.analyzer import keywords
from webseek.retrieval.names import defines, is_entry, is_titled, may_be_entry
from webseek.retrieval.question import Question
from webseek.retrieval.score import Scorer, Section, TermStatistics
from webseek.retrieval.split import Heading, Passage, SplitPage
from webseek.retrieval.weights import WEIGHTS, Weights

_CLEARLY_BETTER = 1.2  # times as high a score
_LOOK_UP_WORDS = 3  # a question with more words than this beside its names may have guessed them
_ASIDE_CHARS = 60  # as in "New in version 3.5."

Place = tuple[int, int]  # the index of a page, and of a passage in it


class Ranking(NamedTuple):
    """Passages are numbered through all the pages."""

    question: Question
    scorer: Scorer
    passages: list[int]  # those that are worth showing, best first
    values: list[float]  # the score of every passage
    named: set[Heading]  # the entries that the question names
    asides: set[int]  # short, and with none of the question's words: of use only beside their neighbours
    doubtful: set[int]  # barely worth showing
    matching: set[int]  # those whose own text has a term
    coverage: float  # the share of the question's words, by rarity, in and beside the best passage
    absent: set[str]  # the terms that occur nowhere

    @property
    def order(self) -> list[Place]:
        return [self.scorer.places[at] for at in self.passages]

    @property
    def scores(self) -> list[list[float]]:
        """The score of every passage, by page."""
        edges = pairwise(accumulate((len(page.passages) for page in self.scorer.pages), initial=0))
        return [self.values[start:end] for start, end in edges]


def rank(
    question: Question,
    candidates: Sequence[SplitPage],
    statistics: TermStatistics | None = None,
    weights: Weights = WEIGHTS,
) -> Ranking:
    """The passages of all `candidates`, ranked together. Without `statistics`, they are taken as the whole corpus."""
    return rank_with(Scorer(candidates, statistics, weights), question)


def rank_with(scorer: Scorer, question: Question, context: Sequence[float] | None = None) -> Ranking:
    """The scorer's passages, ranked. If `question` is part of a prompt, `context` has their scores for all of it."""
    candidates, passages, sections, weights = scorer.pages, scorer.passages, scorer.sections, scorer.weights
    scores, strength, coverage, by_word, matching, absent = scorer.score(question)
    if context and (gain := weights.context / (max(context) or 1)):
        scores = [value and value * (1 + gain * other) for value, other in zip(scores, context, strict=True)]

    owners = {owner for owner, _ in question.members}
    names = [name for name in question.names if name not in owners and weights.named]
    named = _named_headings(question, names, candidates, sections) if weights.named else set()
    entry = [at for section in sections if not named.isdisjoint(section.path) for at in section.passages]
    entry = sorted(entry or _definitions(passages, names), key=scores.__getitem__, reverse=True)

    # Where even the best passage has few of the question's words, the answer may be in one that has fewer still.
    least = weights.weak * min(1, strength) * max(scores, default=0)
    strong = sorted((at for at, value in enumerate(scores) if value > least), key=scores.__getitem__, reverse=True)
    is_look_up = len(keywords(question.text)) - len(keywords(" ".join(names))) <= _LOOK_UP_WORDS and len(names) < 3
    if entry:  # the rest are its look-alikes, unless they are clearly better or have a word that it lacks
        with_other_words = set[int]().union(*(having for having in by_word if having.isdisjoint(entry)))
        rival = (_CLEARLY_BETTER if is_look_up else weights.look_alike) * scores[entry[0]]
        strong = [at for at in strong if scores[at] > rival or at in with_other_words]
    top = {at for at in strong if _CLEARLY_BETTER * scores[at] >= scores[strong[0]]}
    rest_of_top = list(_short_sections(top, passages, sections, weights.short_section))
    in_turn = [at for pair in zip_longest(strong, entry) for at in pair if at is not None]
    first = [*entry[: question.is_one_word], *strong[:1]]
    order = dict.fromkeys([*first, *([*entry, *strong] if is_look_up else in_turn), *rest_of_top])

    wanted = matching.union(strong[:1], entry, (section.passages[0] for section in sections))
    asides = {at for at in order if at not in wanted and len(passages[at].text) < _ASIDE_CHARS}
    sure = weights.doubtful / (weights.weak or 1) * least
    doubtful = {at for at in strong if scores[at] < sure}.difference(entry, rest_of_top)
    return Ranking(question, scorer, list(order), scores, named, asides, doubtful, matching, coverage, absent)


def _named_headings(
    question: Question, names: Sequence[str], pages: Sequence[SplitPage], sections: Sequence[Section]
) -> set[Heading]:
    """The headings of the entries that the question names. A page's title is none."""
    headings = {heading for section in sections for heading in section.path}
    headings.difference_update(heading for page in pages for heading in page.hidden if heading.level <= 1)
    return (
        {heading for name in names for heading in headings if may_be_entry(heading, name) and is_entry(heading, name)}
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
