"""Whether a dotted name works in one version of a Python package, even though its API does not list it.

It may have moved and still be imported in its old place, come from a base class, or be served by `__getattr__`.
"""

import ast
import re
import sys
import warnings
from collections.abc import Iterator
from functools import cache, cached_property

from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes.model import GONE, WORKS, Verdict
from webseek.corpora.packages.project import real
from webseek.corpora.packages.python import environment
from webseek.corpora.packages.python.generated_names import compiled_modules
from webseek.corpora.packages.python.imports import Modules
from webseek.corpora.packages.python.modules import Definition, Module

_ANNOTATED = re.compile(r"(?:\w+\.)?Annotated\[([\w.]+),")
_CALL = re.compile(r"([\w.]+)\((.*)\)")
_DOTTED = re.compile(r"[^\W\d][\w.]*")
_GETATTR = re.compile(r"(?m)^( +)def __getattr__\(\w+, (\w+).*+((?:\n\1 .*+|\n)*+)")
_SUBSCRIPT = re.compile(r"(?<![\w.])([\w.]++)\[(\w++)\]")
_METACLASS_READ = re.compile(r"""\b(?:namespace|attrs|dct|class_?dict)\.(?:get|pop)\(['"](\w+)""")
_MAX_HOPS = 20
_MAX_ANCESTORS = 100


