"""The lists on a page: tables, runs of items and of sibling sections, and which of them a prompt asks for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

from webseek.retrieval.analyzer import stem, tokenize
from webseek.retrieval.names import without_arguments
from webseek.retrieval.rank import Ranking
from webseek.retrieval.score import Section
from webseek.retrieval.split import Heading, Passage, first_sentence

_MIN_MEMBERS = 3
_BEST_MEMBERS = 5
_LONG_LIST = 30  # members; a longer one is no likelier to be the one that is meant
_NEARLY_AS_GOOD = 0.8  # one list is often printed as several
_INSIDE_NAMED = 1.5  # the factor for a list under a heading that the question names
_NAME_CHARS = 70
_END_OF_NAME = re.compile(r"\n| \| |: | [—–-] |\. ")


class Member(NamedTuple):
    """One row, item or section of a list."""

    passages: range
    heading: Heading | None = None  # of a section

    def name_length(self, passages: Sequence[Passage]) -> int:
        """How much of its first passage names it. A section's heading does that alone."""
        if self.heading:
            return 0
        text = passages[self.passages[0]].text
        start = len(text) - len(text.lstrip()) + 4  # past a bullet or a number
        if end := _END_OF_NAME.search(text, start - 1, start + _NAME_CHARS):
            return end.start()
        return first_sentence(text, start + _NAME_CHARS)


def sections_where(is_wanted: Callable[[Heading], bool], sections: Sequence[Section]) -> list[Member]:
    """A member for each wanted heading, with the sections inside it that are not members themselves."""
    spans: dict[Heading, range] = {}
    for section in sections:
        if heading := next(filter(is_wanted, reversed(section.path)), None):
            span = spans.setdefault(heading, section.passages)
            if span.stop == section.passages.start:
                spans[heading] = range(span.start, section.passages.stop)
    return [Member(span, heading) for heading, span in spans.items()]


def best_lists(ranking: Ranking) -> list[Member]:
    """The members of the list that ranks best, and of any that rank nearly as well."""
    passages, sections = ranking.scorer.passages, ranking.scorer.sections
    shares = ranking.scorer.heading_shares(ranking.question)
    named = ranking.named | ranking.scorer.rarest_headings(ranking.question)
    runs = ((section.path, run) for section in sections for run in _runs(passages, section))
    rated = []
    for path, members in [*_sibling_sections(sections), *runs]:
        if len(members) >= _MIN_MEMBERS:
            title = shares.get(path[-1], 0) if path else 0
            factor = (1 + title) * (1 if named.isdisjoint(path) else _INSIDE_NAMED)
            rated.append((factor * _rating(members, ranking.values), members))
    rated.sort(key=lambda each: each[0], reverse=True)
    chosen: list[Member] = []
    covered: set[int] = set()
    for rating, members in rated:
        if rating <= _NEARLY_AS_GOOD * rated[0][0]:
            break
        new = [member for member in members if covered.isdisjoint(member.passages)]
        chosen += new
        covered.update(at for member in new for at in member.passages)
    return chosen


def members_called(words: set[str], members: Sequence[Member], passages: Sequence[Passage]) -> list[Member]:
    """The members that have the stems `words` in their names or the headings above, if those make a list.

    They have all of the words, as for "CSRF cookie settings", or else one each, as for "cache and session settings".
    """
    having: dict[str, set[Member]] = {word: set() for word in words}
    stems = cache(lambda text: words.intersection(map(stem, tokenize(without_arguments(text)))))
    for member in members:
        text, block, *_ = passages[member.passages[0]]
        above = [each.text for each in block.path if not member.heading or each.level <= member.heading.level]
        for name in [*above, text[: member.name_length(passages)]]:
            for word in stems(name):
                having[word].add(member)
    found = set(members).intersection(*having.values())
    if len(found) < _MIN_MEMBERS and all(_MIN_MEMBERS <= len(each) < len(members) / 2 for each in having.values()):
        found = found.union(*having.values())
    return [member for member in members if member in found] if len(found) >= _MIN_MEMBERS else []


def member_score(member: Member, scores: Sequence[float]) -> float:
    """Its start counts most, or a long member would match everything."""
    span = member.passages
    return (2 * scores[span.start] + max(scores[span.start : span.stop])) / 3


def _rating(members: Sequence[Member], scores: Sequence[float]) -> float:
    each = sorted((member_score(member, scores) for member in members), reverse=True)
    start = members[0].passages.start
    introduction = scores[start - 1] if start else 0
    return float((fmean(each) + fmean(each[:_BEST_MEMBERS]) + introduction / 2) * min(len(each), _LONG_LIST) ** 0.25)


def _sibling_sections(sections: Sequence[Section]) -> Iterator[tuple[tuple[Heading, ...], list[Member]]]:
    """The sections under one parent, and those under one grandparent, as in a list with subheadings."""
    families: dict[tuple[tuple[Heading, ...], int, int, bool], dict[Heading, range]] = defaultdict(dict)
    for page, path, span, _ in sections:
        line = tuple({each.level: each for each in path}.values())  # the last of an entry's signatures
        for depth, heading in enumerate(line):
            for ancestors in [line[:depth], line[: depth - 1]] if depth > 1 else [line[:depth]]:
                family = families[ancestors, page, depth, heading.mark.role == "entry"]
                family[heading] = range(family.get(heading, span).start, span.stop)
    for (ancestors, *_), family in families.items():
        yield ancestors, [Member(span, heading) for heading, span in family.items()]


def _runs(passages: Sequence[Passage], section: Section) -> Iterator[list[Member]]:
    """The rows of each table in a section, and its items at each depth."""
    runs: dict[object, list[Member]] = defaultdict(list)
    opened: list[tuple[int, list[Member]]] = []  # the indent and the run of each member that may go on
    for at in section.passages:
        text, block, *_ = passages[at]
        is_start = at == section.passages.start or passages[at - 1].block is not block
        indent = len(text) - len(text.lstrip(" "))
        if is_start and block.kind != "code":
            opened = [each for each in opened if each[0] < indent]
        for _, run in opened:
            run[-1] = Member(range(run[-1].passages.start, at + 1))
        if block.kind == "table" and text.lstrip().startswith("|"):
            runs[block].append(Member(range(at, at + 1)))
        elif is_start and block.kind == "item":
            run = runs[indent, opened[-1][1][-1].passages.start if opened else None]
            run.append(Member(range(at, at + 1)))
            opened.append((indent, run))
    yield from runs.values()
