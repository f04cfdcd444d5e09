"""The order in which passages are offered to a reply, so that each thing that a prompt asks for gets its share."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import accumulate, takewhile, zip_longest
from statistics import fmean, median
from typing import NamedTuple

from webseek.retrieval.analyzer import keywords, stem
from webseek.retrieval.instruction import ATTRIBUTE_WORDS, Instruction, Part, has_topic, parse_instruction
from webseek.retrieval.lists import Member, best_lists, member_score, members_called, sections_where
from webseek.retrieval.question import analyze
from webseek.retrieval.rank import Ranking, rank_with
from webseek.retrieval.releases import version_range
from webseek.retrieval.score import Scorer
from webseek.retrieval.split import COLONS, Heading, first_sentence, without_announcement

_SENTENCE_CHARS = 220
_OPENING_MARKUP_CHARS = 20
_NAME_MARKUP_CHARS = 8
_PART_MARKUP_CHARS = 120  # the headings over a part's passage
_NAMES_SHARE = 0.8  # of the room
_STANDS_OUT = 1.5  # times the median score
_ANNOUNCES_TABLE = re.compile(r"(?i)\b(?:(?:following|next) table|table below)\b")
_ANNOUNCED_ROWS = 10
_MAX_MEMBER_PASSAGES = 200
_ENTRY_KINDS = frozenset(map(stem, ["function", "method", "class", "api", "member", "constant", "public", "module"]))
_RELEASE_WORDS = frozenset(map(stem, ["changed", "changelog", "new", "release", "notes", "upgrade", "happened"]))
_ATTRIBUTES = frozenset(map(stem, ATTRIBUTE_WORDS))


class Pick(NamedTuple):
    at: int  # a passage, numbered through all the pages
    length: int | None = None  # of its start, to show only that
    alone: bool = False  # without the code or list that it leads to
    is_doubtful: bool = False  # only for a reply that is still short


class Queue(NamedTuple):
    picks: Sequence[Pick]
    share: float = 1  # of the room, relative to the other queues of its round


class Agenda(NamedTuple):
    """Each round is finished before the next begins. Within one, the queue that has spent least goes next."""

    rounds: list[list[Queue]]
    ranking: Ranking  # of the prompt as a whole
    coverage: float  # the mean of its parts'
    unmatched: Sequence[str] = ()  # the parts, or the words of a part, that the pages lack
    members: Sequence[Member] = ()  # of the lists that it asks for
    member_name: str = "entries"
    unlikely: Container[Member] = ()  # those of a long list that hardly match what was asked for
    parts: int = 1
    brief: Container[Heading] = ()  # headings that are shown in such numbers that their anchors count


def agenda_for(prompt: str, scorer: Scorer, room: int) -> Agenda:
    """What to show of the scorer's pages for `prompt`, in about `room` characters."""
    if agenda := _for_releases(prompt, scorer):
        return agenda
    instruction = parse_instruction(prompt)
    whole = rank_with(scorer, analyze(instruction.text))
    if instruction.is_broad:
        return _for_parts(instruction, whole, scorer, room)
    picks = [Pick(at, is_doubtful=at in whole.doubtful) for at in whole.passages]
    return Agenda([[Queue(picks)]], whole, whole.coverage, _unmatched(instruction.text, whole))


def _for_releases(prompt: str, scorer: Scorer) -> Agenda | None:
    """Every release in a range of versions, if the prompt has one and a page is a changelog."""
    if not (versions := version_range(prompt)):
        return None
    if not (releases := sections_where(lambda heading: versions.has(heading.mark.version), scorer.sections)):
        return None
    words = [word for word in keywords(parse_instruction(versions.rest).text) if stem(word) not in _RELEASE_WORDS]
    topic = " ".join(word for word in words if stem(word) not in scorer.topic)
    ranking = rank_with(scorer, analyze(topic if has_topic(topic) else ""))
    inside = {at for release in releases for at in release.passages}
    matching = Queue(_picks(at for at in _by_score(ranking.values) if at in inside and at in ranking.matching), 3)
    rounds = [[Queue(_names(releases, scorer))], [matching, Queue(_growing(releases, scorer))]]
    return Agenda(rounds, ranking, 1, members=releases, member_name="releases")


