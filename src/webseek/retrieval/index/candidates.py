"""Searching open indexes. FTS5 fetches candidate sections, and the ranker that serves pages scores them."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from math import inf, log
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from webseek.core.text import one_line, shorten
from webseek.extract.document import Mark
from webseek.extract.markdown import unlinked
from webseek.retrieval.analyzer import STEM_CHARS, identifiers, index_terms, is_unspaced, name_parts
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.names import is_entry, is_short_for, last_part, subjects
from webseek.retrieval.question import Question, parse_question
from webseek.retrieval.rank import rank
from webseek.retrieval.score import TermStatistics, is_deprecated
from webseek.retrieval.split import Heading, blocks
from webseek.retrieval.weights import WEIGHTS, Weights

_MAX_CANDIDATES = 40  # from each index. Scoring them is most of a search's time
_STUB_CHARS = 600  # a section of this size has lost half of an empty one's discount
_ENTRIES_FOR_A_NAME = 2  # in a question that says more than the name
_SNIPPET_SIZE = 160
_HEADING_SIZE = 60

# The weights are those of the title, the parents, the heading and the body.
_MATCHING = "SELECT rowid, -bm25(terms, 2, 0.5, 1.5, 1) AS score FROM terms WHERE terms MATCH ? ORDER BY score DESC"
_ADDRESS = "SELECT address FROM sections JOIN documents ON document = documents.id WHERE sections.id = ?"
_COUNT = "SELECT count(*) FROM terms WHERE terms MATCH ?"
_NAMED = "SELECT id, level, heading, anchor, mark FROM names JOIN sections ON section = id WHERE name = ? LIMIT 5000"
_SECTION = """
    SELECT address, title, is_changelog, parents, level, heading, anchor, mark, body
    FROM sections JOIN documents ON document = documents.id WHERE sections.id = ?
