"""Finding a project's uses of what changed. Its files are parsed, and never run."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from webseek.core.limits import MAX_USE_BYTES, MAX_USE_FILE_BYTES, MIB
from webseek.corpora.packages.base import Package, text_of
from webseek.corpora.packages.changes.api import last_part, parent
from webseek.corpora.packages.changes.model import SAME_TYPE, Change, Comparison, Entry
from webseek.corpora.packages.changes.node_names import NodeNames
from webseek.corpora.packages.changes.node_source import read_node
from webseek.corpora.packages.changes.project_files import ProjectFiles
from webseek.corpora.packages.changes.python_names import PythonNames
from webseek.corpora.packages.changes.python_source import read_python
from webseek.corpora.packages.changes.references import DEFAULT, Call, Reference, Source, Step

_WORD = re.compile(r"[\w$]+")
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_DISTINCTIVE_PARTS = 3  # a member's name of so many words is taken as the package's, whatever it is called on
_SHORTEST_RECEIVER = 3  # `req`, `app`


class Use(NamedTuple):
    file: str  # relative to the project
    line: int
    is_guess: bool  # the object's type is unknown, and only names match


class Usage(NamedTuple):
    """What a project does with a package."""

    uses: dict[Change, list[Use]]
    words: frozenset[str]  # the package's names and keywords that it writes
    files: int  # how many import the package
    notes: list[str]


def find_uses(project: Path, old: Package, new: Package, comparison: Comparison, seconds: float) -> Usage:
    """The uses in `project` that the changes affect. Call it in a process whose memory is capped."""
    scan = _Scan(project, old.ecosystem, comparison.imports, time.monotonic() + seconds)
    names = "|".join(map(re.escape, comparison.imports))
    importing = re.compile(
        rf"\b(?:from|import|,) +(?:{names})\b" if old.ecosystem == "python" else rf"['\"`](?:{names})[/'\"`]"
    )
    importers = [path for path, text in scan.texts.items() if importing.search(text)] if names else []
    scan.read(importers)
    if importers:  # objects travel to files that import nothing from the package
        wanted = {last_part(each.name) for each in comparison.changes} | scan.classes.keys()
        scan.read([path for path, text in scan.texts.items() if not wanted.isdisjoint(_WORD.findall(text))])
    matcher = _Matcher(comparison, old, new, {name for each in scan.sources.values() for name in each.defined})
    uses: defaultdict[Change, dict[tuple[str, int], Use]] = defaultdict(dict)
    for path, source in scan.sources.items():
        for change, line, is_guess in (each for reference in source.references for each in matcher.match(reference)):
            if line and not (is_guess and (path, line) in uses[change]):
                uses[change][path, line] = Use(path, line, is_guess)
    found = {change: sorted(places.values()) for change, places in uses.items() if places}
    return Usage(found, frozenset(matcher.words), len(importers), scan.notes())


class _Scan:
    """The project's files, within the limits."""

    def __init__(self, project: Path, ecosystem: str, imports: list[str], until: float) -> None:
        self._read = read_python if ecosystem == "python" else read_node
        self._imports, self._until, self._files = imports, until, ProjectFiles(project, ecosystem)
        self._is_cut = False
        self._unparsed: set[str] = set()
        self.texts: dict[str, str] = {}
        self.sources: dict[str, Source] = {}
        self.classes: dict[str, Reference] = {}
        size = 0
        for file in self._files:
            text = self.texts[file.relative_to(project).as_posix()] = text_of(file)
            if (size := size + len(text)) > MAX_USE_BYTES or time.monotonic() > until:
                self._is_cut = True
                break

    def read(self, paths: list[str]) -> None:
        """Parse these files. One is parsed again only if it names a class of the project that was found since."""
        known = set(self.classes)
        for path in paths:
            if path in self.sources and (known - self.sources[path].classes.keys()).isdisjoint(
                _WORD.findall(self.texts[path])
            ):
                continue
            if time.monotonic() > self._until:
                self._is_cut = True
                return
            try:
                source = self.sources[path] = self._read(self.texts[path], self._imports, self.classes)
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                self._unparsed.add(path)
                continue
            self.classes |= {name: _without_lines(each) for name, each in source.classes.items()}

    def notes(self) -> list[str]:
        notes = []
        if self._is_cut or self._files.is_cut:
            notes.append(f"The project is too large to search whole: {len(self.sources):,} of its files were parsed.")
        if count := len(self._unparsed) + self._files.too_large:
            notes.append(
                f"Left out: {count} of its files that could not be parsed or are over {MAX_USE_FILE_BYTES // MIB} MiB."
            )
        return notes


def _without_lines(reference: Reference) -> Reference:
    """A reference for use in another file, where its lines mean nothing."""
    return reference._replace(steps=tuple(step._replace(line=0) for step in reference.steps), line=0)


_Match = tuple[Change, int, bool]  # with the line, and whether it is a guess


