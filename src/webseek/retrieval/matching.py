"""Where a question's terms occur in a list of texts.

A page is searched once, so scanning it for a dozen stems is much cheaper than tokenising and indexing it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from webseek.retrieval.terms import fold, identifiers, is_unspaced, name_parts, stem, words

_LONGEST_ENDING = 3
_MAX_WHOLE = 12
_HINT = 0.3  # what anything counts that is not a whole word or name of the question, as "dict" is in "defaultdict"
_ROOT_CHARS = 5  # the start of a long word, for the compounds and endings of other languages
_MARKED = re.compile(r"(?<![^\s`'\"(])(?:--?|[!#%@$/])[A-Za-z][\w-]*")  # `--force`, `%Z`, `#define`
_NAME_SIGN = re.compile(r"[-_.:!#%@$/]")
_VERSION = re.compile(r"\bv?(\d+(?:\.\d+)+)")
_ABOUT_A_RELEASE = re.compile(r"(?i)\b(?:changed|changes|changelog|new|release notes|version)\b(?![-_.(]\w)")


class Term(NamedTuple):
    stem: str
    word: str
    weight: float


def terms_of(question: str, titles: Sequence[str]) -> list[Term]:
    """The question's words, names, flags and versions. Their roots and parts, and pairs of words, are hints.

    So is a word that all the pages' `titles` have, such as the product's name: it led here, and leads no further.
    """
    topic = set.intersection(*({*map(stem, words(title))} for title in titles)) if titles else set()
    whole = [*_VERSION.findall(question), *_MARKED.findall(question)]
    if _VERSION.search(question):
        question = _ABOUT_A_RELEASE.sub(" ", _VERSION.sub(" ", question))  # its numbers mean nothing apart
    plain = words(question)
    names = identifiers(question)
    spaced = [word for word in plain if not is_unspaced(word)]
    terms = [
        *(Term(word[:_ROOT_CHARS], word, _HINT) for word in plain if len(word) > _ROOT_CHARS + 2),
        *(Term(f"{first} {stem(second)}", f"{first} {second}", _HINT) for first, second in pairwise(spaced)),
        *(Term(first + stem(second), first + second, _HINT) for first, second in pairwise(spaced)),
        *(Term(stem(part), part, _HINT) for name in names for part in name_parts(name)[:6] if len(part) > 2),
        *(Term(stem(word), word, _HINT if stem(word) in topic else 1.0) for word in plain),
        *(Term(name.lower(), name.lower(), 1.0) for name in [*names, *whole[:_MAX_WHOLE]]),
    ]
    return list({term.stem: term for term in terms}.values())


class Haystack:
    def __init__(self, texts: Sequence[str]) -> None:
        folded = [fold(text) for text in texts]
        self._text = "\n" + "\n".join(folded) + "\n"
        self._starts = list(accumulate((len(text) + 1 for text in folded), initial=1))

    def counts(self, term: Term) -> dict[int, float]:
        """How often `term` occurs in each text that has it, by that text's index."""
        counts: dict[int, float] = {}
        for at, worth in self._occurrences(term):
            index = bisect_right(self._starts, at) - 1
            counts[index] = counts.get(index, 0) + worth
        return counts

    def _occurrences(self, term: Term) -> Iterator[tuple[int, float]]:
        text, size = self._text, len(term.stem)
        if _VERSION.fullmatch(term.stem):
            pattern = rf"{re.escape(term.stem)}(?!\d)(?<![\d.].{{{size}}})"
            yield from ((found.start(), 1.0) for found in re.finditer(pattern, text))
            return
        anywhere = is_unspaced(term.stem)
        is_short = size < 3 or term.stem.isdigit()
        has_endings = not is_short and not _NAME_SIGN.search(term.stem)
        past_ending = len(term.word) - size + _LONGEST_ENDING + (size > 3) if has_endings else 1
        at = text.find(term.stem)
        while at >= 0:
            rest = text[at + size : at + size + past_ending]
            if anywhere or not (text[at - 1].isalnum() or rest.isalnum()):
                yield at, 1.0
            elif not term.stem.isascii() and not is_short:
                yield at, _HINT if text[at - 1].isalnum() else 1.0
            elif size > 3 or (size == 3 and not text[at - 1].isalnum()):
                yield at, _HINT
            at = text.find(term.stem, at + size)
