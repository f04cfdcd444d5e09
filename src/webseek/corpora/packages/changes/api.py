"""One version's whole API, looked up by any of its names."""

import re
from collections import defaultdict
from collections.abc import Iterator

from webseek.corpora.packages.base import Package
from webseek.corpora.packages.changes.model import SAME_TYPE, Entry
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.node.declarations import pieces, statements
from webseek.corpora.packages.symbols import Symbol

_TYPE_NAME = re.compile(r"(?<![\w$])[A-Z_$][\w$]*+(?!\.)|\bthis\b")
_CONTAINER = re.compile(
    r"(?i)\s*(?:\w+\.)?(?:list|dict|set|tuple|array|record|map(?:ping)?|sequence|iter\w+|callable)\b"
)
_PYTHON_RESULT = re.compile(r"\) -> (.+)|\A\w+: (.+)|\A\w+ = ([\w.]+)(?:\(|$)")
_OWN_TYPE = re.compile(r"\((?:cls: (?:\w+\.)?[Tt]ype\[|self: )'?(\w+)")  # a type variable, as written before `Self`
_INTERFACE = re.compile(r"(?m)^interface ")
_TYPEOF = re.compile(r": typeof ([\w$]+\.[\w$]+)$")


class Api:
    """A package's symbols."""

    def __init__(self, package: Package) -> None:
        self.package, self.is_node = package, package.ecosystem == "node"
        self.symbols: list[Symbol] = []
        self.unparsed: list[str] = []
        for page, symbols in ECOSYSTEMS[package.ecosystem].api(package, lambda *_: None):
            self.symbols += symbols or ()
            self.unparsed += [page] if symbols is None else []
        self.symbols.sort(key=lambda each: (each.internal, prominence(each.name)))
        self._named: dict[str, Symbol] = {}
        self.by_last_part: defaultdict[str, list[Symbol]] = defaultdict(list)
        for symbol in self.symbols:
            self.by_last_part[last_part(symbol.name)].append(symbol)
            for name in (symbol.name, *symbol.aliases):
                self._named.setdefault(name, symbol)
        self._members: dict[str, dict[str, Symbol]] = {}
        for symbol in self.symbols if self.is_node else ():
            self._resolve_typeof(symbol)

    def _resolve_typeof(self, symbol: Symbol) -> None:
        """Give `const record: typeof ZodRecord.create` the signature of that method."""
        if (found := _TYPEOF.search(symbol.signature)) and (same := self.find(f"{parent(symbol.name)}.{found[1]}")):
            symbol.signature, symbol.kind, symbol.parameters = same.signature, same.kind, same.parameters

    def find(self, name: str) -> Symbol | None:
        """The symbol or member of that name."""
        if name in self._named or "." not in name:
            return self._named.get(name)
        owner = self.find(parent(name))
        return owner and self.members(owner).get(last_part(name))

    def members(self, symbol: Symbol) -> dict[str, Symbol]:
        """Its own and inherited members, and for a JavaScript constant those of its type."""
        if symbol.name not in self._members:
            typed = (
                self._named.get(self._type(symbol))
                if self.is_node and not _is_type(symbol) and symbol.kind == "value"
                else None
            )
            bases = [*symbol.bases, *([typed.name, *typed.bases] if typed else [])]
            owners = [symbol, *filter(None, map(self._named.get, bases))]
            self._members[symbol.name] = {
                member.name.removeprefix(f"{owner.name}."): member for owner in owners[::-1] for member in owner.members
            }
        return self._members[symbol.name]

    def outline(self) -> Iterator[tuple[str, Entry]]:
        for symbol in (each for top in self.symbols for each in (top, *top.members)):
            options = (self._entry_in(each.annotation) for each in symbol.parameters) if self.is_node else ()
            yield symbol.name, Entry(symbol.kind, self._type(symbol), tuple(filter(None, options)), tuple(symbol.bases))

    def _type(self, symbol: Symbol) -> str:
        """The entry of a value's type, or of what a function returns."""
        if symbol.kind not in ("function", "value"):
            return ""
        if self.is_node:
            written = _declared_result(symbol)
        else:
            written = found[found.lastindex or 0] if (found := _PYTHON_RESULT.search(symbol.signature)) else ""
            if (own := _OWN_TYPE.search(symbol.signature)) and own[1] == written:
                return SAME_TYPE
        return self._entry_in(written)

    def _entry_in(self, annotation: str) -> str:
        for name in () if _CONTAINER.match(annotation) else _TYPE_NAME.findall(annotation):
            if name in ("this", "Self"):
                return SAME_TYPE
            if found := next((each for each in self.by_last_part.get(name, ()) if _is_type(each)), None):
                return found.name
        return ""


def _is_type(symbol: Symbol) -> bool:
    """Whether an annotation can name it. In TypeScript, a constant may share its name with an interface."""
    return symbol.kind in ("class", "type") or bool(_INTERFACE.search(symbol.signature))


def _declared_result(symbol: Symbol) -> str:
    """The type after the parameters of a TypeScript function's first overload, or after a value's colon."""
    opening = "(" if symbol.kind == "function" else ":"
    forms = (each.text for each in statements(symbol.signature))
    return next((it[each.end :].lstrip(":=> ") for it in forms for each in pieces(it) if each.text == opening), "")


def parent(name: str) -> str:
    return name.rpartition(".")[0]


def last_part(name: str) -> str:
    return name.rpartition(".")[2]


def prominence(name: str) -> tuple[int, str]:
    """A sort key that puts the names nearest to the package's top first."""
    return name.count(".") + name.count("/"), name
