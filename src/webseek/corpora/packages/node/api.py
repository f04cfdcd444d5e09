"""A package's TypeScript declarations as public symbols, under the names that users import."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from textwrap import dedent

from webseek.corpora.packages.base import is_plain, text_of
from webseek.corpora.packages.node.declarations import Statement, statements
from webseek.corpora.packages.symbols import Symbol
from webseek.retrieval.index.corpus import Progress

_DECLARATION = re.compile(
    r"(?P<export>export\s+(?P<default>default\s+)?)?(?:declare\s+)?(?P<text>(?:(?:abstract|async)\s+|const\s+(?=enum\b))*"
    r"(?P<kind>function|class|interface|enum|namespace|module|type|const|let|var|global)\b[\s*]*"
    r"(?P<name>[\w$.]+|\"[^\"]*\"|'[^']*')?)"
)
_STRING_OR_COMMENT = re.compile(r"""('[^'\n]*+'|"[^"\n]*+")|/\*.*?(?:\*/|\Z)|//[^\n]*+""", re.DOTALL)
_LIST = re.compile(r"(import|export)\b\s*(?:type\s+(?!from\b))?([^'\"]*?)(?:\bfrom\s*['\"]([^'\"]+)['\"][^'\"]*)?")
_ASSIGNED = re.compile(r"export\s*(=|default\s)\s*([\w$]+)")
_REQUIRED = re.compile(r"(export\s+)?import\s+([\w$]+)\s*=\s*require\(['\"]([^'\"]+)['\"]\)")
_REFERENCE = re.compile(r"(?m)^///\s*<reference\s+path=['\"]([^'\"]+)")
_MEMBER = re.compile(
    r"(?:(?:public|static|readonly|abstract|async|get|set|declare|override)\s+)*[\"']?([\w$-]+)[\"']?\s*(?:[?!(<:=]|$)"
)
_HAS_MEMBERS = ("class", "interface")
_MOST_HOPS = 12
_MOST_NESTING = 12  # of namespaces


class _Scope:
    """A file, a namespace or a `declare module`: what it declares, and the names that it imports and exports."""

    def __init__(self, source: str, file: str, parent: "_Scope | None" = None) -> None:
        self.file, self.parent = file, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.declared: defaultdict[str, list[tuple[str, Statement]]] = defaultdict(list)  # by name, with their kind
        self.inner: dict[str, _Scope] = {}  # its namespaces
        self.ambient: list[tuple[str, _Scope]] = []
        self.imports: dict[str, tuple[str, str]] = {}  # local name: module, and the name there ("*" for all of it)
        self.exports: dict[str, tuple[str, str]] = {}  # likewise; the module is "" for a local name
        self.stars: list[str] = []
        self.references = _REFERENCE.findall(source)
        self.take(source)

    def take(self, source: str) -> None:
        own, is_explicit = [], False
        for statement in statements(source) if self.depth <= _MOST_NESTING else ():
            if required := _REQUIRED.match(statement.text):
                self.imports[required[2]] = required[3], "*"
            elif (found := _DECLARATION.match(statement.text)) and (
                found["name"] or found["default"] or found["kind"] == "global"
            ):
                own.append(self._declare(found, statement))
            elif assigned := _ASSIGNED.fullmatch(statement.text):
                self.exports["default"], is_explicit = ("", assigned[2]), True
            elif names := _LIST.fullmatch(_STRING_OR_COMMENT.sub(r"\1", statement.text)):
                self._list(names[1] == "export", names[2], names[3] or "")
                is_explicit |= names[1] == "export" and not names[3]
        if not is_explicit:  # in a file of declarations, all is exported unless a list says what is
            self.exports |= {name: ("", name) for name in own if name and name not in self.exports}

    def _declare(self, found: re.Match[str], statement: Statement) -> str:
        kind, name, cut = found["kind"], found["name"] or "default", found.start("text")
        if kind == "global" or name[0] in "'\"":
            self.ambient.append(
                (name.strip("'\"") if kind != "global" else "", _Scope(statement.body, self.file, self))
            )
            return ""
        if kind in ("namespace", "module"):
            kind = "namespace"
            self.inner.setdefault(name, _Scope("", self.file, self)).take(statement.body)
        block = statement.block - cut if statement.block >= 0 else -1
        self.declared[name].append((kind, Statement(statement.text[cut:], statement.doc, block)))
        if found["export"]:
            self.exports["default" if found["default"] else name] = "", name
        return "" if found["default"] or not self.file.endswith((".d.ts", ".d.mts", ".d.cts")) else name

    def _list(self, exported: bool, clause: str, module: str) -> None:
        table = self.exports if exported else self.imports
        outside, _, inside = clause.partition("{")
        for item in outside.split(","):
            match item.split():
                case ["*"]:
                    self.stars.append(module)
                case ["*", "as", name]:
                    table[name] = module, "*"
                case [name]:
                    table[name] = module, "default"
        for item in inside.partition("}")[0].split(","):
            if words := re.sub(r"^\s*type\s+(?!as\b)", "", item).split():
                table[words[-1]] = module, words[0]


