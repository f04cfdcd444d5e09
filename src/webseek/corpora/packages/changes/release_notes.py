"""The entries of a changelog or migration guide that fall in a range of versions, sorted into kinds."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from webseek.core.text import one_line
from webseek.corpora.packages.registry import versions
from webseek.extract.document import Document
from webseek.extract.markdown import LINK, Section, section_span, split_sections, unlinked
from webseek.retrieval.split import blocks, item_text

GUIDE = re.compile(r"(?i)\b(?:migrat(?:e|ing|ion)|upgrad(?:e|ing))(?![a-z])")

_BREAKING = re.compile(
    r"(?i)(?<!non-)(?<!no )(?<!not a )\bbreaking\b|\bincompatible change|backwards?.incompatib|⚠|^\W*\w+(?:\(.*?\))?!:"
)
_REMOVAL_LABEL = re.compile(r"(?i)\bremov(?:e|ed|als?)\b|\bdropped\b")
_REMOVAL = re.compile(
    r"(?i)(?<!will be )(?<!to be )\b(?:removed|renamed|dropped)\b|^\W*(?:remove|rename|drop)s?\b|\bno longer\b"
    r"|\bnow (?:requires?|defaults|raises|throws|rejects)\b"
    r"|\bchanged? (?:the )?(?:\S+ ){0,3}default|\bdefault\b.{0,60}\bchanged\b"
)
_DEPRECATION = re.compile(r"(?i)\bdeprecat")
_MINOR_LABEL = re.compile(
    r"(?i)\b(?:(?:bug ?)?fix(?:es|ed)?|doc(?:s|umentation)|internals?|perf(?:ormance)?|chores?|tests?|ci|refactor\w*"
    r"|contributors|added|(?:new |minor )features|^features$|translations)\b"
)
_MINOR_ITEM = re.compile(r"(?i)\W*(?:fix\w*|add\w*|docs?|chore|tests?|ci|build|perf|refactor|style|deps|bump)\b")
_RELAXATION = re.compile(r"(?i)\b(?:remove|drop)\w* (?:the |an? )?(?:need|requirement|restriction|limitation)s?\b")
_HOUSEKEEPING = re.compile(r"(?i)\b(?:docs|tests?|benchmarks?|internal|unused|redundant|repo|xfail|workarounds?)\b")
_CREDIT = re.compile(
    r"(?:,? by \[?@[\w-]+\]?| in \[?[\w/-]{0,60}#\d+\]?| \(?\[?(?:#\d+|[0-9a-f]{7,40})\]?\)?,?"
    r"|(?: in)? https://\S+/(?:pull|issues)/\d+){1,8}\.?$"
)
_NUMBER = re.compile(r"(?<![\w.])v?(\d+(?:\.\d+){0,2})(?!\d)")
_LABEL_CHARS = 45  # a longer item is a statement of its own, and not a label for those under it
_MAX_NOTES = 20_000  # of one document


class Severity(IntEnum):
    OTHER = 0
    DEPRECATION = 1
    REMOVAL = 2  # it reads like a breaking change
    BREAKING = 3  # its authors call it one


class Note(NamedTuple):
    version: str  # empty for a migration guide's
    text: str
    severity: Severity


class Span(NamedTuple):
    """The versions after `old`, up to and including `new`."""

    ecosystem: str
    old: str
    new: str

    def key(self, version: str) -> Any:
        """What orders a version, however a changelog spells it. None if it is no version."""
        spellings = (versions.parse(version + ending, self.ecosystem) for ending in ("", ".0", ".0.0"))
        return next((each.key for each in spellings if each), None)

    def has(self, version: str) -> bool:
        return (key := self.key(version)) is not None and bool(self.key(self.old) < key <= self.key(self.new))


def releases_in(document: Document, span: Span) -> dict[str, list[Note]]:
    """The notes of each version in `span` that has a section. One that only links to its notes is left out."""
    sections = split_sections(document.text)
    marks = (document.marks.get(each.anchor) for each in sections)
    starts = {at: mark.version for at, mark in enumerate(marks) if mark and mark.role == "release"}
    found: dict[str, list[Note]] = {}
    room = _MAX_NOTES
    for (at, version), following in zip(starts.items(), [*starts, None][1:], strict=True):
        end = sections[following].start if following else section_span(sections, at)[1]
        text = document.text[sections[at].body : end]
        if span.has(version) and (not LINK.search(text) or re.search(r"[^\W\d]{2}", LINK.sub("", text))):
            found.setdefault(version, []).extend(notes := notes_in(text, version)[:room])
            if not (room := room - len(notes)):
                break
    return found


def notes_in(text: str, version: str) -> list[Note]:
    """The entries in one version's notes."""
    sections = split_sections(text)
    notes = (note for each in sections for note in _entries(text, each, _headings(each, sections), version))
    return list(islice(notes, _MAX_NOTES))


