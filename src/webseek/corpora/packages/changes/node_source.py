"""The references in a project's JavaScript or TypeScript file, from its tokens. Scopes are not told apart."""

import re
from collections.abc import Collection, Iterator, Mapping

from webseek.corpora.packages.changes.references import DEFAULT, Call, Reference, Source, Step
from webseek.corpora.packages.node.declarations import COMMENT, LITERAL

_TOKEN = re.compile(rf"(?P<comment>{COMMENT})|{LITERAL}|[\w$#]++|\.\.\.|\?\.(?!\d)|=>|[=!]==?|\\?\S")
_PLACEHOLDER = re.compile(r"\$\{([^{}`]*+)\}")
_NAME = re.compile(r"[A-Za-z_$#][\w$]*")
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_MAX_CLAUSE_TOKENS = 2_000
_MAX_GENERIC_TOKENS = 40


def read_node(text: str, imports: Collection[str], classes: Mapping[str, Reference]) -> Source:
    """`imports` has the package's name, and `classes` what the project's files export that was made with it."""
    return _Reader(text, imports, classes).read()


def _tokens(text: str, line: int = 1) -> Iterator[tuple[str, int]]:
    """Each token with its line. The expressions in a template follow it, in brackets."""
    at = 0
    for token in _TOKEN.finditer(text):
        line, at = line + text.count("\n", at, token.start()), token.start()
        if not token["comment"]:
            yield token[0], line
        for number, part in enumerate(token[0].split("\n")) if token[0][0] == "`" else ():
            for inside in _PLACEHOLDER.findall(part):
                yield from _tokens(f"[{inside}]", line + number)


