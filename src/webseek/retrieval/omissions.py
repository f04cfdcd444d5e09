"""The line that tells a model what a reply leaves out."""

import re
from collections.abc import Iterator, Sequence

from webseek.core.text import one_line, shorten, text_size
from webseek.retrieval.agenda import Agenda
from webseek.retrieval.budget import share_note
from webseek.retrieval.excerpt import Excerpt

_MAX_UNMATCHED = 4
_UNMATCHED_SIZE = 50
_MAX_ANCHORS = 5
_WORTH_READING = 0.45  # of the best score
# The line is ours and is not quoted, so a page may put nothing in it that reads as a sentence.
_PLAIN_ANCHOR = re.compile(r"[\w.:%/=$@-]{1,60}", re.ASCII)


def unmatched_note(agenda: Agenda) -> str:
    parts = [f'"{shorten(one_line(part), _UNMATCHED_SIZE)}"' for part in dict.fromkeys(agenda.unmatched)]
    more = f" and {len(parts) - _MAX_UNMATCHED} more" if len(parts) > _MAX_UNMATCHED else ""
    return f"No match for {', '.join(parts[:_MAX_UNMATCHED])}{more}." if parts else ""


def list_note(agenda: Agenda, excerpts: Sequence[Excerpt]) -> str:
    """How many members of the lists that were asked for are missing or shortened."""
    places, total = agenda.ranking.scorer.places, len(agenda.members)
    missing = shortened = unlikely = 0
    for member in agenda.members:
        page, first = places[member.passages[0]]
        span = range(first, first + len(member.passages))
        if not any(map(excerpts[page].has, span)):
            missing += 1
            unlikely += member in agenda.unlikely
        elif not all(map(excerpts[page].has_all_of, span)):
            shortened += 1
    if missing and missing == unlikely:
        return f"Left out: {missing:,} entries that match less."
    if missing:
        return f"{missing:,} of {total:,} {agenda.member_name} are left out."
    return f"{shortened:,} of {total:,} {agenda.member_name} are shortened." if shortened else ""


def omissions_note(agenda: Agenda, excerpt: Excerpt, share: float, whole: str, most: int) -> str:
    """For one page: the share shown, what matched nothing, and as many anchors with more as `most` has room for."""
    facts = [share_note(share, whole), unmatched_note(agenda), list_note(agenda, [excerpt])]
    note = " ".join(filter(None, facts))
    anchors = list(dict.fromkeys(_anchors_with_more(agenda, excerpt)))[:_MAX_ANCHORS]
    while anchors and text_size(longer := f"{note} More in {' '.join(anchors)}") > most:
        anchors.pop()
    return longer if anchors else note


def _anchors_with_more(agenda: Agenda, excerpt: Excerpt) -> Iterator[str]:
    """The anchors of the best passages that are not shown, or not in full. That of a cut list comes first."""
    values, passages = agenda.ranking.values, agenda.ranking.scorer.passages
    for member in agenda.members:
        if member not in agenda.unlikely and not excerpt.has(member.passages[0]):
            path = passages[member.passages[0]].block.path
            above = [each for each in path if not member.heading or each.level < member.heading.level]
            yield from (f"#{each.anchor}" for each in above[1:][-1:] if _PLAIN_ANCHOR.fullmatch(each.anchor))
    least = _WORTH_READING * max(values, default=0)
    missing = [at for at, value in enumerate(values) if value > least and not excerpt.has_all_of(at)]
    hidden = agenda.ranking.scorer.pages[0].hidden
    for at in sorted(missing, key=values.__getitem__, reverse=True):
        _, block, _, line = passages[at]
        anchor = f"L{line}" if line else block.path[-1].anchor if block.path and block.path[-1] not in hidden else ""
        if _PLAIN_ANCHOR.fullmatch(anchor):
            yield f"#{anchor}"
