"""Reduces a question to keywords, for sources that require every word to match."""

import re

from webseek.retrieval.analyzer import STOP_WORDS

_TERM = re.compile(r'\S*"[^"]{1,100}"|\S+')  # a quoted phrase is one term
_FILLER = STOP_WORDS | {
    "any",
    "best",
    "between",
    "explain",
    "getting",
    "please",
    "use",
    "using",
    "way",
    "i'm",
    "what's",
}
_DISTINCTIVE = re.compile(r'[\d_.:/"+#-]|.[A-Z]')  # versions, identifiers, error codes, qualifiers


def keywords(question: str, most: int = 6, chars: int = 180) -> str:
    """The `most` distinctive terms of `question`, in their original order and within `chars` characters."""
    typed = (term if term.count('"') == 2 else _bare(term) for term in _TERM.findall(question))
    terms = list(dict.fromkeys(term for term in typed if any(map(str.isalnum, term))))
    telling = [term for term in terms if term.lower() not in _FILLER or (len(term) > 1 and term.isupper())] or terms
    kept: list[str] = []
    for term in sorted(telling, key=lambda term: not _DISTINCTIVE.search(term)):
        if len(kept) < most and len(" ".join([*kept, term])) <= chars:
            kept.append(term)
    return " ".join(term for term in telling if term in kept) or question[:chars]


def _bare(term: str) -> str:
    """A term without sentence punctuation, or a flag's dashes, which would negate it. `.NET` keeps its dot."""
    return term.replace('"', "").lstrip("-!([{'`").rstrip("?!.,;:()]}'`")