class PythonNames:
    """Looks names up as the interpreter would. What cannot be told from the source counts as working."""

    def __init__(self, package: Package) -> None:
        self._modules = Modules(package, environment.sources, environment.dependency)
        compiled = compiled_modules(package)
        self._opaque = compiled - self._modules.texts.keys()
        parts = (name.split(".") for name in (*self._modules.texts, *compiled))
        self.modules = {".".join(each[:end]) for each in parts for end in range(1, len(each) + 1)}
        self._served = cache(self._served_by)
        self._tree = cache(self._parse)

    def look_up(self, name: str, hops: int = 0) -> Verdict:
        module, *rest = name.split(".")
        while rest and f"{module}.{rest[0]}" in self.modules and not self._is_shadowed(module, rest):
            module += f".{rest.pop(0)}"
        if module not in self.modules:
            return WORKS if self._modules.owner(module) else GONE  # another distribution may have it now
        if not rest or module in self._opaque or hops > _MAX_HOPS:
            return WORKS
        if not (source := self._modules.get(module)):
            return GONE
        there, theirs = self._modules.resolve((module, rest[0]))
        if not theirs:
            return self.look_up(".".join([there, *rest[1:]]), hops + 1) if there in self.modules else WORKS
        if definitions := self._modules.definitions((there, theirs)):
            verdict = self._member(definitions, rest[1:]) if rest[1:] else WORKS
            return verdict._replace(home=".".join([there, theirs, *rest[1:]]))
        if (there, theirs) != (module, rest[0]) or self._may_bind(source, rest[0]):
            return WORKS
        return self._from_getattr(module, rest[0], hops)

    @cached_property
    def read_by_metaclass(self) -> dict[str, str]:
        """The names that a metaclass looks for in a subclass's body, each with the module in which it does."""
        texts = self._modules.texts.items()
        return {name: module for module, text in sorted(texts)[::-1] for name in _METACLASS_READ.findall(text)}

    def _is_shadowed(self, module: str, rest: list[str]) -> bool:
        """Whether a package defines or imports something under the name of one of its modules."""
        return len(rest) > 1 and bool(self._modules.definitions(self._modules.resolve((module, rest[0]))))

    def _may_bind(self, module: Module, name: str) -> bool:
        """Whether the module may have `name` by means that its syntax tree does not show."""
        text = self._modules.texts[module.name]
        stars = [self._modules.get(star) for star in module.stars]
        is_unparsed = not (module.definitions or module.imports) and bool(re.search(rf"\b{name}\b", text))
        return (
            is_unparsed
            or name in (module.listed or ())
            or any(not star or (star.listed is None and name in star.imports) for star in stars)
            or bool(re.search(rf"\bglobal [\w, ]*\b{name}\b", text))
            or (bool(re.search(r"\b(?:globals|locals)\(\)(?:\[|\.update)", text)) and _is_quoted(name, text))
        )

    def _member(self, definitions: list[Definition], path: list[str]) -> Verdict:
        """Whether a class, or the class that a variable stands for, has the attribute at `path`."""
        if definitions[0].kind != "class":
            module, annotated = definitions[0].module, _ANNOTATED.match(definitions[0].value)
            target = self._modules.lookup(module, annotated[1] if annotated else definitions[0].name)
            if annotated and not target:
                return self._in_outside_class(module, annotated[1], path[0])
            return self._member(target, path) if target and target[0].kind == "class" else WORKS
        name, classes, verdict = path[0], [each for each in definitions if each.kind == "class"], GONE
        for each in classes:  # it grows
            text = self._modules.texts.get(each.module.name, "")
            if name in each.members:
                return WORKS if len(path) == 1 else self._member(each.members[name], path[1:])
            if _assigns(each, name, text) or ("__getattr__" in each.members and self._may_serve(each.module, name)):
                return WORKS
            for base in each.bases:
                found, otherwise = self._base(each, base, name)
                if otherwise == WORKS:
                    return WORKS
                verdict = verdict if verdict.works else otherwise
                classes += (it for it in found if it not in classes and len(classes) < _MAX_ANCESTORS)
        return verdict

    def _may_serve(self, module: Module, name: str) -> bool:
        """Whether a module quotes `name`, or a `__getattr__` method in it looks in a table that has that key."""
        text = self._modules.texts.get(module.name, "")
        methods = _GETATTR.findall(text)
        tables = (table for _, key, body in methods for table, index in _SUBSCRIPT.findall(body) if index == key)
        for table in (each for expression in tables for each in self._modules.lookup(module, expression)):
            scope = self._tree(table.module.name)
            if table.name in scope and name in _keys(scope[table.name], scope):
                return True
        return _is_quoted(name, text)

    def _base(self, heir: Definition, base: str, name: str) -> tuple[list[Definition], Verdict]:
        """The readable classes that a base is made of, and whether it has `name` if none of those does."""
        if found := self._modules.base_class(heir, base):
            return found, GONE
        if not (call := _CALL.fullmatch(base)):
            return [], self._in_outside_class(heir.module, base.partition("[")[0], name)
        if re.search(rf"""['", ]{name}['", ]""", call[2]):  # a field of `namedtuple("Cup", "size lid")`
            return [], WORKS
        # `Manager.from_queryset(QuerySet)` is made of the classes that it names. A plain function may return anything.
        derived = self._modules.base_class(heir, call[1].rpartition(".")[0])
        passed = [it for each in _DOTTED.findall(call[2]) for it in self._modules.base_class(heir, each)]
        return derived + passed, GONE if derived else Verdict(True, unread_base=f"{call[1]}(…)")

    def _in_outside_class(self, module: Module, expression: str, name: str) -> Verdict:
        """Whether a class that neither the package nor a dependency on disk defines has the attribute `name`."""
        first, *rest = expression.split(".")
        home, imported = self._modules.resolve((module.name, first))
        if (home, imported) == (module.name, first) and first not in module.definitions:
            home = "builtins"
        if home == "_typeshed":  # whose classes are protocols that only stubs name
            return GONE
        home = "typing" if home == "typing_extensions" else home
        has_it = _standard_class_has(home, [*filter(None, [imported]), *rest], name)
        return Verdict(True, unread_base=expression) if has_it is None else Verdict(has_it)

    def _from_getattr(self, module: str, name: str, hops: int) -> Verdict:
        served, forwarded = self._served(module, "__getattr__")
        for spelling in (f"{module}:{name}", f"{module}.{name}", name):
            if spelling in served:
                return served[spelling]
        return WORKS if any(self.look_up(f"{each}.{name}", hops + 1).works for each in forwarded) else GONE

    def _served_by(self, module: str, function: str, hops: int = 0) -> tuple[dict[str, Verdict], list[str]]:
        """The strings that a module's `__getattr__` tests for, and the modules to which it passes any other name."""
        module, function = self._modules.resolve((module, function))
        scope, source = self._tree(module), self._modules.get(module)
        served: dict[str, Verdict] = {}
        forwarded: list[str] = []
        if not source or function not in scope or hops > 2:
            return served, forwarded
        node = scope[function]
        for branch in (each for each in ast.walk(node) if isinstance(each, ast.If)):
            match branch:
                case ast.If(ast.Compare(ops=[ast.Eq() | ast.In()]), [*_, ast.Raise() as raised]):
                    verdict = Verdict(False, message=_first_sentence(raised))
                case ast.If(ast.Compare(ops=[ast.Eq() | ast.In()]), body):
                    verdict = Verdict(True, warns=any("warn" in ast.dump(each) for each in body))
                case _:
                    continue
            served = dict.fromkeys(_keys(branch.test, scope), verdict) | served
        served = dict.fromkeys(_keys(node, scope), WORKS) | served
        for each in ast.walk(node):
            match each:
                case ast.Call(ast.Name("getattr"), [ast.Name(holder), ast.Name(), *_]):
                    there, theirs = self._modules.resolve((module, holder))
                    forwarded += [] if theirs else [there]
                case ast.Call(ast.Name(called)) if called != function:
                    theirs_served, theirs_forwarded = self._served(module, called, hops + 1)
                    served, forwarded = theirs_served | served, forwarded + theirs_forwarded
        return served, forwarded

    def _parse(self, module: str) -> dict[str, ast.AST]:
        """The functions of a module, and the values of its variables."""
        try:
            with warnings.catch_warnings(action="ignore"):
                pending: list[ast.AST] = [*ast.parse(self._modules.texts.get(module, "")).body]
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return {}
        scope: dict[str, ast.AST] = {}
        for node in pending:  # it grows
            match node:
                case ast.FunctionDef(name):
                    scope[name] = node
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), value=ast.expr() as value):
                    scope[name] = value
                case ast.If() | ast.Try():
                    pending += ast.iter_child_nodes(node)
        return scope