def _for_parts(instruction: Instruction, whole: Ranking, scorer: Scorer, room: int) -> Agenda:
    weights, is_single = scorer.weights, len(instruction.parts) == 1
    best, names, queues = [], [], []
    members: dict[Member, None] = {}
    likely: set[Member] = set()
    unmatched, coverages, named = [], [], set(whole.named)
    relevance = _relative(whole.values)
    for part in instruction.parts:
        ranking = rank_with(scorer, analyze(part.text), None if is_single else whole.values)
        values = _relative(ranking.values)
        relevance = list(map(max, relevance, values))
        broad = (at for at in _by_score(values) if values[at] > weights.broad)
        order = list(dict.fromkeys([*_entry_opening(ranking), *ranking.passages, *broad]))
        order[1:1] = [row for at in order[:1] for row in _announced_rows(at, scorer)]
        is_general = part.form != "question" and not _own_words(part, scorer)
        listed = _list_members(part, ranking, scorer) if part.form == "list" else []
        if listed:
            called = members_called(_own_words(part, scorer) - ranking.absent, listed, scorer.passages)
            listed = called or listed
            likeliest = called or _likeliest(listed, ranking, room)
            members |= dict.fromkeys(listed)
            likely.update(likeliest)
            names.append(Queue([*_names(likeliest, scorer), *_sentences(called if is_single else [], scorer)]))
            few = [] if called else _standing_out(likeliest, ranking)
            picks = [*_growing(few, scorer), *_growing(likeliest, scorer), *_names(listed, scorer)]
            queues.append(Queue(picks, weights.list_share))
        elif part.form == "summary" or is_general:
            queues.append(Queue(_summary(None if is_general else ranking, scorer, room), weights.list_share))
        coverages.append(1 if is_general else ranking.coverage)
        if not is_general:
            named |= ranking.named
            unmatched += _unmatched(part.text, ranking)
            best += order[:1]
            queues.append(Queue(_picks(order)))
    if not is_single:
        queues.append(Queue(_picks(whole.passages), weights.whole_prompt))
    filler = [Queue(_picks(at for at in _by_score(relevance) if relevance[at] > weights.filler))]
    ranking = whole._replace(named=named, values=relevance)
    share = room // len(instruction.parts) - _PART_MARKUP_CHARS
    starts = [] if is_single else [Queue([_start(at, share, scorer) for at in best])]
    rounds = [starts, [Queue(_picks(best))], names, queues, filler]
    is_survey = any(part.form != "question" for part in instruction.parts)
    brief = {heading for section in scorer.sections for heading in section.path if is_survey}
    agenda = Agenda(rounds, ranking, fmean(coverages), unmatched, list(members))
    return agenda._replace(unlikely=members.keys() - likely, parts=len(instruction.parts), brief=brief)


def _entry_opening(ranking: Ranking) -> list[int]:
    """The first passage of an entry, if the question is only its name: that is where it says what it does."""
    question = ranking.question
    if set(keywords(question.text)) - set(keywords(" ".join(question.names))):
        return []
    entries = (each.passages for each in ranking.scorer.sections if not ranking.named.isdisjoint(each.path))
    return [span[0] for span in entries for best in ranking.passages[:1] if best in span]


def _announced_rows(at: int, scorer: Scorer) -> list[int]:
    """The first rows of the table that a paragraph refers to and stands before. They seldom repeat its words."""
    passages = scorer.passages
    if not _ANNOUNCES_TABLE.search(passages[at].text):
        return []
    following = range(at + 1, min(len(passages), at + 1 + _ANNOUNCED_ROWS))
    return list(takewhile(lambda row: passages[row].block.kind == "table", following))


