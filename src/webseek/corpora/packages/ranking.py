"""Ranking a package's entries as a user would: public before internal, and a member that classes share only once.

A page of generated docs is a module, whose entries have little in common, so each entry is judged alone.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest

from msgspec.structs import replace

from webseek.retrieval.analyzer import identifiers
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.index.candidates import (
    Candidate,
    Key,
    OpenIndex,
    load,
    matching,
    mentions,
    named_entries,
    prior_of,
    snippet_of,
    term_statistics,
)
from webseek.retrieval.names import last_part
from webseek.retrieval.question import Question, parse_question
from webseek.retrieval.rank import rank
from webseek.retrieval.score import TermStatistics
from webseek.retrieval.split import blocks
from webseek.retrieval.weights import WEIGHTS, Weights

_MAX_CANDIDATES = 150  # from each index
_MENTIONS = 3  # after the entries for a question that is only a name
_MAX_NAMED = 60
_LISTED_OWNERS = 5
_MEMBER_LEVEL = 3
_MAX_DEPTH = 3
_ORIGIN = re.compile(r"\n(?:#|//) from |\n`{3,}$")  # and the fence, which end a signature
_NAMESAKES = "SELECT anchor FROM names JOIN sections ON section = id WHERE name = ? AND instr(body, ?) LIMIT 1000"


def search(text: str, indexes: Sequence[OpenIndex], count: int, weights: Weights = WEIGHTS) -> list[SectionHit]:
    """The `count` entries and sections that best answer a question. The entries that it names come first."""
    question = parse_question(text)
    statistics = term_statistics(question, indexes)
    candidates = {key: load(key) for index in indexes for key in matching(question, index, _MAX_CANDIDATES)}
    ranked = _ranked(question, candidates, statistics, weights)
    named = _named(question, indexes, ranked) if weights.named else []
    candidates |= {key: load(key) for key in named if key not in candidates}

    # After the entry for a name, only what has that very name is of use.
    name = text.strip("`() ")
    if named and (question.is_one_word or identifiers(text) == [name]):
        ranked = [key for key in ranked if key not in named and mentions(candidates[key].hit, name)]
        ranked = ranked[: _MENTIONS if question.is_one_word else None]

    hits: dict[tuple[str, str], SectionHit] = {}
    urls = set()
    for keys in named, ranked:
        for identity, key in _distinct(question, {key: candidates[key].hit for key in keys}):
            if len(hits) < count and identity not in hits and (hit := candidates[key].hit).url not in urls:
                urls.add(hit.url)
                hit = replace(hit, snippet=snippet_of(hit.text), statistics=statistics, package=key.source.label)
                hit = replace(hit, heading_in_title=hit.heading_in_title or is_api_entry(hit))  # its address has it
                hits[identity] = _with_namesakes(hit, key)
    return list(hits.values())


def _named(question: Question, indexes: Sequence[OpenIndex], ranked: Sequence[Key]) -> list[Key]:
    """The entries for the question's names. In a chain such as `z.string().email()`, each name's best comes first."""

    def entries(name: str) -> list[Key]:
        return [*islice(named_entries(question._replace(names=[name]), indexes, ranked, api_only=True), _MAX_NAMED)]

    found = []
    for name in question.names:
        # What stands before the member may be the asker's own variable, as in `User.objects.get_or_create`.
        is_by_member = "." in name and (question.is_one_word or identifiers(_member(name)))
        found.append(entries(name) or (entries(_member(name)) if is_by_member else []))
    in_order = zip_longest(*found) if question.is_one_word else found
    return [key for keys in in_order for key in keys if key][:_MAX_NAMED]


def is_api_entry(hit: SectionHit) -> bool:
    return "." in hit.anchor and hit.mark.names[:1] == (hit.anchor,)


def _ranked(
    question: Question, candidates: dict[Key, Candidate], statistics: TermStatistics, weights: Weights
) -> list[Key]:
    """The candidates that are not weak, best first. Each scores as its best passage."""
    splits = [
        each.hit.split(prior_of(question, each, weights) * _publicity(each.hit, weights))
        for each in candidates.values()
    ]
    by_page = rank(question, splits, statistics, weights).scores
    scores = {key: max(each, default=0) for key, each in zip(candidates, by_page, strict=True)}
    least = weights.weak * max(scores.values(), default=0)
    return sorted((key for key in scores if scores[key] > least), key=scores.__getitem__, reverse=True)


def _publicity(hit: SectionHit, weights: Weights) -> float:
    """The factor for how much an entry is meant for users."""
    if not is_api_entry(hit):
        return 1
    factor = (weights.internal if hit.mark.internal else 1) * (weights.inherited if hit.mark.inherited else 1)
    depth = _module_depth(hit)
    depth += depth > 0 and hit.level >= _MEMBER_LEVEL  # users seldom call the methods of a class that is tucked away
    return factor * weights.submodule ** min(depth, _MAX_DEPTH)


def _module_depth(hit: SectionHit) -> int:
    """How many modules below the package's top one an entry is imported from."""
    separators = hit.anchor.count(".") + hit.anchor.count("/") - hit.anchor.startswith("@")
    return max(0, separators - 1 - (hit.level >= _MEMBER_LEVEL))


