"""A question, analyzed once: the terms to look for, and the names that it asks about."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from webseek.retrieval.analyzer import (
    STEM_CHARS,
    identifiers,
    index_terms,
    is_operator,
    is_unspaced,
    keywords,
    name_parts,
    stem,
    tokenize,
)
from webseek.retrieval.names import VERSION, members_in, names_in

# A "word" matches any word with its stem, and a "literal" only itself: an identifier, a flag, a version or an operator.
# The others are hints. A "root" is the start of a long word, for the compounds and endings of other languages;
# "joined" is two words in a row written as one; and a "part" is one word of an identifier.
Kind = Literal["word", "literal", "root", "joined", "part"]

_MAX_LITERALS = 12
_MAX_PARTS = 6
_PREFIXED_NAME = re.compile(r"(?<![^\s`'\"(])(?:--?|[!#%@$/])[A-Za-z][\w-]*")  # `--force`, `%Z`, `#define`
_WHOLE_VERSION = re.compile(rf"\b{VERSION.pattern}")
_RELEASE_WORDS = re.compile(r"(?i)\b(?:changed|changes|changelog|new|release notes|version)\b(?![-_.(]\w)")
_ABOUT_HISTORY = re.compile(r"(?i)\d\.\d|\b(?:chang|version|releas|added|removed|deprecat|legacy|fix|v\d)")


class Term(NamedTuple):
    kind: Kind
    text: str  # folded, and stemmed unless it is a literal
    indexed: str  # the phrase that stands for it in a full-text index


class Question(NamedTuple):
    text: str
    terms: list[Term]
    names: list[str]  # what it writes as code, or else its only word
    members: list[tuple[str, str]]  # the owner and the member in each name such as `Vec::push`
    is_one_word: bool
    is_about_history: bool  # so changelogs and deprecated entries are as good an answer as any


def parse_question(text: str) -> Question:
    is_one_word, is_about_history = len(text.split()) == 1, bool(_ABOUT_HISTORY.search(text))
    return Question(text, _terms(text), names_in(text), members_in(text), is_one_word, is_about_history)


def _terms(text: str) -> list[Term]:
    versions = _WHOLE_VERSION.findall(text)
    operators = filter(is_operator, (word.strip("`'\",") for word in text.split()))
    literals = [*versions, *_PREFIXED_NAME.findall(text), *operators][:_MAX_LITERALS]
    if versions:  # a version's numbers mean nothing apart, and every release "changed" something
        text = _RELEASE_WORDS.sub(" ", _WHOLE_VERSION.sub(" ", text))
    words, names = keywords(text), identifiers(text)
    pairs = pairwise(word for word in words if not is_unspaced(word))
    parts = [part for name in names for part in name_parts(name)[:_MAX_PARTS] if len(part) > 2]
    terms = [
        *(Term("root", word[:STEM_CHARS], stem(word)) for word in words if len(word) > STEM_CHARS + 2),
        *(Term("joined", stem(first + second), stem(first + second)) for first, second in pairs),
        *(Term("part", stem(part), stem(part)) for part in parts),
        *(Term("literal", name.lower(), _indexed(name)) for name in [*names, *literals]),
        *(Term("word", stem(word), stem(word)) for word in words),
    ]
    return list({term.text: term for term in terms}.values())  # of two with one text, the later kind counts


def _indexed(literal: str) -> str:
    """The signs inside a name, as in `std::vector`, are no part of its phrase."""
    return " ".join(map(stem, tokenize(literal))) or index_terms(literal)
