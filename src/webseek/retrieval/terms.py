"""What to look for in a text, given a question in any script."""

import re
import unicodedata

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer: no spaces between words, or none before particles.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # `\w` would cut words at these

_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_IDENTIFIER = re.compile(r"\w+(?:(?:\.|::|-)\w+)*", re.ASCII)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ENDING = re.compile(r"(?:ations?|ions?|ings?|ies|ied|ed|es|ly|(?<![su])s|e|y)$")
_STEM_CHARS = 5  # of a word outside ASCII, whose endings we do not know
MAX_WORDS = 48

_STOP_WORDS = """
    a about an and are as at be been by can could did do does for from had has have how i if in into is it its me my
    of on or should so than that the their there these this to was we were what when where which who whom whose why
    will with would you your s t
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def fold(text: str) -> str:
    """`text` without the differences that a search ignores: case, width and how accents are composed."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def words(question: str) -> list[str]:
    """The words of `question` that carry meaning, folded and in order. Unspaced scripts give pairs of characters."""
    if question.isascii():
        found = _ASCII_WORD.findall(question.lower())
    else:
        found = re.findall(f"(?:[^\\W_]|[{_MARKS}{UNSPACED}])+", paired(fold(question)))
    return ([word for word in found if word not in STOP_WORDS] or found)[:MAX_WORDS]


def is_cut(question: str) -> bool:
    """Whether `question` reaches the limit on the words that are looked for."""
    return len(words(question)) == MAX_WORDS


def paired(text: str) -> str:
    """`text` with each run of an unspaced script written as its overlapping pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][at : at + 2] for at in range(max(1, len(run[0]) - 1)))} "

    return text if text.isascii() else re.sub(f"[{UNSPACED}]+", pairs, text)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{UNSPACED}]", word) is not None


def identifiers(question: str) -> list[str]:
    """The names of several parts in `question`, as typed: `os.path.join`, `ERR_REQUIRE_ESM`, `TaskGroup`."""
    return [name for name in _IDENTIFIER.findall(question) if len(name_parts(name)) > 1][:MAX_WORDS]


def name_parts(text: str) -> list[str]:
    """The ASCII words of `text` in lower case, with `TaskGroup` as two."""
    return _ASCII_WORD.findall(_HUMP.sub(" ", text).lower())


def stem(word: str) -> str:
    """The start that `word` shares with its other forms."""
    if not word.isascii():
        return (word.removeprefix("ال") if len(word) > 4 else word)[:_STEM_CHARS]
    short = _ENDING.sub("", word)
    if len(short) < (3 if word == short + "s" else 4):
        return word
    return short[:-1] if short != word and short[-1] == short[-2] and word[len(short)] in "ie" else short
