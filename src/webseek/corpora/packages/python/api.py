"""A Python package's public symbols, under the names that users import."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from webseek.corpora.packages.base import Package
from webseek.corpora.packages.priority import matching_first
from webseek.corpora.packages.python import signatures
from webseek.corpora.packages.python.imports import Dependency, Modules, PublicNames, Sources, is_exported, is_public
from webseek.corpora.packages.python.modules import Definition, Module
from webseek.corpora.packages.symbols import (
    MAX_HEIRS,
    Parameter,
    Symbol,
    alias_by_receiver,
    annotated,
    members_line,
)
from webseek.retrieval.index.corpus import Progress

_CLASS = re.compile(r"class (\w+)(?:\[[^\]\n]*\])?\(([^()]{1,500})")
_PROPERTY = re.compile(r"property\n    def ([a-z]\w*)\(self\) -> \"?([A-Z]\w*)\"?:")
_MAX_PATHS = 8  # a class that more properties return is not known by any of them
_MAX_PATH_STEPS = 4
_CONSTANT_CHARS = 80  # of a constant's value beside the signature that names it
_MAX_CLASS_NESTING = 3
_SHOWN_SPECIAL = ("__call__",)

_Definitions = Sequence[Definition]  # of one name: in its stub if it has one, then in its source


def public_api(
    package: Package, sources: Sources, dependency: Dependency, progress: Progress, query: str = ""
) -> Iterator[tuple[str, list[Symbol] | None]]:
    """Each module with the symbols that it defines: those that match `query` first, then the most public.

    A symbol stands under its shortest public name, whatever the order. A file that cannot be parsed comes with None.
    """
    api = _Api(Modules(package, sources, dependency))
    yield from api.pages(progress, query)
    if wrapped := api.wrapped():
        for module, symbols in _Api(Modules(wrapped, sources, dependency), api.borrowed).pages(progress, query):
            if symbols:
                for symbol in (each for top in symbols for each in (top, *top.members)):
                    symbol.source = symbol.source or str(wrapped)
                symbols[0].consulted.insert(0, str(wrapped))
                yield module, symbols


class _Api:
    def __init__(self, modules: Modules, known: Sequence[Definition] = ()) -> None:
        self._modules, self._names = modules, PublicNames(modules)
        self._known = {(each.module.name, each.name) for each in known}  # documented by the package that wraps this
        self.borrowed: list[Definition] = []  # what it re-exports from dependencies
        self._own_count = 0
        self._subclasses: defaultdict[str, list[str]] = defaultdict(list)  # by bare names, from the text
        self._properties: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)  # module and name, by their type
        for module, text in modules.texts.items():
            for name, returned in dict.fromkeys(_PROPERTY.findall(text)):
                self._properties[returned].append((module, name))
            for name, bases in _CLASS.findall(text):
                for base in re.findall(r"(\w+)\s*(?:\[[^\]]*\]+\s*)?(?:,|$)", bases):
                    self._subclasses[base].append(name)
        self._is_widely_inherited = cache(self._has_many_heirs)
        self._shared: dict[Definition, _Definitions] = {}  # widely inherited bases that have no public name

    def pages(self, progress: Progress, query: str) -> Iterator[tuple[str, list[Symbol] | None]]:
        modules = self._modules
        order = matching_first(query, {name: modules.texts[name] for name in sorted(modules.texts, key=self._depth)})
        for done, name in enumerate(order):
            progress(done, len(order))
            module = modules.get(name)
            if module and (symbols := list(self._symbols(module))):
                symbols[0].consulted = list(modules.consulted)
                yield name, symbols
            while modules.unparsed:
                yield modules.unparsed.pop(), None
        written: set[Definition] = set()
        while pending := sorted(self._shared.keys() - written, key=_path):
            written.update(pending)
            for base in pending:
                symbol = self._symbol(_path(base), self._shared[base])
                symbol.consulted = list(modules.consulted)
                yield symbol.name, [symbol]

    def wrapped(self) -> Package | None:
        """The dependency that most of the public names come from, if there is one."""
        owners = Counter(self._modules.owner(each.module.name) for each in self.borrowed)
        return next((owner for owner, count in owners.most_common(1) if count > max(self._own_count, 2)), None)

    def _depth(self, module: str) -> tuple[float, int, str]:
        return self._names.depth(module), module.count("."), module

    def _symbols(self, module: Module) -> Iterator[Symbol]:
        if module.doc and is_public(module.name) and module.name.rpartition(".")[2] not in module.definitions:
            own = dict.fromkeys(module.listed or [*module.definitions, *module.imports])
            entry = annotated(Symbol(module.name, "", module.doc, kind="module"))
            if members := [name for name in own if is_exported(module, name)]:
                entry.doc += f"\n\n{members_line(members)}"
            yield entry
        synonyms = defaultdict(list)  # `Client = OpenAI`
        for name, definitions in module.definitions.items():
            synonyms[definitions[0].value].append(name)
        foreign = [star for star in module.stars if star not in self._modules.texts]
        starred = (name for star in foreign for name in self._modules.starred(star))
        for name in dict.fromkeys([*module.definitions, *module.imports, *starred, *(module.listed or ())]):
            names = self._names.of((module.name, name))
            is_unlisted = not names and name in module.definitions and is_public(f"{module.name}.{name}")
            if is_unlisted:
                names = [f"{module.name}.{name}"]
            if names and (module.name, name) not in self._known and (symbol := self._exported(module, name, names[0])):
                symbol.aliases = names[1:]
                others = [each for twin in synonyms[name] for each in self._names.of((module.name, twin))]
                others += self._access_paths(module.definitions[name][0]) if name in module.definitions else ()
                for other in dict.fromkeys(others):
                    for member in symbol.members:
                        member.aliases.append(other + member.name.removeprefix(symbol.name))
                yield annotated(symbol, is_internal=is_unlisted)

    def _access_paths(self, definition: Definition, steps: int = 1) -> Iterator[str]:
        """The chains of properties that lead to a class, such as `OpenAI.chat.completions`."""
        properties = self._properties.get(definition.name, [])
        for there, name in properties if len(properties) <= _MAX_PATHS and steps <= _MAX_PATH_STEPS else ():
            module = self._modules.get(there)
            if not module or definition not in self._modules.lookup(module, definition.name):
                continue
            for owner, *_ in module.definitions.values():
                if owner is not definition and any(
                    it.annotation == definition.name for it in owner.members.get(name, ())
                ):
                    roots = [*self._access_paths(owner, steps + 1)][:_MAX_PATHS] or [owner.name]
                    if any(each.endswith("Client") for each in (owner.name, *owner.bases)):
                        roots.append("client")  # as an SDK's users call theirs
                    yield from (f"{root}.{name}" for root in roots)

    def _exported(self, module: Module, name: str, public: str) -> Symbol | None:
        """The entry for a name in `module`, or None if another module has it."""
        modules, place = self._modules, (module.name, name)
        if name in module.definitions:
            self._own_count += 1
            return self._symbol(public, modules.definitions(place))
        source, theirs = module.imports.get(name, ("", ""))
        if module.name in self._names.facades and self._names.defines(source, theirs):
            return None  # without parsing that module
        origin = modules.resolve(place)
        if not origin[1]:
            return None if origin[0] in modules.texts else Symbol(public, f"import {origin[0]}", kind="module")
        if self._names.is_passed_on(module, name):
            return None
        if not (definitions := modules.definitions(origin)):
            return _import(public, *origin) if origin != place else Symbol(public, f"{name}  # made at run time")
        if definitions[0].module.source:
            self.borrowed.append(definitions[0])
        elif any(each.endswith(f".{name}") for each in self._names.of(origin)):
            return None
        return self._symbol(public, definitions)

    def _symbol(self, name: str, definitions: _Definitions, depth: int = 0) -> Symbol:
        first, own = definitions[0], name.rpartition(".")[2]
        symbol = Symbol(name, "", signatures.doc_of(definitions), kind=first.kind, source=first.module.source)
        symbol.deprecated = all("deprecated" in each.labels for each in signatures.overloads(definitions) or [first])
        if first.kind == "function":
            symbol.signature = "\n".join(self._calls(symbol, definitions))
        elif first.kind == "class":
            lineage = self._lineage(definitions, symbol)
            constructor = self._constructor(definitions)
            lines = [signatures.class_signature(own, first), *self._calls(symbol, constructor, constructs=True)]
            is_own = bool(constructor) and any(constructor[0] in each.members.get("__init__", ()) for each in lineage)
            docs = [symbol.doc, signatures.doc_of(constructor) if is_own else ""]
            symbol.signature, symbol.doc = "\n".join(lines), "\n\n".join(dict.fromkeys(filter(None, docs)))
            self._add_members(symbol, lineage, definitions, depth)
        else:
            self._describe_variable(symbol, definitions, depth)
        return symbol

    def _describe_variable(self, symbol: Symbol, definitions: _Definitions, depth: int) -> None:
        """Add what the variable stands for: a function's signature, a constant's value, or its type's members."""
        first, value = definitions[0], signatures.value_of(definitions)
        symbol.signature = signatures.variable_signature(symbol.name.rpartition(".")[2], definitions)
        target = self._modules.lookup(first.module, value) if not depth or value.isupper() else []
        if target and target[0].kind == "function":
            symbol.kind, symbol.doc = "function", symbol.doc or signatures.doc_of(target)
            symbol.signature = "\n".join([symbol.signature, *self._calls(symbol, target)])
        elif target and target[0].kind == "class" and not self._entry_name(target[0]):
            whole = self._symbol(symbol.name, target, depth + 1)
            symbol.kind, symbol.doc, symbol.signature = "class", symbol.doc or whole.doc, whole.signature
            symbol.members, symbol.parameters, symbol.source = whole.members, whole.parameters, whole.source
        elif constant := self._constant(first.module, value):
            symbol.signature += f"  # {constant}"
        elif not depth and not target and is_public(symbol.name) and not first.name.isupper():
            declared = self._modules.lookup(first.module, first.annotation or value.partition("(")[0])
            is_hidden = declared and declared[0].kind == "class" and not self._entry_name(declared[0])
            if is_hidden and self._names.is_reexported(first.module.name, first.name):
                self._add_members(symbol, self._lineage(declared, symbol), (), depth)

    def _calls(self, symbol: Symbol, definitions: _Definitions, constructs: bool = False) -> list[str]:
        """A signature for each overload, then the value of each constant that is a default. Sets the parameters."""
        lines, constants = [], {}
        parameters: dict[str, Parameter] = {}
        forms = signatures.overloads(definitions)
        for form in forms:
            written = signatures.parameters_of(form, definitions)
            lines.append(signatures.function_signature(symbol.name.rpartition(".")[2], form, written, constructs))
            for each in written[bool(written) and (constructs or written[0].name in ("self", "cls")) :]:
                if value := self._constant(definitions[-1].module, each.default):
                    constants[each.default] = value
                is_required = all(any(it.name == each.name and it.required for it in one.parameters) for one in forms)
                parameters.setdefault(each.name, replace(each, default=value or each.default, required=is_required))
        symbol.parameters = list(parameters.values())
        return [*lines, *(f"# {name} = {value}" for name, value in constants.items())]

    def _constant(self, module: Module, expression: str) -> str:
        """The value of the constant that `expression` names, unless that is long, a sentinel or an enum's member."""
        *owners, name = expression.split(".")
        if not (name.isupper() and name.isidentifier()) or any(owner[:1].isupper() for owner in owners):
            return ""
        value = signatures.value_of(self._modules.lookup(module, expression))
        return value if len(value) <= _CONSTANT_CHARS and not value.endswith("()") else ""

    def _ancestors(self, definitions: _Definitions) -> list[_Definitions]:
        """A class and its bases, each before its own bases, and otherwise from left to right."""
        order: list[_Definitions] = []
        seen: set[Definition] = set()

        def visit(classes: _Definitions) -> None:
            if classes[0] not in seen and len(seen) < 100:
                seen.add(classes[0])
                bases = [self._modules.base_class(each, base) for each in classes for base in each.bases]
                for base in filter(None, reversed(bases)):
                    visit(base)
                order.append(classes)

        visit(definitions)
        return order[::-1]

    def _lineage(self, definitions: _Definitions, symbol: Symbol) -> list[Definition]:
        """A class and the bases whose members are listed under it. The others are named in `symbol.bases`."""
        lineage = list(definitions)
        for base in self._ancestors(definitions)[1:]:
            if not self._is_widely_inherited(base[0].name):
                lineage += base
                continue
            if not (entry := self._entry_name(base[0])):
                self._shared[base[0]] = base
            symbol.bases.append(entry or _path(base[0]))
        return lineage

    def _constructor(self, definitions: _Definitions) -> _Definitions:
        for classes in self._ancestors(definitions):
            for name in ("__init__", "__new__"):
                if found := [member for each in classes for member in each.members.get(name, ())]:
                    return found
            if any("dataclass" in decorator for decorator in classes[0].decorators):
                break  # its fields are its parameters
        return []

    def _add_members(self, symbol: Symbol, lineage: _Definitions, own: _Definitions, depth: int) -> None:
        found: dict[str, list[tuple[Definition, Definition]]] = {}
        for scope in lineage if depth < _MAX_CLASS_NESTING else ():
            for name, members in scope.members.items():
                if not name.startswith("_") or name in _SHOWN_SPECIAL:
                    found.setdefault(name, []).extend((scope, member) for member in members)
        for name, pairs in found.items():
            owner = pairs[0][0]
            definitions = [member for scope, member in pairs if scope.name == owner.name]
            member = self._symbol(f"{symbol.name}.{name}", definitions, depth + 1)
            member.doc = member.doc or next((each.doc for _, each in pairs if each.doc), "")
            if owner not in own:
                member.inherited_from = self._entry_name(owner) or _path(owner)
            symbol.members += [member, *member.members]
            member.members = []
        alias_by_receiver(symbol)

    def _entry_name(self, definition: Definition) -> str:
        """The name under which one of the package's own definitions is documented, if it is."""
        if definition.module.source:
            return ""
        names = self._names.of((definition.module.name, definition.name))
        return names[0] if names else _path(definition) if is_public(_path(definition)) else ""

    def _has_many_heirs(self, name: str) -> bool:
        heirs, count = [name], 0
        for each in heirs:  # it grows
            subclasses = self._subclasses.get(each, ())
            if (count := count + len(subclasses)) > MAX_HEIRS:
                return True
            heirs += (it for it in subclasses if it not in heirs)
        return False


def _path(definition: Definition) -> str:
    return f"{definition.module.name}.{definition.name}"


def _import(name: str, source: str, theirs: str) -> Symbol:
    """The entry for what is defined out of sight: in a compiled module, or in a package that is not installed."""
    return Symbol(name, f"from {source} import {theirs}")
