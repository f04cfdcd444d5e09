"""A JavaScript package's public symbols, under the names that users import."""

import posixpath
import re
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterator, MutableMapping
from functools import cached_property

from webseek.corpora.packages.base import Package, text_of
from webseek.corpora.packages.node.entries import ancestors, declared_type, entry
from webseek.corpora.packages.node.imports import Dependency, Origin, Program
from webseek.corpora.packages.node.resolution import Tree, trees_of
from webseek.corpora.packages.node.scopes import REQUIRED, WHOLE, Scope
from webseek.corpora.packages.priority import matching_first
from webseek.corpora.packages.symbols import MAX_HEIRS, Symbol, annotated
from webseek.retrieval.index.corpus import Progress

_MENTION = re.compile(r"/\*.*?\*/|(?<![\w$.])((?:[\w$]++\.)?[A-Z_$][\w$]++)(?!\.)", re.DOTALL)
_MAX_NAMESPACE_NESTING = 4
_MAX_MENTION_DEPTH = 3
_MAX_OWNERS = 8  # constants of one type, through which its members are named
_THIN_SHARE = 0.1  # types with docs on fewer of their names take them from the JavaScript

_Names = MutableMapping[Origin, list[str]]  # the first is the entry's


def public_api(
    package: Package, dependency: Dependency, progress: Progress, query: str = ""
) -> Iterator[tuple[str, list[Symbol]]]:
    """Each module with its symbols: those that match `query` first, then the most public.

    A symbol stands under the first of its names, whatever the order.
    """
    for tree in trees_of(package):
        if entries := tree.entries():
            yield from _Api(tree, entries, dependency).pages(progress, query)
            return


