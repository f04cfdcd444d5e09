"""Marks on sections: API entries and their names, deprecations, and the releases of a changelog."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from webseek.extract.document import Mark
from webseek.extract.markdown import Section, split_sections

_NAME = r"[A-Za-z_$][\w$]*+(?:(?:\.|::|[-#:])[\w$]++)*+"
_CALL = re.compile(
    rf"(?:(?:new|async|static|def|class|fn|func|function) )*{_NAME}(?:\((?!s\)).*\)| \(\))(?: ?(?:->|[:→⇒]).*)?"
)
_QUALIFIED = re.compile(r"[A-Za-z_$][\w$]*+(?:(?:\.|::)[\w$]++)++")
_OPTION = re.compile(r"(?<![^\s,|/])--?[A-Za-z0-9][\w-]*")
_WORD = re.compile(_NAME)
_RECEIVER = re.compile(r"func \((?:\w+ )?\*?(\w+)[^)]*\) ")  # of a method in Go
_LABEL = re.compile(r"^(?:[A-Z][\w-]* ){0,2}(?:Function|Macro|Method|Variable|Command|Option|Class|Event|Type): ", re.I)
_AFTER_NAME = re.compile(r" ?[(=<{\[]| [—–-] | ?:+ | (?:extends|implements) ")
_MAX_SIGNATURE_WORDS = 5  # up to the name, as in `pub const unsafe fn name`
_MAX_NAMES = 8
_MAX_OPENING_CHARS = 2_000
# A label beside a name, which is no part of the name.
_DEPRECATED = re.compile(r"[(\[] ?deprecated\b|^deprecated:|\S deprecated$", re.IGNORECASE)
_ABOUT_ONE_USE = re.compile(r"\b(?:parameter|argument|keyword|passing|support for|emitted (?:if|when))", re.IGNORECASE)
_MARKDOWN_NOTICE = re.compile(
    r"\s*+(?><!--.*?-->)?\W*+(?:stability: 0 - )?(deprecated\b[^\n]*)", re.IGNORECASE | re.DOTALL
)
_LABELLED_CODE = re.compile(r"(?:[A-Za-z ]+: )?(`[^`]+`(?:$|, `.*| \(.*))")
_ABOUT_LEGACY = re.compile(r"\b(?:deprecated|legacy)\b", re.IGNORECASE)

_VERSION = r"(?P<version>\d+(?:\.\d+)+(?:[-.]?(?:alpha|beta|rc|a|b|dev|post|pre|next|canary)(?:\.?\d+)?)?)(?![\w.]*\w)"
_RELEASE = re.compile(
    r"[\[`]?(?:\d{4}-\d\d-\d\d\W+)?(?:(?:version|release|changes in(?: version)?) )?v?"
    rf"{_VERSION}[\])`]?(?:$| ?[-–—(\[/:,]| \d{{4}}-)",
    re.IGNORECASE,
)
_NAMED_RELEASE = re.compile(rf"(?:[A-Z][\d.]+ )?(?:[^\s\d]\S* ){{0,5}}?(?:\S+@|v)?{_VERSION}", re.IGNORECASE)
_NUMBERED_TITLE = re.compile(r"[\d.]+ +[^\W\d]")
_CHANGELOG = re.compile(r"change-?log|\bchanges\b|\bhistory\b|\bnews\b|\breleases?\b|what.?s.?new", re.IGNORECASE)
_HEADING_WITH_VERSION = re.compile(r"\n#[^\n]*?\d\.\d|\n[-=]{3}")


def by_anchor(text: str, by_line: Mapping[int, Mark]) -> dict[str, Mark]:
    """The marks of the headings on the given lines of `text`, keyed by the anchors of their sections."""
    marks, line, offset = {}, 0, 0
    for section in split_sections(text) if by_line else ():
        line, offset = line + text.count("\n", offset, section.start), section.start
        if section.level and line in by_line:
            marks[section.anchor] = by_line[line]
    return marks


def heading_mark(
    heading: str, element_id: str = "", *, is_entry: bool = False, deprecated: bool = False
) -> Mark | None:
    """The mark of a heading, given as plain text. A call such as `open(path)` is an entry whatever its markup."""
    if labelled := _DEPRECATED.search(heading):
        heading = re.sub(r"(?i)[(\[] ?deprecated\b.*|^deprecated:| deprecated$", "", heading).strip()
    if (is_entry or _CALL.fullmatch(heading)) and (names := _entry_names(heading, element_id)):
        return Mark("entry", names, deprecated=deprecated or bool(labelled))
    return Mark(deprecated=True) if deprecated or labelled or _ABOUT_LEGACY.search(heading) else None


def deprecates_entry(notice: str) -> bool:
    """Whether a deprecation notice is about its whole entry, rather than a parameter or one way to call it."""
    return not _ABOUT_ONE_USE.search(notice[:200].partition(". ")[0])


def _entry_names(signature: str, element_id: str) -> tuple[str, ...]:
    """The names that a signature defines. The element's id comes first if it is the qualified name, as in Sphinx."""
    if signature.startswith("-"):
        return tuple(sorted(dict.fromkeys(_OPTION.findall(signature)[:_MAX_NAMES]), key=len, reverse=True))
    signature = _RECEIVER.sub(r"\1.", _LABEL.sub("", signature), count=1)
    words = _WORD.findall(_AFTER_NAME.split(signature, maxsplit=1)[0])
    if not 0 < len(words) <= _MAX_SIGNATURE_WORDS:
        return ()
    named_by_id = [word for word in words if f".{element_id}".endswith(f".{word}")]
    if named_by_id and _QUALIFIED.fullmatch(element_id):
        return tuple(dict.fromkeys([element_id, named_by_id[-1]]))
    if named_by_id or len(words) == 1 or "(" in signature or words[-2] in ("class", "struct", "enum", "type", "trait"):
        return ((named_by_id or words)[-1],)
    return (" ".join(words),)  # such as the command `git remote add`


