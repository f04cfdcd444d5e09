"""The Markdown that every page becomes: its code fences, links, sections and outline."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import category
from urllib.parse import unquote

from webseek.core.text import shorten, text_size


class Section(NamedTuple):
    """A heading and the text up to the next one. Text before any heading has level 0."""

    level: int
    heading: str
    anchor: str  # the `{#id}` after the heading, else its slug
    parents: tuple[int, ...]  # the indexes of the sections that it is inside, outermost first
    start: int  # the offset of the heading
    body: int  # of what follows the heading
    end: int  # and of the next heading
    is_empty: bool  # there is nothing between the two


MAX_SIGNATURES = 12  # of one entry

# A link or an image. One level of brackets may nest in its text, and one of parentheses in its target.
LINK = re.compile(
    r"\[(?P<text>(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+)\]"
    r"\((?P<target>(?:[^()\s]++|\([^()\s]*+\))*+)(?: \"[^\"\n]{0,200}\")?\)"
)
# A fenced line that names a command's option, as manuals set it above its description.
OPTION_BLOCK = re.compile(r"[^\n]*+\n *--?[^\W\d][^\n]*+\n[^\n]*+\n?")

# These start with the line break, not `^`, because `re` scans much faster for a literal.
_FENCE = re.compile(r"\n[ \t]*+(?:[-*+] +|\d{1,3}\. +)?(?P<marks>`{3,}+|~{3,}+)(?P<info>[^\n]*+)")
_HEADING = re.compile(r"\n(?:(?P<hashes>#{1,6})[ \t](?P<name>[^\n]*+)|(?P<rule>={3,}+|-{3,}+)[ \t]*+(?=\n|\Z))")
_ID = re.compile(r"\{ ?#([^\s{}]+) ?\}$|<a (?:name|id)=\"([^\s\"{}]+)\"></a>")
_IN_ADDRESS = re.compile(r"[/#.:]")
_NOT_IN_SLUG = re.compile(r"[^\w -]")
_MAX_HEADING_CHARS = 1_000
_MAX_SLUG_CHARS = 100
_OUTLINE_HEADING_SIZE = 60


def fenced(code: str, language: str = "") -> str:
    """`code` as a block, in a fence longer than any that it holds."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each block of code, its fences included. One that is never closed ends with the text."""
    start, opening = 0, ""
    for line in _FENCE.finditer("\n" + text):
        if not opening and "`" not in line["info"]:
            start, opening = line.start(), line["marks"]
        # An example that is commented out may close its fence and the comment on one line.
        elif opening and line["marks"].startswith(opening) and line[0].removesuffix("-->").strip() == line["marks"]:
            yield start, line.end() - 1
            opening = ""
    if opening:
        yield start, len(text)


def fence_of(block: str) -> str:
    """The backticks or tildes that open a block of code."""
    opening = _FENCE.match("\n" + block)
    return opening["marks"] if opening else ""


def unlinked(prose: str) -> str:
    """`prose` with each link reduced to its text. Code such as `calls[0](x)` stays."""
    if "](" not in prose:
        return prose
    return LINK.sub(lambda link: link["text"] if _IN_ADDRESS.search(link["target"]) else link[0], prose)


def split_sections(text: str) -> list[Section]:
    """The sections of `text`, in order."""
    headings = list(_headings(text))
    starts = [*(start for start, *_ in headings), len(text)]
    sections = [Section(0, "", "", (), 0, 0, starts[0], False)] if text[: starts[0]].strip() else []
    taken = Counter(given for *_, given in headings if given)
    unused = set(taken)
    above: list[int] = []
    for (start, body, level, heading, given), end in zip(headings, starts[1:], strict=True):
        while above and sections[above[-1]].level >= level:
            above.pop()
        anchor = given if given in unused else _new_slug(given or heading, taken)  # a page may give one id twice
        unused.discard(given)
        sections.append(Section(level, heading, anchor, tuple(above), start, body, end, not text[body:end].strip()))
        above.append(len(sections) - 1)
    return sections


def section_span(sections: Sequence[Section], index: int) -> tuple[int, int]:
    """The start and end of a section with all the sections inside it."""
    last = own = last_signature(sections, index)
    while last + 1 < len(sections) and own in sections[last + 1].parents:
        last += 1
    return sections[index].start, sections[last].end


