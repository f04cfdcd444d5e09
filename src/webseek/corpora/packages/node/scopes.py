"""What a TypeScript or JavaScript file declares, imports and exports."""

import re
from collections import defaultdict
from typing import NamedTuple

from webseek.corpora.packages.node.declarations import Statement, statements
from webseek.corpora.packages.node.resolution import Tree

WHOLE = "*"  # in place of a name: the module itself
REQUIRED = "="  # in place of a name: what `require` gives, which is the module unless `export =` replaces it

_DECLARATION = re.compile(
    r"(?P<export>export\s+(?P<default>default\s+)?)?(?:declare\s+)?(?P<text>(?:(?:abstract|async)\s+|const\s+(?=enum\b))*"
    r"(?P<kind>function|class|interface|enum|namespace|module(?!\.)|type|const|let|var|global(?!\.))\b[\s*]*"
    r"(?P<name>(?!extends\b)[\w$.]+|\"[^\"]*\"|'[^']*')?)"
)
_STRING_OR_COMMENT = re.compile(r"""('[^'\n]*+'|"[^"\n]*+")|/\*.*?(?:\*/|\Z)|//[^\n]*+""", re.DOTALL)
_LIST = re.compile(
    r"(import|export)\b\s*(?:type\s+(?!from\b))?([^'\"]*?)(?:\bfrom\s*['\"]([^'\"]+)['\"].*)?", re.DOTALL
)
_DEFAULT = re.compile(r"export\s*(=|default\b)\s*")
_REQUIRE = r"require\(['\"](?P<module>[^'\"]+)['\"]\)(?:\.(?P<member>[\w$]+))?"
_ALIAS = re.compile(r"(export\s+)?import\s+(?:type\s+)?([\w$]+)\s*=\s*(.+)")
_REFERENCE = re.compile(r"///\s*<reference\s+path=['\"]([^'\"]+)")
_REQUIRING = re.compile(rf"(?:const|let|var)\s+([\w$]+|\{{[^}}]*\}})\s*=\s*{_REQUIRE}")
_EXPORTING = re.compile(r"(?:(?:const|let|var)\s+([\w$]+)\s*=\s*)?(?:(?:module\.)?exports\s*=\s*)++")
_ASSIGNING = re.compile(r"(?:module\.)?([\w$]+)(?:\.prototype)?\.(?=([\w$]+)\s*=(?!=))")
_EXPORT_STAR = re.compile(rf"[\w$.]*__exportStar\({_REQUIRE}")
_MAX_NESTING = 12  # of namespaces


class Declaration(NamedTuple):
    kind: str
    statement: Statement
    scope: "Scope"  # in which its names are looked up