def _start(at: int, size: int, scorer: Scorer) -> Pick:
    """As many sentences of a passage as `size` holds, so that a long answer to one part leaves room for the others."""
    text = scorer.passages[at].text
    if len(text) <= size:
        return Pick(at, alone=True)
    size = max(size, _SENTENCE_CHARS // 2)
    return Pick(at, text.rfind(". ", 0, size) + 1 or first_sentence(text, size), alone=True)


def _own_words(part: Part, scorer: Scorer) -> set[str]:
    """The stems that narrow a part down, unlike the page's own subject or "functions"."""
    words = {*map(stem, keywords(part.text))} if has_topic(part.text) else set()
    return words - scorer.topic - _ATTRIBUTES - (_ENTRY_KINDS if part.form == "list" and scorer.has_entries else set())


def _list_members(part: Part, ranking: Ranking, scorer: Scorer) -> list[Member]:
    """The members of what a part asks for all of, with those that match it best first."""
    values, sections = ranking.values, scorer.sections
    if (
        scorer.has_entries
        and not _own_words(part, scorer)
        and not _ENTRY_KINDS.isdisjoint(map(stem, keywords(part.text)))
    ):
        return sections_where(lambda heading: heading.mark.role == "entry", sections)
    return sorted(best_lists(ranking), key=lambda member: member_score(member, values), reverse=True)


def _likeliest(members: list[Member], ranking: Ranking, room: int) -> list[Member]:
    """All `members` if their names fit. If not, as for "all the cache settings" among hundreds, those that match."""
    passages, values = ranking.scorer.passages, ranking.values
    sizes = (len(each.heading.text) if each.heading else each.name_length(passages) for each in members)
    if sum(sizes) + len(members) * _NAME_MARKUP_CHARS <= room * _NAMES_SHARE:
        return members
    least = ranking.scorer.weights.weak * max(member_score(member, values) for member in members)
    return [member for member in members if member_score(member, values) >= least]


def _standing_out(members: list[Member], ranking: Ranking) -> list[Member]:
    """The few members that match far better than most, as for "which of them are deprecated", cut to where they do."""
    values = ranking.values
    best = {member: max(member.passages, key=values.__getitem__) for member in members}
    least = _STANDS_OUT * median(values[at] for at in best.values())
    return [Member(range(at, at + 1)) for at in best.values() if values[at] > least and at in ranking.matching]


def _summary(ranking: Ranking | None, scorer: Scorer, room: int) -> list[Pick]:
    """The opening of every section, outer ones first, or of those under the heading that `ranking` is about."""
    sections = scorer.sections
    if ranking and (about := ranking.named or scorer.best_headings(ranking.question)):
        sections = [section for section in sections if not about.isdisjoint(section.path)] or sections
    depths = [len({heading.level for heading in each.path}) + _is_entry(each.path) for each in sections]
    # A section with no text of its own opens with that of the first one inside it.
    seen: set[Heading] = set()
    for number, section in enumerate(sections):
        new = [heading for heading in section.path if heading not in seen]
        depths[number] -= max(0, len({heading.level for heading in new}) - 1)
        seen.update(new)
    ordered = sorted(zip(depths, sections, strict=True), key=lambda each: each[0])
    members = [Member(section.passages) for _, section in ordered]
    openings = zip(ordered, _sentences(members, scorer), strict=True)
    sizes = (sum(len(each.text) for each in section.path[-1:]) + (pick.length or 0) for (_, section), pick in openings)
    fitting = max(1, sum(total <= room for total in accumulate(size + _OPENING_MARKUP_CHARS for size in sizes)))
    return [*_growing(members[:fitting], scorer), *_growing(members[fitting:], scorer)]


def _is_entry(path: Sequence[Heading]) -> bool:
    return bool(path) and path[-1].mark.role == "entry"


def _names(members: Sequence[Member], scorer: Scorer) -> list[Pick]:
    return [Pick(member.passages[0], member.name_length(scorer.passages), alone=True) for member in members]


def _sentences(members: Sequence[Member], scorer: Scorer) -> list[Pick]:
    starts = [member.passages[0] for member in members]
    return [Pick(at, first_sentence(scorer.passages[at].text, _SENTENCE_CHARS), alone=True) for at in starts]


def _growing(members: Sequence[Member], scorer: Scorer) -> list[Pick]:
    """The first sentence of each member, then the first passage of each, then the second of each, and so on."""
    turns = zip_longest(*(member.passages[:_MAX_MEMBER_PASSAGES] for member in members))
    return [
        *_sentences(members, scorer),
        *(_without_sequel(at, scorer) for turn in turns for at in turn if at is not None),
    ]


def _without_sequel(at: int, scorer: Scorer) -> Pick:
    """A passage without the code or list that it leads to, and so without the words that announce those."""
    text, block, *_ = scorer.passages[at]
    if block.kind == "code" or not text.rstrip().endswith(COLONS):
        return Pick(at, alone=True)
    length = without_announcement(text)
    return Pick(at, length, alone=True) if length < len(text) else Pick(at)


def _unmatched(text: str, ranking: Ranking) -> list[str]:
    """The part `text` if the pages have none of its words, or else those that they lack, if that is most of them."""
    words = list(dict.fromkeys(word for word in keywords(text) if word not in ATTRIBUTE_WORDS))
    absent = [word for word in words if stem(word) in ranking.absent]
    if absent and len(absent) == len(words):
        return [text]
    return [" ".join(absent)] if 2 * len(absent) >= len(words) > 0 and all(map(str.isascii, absent)) else []


def _picks(passages: Iterable[int]) -> list[Pick]:
    return list(map(Pick, passages))


def _by_score(values: Sequence[float]) -> Iterator[int]:
    return iter(sorted((at for at, value in enumerate(values) if value), key=values.__getitem__, reverse=True))


def _relative(values: Sequence[float]) -> list[float]:
    best = max(values, default=0) or 1
    return [value / best for value in values]
