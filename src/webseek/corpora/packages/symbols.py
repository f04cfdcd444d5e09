"""A package's public API as data, whatever its language."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

Kind = Literal["module", "class", "function", "type", "value"]

# A base class with more subclasses than this has its members once, in its own entry, and not again in each of theirs.
MAX_HEIRS = 8
_LISTED_MEMBERS = 200

_VALUE_CHARS = 300
# A notice is about one parameter or one way of calling if it is indented, or if its first sentence says so.
_DEPRECATED = re.compile(
    r"(?im)^[*_]*deprecated\b"
    r"|^\.\. deprecated::[ \w.]*+\s*+(?!using|passing|calling|[^.]{0,80}\b(?:parameter|argument|keyword|flag)s?\b)"
)
_INTERNAL_NAME = re.compile(r"[./](?:internals?|impl|private|benchmarks)[./]|[./]_(?!_\w+__$)\w")
_RECEIVER = re.compile(r"(?<![\w$.])((?:[a-z_$][\w$]*+\.){1,3})([\w$]++)\(")


class Parameter(Struct, frozen=True):
    """One parameter of a function or constructor. A variadic one's name begins with `*`, `**` or `...`."""

    name: str
    annotation: str = ""
    default: str = ""
    required: bool = False
    keyword_only: bool = False
    deprecated: bool = False
    doc: str = ""  # from `Annotated[…, Doc()]`; the symbol's doc has it too


class Symbol(Struct):
    """A part of a public API. `name` is dotted, and begins with the module that users import it from."""

    name: str
    signature: str
    doc: str = ""
    members: list["Symbol"] = []
    aliases: list[str] = []  # the other names that it is imported by
    deprecated: bool = False  # by its declaration or its doc
    internal: bool = False  # not exported, marked as internal, or in a module that users are not meant to import
    kind: Kind = "value"
    parameters: list[Parameter] = []  # of all its overloads, each name once
    source: str = ""  # the dependency that defines it, as "starlette 1.0.0"; empty for the package's own
    consulted: list[str] = []  # on a page's first symbol: each dependency that was read for that page or an earlier one
    inherited_from: str = ""  # for a member, the name of the base class that defines it
    bases: list[str] = []  # the entries that have the rest of its inherited members, the nearest first


def annotated(symbol: Symbol, is_internal: bool = False) -> Symbol:
    """`symbol`, with it and its members marked as deprecated or internal where their docs or names say so."""
    symbol.aliases = list(dict.fromkeys(symbol.aliases))
    symbol.deprecated |= bool(_DEPRECATED.search(symbol.doc))
    symbol.internal |= is_internal or bool(_INTERNAL_NAME.search(symbol.name)) or ":meta private:" in symbol.doc
    for member in symbol.members:
        annotated(member, symbol.internal)
    return symbol


def alias_by_receiver(symbol: Symbol) -> None:
    """Name a class's members as its own examples do: `res.json` for `Response.json`."""
    own = {member.name.rpartition(".")[2]: member for member in symbol.members}
    calls = {call for name, member in own.items() for call in _RECEIVER.findall(member.doc) if call[1] == name}
    receivers = Counter(path[:-1] for path, _ in sorted(calls) if not path.startswith(("self.", "cls.", "this.")))
    for receiver, count in receivers.most_common(2):
        if count > 1 and receiver != symbol.name.partition(".")[0]:
            for name, member in own.items():
                member.aliases.append(f"{receiver}.{name}")


def shortened(value: str) -> str:
    """`value`, cut only at a space, since a part of a key would escape masking."""
    return value if len(value) <= _VALUE_CHARS else value[:_VALUE_CHARS].rpartition(" ")[0] + "…"


def members_line(names: Sequence[str]) -> str:
    """The line that lists the members of a class or a module in its entry."""
    return f"Members: {', '.join(names[:_LISTED_MEMBERS])}{', …' if names[_LISTED_MEMBERS:] else ''}"