def _distinct(question: Question, hits: dict[Key, SectionHit]) -> Iterator[tuple[tuple[str, str], Key]]:
    """One of each group of entries with the same name and summary, in the place of the group's best."""
    groups: dict[tuple[str, str], list[Key]] = defaultdict(list)
    for key, hit in hits.items():
        groups[(_member(hit.anchor), _summary(hit)) if is_api_entry(hit) else (hit.url, "")].append(key)
    words = {word.lower() for word in [*question.text.split(), *identifiers(question.text)]}

    def remoteness(key: Key) -> tuple[int, ...]:
        hit = hits[key]
        is_asked_for = last_part(hit.anchor.rpartition(".")[0]) in words
        flags = hit.mark.internal, hit.mark.deprecated, not is_asked_for, hit.mark.inherited
        return *flags, _module_depth(hit), len(hit.anchor)

    return ((identity, min(keys, key=remoteness)) for identity, keys in groups.items())


def _member(name: str) -> str:
    return name.rpartition(".")[2]


def _summary(hit: SectionHit) -> str:
    """An entry's first paragraph, or else its signature."""
    opening = list(islice(blocks(hit.text), 2))
    is_documented = len(opening) > 1 and not opening[1][1].startswith("Members: ")
    return opening[1][1] if is_documented else _ORIGIN.split(opening[0][1])[0] if opening else ""


def _with_namesakes(hit: SectionHit, key: Key) -> SectionHit:
    """`hit` with a line after its summary that names the other owners of the same entry."""
    if not (is_api_entry(hit) and (summary := _summary(hit))):
        return hit
    rows: Iterable[tuple[str]] = key.source.db.execute(_NAMESAKES, [last_part(hit.anchor), summary])
    others = sorted({name for (name,) in rows if name.endswith(f".{_member(hit.anchor)}")} - {hit.anchor}, key=_brevity)
    owners = (name.rpartition(".")[0] for name in others)
    own = _member(hit.anchor.rpartition(".")[0])
    short = list(dict.fromkeys(owner if _member(owner) == own else _member(owner) for owner in owners))
    if not short:
        return hit
    more = f" and {len(short) - _LISTED_OWNERS} more" if len(short) > _LISTED_OWNERS else ""
    line = f"Also on {', '.join(short[:_LISTED_OWNERS])}{more}."
    text = f"{hit.text}\n\n{line}" if summary.startswith("```") else hit.text.replace(summary, f"{summary}\n{line}", 1)
    return replace(hit, text=text)


def _brevity(name: str) -> tuple[int, str]:
    return len(name), name