_Origin = tuple[_Scope, str]  # where something is declared, and its name there: "*" for a whole module


class Declarations:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._scopes: dict[str, _Scope] = {}
        self._exported: dict[_Scope, dict[str, _Origin | str]] = {}

    def file(self, target: str) -> str | None:
        """The file of declarations for a path inside the package. A workspace may have only its source."""
        stem = posixpath.normpath(re.sub(r"(?:\.d)?\.[cm]?[jt]sx?$", "", target))
        if not re.search(r"^/|[:\\]|(?:^|/)\.(?!$)", stem):
            for ending in (".d.ts", ".d.mts", ".d.cts", "/index.d.ts", ".ts", ".tsx", "/index.ts"):
                if is_plain(path := self._root / (stem + ending)) and path.is_file():
                    return posixpath.normpath(stem + ending)
        return None

    def public_api(self, entries: Mapping[str, str], progress: Progress) -> Iterator[tuple[str, list[Symbol]]]:
        """`entries` has the file of each module that can be imported. A symbol stands under the first of its names."""
        modules = [(name, self._scope(file)) for name, file in sorted(entries.items(), key=lambda item: len(item[0]))]
        package = modules[0][0]
        for _, scope in modules:  # it grows
            referenced = (self._module(scope, f"./{path}") for path in scope.references)
            modules += ((package, each) for each in referenced if each and all(each is not it for _, it in modules))
            modules += ((package if name[:1] in ("", ".") else name, each) for name, each in scope.ambient)
        seen: dict[_Origin | str, Symbol] = {}
        symbols: defaultdict[str, list[Symbol]] = defaultdict(list)
        for done, (module, scope) in enumerate(modules):
            progress(done, len(modules))
            symbols[module] += self._symbols(module, scope, seen, 0)
        for origin, symbol in list(seen.items()):
            if not isinstance(origin, str):
                symbols[package] += self._mentioned(package, origin[0], symbol, seen)
        _alias_members_of_default(package, symbols[package])
        yield from ((module, found) for module, found in symbols.items() if found)

    def _symbols(self, prefix: str, scope: _Scope, seen: dict[_Origin | str, Symbol], depth: int) -> list[Symbol]:
        found = []
        # Namespaces come last: `z.object` is then another name of `object`, and not the other way round.
        for name, origin in sorted(self._exports(scope).items(), key=lambda item: item[1][1] == "*"):
            is_default = name == "default" and not isinstance(origin, str) and origin[1] != "*"
            full = f"{prefix}.{origin[1] if is_default else name}"
            if origin in seen:
                seen[origin].aliases += [full] if full != seen[origin].name and name != "default" else []
                continue
            if isinstance(origin, str):
                seen[origin] = Symbol(full, f"export {origin}")
                found.append(seen[origin])
                continue
            symbol = seen[origin] = _symbol(full, origin, is_default)
            found += [symbol] if symbol.signature else []
            inner = origin[0] if origin[1] == "*" else origin[0].inner.get(origin[1])
            if inner and depth < 4:  # with `export = React`, users import React's members from the module itself
                found += self._symbols(prefix if is_default else full, inner, seen, depth + 1)
        return found

    def _mentioned(
        self, prefix: str, scope: _Scope, symbol: Symbol, seen: dict[_Origin | str, Symbol]
    ) -> Iterator[Symbol]:
        """The types that a signature names and the package does not export, such as a function's options."""
        text = " ".join(each.signature for each in (symbol, *symbol.members))
        for name in dict.fromkeys(re.findall(r"(?<![\w$.])[A-Z_$][\w$]+", text)):
            origin = self._local(scope, name, 0)
            if origin and not isinstance(origin, str) and origin[1] != "*" and origin not in seen:
                seen[origin] = hidden = _symbol(f"{prefix}.{name}", origin, False)
                hidden.signature = f"// not exported\n{hidden.signature}"
                yield hidden

    def _scope(self, file: str) -> _Scope:
        if file not in self._scopes:
            self._scopes[file] = _Scope(text_of(self._root / file), file)
        return self._scopes[file]

    def _module(self, scope: _Scope, specifier: str) -> _Scope | None:
        file = specifier.startswith(".") and self.file(posixpath.join(posixpath.dirname(scope.file), specifier))
        return self._scope(file) if file else None

    def _exports(self, scope: _Scope) -> dict[str, _Origin | str]:
        """Where each exported name is declared. What comes from another package is the clause that says so."""
        if scope not in self._exported:
            table = self._exported[scope] = {}  # filled in place, for modules that export each other
            for name, (module, theirs) in scope.exports.items():
                if origin := self._imported(scope, module, theirs, 0) if module else self._local(scope, theirs, 0):
                    table[name] = origin
            for star in filter(None, (self._module(scope, each) for each in scope.stars)):
                table |= {
                    name: it for name, it in self._exports(star).items() if name not in table and name != "default"
                }
        return self._exported[scope]

    def _local(self, scope: _Scope, name: str, hops: int) -> _Origin | str | None:
        if name in scope.declared:
            return scope, name
        if name in scope.imports:
            return self._imported(scope, *scope.imports[name], hops)
        return self._local(scope.parent, name, hops) if scope.parent else None

    def _imported(self, scope: _Scope, specifier: str, name: str, hops: int) -> _Origin | str | None:
        module = self._module(scope, specifier)
        if module is None or hops > _MOST_HOPS:
            return (
                None if specifier.startswith(".") else f'{name if name == "*" else f"{{ {name} }}"} from "{specifier}"'
            )
        if name == "*":
            return module, "*"
        if name not in module.exports:
            return self._exports(module).get(name)
        source, theirs = module.exports[name]
        return self._imported(module, source, theirs, hops + 1) if source else self._local(module, theirs, hops + 1)


