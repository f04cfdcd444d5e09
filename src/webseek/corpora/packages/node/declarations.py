"""TypeScript declarations cut into statements, each with its doc comment. Types are kept as text, and not parsed."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z))"""
    r"""|(?P<word>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\(?s:.))*+`|[\w$#]++)"""
    r"""|(?P<open>[(\[{]|<(?![=<]))|(?P<close>[)\]}>])|=>|\\?\S"""  # an escaped quote starts no string
)
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
# A line that ends with one of the first, or begins with one of the second, is part of a longer statement.
_GOES_ON = frozenset(["=", "|", "&", ":", "?", ",", ".", "=>", "extends", "implements", "keyof", "export", "declare"])
_CARRIES_ON = frozenset(["=", "|", "&", ":", "?", ",", ".", "=>", "extends", "implements", "from", "{"])


class Statement(NamedTuple):
    """A declaration, or a member of one."""

    text: str
    doc: str
    block: int  # the offset in `text` of its last outermost `{`, if that closes at its end, or else -1

    @property
    def head(self) -> str:
        return self.text if self.block < 0 else self.text[: self.block].rstrip()

    @property
    def body(self) -> str:
        return "" if self.block < 0 else self.text[self.block + 1 : -1]


def statements(source: str, separators: str = ";") -> Iterator[Statement]:
    """Members of an interface or an enum are parted by commas too, which `separators` then holds."""
    closers: list[str] = []
    start = end = block = line_end = -1
    doc = previous = ""
    for token in _TOKEN.finditer(source):
        text, kind = token[0], token.lastgroup
        if not closers and start >= 0:
            line_end = line_end if line_end >= end else _line_end(source, end)
            new_line = line_end < token.start() and previous not in _GOES_ON and text not in _CARRIES_ON
            if text in separators or (new_line and (kind != "comment" or _is_last(source, token.end()))):
                yield _statement(source, start, end, doc, block if previous == "}" else -1)
                start, doc = -1, ""
        if kind == "comment":
            if start < 0 and text.startswith("/**"):
                doc = text
            continue
        if start < 0:
            if text in separators:
                continue
            start, block = token.start(), -1
        if kind == "open":
            block = token.start() if text == "{" and not closers else block
            closers.append(_CLOSERS[text])
        elif kind == "close":
            while text != ">" and closers[-1:] == [">"]:  # that `<` was a comparison
                closers.pop()
            if closers[-1:] == [text]:
                closers.pop()
        previous, end = text, token.end()
    if start >= 0:
        yield _statement(source, start, end, doc, block if previous == "}" else -1)


def _line_end(source: str, start: int) -> int:
    return found if (found := source.find("\n", start)) >= 0 else len(source)


def _is_last(source: str, after: int) -> bool:
    """Whether a comment follows a statement, and does not stand between the arms of a union."""
    return source[after : after + 200].lstrip()[:1] not in ("|", "&", ":", "?")


def _statement(source: str, start: int, end: int, doc: str, block: int) -> Statement:
    lines = re.sub(r"(?m)^[ \t]*\*(?: |$)", "", doc[3:-2].rstrip(" *\t"))
    return Statement(source[start:end], dedent(lines.lstrip(" ")).strip(), block - start if block >= 0 else -1)