class _Api:
    """Names are given to all that the entry points export. Entries are made only when their page is asked for."""

    def __init__(self, tree: Tree, entries: dict[str, str], dependency: Dependency) -> None:
        self._tree, self._program = tree, Program(dependency)
        self._package = _import_name(tree.package.name)
        self._names: dict[Origin, list[str]] = {}
        self._defaults: set[Origin] = set()
        self._pages: defaultdict[str, list[Origin | Symbol]] = defaultdict(list)
        # `export import S3 = require(…)`: aws-sdk has hundreds, each a large file that nothing else needs.
        self._deferred: dict[str, tuple[Scope, str]] = {}
        paths = sorted(entries, key=lambda path: ("/internal" in path, path.count("/"), len(path), path))
        modules = [(self._package + path[1:], self._program.scope(tree, entries[path])) for path in paths]
        ambient = [each for _, scope in modules for each in self._program.ambient_modules(scope)]
        modules += ((name or self._package, scope) for name, scope in sorted(ambient, key=lambda it: len(it[0]) or 99))
        for module, scope in modules:
            self._pages[module] += self._name_exports(module, scope, self._names, 0)
        self._heirs = Counter(base for origin in self._names for base in ancestors(self._program, origin))
        self._taken = {name for names in self._names.values() for name in names}
        self._unexported_bases = {
            base: self._unexported_name(base)
            for base, count in self._heirs.items()
            if count > MAX_HEIRS and base not in self._names and base.declarations
        }
        self._owners = self._owners_of_types()

    def pages(self, progress: Progress, query: str) -> Iterator[tuple[str, list[Symbol]]]:
        types = f"{self._package} types"
        texts = {module: self._text(page) if query else "" for module, page in self._pages.items()} | {types: ""}
        for name, (scope, specifier) in self._deferred.items():
            found = self._program.file(scope, specifier) if query else None
            texts[name] = text_of(found[0].root / found[1]) if found else ""
        order = matching_first(query, texts)
        del texts
        for done, page in enumerate(order):
            progress(done, len(order))
            if page in self._deferred:
                symbols = self._deferred_symbols(page)
            elif page == types:
                symbols = self._unexported_symbols()
            else:
                items = self._pages[page]
                symbols = [it if isinstance(it, Symbol) else self._symbol(it, self._names[it]) for it in items]
            names = {symbol.name for symbol in symbols}
            for symbol in symbols:  # a class's static member and its namespace's export may be one thing
                symbol.members = [member for member in symbol.members if member.name not in names]
            if symbols:
                symbols[0].consulted = list(self._program.consulted)
                yield page, symbols

    def _text(self, page: list[Origin | Symbol]) -> str:
        return "\n".join(dict.fromkeys(each.scope.source for each in page if isinstance(each, Origin)))

    def _name_exports(self, prefix: str, scope: Scope, names: _Names, depth: int) -> list[Origin | Symbol]:
        """Add the names of what `scope` exports. Returns what had no name yet."""
        found: list[Origin | Symbol] = []
        origins: dict[str, Origin] = {}
        for name, provider in list(self._program.providers(scope).items()):
            specifier, theirs = provider.exports[name]
            if theirs == REQUIRED and name != REQUIRED and not depth and provider.tree.is_typed and specifier[0] == ".":
                if (provider, specifier) not in self._deferred.values():
                    self._deferred[f"{prefix}.{name}"] = provider, specifier
            elif origin := self._program.follow(provider, specifier, theirs):
                origins[name] = origin
            elif (clause := _unresolved(provider, name)) and name != REQUIRED:
                found.append(Symbol(f"{prefix}.{name}", clause))
        # Modules come last: `z.object` is then another name of `object`, and not the other way round.
        order = sorted(origins, key=lambda name: (origins[name].name == WHOLE, name == "default", name != REQUIRED))
        for name in order:
            origin = origins[name]
            if name not in ("default", REQUIRED):
                found += self._name(f"{prefix}.{name}", origin, names, depth)
            elif origin.name != WHOLE:
                if not depth and origin not in names and origin.name not in origins:
                    self._defaults.add(origin)
                own = origin.name if origin.name != "default" else re.split("[./]", prefix)[-1]
                found += [] if origin in names else [origin]
                known = names.setdefault(origin, [f"{prefix}.{own}"])
                if origin in self._names and names is self._names and prefix not in known:
                    known.append(prefix)
                if name == "default" and origin.inside and depth < _MAX_NAMESPACE_NESTING:
                    found += self._name_exports(prefix, origin.inside, names, depth + 1)
        return found

    def _name(self, name: str, origin: Origin, names: _Names, depth: int) -> list[Origin | Symbol]:
        if origin in names:
            if name not in names[origin] and (names is self._names or origin not in self._names):
                names[origin].append(name)
            return []
        names[origin] = [name]
        found: list[Origin | Symbol] = [origin] if origin.declarations else []
        if depth < _MAX_NAMESPACE_NESTING and (inside := origin.inside):
            found += self._name_exports(name, inside, names, depth + 1)
        return found

    def _owners_of_types(self) -> dict[Origin, list[str]]:
        """The constants of each type: users write `axios.get` and `chromium.launch` for the members of theirs."""
        owners: defaultdict[Origin, list[str]] = defaultdict(list)
        for origin, names in self._names.items():
            if (declared := declared_type(self._program, origin)) and declared != origin:
                inherited = (base for base in ancestors(self._program, declared) if self._shared(base))
                for each in (declared, *inherited):
                    owners[each] += names if len(owners[each]) < _MAX_OWNERS else ()
        return owners

    def _shared(self, base: Origin) -> str | None:
        """The entry of a base class whose members are not repeated under its subclasses."""
        if 0 < self._heirs[base] <= MAX_HEIRS:
            return None
        return self._names[base][0] if base in self._names else self._unexported_bases.get(base)

    def _symbol(self, origin: Origin, names: list[str]) -> Symbol:
        symbol = entry(self._program, names[0], origin, self._shared)
        symbol.aliases = names[1:]
        if origin in self._defaults:
            symbol.signature = f"// the default export\n{symbol.signature}"
        for member in symbol.members:
            own = member.name.removeprefix(symbol.name)
            member.aliases += (owner + own for owner in self._owners.get(origin, ()))
        for each in (symbol, *symbol.members) if self._javascript_docs else ():
            each.doc = each.doc or self._javascript_docs.get(each.name.rpartition(".")[2], "")
        return annotated(symbol)

    def _deferred_symbols(self, name: str) -> list[Symbol]:
        scope, specifier = self._deferred[name]
        if not (origin := self._program.follow(scope, specifier, REQUIRED)):
            return []
        names = ChainMap({}, self._names)
        found = self._name(name, origin, names, 0)
        symbols = [each if isinstance(each, Symbol) else self._symbol(each, names[each]) for each in found]
        if origin not in self._names:
            self._program.forget(origin.scope)
        return symbols

    def _unexported_name(self, origin: Origin) -> str:
        name = f"{self._package}.{origin.name}"
        if name in self._taken:
            home = origin.scope.tree.package.name if origin.scope.tree.source else self._package
            name = f"{home}/{posixpath.normpath(origin.scope.file).partition('.')[0]}.{origin.name}"
        self._taken.add(name)
        return name

    def _unexported_symbols(self) -> list[Symbol]:
        """The types that signatures name and the package does not export, such as a function's options."""
        listed = dict(self._unexported_bases)
        level = [*self._names, *listed]
        for depth in range(_MAX_MENTION_DEPTH):
            known = len(listed)
            for origin in level:
                for each in self._mentioned(origin) if not (depth and origin.scope.tree.source) else ():
                    is_copied = each in self._heirs and each not in self._owners
                    if each.declarations and not (each in self._names or each in listed or is_copied):
                        listed[each] = self._unexported_name(each)
            level = list(listed)[known:]
        symbols = [self._symbol(origin, [name]) for origin, name in listed.items()]
        for symbol in symbols:
            symbol.signature = f"// not exported\n{symbol.signature}"
        return symbols

    def _mentioned(self, origin: Origin) -> Iterator[Origin]:
        for kind, statement, scope in origin.declarations:
            text = (
                statement.head if kind == "namespace" or (scope.has_bodies and kind == "function") else statement.text
            )
            for name in dict.fromkeys(_MENTION.findall(text)) if scope.tree.is_typed else ():
                found = self._program.follow(scope, "", name) if name else None
                # In a file of source, a constant or a function may be named by a body, which is no part of the API.
                if found and not any(
                    it.scope.has_bodies and it.kind in ("const", "function") for it in found.declarations
                ):
                    yield found

    @cached_property
    def _javascript_docs(self) -> dict[str, str]:
        """For types that have next to no docs, the JSDoc of the JavaScript, by each name that it has only once."""
        comments = [
            any("/**" in it.statement.comment + it.statement.text for it in each.declarations) for each in self._names
        ]
        tree = list(trees_of(self._tree.package))[-1]
        if not self._tree.is_typed or sum(comments) > _THIN_SHARE * len(comments) or not (main := tree.entry(".")):
            return {}
        docs: defaultdict[str, set[str]] = defaultdict(set)
        for _, symbols in _Api(tree, {".": main}, lambda *_: None).pages(lambda *_: None, ""):
            for each in (it for symbol in symbols for it in (symbol, *symbol.members) if it.doc):
                docs[each.name.rpartition(".")[2]].add(each.doc)
        return {name: found.pop() for name, found in docs.items() if len(found) == 1}


def _unresolved(scope: Scope, name: str) -> str:
    """The statement that exports `name` from a package that is not installed or has no types, if one does."""
    specifier, theirs = scope.exports[name]
    if not specifier:
        specifier, theirs = scope.imports.get(theirs, ("", ""))
    if specifier[:1] in ("", "."):
        return ""
    return f'export {"*" if theirs in (WHOLE, REQUIRED) else f"{{ {theirs} }}"} from "{specifier}"'


def _import_name(package: str) -> str:
    """`@types/scope__name` describes `@scope/name`."""
    name = package.removeprefix("@types/")
    return f"@{name.replace('__', '/')}" if name != package and "__" in name else name