class Scope:
    """A file, a namespace or a `declare module`: what it declares, and the names that it imports and exports."""

    def __init__(self, source: str, tree: Tree, file: str, parent: "Scope | None" = None) -> None:
        self.tree, self.file, self.parent, self.source = tree, file, parent, source
        self.depth: int = parent.depth + 1 if parent else 0
        self.has_bodies = not file.endswith((".d.ts", ".d.mts", ".d.cts"))
        self.declared: dict[str, list[Declaration]] = {}
        self.attached: defaultdict[str, list[Statement]] = defaultdict(list)  # by `name.member = …`
        self.ambient: list[tuple[str, Scope]] = []
        self.imports: dict[str, tuple[str, str]] = {}  # local name: the module ("" for this scope), and the name there
        self.exports: dict[str, tuple[str, str]] = {}  # likewise
        self.stars: list[str] = []
        self.references = [] if parent else _REFERENCE.findall(source)
        self.merged_into: Scope | None = None
        self._namespaces: dict[str, Scope] = {}
        self._is_explicit = self.has_bodies
        for statement in statements(source) if self.depth <= _MAX_NESTING else ():
            if tree.is_typed or not self._take_commonjs(statement):
                self._take(statement)
        if not self._is_explicit:  # in a file of declarations, all is exported unless a list says what is
            default = self.exports.get("default", ("", ""))[1]
            self.exports |= {name: ("", name) for name in self.declared if name not in self.exports and name != default}

    def namespace(self, name: str) -> "Scope | None":
        """The inside of the namespace `name`, which is parsed only when it is asked for."""
        if name not in self._namespaces:
            if not (parts := [each for each in self.declared.get(name, ()) if each.kind == "namespace"]):
                return None
            first, *rest = (Scope(each.statement.body, self.tree, each.scope.file, each.scope) for each in parts)
            for each in rest:
                first.merge(each)
            self._namespaces[name] = first
        return self._namespaces[name]

    def merge(self, other: "Scope") -> None:
        """Take in another block of the same namespace or module."""
        other.merged_into = self
        for name, declarations in other.declared.items():
            self.declared.setdefault(name, []).extend(declarations)
        self.imports = other.imports | self.imports
        self.exports |= {name: target for name, target in other.exports.items() if name not in self.exports}
        self.stars += other.stars

    def _take(self, statement: Statement) -> None:
        text = statement.text
        if (found := _DECLARATION.match(text)) and (found["name"] or found["default"] or found["kind"] == "global"):
            self._declare(found, statement)
        elif alias := _ALIAS.match(text):
            self.imports[alias[2]] = _target(alias[3]) or ("", "")
            if alias[1]:
                self.exports[alias[2]] = self.imports[alias[2]]
        elif default := _DEFAULT.match(text):
            self._export(REQUIRED if default[1] == "=" else "default", _after(statement, default.end()))
            self._is_explicit = True
        elif text.startswith(("import", "export")) and (names := _LIST.fullmatch(_STRING_OR_COMMENT.sub(r"\1", text))):
            self._list(self.exports if names[1] == "export" else self.imports, names[2], names[3] or "")
            self._is_explicit |= names[1] == "export" and not names[3] and "{" in names[2]

    def _declare(self, found: re.Match[str], statement: Statement) -> None:
        kind, name = found["kind"], found["name"] or "default"
        if kind == "global" or name[0] in "'\"":
            inside = Scope(statement.body, self.tree, self.file, self)
            self.ambient.append((name.strip("'\"") if kind != "global" else "", inside))
            return
        kind = {"module": "namespace", "let": "const", "var": "const"}.get(kind, kind)
        self.declared.setdefault(name, []).append(Declaration(kind, _after(statement, found.start("text")), self))
        if found["export"]:
            self.exports["default" if found["default"] else name] = "", name

    def _list(self, table: dict[str, tuple[str, str]], clause: str, module: str) -> None:
        outside, _, inside = clause.partition("{")
        for item in outside.split(","):
            match item.split():
                case ["*"]:
                    self.stars.append(module)
                case ["*", "as", name]:
                    table[name] = module, WHOLE
                case [name]:
                    table[name] = module, "default"
        for item in inside.partition("}")[0].split(","):
            if words := re.sub(r"^\s*type\s+(?!as\b)", "", item).split():
                table[words[-1]] = module, words[0]

    def _take_commonjs(self, statement: Statement) -> bool:
        """Whether the statement is one of CommonJS's imports, exports or assignments, which is then recorded."""
        text = statement.text
        if found := _REQUIRING.fullmatch(text):
            if found[1][0] == "{":
                for pair in re.findall(r"([\w$]+)(?:\s*:\s*([\w$]+))?", found[1]):
                    self.imports[pair[1] or pair[0]] = found["module"], pair[0]
            else:
                self.imports[found[1]] = found["module"], found["member"] or REQUIRED
        elif found := _EXPORT_STAR.match(text):
            self.stars.append(found["module"])
        elif found := _EXPORTING.match(text):
            value = _after(statement, found.end())
            if found[1]:
                self._export(REQUIRED, value, found[1])
            elif value.block == 0:
                self._export_properties(value)
            else:
                self._export(REQUIRED, value)
        elif found := _ASSIGNING.match(text):
            member = _after(statement, found.end())
            if found[1] != "exports":
                self.attached[found[1]].append(member)
            elif not text.endswith("void 0"):  # as compilers announce their exports
                self._export(found[2], _after(member, member.text.index("=") + 1))
        return bool(found)

    def _export_properties(self, literal: Statement) -> None:
        for each in statements(literal.body, ","):
            if (spread := re.fullmatch(rf"\.\.\.{_REQUIRE}", each.text)) is not None:
                self.stars.append(spread["module"])
            elif pair := re.match(r"([\w$]+)\s*(:|$)", each.text):
                self._export(pair[1], _after(each, pair.end()) if pair[2] else each)
            elif method := re.match(r"(?:async\s+)?([\w$]+)\s*\(", each.text):
                self.declared[method[1]] = [Declaration("function", each, self)]
                self.exports[method[1]] = "", method[1]

    def _export(self, name: str, value: Statement, local: str = "") -> None:
        """Export an expression: a name, a `require`, or else something that is declared by this."""
        if not local and (target := _target(value.text)):
            self.exports[name] = target
            return
        found = _DECLARATION.match(value.text)
        local = local or (name if name != REQUIRED else (found and found["name"]) or "default")
        if found and found["kind"] == "class":
            declaration = Declaration("class", value, self)
        else:
            head = f"const {local} = "
            block = value.block + len(head) if value.block >= 0 else -1
            declaration = Declaration("const", Statement(head + value.text, value.comment, block), self)
        self.declared.setdefault(local, [declaration])
        self.exports[name] = "", local


def _target(expression: str) -> tuple[str, str] | None:
    """The module and the name that an expression refers to, if it does no more than that."""
    if required := re.fullmatch(_REQUIRE, expression):
        return required["module"], required["member"] or REQUIRED
    is_name = re.fullmatch(r"(?!(?:true|false|null|undefined)$)[A-Za-z_$][\w$.]*", expression)
    return ("", expression) if is_name else None


def _after(statement: Statement, offset: int) -> Statement:
    text = statement.text[offset:].lstrip()
    cut = len(statement.text) - len(text)
    return Statement(text, statement.comment, statement.block - cut if statement.block >= cut else -1)
