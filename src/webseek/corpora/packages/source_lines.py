"""The lines of one source file that bear on a question: a message, a definition, or a place that has its words."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from webseek.core.text import shorten

_MAX_LINES = 10  # of one place
_MAX_LINE_SIZE = 240
_MAX_OCCURRENCES = 400  # of one word in one file
_CLUSTER_CHARS = 350
_LOOK_AROUND = 400  # lines, for the definition that a place belongs to
_NEAR_LINES = 40  # a line that is further from the match is outside its address
_QUOTED_WORDS = 3
_WEIGHED_CLUSTERS = 12
_GAP = "…"

_DEFINITION = re.compile(
    r"\s*+(?:(?:export|default|declare|async|static|abstract)\s++)*+"
    r"(?:(?:def|class|function\*?|interface)\s++[\w$]|[\w$. ]{1,80}= ?(?:async )?function\b"
    r"|(?!(?:if|for|while|switch|catch|return|else)\b)[\w$]++\(.*\) ?\{$)"
)
_COMMENT = ("#", "//", "/*", "*")
# A line that only passes names on.
_IMPORT = re.compile(r"""\s*+(?:import |from \S++ import |export [{*]|["']?\w++["']?(?: as \w++)?,$)|.*\brequire\(""")
_TRIPLE_QUOTED = re.compile(r"""(?s)("{3}|'{3}).*?\1""")
_ASSIGNED = re.compile(r"\s*+(?:(?:export|const|let|var) )*+([A-Z][A-Z\d_]{2,})(?:: ?[\w\[\]]++)? ?=")
_CONSTANT = re.compile(r"(?<![\w.$])_?[A-Z][A-Z\d]*+_[A-Z\d_]++(?![\w(.])")
_LITERAL = re.compile(r"""(?<![\w\[])\d|(?<!\[)["'`]|\b(?:[Tt]rue|[Ff]alse)\b""")


class Place(NamedTuple):
    """Some lines of a file, numbered from 0, and how well they match."""

    lines: Sequence[int]
    focus: int  # the line that matched
    score: float


class SourceFile:
    """The text of a Python, JavaScript or TypeScript file. It is searched by its layout, and never parsed."""

    def __init__(self, text: str, *, is_python: bool) -> None:
        self._text = text.replace("\r\n", "\n")
        self._lines = self._text.split("\n")
        self._starts = list(accumulate((len(line) + 1 for line in self._lines), initial=0))
        self._is_python = is_python
        # Letters outside ASCII stay as they are, since folding them could move offsets.
        self._folded = self._text.encode().lower().decode()

    def messages(self, phrases: Sequence[str], words: Set[str]) -> Iterator[Place]:
        """The strings that have one of `phrases`, each scored by the share of `words` that it has.

        A word counts half outside a phrase. One short phrase proves nothing, unless it is the whole question.
        """
        offsets = sorted({at for phrase in phrases for at in islice(self._offsets(phrase), 20)})
        for number, at in {self._line_at(at): at for at in offsets}.items():
            before = self._text[self._line_start(at) : at]
            if span := next((each for each in self._long_strings if at in each), None):
                if span in self._docstrings:
                    continue
                first, last = self._line_at(span.start), self._line_at(span.stop)
            elif before.lstrip().startswith(_COMMENT) or not re.search("[\"'`]", before):
                continue
            else:
                first = self._statement_start(number)
                last = max(number + 1, self._statement_end(first))
            shown = range(max(first, number - 4), min(last + 1, number + _MAX_LINES - 2, len(self._lines)))
            found = " ".join(self._lines[max(0, number - 1) : number + 2]).lower()
            quoted = {word for phrase in phrases if phrase in found for word in phrase.split()}.intersection(words)
            if len(quoted) >= min(_QUOTED_WORDS, len(words)):
                context = self._use_of(first) or [*self._enclosing(first), *self._condition(first)]
                share = (len(quoted) + sum(word in found for word in words)) / (2 * len(words))
                yield Place([*context, first, *shown], number, share)

    def definitions(self, name: str) -> Iterator[Place]:
        """Where `name` is given a value that is spelt out, with the constant that the value names."""
        spelling = "[_-]?".join(map(re.escape, name.split("_")))
        pattern = re.compile(
            rf"""(?i)(?:^\s*+(?:(?:export|const|let|var|static) |(?:self|this|exports)\.)*+|def .*[(,] ?)["']?"""
            rf"""(?:_?default_?)?{spelling}["']?(?:: ?[\w\[\]|., ]+?)?(?: ?=(?![=>])|:)(?P<value>.*)"""
        )
        last_word = name.rpartition("_")[2].lower()
        for number, at in {self._line_at(at): at for at in self._offsets(last_word)}.items():
            line = self._lines[number]
            if (
                len(line) > _MAX_LINE_SIZE
                or not (found := pattern.search(line))
                or any(at in each for each in self._docstrings)
            ):
                continue
            last = self._statement_end(number)
            value = " ".join([found["value"], *self._lines[number + 1 : last + 1]])
            constants = [] if _LITERAL.search(value.split(",")[0]) else _CONSTANT.findall(value.split(",")[0])
            declared = [each for constant in constants[:1] for each in self._assignment_of(constant)]
            if declared or _LITERAL.search(value):
                enclosing = self._enclosing(number)
                is_local = any("def " in self._lines[each] or "function" in self._lines[each] for each in enclosing)
                is_default = "default" in f"{line} {value}".lower()
                lines = [*declared, *enclosing, *self._comment_above(number), *range(number, last + 1)]
                yield Place(lines, number, 1 + is_default + bool(declared) - is_local / 2)

    def declarations(self, name: str) -> Iterator[Place]:
        """The functions, classes and methods that are called `name`, with the start of their docs."""
        pattern = re.compile(rf"(?:\b(?:def|class|function|interface|type) |^\s*+|\.prototype\.){re.escape(name)}\b")
        for number in dict.fromkeys(map(self._line_at, self._offsets(name.lower()))):
            line = self._lines[number]
            is_signature = not self._is_python and re.search(r"\): .+;$", line)
            if len(line) < 4 * _MAX_LINE_SIZE and pattern.search(line) and (_DEFINITION.match(line) or is_signature):
                body = range(number, min(len(self._lines), number + (_MAX_LINES if self._is_python else 1)))
                lines = [*self._enclosing(number), *self._comment_above(number), *body]
                is_overload = self._lines[number - 1].endswith("overload")  # the docs are on the implementation
                is_documented = not is_overload if self._is_python else bool(self._comment_above(number))
                yield Place(lines, number, 1 + is_documented + (not self._indent(number)) / 2)

    def clusters(self, weights: Mapping[str, float], *, with_docstrings: bool) -> list[Place]:
        """The places where different words are near each other, best first. Each scores the sum of their `weights`."""
        found = sorted((at, word) for word in weights for at in self._offsets(word))
        found = [each for each in found if not _IMPORT.match(self._lines[self._line_at(each[0])][:_MAX_LINE_SIZE])]
        skipped = [] if with_docstrings else self._docstrings
        spans = []
        for index, (start, _) in enumerate(found):
            near = {word: at for at, word in reversed(found[index : index + 30]) if at < start + _CLUSTER_CHARS}
            spans.append(
                (sum(weights[word] * self._wholeness(at) for word, at in near.items()), start, max(near.values()))
            )
        places: list[Place] = []
        taken: list[int] = []
        for score, start, end in sorted(spans, key=lambda span: (-span[0], span[2] - span[1])):
            if any(abs(start - other) < 2 * _CLUSTER_CHARS for other in taken) or any(
                start in each for each in skipped
            ):
                continue
            first, last = self._line_at(start), self._line_at(end)
            is_comment = not self._is_python and self._lines[first].lstrip().startswith(_COMMENT)
            owner = self._documented(last) if is_comment else self._enclosing(first)
            shown = range(first, min(max(last + 1, first + 2), first + _MAX_LINES - 1, len(self._lines) - 1) + 1)
            name, text = (" ".join(self._lines[each] for each in lines).lower() for lines in (owner, shown))
            score += sum(weights[word] for word in weights if word in name and word not in text)
            places.append(Place([*owner, *shown], first, score))
            taken.append(start)
            if len(places) == _WEIGHED_CLUSTERS:
                break
        return sorted(places, key=lambda place: -place.score)[:3]

    def shown(self, place: Place) -> tuple[str, int, int]:
        """The text of a place with its gaps marked, and its first and last lines near the match, from 1."""
        numbers = sorted({number for number in place.lines if self._lines[number].strip()})
        margin = min(map(self._indent, numbers))
        lines = []
        for before, number in zip([numbers[0], *numbers], numbers, strict=False):
            if number - before > _NEAR_LINES:
                lines.append(f"{_GAP} {{#L{number + 1}}}")
            elif "".join(self._lines[before + 1 : number]).strip():
                lines.append(_GAP)
            lines.append(shorten(self._lines[number][margin:].rstrip(), _MAX_LINE_SIZE))
        near = [number + 1 for number in numbers if abs(number - place.focus) <= _NEAR_LINES]
        return "\n".join(lines), near[0], near[-1]

    def _offsets(self, needle: str) -> Iterator[int]:
        return (each.start() for each in islice(re.finditer(re.escape(needle), self._folded), _MAX_OCCURRENCES))

    def _wholeness(self, offset: int) -> float:
        """A word in prose says more than one inside an identifier, which a file repeats many times."""
        return 1 if self._text[offset - 1 : offset].isspace() and self._text[offset].islower() else 0.7

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def _line_start(self, offset: int) -> int:
        return self._starts[self._line_at(offset)]

    def _indent(self, number: int) -> int:
        return len(self._lines[number]) - len(self._lines[number].lstrip())

    @cached_property
    def _long_strings(self) -> list[range]:
        return [range(*each.span()) for each in _TRIPLE_QUOTED.finditer(self._text)] if self._is_python else []

    @cached_property
    def _docstrings(self) -> list[range]:
        first_on_line = {self._line_start(each.start): each for each in reversed(self._long_strings)}
        return [each for start, each in first_on_line.items() if not self._text[start : each.start].strip(" \trRu")]

    def _statement_start(self, number: int) -> int:
        first = number
        while first > max(0, number - 3) and self._lines[first - 1].rstrip().endswith(("(", ",", "+", '"', "'", "=")):
            first -= 1
        return first

    def _statement_end(self, first: int) -> int:
        """The line that closes the brackets which `first` opens, or else the last one that there is room for."""
        depth, last = 0, first
        for last in range(first, min(first + _MAX_LINES // 2, len(self._lines))):
            line = self._lines[last]
            if (depth := depth + sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))) <= 0:
                break
        return last

    def _enclosing(self, number: int) -> list[int]:
        """The first line of the innermost definition around a line, if there is one."""
        indent = self._indent(number)
        for above in range(number - 1, max(-1, number - _LOOK_AROUND), -1):
            line = self._lines[above]
            if indent and line.strip()[:1] not in ("", ")", "#") and self._indent(above) < indent:
                if _DEFINITION.match(line[:_MAX_LINE_SIZE]):
                    return [above]
                indent = self._indent(above)
        return []

    def _condition(self, number: int) -> list[int]:
        """The `if` or `except` that a line is directly under."""
        outer = (
            each for each in range(number - 1, max(-1, number - 4), -1) if self._indent(each) < self._indent(number)
        )
        return [
            each
            for each in islice(outer, 1)
            if re.match(r"[\s}]*+(?:el(?:se )?)?(?:if|except|catch)\b", self._lines[each])
        ]

    def _documented(self, number: int) -> list[int]:
        """The line of code that the comment at a line stands over."""
        below = range(number + 1, min(number + _LOOK_AROUND, len(self._lines)))
        code = (each for each in below if (line := self._lines[each].strip()) and not line.startswith(_COMMENT))
        return list(islice(code, 1))

    def _comment_above(self, number: int) -> range:
        """The start of the comment that stands over a line."""
        first = number
        while first > max(0, number - _LOOK_AROUND) and self._lines[first - 1].lstrip().startswith(_COMMENT):
            first -= 1
        return range(first, min(number, first + 4))

    def _assignment_of(self, constant: str) -> list[int]:
        lines = map(self._line_at, self._offsets(constant.lower()))
        return [each for each in lines if (found := _ASSIGNED.match(self._lines[each])) and found[1] == constant][:1]

    def _use_of(self, number: int) -> list[int]:
        """If this line gives a message to a constant, the first line that uses it, under its definition."""
        if not (found := _ASSIGNED.match(self._lines[number])):
            return []
        lines = (each for each in map(self._line_at, self._offsets(found[1].lower())) if each > number)
        use = next((each for each in lines if re.search(rf"\b{found[1]}\b", self._lines[each])), None)
        return [] if use is None else [*self._enclosing(use), *range(self._statement_start(use), use + 1)]