"""


class OpenIndex(NamedTuple):
    db: sqlite3.Connection
    base: str = ""  # a document's URL is this and its address
    label: str = ""  # shown in place of the pages' titles, such as a package and its version
    admits: Callable[[str], bool] | None = None  # which addresses may be shown, if not all


class Key(NamedTuple):
    source: OpenIndex
    section: int


class Candidate(NamedTuple):
    address: str
    is_changelog: bool
    hit: SectionHit


def search(text: str, indexes: Sequence[OpenIndex], count: int, weights: Weights = WEIGHTS) -> list[SectionHit]:
    """The `count` sections of all `indexes` that best answer a question. The entries that it names come first."""
    question = parse_question(text)
    statistics = term_statistics(question, indexes)
    matches = {key: score for index in indexes for key, score in matching(question, index).items()}
    candidates = {key: load(key) for key in matches}
    ranked = _ranked(candidates, _own_scores(question, candidates, matches, statistics, weights), weights)
    named = dict.fromkeys(filter(_is_admitted, named_entries(question, indexes, ranked)) if weights.named else ())
    # After the entry for a name of several parts, only what has that very name is of use.
    name = text.strip("`() ")
    is_look_up = bool(named) and identifiers(text) == [name]
    hits: dict[str, SectionHit] = {}
    texts = set[tuple[str, str]]()  # a manual may repeat its chapters on one long page
    for key in [*named, *ranked]:
        hit = (candidates.get(key) or load(key)).hit
        is_repeat = hit.url in hits or ((hit.heading, hit.text) in texts and len(hit.text) > _STUB_CHARS)
        if not is_repeat and (key in named or not is_look_up or mentions(hit, name)):
            texts.add((hit.heading, hit.text))
            hits[hit.url] = replace(hit, snippet=snippet_of(hit.text), statistics=statistics)
        if len(hits) == count:
            break
    return list(hits.values())


def _phrase(terms: str) -> str:
    """An FTS5 phrase. It is quoted, so nothing in a question is syntax. A short word of another script may go on."""
    is_whole = terms.isascii() or len(terms) >= (2 if is_unspaced(terms) else STEM_CHARS)
    return f'"{terms}"' if is_whole else f'"{terms}"*'


def matching(question: Question, index: OpenIndex, most: int = _MAX_CANDIDATES) -> dict[Key, float]:
    """The sections that FTS5 finds best, with its scores."""
    phrases = [term.indexed for term in question.terms if term.kind in ("word", "literal", "joined")]
    phrases += (index_terms(" ".join(name_parts(name))) for name in identifiers(question.text))
    if not (query := " OR ".join(map(_phrase, dict.fromkeys(phrases)))):
        return {}
    rows = index.db.execute(f"{_MATCHING} LIMIT ?", [query, -1 if index.admits else most]).fetchall()
    found = ((Key(index, section), score) for section, score in rows)
    return dict(islice((each for each in found if _is_admitted(each[0])), most))


def _is_admitted(key: Key) -> bool:
    admits = key.source.admits
    return admits is None or admits(key.source.db.execute(_ADDRESS, [key.section]).fetchone()[0])


def term_statistics(question: Question, indexes: Sequence[OpenIndex]) -> TermStatistics:
    sections, having = 0, Counter[str]()
    for db, *_ in indexes:
        sections += db.execute("SELECT count(*) FROM sections").fetchone()[0]
        for terms in {term.indexed for term in question.terms}:
            having[terms] += db.execute(_COUNT, [_phrase(terms)]).fetchone()[0]
    return TermStatistics(sections, having)


def load(key: Key) -> Candidate:
    row = key.source.db.execute(_SECTION, [key.section]).fetchone()
    address, title, is_changelog, parents, level, heading, anchor, mark, body = row
    parents = msgspec.json.decode(parents, type=tuple[str, ...])
    path = f"{parents[-1]} > {heading}" if parents and parents[-1] not in heading else heading
    name = shorten(path if len(path) <= _HEADING_SIZE else heading, _HEADING_SIZE)
    if key.source.label:
        shown = f"{name or shorten(title, _HEADING_SIZE)} · {key.source.label}"
    else:
        shown = title if heading in ("", title) else f"{name} · {title}"
    hit = SectionHit(
        url=key.source.base + address + (f"#{quote(anchor, safe='%=:$/@')}" if anchor else ""),
        title=shown,
        text=body,
        whole=True,
        page_title=title,
        parents=parents,
        heading=heading,
        level=level,
        anchor=anchor,
        mark=msgspec.json.decode(mark, type=Mark),
        heading_in_title=heading == title or name.endswith(heading),
    )
    return Candidate(address, bool(is_changelog), hit)


def _own_scores(
    question: Question,
    candidates: dict[Key, Candidate],
    matches: dict[Key, float],
    statistics: TermStatistics,
    weights: Weights,
) -> dict[Key, float]:
    """Each section's score: that of its best passage, blended with FTS5's for the whole section."""
    priors = {key: prior_of(question, each, weights) for key, each in candidates.items()}
    ranking = rank(question, [each.hit.split(priors[key]) for key, each in candidates.items()], statistics, weights)
    own = {key: max(scores, default=0) for key, scores in zip(candidates, ranking.scores, strict=True)}
    dated = {key for key, each in candidates.items() if not question.is_about_history and _is_dated(each.hit)}
    # FTS5's scores are on a scale of their own in each index.
    for index in {key.source for key in own}:
        whole = {key: matches[key] * priors[key] for key in own if key.source == index}
        whole |= {key: whole[key] * weights.deprecated for key in whole.keys() & dated}
        scale = weights.whole_section * sum(own[key] for key in whole) / (sum(whole.values()) or 1)
        own |= {key: own[key] + scale * score for key, score in whole.items()}
    return own


def _is_dated(hit: SectionHit) -> bool:
    return is_deprecated(Heading(hit.level, hit.heading, hit.anchor, hit.mark))


def _ranked(candidates: dict[Key, Candidate], own: dict[Key, float], weights: Weights) -> list[Key]:
    """The candidates, best first. A section gains from the others of its page."""
    pages: dict[tuple[OpenIndex, str], list[Key]] = defaultdict(list)
    scores: dict[Key, float] = {}
    for key in sorted(own, key=own.__getitem__, reverse=True):
        pages[key.source, candidates[key].address].append(key)
    for (index, address), keys in pages.items():
        (inbound,) = index.db.execute("SELECT count(*) FROM links WHERE target = ?", [address]).fetchone()
        total = sum(own[key] * weights.page_sum**place for place, key in enumerate(keys))
        scale = total * (1 + weights.inbound_links * log(1 + inbound)) / (own[keys[0]] or 1)
        scores |= {key: own[key] * scale * weights.same_page**place for place, key in enumerate(keys)}
    return sorted(scores, key=scores.__getitem__, reverse=True)


def prior_of(question: Question, candidate: Candidate, weights: Weights) -> float:
    """BM25 favours the shortest sections, which say least. And a changelog mentions everything."""
    prior = 1 - (1 - weights.stub) * _STUB_CHARS / (len(candidate.hit.text) + _STUB_CHARS)
    return prior * weights.changelog if candidate.is_changelog and not question.is_about_history else prior


def named_entries(
    question: Question, indexes: Sequence[OpenIndex], ranked: Sequence[Key], *, api_only: bool = False
) -> Iterator[Key]:
    """The entries for the names in the question: those in its letter case first, then those with the shortest name."""
    places = {key: place for place, key in enumerate(ranked)}
    for name in question.names:
        found = []
        for key, distance in (entry for index in indexes for entry in _entries(index, name, api_only)):
            # Among other words, a name such as `GitHub` or `get()` may be meant in passing.
            if question.is_one_word or key in places:
                found.append((distance if question.is_one_word else distance[:1], places.get(key, inf), key))
        found.sort(key=lambda each: each[:2])
        yield from (key for *_, key in found[: None if question.is_one_word else _ENTRIES_FOR_A_NAME])


def _entries(index: OpenIndex, name: str, api_only: bool) -> list[tuple[Key, tuple[int, ...]]]:
    """The entries for `name`, each with its `_distance`. A member may be named through its owner's alias."""
    headings = list(_headings(index, name))
    if api_only:  # a guide's heading that has the name is only a mention, if the API declares it
        headings = [each for each in headings if _is_declaration(each[1], name)] or headings
    found = [(key, _distance(name, heading)) for key, heading in headings]
    owner, _, member = name.rpartition(".")
    if owner and not found:
        for qualified in {each for _, heading in _headings(index, owner) for each in heading.mark.names[:1]}:
            full = f"{qualified}.{member}"
            found += [(key, _distance(full, heading)) for key, heading in _headings(index, full)]
    return found


