"""Markdown cut at its headings."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from msgspec import Struct


class Document(Struct):
    """A page's title and its main content, as Markdown. A heading that has an id ends in ` {#id}`."""

    title: str
    text: str
    notes: list[str] = []  # sentences on what the text may lack
    targets: dict[str, int] = {}  # each other id, and a PDF's `page=7`, with the index of the line where it starts
    verbatim: bool = False  # the text is a file's own lines, and no Markdown is to be read into it
    twin: str = ""  # the address of a Markdown version that the page declares


_MAX_HEADING_CHARS = 1_000
_MARK = re.compile(
    r"^(?:[ \t]*(?:[-*+] |\d{1,3}\. )?(?P<fence>`{3,}|~{3,})(?P<info>[^\n]*)"
    r"|(?P<hashes>#{1,6})[ \t](?P<heading>[^\n]*)|(?P<rule>={3,}|-{3,})[ \t]*)$",
    re.MULTILINE,
)
_ANCHOR = re.compile(r"\{ ?#([^\s{}]+) ?\}$")
_LINK = re.compile(r"\[((?:[^\[\]\n]|\[[^\[\]\n]*+\])*+)\]\((?:[^()\s]|\([^()\s]*+\))*+(?: \"[^\"\n]{0,200}\")?\)")


class Section(NamedTuple):
    """A heading and the text up to the next one. Text before any heading has level 0."""

    level: int
    heading: str
    anchor: str  # as given by `{#anchor}` after the heading
    parents: tuple[str, ...]
    body: str


def split_sections(text: str) -> Iterator[Section]:
    above: list[tuple[int, str]] = []
    level, heading, anchor, start = 0, "", "", 0
    for begin, end, next_level, next_heading in chain(_headings(text), [(len(text), len(text), 0, "")]):
        body = text[start:begin].strip("\n").rstrip()
        if heading or body:
            yield Section(level, heading, anchor, tuple(name for _, name in above), body)
        if heading:
            above.append((level, heading))
        above = [parent for parent in above if parent[0] < next_level]
        given = _ANCHOR.search(next_heading)
        anchor = given[1] if given else ""
        level, heading, start = next_level, unlinked(next_heading[: given.start() if given else None]).strip(), end


def unlinked(prose: str) -> str:
    """`prose` with each Markdown link reduced to its text. Code such as `calls[0](x)` stays."""
    if "](" not in prose:
        return prose

    def text_of(link: re.Match[str]) -> str:
        target = link[0][len(link[1]) + 3 : -1]
        return link[1] if any(mark in target for mark in "/#.:") else link[0]

    return _LINK.sub(text_of, prose)


def _headings(text: str) -> Iterator[tuple[int, int, int, str]]:
    """The start, end, level and text of each heading outside code."""
    fence, last_end = "", 0
    for mark in _MARK.finditer(text):
        if fence:
            if (mark["fence"] or "").startswith(fence) and not mark["info"].strip():
                fence = ""
        elif mark["fence"]:
            fence = "" if "`" in mark["info"] else mark["fence"]
        elif mark["hashes"] and len(mark["heading"]) <= _MAX_HEADING_CHARS:
            yield *mark.span(), len(mark["hashes"]), mark["heading"].strip().removesuffix(" " + mark["hashes"])
        elif mark["rule"]:
            begin = text.rfind("\n", 0, max(0, mark.start() - 1)) + 1
            line = text[begin : mark.start()].strip()
            stands_alone = begin == 0 or text[begin - 2 : begin] == "\n\n"
            if line and stands_alone and begin >= last_end and len(line) <= _MAX_HEADING_CHARS:
                yield begin, mark.end(), 1 if mark["rule"][0] == "=" else 2, line
        last_end = mark.end()
