"""TypeScript declarations cut into statements, each with its doc comment. Types are kept as text, and not parsed."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

COMMENT = r"//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/|\Z)"
LITERAL = (
    r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|`(?:[^`\\]++|\\(?s:.))*+`"""
    r"|(?:(?<=[=(,:!&|?])|(?<=[=,:&|?] )|(?<=return ))/(?:\\.|\[(?:\\.|[^\]\n]){0,99}+\]|[^/\n]){1,300}+/"  # a pattern
)
_TOKEN = re.compile(
    rf"(?P<comment>{COMMENT})|(?P<word>{LITERAL}|[\w$#]++)"
    r"|(?P<open>[(\[{]|<(?![=<]))|(?P<close>[)\]}>])|=>|\\?\S"  # an escaped quote starts no string
)
_TO_BRACE = re.compile(rf"(?:[^{{}}/'\"`\\]++|{COMMENT}|{LITERAL}|\\?[^{{}}]|\\.)*+")
_MARGIN = re.compile(r"\n[ \t]*+\*(?: |(?=\n)|\Z)")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
# A line that ends with one of the first, or begins with one of the second, is part of a longer statement.
_GOES_ON = frozenset(["=", "|", "&", ":", "?", ",", ".", "=>", "extends", "implements", "keyof", "export", "declare"])
_CARRIES_ON = frozenset(["=", "|", "&", ":", "?", ",", ".", "=>", "extends", "implements", "from", "{"])


class Statement(NamedTuple):
    """A declaration, or a member of one."""

    text: str
    comment: str
    block: int  # the offset in `text` of its last outermost `{`, if that closes at its end, or else -1

    @property
    def doc(self) -> str:
        lines = _MARGIN.sub("\n", self.comment[3:-2].rstrip(" *\t")).strip(" ").removeprefix("\n")
        return (dedent(lines) if lines[:1].isspace() else lines).strip()

    @property
    def head(self) -> str:
        return self.text if self.block < 0 else self.text[: self.block].rstrip()

    @property
    def body(self) -> str:
        return "" if self.block < 0 else self.text[self.block + 1 : -1]


class Piece(NamedTuple):
    """A token, or a whole bracketed group, whose `text` is then its opening bracket."""

    text: str
    start: int
    end: int
    is_comment: bool = False


def pieces(source: str) -> Iterator[Piece]:
    """The outermost tokens and groups."""
    closers: list[str] = []
    at = start = 0
    while token := _TOKEN.search(source, at):
        text, kind, at = token[0], token.lastgroup, token.end()
        if not closers:
            start = token.start()
        if text == "{":
            at = _block_end(source, at)
        elif kind == "open":
            closers.append(_CLOSERS[text])
        elif closers and (kind == "close" or text == ";"):
            while text != ">" and closers[-1:] == [">"]:  # that `<` was a comparison
                closers.pop()
            if closers[-1:] == [text]:
                closers.pop()
            elif not closers:
                at = token.start()
            text = source[start]
        if not closers:
            yield Piece(text, start, at, kind == "comment")
    if closers:
        yield Piece(source[start], start, len(source))


def _block_end(source: str, at: int) -> int:
    """The offset after the brace that closes a block. Most of a file is in blocks, so no tokens are made there."""
    depth = 1
    while depth and (skipped := _TO_BRACE.match(source, at)) and skipped.end() < len(source):
        depth += 1 if source[skipped.end()] == "{" else -1
        at = skipped.end() + 1
    return len(source) if depth else at


def statements(source: str, separators: str = ";") -> Iterator[Statement]:
    """Members of an interface or an enum are parted by commas too, which `separators` then holds."""
    start = end = block = line_end = -1
    doc = previous = ""
    for text, begins, ends, is_comment in pieces(source):
        if start >= 0:
            line_end = line_end if line_end >= end else _line_end(source, end)
            new_line = line_end < begins and previous not in _GOES_ON and text not in _CARRIES_ON
            if text in separators or (new_line and (not is_comment or _is_last(source, ends))):
                yield _statement(source, start, end, doc, block)
                start, doc = -1, ""
        if is_comment:
            if start < 0 and text.startswith("/**"):
                doc = text
        elif start >= 0 or text not in separators:
            start = begins if start < 0 else start
            previous, end, block = text, ends, begins if text == "{" else -1
    if start >= 0:
        yield _statement(source, start, end, doc, block)


def _line_end(source: str, start: int) -> int:
    return found if (found := source.find("\n", start)) >= 0 else len(source)


def _is_last(source: str, after: int) -> bool:
    """Whether a comment follows a statement, and does not stand between the arms of a union."""
    return source[after : after + 200].lstrip()[:1] not in ("|", "&", ":", "?")


def _statement(source: str, start: int, end: int, doc: str, block: int) -> Statement:
    return Statement(source[start:end], doc, block - start if block >= 0 else -1)
