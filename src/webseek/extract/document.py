"""The document that every page, file and API reference becomes."""

from collections.abc import Callable
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

Role = Literal["entry", "answer", "release"]


class Mark(Struct, frozen=True, omit_defaults=True):
    """What extraction knows about one section, beyond its text."""

    role: Role | None = None
    names: tuple[str, ...] = ()  # of an API entry: its qualified name first, then its aliases
    version: str = ""  # of a release
    deprecated: bool = False
    internal: bool = False  # of an API entry that users are not meant to import
    inherited: bool = False  # of a member that a base class defines
    accepted: bool = False  # of an answer


class Link(Struct, frozen=True, array_like=True):
    """A link from a page to another page."""

    url: str  # absolute
    text: str


class Document(Struct):
    """A page's title and its main content, as Markdown. A heading that has an id ends in ` {#id}`."""

    title: str
    text: str
    notes: list[str] = []  # sentences on what the text may lack
    targets: dict[str, int] = {}  # each other id, and a PDF's `page=7`, with the index of the line where it starts
    verbatim: bool = False  # the text is a file's own lines, and no Markdown is to be read into it
    marks: dict[str, Mark] = {}  # by the anchor of a section
    links: list[Link] = []  # to other pages, those in the navigation too


def mask_document(document: Document, mask: Callable[[str], str]) -> Document:
    """`document` with `mask` applied to all of its text. A link whose address holds a secret is dropped."""
    marks = {
        mask(anchor): replace(mark, names=tuple(map(mask, mark.names)), version=mask(mark.version))
        for anchor, mark in document.marks.items()
    }
    links = document.links
    together = "\n".join(f"{link.url} {link.text}" for link in links)
    if any(mask(each) != each for each in {together, unquote(together)}):
        links = [Link(it.url, mask(it.text)) for it in links if all(mask(u) == u for u in (it.url, unquote(it.url)))]
    notes = [*map(mask, document.notes)]
    return replace(
        document, title=mask(document.title), text=mask(document.text), notes=notes, marks=marks, links=links
    )
