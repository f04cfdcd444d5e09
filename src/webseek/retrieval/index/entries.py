"""One documentation file as the entries that the index holds: its sections, the long ones in parts."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_FILE_SECTIONS, MAX_PAGE_BYTES
from webseek.core.masking import Masker
from webseek.core.text import one_line
from webseek.extract.markdown import LINK, last_signature, split_sections
from webseek.extract.parsing import parse_blocking
from webseek.retrieval.split import blocks, is_page_index, item_text, pieces
from webseek.retrieval.verbatim import split_verbatim

_PART_CHARS = 10_000
_MIN_CONTENTS_LINES = 10
_FILE_NAME = re.compile(r"file:///[^#]*|(?![\w+.-]+:|//)[^#]+")


class Entry(NamedTuple):
    anchor: str
    level: int
    heading: str
    parents: list[str]  # the headings between the title and its own
    body: str


class Contents(NamedTuple):
    title: str
    entries: list[Entry]
    links: set[str]  # the URLs of the other files that it links to


def read_entries(file: Path, masker: Masker) -> Contents:
    """A file that is too large or cannot be read has no title and no entries."""
    url = file.as_uri()
    try:
        if file.stat().st_size > MAX_PAGE_BYTES:
            return Contents("", [], set())
        with file.open("rb") as stream:
            document = parse_blocking(stream.read(MAX_PAGE_BYTES), url)
    except (OSError, ReadError):
        return Contents("", [], set())
    text = masker.known(document.text)
    found = _verbatim_entries(text) if document.verbatim else _entries(text)
    entries = list(islice(found, MAX_FILE_SECTIONS))
    tops = {entry.heading for entry in entries if entry.level == 1}  # several are chapters
    title = (tops.pop() if len(tops) == 1 else masker.known(document.title)) or one_line(file.name)
    targets = {name[0] for link in LINK.finditer(text) if (name := _FILE_NAME.match(link["target"]))}
    return Contents(title, entries, {urljoin(url, target) for target in targets} - {url})


def _entries(text: str) -> Iterator[Entry]:
    sections = split_sections(text)
    for index, section in enumerate(sections):
        parents = [sections[parent].heading for parent in section.parents if sections[parent].level > 1]
        last = sections[last_signature(sections, index)]
        body = text[section.body : section.end] if last is section else text[last.start : last.end][:_PART_CHARS]
        for part in _parts(_without_contents([block for _, block in blocks(body)])):
            yield Entry(section.anchor, section.level, section.heading, parents, part)


def _verbatim_entries(text: str) -> Iterator[Entry]:
    for path, passages in groupby(split_verbatim(text, most=None), lambda passage: passage.block.path):
        *parents, heading = [each.text for each in path] or [""]
        for _, same_part in groupby(passages, lambda passage: passage.line // 200):
            part = list(same_part)
            body = "".join(passage.text for passage in part).rstrip()
            first, last = part[0].line, part[0].line + body.count("\n")
            yield Entry("" if body == text.rstrip() else f"L{first}-L{last}", 0, heading, parents, body)


def _without_contents(found: list[str]) -> list[str]:
    """Blocks without a generated table of contents, which would match every question that its pages do."""
    found = [block for block in found if not is_page_index(block)]
    rest = [block for block in found if not ("](file:" in block and LINK.fullmatch(item_text(block)))]
    return rest if len(found) - len(rest) >= _MIN_CONTENTS_LINES else found


def _parts(found: Iterable[str]) -> Iterator[str]:
    """Whole blocks, joined up to the size of a part."""
    part: list[str] = []
    size = 0
    for block in found:
        for text in [block] if len(block) <= _PART_CHARS else pieces(block, prose=True):
            if part and size + len(text) > _PART_CHARS:
                yield "\n\n".join(part)
                part, size = [], 0
            part.append(text)
            size += len(text)
    yield "\n\n".join(part)
