"""The interface of a kind of index. Its functions are pure, since they run in a worker process."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Protocol

from msgspec import Struct

from webseek.extract.document import Document
from webseek.extract.links import absolute

_META = re.compile(r"<meta\s[^<>]*+>", re.IGNORECASE)
_CONTENT = re.compile(r"""content=(?:["']([^"']*+)|([^\s>]++))""", re.IGNORECASE)


class StartPage(NamedTuple):
    """The page at which the search of a site starts. It shows which generator built the site."""

    url: str
    html: str
    headers: Mapping[str, str] = {}

    @property
    def generator(self) -> str:
        """What its `generator` tags say, in lower case."""
        tags = (tag for tag in _META.findall(self.html) if re.search(r"""(?i)name=["']?generator""", tag))
        return " ".join(found[1] or found[2] or "" for tag in tags if (found := _CONTENT.search(tag))).lower()

    def address_in(self, pattern: str) -> str:
        """The address that the first group of `pattern` captures, made absolute, or "" if there is no match."""
        found = re.search(pattern, self.html)
        return absolute(found[1] or ".", self.url) if found else ""

    def folder_in(self, pattern: str) -> str:
        """As `address_in`, with a final slash."""
        address = self.address_in(pattern)
        return address and address.removesuffix("/") + "/"


class IndexFile(Struct, frozen=True, array_like=True):
    """The address of an index, and the name of its kind."""

    kind: str
    url: str
    page_suffix: str = ""  # what follows a page's name in its address, where the index does not say


class ListedPage(Struct):
    """One page, and what an index knows of it."""

    url: str  # it may be relative to the index
    title: str = ""
    headings: list[str] = []  # also the names that it defines, and what links call it
    terms: list[str] = []  # the words of its text, as the site's own indexer stemmed them
    document: Document | None = None  # from a full-text index


class SiteIndex(Struct):
    """The content of an index: full text if its pages have documents, and otherwise a way to choose pages."""

    pages: list[ListedPage] = []
    further: list[IndexFile] = []  # other indexes that it names
    is_flattened: bool = False  # its text has lost its line breaks
    is_cut: bool = False  # it has pages past the limit


class IndexKind(Protocol):
    """A module for one kind of index."""

    def locate(self, page: StartPage) -> list[IndexFile]:
        """The indexes of this kind that `page` shows the site to have."""

    def parse(self, file: IndexFile, body: bytes) -> SiteIndex:
        """The index. Raises ValueError if `body` is not one."""


def pages_of_sections(sections: Iterable[tuple[str, str, str]]) -> list[ListedPage]:
    """Full-text pages, from the address, heading and text of each section. A page's first section gives its title."""
    parts: dict[str, list[str]] = {}
    titles: dict[str, str] = {}
    for address, heading, text in sections:
        url, _, anchor = address.partition("#")
        heading = " ".join(heading.split())
        marks = "#" if titles.setdefault(url, heading) == heading else "##"
        parts.setdefault(url, []).append(f"{marks} {heading}{anchor and f' {{#{anchor}}}'}\n\n{text.strip()}")
    return [ListedPage(url, title, document=Document(title, "\n\n".join(parts[url]))) for url, title in titles.items()]


def json_object(text: str) -> str:
    """The outermost braces of a script and what is between them. The script is never run."""
    return text[text.index("{") : text.rindex("}") + 1]
