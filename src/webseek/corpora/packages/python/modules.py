"""What one Python module defines, imports and exports, read from its syntax tree and kept as text."""

import ast
import inspect
import re
import warnings
from collections.abc import Iterable, Iterator

from msgspec import Struct

from webseek.corpora.packages.symbols import Kind, Parameter, shortened

_SHOWN_DECORATORS = ("classmethod", "staticmethod", "deprecated", "contextmanager", "dataclass", "abstractmethod")
_UNPARSED_LINES = 40  # of a longer expression, only the start is shown

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Definition(Struct, eq=False):
    """A class, a function (or one overload of it) or a variable."""

    module: "Module"
    name: str
    kind: Kind
    doc: str = ""
    annotation: str = ""  # a function's is its return type
    value: str = ""
    decorators: list[str] = []
    labels: set[str] = set()  # "async", "overload", "property", "instance", "deprecated", "stub"
    parameters: list[Parameter] = []
    positional_only: int = 0  # how many of the parameters are
    bases: list[str] = []
    members: dict[str, list["Definition"]] = {}


class Module:
    """A module's stub and source together. A name's definitions from the stub come first."""

    def __init__(self, name: str, is_package: bool, source: str, shows_values: bool) -> None:
        self.name, self.is_package, self.shows_values = name, is_package, shows_values
        self.source = source  # the dependency that it belongs to, if any
        self.doc = ""
        self.definitions: dict[str, list[Definition]] = {}
        self.imports: dict[str, tuple[str, str]] = {}  # local name: the module, and the name there ("" for itself)
        self.reexported: set[str] = set()  # by `import name as name`
        self.stars: list[str] = []
        self.listed: dict[str, None] | None = None  # the literal names of `__all__`
        self.is_list_complete = True

    def add(self, text: str, is_stub: bool) -> None:
        """Read one file. Raises whatever `ast.parse` does."""
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
        self.doc = self.doc or ast.get_docstring(tree) or ""
        for name, found in _Reader(self, text, is_stub).scope(tree.body, is_module=True).items():
            self.definitions.setdefault(name, []).extend(found)


