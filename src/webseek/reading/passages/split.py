"""A page cut into passages: runs of whole sentences, pieces of code and rows of tables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from webseek.core.text import weight
from webseek.reading.markdown import unlinked

PASSAGE_WEIGHT = 120
_ROWS_WEIGHT = 260
_OPENING_WEIGHT = 200
_CODE_WEIGHT = 600
_TAIL_CHARS = 50
_LONGEST_CHARS = 500
_FENCE = re.compile(r"^[ \t]*(?:[-*+] |\d{1,3}\. )?(`{3,}+|~{3,}+)[^`\n]*$", re.MULTILINE)
_BLANK_LINES = re.compile(r"\n(?:[ \t]*+\n)++")
_RULE = re.compile(r"-{3,}+|\*{3,}+")
_LABEL = re.compile(r"[^\n|]{0,40}[^\n|.!?。！？।؟]")
_TABLE_HEAD = re.compile(r"\|[^\n]*\n\|[-:| ]+\n")
# Not after an initial or a title such as "Dr.", nor before a lower-case letter.
_SENTENCE_END = re.compile(
    r"[.!?](?<!\b[A-Z]\.)(?<!\b[A-Z][a-z]\.)[\"'”’)]?\s++(?![a-z])|[。！？।؟]\s*+|\n(?=\s{0,20}(?:[-*+|]|\d{1,3}\.) )"
)


class Piece(NamedTuple):
    """`text` is shown between `before` and `after`, which neighbouring pieces of one block share."""

    text: str
    block: int
    before: str = ""
    after: str = ""


def cut(body: str, *, headed: bool) -> Iterator[Piece]:
    """The pieces of a section's `body`. Those of one block add up to that block."""
    for number, (fence, block) in enumerate(_blocks(body)):
        if fence:
            closing = fence[: len(fence) - len(fence.lstrip(fence[0]))]
            yield from (Piece(text, number, fence + "\n", "\n" + closing) for text in _lines(block, _CODE_WEIGHT))
        elif head := _TABLE_HEAD.match(block):
            columns = head[0].partition("\n")[0] + "\n"
            columns = columns if len(columns) <= _ROWS_WEIGHT else ""
            rows = block[head.end() :] if columns else block
            yield from (Piece(text, number, columns) for text in _lines(rows, _ROWS_WEIGHT))
        else:
            yield from (Piece(text, number) for text in _sentences(block, opening=headed and number == 0))


def _blocks(body: str) -> Iterator[tuple[str, str]]:
    """Each block's opening fence, if it is code, and its text."""
    start, opening = 0, None
    for mark in _FENCE.finditer(body) if "```" in body or "~~~" in body else ():
        if opening is None:
            yield from _paragraphs(body[start : mark.start()])
            opening, start = mark, mark.end() + 1
        elif mark[1].startswith(opening[1]) and mark[0].strip() == mark[1]:
            yield body[opening.start(1) : opening.end()][:40], body[start : mark.start()].rstrip()
            opening, start = None, mark.end()
    if opening:
        yield body[opening.start(1) : opening.end()][:40], body[start:]
    else:
        yield from _paragraphs(body[start:])


def _paragraphs(prose: str) -> Iterator[tuple[str, str]]:
    """A label such as "Note" says nothing alone, and joins the paragraph after it."""
    label = ""
    for block in _BLANK_LINES.split(unlinked(prose)):
        text = block.strip("\n").rstrip()
        if not text or _RULE.fullmatch(text):
            continue
        if label and text.startswith("|"):
            yield "", label.rstrip()
        elif label:
            text = label + text
        label = text + "\n" if not label and _LABEL.fullmatch(text) else ""
        if not label:
            yield "", text
    if label:
        yield "", label.rstrip()


def _sentences(text: str, *, opening: bool) -> Iterator[str]:
    """Runs of whole sentences. The `opening` of a section says what the section is about, and gets more room."""
    scale = len(text) / weight(text)
    least = int((_OPENING_WEIGHT if opening else PASSAGE_WEIGHT) * scale)
    start = 0
    while len(text) - start > least + _TAIL_CHARS * scale:
        end = _SENTENCE_END.search(text, start + least, start + _LONGEST_CHARS)
        if end is None and len(text) - start <= _LONGEST_CHARS:
            break
        stop = end.end() if end else _edge(text, start, int(_ROWS_WEIGHT * scale))
        yield text[start:stop]
        start, least = stop, int(PASSAGE_WEIGHT * scale)
    if start < len(text):
        yield text[start:]


def _lines(text: str, most: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        stop = len(text) if len(text) - start <= most else text.find("\n", start + most // 2, start + most * 2) + 1
        stop = stop or _edge(text, start, most)
        yield text[start:stop]
        start = stop


def _edge(text: str, start: int, size: int) -> int:
    """Where to cut about `size` characters after `start`: at a line's end, else at a word's, else anywhere."""
    low, high = start + size // 2, start + size
    return text.rfind("\n", low, high) + 1 or text.rfind(" ", low, high) + 1 or high
