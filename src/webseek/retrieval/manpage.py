"""A man page that a site shows as one preformatted block, as sections of paragraphs and list items.

Its padding would take a third of a budget, and as code it would have no headings or entries to choose from.
"""

import re
from collections.abc import Iterator

from webseek.extract.markdown import fence_of

_BODY_INDENT = 7  # roff's default
_MIN_CHARS = 1_000
_CHARS_PER_THE = 250  # prose has "the" more often than this, and code does not
_FILLED_LINE = 55  # a line at least this long was broken by the typesetter
_HEADING = re.compile(r"^([A-Z][A-Z0-9 ()/,_-]{2,60})$", re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r"\n(?: *+\n)++")
_TERM_BESIDE_TEXT = re.compile(r" {7}(?=.{6} \S)(\S{1,5}) {2,}+")


def manpage_sections(body: str) -> list[tuple[str, str]]:
    """The heading, if any, and the Markdown of each section of `body`. Empty if it is not a man page."""
    if len(body) < _MIN_CHARS or "\n" + " " * _BODY_INDENT not in body:
        return []
    opening, _, rest = body.strip().partition("\n")
    text, _, closing = rest.rpartition("\n")
    if not (opening and opening == closing == fence_of(opening)) or opening in text:
        return []
    lines = list(filter(str.strip, text.split("\n")))
    if 4 * sum(_indent(line) >= _BODY_INDENT for line in lines) < 3 * len(lines):
        return []
    if text.count(" the ") * _CHARS_PER_THE < len(" ".join(text.split())) or _BODY_INDENT not in map(_indent, lines):
        return []
    parts = ["", *_HEADING.split(text)]
    return [(heading, "\n\n".join(_blocks(part))) for heading, part in zip(parts[::2], parts[1::2], strict=True)]


def _blocks(text: str) -> Iterator[str]:
    for paragraph in filter(str.strip, _PARAGRAPH_BREAK.split(text)):
        first, *rest = lines = paragraph.strip("\n").split("\n")
        if short := _TERM_BESIDE_TEXT.match(first):
            bullet = "-" if short[1] in ("o", "•", "·", "*") else f"- {short[1]}\n "
            yield f"{bullet} {_unfilled([' ' * short.end() + first[short.end() :], *rest], '  ')}"
        elif _indent(first) > _BODY_INDENT:
            yield "  " + _unfilled(lines, "  ")
        elif rest and _indent(first) == _BODY_INDENT < _indent(rest[0]):
            yield f"- {first.strip()}\n  {_unfilled(rest, '  ')}"
        else:
            yield _unfilled(lines, "")


def _unfilled(lines: list[str], indent: str) -> str:
    """Lines of prose as one line. Those of an example stay apart."""
    least = min(map(_indent, lines))
    if any(len(line) < _FILLED_LINE or _indent(line) > least for line in lines[:-1]):
        return f"\n{indent}".join(line[least:] for line in lines)
    words = (" ".join(line.split()) for line in lines)
    return "".join(line if re.search(r"\w-$", line) else f"{line} " for line in words).rstrip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