class _Reader:
    def __init__(self, module: Module, text: str, is_stub: bool) -> None:
        self._module, self._is_stub = module, is_stub
        self._lines = text.replace("\r", "\n").split("\n")

    def scope(self, body: list[ast.stmt], is_module: bool = False) -> dict[str, list[Definition]]:
        found: dict[str, list[Definition]] = {}
        imported: set[str] = set()
        for node, following, is_conditional in _flattened(body):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in self._import(node, is_conditional, imported) if is_module else ():
                    if name in found and (found[name][0].kind == "value" or not is_conditional):
                        del found[name]
                continue
            if is_module and self._lists_names(node):
                continue
            for new in self._definitions(node, following):
                if new.name in imported and (is_conditional or new.kind == "value"):
                    continue  # a fallback for a failed import, or a wrapper around what was imported
                if new.name in imported and not any(base == new.name for base in new.bases):
                    self._module.imports.pop(new.name, None)
                _bind(found, new, is_conditional)
            if isinstance(node, _Function) and node.name == "__init__" and not is_module:
                for statement, after, _ in _flattened(node.body):
                    for new in self._variables(statement, after, owner="self"):
                        found.setdefault(new.name, []).append(new)
        return found

    def _import(self, node: ast.Import | ast.ImportFrom, is_conditional: bool, imported: set[str]) -> Iterator[str]:
        module = self._module
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.asname or alias.name.partition(".")[0]
                target = alias.name if alias.asname else name, ""
            else:
                parts = module.name.split(".")
                parents = parts[: max(0, len(parts) + module.is_package - node.level)] if node.level else []
                name, target = alias.asname or alias.name, (".".join(filter(None, [*parents, node.module])), alias.name)
            if name == "*":
                module.stars.append(target[0])
            elif name not in module.imports or (name in imported and not is_conditional):
                module.imports[name] = target
            if alias.asname == alias.name:
                module.reexported.add(name)
            imported.add(name)
            yield name

    def _lists_names(self, node: ast.stmt) -> bool:
        """Whether the statement sets or extends `__all__`, whose names are then recorded."""
        match node:
            case (
                ast.Assign(targets=[ast.Name(id="__all__")], value=value)
                | ast.AnnAssign(target=ast.Name(id="__all__"), value=ast.expr() as value)
                | ast.AugAssign(target=ast.Name(id="__all__"), value=value)
                | ast.Expr(ast.Call(ast.Attribute(ast.Name(id="__all__"), "extend" | "append"), [value]))
            ):
                parts = list(ast.walk(value))
                words = (each.value for each in parts if isinstance(each, ast.Constant) and isinstance(each.value, str))
                names = dict.fromkeys(name for word in words for name in word.split() if name.isidentifier())
                self._module.listed = (self._module.listed or {}) | names
                self._module.is_list_complete &= not any(isinstance(each, ast.Name) for each in parts)
                return True
        return False

    def _definitions(self, node: ast.stmt, following: ast.stmt | None) -> Iterable[Definition]:
        if not isinstance(node, _Function | ast.ClassDef):
            return self._variables(node, following)
        new = Definition(self._module, node.name, "function", ast.get_docstring(node) or "")
        if self._is_stub:
            new.labels.add("stub")
        for decorator in node.decorator_list:
            called = self._text(decorator.func if isinstance(decorator, ast.Call) else decorator)
            if called.endswith((".setter", ".deleter")) or called == f"{node.name}.register":
                return ()  # it adds to an earlier definition of this name
            new.labels.update(label for label in ("overload", "property", "deprecated") if called.endswith(label))
            if called.endswith(_SHOWN_DECORATORS):
                new.decorators.append(f"@{self._text(decorator) if self._module.shows_values else called}")
        if isinstance(node, ast.ClassDef):
            new.kind, new.bases, new.members = "class", list(map(self._type, node.bases)), self.scope(node.body)
            return [new]
        new.annotation = self._annotation(node.returns)[0]
        if "property" in new.labels:
            new.kind = "value"
        else:
            self._read_parameters(node, new)
        return [new]

    def _read_parameters(self, node: _Function, function: Definition) -> None:
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
        rows = [
            *(("", each, default, False) for each, default in zip(positional, defaults, strict=True)),
            ("*", arguments.vararg, None, False),
            *(("", *pair, True) for pair in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)),
            ("**", arguments.kwarg, None, False),
        ]
        for stars, argument, default, keyword_only in rows:
            if argument is not None:
                annotation, doc, deprecated = self._annotation(argument.annotation)
                value = "" if default is None else self._value(default) or "..."
                required = not (stars or value)
                function.parameters.append(
                    Parameter(stars + argument.arg, annotation, value, required, keyword_only, deprecated, doc)
                )
        function.positional_only = len(arguments.posonlyargs)
        if isinstance(node, ast.AsyncFunctionDef):
            function.labels.add("async")

    def _variables(self, node: ast.stmt, following: ast.stmt | None, owner: str = "") -> Iterator[Definition]:
        """What a statement assigns to plain names, or with `owner`, to that object's attributes."""
        targets: list[ast.expr]
        if isinstance(node, ast.Assign):
            targets, declared, value = node.targets, None, node.value
        elif isinstance(node, ast.AnnAssign):
            targets, declared, value = [node.target], node.annotation, node.value  # type: ignore[assignment]
        elif type(node).__name__ == "TypeAlias":  # Python 3.12's `type` statement
            targets, declared, value = [vars(node)["name"]], None, vars(node)["value"]
        else:
            return
        for target in targets:
            for each in target.elts if isinstance(target, ast.Tuple) else [target]:
                match each:
                    case ast.Name(name) if not owner:
                        pass
                    case ast.Attribute(ast.Name(holder), name) if holder == owner:
                        pass
                    case _:
                        continue
                annotation, doc, deprecated = self._annotation(declared)
                new = Definition(self._module, name, "value", doc or self._variable_doc(node, following), annotation)
                if value is not None and each is target and (not owner or _is_constant(value)):
                    aliased, prose, _ = self._annotation(value) if isinstance(value, ast.Subscript) else ("", "", False)
                    new.value = aliased if prose and self._module.shows_values else self._value(value)
                    new.doc = new.doc or prose
                labels = {"instance": owner, "deprecated": deprecated, "stub": self._is_stub}
                new.labels.update(label for label, applies in labels.items() if applies)
                yield new

    def _variable_doc(self, node: ast.stmt, following: ast.stmt | None) -> str:
        """The string after an assignment, or Sphinx's `#:` comments before or beside it."""
        match following:
            case ast.Expr(ast.Constant(str(doc))):
                return inspect.cleandoc(doc)
        start = end = node.lineno - 1
        while start and self._lines[start - 1].lstrip().startswith("#:"):
            start -= 1
        rest = self._lines[(node.end_lineno or node.lineno) - 1].encode()[node.end_col_offset :].decode().strip()
        comments = self._lines[start:end] or ([rest] if rest.startswith("#:") else [])
        return "\n".join(line.strip()[2:].removeprefix(" ") for line in comments)

    def _annotation(self, node: ast.expr | None) -> tuple[str, str, bool]:
        """A type without the `Doc()` and `deprecated()` of `Annotated`, their prose, and whether it is deprecated."""
        match node:
            case None:
                return "", "", False
            case ast.Subscript(ast.Name("Annotated") | ast.Attribute(attr="Annotated"), ast.Tuple([first, *extras])):
                kept, prose, deprecated = [], [], False
                for extra in extras:
                    match extra:
                        case ast.Call(ast.Name(call) | ast.Attribute(attr=call), [ast.Constant(str(text)), *_]) if (
                            call in ("Doc", "doc", "deprecated")
                        ):
                            deprecated |= call == "deprecated"
                            prose.append("Deprecated: " * (call == "deprecated") + inspect.cleandoc(text).strip())
                        case _ if self._module.shows_values:
                            kept.append(self._text(extra))
                inner = self._type(first)
                return f"Annotated[{', '.join([inner, *kept])}]" if kept else inner, "\n\n".join(prose), deprecated
        return self._type(node), "", False

    def _type(self, node: ast.expr) -> str:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            return " ".join(node.value.split())
        text = self._text(node)
        return text if self._module.shows_values else re.sub(r"(?<=\w)\(.*\)", "(...)", text)

    def _value(self, node: ast.expr) -> str:
        return shortened(self._text(node)) if self._module.shows_values else ""

    def _text(self, node: ast.expr) -> str:
        """An expression on one line. Cutting it from the source is several times as fast as `ast.unparse`."""
        if isinstance(node, ast.Name):
            return node.id
        first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
        if first == last:
            text = self._lines[first].encode()[node.col_offset : node.end_col_offset].decode()
            if '"' not in text:  # quotes are normalised, so that a reformatted default compares equal
                return text
        try:
            if last - first < _UNPARSED_LINES or isinstance(node, ast.Subscript | ast.BinOp):
                return ast.unparse(node)
        except (RecursionError, ValueError):
            return "…"
        start = self._lines[first].encode()[node.col_offset :].decode()
        return " ".join([start, *(line.strip() for line in self._lines[first + 1 : first + _UNPARSED_LINES]), "…"])


