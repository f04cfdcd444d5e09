"""reStructuredText with its titles, API entries and code written as Markdown. The rest reads well as it is."""

import re
from textwrap import dedent

from msgspec.structs import replace

from webseek.extract.document import Document, Mark
from webseek.extract.links import rst_links
from webseek.extract.markdown import fenced
from webseek.extract.marks import by_anchor, deprecates_entry, heading_mark

_MAX_LINES = 300_000  # anything longer is data, and is left as it is
_ADORNMENT = re.compile(r"([-=~^\"'`#*+:._])\1{2,}+")
_OBJECTS = (  # with the prefixes of autodoc, Breathe and Python's own manual
    r"(?:auto|doxygen|coroutine|awaitable|abstract|class|static|decorator)?"
    r"(?:function|class|method|attribute|property|data|exception|decorator|macro|type|member|struct|union|enum|var)"
)
_GLOBALS = r"automodule|(?:cmd)?option|envvar|confval|setting|templatetag|templatefilter|fieldlookup"
_ENTRY = re.compile(rf"( *+)\.\. (?:\w+:)?(?:{_OBJECTS}|{_GLOBALS}) ?:: ++(.+)")
_MODULE = re.compile(r"\.\. (?:py:)?(?:current|auto)?module ?:: ++(\S+)")
_UNSCOPED = re.compile(rf"\.\. (?:c:|cpp:|doxygen|(?:\w+:)?(?:{_GLOBALS}) ?::)")
_MAX_OWNER_CHARS = 200
_CODE = re.compile(r" *+\.\. (?:(?:code|code-block|sourcecode):: *(\S*)|(?:doctest|testcode|testoutput)::.*)")
_OPTION = re.compile(r" *+:[\w-]+:(?: .*)?")
_LABEL = re.compile(r"\.\. _`?([^:`]+)`?:")
_ROLE = re.compile(r":(?:\w{1,20}:){0,1}(\w{1,20}):`[~!]?([^`<\n]{1,200})(?:<[^`\n]{1,200}>)?`")
_SCRIPTS = {"sup": "^", "superscript": "^", "sub": "_", "subscript": "_"}


def read_rst(text: str, url: str = "") -> Document | None:
    if text.count("\n") > _MAX_LINES:
        return None
    lines = [line.rstrip() for line in text.expandtabs().split("\n")]
    styles: list[tuple[str, bool]] = []  # a title's level is the order in which its style first appears
    targets: dict[str, int] = {}
    labels: list[str] = []  # of whatever comes next
    out: list[str] = []
    entries = _Entries()
    at = 0
    while at < len(lines):
        line, below = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
        at += 1
        entries.read(line, lines[at : at + 2], len(out))
        if label := _LABEL.fullmatch(line):
            labels.append(re.sub(r"[\W_]+", "-", label[1].lower()))  # the id that Sphinx gives it
            continue
        if line and labels:
            targets |= dict.fromkeys(labels, len(out))
            labels.clear()
        if line and not _ADORNMENT.fullmatch(line) and _ADORNMENT.fullmatch(below) and _is_title(line, below, out):
            style = below[0], out[-1:] == [below]
            if style[1]:
                out.pop()
            if style not in styles:
                styles.append(style)
            out.append(f"{'#' * min(4, styles.index(style) + 1)} {_inline(line.strip())}")
            at += 1
        elif entry := _ENTRY.fullmatch(line):
            out.append(f"{'######' if entry[1] else '#####'} {entry[2]}")
        elif (code := _CODE.fullmatch(line)) or (line.endswith("::") and not line.lstrip().startswith("..")):
            out += [] if code else [_inline(line[:-1]), ""]
            while code and at < len(lines) and _OPTION.fullmatch(lines[at]):
                out.append(lines[at].strip())  # such as a caption, which is no part of the code
                at += 1
            margin, start = _indent(line), at
            while at < len(lines) and (not lines[at] or _indent(lines[at]) > margin):
                at += 1
            if block := dedent("\n".join(lines[start:at])).strip("\n"):
                out += [*fenced(block, (code and code[1]) or "").split("\n"), ""]
        elif line or out[-1:] not in ([], [""]):
            out.append(_inline(line))
    text = "\n".join(out)
    return Document("", text, targets=targets, marks=by_anchor(text, entries.marks), links=rst_links(text, url))


class _Entries:
    """Collects the marks of API entries, whose names are qualified by the module and the class around them."""

    def __init__(self) -> None:
        self.marks: dict[int, Mark] = {}  # by line of the output
        self._module = ""
        self._open: list[tuple[int, int]] = []  # the indent and the line of each entry that the text is inside

    def read(self, line: str, following: list[str], output_line: int) -> None:
        while line and self._open and self._open[-1][0] >= _indent(line):
            self._open.pop()
        if module := _MODULE.fullmatch(line):
            self._module = "" if module[1] == "None" else module[1]
        if self._open and line.lstrip().startswith(".. deprecated"):
            at = self._open[-1][1]
            if deprecates_entry(" ".join(following)):
                self.marks[at] = replace(self.marks[at], deprecated=True)
        elif (entry := _ENTRY.fullmatch(line)) and (mark := heading_mark(entry[2], is_entry=True)) and mark.names:
            owner = self.marks[self._open[-1][1]].names[0] if self._open else self._module
            name = mark.names[0]
            is_qualified = name.startswith(f"{owner.partition('.')[0]}.")
            if owner and not (is_qualified or _UNSCOPED.search(line)):
                member = name.removeprefix(f"{owner.rpartition('.')[2]}.")
                mark = replace(mark, names=(f"{owner[-_MAX_OWNER_CHARS:]}.{member}", *mark.names))
            self.marks[output_line] = mark
            self._open.append((len(entry[1]), output_line))


def _is_title(line: str, underline: str, before: list[str]) -> bool:
    return before[-1:] == [underline] or (before[-1:] in ([], [""]) and not line.startswith(" "))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _inline(line: str) -> str:
    return line if _ADORNMENT.fullmatch(line) else without_roles(line).replace("``", "`")


def without_roles(text: str) -> str:
    """`text` with each role, such as a cross-reference, reduced to the words that a reader sees."""

    def text_of(role: re.Match[str]) -> str:
        return _SCRIPTS[role[1]] + role[2] if role[1] in _SCRIPTS else f"`{role[2].rstrip()}`"

    return _ROLE.sub(text_of, text.replace("\\ :", ":"))
