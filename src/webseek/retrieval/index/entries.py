"""A document as the rows that an index holds: its sections, the long ones in parts.

This is the slow part of indexing. It is pure and its results can be pickled, so it can run in a process pool.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, islice
from typing import NamedTuple
from urllib.parse import unquote

from webseek.core.limits import MAX_FILE_SECTIONS
from webseek.core.masking import Masker
from webseek.core.text import one_line
from webseek.extract.document import Document, Mark, mask_document
from webseek.extract.markdown import LINK, Section, last_signature, split_sections, unlinked
from webseek.retrieval.analyzer import index_terms, name_parts
from webseek.retrieval.names import last_part, subjects
from webseek.retrieval.split import UNMARKED, Heading, blocks, is_page_index, item_text, pieces
from webseek.retrieval.verbatim import split_verbatim

_PART_CHARS = 10_000
_MIN_CONTENTS_LINES = 10
_CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|release[-_]?notes)(?:\.\w+|/)?$")


class IndexedSection(NamedTuple):
    parents: Sequence[str]  # the headings between the title and its own
    heading: Heading
    body: str
    names: set[str]  # the last part of each name that it is the entry for
    terms: list[str]  # the analyzed title, parents, heading and body


class IndexedDocument(NamedTuple):
    title: str
    sections: list[IndexedSection]
    links: set[str]  # the addresses of the other documents that it links to
    is_changelog: bool
    is_cut: bool  # it has sections past the limit


def index_document(document: Document, address: str, masker: Masker, base: str = "") -> IndexedDocument:
    """The rows for the document at the URL `base + address`, without the secrets that `masker` knows."""
    document = mask_document(document, masker.known)
    text, title = document.text, document.title or one_line(unquote(address.rpartition("/")[2]))
    if document.verbatim:
        found = _verbatim_sections(title, text)
    else:
        outline = split_sections(text)
        tops = {section.heading for section in outline if section.level == 1}  # several are chapters
        title = tops.pop() if len(tops) == 1 else title
        found = _markdown_sections(title, text, outline, document.marks)
    sections = list(islice(found, MAX_FILE_SECTIONS))
    urls = {link.url.partition("#")[0] for link in document.links}
    links = {url.removeprefix(base) for url in urls if url.startswith(base)} - {address}
    is_changelog = bool(_CHANGELOG.search(address)) or sum(m.role == "release" for m in document.marks.values()) > 1
    return IndexedDocument(title, sections, links, is_changelog, is_cut=next(found, None) is not None)


def _section(title: str, parents: Sequence[str], heading: Heading, body: str) -> IndexedSection:
    parts = " ".join(name_parts(heading.anchor if "." in heading.anchor else heading.text))
    terms = [*_outer_terms(title, *parents), index_terms(f"{heading.text} {parts}"), index_terms(unlinked(body))]
    return IndexedSection(parents, heading, body, {*map(last_part, subjects(heading))}, terms)


@lru_cache(maxsize=16)
def _outer_terms(title: str, *parents: str) -> tuple[str, str]:
    """The terms that neighbouring sections share."""
    return index_terms(title), index_terms(" ".join(parents))


def _markdown_sections(
    title: str, text: str, sections: Sequence[Section], marks: Mapping[str, Mark]
) -> Iterator[IndexedSection]:
    for index, section in enumerate(sections):
        parents = [sections[parent].heading for parent in section.parents if sections[parent].level > 1]
        heading = Heading(section.level, section.heading, section.anchor, marks.get(section.anchor, UNMARKED))
        last = sections[last_signature(sections, index)]  # several signatures share the text under the last
        body = text[last.body : last.end] if last is section else text[last.body : last.end][:_PART_CHARS]
        for part in _parts(_without_contents([block for _, block in blocks(body)])):
            yield _section(title, parents, heading, part)


def _verbatim_sections(title: str, text: str) -> Iterator[IndexedSection]:
    for path, passages in groupby(split_verbatim(text, most=None), lambda passage: passage.block.path):
        *parents, heading = [each.text for each in path] or [""]
        for _, same_part in groupby(passages, lambda passage: passage.line // 200):
            part = list(same_part)
            body = "".join(passage.text for passage in part).rstrip()
            first, last = part[0].line, part[0].line + body.count("\n")
            yield _section(
                title, parents, Heading(0, heading, "" if body == text.rstrip() else f"L{first}-L{last}"), body
            )


def _without_contents(found: list[str]) -> list[str]:
    """Blocks without a generated table of contents, which would match every question that its pages do."""
    found = [block for block in found if not is_page_index(block)]
    rest = [block for block in found if not ("](" in block and LINK.fullmatch(item_text(block)))]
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
