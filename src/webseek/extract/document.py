"""The document that every page, file and API reference becomes."""

from typing import Literal

from msgspec import Struct

Role = Literal["entry", "answer", "release"]


class Mark(Struct, frozen=True, omit_defaults=True):
    """What extraction knows about one section, beyond its text."""

    role: Role | None = None
    names: tuple[str, ...] = ()  # of an API entry: its qualified name first, then its aliases
    version: str = ""  # of a release
    deprecated: bool = False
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
    twin: str = ""  # the address of a Markdown version that the page declares
    marks: dict[str, Mark] = {}  # by the anchor of a section
    links: list[Link] = []
