"""A question, analyzed once: the terms to look for, and the names that it asks about."""

import re
from itertools import pairwise
from typing import Literal, NamedTuple

from webseek.retrieval.analyzer import (
    STEM_CHARS,
    fold,
    identifiers,
    index_terms,
    is_operator,
    is_unspaced,
    keywords,
    name_parts,
    stem,
    tokenize,
)
from webseek.retrieval.instruction import parse_instruction
from webseek.retrieval.names import VERSION, members_in, names_in

# A "word" matches any word with its stem, and a "literal" only itself: an identifier, a flag, a version, an operator
# or a quoted phrase. The others are hints. A "root" is the start of a long word, for the compounds and endings
# of other languages; "joined" is two words in a row written as one; and a "part" is one word of an identifier.
Kind = Literal["word", "literal", "root", "joined", "part"]

_MAX_LITERALS = 12
_MAX_PARTS = 6
_PREFIXED_NAME = re.compile(r"(?<![^\s`'\"(])(?:--?|[!#%@$/])[A-Za-z][\w-]*")  # `--force`, `%Z`, `#define`
_WHOLE_VERSION = re.compile(rf"\b{VERSION.pattern}")
_RELEASE_WORDS = re.compile(r"(?i)\b(?:changed|changes|changelog|new|release notes|version)\b(?![-_.(]\w)")
_QUOTED = re.compile(r'(?<!\w)["“]([^"“”\n]{3,200})["”](?!\w)')
_CASED = re.compile(r"(?<![\w%-])(?:--?|[%\\])?[A-Za-z]\w*")
_SHORT_FLAG = re.compile(r"[-%\\][A-Za-z]")
# Not a year that the question is about, as in "since 2024".
_APPENDED_YEARS = re.compile(r"(?i)(?<!\bin|\bof)(?<!\bfor|\brfc)(?<!since| port)((?: (?:OR )?20[23]\d){1,3})$")
_ABOUT_HISTORY = re.compile(r"(?i)\d\.\d|\b(?:chang|version|releas|added|removed|deprecat|legacy|fix|v\d)")


class Term(NamedTuple):
    kind: Kind
    text: str  # folded, and stemmed unless it is a literal
    indexed: str  # the phrase that stands for it in a full-text index
    is_cased: bool = False  # a literal that is not folded


class Question(NamedTuple):
    text: str
    terms: list[Term]
    names: list[str]  # what it writes as code, or else its only word
    members: list[tuple[str, str]]  # the owner and the member in each name such as `Vec::push`
    is_one_word: bool
    is_about_history: bool  # so changelogs and deprecated entries are as good an answer as any
    phrases: list[Term]  # the terms of several words that it quotes
    years: list[Term]  # appended to ask for recent pages, so they match nothing by themselves


def parse_question(prompt: str) -> Question:
    """All that `prompt` asks, as one question without its words about the task."""
    return analyze(parse_instruction(prompt).text or prompt)


def analyze(text: str) -> Question:
    """`text` as a question, with all of its words."""
    years = []
    if (appended := _APPENDED_YEARS.search(text[-40:])) and keywords(text.removesuffix(appended[1])):
        text = text.removesuffix(appended[1])
        years = [Term("word", year, year) for year in appended[1].split() if year != "OR"]
    quoted = [" ".join(fold(phrase).split()) for phrase in _QUOTED.findall(text)[:_MAX_LITERALS]]
    phrases = [Term("literal", phrase, _indexed(phrase)) for phrase in quoted if " " in phrase and tokenize(phrase)]
    cased = _contrasted(text)
    terms = [*_terms(text), *phrases, *(Term("literal", word, _indexed(word), is_cased=True) for word in cased)]
    names = list(dict.fromkeys([*names_in(text), *(word for word in cased if len(word) == 1)]))
    is_one_word, is_about_history = len(text.split()) == 1, bool(_ABOUT_HISTORY.search(text))
    return Question(text, terms, names, members_in(text), is_one_word, is_about_history, phrases, years)


def _contrasted(text: str) -> list[str]:
    """The words whose letter case counts: short flags, and those that `text` spells in two ways.

    A run of one letter, as in a date pattern, is documented under that letter.
    """
    spellings: dict[str, dict[str, None]] = {}
    for word in _CASED.findall(text):
        spellings.setdefault(word.lower(), {})[word] = None
    found = [word for each in spellings.values() for word in each if _SHORT_FLAG.fullmatch(word)]
    for folded, each in spellings.items():
        if len(each) > 1 and folded != "or" and not any(_starts_sentence(word, text) for word in each):
            found += [*each, *(word[0] for word in each if len(set(word)) == 1)]
    return list(dict.fromkeys(found))[:_MAX_LITERALS]


def _starts_sentence(word: str, text: str) -> bool:
    """Whether `word` may owe its capital letter to its place."""
    return word.istitle() and bool(re.search(rf"(?:^|[.?!:] |\n){re.escape(word)} (?!vs|versus|or |and )", text))


def _terms(text: str) -> list[Term]:
    versions = _WHOLE_VERSION.findall(text)
    operators = filter(is_operator, map(_without_punctuation, text.split()))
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


def _without_punctuation(word: str) -> str:
    """`word` without the quotes around it, or a question mark that is no part of an operator such as `??`."""
    bare = word.removesuffix("?") if len(word) > 2 and not word.endswith("??") else word
    return bare.strip("`'\",()")


def _indexed(literal: str) -> str:
    """The signs inside a name, as in `std::vector`, are no part of its phrase."""
    return " ".join(map(stem, tokenize(literal))) or index_terms(literal)
