"""The topic to which a query narrows a change report."""

import re
from collections.abc import Iterable, Sequence

from webseek.retrieval.analyzer import STOP_WORDS, stem
from webseek.retrieval.question import parse_question
from webseek.retrieval.rank import rank
from webseek.retrieval.split import Block, Passage, SplitPage

# Words that ask for a report, and so say nothing of its topic.
_ASKING_WORDS = """
    about affect all any anything api backward backwards between break breaking broke bump call change changelog
    check code codebase compatibility compatible current deprecated deprecation diff difference different do
    everything expect file fix function guide history impact important incompatibility incompatible installed issue
    javascript js know latest library line list main major method migrate migration minor move must name need new
    newer newest node note notable now npm old our overview package problem project pypi python release removal
    remove rename report repo risk safe should show since step summarize summary tell thing typescript up update
    upgrade us usage use version vs we will work would
"""
_ASKING = frozenset(map(stem, _ASKING_WORDS.split()))
_VERSION = re.compile(r"v?\d[\w.]*")


def topic_of(query: str, names: Iterable[str]) -> str:
    """The words of `query` but for the package's `names`, versions, and those that only ask what changed."""
    own = {name.lower() for name in names}
    words = (word.strip("\"'`.,;:?!()").removesuffix("'s") for word in query.split())
    return " ".join(word for word in words if not all(_is_empty(part, own) for part in _parts(word.lower(), own)))


def _parts(word: str, own: set[str]) -> list[str]:
    return [word] if word in own else re.split(r"[-/@>→]|\.\.", word)


def _is_empty(word: str, own: set[str]) -> bool:
    return not word or word in own or word in STOP_WORDS or stem(word) in _ASKING or bool(_VERSION.fullmatch(word))


def on_topic(topic: str, texts: Sequence[str]) -> list[int]:
    """The indexes of the `texts` that are about `topic`, the best first."""
    pages = [SplitPage("", [Passage(text, Block("item", ()))]) for text in texts]
    return [page for page, _ in rank(parse_question(topic), pages).order] if pages else []
