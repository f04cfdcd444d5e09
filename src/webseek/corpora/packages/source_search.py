"""Searching a package's own source, for what its docs lack and while they are being indexed.

The files are scanned at each search. That takes milliseconds for each MiB, needs no index, and stores no source.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from math import log
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from webseek.core.limits import MAX_SOURCE_BYTES, MIB
from webseek.core.masking import Masker
from webseek.core.text import clean, quoted
from webseek.corpora.packages import ranking
from webseek.corpora.packages.address import PackageAddress
from webseek.corpora.packages.base import Package, read_plain, text_of
from webseek.corpora.packages.corpus import label_of
from webseek.corpora.packages.source_lines import Place, SourceFile
from webseek.corpora.packages.sources import source_files
from webseek.extract.markdown import fenced
from webseek.retrieval.analyzer import MAX_WORDS, STOP_WORDS, identifiers, keywords, name_parts, stem, stem_prefix
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.index.candidates import mentions
from webseek.retrieval.index.corpus import address_of
from webseek.retrieval.names import is_short_for
from webseek.retrieval.question import Question, Term, parse_question
from webseek.retrieval.rank import rank
from webseek.retrieval.score import TermStatistics
from webseek.retrieval.weights import WEIGHTS, Weights

_OPENED_FILES = 8  # for each kind of place
_MAX_NAMES = 4
_PHRASE_WORDS = 3
_WHOLE_MESSAGE = 0.7  # the share of the question's words from which it counts as that message
_PART_OF_MESSAGE = 0.3
_BESIDE_DOCS = 2  # the most places beside an answer in the docs, and entries beside one in the source
_BUNDLE_BYTES = 2 * MIB  # a larger script is generated, and repeats the others
_MINIFIED_LINE = 1_000  # bytes, on average
_DECLARATIONS = re.compile(r"\.d\.[cm]?ts$|\.pyi$")
_DOC_COMMENT = re.compile(r"(?m)^ *(?:/\*\*|\* )")
_ASKS_FOR_VALUE = re.compile(r"(?i)\b(?:defaults?|values?|defined|definition|setting)\b")


class _File(NamedTuple):
    package: Package
    path: str
    file: Path


class _Scan(NamedTuple):
    counts: dict[_File, dict[str, int]]  # of each text that was looked for, in the files that have any
    files: int
    unread: list[Package]  # those with more source than the limit


class SourceMatches(NamedTuple):
    hits: list[SectionHit]
    notes: list[str]


def with_source(
    text: str,
    docs: Sequence[SectionHit],
    packages: Sequence[Package],
    count: int,
    masker: Masker,
    *,
    is_indexed: bool = True,
    weights: Weights = WEIGHTS,
) -> SourceMatches:
    """The hits in `docs`, with the lines of source that say more. Until `is_indexed`, it stands in for them."""
    question = parse_question(text)
    names = [name for name in question.names if not has_entry(docs, name)][:_MAX_NAMES]
    if not weights.source or (question.is_one_word and question.names and not names):
        return SourceMatches(list(docs), [])
    settings = [
        name for name in names if _ASKS_FOR_VALUE.search(text) or not any(mentions(each, name) for each in docs)
    ]
    words = {stem_prefix(term.text): term for term in question.terms if term.kind in ("word", "literal")}
    phrases, spellings = _phrases(text), [each for name in settings for each in _spellings(name)]
    declared = [name.rpartition(".")[2] for name in names]
    signs = {name: _signs_of_declaration(name) for name in declared}
    wanted = [*words, *map(str.lower, spellings), *(sign for each in signs.values() for sign in each)]
    scan = _scan(packages, wanted, phrases, with_declarations=not is_indexed)
    best = partial(_best_hits, scan, cache(partial(_open, masker=masker)))

    asked = {word for word in _plain_words(text) if word not in STOP_WORDS and re.search(r"\w", word)}
    messages = best(dict.fromkeys(phrases, 1), lambda file: file.messages(phrases, asked))
    messages = [each for each in messages if each[0] >= max(_PART_OF_MESSAGE, messages[0][0])][:_BESIDE_DOCS]
    # Two keywords are a phrase of some string by chance, and so do not displace an entry that has them both.
    is_topic = bool(docs) and len(asked) < _PHRASE_WORDS and all(word in docs[0].text.lower() for word in asked)
    first = [hit for share, hit in messages if share >= _WHOLE_MESSAGE and not is_topic]
    second = [hit for share, hit in messages if share < _WHOLE_MESSAGE or is_topic][:1]
    for name in declared:
        if not is_indexed or not any(mentions(each, name) for each in docs):
            first += [hit for _, hit in best(signs[name], partial(SourceFile.declarations, name=name))[:2]]
    for name in settings:
        found = (best({each.lower(): 1}, partial(SourceFile.definitions, name=each)) for each in _spellings(name))
        hits = [hit for _, hit in next(filter(None, found), [])[:1] if not _is_shown(hit, docs)]
        (second if docs and mentions(docs[0], name) else first).extend(hits)

    having = Counter(word for counts in scan.counts.values() for word in counts)
    rarity = {word: log(1 + scan.files / having[word]) for word in words if having[word]}
    clusters = [hit for _, hit in best(rarity, lambda file: file.clusters(rarity, with_docstrings=not is_indexed))]
    of_files = TermStatistics(scan.files, {term.indexed: having[word] for word, term in words.items()})
    statistics = docs[0].statistics if docs and is_indexed and docs[0].statistics else of_files
    if first and (is_indexed or question.is_one_word):
        merged = list(docs[:_BESIDE_DOCS])
    else:
        if docs and is_indexed:  # code is of use only for a word that the docs lack
            in_docs = " ".join(f"{hit.heading} {hit.text}" for hit in docs).lower()
            lacking = [word for word in words if word not in in_docs]
            clusters = [
                hit for hit in clusters if _DOC_COMMENT.search(hit.text) or any(w in hit.text.lower() for w in lacking)
            ]
        merged = _merged(question, docs, clusters, statistics, is_indexed, weights)
    lead = [hit for hit in merged[:1] if hit in docs]
    hits = _without_overlaps([*first, *lead, *second, *merged])[:count]
    notes = [f"Only part of the source of {label_of(each)} was searched." for each in scan.unread if not hits]
    if hits and is_indexed and not (first or scan.unread):
        notes += _unmatched_note(text, {term.text for term in words.values() if _is_absent(term, having, statistics)})
    return SourceMatches([replace(hit, statistics=statistics) for hit in hits], notes)


def _is_absent(term: Term, in_source: Counter[str], in_docs: TermStatistics) -> bool:
    return not (in_source[stem_prefix(term.text)] or in_docs.having.get(term.indexed))


def _unmatched_note(text: str, absent: set[str]) -> list[str]:
    """A warning if the package lacks half of the question's words, so that what was found is likely beside it."""
    asked = list(dict.fromkeys(keywords(text)))
    lacking = [word for word in asked if word.isascii() and stem(word) in absent]
    if not lacking or 2 * len(lacking) < len(asked):
        return []
    return [f"The package has no match for {quoted(' '.join(lacking))}, so its results may be off the topic."]


