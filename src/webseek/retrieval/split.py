"""Markdown cut into passages: paragraphs, list items, table rows and code, each under its path of headings."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from typing import Literal, NamedTuple

from webseek.core.text import text_size
from webseek.extract.document import Mark
from webseek.extract.markdown import (
    LINK,
    MAX_SIGNATURES,
    OPTION_BLOCK,
    Section,
    code_blocks,
    fence_of,
    split_sections,
    unlinked,
)
from webseek.retrieval.analyzer import STOP_WORDS
from webseek.retrieval.manpage import manpage_sections

MAX_PAGE_PASSAGES = 100_000  # more than the largest page of prose has
PASSAGE_SIZE = 700  # a longer block is cut into several passages
COLONS = (":", "：")
UNMARKED = Mark()
TITLE_LEVEL = -1  # of a page's title, as the outermost heading of a section from an index

_RUN_OVER = 1.4  # prose is not cut to leave a last sentence that makes no sense alone
_LABEL_SIZE = 80
_CAPTION_CHARS = 200  # a paragraph this short says what the code after it is, with or without a colon
_SHORTEST_SENTENCE = 25  # a shorter one, such as "Optional.", says too little
_SIGNATURE_CHARS = 300
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)++")
_RULE = re.compile(r"-{3,}+|\*{3,}+")
_MARKER = r"[ \t]{0,40}(?:[-*+]|\d{1,3}[.)]) "
_ITEM = re.compile(_MARKER)
_FLAG_ITEM = re.compile(rf"{_MARKER}`?-")
_NEXT_ITEM = re.compile(rf"\n(?={_MARKER})")
_BEFORE_LINK = rf"(?:{_MARKER})?(?=\[[^\]\n]{{0,20}}[^\W\d_]{{2}})"  # a link with words, not just an issue's number
_LINK_ITEM = re.compile(_BEFORE_LINK)
_LINK_LINE = re.compile(rf"\n{_BEFORE_LINK}")
_TABLE_HEAD = re.compile(r"( *\|[^\n]*)\n *\|[-:| ]+\n")
_PADDING = re.compile(r"(?<=[^ \n]) {2,}+(?=\|)|(?<=\|) {2,}+")
_SENTENCE_ENDS = ".!?。！？।؟"
# Not after an initial or a title such as "Dr.", nor before a lower-case letter.
_SENTENCE_END = re.compile(
    r"[.!?](?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)(?<!e\.g\.|i\.e\.)[\"'”’)]?\s++(?![a-z])|[。！？।؟]\s*+"
)
_LEADER = re.compile(r"\. \. \. ?\d+$", re.MULTILINE)
_LINE_END = re.compile(r"\n")

Kind = Literal["paragraph", "item", "table", "code"]
_END: tuple[Kind, str] = ("paragraph", "")


@dataclass(slots=True, eq=False)
class Heading:
    level: int
    text: str
    anchor: str = ""
    mark: Mark = UNMARKED


@dataclass(slots=True, eq=False)
class Block:
    """A paragraph, item, table or code. Its passages are shown between `before` and `after`: fences, or a header."""

    kind: Kind
    path: tuple[Heading, ...]  # outermost first; one object for all the blocks of a section
    before: str = ""
    after: str = ""


class Passage(NamedTuple):
    text: str
    block: Block
    lead: int = 0  # how many passages back its lead-in is, if it has one
    line: int = 0  # its first line's number, in a verbatim file


class SplitPage(NamedTuple):
    """A page, or one section from an index, as its passages."""

    title: str
    passages: list[Passage]
    hidden: frozenset[Heading] = frozenset()  # headings that count in ranking, but that the result's title stands for
    prior: float = 1  # multiplies its scores: what is known of the page before its text is seen


def split_markdown(
    text: str, start: int = 0, end: int | None = None, marks: Mapping[str, Mark] | None = None
) -> list[Passage]:
    """The passages of `text[start:end]`, up to `MAX_PAGE_PASSAGES`. Their headings may lie before it."""
    sections = split_sections(text)
    end = len(text) if end is None else end
    start = next((code for code, after in code_blocks(text) if code < start < after), start) if start else 0
    is_index = _is_mostly_links(text)
    passages: list[Passage] = []
    for section, path in zip(sections, _paths(sections, marks or {}), strict=True):
        if body := text[max(start, section.body) : min(end, section.end)]:
            for heading, part in manpage_sections(body) or [("", body)]:
                inner = (*path, Heading(max(2, section.level + 1), heading)) if heading else path
                passages += islice(_passages(part, inner, is_index=is_index), MAX_PAGE_PASSAGES - len(passages))
    return passages


def split_section(body: str, path: tuple[Heading, ...]) -> list[Passage]:
    """The passages of one section's text, under the headings in `path`."""
    return list(_passages(body, path, is_index=_is_mostly_links(body)))


