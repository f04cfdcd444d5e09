"""reStructuredText with its titles, API entries and code written as Markdown. The rest reads well as it is."""

import re
from textwrap import dedent

_MAX_LINES = 300_000  # anything longer is data, and is left as it is
_ADORNMENT = re.compile(r"([-=~^\"'`#*+:._])\1{2,}+")
_ENTRY = re.compile(
    r"( *+)\.\. (?:\w+:)?(?:function|class|method|classmethod|staticmethod|attribute|property|data|exception|decorator"
    r"|macro|type|member|option|envvar|confval):: (.+)"
)
_CODE = re.compile(r" *+\.\. (?:code|code-block|sourcecode):: *(\S*)")
_ROLE = re.compile(r":(?:\w{1,20}:){1,2}`[~!]?([^`<\n]{1,200})(?:<[^`\n]{1,200}>)?`")


def to_markdown(text: str) -> str:
    if text.count("\n") > _MAX_LINES:
        return text
    lines = [line.rstrip() for line in text.expandtabs().split("\n")]
    styles: list[tuple[str, bool]] = []  # a title's level is the order in which its style first appears
    out: list[str] = []
    at = 0
    while at < len(lines):
        line, below = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
        at += 1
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
            margin, start = _indent(line), at
            while at < len(lines) and (not lines[at] or _indent(lines[at]) > margin):
                at += 1
            if not code:
                out += [_inline(line[:-1]), ""]
            if block := dedent("\n".join(lines[start:at])).strip("\n"):
                fence = "````" if "```" in block else "```"
                out += [fence + (code[1] if code else ""), block, fence, ""]
        else:
            out.append(_inline(line))
    return "\n".join(out)


def _is_title(line: str, underline: str, before: list[str]) -> bool:
    return before[-1:] == [underline] or (before[-1:] in ([], [""]) and not line.startswith(" "))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _inline(line: str) -> str:
    if _ADORNMENT.fullmatch(line):
        return line
    return _ROLE.sub(lambda role: f"`{role[1].rstrip()}`", line).replace("``", "`")
