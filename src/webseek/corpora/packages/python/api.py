"""A Python package's public symbols, under the names that users import.

griffe parses each file that it is handed. Its loader is not used, since that reads `.pth` files, follows links and
runs git in the package's folder.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path

import griffe
from griffe import Alias, Attribute, Class, Function, Module, Object, ParameterKind

from webseek.corpora.packages.base import text_of
from webseek.corpora.packages.symbols import Symbol
from webseek.retrieval.index.corpus import Progress

_LINE_CHARS = 110
_VALUE_CHARS = 300
_STARS = {ParameterKind.var_positional: "*", ParameterKind.var_keyword: "**"}
_SHOWN_DECORATORS = ("classmethod", "staticmethod", "deprecated", "contextmanager", "dataclass", "abstractmethod")

_Definitions = Sequence[Object]  # of one thing: in its stub if it has one, then in its source


def public_api(files: Mapping[str, Path], progress: Progress) -> Iterator[tuple[str, list[Symbol] | None]]:
    """`files` are by their path under site-packages. A symbol stands under its shortest public name."""
    tree = _Tree(files, progress)
    yield from ((path, None) for path in tree.unparsed)
    public = [name for name in tree.modules if not any(part.startswith("_") for part in name.split("."))]
    places: defaultdict[str, list[str]] = defaultdict(list)  # the public names of each definition
    for module in sorted(public or tree.modules, key=lambda name: (name.count("."), name)):
        for name in tree.exports(module):
            if (origin := tree.origin(module, name)) not in tree.modules or tree.definitions(origin):
                places[origin].append(f"{module}.{name}")
    symbols: defaultdict[str, list[Symbol]] = defaultdict(list)
    for module in public:
        if doc := _doc(tree.modules[module]):
            symbols[module].append(Symbol(module, "", doc))
    for origin, (name, *aliases) in places.items():
        if definitions := tree.definitions(origin):
            symbol = _symbol(name, definitions, tree, places)
        else:
            source, _, own = origin.rpartition(".")
            symbol = Symbol(name, f"from {source} import {own}" if source else f"import {own}")
        symbol.aliases = aliases
        symbols[name.rpartition(".")[0]].append(symbol)
    yield from symbols.items()


class _Tree:
    def __init__(self, files: Mapping[str, Path], progress: Progress) -> None:
        self.modules: dict[str, list[Module]] = {}
        self.unparsed: list[str] = []
        self.exports = cache(self._exports)
        self._entered: set[str] = set()
        for done, path in enumerate(sorted(files, key=lambda path: not path.endswith(".pyi"))):
            progress(done, len(files))
            *folders, name = path.rpartition(".")[0].replace("-stubs/", "/").removesuffix("/__init__").split("/")
            parent = None
            for folder in folders:  # relative imports are resolved through the parents' names
                parent = Module(folder, filepath=Path("__init__.py"), parent=parent)
            try:
                with warnings.catch_warnings(action="ignore"):
                    source = text_of(files[path])
                    module = griffe.visit(name, Path(path), source, parent=parent, extensions=griffe.Extensions())
            except Exception:  # newer syntax, not Python, or out of memory
                self.unparsed.append(path)
            else:
                self.modules.setdefault(module.path, []).append(module)

    def origin(self, module: str, name: str, hops: int = 0) -> str:
        """The dotted path at which what `module` calls `name` is defined."""
        if hops < 20:
            for member in (each.members[name] for each in self.modules.get(module, ()) if name in each.members):
                if not isinstance(member, Alias):
                    return f"{module}.{name}"
                source, _, theirs = member.target_path.rpartition(".")
                return self.origin(source, theirs, hops + 1) if source in self.modules else member.target_path
            for source in self._starred(module):
                if name in self.exports(source):
                    return self.origin(source, name, hops + 1)
        return f"{module}.{name}"

    def definitions(self, origin: str) -> _Definitions:
        module, _, name = origin.rpartition(".")
        return _named(self.modules.get(module, ()), name)

    def _starred(self, module: str) -> list[str]:
        members = (member for each in self.modules.get(module, ()) for member in each.members.values())
        return [member.target_path for member in members if isinstance(member, Alias) and member.name.endswith("/*")]

    def _exports(self, module: str) -> dict[str, None]:
        """`__all__`, or else what the module defines and, in a package, what it takes from its own modules."""
        if module in self._entered or module not in self.modules:
            return {}
        self._entered.add(module)
        names: list[str] = []
        if listed := next((each.exports for each in self.modules[module] if each.exports), None):
            for item in listed:
                names += [item] if isinstance(item, str) else self.exports(item.canonical_path.rpartition(".")[0])
            return dict.fromkeys(name for name in names if name.isidentifier())
        top = module.partition(".")[0]
        for each in self.modules[module]:
            for name, member in each.members.items():
                is_own = isinstance(member, Alias) and member.target_path.partition(".")[0].lstrip("_") == top
                if not isinstance(member, Alias) or (is_own and each.is_init_module):
                    names.append(name)
            names += each.overloads or ()
        names += (name for source in self._starred(module) for name in self.exports(source))
        return dict.fromkeys(name for name in names if name.isidentifier() and not name.startswith("_"))


def _named(scopes: Sequence[Object], name: str) -> _Definitions:
    """A stub may have only the overloads of a function, which griffe keeps apart from the members."""
    found: list[Object] = []
    for scope in scopes:
        if isinstance(member := scope.members.get(name), Object):
            found.append(member)
        elif overloads := getattr(scope, "overloads", {}).get(name):
            overloads[0].overloads = overloads
            found.append(overloads[0])
    return found


def _symbol(name: str, definitions: _Definitions, tree: _Tree, public: Mapping[str, object]) -> Symbol:
    first, own = definitions[0], name.rpartition(".")[2]
    if isinstance(first, Function):
        signatures = _signatures(own, definitions)
        doc = _doc([*definitions, *(first.overloads or ())])
        return Symbol(name, "\n".join(signatures), doc, deprecated=all(map(_is_deprecated, first.overloads or [first])))
    if not isinstance(first, Class):
        return Symbol(name, _attribute(own, first), _doc(definitions))
    lineage = _lineage(definitions, tree, public)
    bases = ", ".join(map(str, first.bases))
    lines = [*_decorators(first), f"class {own}({bases})" if bases else f"class {own}"]
    constructor = _named(lineage, "__init__")
    lines += _signatures(own, constructor, constructs=True)
    members = []
    for member in dict.fromkeys(each for scope in lineage for each in (*scope.members, *scope.overloads)):
        found = _named(lineage, member)
        if found and (not member.startswith("_") or member == "__call__") and not _is_mere_state(found):
            members.append(_symbol(f"{name}.{member}", found, tree, public))
    doc = "\n\n".join(dict.fromkeys(filter(None, [_doc(definitions), _doc(constructor)])))
    return Symbol(name, "\n".join(lines), doc, members, deprecated=_is_deprecated(first))


def _lineage(definitions: _Definitions, tree: _Tree, public: Mapping[str, object]) -> list[Class]:
    """A class, and those of its bases that have no entry of their own."""
    lineage = [each for each in definitions if isinstance(each, Class)]
    for each in lineage:
        for base in each.bases:
            first, *rest = str(base).partition("[")[0].split(".")
            origin = tree.origin(each.module.path, first)
            for step in rest:
                origin = tree.origin(origin, step)
            if origin not in public:
                lineage += (it for it in tree.definitions(origin) if isinstance(it, Class) and it not in lineage)
    return lineage


def _is_mere_state(definitions: _Definitions) -> bool:
    """Set in `__init__`, and neither declared nor documented."""
    return all(
        each.labels == {"instance-attribute"}
        and isinstance(each, Attribute)
        and not (each.docstring or each.annotation)
        for each in definitions
    )


def _doc(definitions: _Definitions) -> str:
    return next((each.docstring.value for each in definitions if each.docstring), "")


def _is_deprecated(definition: Function | Class) -> bool:
    return any(str(each.value).partition("(")[0].endswith("deprecated") for each in definition.decorators)


def _decorators(definition: Function | Class) -> list[str]:
    written = (f"@{each.value}" for each in definition.decorators)
    return [line for line in written if line.partition("(")[0].endswith(_SHOWN_DECORATORS)]


def _signatures(name: str, definitions: _Definitions, constructs: bool = False) -> list[str]:
    """One for each overload. Where a stub has `...` for a default, the source has its value."""
    functions = [each for each in definitions if isinstance(each, Function)]
    defaults = {it.name: str(it.default) for each in functions[:2] for it in each.parameters if it.default is not None}
    forms = (functions[0].overloads or functions[:1]) if functions else []
    return [_function(name, each, defaults, constructs) for each in forms]


def _function(name: str, function: Function, defaults: Mapping[str, str], constructs: bool) -> str:
    parts: list[str] = []
    kind = None
    for parameter in list(function.parameters)[constructs:]:
        if kind is ParameterKind.positional_only and parameter.kind is not kind:
            parts.append("/")
        if parameter.kind is ParameterKind.keyword_only and kind not in (parameter.kind, ParameterKind.var_positional):
            parts.append("*")
        kind = parameter.kind or ParameterKind.positional_or_keyword
        part = _STARS.get(kind, "") + parameter.name
        if parameter.annotation is not None:
            part += f": {parameter.annotation}"
        if parameter.default is not None and kind not in _STARS:
            default = defaults.get(parameter.name, "...") if str(parameter.default) == "..." else parameter.default
            part += f"={default}" if parameter.annotation is None else f" = {default}"
        parts.append(part)
    if kind is ParameterKind.positional_only:
        parts.append("/")
    inside = ", ".join(parts)
    if len(inside) > _LINE_CHARS:
        inside = "".join(f"\n    {part}," for part in parts) + "\n"
    if constructs:
        return f"{name}({inside})"
    keyword = "async def" if "async" in function.labels else "def"
    result = "" if function.returns is None else f" -> {function.returns}"
    return "\n".join([*_decorators(function), f"{keyword} {name}({inside}){result}"])


def _attribute(name: str, attribute: Object) -> str:
    annotation, value = getattr(attribute, "annotation", None), getattr(attribute, "value", None)
    line = name if annotation is None else f"{name}: {annotation}"
    if "property" in attribute.labels:
        return f"{line}  # property"
    return line if value is None else f"{line} = {_shortened(str(value))}"


def _shortened(value: str) -> str:
    """`value`, cut only at a space, since a part of a key would escape masking."""
    return value if len(value) <= _VALUE_CHARS else value[:_VALUE_CHARS].rpartition(" ")[0] + "…"