def last_signature(sections: Sequence[Section], index: int) -> int:
    """The section that has this one's text. Headings of one level with nothing between them are one entry's."""
    for at in range(index, min(index + MAX_SIGNATURES, len(sections) - 1)):
        if not sections[at].is_empty or sections[at + 1].level != sections[at].level:
            return at
        index = at + 1
    return index


def find_section(sections: Sequence[Section], fragment: str) -> int | None:
    """The index of the section that a URL's fragment names: by its anchor, else by its heading, in any case."""
    wanted = unquote(fragment).removeprefix("user-content-")  # GitHub's prefix for the ids of a README
    anchors = [unquote(section.anchor).removeprefix("user-content-") for section in sections]
    if wanted and wanted in anchors:
        return anchors.index(wanted)
    loose = slug(wanted)
    for names in anchors, [section.heading for section in sections]:
        for index, name in enumerate(names):
            if loose and slug(name) == loose:
                return index
    return None


def slug(heading: str) -> str:
    """The anchor that GitHub and most site generators give a heading."""
    kept = _NOT_IN_SLUG.sub(lambda char: char[0] if category(char[0])[0] == "M" else "", heading.lower())
    return kept.replace(" ", "-")


def outline(sections: Sequence[Section], most: int) -> str:
    """A line for each heading with its `#anchor`, to the greatest depth that has a `text_size` of at most `most`.

    Each line is priced with two characters more, for the mark that quotes it.
    """
    headed = [section for section in sections if section.heading]
    if sum(not section.parents for section in headed) == 1 < len(headed):  # the page's title
        headed = headed[1:]
    top = min((len(section.parents) for section in headed), default=0)
    entries = [(len(section.parents) - top, _outline_entry(section)) for section in headed]
    for deepest in range(max((depth for depth, _ in entries), default=0), -1, -1):
        lines = [" " * depth + entry for depth, entry in entries if depth <= deepest]
        if sum(text_size(line) + 3 for line in lines) <= most:
            return "\n".join(lines)
    room = most - len(f"> … and {len(lines)} more\n")
    shown = 0
    while (room := room - text_size(lines[shown]) - 3) >= 0:
        shown += 1
    return "\n".join([*lines[:shown], f"… and {len(lines) - shown} more"]) if shown else ""


def _outline_entry(section: Section) -> str:
    """The anchor alone, where it says all that the heading does."""
    name = section.heading.partition("(")[0] or section.heading
    if all(word in section.anchor.lower() for word in re.findall(r"[^\W_]+", name.lower())):
        return f"#{section.anchor}"
    return f"#{section.anchor} {shorten(section.heading, _OUTLINE_HEADING_SIZE)}"


def _new_slug(heading: str, taken: Counter[str]) -> str:
    """A slug that is not yet `taken`. Repeats are numbered, as on GitHub."""
    name = base = slug(heading)[:_MAX_SLUG_CHARS] or "section"
    while name in taken:
        name = f"{base}-{taken[base]}"
        taken[base] += 1
    taken[name] += 1
    return name


def _headings(text: str) -> Iterator[tuple[int, int, int, str, str]]:
    """The start, end, level, text and id of each heading outside code."""
    lines = "\n" + text  # so a match starts at the offset that its line has in `text`
    prose = 0
    for code, after_code in [*code_blocks(text), (len(lines), 0)]:
        for mark in _HEADING.finditer(lines, prose, code):
            start, end = mark.start(), mark.end() - 1
            if mark["hashes"]:
                level, name = len(mark["hashes"]), mark["name"].strip().removesuffix(" " + mark["hashes"])
            else:  # the line above is a heading, if it stands alone
                start = text.rfind("\n", 0, max(0, start - 1)) + 1
                stands_alone = start >= prose and (start == 0 or text[start - 2 : start] == "\n\n")
                level = 1 if mark["rule"][0] == "=" else 2
                name = text[start : mark.start()].strip() if stands_alone else ""
            prose = end
            if name and len(name) <= _MAX_HEADING_CHARS:
                given = _ID.search(name)
                heading = unlinked(name.replace(given[0], "") if given else name).strip()
                yield start, end, level, heading, (given[1] or given[2]) if given else ""
        prose = after_code
