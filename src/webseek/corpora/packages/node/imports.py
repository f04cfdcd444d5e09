"""Where a TypeScript name is declared, through imports and into dependencies. Files are parsed on demand."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from webseek.corpora.packages.base import Package, text_of
from webseek.corpora.packages.node.resolution import Tree, trees_of
from webseek.corpora.packages.node.scopes import REQUIRED, WHOLE, Declaration, Scope

Dependency = Callable[[Package, str], Package | None]

_MAX_HOPS = 24
_MAX_STAR_DEPTH = 50
_SPECIFIER = re.compile(r"((?:@[^/]+/)?[^/]+)(.*)")


class Origin(NamedTuple):
    """Where something is declared, and its name there: `WHOLE` for a module."""

    scope: Scope
    name: str

    @property
    def declarations(self) -> list[Declaration]:
        return self.scope.declared.get(self.name, [])

    @property
    def inside(self) -> Scope | None:
        """The module or namespace that it is."""
        return self.scope if self.name == WHOLE else self.scope.namespace(self.name)


class Program:
    """The files that a package's entry points lead to."""

    def __init__(self, dependency: Dependency) -> None:
        self._dependency = cache(dependency)
        self._scopes: dict[Path, Scope] = {}
        self._providers: dict[Scope, dict[str, Scope]] = {}
        self._ambient: dict[str, Scope] = {}
        self._file = cache(self._file_of)
        self._trees = cache(lambda package: list(trees_of(package, is_dependency=True)))
        self.consulted: dict[str, None] = {}  # the dependencies that were read, in that order
        self._loaded: set[Scope] = set()

    def scope(self, tree: Tree, file: str) -> Scope:
        if (path := tree.root / file) not in self._scopes:
            self._scopes[path] = Scope(text_of(path), tree, file)
            self.consulted |= {str(tree.package): None} if tree.source else {}
        return self._scopes[path]

    def forget(self, scope: Scope) -> None:
        """Free a file's memory."""
        self._scopes.pop(scope.tree.root / scope.file, None)
        self._providers = {each: names for each, names in self._providers.items() if each.file != scope.file}

    def ambient_modules(self, entry: Scope) -> Iterator[tuple[str, Scope]]:
        """What an entry point declares besides its exports, by module: "" for globals. Augmentations are merged."""
        pending = [] if entry in self._loaded else [entry]
        self._loaded.add(entry)
        for scope in pending:  # it grows
            for each in (self.module(scope, f"./{path}") for path in scope.references):
                if each and each not in self._loaded:
                    self._loaded.add(each)
                    pending.append(each)
                    yield "", each
            for name, block in scope.ambient:
                pending.append(block)
                target = self.module(scope, name) if name.startswith(".") else self._ambient.get(name)
                if target:
                    assigned = self.exported(target, REQUIRED)
                    ((assigned and assigned.inside) or target).merge(block)
                    self._providers.clear()
                elif not name.startswith("."):
                    self._ambient |= {name: block} if name else {}
                    yield name, block

    def file(self, scope: Scope, specifier: str) -> tuple[Tree, str] | None:
        return self._file(scope.tree, posixpath.dirname(scope.file), specifier)

    def _file_of(self, tree: Tree, folder: str, specifier: str) -> tuple[Tree, str] | None:
        if specifier.startswith("."):
            return (tree, file) if (file := tree.file(posixpath.join(folder, specifier))) else None
        if not (parts := _SPECIFIER.fullmatch(specifier)):
            return None
        if parts[1] == tree.package.name:
            trees = [tree]
        else:
            package = self._dependency(tree.package, parts[1])
            # Node's own modules are a package of their own, as Python's standard library is.
            trees = self._trees(package) if package and package.name != "@types/node" else []
        usable = (each for each in trees if each.is_typed or not tree.is_typed)
        return next(((each, file) for each in usable if (file := each.entry(f".{parts[2]}"))), None)

    def module(self, scope: Scope, specifier: str) -> Scope | None:
        if specifier in self._ambient:
            return self._ambient[specifier]
        return self.scope(*found) if (found := self.file(scope, specifier)) else None

    def providers(self, scope: Scope, depth: int = 0) -> dict[str, Scope]:
        """Each name that `scope` exports, with the scope whose own statement exports it."""
        if scope not in self._providers:
            table = self._providers[scope] = dict.fromkeys(scope.exports, scope)  # in place, for circular exports
            others = [self.module(scope, star) for star in dict.fromkeys(scope.stars)]
            if REQUIRED in scope.exports and (assigned := self.follow(scope, *scope.exports[REQUIRED])):
                others.append(assigned.inside)  # with `export = React`, its members are the module's
            for other in filter(None, dict.fromkeys(others)) if depth < _MAX_STAR_DEPTH else ():
                for name, provider in list(self.providers(other, depth + 1).items()):
                    if name not in ("default", REQUIRED):
                        table.setdefault(name, provider)
        return self._providers[scope]

    def exported(self, scope: Scope, name: str, hops: int = 0) -> Origin | None:
        provider = scope if name in scope.exports else self.providers(scope).get(name)
        return self.follow(provider, *provider.exports[name], hops + 1) if provider else None

    def follow(self, scope: Scope, specifier: str, name: str, hops: int = 0) -> Origin | None:
        """The origin of `name` in the module `specifier`, or without one, of a dotted name in `scope`."""
        if hops > _MAX_HOPS:
            return None
        if not specifier:
            first, *rest = name.split(".")
            origin = self._local(scope, first, hops)
            for step in rest:
                origin = self.exported(inside, step, hops) if origin and (inside := origin.inside) else None
            return origin
        if not (module := self.module(scope, specifier)):
            return None
        if name in (REQUIRED, "default") and name not in module.exports:
            name = REQUIRED if REQUIRED in module.exports else WHOLE
        return Origin(module, WHOLE) if name == WHOLE else self.exported(module, name, hops)

    def _local(self, scope: Scope, name: str, hops: int) -> Origin | None:
        if scope.merged_into and name in scope.merged_into.declared:
            return Origin(scope.merged_into, name)
        if name in scope.declared:
            return Origin(scope, name)
        if name in scope.imports and scope.imports[name] != ("", name):
            return self.follow(scope, *scope.imports[name], hops + 1)
        return self._local(scope.parent, name, hops) if scope.parent else None