def pieces(text: str, *, prose: bool) -> Iterator[str]:
    """`text` in parts that add up to it, cut between sentences or lines where it has any."""
    longest = len(text) * PASSAGE_SIZE // max(1, text_size(text))
    start = 0
    while len(text) - start > longest * (_RUN_OVER if prose else 1):
        low, high = start + longest // 2, start + longest
        edge = _SENTENCE_END.search(text, low, high + longest // 2) if prose else _BLANK_LINES.search(text, low, high)
        edge = edge or _LINE_END.search(text, low, high)
        stop = edge.end() if edge else text.rfind(" ", low, high) + 1 or high
        yield text[start:stop]
        start = stop
    if start < len(text) or not text:
        yield text[start:]


def first_sentence(text: str, most: int) -> int:
    """The length of the first sentence of `text`, or of as many of its words as have `most` characters."""
    if end := _SENTENCE_END.search(text, _SHORTEST_SENTENCE, most):
        return end.start() + len(end[0].rstrip())
    return len(text) if len(text) <= most else max(text.rfind(" ", 0, most), most // 2)


def without_announcement(text: str) -> int:
    """The length of `text` less a last sentence that only announces what follows, such as "For example:"."""
    ends = [end.start() + len(end[0].rstrip()) for end in _SENTENCE_END.finditer(text)]
    return ends[-1] if ends and text.rstrip().endswith(COLONS) else len(text)


def item_text(item: str) -> str:
    """A list item without its bullet or number."""
    return _ITEM.sub("", item, count=1)


def is_page_index(text: str) -> bool:
    """Whether `text` is from a book's contents or index, where rows of dots lead to page numbers."""
    return ". . . . . . . ." in text and bool(_LEADER.search(text))


def _is_mostly_links(text: str) -> bool:
    return 2 * len(_LINK_LINE.findall(text)) > text.count("\n") - text.count("\n\n")


def _paths(sections: Sequence[Section], marks: Mapping[str, Mark]) -> Iterator[tuple[Heading, ...]]:
    """The headings over each section. Those of one level with no text between them are signatures of one entry."""
    paths: list[tuple[Heading, ...]] = []
    signatures: list[Heading] = []
    for section in sections:
        signatures = [each for each in signatures[-MAX_SIGNATURES:] if each.level == section.level]
        if section.level:
            mark = marks.get(section.anchor, UNMARKED)
            signatures.append(Heading(section.level, section.heading, section.anchor, mark))
        paths.append((*(paths[section.parents[-1]] if section.parents else ()), *signatures))
        yield paths[-1]
        if not section.is_empty:
            signatures = []


def _passages(body: str, path: tuple[Heading, ...], *, is_index: bool) -> Iterator[Passage]:
    """The passages of one section."""
    count, interrupts = 0, False
    signatures_lead = after_signature = False  # in a section that opens with code, text explains the code above it
    leads: list[tuple[int, int]] = []  # the depth and the place of each passage that the next block may hang from
    for (kind, text), following in pairwise(chain(_with_labels(blocks(body, is_index=is_index)), [_END])):
        # An item hangs from the item that it is nested in, and a whole list from the paragraph that announces it.
        depth = 2 * (len(text) - len(text.lstrip(" \t"))) + (kind != "paragraph")
        follows_lead_in = bool(leads) and leads[-1] == (0, count - 1)
        while leads and leads[-1][0] >= depth and not follows_lead_in:
            leads.pop()
        if kind == "paragraph" and interrupts and text.partition(" ")[0] in STOP_WORDS:
            leads.append((depth, count - 1))  # in lower case, so the sentence that led to the list or code goes on
        interrupts = kind != "paragraph" and bool(leads)
        block, parts = _cut(kind, text, path)
        for place, part in enumerate(parts):
            explains = after_signature and kind == "paragraph" and not place
            yield Passage(part, block, count - leads[-1][1] if leads else int(explains))
            if kind == "item" and not place:  # its start has the term that the rest explains
                leads.append((depth, count))
            count += 1
        may_be_signature = kind == "code" and len(text) < _SIGNATURE_CHARS and not leads
        if may_be_signature and count == 1:
            signatures_lead = True
        after_signature = (may_be_signature and signatures_lead) or (not leads and _is_option(kind, text))
        if kind != "item" and depth <= 1:  # a lead-in announces one block, or one list
            leads = [lead for lead in leads if lead[0]]
        is_caption = (
            following[0] == "code" and len(text) < _CAPTION_CHARS and not (signatures_lead or _is_option(*following))
        )
        if kind == "paragraph" and (text.endswith(COLONS) or is_caption or _is_label(text)):
            leads.append((depth, count - 1))


def _is_option(kind: Kind, text: str) -> bool:
    """Whether it is one line of code that names a command's option, which the next paragraph explains."""
    return kind == "code" and bool(OPTION_BLOCK.fullmatch(text))


def _cut(kind: Kind, text: str, path: tuple[Heading, ...]) -> tuple[Block, list[str]]:
    if kind == "code":
        opening, _, code = text.partition("\n")
        fence = fence_of(opening)
        lines, _, last = code.rpartition("\n")
        code, closing = (lines, last) if last.strip().startswith(fence) else (code, fence)
        return Block(kind, path, opening, closing), list(pieces(code, prose=False))
    if kind == "table" and (head := _TABLE_HEAD.match(text)):
        header, body = head[1] if any(map(str.isalnum, head[1])) else "", text[head.end() :]
        # A short table with no header is a box of facts about one thing, such as its syntax and its default.
        rows = body.splitlines(keepends=True) if header or len(body) > PASSAGE_SIZE else [body]
        return Block(kind, path, header), [part for row in rows for part in pieces(row, prose=True)]
    return Block(kind, path), list(pieces(text, prose=True))


def blocks(body: str, *, is_index: bool = False) -> Iterator[tuple[Kind, str]]:
    """The paragraphs, list items, tables and code of a section's text."""
    start = 0
    for code, after_code in [*code_blocks(body), (len(body), len(body))]:
        for chunk in _BLANK_LINES.split(body[start:code]):
            chunk = chunk.strip("\n").rstrip()
            if _TABLE_HEAD.match(chunk):
                yield "table", _PADDING.sub(" ", unlinked(chunk))
            elif chunk and not _RULE.fullmatch(chunk):
                for text in _NEXT_ITEM.split(chunk):
                    yield "item" if _ITEM.match(text) else "paragraph", _shown(text, is_index=is_index)
        if code < after_code:
            yield "code", body[code:after_code]
        start = after_code


def _shown(text: str, *, is_index: bool) -> str:
    """Prose without the addresses of its links, unless an address is what it is there to give."""
    entry = _LINK_ITEM.match(text) if "](" in text else None
    link = entry and LINK.match(text, entry.end())
    if link and (is_index or link.end() == len(text)) and not link["target"].startswith("#"):
        return text[: link.end()] + unlinked(text[link.end() :])
    return unlinked(text)


def _with_labels(found: Iterator[tuple[Kind, str]]) -> Iterator[tuple[Kind, str]]:
    """A label, such as "Note" or one spelling of a flag, says nothing alone, and joins the next of its kind."""
    label: tuple[Kind, str] | None = None
    for kind, text in found:
        if label and kind == label[0] and (kind == "paragraph" or _FLAG_ITEM.match(text)):
            text = f"{label[1]}\n{text}"
        elif label:
            yield label
        label = (kind, text) if (kind == "paragraph" or _FLAG_ITEM.match(text)) and _is_label(text) else None
        if not label and text.strip():
            yield kind, text
    if label:
        yield label


def _is_label(text: str) -> bool:
    return len(text) <= _LABEL_SIZE and text.rstrip("\"'”’)")[-1:] not in _SENTENCE_ENDS and "](" not in text
