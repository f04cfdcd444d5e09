"""One documentation file as the entries that the index holds."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urljoin

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.core.text import one_line
from webseek.reading.extract.formats import extract
from webseek.reading.markdown import split_sections, unlinked
from webseek.reading.passages.window import window

MAX_FILE_SECTIONS = 50_000

_ENTRY_TOKENS = 2_500  # a longer section is indexed in parts
_LINK_TARGET = re.compile(r"\]\(([^()\[\]\s#]{1,500}+)[#)]")
_LINK_LINE = re.compile(r"^[ \t]*+[-*+] \[.*\)$", re.MULTILINE)
_MIN_CONTENTS_LINES = 10


class Entry(NamedTuple):
    anchor: str
    level: int
    heading: str
    parents: str
    body: str


class Contents(NamedTuple):
    title: str
    entries: list[Entry]
    links: set[str]  # the URLs of the other files that it links to


def read_entries(file: Path) -> Contents:
    """A file that cannot be read has no entries."""
    url = file.as_uri()
    try:
        with file.open("rb") as stream:
            document = extract(stream.read(MAX_PAGE_BYTES), url, anchors=True)
    except (OSError, ReadError):
        return Contents("", [], set())
    entries, title = [], ""
    sections = split_sections(document.text)
    for section in sections[:MAX_FILE_SECTIONS]:
        title = title or (section.heading if section.level == 1 else "")
        anchor = quote(section.anchor, safe="%=")
        parents = " ".join(sections[index].heading for index in section.parents[1:])
        body = unlinked(_without_contents(document.text[section.body : section.end].strip("\n").rstrip()))
        offset: int | None = 0
        while offset is not None:
            part, offset = window(body, offset, _ENTRY_TOKENS)
            entries.append(Entry(anchor, section.level, section.heading, parents, part))
    targets = {it for it in _LINK_TARGET.findall(document.text) if it.startswith("file:///") or "//" not in it}
    title = title or document.title or one_line(file.name)
    return Contents(title, entries, {urljoin(url, target) for target in targets} - {url})


def _without_contents(body: str) -> str:
    """`body` without a generated table of contents, which would match every question that its pages do."""
    rest, removed = _LINK_LINE.subn(lambda line: "" if "](file:" in line[0] else line[0], body)
    return rest.strip("\n") if removed >= _MIN_CONTENTS_LINES else body