def guide_notes(text: str, span: Span, is_whole: bool) -> list[Note]:
    """The entries of a migration guide, or of a document's sections that are one, but those on other versions."""
    sections, notes = split_sections(text), list[Note]()
    for section in sections:
        headings = _headings(section, sections)
        guides = [at for at, heading in enumerate(headings) if GUIDE.search(heading)]
        if (is_whole or guides) and concerns(headings[0 if is_whole else guides[0] :], span, default=is_whole):
            entries = _entries(text, section, headings, "")
            notes += (each._replace(severity=each.severity or Severity.REMOVAL) for each in entries)
        if len(notes) >= _MAX_NOTES:
            break
    return notes[:_MAX_NOTES]


def concerns(titles: Sequence[str], span: Span, default: bool) -> bool:
    """Whether the innermost title that names versions, as "From v2 to v3" does, leads into `span`."""
    for title in reversed(titles):
        if numbers := _NUMBER.findall(title.replace("_", " ")):
            is_origin = len(numbers) == 1 and re.search(r"(?i)\bfrom\b", title)
            return f"{span.old}.".startswith(f"{numbers[0]}.") if is_origin else span.has(numbers[-1])
    return default


def _headings(section: Section, sections: Sequence[Section]) -> list[str]:
    return [each.heading for each in (*(sections[at] for at in section.parents), section) if each.heading]


def _entries(text: str, section: Section, headings: list[str], version: str) -> Iterator[Note]:
    """A section's paragraphs and items. An item's own items join it, unless it is only a label for them."""
    entries: list[tuple[int, str, list[str]]] = []  # the indentation, the text, and the labels above it
    labels: list[tuple[int, str]] = []
    for kind, block in islice(blocks(text[section.body : section.end]), _MAX_NOTES):
        if kind in ("code", "table") or (kind == "paragraph" and LINK.fullmatch(block.strip())):
            continue
        indent = len(block) - len(block.lstrip()) - (kind == "paragraph")
        words = _CREDIT.sub("", one_line(unlinked(item_text(block) if kind == "item" else block))[:2_000])
        if entries and 0 <= entries[-1][0] < indent and len(entries[-1][1]) > _LABEL_CHARS:
            entries[-1] = entries[-1][0], f"{entries[-1][1].rstrip('.;')}; {words}"[:2_000], entries[-1][2]
            continue
        labels = [each for each in labels if each[0] < indent]
        entries.append((indent, words, [label for _, label in labels]))
        labels += [(indent, words)] if len(words) <= _LABEL_CHARS and (kind == "item" or words[-1:] in ":*") else []
    for (indent, words, above), following in zip(entries, [*entries[1:], None], strict=False):
        if (" " in words or "`" in words) and not (following and following[2][-1:] == [words]):
            topics = [
                each for each in (*(headings[-1:] if indent < 0 or not version else ()), *above) if _is_topic(each)
            ]
            prefix = "".join(f"{each.strip('*: ').removeprefix('deps: ')}: " for each in topics[-1:])
            if not _REMOVAL.search(words) and any(map(_is_removal_label, [*headings, *above])):
                prefix = f"Removed: {prefix}"
            yield Note(version, prefix + words, _severity(words, [*headings, *above]))


def _is_topic(label: str) -> bool:
    """Whether a heading or label says what its entries are about, and not only their kind."""
    return "`" in label or "@" in label or (len(label.split()) > 2 and not re.search(r"(?i)\bchange|\d\.\d", label))


def _is_removal_label(label: str) -> bool:
    return bool(_REMOVAL_LABEL.search(label)) and len(label.split()) < 5 and "`" not in label


def _severity(text: str, labels: list[str]) -> Severity:
    if text.startswith("deps:") and not _BREAKING.search(text):
        return Severity.OTHER
    if (_BREAKING.search(text) and not text.startswith("Fix ")) or any(map(_BREAKING.search, labels)):
        return Severity.BREAKING
    if any(map(_is_removal_label, labels)):
        return Severity.REMOVAL
    if any(map(_DEPRECATION.search, labels)):
        return Severity.DEPRECATION
    if (
        _MINOR_ITEM.match(text)
        or _HOUSEKEEPING.search(text[:100])
        or _RELAXATION.match(text)
        or any(_MINOR_LABEL.search(each) for each in labels if len(each.split()) < 5)
    ):
        return Severity.DEPRECATION if re.match(r"(?i)\W*deprecate", text) else Severity.OTHER
    return Severity.REMOVAL if _REMOVAL.search(text) else Severity(bool(_DEPRECATION.search(text)))