def _symbol(name: str, origin: _Origin, is_default: bool) -> Symbol:
    """All the declarations of one name: overloads, or a class and an interface that merge."""
    scope, own = origin
    signatures, docs = [], []
    members: defaultdict[str, list[Statement]] = defaultdict(list)
    for kind, statement in scope.declared.get(own, ()):
        docs.append(statement.doc)
        if kind in _HAS_MEMBERS:
            unnamed = []
            for member in statements(statement.body, ";,"):
                if (named := _MEMBER.match(member.text)) and named[1] not in ("constructor", "new"):
                    members[named[1]].append(member)
                elif not re.match(r"(?:private|protected)\b|#", member.text):
                    unnamed.append(f"    {_code(member, scope)}\n")
                    docs.append(member.doc)
            signatures.append(f"{statement.head} {{\n{''.join(unnamed)}}}" if unnamed else statement.head)
        else:
            signatures.append(statement.head if kind == "namespace" else _code(statement, scope))
    signature = "\n".join(dict.fromkeys(signatures))
    own_members = [
        Symbol(f"{name}.{member}", "\n".join(_code(each, scope) for each in same), _joined([each.doc for each in same]))
        for member, same in members.items()
    ]
    return Symbol(name, f"// the default export\n{signature}" if is_default else signature, _joined(docs), own_members)


def _alias_members_of_default(package: str, symbols: Sequence[Symbol]) -> None:
    """Where the default export is an object, users write `axios.get` for a member of its type."""
    for default in symbols:
        if typed := re.match(r"// the default export\nconst ([\w$]+): (?:[\w$]+\.)*([\w$]+)", default.signature):
            types = [typed[2]]
            for name in types:  # it grows
                for symbol in (each for each in symbols if each.name == f"{package}.{name}"):
                    types += (base for base in re.findall(r"extends ([\w$]+)", symbol.signature) if base not in types)
                    for member in symbol.members:
                        member.aliases += (
                            owner + member.name.removeprefix(symbol.name) for owner in (package, typed[1])
                        )


def _code(statement: Statement, scope: _Scope) -> str:
    """At the margin, and without the body that a function has in a file of source."""
    is_function = (
        ".d." not in scope.file and re.search(r"\)[^=()]*$|=>$", statement.head) and not statement.head.endswith(":")
    )
    first, _, rest = (statement.head if is_function else statement.text).partition("\n")
    return f"{first}\n{dedent(rest)}".rstrip()


def _joined(docs: list[str]) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, docs)))
