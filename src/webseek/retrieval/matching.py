"""Where a question's terms occur in a list of texts.

A page is searched once, so scanning it for a dozen terms is much cheaper than tokenizing and indexing it.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from webseek.retrieval.analyzer import OPERATOR_SIGNS, UNSPACED, fold, is_operator, is_unspaced, stem, stem_prefix
from webseek.retrieval.names import VERSION
from webseek.retrieval.question import Term

_WORD = re.compile(r"[^\W_]{0,64}")
_PHRASE_WORD = re.compile(r"[^\W_]+")
_Occurrences = Iterator[tuple[int, bool]]  # the offset of each, and whether it is a whole word


class Haystack:
    """Texts to scan. A term inside a longer word, as "dict" is in "defaultdict", counts as `partial`."""

    def __init__(self, texts: Sequence[str], partial: float) -> None:
        folded = [fold(text) for text in texts]
        self._text = "\n" + "\n".join(folded) + "\n"
        self._starts = list(accumulate((len(text) + 1 for text in folded), initial=1))
        self._partial = partial
        self._texts = texts

    def counts(self, term: Term) -> dict[int, float]:
        """How often `term` occurs in each text that has it, by that text's index."""
        counts: dict[int, float] = {}
        if term.is_cased:
            exact = re.compile(rf"(?<![\w%-]){re.escape(term.text)}(?!\w)")
            found = ((index, len(exact.findall(text))) for index, text in enumerate(self._texts) if term.text in text)
            return {index: count for index, count in found if count}
        for at, is_whole in self._occurrences(term):
            if is_whole or self._partial:
                index = bisect_right(self._starts, at) - 1
                counts[index] = counts.get(index, 0) + (1 if is_whole else self._partial)
        return counts

    def _occurrences(self, term: Term) -> _Occurrences:
        if term.kind == "literal":
            return self._phrase(term.text) if " " in term.text else self._literal(term.text)
        return self._english(term.text) if term.text.isascii() else self._other_script(term.text)

    def _phrase(self, phrase: str) -> _Occurrences:
        """Its words in a row, whatever spaces, punctuation or markup are between them."""
        words = r"[\W_]{1,40}+".join(map(re.escape, _PHRASE_WORD.findall(phrase))) or re.escape(phrase)
        for found in re.finditer(rf"{words}(?![^\W_])", self._text):
            start = found.start()
            if not self._text[start - 1].isalnum() and found.end() < self._starts[bisect_right(self._starts, start)]:
                yield start, True

    def _literal(self, literal: str) -> _Occurrences:
        text, is_version, is_signs = self._text, VERSION.fullmatch(literal), is_operator(literal)
        for at in self._offsets(literal):
            before, after = text[at - 1], text[at + len(literal)]
            if is_version:
                if not (before.isdigit() or before == "." or after.isdigit()):
                    yield at, True
            elif is_signs:
                if before not in OPERATOR_SIGNS and after not in OPERATOR_SIGNS:
                    yield at, True
            elif (is_whole := not (before.isalnum() or after.isalnum())) or len(literal) > 3:
                yield at, is_whole

    def _english(self, stemmed: str) -> _Occurrences:
        """Finds how the word's forms start, and stems only the words that start so."""
        text = self._text
        for at in self._offsets(stem_prefix(stemmed)):
            starts_word = not text[at - 1].isalnum() or is_unspaced(text[at - 1])
            if starts_word and (word := _WORD.match(text, at)) and stem(_before_unspaced(word[0])) == stemmed:
                yield at, True
            elif len(stemmed) > (2 if starts_word else 3) and text.startswith(stemmed, at) and not stemmed.isdigit():
                yield at, False

    def _other_script(self, start: str) -> _Occurrences:
        text, anywhere = self._text, is_unspaced(start)
        for at in self._offsets(start):
            if anywhere or len(start) > 2:
                yield at, anywhere or not text[at - 1].isalnum()
            elif not (text[at - 1].isalnum() or text[at + len(start)].isalnum()):
                yield at, True

    def _offsets(self, needle: str) -> Iterator[int]:
        at = self._text.find(needle)
        while at >= 0:
            yield at
            at = self._text.find(needle, at + len(needle))


def _before_unspaced(word: str) -> str:
    """Chinese or Japanese may follow an English word with no space."""
    return word if word.isascii() else re.split(f"[{UNSPACED}]", word, maxsplit=1)[0]
