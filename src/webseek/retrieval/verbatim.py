"""A source or text file cut into passages, each under the definitions and underlined titles that it is inside."""

import re
from collections.abc import Iterator
from itertools import islice

from webseek.retrieval.split import COLONS, MAX_PAGE_PASSAGES, Block, Heading, Passage, pieces

_DEFINITION = re.compile(
    r"[ \t]*+(?:(?:export|default|declare|pub(?:\(\w+\))?|public|private|protected|static|abstract|final|async) )*+"
    r"(?P<name>(?:def|class|function\*?|fn|func|impl|interface|struct|enum|trait|module|namespace)"
    r" (?:\([^()]{0,80}\) )?[\w.$]++)(?= ?[(<{:\[]| extends | implements | for |$)"
)
# C and its kin: a name and a parenthesis, on a line that opens a brace.
_FUNCTION = re.compile(r"[ \t]*+(?:[\w:<>\[\],*&]++ ++\**+){0,6}(?P<name>[\w:~$]++)\(.*\{$")
_KEYWORDS = frozenset(["if", "for", "while", "switch", "catch", "return", "function"])
_PREAMBLE = ("#", "//", "/*", "*", "@")  # comments and decorators belong to the definition below them
_CLOSERS = (")", "]", "}", "{", "end")
_UNDERLINE = re.compile(r"\*{3,}|={3,}|-{3,}|\.{3,}|~{3,}")
_UNDERLINES = "*=-.~"  # outermost first, as in GNU's manuals
_LONGEST_LINE = 300  # that can be a heading
_MAX_DEPTH = 12


def split_verbatim(
    text: str, start: int = 0, end: int | None = None, most: int | None = MAX_PAGE_PASSAGES
) -> list[Passage]:
    """The passages of the lines that `text[start:end]` touches. A definition is one block, as is a paragraph."""
    first, last = text.count("\n", 0, start) + 1, text[:end].rstrip("\n").count("\n") + 1
    passages = _passages(text.split("\n")[:last], first)
    return list(islice(passages, most))


def _passages(lines: list[str], first: int) -> Iterator[Passage]:
    leads_on = False
    for path, start, stop, is_code in _blocks(lines):
        start = max(start, first - 1)
        while start < stop and not lines[start].strip():
            start += 1
        text = "".join(f"{line}\n" for line in lines[start:stop])
        if not text or (text.rstrip().count("\n") == 1 and _title(lines, start)):
            leads_on = False
            continue
        block, line = Block("code" if is_code else "paragraph", path), start + 1
        for place, part in enumerate(pieces(text, prose=False), 1):
            yield Passage(part, block, place if leads_on else 0, line)
            line += part.count("\n")
        leads_on = not is_code and text.rstrip().endswith(COLONS)


def _blocks(lines: list[str]) -> Iterator[tuple[tuple[Heading, ...], int, int, bool]]:
    """The path of each block, its range of lines, and whether it is a definition."""
    titles: tuple[Heading, ...] = ()
    definitions: tuple[Heading, ...] = ()  # whose levels are their indents
    path = titles
    start = preamble = 0
    after_blank = False
    for number, line in enumerate(lines):
        if not (code := line.lstrip()):
            after_blank = True
            continue
        indent = len(line) - len(code)
        is_preamble = code.startswith(_PREAMBLE)
        preamble = number if after_blank else preamble
        name = _defined(line)
        title = _title(lines, number) if after_blank or not number else None
        closes = definitions and indent <= definitions[-1].level and not code.startswith(_CLOSERS)
        if name or title or (closes and (after_blank or not is_preamble)) or (after_blank and not definitions):
            if preamble > start:
                yield path, start, preamble, bool(definitions)
                start = preamble
            if title:
                titles = (*(each for each in titles if each.level < title.level), title)
            elif name and not indent:  # this is source, and any title above was in a comment
                titles = ()
            definitions = tuple(each for each in definitions[:_MAX_DEPTH] if each.level < indent)
            definitions += (Heading(indent, name),) if name else ()
            path = path if path == titles + definitions else titles + definitions
        preamble = preamble if is_preamble else number + 1
        after_blank = False
    yield path, start, len(lines), bool(definitions)


def _defined(line: str) -> str:
    if len(line) > _LONGEST_LINE:
        return ""
    found = _DEFINITION.match(line) or (line.endswith("{") and _FUNCTION.match(line))
    return found["name"] if found and found["name"] not in _KEYWORDS else ""


def _title(lines: list[str], number: int) -> Heading | None:
    title, below = lines[number].rstrip(), "".join(lines[number + 1 : number + 2]).rstrip()
    if len(title) <= _LONGEST_LINE and abs(len(title) - len(below)) <= 2 and _UNDERLINE.fullmatch(below):
        return Heading(_UNDERLINES.index(below[0]), title.strip())
    return None