def markdown_marks(text: str) -> dict[str, Mark]:
    """The entries of a Markdown file: the headings that are one span of code, or a call."""
    marks = {}
    for section in split_sections(text):
        code = _LABELLED_CODE.fullmatch(section.heading)
        notice = _MARKDOWN_NOTICE.match(text, section.body, min(section.end, section.body + _MAX_OPENING_CHARS))
        heading = re.sub(r"[`\\]", "", code[1] if code else section.heading)
        if mark := heading_mark(heading, is_entry=bool(code), deprecated=bool(notice and deprecates_entry(notice[1]))):
            marks[section.anchor] = mark
    return marks


def with_releases(marks: dict[str, Mark], text: str, name: str) -> dict[str, Mark]:
    """`marks` and those of the releases in `text`. `name` is the document's title and the end of its address."""
    if not _HEADING_WITH_VERSION.search("\n" + text):
        return marks
    sections = split_sections(text)
    versions = _versions(sections, is_changelog=bool(_CHANGELOG.search(name)))
    return marks | {
        anchor: replace(marks.get(anchor, Mark()), role="release", names=(), version=version)
        for anchor, version in versions.items()
    }


def _versions(sections: Sequence[Section], *, is_changelog: bool) -> dict[str, str]:
    """The version of each release, by anchor. Outside a changelog, one heading such as "1.2" is not enough."""
    found: dict[int, str] = {}
    for index, section in enumerate(sections):
        match = _RELEASE.match(section.heading)
        if not match and is_changelog and not _NUMBERED_TITLE.match(section.heading):
            match = _NAMED_RELEASE.match(section.heading)
            # Under a release, "Dropped Python 3.8" is a change. Under "4.2", "Django 4.2.1" is a release.
            outer = [found[at] for at in section.parents if at in found]
            if match and outer and not match["version"].startswith(f"{outer[-1]}."):
                continue
        if match:
            found[index] = match["version"]
    return {sections[at].anchor: version for at, version in found.items()} if is_changelog or len(found) > 1 else {}