def _is_shown(definition: SectionHit, docs: Sequence[SectionHit]) -> bool:
    """Whether the best of the docs has the constant's value already."""
    line = definition.text.split("\n")[1]
    return bool(docs) and " = " in line and line in docs[0].text


def has_entry(docs: Sequence[SectionHit], name: str) -> bool:
    """Whether one of `docs` is the entry for `name`."""
    return any(is_short_for(name, each) for hit in docs for each in (*hit.mark.names, hit.heading.strip("`")))


def _plain_words(text: str) -> list[str]:
    return [plain for word in text.lower().split()[:MAX_WORDS] if (plain := word.strip(".,:;!?\"'`()"))]


def _phrases(text: str) -> list[str]:
    """The runs of words by which a message is recognized, though values were put into it."""
    words = _plain_words(text)
    size = min(_PHRASE_WORDS, max(2, len(words)))
    runs = (words[at : at + size] for at in range(len(words) - size + 1))
    return list(dict.fromkeys(" ".join(run) for run in runs if len({*run} - STOP_WORDS) > 1))


def _spellings(name: str) -> list[str]:
    """A setting's name, and then without a prefix that may be its section's, as in `worker_pool_size`."""
    name = name.lstrip("-").rpartition(".")[2].replace("-", "_")
    parts = name_parts(name) if identifiers(name) else []
    return list(filter(None, [name, *(["_".join(parts[1:])] if "_" in name and len(parts) > 2 else [])]))


def _signs_of_declaration(name: str) -> dict[str, float]:
    """Texts that a file which declares `name` has, with their weights. Most files that have the name only use it."""
    name = name.lower()
    return {name: 1} | dict.fromkeys((f"\ndef {name}(", f"\nclass {name}", f"function {name}("), 3)


