"""Where a Python name is defined, and the names that a definition is imported by. Modules are parsed on demand."""

import math
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from webseek.corpora.packages.base import Package, text_of
from webseek.corpora.packages.python.modules import Definition, Module

Place = tuple[str, str]  # a module and a name in it; "" names the module itself
Sources = Callable[[Package], Mapping[str, Path]]  # a package's Python files, by their path under site-packages
Dependency = Callable[[Package, str], Package | None]

_MAX_HOPS = 20
_DEFINED = re.compile(r"\n(?:(?:class|def|async def) (\w+)|(\w+) ?[:=])")
_LISTED = re.compile(r"__all__[^=\n]{0,40}= *[\[(]([^\])]{0,20000})")
_REEXPORT = re.compile(r"import (\w+) as \1\b")


class Modules:
    """The modules of a package and, as its imports reach them, of its dependencies."""

    def __init__(self, package: Package, sources: Sources, dependency: Dependency) -> None:
        self.package, self._sources, self._dependency = package, sources, dependency
        self.unparsed: list[str] = []  # paths, until the caller takes them
        self._files: dict[str, tuple[Package, dict[str, Path]]] = {}
        self._register(package)
        self.texts = {  # of the package's own modules
            name: "".join(f"\n{text_of(file)}" for file in files.values()) for name, (_, files) in self._files.items()
        }
        self.consulted: dict[str, None] = {}  # the dependencies that were read, in that order
        self._sought: set[str] = set()
        self.get = cache(self._parse)

    def _register(self, package: Package) -> None:
        for path, file in sorted(self._sources(package).items(), key=lambda item: not item[0].endswith(".pyi")):
            name = path.rpartition(".")[0].replace("-stubs/", "/").removesuffix("/__init__").replace("/", ".")
            owner, files = self._files.setdefault(name, (package, {}))
            if owner is package:
                files[path] = file

    def is_package(self, name: str) -> bool:
        return any("/__init__." in path for path in self._files[name][1])

    def owner(self, name: str) -> Package | None:
        """The package that has this module. That may be a dependency, but the standard library is not followed."""
        if name not in self._files and (top := name.partition(".")[0]) not in sys.stdlib_module_names:
            is_namespace = top not in self._files
            for sought in dict.fromkeys([top, ".".join(name.split(".")[:2]), name]) if is_namespace else ():
                if name not in self._files and sought not in self._sought and len(self._sought) < 200:
                    self._sought.add(sought)
                    if (found := self._dependency(self.package, sought)) and found.name != self.package.name:
                        self._register(found)
                    elif not found:
                        break
        return self._files[name][0] if name in self._files else None

    def _parse(self, name: str) -> Module | None:
        if not (owner := self.owner(name)):
            return None
        is_own = name in self.texts
        module = Module(name, self.is_package(name), "" if is_own else str(owner), not owner.is_checkout)
        self.consulted |= {} if is_own else {module.source: None}
        files = self._files[name][1]
        for path, file in files.items():
            try:
                module.add(self.texts[name] if is_own and len(files) == 1 else text_of(file), path.endswith(".pyi"))
            except (SyntaxError, ValueError, RecursionError, MemoryError):
                self.unparsed += [path] if is_own else []
        return module

    def starred(self, name: str) -> list[str]:
        """What `from name import *` gives, as far as that is meant to be public."""
        reached, names = [name], []
        for module in filter(None, map(self.get, reached)):  # it grows
            names += [*(module.listed or ()), *module.definitions, *module.imports]
            reached += (star for star in module.stars if star not in reached)
        return [each for each in dict.fromkeys(names) if self.provides(name, each)]

    def provides(self, source: str, name: str, seen: set[str] | None = None, hops: int = 0) -> bool:
        """Whether `from source import *` gives `name`. A module whose text rules that out is not parsed."""
        seen = set() if seen is None else seen
        text = self.texts.get(source)
        if source in seen or (text is not None and name not in text and "import *" not in text):
            return False
        seen.add(source)
        if not ((module := self.get(source)) and is_exported(module, name)):
            return False
        if name in module.definitions or name in module.imports or name in (module.listed or ()):
            return True
        return any(self.provides(star, name, seen, hops + 1) for star in module.stars if hops < _MAX_HOPS)

    def resolve(self, place: Place, hops: int = 0) -> Place:
        """The place that defines what is found at `place`, or the last one that can be reached."""
        module, name = self.get(place[0]) if place[1] else None, place[1]
        if module and hops < _MAX_HOPS:
            if name in module.definitions:
                return place
            if module.imports.get(name, place) != place:
                return self.resolve(module.imports[name], hops + 1)
            for star in module.stars if f"{place[0]}.{name}" not in self._files else ():
                if self.provides(star, name):
                    return self.resolve((star, name), hops + 1)
        return (f"{place[0]}.{name}", "") if name and f"{place[0]}.{name}" in self._files else place

    def lookup(self, module: Module, expression: str, hops: int = 0) -> list[Definition]:
        """The definitions of a dotted name, as `module` would understand it. `Name = Other` is followed."""
        first, *rest = expression.split(".")
        if hops > _MAX_HOPS or not all(part.isidentifier() for part in (first, *rest)):
            return []
        place = self.resolve((module.name, first))
        while rest and not place[1]:
            place = self.resolve((place[0], rest.pop(0)))
        found = self.definitions(place)
        for step in rest:
            found = [member for each in found for member in each.members.get(step, ())]
        if found and found[0].kind == "value":
            return self.lookup(found[0].module, found[0].value.partition("[")[0], hops + 1) or found
        return found

    def base_class(self, heir: Definition, base: str) -> list[Definition]:
        """The definitions of the class that `heir` names as a base. There are none if it cannot be read."""
        name, module = base.partition("[")[0], heir.module
        if name == heir.name and name in module.imports:  # `class Model(Model)`
            found = self.definitions(self.resolve(module.imports[name]))
        else:
            found = self.lookup(module, name)
        return [each for each in found if each.kind == "class" and each is not heir]

    def definitions(self, place: Place) -> list[Definition]:
        """Where only a stub defines the name, the definitions that the source imports follow, for their docs."""
        if not (place[1] and (module := self.get(place[0]))):
            return []
        found = module.definitions.get(place[1], [])
        if found and "stub" in found[-1].labels and place[1] in module.imports:
            there, name = self.resolve(module.imports[place[1]])
            if name and there != place[0] and (source := self.get(there)):
                return [*found, *source.definitions.get(name, ())]
        return found


