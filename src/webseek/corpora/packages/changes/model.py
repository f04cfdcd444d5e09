"""The comparison of two versions of a package, as it is stored."""

from typing import Literal, NamedTuple

from msgspec import Struct

from webseek.corpora.packages.symbols import Kind

ChangeKind = Literal["removed", "changed", "default", "deprecated"]  # the most serious first
SAME_TYPE = "this"  # in place of a type's name: a method returns the object that it was called on


class Change(Struct, frozen=True, omit_defaults=True):
    """One difference in the API.

    `affects` says which uses it concerns: all of them, the calls that pass or omit an argument, or `require()`.
    That argument is given by the keyword `parameter`, or at `position`.
    """

    name: str
    kind: ChangeKind
    detail: str = ""
    affects: Literal["all", "passing", "omitting", "require"] = "all"
    parameter: str = ""
    position: int | None = None
    aliases: tuple[str, ...] = ()  # other names of the same thing, which went with it
    is_listed: bool = True  # False if it is internal, uncertain or a base class's: it is then shown only if it is used


class Verdict(NamedTuple):
    """What became of a name."""

    works: bool
    home: str = ""  # the name under which it is defined now, if that is known
    warns: bool = False  # `__getattr__` serves it with a warning
    message: str = ""  # what `__getattr__` raises for it
    unread_base: str = ""  # it works only if this base class, which could not be read, has it


WORKS, GONE = Verdict(True), Verdict(False)


class Entry(Struct, frozen=True, array_like=True, omit_defaults=True):
    """What is needed of one of the old version's names to follow an expression through it."""

    kind: Kind
    type: str = ""  # the entry of its value, or of what it returns
    options: tuple[str, ...] = ()  # the entries of its parameters' types
    bases: tuple[str, ...] = ()


class Comparison(Struct):
    """The API differences between two versions, with an outline of the older one."""

    changes: list[Change] = []
    added: list[str] = []
    entries: dict[str, Entry] = {}
    aliases: dict[str, str] = {}  # each other name of an entry
    imports: list[str] = []  # the top-level names that the old version is imported by
    notes: list[str] = []  # on what could not be compared
