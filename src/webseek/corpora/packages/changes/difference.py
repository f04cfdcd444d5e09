"""Comparing the APIs of two versions of a package."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from webseek.core.text import one_line, shorten
from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes import parameters
from webseek.corpora.packages.changes.api import Api, last_part, parent, prominence
from webseek.corpora.packages.changes.model import GONE, WORKS, Change, Comparison, Verdict
from webseek.corpora.packages.changes.node_names import NodeNames, api_tree
from webseek.corpora.packages.changes.python_names import PythonNames
from webseek.corpora.packages.changes.requirements import became_esm_only
from webseek.corpora.packages.corpus import import_name
from webseek.corpora.packages.python.imports import is_public
from webseek.corpora.packages.symbols import Symbol

DEFAULT_EXPORT = "the default export"

_NOTICE = re.compile(
    r"""deprecated\([\s(]*['"]([^'"]+)"""
    # What follows the directive belongs to it only if it is on the same line, or indented.
    r"|(?:@deprecated(?!\()|deprecated::[ \d.]*+(?!\n++\S))\s*+(?!@)(.+?)(?:\n\n|\n@|\Z)",
    re.S,
)
_ADVICE_SIZE = 110


def compare(old: Package, new: Package) -> Comparison:
    """The differences. This parses untrusted source, so call it in a process whose memory is capped."""
    notes = []
    if old.ecosystem == "node" and _is_typed(old) != _is_typed(new):
        old, new = replace(old, stubs=""), replace(new, stubs="")  # like with like: the JavaScript of both
        if _is_typed(old) != _is_typed(new):
            notes.append("Only one of the two versions has types, so some API differences may not be real.")
    before, after = Api(old), Api(new)
    if not (before.symbols and after.symbols):
        lacking = new if before.symbols else old
        return Comparison(notes=[f"No API could be read from {lacking}, so the APIs were not compared."])
    if count := len(before.unparsed) + len(after.unparsed):
        notes.append(f"{count} of the package's files could not be parsed, and were not compared.")
    changes = list(dict.fromkeys(_Difference(before, after).changes()))
    if before.is_node and became_esm_only(old, new):
        detail = "is now an ES module only, which `require()` cannot load before Node 20.19 and 22.12"
        changes.append(Change(import_name(old), "changed", detail, "require"))
    imports = {import_name(old)} if before.is_node else {each.name.partition(".")[0] for each in before.symbols}
    return Comparison(
        sorted(changes, key=lambda each: prominence(each.name)),
        [each.name for each in after.symbols if _is_public(each) and not any(map(before.find, _names(each)))],
        dict(before.outline()),
        {alias: each.name for each in before.symbols for alias in each.aliases},
        sorted(imports),
        notes,
    )


class _Difference:
    def __init__(self, old: Api, new: Api) -> None:
        self._old, self._new = old, new
        self._names = NodeNames(new.package) if new.is_node else PythonNames(new.package)

    def changes(self) -> Iterator[Change]:
        yield from self._removed_modules()
        symbols = (each for each in self._old.symbols if self._old.is_node or each.kind != "module")
        found = [each for symbol in symbols for each in self._symbol(symbol)]
        own = {(change.name, change.kind, change.parameter) for change, origin in found if origin == change.name}
        for change, origin in found:
            is_repeat = origin != change.name and (origin, change.kind, change.parameter) in own
            yield replace(change, is_listed=False) if is_repeat else change

    def _removed_modules(self) -> Iterator[Change]:
        old = self._old
        modules = (NodeNames(old.package) if old.is_node else PythonNames(old.package)).modules
        gone = {each for each in modules - self._names.modules if not self._names.look_up(each).works}
        for module in sorted(gone):
            is_listed = "/internal" not in module if old.is_node else is_public(module) and parent(module) not in gone
            yield Change(module, "removed", "the whole module", is_listed=is_listed)

    def _symbol(self, old: Symbol) -> Iterator[tuple[Change, str]]:
        """Each change to a symbol and its members, with the name under which the changed thing is defined."""
        names = _names(old)
        found = {name: self._new.find(name) for name in names}
        verdicts = {name: WORKS if found[name] else self._look_up(name, old) for name in names}
        homes = (self._new.find(each.home) for each in verdicts.values() if each.home)
        new = next(filter(None, [*found.values(), *homes]), None)
        kept = [name for name in names if verdicts[name].works]
        changes = [Change(name, "deprecated", "importing it warns") for name in kept if verdicts[name].warns]
        if (gone := [name for name in names if name not in kept]) and not _is_unexported(old):
            advice = verdicts[gone[0]].message or self._advice(old, gone[0], kept)
            changes.append(Change(gone[0], "removed", advice, aliases=tuple(gone[1:])))
        changes += self._changed(old.name, old, new) if new else ()
        for change in changes:
            yield replace(change, is_listed=_is_public(old)), change.name
        if kept or _is_default(old):  # with `export =`, its members were the module's, which may still have some
            yield from self._members(old, new, (kept or names)[0])

    def _look_up(self, name: str, old: Symbol) -> Verdict:
        return GONE if _is_default(old) and name in self._names.modules else self._names.look_up(name)

    def _members(self, old: Symbol, new: Symbol | None, kept: str) -> Iterator[tuple[Change, str]]:
        theirs = self._new.members(new) if new else {}
        is_computed = not (theirs or re.search(r"\b(?:class|enum) ", new.signature)) if new else not _is_default(old)
        if self._old.is_node and is_computed:
            return  # a computed type, whose members only a compiler can list
        gone: set[str] = set()
        for own, member in self._old.members(old).items():
            name = f"{kept if _is_default(old) else old.name}.{own}"
            if parent(own) in gone or own in ("__call__", "prototype"):
                gone.add(own)
                continue
            if own in theirs:
                changes = list(self._changed(name, member, theirs[own]))
            elif changes := self._removal(name, member, f"{kept}.{own}"):
                gone.add(own)
            else:
                continue
            base = member.inherited_from
            origin = member.name if not base else f"{base if '.' in base else f'{parent(old.name)}.{base}'}.{own}"
            origin = name if _is_default(old) else origin
            is_listed = _is_public(old) and not member.internal and not own.startswith("_")
            yield from ((replace(each, is_listed=is_listed and each.is_listed), origin) for each in changes)

    def _removal(self, name: str, member: Symbol, new_name: str) -> list[Change]:
        """The removal of a member that the new class does not list, or nothing if it still has it."""
        verdict = WORKS if self._new.find(new_name) else self._names.look_up(new_name)
        if verdict.unread_base and not member.source:  # one from a dependency is most likely still there
            doubt = f"unless it is inherited from `{verdict.unread_base}`, which was not read"
            return [Change(name, "removed", doubt, is_listed=False)]
        if verdict.works:
            return []
        if isinstance(self._names, PythonNames) and (reader := self._names.read_by_metaclass.get(last_part(name))):
            return [Change(name, "removed", f"a subclass's own is still read, by `{reader}`")]
        return [Change(name, "removed", _notice(member))]

    def _changed(self, name: str, old: Symbol, new: Symbol) -> Iterator[Change]:
        if new.deprecated and not old.deprecated:
            yield Change(name, "deprecated", _notice(new))
        if self._old.is_node:
            yield from parameters.node_changes(name, old, new)
        elif {old.kind, new.kind} <= {"function", "class"}:
            yield from parameters.python_changes(name, old, new)
            if old.kind == new.kind == "function" and _is_async(old) != _is_async(new):
                yield Change(name, "changed", "is now async" if _is_async(new) else "is no longer async")
        elif old.kind == "function" and new.signature.endswith("# property"):
            yield Change(name, "changed", "is now a property, not a method")
        elif new.kind == "function" and old.signature.endswith("# property"):
            yield Change(name, "changed", "is now a method, not a property")

    def _advice(self, old: Symbol, name: str, kept: list[str]) -> str:
        """Where a removed name's definition is now, or else what its deprecation notice advised."""
        if _is_default(old) and name in self._names.modules:
            return DEFAULT_EXPORT
        if kept:
            return f"still at `{kept[0]}`"
        is_common = len(self._old.by_last_part.get(last_part(name), ())) > 1 and not self._old.is_node  # as `logger` is
        namesakes = () if is_common else self._new.by_last_part.get(last_part(name), ())
        moved = (each for each in namesakes if each.kind == old.kind and _is_public(each))
        home = next((each.name for each in moved if not self._old.find(each.name)), "")
        return _notice(old) or (home and f"there is now `{home}`")


def _names(symbol: Symbol) -> list[str]:
    """The names that it is imported by. A default export's own name is none of them."""
    return symbol.aliases if _is_default(symbol) and symbol.aliases else [symbol.name, *symbol.aliases]


def _is_default(symbol: Symbol) -> bool:
    return symbol.signature.startswith(f"// {DEFAULT_EXPORT}")


def _is_unexported(symbol: Symbol) -> bool:
    return symbol.signature.startswith("// not exported")


def _is_public(symbol: Symbol) -> bool:
    return not (symbol.internal or _is_unexported(symbol))


def _is_async(symbol: Symbol) -> bool:
    return bool(re.search(r"(?m)^async def ", symbol.signature)) and "contextmanager" not in symbol.signature


def _is_typed(package: Package) -> bool:
    return bool((tree := api_tree(package)) and tree.is_typed)


def _notice(symbol: Symbol) -> str:
    """What its deprecation notice says."""
    found = _NOTICE.search(f"{symbol.signature}\n\n{symbol.doc}") if symbol.deprecated else None
    return shorten(one_line(found[1] or found[2]), _ADVICE_SIZE) if found else ""