def is_exported(module: Module, name: str) -> bool:
    """By `__all__`, or else by what the module defines, re-exports, or as a package takes from its own modules."""
    if module.listed and (name in module.listed or module.is_list_complete):
        return name in module.listed
    if name.startswith("_"):
        return False
    if name in module.definitions or name in module.reexported or name not in module.imports:
        return True
    top = module.imports[name][0].partition(".")[0]
    is_own = top.lstrip("_") == module.name.partition(".")[0]
    # A module of nothing but imports exists to re-export them.
    is_facade = top not in sys.stdlib_module_names and all(each.startswith("_") for each in module.definitions)
    return (is_own and module.is_package) or is_facade


def is_public(module: str) -> bool:
    return not any(part.startswith("_") for part in module.split("."))


class PublicNames:
    """The names that users import each definition by.

    Only the modules that re-export are parsed for this, so that any other can be documented without the rest.
    A search of the text tells which modules those are.
    """

    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._has_public_modules = any(map(is_public, modules.texts))
        self._importers: defaultdict[Place, list[Place]] = defaultdict(list)
        self._star_importers: defaultdict[str, list[str]] = defaultdict(list)
        self._defined = cache(self._defined_in)
        self.facades: set[str] = set()
        pending = [name for name in modules.texts if modules.is_package(name) or self._reexports(name)]
        while pending:
            if (name := pending.pop()) not in self.facades and (module := modules.get(name)):
                self.facades.add(name)
                pending += self._link(module)

    def _defined_in(self, module: str) -> set[str]:
        return {first or second for first, second in _DEFINED.findall(self._modules.texts[module])}

    def _reexports(self, module: str) -> bool:
        text = self._modules.texts[module]
        listed = (name for names in _LISTED.findall(text) for name in re.findall(r"['\"](\w+)['\"]", names))
        return bool(_REEXPORT.search(text)) or any(name not in self._defined(module) for name in listed)

    def _link(self, module: Module) -> Iterator[str]:
        """Record what `module` imports, and yield the modules that only pass those names on."""
        texts = self._modules.texts
        for name in module.listed or () if module.is_package and not module.stars else ():
            # Named in `__all__` but bound nowhere: a `__getattr__` imports it lazily.
            if not (name in module.definitions or name in module.imports or f"{module.name}.{name}" in texts):
                inside = (each for each in texts if each.startswith(f"{module.name}.") and name in self._defined(each))
                if home := min(inside, key=_by_length, default=None):
                    module.imports[name] = home, name
        for name, (source, theirs) in module.imports.items():
            if theirs and source in texts and name not in module.definitions:
                self._importers[source, theirs].append((module.name, name))
                if is_exported(module, name) and theirs not in self._defined(source):
                    yield source
        for star in module.stars:
            self._star_importers[star].append(module.name)
            if star in texts and " import *" in texts[star]:
                yield star

    def defines(self, module: str, name: str) -> bool:
        """Whether one of the package's modules defines `name`, to judge by its text."""
        return module in self._modules.texts and name in self._defined(module)

    def is_passed_on(self, module: Module, name: str) -> bool:
        """Whether `module` takes `name` from another of the package's modules, whose names then include this one."""
        source, theirs = module.imports.get(name, ("", name))
        if module.name not in self.facades or source == module.name:
            return False
        if not source:
            return any(star in self._modules.texts and self._modules.provides(star, name) for star in module.stars)
        there = self._modules.get(source) if source in self._modules.texts else None
        return there is not None and (
            theirs in there.definitions or theirs in there.imports or self._modules.provides(source, theirs)
        )

    def is_reexported(self, module: str, name: str) -> bool:
        return (
            self._modules.is_package(module)
            or any(self._modules.is_package(importer) for importer, _ in self._importers.get((module, name), ()))
            if module in self._modules.texts
            else False
        )

    def depth(self, module: str) -> float:
        """How deep in the package the shallowest public name of one of this module's definitions lies."""
        return self._depths.get(module) or (module.count(".") + 1 if is_public(module) else math.inf)

    @cached_property
    def _depths(self) -> dict[str, float]:
        depths: dict[str, float] = {}
        for place, importers in self._importers.items():
            for name in self.of(importers[0])[:1]:
                depths[place[0]] = min(name.count("."), depths.get(place[0], math.inf))
        return depths

    def of(self, place: Place) -> list[str]:
        """The public names of what is found at `place` in the package, the shortest first."""
        places, names = [place], []
        for here, name in places:  # it grows
            if not (module := self._modules.get(here)):
                continue
            onward = list(self._importers.get((here, name), ()))
            if is_exported(module, name):
                names += [f"{here}.{name}"] if is_public(here) or not self._has_public_modules else []
                for importer in filter(None, map(self._modules.get, self._star_importers.get(here, ()))):
                    if name not in importer.definitions and importer.imports.get(name, (here,))[0] == here:
                        onward.append((importer.name, name))
            places += (each for each in dict.fromkeys(onward) if each not in places)
        return sorted(names, key=lambda name: (name.count("."), not name.endswith(f".{place[1]}"), len(name), name))


def _by_length(name: str) -> tuple[int, str]:
    return name.count("."), name