def _is_declaration(heading: Heading, name: str) -> bool:
    """Whether this is an API entry that is anchored at its qualified name, and has `name` in that letter case."""
    names = heading.mark.names
    return "." in heading.anchor and heading.anchor in names and any(each.endswith(name) for each in names)


def _headings(index: OpenIndex, name: str) -> Iterator[tuple[Key, Heading]]:
    for section, level, text, anchor, mark in index.db.execute(_NAMED, [last_part(name)]).fetchall():
        if is_entry(heading := Heading(level, text, anchor, msgspec.json.decode(mark, type=Mark)), name):
            yield Key(index, section), heading


def _distance(name: str, heading: Heading) -> tuple[int, ...]:
    """A sort key for the entries of `name`: its own letter case first, then an API's entry before a guide's heading.

    After that come a public entry, a shorter name, a current entry, and an entry's own name before an alias.
    """
    spellings = [each for each in subjects(heading) if is_short_for(name, each)]
    qualified = [each for each in heading.mark.names if each in spellings] or sorted(spellings, key=len)[-1:]
    depth = min((each.count(".") for each in qualified), default=0)
    is_alias = bool(heading.mark.names) and heading.mark.names[0] not in spellings
    is_prose = heading.anchor not in heading.mark.names  # an API's entry has its qualified name as its anchor
    is_other_case = not any(each.endswith(name) for each in spellings)
    return is_other_case, is_prose, heading.mark.internal, depth, heading.mark.deprecated, is_alias


def mentions(hit: SectionHit, name: str) -> bool:
    """Whether a section has `name`, and not just a longer one, as `AsyncClient.get` is for `Client.get`."""
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", f"{hit.heading} {hit.anchor} {hit.text}"))


def is_on_topic(hit: SectionHit, text: str) -> bool:
    """Whether a section, with the headings above it, has at least half of the words of the question `text`."""
    wanted = {term.indexed for term in parse_question(text).terms if term.kind in ("word", "literal")}
    present = f" {index_terms(' '.join([hit.page_title, *hit.parents, hit.heading, hit.text]))} "
    return 2 * sum((f" {terms} " if terms.isascii() else terms) in present for terms in wanted) >= len(wanted)


def snippet_of(body: str) -> str:
    prose = (unlinked(text) for kind, text in blocks(body) if kind in ("paragraph", "item"))
    return shorten(one_line(next(prose, "")), _SNIPPET_SIZE)