class _Reader:
    def __init__(self, text: str, imports: Collection[str], classes: Mapping[str, Reference]) -> None:
        tokens = [("", 1)] * 3 + [*_tokens(text)] + [("", 1)] * 4  # so that every token has neighbours
        self._words, self._lines = [word for word, _ in tokens], [line for _, line in tokens]
        self._imports, self._classes = imports, classes
        self._source = Source([], {}, set())
        self._bound: dict[str, Reference | None] = {}
        self._partner: dict[int, int] = {}  # of each bracket
        opened: list[int] = []
        for at, word in enumerate(self._words):
            if word in _BRACKETS:
                opened.append(at)
            elif opened and word == _BRACKETS[self._words[opened[-1]]]:
                self._partner[at] = opened.pop()
                self._partner[self._partner[at]] = at

    def read(self) -> Source:
        words, at = self._words, 0
        while (at := at + 1) < len(words) - 4:
            if words[at - 1] in (".", "?.") or not _NAME.fullmatch(words[at]):
                continue
            if words[at] in ("import", "export") and (end := self._import(at)):
                at = end
            elif words[at] == "class":
                self._bound["this"] = None
            elif words[at + 1] == "(" and words[self._partner.get(at + 1, at) + 1] == "{":
                self._source.defined.add(words[at])
            elif words[at + 1] not in (":", "=") or words[at - 1] == "?":
                self._expression(at)
            elif words[at - 1] in ("const", "let", "var"):
                self._bound[words[at]] = None
        return self._source

    def _module(self, at: int) -> Reference | None:
        name = self._words[at][1:-1]
        is_ours = self._words[at][:1] in "'\"`" and any(f"{name}/".startswith(f"{each}/") for each in self._imports)
        return Reference(name, line=self._lines[at]) if is_ours else None

    def _import(self, start: int) -> int:
        """Bind the names of `import … from` or `export … from`. Returns the statement's end, or 0 for any other."""
        words, at = self._words, start + 1
        while words[at][:1] not in ("'", '"'):
            is_clause = words[at] in ("{", "}", ",", "*") or _NAME.fullmatch(words[at])
            if not is_clause or words[at] in ("import", "export") or at - start > _MAX_CLAUSE_TOKENS:
                return 0
            at += 1
        if words[at - 1] not in ("from", "import"):
            return 0
        module, in_braces = self._record(self._module(at)), False
        for index in range(start + 1, at - 1):
            word = words[index]
            in_braces = word == "{" or (in_braces and word != "}")
            is_keyword = word == "type" and words[index + 1] not in (",", "}", "as", "from")
            if word in ("{", "}", ",", "as") or words[index - 1] == "as" or is_keyword:
                continue
            step = Step(self._lines[index], word if in_braces else DEFAULT)
            found = self._record(module and (module if word == "*" else module.then(step)))
            is_own = words[at][1:2] in (".", "~", "#") or words[at][1:3] == "@/"
            self._bound[words[index + 2] if words[index + 1] == "as" else word] = found or (
                self._classes.get(word) if is_own else None
            )
        return at

    def _expression(self, start: int) -> None:
        words, line, at = self._words, self._lines[start], start + 1
        if words[start] in ("require", "import") and words[at] == "(" and (module := self._module(at + 1)):
            reference, at = module._replace(is_required=words[start] == "require"), at + 3
        elif words[start] == "this" and (known := self._bound.get(f"this.{words[at + 1]}")):
            reference, at = known.at(line, words[at + 1]), at + 2
        elif known := self._bound.get(words[start]):
            reference = known.at(line, words[start])
        else:
            reference = Reference("", (Step(line, words[start]),))
        while at < len(words) - 4:
            at = self._after_generics(at)
            if words[at] in (".", "?.") and _NAME.fullmatch(words[at + 1]):
                reference, at = reference.then(Step(self._lines[at + 1], words[at + 1])), at + 2
            elif words[at] == "(" and at in self._partner:
                reference, at = reference.then(Step(self._lines[at], call=self._call(at))), self._partner[at] + 1
            elif words[at] in ("!", "?."):
                at += 1
            else:
                break
        if reference.module or len(reference.steps) > 1:
            self._record(reference)
        if reference.module:
            self._bind(start, reference)

    def _after_generics(self, start: int) -> int:
        """The `(` of `f<T>(`, or else `start`."""
        depth = 0
        for at, word in enumerate(self._words[start : start + _MAX_GENERIC_TOKENS], start):
            depth += (word == "<") - (word == ">")
            if depth <= 0:
                return at + 1 if at > start and self._words[at + 1] == "(" else start
        return start

    def _items(self, opening: int) -> list[int]:
        """The start of each item between a bracket and its partner."""
        starts, at, is_new = [], opening + 1, True
        while at < self._partner.get(opening, 0):
            if is_new:
                starts.append(at)
            is_new = self._words[at] == ","
            at = max(self._partner.get(at, at) + 1, self._after_generics(at))
        return starts

    def _call(self, opening: int) -> Call:
        starts = [self._words[at] for at in self._items(opening)]
        objects = (at for at in self._items(opening) if self._words[at] == "{")
        keys = frozenset(self._words[key].strip("'\"") for at in objects for key in self._items(at))
        return Call(len(starts) - starts.count("..."), keys, "..." in starts)

    def _bind(self, start: int, value: Reference) -> None:
        """Remember the variable that the expression at `start` is assigned to, or is the type or base class of."""
        words, line, at = self._words, self._lines[start], start - 1
        while words[at] in ("new", "await"):
            at -= 1
        is_called = bool(value.steps and value.steps[-1].call)
        instance = value if is_called else value.then(Step(line, call=Call(0, is_open=True)))
        name = words[at - 2] if words[at - 1] == "?" else words[at - 1]
        if words[at] == "extends" and words[at - 2] == "class":
            self._bound["this"] = self._bound[name] = self._source.classes[name] = instance
        elif words[at] == ":" and not is_called and _NAME.fullmatch(name):
            self._bound[name] = self._bound[f"this.{name}"] = instance
        elif words[at] == "=" and name == "}":
            for key in self._items(self._partner.get(at - 1, at)):
                found = self._record(value.then(Step(self._lines[key], words[key])))
                self._bound[words[key + 2] if words[key + 1] == ":" else words[key]] = found
        elif words[at] == "=" and words[at - 2] != ":":
            self._bound[f"{words[at - 3]}.{name}" if words[at - 2] == "." else name] = value
            if words[at - 3] == "export":
                self._source.classes[name] = value

    def _record(self, reference: Reference | None) -> Reference | None:
        if reference:
            self._source.references.append(reference)
        return reference
