"""The references in a project's Python file, from its syntax tree."""

import ast
import warnings
from collections import ChainMap
from collections.abc import Collection, Mapping

from webseek.corpora.packages.changes.references import Call, Reference, Source, Step


def read_python(text: str, imports: Collection[str], classes: Mapping[str, Reference]) -> Source:
    """`imports` are the package's top-level modules, and `classes` the project's subclasses of its classes.

    Raises whatever `ast.parse` does.
    """
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(text)
    reader = _Reader(imports, classes)
    reader.visit(tree)
    return reader.source


class _Reader(ast.NodeVisitor):
    def __init__(self, imports: Collection[str], classes: Mapping[str, Reference]) -> None:
        self.source = Source([], {}, set())
        self._imports, self._classes = imports, classes
        self._scope: ChainMap[str, Reference | None] = ChainMap()  # None for what is not the package's
        self._attributes: dict[str, Reference | None] = {}  # of `self`
        self._stars: list[Reference] = []

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            top = alias.name.partition(".")[0]
            found = self._record(self._module(alias.name, alias.lineno))
            self._scope[alias.asname or top] = found if alias.asname else self._module(top, alias.lineno)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        module = None if node.level else self._module(node.module or "", node.lineno)
        for alias in node.names:
            if alias.name == "*":
                self._stars += filter(None, [self._record(module)])
            else:
                found = self._record(module.then(Step(alias.lineno, alias.name))) if module else None
                self._scope[alias.asname or alias.name] = found or self._classes.get(alias.name)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        for each in (*node.decorator_list, *node.keywords):
            self.visit(each)
        bases = [each for each in map(self._follow, node.bases) if each and each.module]
        base = self._scope[node.name] = bases[0] if bases else None
        if base:
            # As an instance, so that using the subclass is no use of the base's name, nor a call of its constructor.
            base = self._scope[node.name] = self.source.classes[node.name] = _instance(base, node.lineno)
        self._record_overrides(node, bases)
        outer, self._attributes = self._attributes, {}
        self._scope = self._scope.new_child({"self": base, "cls": base, "super": base})
        for statement in node.body:
            self.visit(statement)
        self._scope, self._attributes = self._scope.parents, outer

    def _record_overrides(self, node: ast.ClassDef, bases: list[Reference]) -> None:
        """What a class defines, and what an inner class of options such as `Config` or `Meta` does."""
        for statement in node.body:
            for name in _defined_by(statement):
                overridden = [each.then(Step(statement.lineno, name, is_override=True)) for each in bases]
                self.source.references.extend(overridden)
                if isinstance(statement, ast.ClassDef):
                    self._record_overrides(statement, overridden)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.source.defined.add(node.name)
        arguments = node.args
        for each in filter(None, [*node.decorator_list, *arguments.defaults, *arguments.kw_defaults, node.returns]):
            self.visit(each)
        every = (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
        typed = {each.arg: self._typed(each.annotation) for each in every if each.arg not in ("self", "cls")}
        self._scope[node.name] = None
        self._scope = self._scope.new_child(typed)
        for statement in node.body:
            self.visit(statement)
        self._scope = self._scope.parents

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> None:
        self.visit_FunctionDef(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self._follow(node.value)
        for target in node.targets:
            self._bind(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        declared, value = self._typed(node.annotation), self._follow(node.value) if node.value else None
        self._bind(node.target, declared or value)

    def visit_withitem(self, node: ast.withitem) -> None:
        value = self._follow(node.context_expr)
        if node.optional_vars:
            self._bind(node.optional_vars, value)

    def visit(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name | ast.Attribute | ast.Call):
            self._follow(node)
        else:
            super().visit(node)

    def _bind(self, target: ast.expr, value: Reference | None) -> None:
        value = value if value and value.module else None
        match target:
            case ast.Name(name):
                self._scope[name] = value
                if len(self._scope.maps) == 1 and name.isupper():  # perhaps a setting that a framework reads
                    self._record(Reference("", (Step(target.lineno), Step(target.lineno, name))))
                if len(self._scope.maps) == 1 and value and value.steps and value.steps[-1].call:
                    self.source.classes[name] = value
            case ast.Attribute(ast.Name("self"), name):
                self._attributes[name] = value
            case _:
                self.visit(target)

    def _typed(self, annotation: ast.expr | None) -> Reference | None:
        """An object of that type, which may be optional."""
        match annotation:
            case ast.BinOp(left, _, right):
                first, second = self._typed(left), self._typed(right)
                return first or second
            case ast.Subscript(ast.Name("Optional") | ast.Attribute(attr="Optional"), inner):
                return self._typed(inner)
        found = self._follow(annotation) if annotation else None
        return _instance(found, annotation.lineno) if annotation and found and found.module else None

    def _follow(self, node: ast.expr) -> Reference | None:
        return self._record(self._reference(node))

    def _reference(self, node: ast.expr) -> Reference | None:
        match node:
            case ast.Name(name, ast.Load()):
                if known := self._scope.get(name):
                    return known.at(node.lineno, name)
                for star in () if name in self._scope else self._stars:
                    self._record(star.then(Step(node.lineno, name)))
                return Reference("", (Step(node.lineno, name),))
            case ast.Name(name):
                self._scope[name] = None
            case ast.Attribute(ast.Name("self"), name) if known := self._attributes.get(name):
                return known.at(node.lineno, name)
            case ast.Attribute(value, name):
                owner = self._reference(value) or Reference("", (Step(node.lineno),))
                return owner.then(Step(node.end_lineno or node.lineno, name))
            case ast.Call(function, arguments, keywords):
                called = self._reference(function)
                for each in (*arguments, *keywords):
                    self.visit(each)
                named = frozenset(each.arg for each in keywords if each.arg)
                plain = [each for each in arguments if not isinstance(each, ast.Starred)]
                call = Call(len(plain), named, is_open=len(plain) + len(named) < len(arguments) + len(keywords))
                return called and called.then(Step(function.end_lineno or node.lineno, call=call))
            case ast.Await(value):
                return self._reference(value)
            case _:
                super().visit(node)
        return None

    def _module(self, name: str, line: int) -> Reference | None:
        top, *rest = name.split(".")
        return Reference(top, tuple(Step(line, each) for each in rest), line) if top in self._imports else None

    def _record(self, reference: Reference | None) -> Reference | None:
        if reference and (reference.module or len(reference.steps) > 1):
            self.source.references.append(reference)
        return reference


def _instance(of: Reference, line: int) -> Reference:
    return of if of.steps and of.steps[-1].call else of.then(Step(line, call=Call(0, is_open=True)))


def _defined_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name) | ast.Assign([ast.Name(name)]):
            return [name]
    return []
