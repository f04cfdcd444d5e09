"""Whether the hyphen at the end of a printed line belongs to its word. The rest of the document is the dictionary."""

import re
from collections import Counter
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
# Halves of English compounds that keep their hyphen, for a word that the document has only once.
_HEADS = frozenset(["built", "cross", "first", "high", "long", "low", "non", "self", "short", "third", "well"])
_TAILS = frozenset(["aware", "based", "defined", "free", "level", "like", "only", "party", "safe", "specific"])


class Vocabulary:
    def __init__(self, lines: Iterable[str]) -> None:
        self._counts = Counter(word for line in lines for word in _WORD.findall(line.lower()))

    def has_hyphen(self, start: str, end: str) -> bool:
        """Whether the word keeps its hyphen. `start` stands before it, and `end` opens the next line."""
        head, tail = start.lstrip("([{\"'“‘"), end.rstrip(".,;:!?)]}\"'”’")
        if not (head.isalpha() and _WORD.match(tail)) or (tail[0].isupper() and not head.isupper()):
            return True  # a flag, a path, a number or a name, which typesetters break only at its own hyphens
        head, tail = head.lower(), _WORD.findall(tail.lower())[0]
        joined, hyphenated = self._counts[head + tail], self._counts[f"{head}-{tail}"]
        if joined or hyphenated:
            return hyphenated > joined
        both_are_words = min(len(head), len(tail)) > 3 and min(self._counts[head], self._counts[tail]) > 1
        return both_are_words or head in _HEADS or tail in _TAILS
