"""The text analyzer that pages, indexes and questions share: words, stems, identifiers and operators, in any script."""

import re
import unicodedata

import snowballstemmer

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer: no spaces between words, or none before particles.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
_COMBINING = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # `\w` would cut words at these
OPERATOR_SIGNS = "-+*/%<>=!&|^~?@#:."
MAX_WORDS = 48  # of a question
STEM_CHARS = 5  # of a word outside ASCII, whose language we do not know

# For `bytes.translate`, which is far faster than a pattern: ASCII in lower case, with a space for each sign.
_ASCII_FOLDED = bytes(code if code > 127 or chr(code).isalnum() else ord(" ") for code in range(256)).lower()
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_IDENTIFIER = re.compile(r"\w+(?:(?:\.|::|-)\w+)*", re.ASCII)
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SIGNS = re.compile(f"[{OPERATOR_SIGNS}][{OPERATOR_SIGNS}]+")  # `re` scans faster for this than for `{2,}`
_MAX_OPERATOR_CHARS = 4
_MAX_STEMMED_CHARS = 40
_MAX_CACHED_STEMS = 50_000
_REWRITTEN_ENDING = re.compile(r"(?<=.)ie$|(?<=..)(?:le|[eily])$")

_STOP_WORDS = """
    a about an and are as at be been by can could did do does for from had has have how i if in into is it its me my
    of on or should so than that the their there these this to was we were what when where which who whom whose why
    will with would you your s t
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def snowball_stem(word: str, algorithm: str = "english") -> str:
    """The stem that a Snowball algorithm gives. A stemmer is not thread-safe, so each call makes its own."""
    result: str = snowballstemmer.stemmer(algorithm).stemWord(word)
    return result


def fold(text: str) -> str:
    """`text` without the differences that a search ignores: case, width and how accents are composed."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def tokenize(text: str) -> list[str]:
    """The words of `text`, folded and in order. Unspaced scripts give pairs of characters."""
    if not text.isascii():
        text = re.sub(f"[^\0-\x7f\\w{_COMBINING}{UNSPACED}]", " ", paired(fold(text)))
    return text.encode().translate(_ASCII_FOLDED).decode().split()


def keywords(question: str) -> list[str]:
    """The first `MAX_WORDS` words of `question` that are not stop words, or its stop words if it has no others."""
    found = tokenize(question)
    return ([word for word in found if word not in STOP_WORDS] or found)[:MAX_WORDS]


def is_cut(question: str) -> bool:
    """Whether `question` reaches the limit on keywords."""
    return len(keywords(question)) == MAX_WORDS


def paired(text: str) -> str:
    """`text` with each run of an unspaced script written as its overlapping pairs of characters."""

    def pairs(run: re.Match[str]) -> str:
        return f" {' '.join(run[0][at : at + 2] for at in range(max(1, len(run[0]) - 1)))} "

    return text if text.isascii() else re.sub(f"[{UNSPACED}][{UNSPACED}]*", pairs, text)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and re.match(f"[{UNSPACED}]", word) is not None


def identifiers(text: str) -> list[str]:
    """The names of several parts in `text`, as typed: `os.path.join`, `ERR_REQUIRE_ESM`, `TaskGroup`."""
    return [name for name in _IDENTIFIER.findall(text) if len(name_parts(name)) > 1][:MAX_WORDS]


def name_parts(text: str) -> list[str]:
    """The ASCII words of `text` in lower case, with `TaskGroup` as two."""
    return _ASCII_WORD.findall(_CAMEL_CASE_BOUNDARY.sub(" ", text).lower())


def is_operator(text: str) -> bool:
    """Whether `text` is a short run of signs, such as `->>` or `?.`, and not just a dash."""
    return len(text) <= _MAX_OPERATOR_CHARS and bool(_SIGNS.fullmatch(text) and text.strip("-"))


class _Stems(dict[str, str]):
    """The stem of each word, computed on first use. Unlike `lru_cache`, it keeps no word of unbounded length."""

    def __missing__(self, word: str) -> str:
        if not word.isascii():
            return (word.removeprefix("ال") if len(word) > 4 else word)[:STEM_CHARS]
        if len(word) > _MAX_STEMMED_CHARS:
            return word
        if len(self) >= _MAX_CACHED_STEMS:
            self.clear()
        return self.setdefault(word, snowball_stem(word))


_STEMS = _Stems()


def stem(word: str) -> str:
    """What a folded word has in common with its other forms."""
    return _STEMS[word]


def stem_prefix(stemmed: str) -> str:
    """How every word with this stem starts. Snowball rewrites some endings: "saving" is "save", "copy" is "copi"."""
    return _REWRITTEN_ENDING.sub("", stemmed) if stemmed.isascii() else stemmed


def index_terms(text: str) -> str:
    """`text` as a full-text index holds it: its stems in order, and then its operators, spelt in letters and digits."""
    operators = (f"op{signs.encode().hex()}" for signs in _SIGNS.findall(text) if is_operator(signs))
    return " ".join([*map(_STEMS.__getitem__, tokenize(text)), *operators])