def _flattened(body: list[ast.stmt], is_conditional: bool = False) -> Iterator[tuple[ast.stmt, ast.stmt | None, bool]]:
    """Each statement of a scope, with the one after it and whether it stands in a branch."""
    for node, following in zip(body, [*body[1:], None], strict=False):
        match node:
            case ast.If(test=ast.Compare(left=ast.Name("__name__"), ops=[ast.Eq()])):
                pass
            case ast.If(test=ast.UnaryOp(ast.Not(), ast.Name("TYPE_CHECKING"))):
                yield from _flattened([*node.orelse, *node.body], True)
            case ast.If():
                yield from _flattened([*node.body, *node.orelse], True)
            case ast.Try():
                handled = (each for handler in node.handlers for each in handler.body)
                yield from _flattened([*node.body, *node.orelse, *handled, *node.finalbody], True)
            case ast.With():
                yield from _flattened(node.body, is_conditional)
            case _:
                yield node, following, is_conditional


def _bind(scope: dict[str, list[Definition]], new: Definition, is_conditional: bool) -> None:
    """Overloads add up. Of other definitions, the last unconditional one counts, but a variable replaces none."""
    old = scope.get(new.name)
    if old and ("overload" in old[-1].labels or new.kind == "value"):
        old.insert(0 if "instance" in old[0].labels else len(old), new)
    elif not (old and is_conditional and old[0].kind != "value"):
        scope[new.name] = [new]


def _is_constant(node: ast.expr) -> bool:
    """Whether an attribute's first value is its default, and not computed from arguments."""
    return isinstance(node, ast.Constant) or (isinstance(node, ast.Name) and node.id.isupper())