def _scan(
    packages: Sequence[Package], words: Sequence[str], phrases: Sequence[str], *, with_declarations: bool
) -> _Scan:
    """Counts `words` and `phrases` in each file, the shallowest first."""
    needles = {each: each.encode(errors="replace") for each in (*words, *phrases) if each}
    # A phrase is looked for only in the files that have all the words in it.
    within = {each: {word for word in words if word in each and word != each} for each in needles}
    counts, scanned, unread = {}, 0, []
    for package in packages:
        room = MAX_SOURCE_BYTES
        for path, file in sorted(source_files(package).items(), key=lambda each: each[0].count("/")):
            if not with_declarations and _DECLARATIONS.search(path):
                continue
            body = read_plain(file).lower()
            if (room := room - len(body)) < 0:
                unread.append(package)
                break
            is_bundle = len(body) > _BUNDLE_BYTES and path.endswith("js")
            if is_bundle or len(body) > _MINIFIED_LINE * (body.count(b"\n") + 1):
                continue
            found: dict[str, int] = {}
            for each in sorted(needles, key=len):
                if within[each] <= found.keys() and (number := body.count(needles[each])):
                    found[each] = number
            scanned += 1
            if found:
                counts[_File(package, path, file)] = found
    return _Scan(counts, scanned, unread)


def _open(file: _File, masker: Masker) -> SourceFile:
    """The file with its keys masked. It is masked whole, since a line that is cut could keep part of a key."""
    text = masker.known(text_of(file.file))
    return SourceFile(text, is_python=file.path.endswith((".py", ".pyi")))


def _best_hits(
    scan: _Scan,
    opened: Callable[[_File], SourceFile],
    wanted: dict[str, float],
    places: Callable[[SourceFile], Iterable[Place]],
) -> list[tuple[float, SectionHit]]:
    """The `places` of the files that have most of what is `wanted`, with their scores and best first."""

    def promise(file: _File) -> float:
        counts, path = scan.counts[file], file.path.lower()
        return sum(wanted[each] * (2 - 1 / counts[each] ** 0.2 + (each in path)) for each in wanted if each in counts)

    files = sorted(filter(promise, scan.counts), key=promise, reverse=True)[:_OPENED_FILES]
    found = [(place.score, _hit(file, opened(file), place)) for file in files for place in places(opened(file))]
    return sorted(found, key=lambda each: -each[0])


def _hit(file: _File, source: SourceFile, place: Place) -> SectionHit:
    code, first, last = source.shown(place)
    address = PackageAddress(file.package.spec or file.package.name, address_of(file.path), f"L{first}-L{last}")
    text, label = fenced(clean(code)), label_of(file.package)
    hit = SectionHit(str(address), f"{file.path} · {label}", text, text=text, whole=True, package=label)
    # A doc comment is ranked as an entry is, under the name of what it stands over.
    return replace(hit, heading=code.rpartition("\n")[2].partition("(")[0]) if _DOC_COMMENT.search(code) else hit


def _merged(
    question: Question,
    docs: Sequence[SectionHit],
    source: Sequence[SectionHit],
    statistics: TermStatistics,
    is_indexed: bool,
    weights: Weights,
) -> list[SectionHit]:
    """`docs` in their order, with each place in `source` before the first that it beats. The others are left out."""
    if not source:
        return list(docs)
    splits = [*(hit.split() for hit in docs), *(hit.split(weights.source) for hit in source)]
    scores = [max(each, default=0) for each in rank(question, splits, statistics, weights).scores]
    of_docs, of_source = scores[: len(docs)], scores[len(docs) :]
    least = max(of_docs) if docs and is_indexed else weights.weak * max(scores)
    better = sorted((at for at, score in enumerate(of_source) if score > least), key=lambda at: -of_source[at])
    merged = list(zip(of_docs, docs, strict=True))
    for at in better[: _BESIDE_DOCS if docs and is_indexed else None]:
        start = int(bool(docs) and (is_indexed or any(has_entry(docs[:1], name) for name in question.names)))
        place = next((each for each in range(start, len(merged)) if merged[each][0] < of_source[at]), len(merged))
        merged.insert(place, (of_source[at], source[at]))
    return [hit for _, hit in merged]


def _without_overlaps(hits: Sequence[SectionHit]) -> list[SectionHit]:
    """Packages ship the same code in several builds, and one place may be found in several ways."""
    kept: dict[str, SectionHit] = {}
    for hit in hits:
        if ranking.is_api_entry(hit) or all(hit.text != each.text for each in kept.values()):
            kept.setdefault(re.sub(r"(?<=#L)(\d+)-L\d+$", r"\1", hit.url), hit)
    return list(kept.values())
