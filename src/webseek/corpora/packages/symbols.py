"""A package's public API as data, whatever its language."""

from typing import Literal

from msgspec import Struct

Kind = Literal["module", "class", "function", "type", "value"]


class Parameter(Struct, frozen=True):
    """One parameter of a function or constructor. A variadic one's name begins with `*`, `**` or `...`."""

    name: str
    annotation: str = ""
    default: str = ""
    required: bool = False
    keyword_only: bool = False
    deprecated: bool = False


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
    inherited_from: str = ""  # for a member, the name of the base class that defines it
