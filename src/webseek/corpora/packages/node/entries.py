"""The entry of one TypeScript name: its declarations, with its own and its inherited members."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from webseek.corpora.packages.node import signatures
from webseek.corpora.packages.node.declarations import Statement, statements
from webseek.corpora.packages.node.imports import Origin, Program
from webseek.corpora.packages.node.scopes import Declaration
from webseek.corpora.packages.symbols import Kind, Symbol, alias_by_receiver

_MEMBER = re.compile(
    r"(?:(?:public|static|readonly|abstract|async|get|set|declare|override)\s+|\*\s*)*"
    r"[\"']?([\w$-]+)[\"']?\s*(?:[?!(<:=]|$)"
)
_DECORATORS = re.compile(r"(?:@[\w$.]+(?:\((?:[^()]|\([^()]*\))*+\))?\s*)*")
_UNNAMED = re.compile(r"(?:(?:public|readonly)\s+)?(?:(constructor|new)\s*[(<]|([(<])|\[)")
_DECLARED_TYPE = re.compile(r"(?:const|let|var)\s+[\w$]+\s*(?::|=\s*new\b)\s*(typeof\s+)?([\w$.]+)\s*(?:[<(&=]|$)")
_INTERNAL = re.compile(r"@(?:internal|private|hidden|api private)\b")
_KINDS: dict[str, Kind] = {"class": "class", "function": "function", "namespace": "module", "const": "value"}
_MAX_ANCESTORS = 50


def ancestors(program: Program, origin: Origin) -> list[Origin]:
    """What `origin` extends, the nearest first."""
    found = [origin]
    for each in found:  # it grows
        for declaration in each.declarations if len(found) < _MAX_ANCESTORS else ():
            bases = (program.follow(declaration.scope, "", name) for name in signatures.base_names(declaration))
            found += (base for base in bases if base and base not in found)
    return found[1:]


def declared_type(program: Program, origin: Origin) -> Origin | None:
    """The class or interface of a constant, or with `typeof`, the thing that it is the same as."""
    for _, statement, scope in origin.declarations:
        if typed := _DECLARED_TYPE.match(statement.text):
            return program.follow(scope, "", typed[2])
    return None


def entry(program: Program, name: str, origin: Origin, shared: Callable[[Origin], str | None]) -> Symbol:
    """All the declarations of one name: overloads, or a class and an interface that merge.

    `shared` gives the name of a base whose members are to stay in its own entry.
    """
    declarations = origin.declarations
    same = declared_type(program, origin) if "typeof" in declarations[0].statement.head else None
    if same and same != origin:
        declarations = [*declarations, *(each for each in same.declarations if each.kind == "function")]
    kinds = {_KINDS.get(each.kind, "type") for each in declarations}
    order: tuple[Kind, ...] = ("class", "function", "value", "type", "module")
    symbol = Symbol(name, "", kind=next(kind for kind in order if kind in kinds), source=origin.scope.tree.source)
    lines: list[str] = []
    calls: list[str] = []
    docs = [each.statement.doc for each in declarations]
    members: defaultdict[str, list[tuple[Statement, str]]] = defaultdict(list)
    for declaration in declarations:
        kind, statement, scope = declaration
        if signatures.has_members(declaration):
            unnamed = []
            for member_name, member, text in _members(declaration):
                if member_name:
                    members[member_name].append((member, text))
                else:
                    unnamed.append(text)
                    docs.append(member.doc)
            calls += (text for text in unnamed if "[" not in text.partition("(")[0])
            inside = "".join(f"    {text}\n" for text in unnamed)
            head = signatures.head(statement, scope)
            lines.append(f"{head} {{\n{inside}}}" if unnamed else f"{head} {{…}}" if head[-1] in "=:&" else head)
        elif kind in ("namespace", "type"):
            lines.append(signatures.at_margin(statement.head if kind == "namespace" else statement.text))
        else:
            lines.append(signatures.signature(statement, scope))
            if signatures.is_callable(lines[-1]):
                calls.append(lines[-1])
                symbol.kind = "function" if symbol.kind == "value" else symbol.kind
    for member in origin.scope.attached.get(origin.name, ()):
        members[member.text.partition("=")[0].strip()].append((member, signatures.signature(member, origin.scope)))
    symbol.members = [_member(symbol, own, forms, origin) for own, forms in members.items()]
    for base in ancestors(program, origin):
        if base.name == origin.name:  # `interface Request extends core.Request {}`
            docs += (each.statement.doc for each in base.declarations)
        if elsewhere := shared(base):
            symbol.bases.append(elsewhere)
        else:
            symbol.members += _inherited(symbol, base)
    symbol.signature, symbol.doc = "\n".join(dict.fromkeys(lines)), _joined(docs)
    symbol.parameters = signatures.parameters(calls)
    _read_tags(
        symbol, [each.statement for each in declarations if each.kind != "namespace"] or [declarations[0].statement]
    )
    alias_by_receiver(symbol)
    return symbol


def _members(declaration: Declaration) -> Iterator[tuple[str, Statement, str]]:
    """Each public member with its signature. A constructor, a call or an index signature has no name."""
    kind, statement, scope = declaration
    assigns = ":" if kind == "const" and statement.head.endswith("=") else "="
    for member in statements(statement.body, ";,"):
        if member.text[0] == "@" and (decorators := _DECORATORS.match(member.text)):
            member = Statement(member.text[decorators.end() :], member.comment, -1)
        if _UNNAMED.match(member.text):
            yield "", member, signatures.signature(member, scope, assigns)
        elif named := _MEMBER.match(member.text):
            yield named[1], member, signatures.signature(member, scope, assigns)


def _inherited(symbol: Symbol, base: Origin) -> list[Symbol]:
    taken = {member.name.rpartition(".")[2] for member in symbol.members}
    members: defaultdict[str, list[tuple[Statement, str]]] = defaultdict(list)
    for declaration in filter(signatures.has_members, base.declarations):
        for name, member, text in _members(declaration):
            if name and name not in taken:
                members[name].append((member, text))
    found = [_member(symbol, name, forms, base) for name, forms in members.items()]
    for each in found:
        each.inherited_from = base.name
    return found


def _member(owner: Symbol, name: str, forms: list[tuple[Statement, str]], origin: Origin) -> Symbol:
    texts = list(dict.fromkeys(text for _, text in forms))
    is_method = signatures.is_callable(texts[0])
    member = Symbol(
        f"{owner.name}.{name}",
        "\n".join(texts),
        _joined([member.doc for member, _ in forms]),
        kind="function" if is_method else "value",
        parameters=signatures.parameters(texts) if is_method else [],
        source=origin.scope.tree.source,
    )
    _read_tags(member, [form for form, _ in forms])
    return member


def _read_tags(symbol: Symbol, forms: list[Statement]) -> None:
    """A name is deprecated or internal only if all of its overloads are."""
    symbol.deprecated = all("@deprecated" in each.comment for each in forms)
    symbol.internal = all(_INTERNAL.search(each.comment) for each in forms)


def _joined(docs: list[str]) -> str:
    """The docs of several overloads, those that are deprecated last."""
    return "\n\n".join(sorted(dict.fromkeys(filter(None, docs)), key=lambda doc: doc.startswith("@deprecated")))