def _standard_class_has(module: str, path: list[str], name: str) -> bool | None:
    """Whether a class of the standard library has an attribute. None if it is no such class, or cannot be read.

    Nothing is imported, so that no package chooses an import: a class is one that is loaded, or is read from source.
    """
    top = module.partition(".")[0]
    if top not in sys.stdlib_module_names:
        return None
    loaded: object = sys.modules.get(module)
    for step in path:
        loaded = getattr(loaded, step, None)
    if loaded is not None and hasattr(loaded, name):
        return True
    names = _standard_names(top)
    verdict = names.look_up(".".join([module, *path, name])) if names else WORKS
    if verdict.home and not verdict.unread_base:
        return verdict.works
    return None if loaded is None else False


@cache
def _standard_names(module: str) -> PythonNames | None:
    package = environment.standard_module(module, real(sys.base_prefix))
    return PythonNames(package) if package else None


def _keys(node: ast.AST, scope: dict[str, ast.AST]) -> Iterator[str]:
    """The strings in `node` and in the module's tables that it names, without the values of dictionaries."""
    pending, seen = [node], set()
    for each in pending:  # it grows
        match each:
            case ast.Constant(str(text)):
                yield text
            case ast.keyword(str(key)) if isinstance(node, ast.Call):  # as in `dict(size=1)`
                yield key
            case ast.Dict(keys):
                pending += filter(None, keys)
            case ast.Name(name) if name not in seen and not isinstance(scope.get(name), ast.FunctionDef | None):
                seen.add(name)
                pending.append(scope[name])
            case _:
                pending += ast.iter_child_nodes(each)


def _first_sentence(raised: ast.Raise) -> str:
    """The start of an exception's message, unless that is computed."""
    match raised.exc:
        case ast.Call(args=[ast.Constant(str(text)) | ast.JoinedStr([ast.Constant(str(text)), *_]), *_]):
            return found[0] if (found := re.match(r".{15,200}?\.(?= |$)", text)) else ""
    return ""


def _assigns(owner: Definition, name: str, text: str) -> bool:
    """Whether any method of a class sets the attribute, or its module does."""
    body = re.search(rf"(?m)^class {owner.name}\b.*(?:\n(?![\w@]).*)*+", text)
    assignment = rf"\.{name}\b(?:: [^=\n]+|(?:, [\w.]+)*) = "
    return bool((body and re.search(rf"\b(?:self|cls){assignment}", body[0])) or f"\n{owner.name}.{name} = " in text)


def _is_quoted(name: str, text: str) -> bool:
    return f'"{name}"' in text or f"'{name}'" in text