class _Matcher:
    """Follows references through the old version's API."""

    def __init__(self, comparison: Comparison, old: Package, new: Package, defined: set[str]) -> None:
        self._entries, self._aliases, self._old, self._new = comparison.entries, comparison.aliases, old, new
        self._is_node, self._defined = old.ecosystem == "node", defined
        self.words: set[str] = set()
        self._changes: defaultdict[str, list[Change]] = defaultdict(list)
        self._by_member: defaultdict[str, list[str]] = defaultdict(list)
        for change in comparison.changes:
            for name in (change.name, *change.aliases):
                self._changes[name].append(change)
            is_member = parent(change.name) in self._entries and self._entries[parent(change.name)].kind != "module"
            if change.is_listed and (is_member or last_part(change.name).isupper()):
                self._by_member[last_part(change.name)].append(change.name)
        names = (name.split(".") for name in (*self._entries, *self._aliases))
        self._namespaces = {".".join(parts[:end]) for parts in names for end in range(1, len(parts))}
        self._unlisted = cache(self._unlisted_change)

    def match(self, reference: Reference) -> Iterator[_Match]:
        name, steps = reference.module, reference.steps
        for change in self._changes.get(name, ()):
            is_gone = change.kind == "removed" and not (name in self._aliases and change.detail != "the whole module")
            if is_gone or (change.affects == "require" and reference.is_required):
                yield change, reference.line, False
        if "/" in name and name not in self._namespaces:  # a file deep in an npm package
            yield from ((each, reference.line, False) for each in self._unlisted(name))
        is_guess = is_instance = False
        owner = ""
        for at, step in enumerate(steps):
            if step.call:
                yield from () if is_instance else self._called(name, step.call, step.line, is_guess)
                name, is_instance = name if is_instance else self._result(name, owner), True
                continue
            if step.name == DEFAULT and not at and self._is_node:
                yield from ((each, step.line, False) for each in self._default_changes(name))
                continue
            owner = self._holder(name, step.name)
            if not owner and at and steps[at - 1].name:
                self.words.add(f"{steps[at - 1].name}.{step.name}")  # as release notes write `res.status`
            if not owner and at and (guessed := self._guess(steps[at - 1], step)):
                owner, is_guess = guessed, True
            name, is_instance = owner and f"{owner}.{step.name}", False
            if name:
                self.words.add(step.name)
                yield from ((each, step.line, is_guess) for each in self._named(name, step))

    def _default_changes(self, module: str) -> list[Change]:
        return [each for each in self._changes.get(module, ()) if each.kind == "removed"]

    def _named(self, name: str, step: Step) -> list[Change]:
        """The changes that concern any use of a name. An alias shares those of its entry, but for a removal."""
        shared = (each for each in self._changes.get(self._aliases.get(name, ""), ()) if each.kind != "removed")
        changes = [each for each in (*self._changes.get(name, ()), *shared) if each.affects == "all"]
        is_listed = changes or name in self._namespaces or self._entry(name) or step.is_override
        return changes if is_listed or self._is_node or self._entry(parent(name), "class") else self._unlisted(name)

    def _called(self, name: str, call: Call, line: int, is_guess: bool) -> Iterator[_Match]:
        if not name:
            return
        self.words |= call.keywords
        for change in dict.fromkeys(
            [*self._changes.get(name, ()), *self._changes.get(self._aliases.get(name, ""), ())]
        ):
            by_position = change.position is not None and call.positional > change.position
            is_passed = by_position or (not self._is_node and change.parameter in call.keywords)
            is_default_export = change.kind == "removed" and name in self._namespaces and name in self._aliases
            if is_default_export or change.affects == ("passing" if is_passed else "" if call.is_open else "omitting"):
                yield change, line, is_guess
        for options in entry.options if (entry := self._entry(name)) else ():
            for key in call.keywords:
                changes = self._changes.get(f"{options}.{key}", ())
                yield from ((each, line, is_guess) for each in changes if each.affects == "all")

    def _entry(self, name: str, kind: str = "") -> Entry | None:
        """The entry of a name, an alias or an inherited member."""
        entry = self._entries.get(self._aliases.get(name, name))
        if not entry and (owner := self._entries.get(parent(name))):
            entry = next(filter(None, (self._entries.get(f"{base}.{last_part(name)}") for base in owner.bases)), None)
        return entry if entry and kind in ("", entry.kind) else None

    def _holder(self, name: str, member: str) -> str:
        """The name under which the attributes of `name` are known: its own, its entry's or its type's."""
        entry = self._entry(name)
        if not entry or entry.kind == "module":
            return name if entry or name in self._namespaces or self._is_module(name) else ""
        owners = [name, self._aliases.get(name, name), *([entry.type] if entry.kind == "value" and entry.type else [])]
        known = (each for each in owners if f"{each}.{member}" in self._changes or self._entry(f"{each}.{member}"))
        return next(known, "")

    def _result(self, name: str, owner: str) -> str:
        entry = self._entry(name)
        if entry and entry.kind in ("class", "type"):
            return self._aliases.get(name, name)
        return "" if not entry else owner if entry.type == SAME_TYPE else entry.type

    def _guess(self, before: Step, step: Step) -> str:
        """The class that an object of unknown type may have, to judge by its name and the attribute's."""
        owners = [parent(name) for name in self._by_member.get(step.name, ())]
        if not owners or step.is_override or step.name in self._defined:
            return ""
        receiver = (_PARTS.findall(before.name) or [""])[-1].lower()
        for owner in owners if len(receiver) >= _SHORTEST_RECEIVER else ():
            if (_PARTS.findall(last_part(owner)) or [""])[-1].lower().startswith(receiver):
                return owner
        is_setting = step.name.isupper() and "_" in step.name and not before.name
        return owners[0] if is_setting or len(_PARTS.findall(step.name)) >= _DISTINCTIVE_PARTS else ""

    def _is_module(self, name: str) -> bool:
        return bool(name) and not self._is_node and "._" in name and name in self._names[0].modules

    @cached_property
    def _names(self) -> list[NodeNames | PythonNames]:
        return [NodeNames(each) if self._is_node else PythonNames(each) for each in (self._old, self._new)]

    def _unlisted_change(self, name: str) -> list[Change]:
        """The removal of a name that worked though the API does not list it, such as a private one."""
        old, new = self._names
        if old.look_up(name).works and not (verdict := new.look_up(name)).works:
            return [Change(name, "removed", verdict.message, is_listed=False)]
        return []
