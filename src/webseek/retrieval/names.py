"""Names as code writes them, and which headings and passages are the entry for one."""

import re

from webseek.retrieval.split import Heading

_NAME = re.compile(r"(?<![\w-])-{0,2}[\w$]++(?:(?:\.|::|-)[\w$]++)*+", re.ASCII)
_LIKE_CODE = re.compile(r"^-|[._:]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
VERSION = re.compile(r"v?(\d+(?:\.\d+)+)")
_NUMBERED_TITLE = re.compile(r"[\d.]+ +[^\W\d]")
_AFTER_SUBJECT = re.compile(r"(?<=[^ ]) ?[(=<{]| [—–-] |: (?=[a-z])")  # arguments, a default, a date or a type
# As Texinfo labels a definition.
_CATEGORY = re.compile(r"^(?:[A-Z][\w-]* ){0,2}(?:Function|Macro|Method|Variable|Command|Option|Form|Type): ", re.I)
_AFTER_TERM = re.compile(r"[*`]*+(?:[:=\n]| [|<{(=—–-]|\([^()]*\)[*`]*+(?:[:\n]| [|—–-]))")  # so not a sentence
_ARGUMENTS = re.compile(r"(?<=\w)\(")
_MEMBER = re.compile(r"(?<![\w$])([A-Za-z_]\w*+)(?:[.#]|::?)([A-Za-z_]\w*+)(?![.#:]+\w)", re.ASCII)
_MAX_NAMES = 12
_MAX_SUBJECT_WORDS = 3  # as in `async classmethod Pool.open`
_LABEL_CHARS = 120


def names_in(question: str) -> list[str]:
    """What `question` writes as code: `fs.rm`, `useState`, `sum()`, `--force`, `7.2.0`, or else its only word."""
    found = list(_NAME.finditer(question))
    is_one_word = len(question.split()) == 1
    names = [
        name[0]
        for name in found
        if is_one_word or _LIKE_CODE.search(name[0]) or question.startswith(("(", "`"), name.end())
    ]
    return names[:_MAX_NAMES]


def members_in(question: str) -> list[tuple[str, str]]:
    """The owner and the member in each name such as `strings.Split`, `Vec::push`, `Array#map` or `lists:sort`."""
    return _MEMBER.findall(question)[:_MAX_NAMES]


def is_titled(heading: str, question: str) -> bool:
    """Whether `question` is all of the heading before its arguments, as for the setting `timeout client <time>`."""
    words = question.lower().split()
    return (
        bool(words)
        and words[0] in heading.lower()
        and _AFTER_SUBJECT.split(heading, maxsplit=1)[0].lower().split() == words
    )


def subjects(heading: Heading) -> list[str]:
    """The names that a heading is the entry for: those of its mark, its anchor, and the name in its signature."""
    words = _NAME.findall(_AFTER_SUBJECT.split(_CATEGORY.sub("", heading.text), maxsplit=1)[0])
    return [*heading.mark.names, heading.anchor, *(words[-1:] if len(words) <= _MAX_SUBJECT_WORDS else [])]


def may_be_entry(heading: Heading, name: str) -> bool:
    """A quick test that every entry for `name` passes."""
    spelt = f"{heading.text} {heading.anchor} {heading.mark.version} {heading.mark.names}"
    return last_part(name) in spelt.lower()


def is_entry(heading: Heading, name: str) -> bool:
    """Whether the section under `heading` is the entry for `name`. `get` and `Client.get` name `httpx.Client.get`."""
    if version := VERSION.fullmatch(name):
        text = heading.mark.version or ("" if _NUMBERED_TITLE.match(heading.text) else heading.text)
        return not {version[1], f"{version[1]}.0"}.isdisjoint(VERSION.findall(text)[:1])
    if name.startswith("-"):
        return name in heading.text and name in _NAME.findall(heading.text)
    return any(is_short_for(name, subject) for subject in subjects(heading))


def without_arguments(heading: str) -> str:
    return _ARGUMENTS.split(heading, maxsplit=1)[0]


def last_part(name: str) -> str:
    """What all the ways to write a name have in common."""
    return name.replace("::", ".").rpartition(".")[2].lower()


def is_short_for(name: str, full: str) -> bool:
    """Whether `name` is `full` or its last parts, in any letter case."""
    return f".{full.lower()}".replace("::", ".").endswith(f".{name.lower()}".replace("::", "."))


def defines(text: str, name: str) -> bool:
    """Whether a passage starts with `name` as the term that it explains, as in a list or a table of options."""
    head = text[:_LABEL_CHARS].replace("[no-]", "")
    if name not in head:
        return False
    words = _NAME.findall(head)
    if name.startswith("-") and words and words[0].startswith("-"):  # `-f, --force`, on one line or on several
        lines = [_NAME.findall(line) for line in head.split("\n")]
        return any(name in line[:4] for line in lines if line and line[0].startswith("-"))
    return words[:1] == [name] and bool(_AFTER_TERM.match(head, head.index(name) + len(name)))
