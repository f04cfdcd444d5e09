"""A change report as text: a summary that fits a reply, and the whole of it for `web_read`."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import get_args

from webseek.core.text import one_line, shorten
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes.model import Change, ChangeKind, Comparison
from webseek.corpora.packages.changes.note_sources import ReleaseNotes
from webseek.corpora.packages.changes.release_notes import Note, Severity
from webseek.corpora.packages.changes.requirements import RequirementChange
from webseek.corpora.packages.changes.topic import on_topic, topic_of
from webseek.corpora.packages.changes.uses import Usage, Use
from webseek.extract.document import Document
from webseek.retrieval.budget import quoted_size

_KINDS: tuple[ChangeKind, ...] = get_args(ChangeKind)
_HEADINGS = {"removed": "Removed", "changed": "Changed", "default": "New defaults", "deprecated": "Deprecated"}
_COUNTED = {"removed": "removed", "changed": "signature changes", "default": "new defaults", "deprecated": "deprecated"}
_CODE = re.compile(r"`([\w$.]+)")
_MAJOR = re.compile(r"\d+(?:\.0)*+(?![.\d])")
_USES_SHARE = 0.6  # of a summary, if release notes would fill the rest
_NAMES_SIZE = 500  # for removed names that the project does not use
_NOTE_SIZE = 260
_PLACES = 4  # of one change in a summary
_LISTED_VERSIONS = 12
_ADDRESSES = 2


@dataclass(frozen=True)
class Report:
    """All that is known of one upgrade. `comparison` is None while it is being made, and so is `usage`."""

    old: Package
    new: Package
    address: str
    comparison: Comparison | None
    usage: Usage | None
    releases: ReleaseNotes
    requirements: list[RequirementChange]

    @property
    def label(self) -> str:
        return shorten(one_line(f"{self.old} to {self.new.version}"), 80)

    def caveats(self) -> list[str]:
        """What the report may lack."""
        notes = [*self.old.notes, *self.new.notes]
        if self.comparison is None:
            notes.append("The APIs are still being compared, so this project's uses are missing. Search again shortly.")
        else:
            notes += self.comparison.notes
        if self.usage:
            notes += ["Uses were found statically and may be incomplete.", *self.usage.notes]
        if missing := self.releases.missing:
            listed = ", ".join(missing) if len(missing) <= _LISTED_VERSIONS else _by_series(missing)
            notes.append(f"No release notes were found for {shorten(listed, 300)}. {self.releases.failure}".strip())
        elif self.releases.may_lack_unlisted:
            alone = f"Release notes were found for {self.new.version} alone."
            doubt = f"The registry lists no other release since {self.old.version}, but a mirror may omit some."
            notes.append(f"{alone} {doubt} {self.releases.failure}".strip())
        return notes

    def summary(self, query: str, room: int) -> tuple[str, list[str]]:
        """The most important of it in a `quoted_size` of `room`, narrowed by `query`, and a note on that."""
        used, notes, others = self._used, self._important_notes, [_line(each) for each in self._unused]
        remarks, used_lines, aside = [], [self._use_line(each, _PLACES) for each in self._used], []
        names = [self.new.name, *(self.comparison.imports if self.comparison else ())]
        if topic := topic_of(query, names):
            added = [f"- `{name}`: added" for name in (self.comparison.added if self.comparison else ())]
            others += added + [f"- {each.text}" for each in self.requirements]
            groups = [[_line(each) for each in used], [each.text for each in self.releases.notes], others]
            uses_at, notes_at, others_at = _on_topic(topic, groups)
            if uses_at or notes_at or others_at:
                remarks.append(f'The report is narrowed to "{shorten(topic, 80)}". Ask "what changed" for all of it.')
                aside = [f"`{each.name}`" for at, each in enumerate(used) if at not in uses_at]
                used_lines, others = [used_lines[at] for at in sorted(uses_at)], [others[at] for at in others_at]
                notes = sorted((self.releases.notes[at] for at in notes_at), key=lambda each: not each.severity)
            else:
                remarks.append(f'No change mentions "{shorten(topic, 80)}", so the report is not narrowed.')
                topic, others = "", others[: len(self._unused)]
        if aside:
            used_lines.append(shorten(f"- Off this topic, it also uses changed {', '.join(dict.fromkeys(aside))}", 240))
        ending = self._ending()
        room -= quoted_size(ending)
        note_lines = [_note_line(each, _NOTE_SIZE) for each in notes]
        notes_size = sum(map(quoted_size, note_lines))
        first = _section(self._uses_heading(), used_lines, int(max(room * _USES_SHARE, room - notes_size - 80)), "uses")
        first = first or ([] if used else self._no_uses())
        room -= sum(map(quoted_size, first))
        if not topic:
            others = others[: sum(each.kind == "removed" for each in self._unused)]
        for_names = min(room // 3, sum(map(quoted_size, others)) + 60) if topic else 0
        heading = "Release notes:" if topic else "Breaking changes and deprecations in the release notes:"
        second = _section(heading, note_lines, room - for_names, "notes")
        room -= sum(map(quoted_size, second))
        heading = "Other differences:" if topic else f"Removed{', and not found in this project' * bool(self.usage)}:"
        third = _section(heading, others, room if topic else min(room, _NAMES_SIZE), "" if topic else "removed")
        return "\n".join([*first, *second, *third, ending]), remarks

    def document(self) -> Document:
        """All of it."""
        notes, added = self.releases.notes, self.comparison.added if self.comparison else []
        parts = {
            "Used by this project {#uses}": [self._use_line(each) for each in self._used] or self._no_uses(),
            "Breaking changes and deprecations {#notes}": [_note_line(each) for each in notes if each.severity],
            "Requirements {#requirements}": [f"- {each.text}" for each in self.requirements],
            **{
                f"{heading} {{#{kind}}}": [_line(each, is_whole=True) for each in self._listed if each.kind == kind]
                for kind, heading in _HEADINGS.items()
            },
            "Added {#added}": [f"- `{name}`" for name in added],
            "Other release notes {#other}": [_note_line(each) for each in notes if not each.severity],
            "Sources {#sources}": [f"- {each}" for each in (*self.releases.guides, *self.releases.sources)],
            "Versions without release notes {#missing}": [", ".join(self.releases.missing)]
            * bool(self.releases.missing),
        }
        text = "\n\n".join(f"## {heading}\n\n" + "\n".join(lines) for heading, lines in parts.items() if lines)
        return Document(f"Changes from {self.label}", text or "No differences were found.", self.caveats())

    @cached_property
    def _used(self) -> list[Change]:
        uses = self.usage.uses if self.usage else {}
        return sorted(
            uses, key=lambda each: (_KINDS.index(each.kind), all(use.is_guess for use in uses[each]), uses[each][0])
        )

    @cached_property
    def _listed(self) -> list[Change]:
        changes = self.comparison.changes if self.comparison else []
        return sorted((each for each in changes if each.is_listed), key=lambda each: _KINDS.index(each.kind))

    @cached_property
    def _unused(self) -> list[Change]:
        return [each for each in self._listed if not (self.usage and each in self.usage.uses)]

    @cached_property
    def _important_notes(self) -> list[Note]:
        """The breaking changes and deprecations. Those that name what the project uses come first."""
        notes = [each for each in self.releases.notes if each.severity]
        words = self.usage.words if self.usage else frozenset()
        affected = {word for each in self._used for word in (each.parameter or each.name.rpartition(".")[2],)}
        named = {each: {part for code in _CODE.findall(each.text) for part in _endings(code)} for each in notes}
        counts = Counter(word for each in named.values() for word in each)

        def importance(note: Note) -> tuple[bool, bool, int, bool]:
            telling = {word for word in named[note] if counts[word] <= max(3, len(notes) // 20)}
            return bool(telling & affected), bool(telling & words), note.severity, bool(_MAJOR.match(note.version))

        return sorted(notes, key=importance, reverse=True)

    def _uses_heading(self) -> str:
        is_guess = self.usage and any(use.is_guess for uses in self.usage.uses.values() for use in uses)
        return f"Changes to what this project uses{' (? marks a match by name alone)' if is_guess else ''}:"

    def _no_uses(self) -> list[str]:
        if not self.usage:
            return []
        if not self.usage.files:
            return ["No file of this project imports it."]
        files = "the file that imports" if self.usage.files == 1 else f"the {self.usage.files:,} files that import"
        return [f"No use of a removed or changed name was found in {files} it."]

    def _use_line(self, change: Change, most: int | None = None) -> str:
        uses = self.usage.uses[change] if self.usage else []
        more = f" and {len(uses) - most:,} more" if most and len(uses) > most else ""
        return f"{_line(change).removesuffix('.')}. At {_places(uses[:most])}{more}"

    def _ending(self) -> str:
        """The requirements that the project must meet, the migration guides, and the counts of the rest."""
        major = [each.text for each in self.requirements if each.is_major]
        kinds = Counter(each.kind for each in self._listed)
        counts = {
            **{f"{_COUNTED[kind]} (#{kind})": kinds[kind] for kind in _KINDS},
            "added (#added)": len(self.comparison.added) if self.comparison else 0,
            "changed requirements (#requirements)": len(self.requirements),
            "other release notes (#other)": sum(each.severity == Severity.OTHER for each in self.releases.notes),
        }
        listed = ", ".join(what.replace(" (", f" {count:,} (") for what, count in counts.items() if count)
        lines = [
            major and shorten(f"Requires: {'; '.join(major)}", 300),
            self.releases.guides and shorten(f"Migration guide: {' '.join(self.releases.guides[:_ADDRESSES])}", 300),
            f"In all: {listed}. Read {self.address} for all of it, or add an anchor." if listed else "",
        ]
        is_same = self.comparison and self.comparison.entries and not listed
        return "\n".join(each for each in lines if isinstance(each, str) and each) or (
            "The API is the same." if is_same else ""
        )


def _line(change: Change, is_whole: bool = False) -> str:
    also = f" (also {', '.join(f'`{each}`' for each in change.aliases)})" if is_whole and change.aliases else ""
    detail = change.detail
    if change.kind in ("removed", "deprecated") and change.affects == "all":
        detail = f"{change.kind} ({detail.removesuffix('.')})" if detail else change.kind
    return one_line(f"- `{change.name}`{also}: {detail}")


def _note_line(note: Note, most: int | None = None) -> str:
    text = shorten(note.text, most) if most else note.text
    is_unsaid = note.severity == Severity.DEPRECATION and "deprecat" not in text.lower()
    return f"- {note.version or 'Guide'}: {'Deprecated: ' * is_unsaid}{text}"


def _places(uses: Iterable[Use]) -> str:
    """As `app.py:3,9? lib/net.py:12`."""
    by_file = groupby(uses, key=lambda use: use.file)
    return " ".join(
        f"{one_line(file)}:{','.join(f'{it.line}' + '?' * it.is_guess for it in group)}" for file, group in by_file
    )


def _section(heading: str, lines: Sequence[str], room: int, anchor: str) -> list[str]:
    """A heading and as many of `lines` as fit, with a count of the others."""
    left, shown = room - quoted_size(heading) - quoted_size(f"- and {len(lines):,} more: #{anchor}"), 0
    while shown < len(lines) and (left := left - quoted_size(lines[shown])) >= 0:
        shown += 1
    more = [f"- and {len(lines) - shown:,} more{anchor and ': #'}{anchor}"] * (shown < len(lines))
    return [heading, *lines[:shown], *more] if shown else []


def _on_topic(topic: str, groups: Sequence[Sequence[str]]) -> list[list[int]]:
    """For each group, the indexes of its texts that are about `topic`. They are ranked together."""
    places = [(group, at) for group, texts in enumerate(groups) for at in range(len(texts))]
    found = [places[each] for each in on_topic(topic, [text for texts in groups for text in texts])]
    return [[at for where, at in found if where == group] for group in range(len(groups))]


def _endings(code: str) -> set[str]:
    """`a.b.c` as `c` and `b.c`."""
    parts = code.strip(".").split(".")
    return {parts[-1], ".".join(parts[-2:])}


def _by_series(versions: Sequence[str]) -> str:
    """Many versions in few words, as `4.2.1 to 4.2.9 (9 releases), 5.0`."""
    series = ([*group] for _, group in groupby(versions, key=lambda each: each.split(".")[:2]))
    return ", ".join(", ".join(it) if len(it) < 3 else f"{it[0]} to {it[-1]} ({len(it)} releases)" for it in series)
