"""How replies are scored. Nothing here uses the code that it measures."""

import re
import unicodedata
from collections.abc import Sequence

_ENOUGH = 0.7


def words(text: str) -> list[str]:
    text = re.sub(r"\]\((?:[^()\n]|\([^()\n]*\))*\)", "]", text)
    text = re.sub(r"</?(?:em|strong|code|sup|sub|br|b|i)>|https?://\S+", " ", text)
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def has_evidence(reply: str, evidence: str) -> bool:
    """Whether the reply has most of the evidence's runs of four words."""
    wanted = _runs(evidence)
    return len(wanted & _runs(reply)) >= _ENOUGH * len(wanted)


def has_answer(reply: str, answers: Sequence[str], gap: str) -> bool:
    """Whether the words of any answer occur in a row. With no `gap`, word boundaries are ignored."""
    hay = gap + gap.join(words(reply)) + gap
    return any(gap + gap.join(answer) + gap in hay for answer in map(words, answers) if answer)


def reciprocal_rank(pages: Sequence[str], gold: Sequence[str]) -> float:
    top = list(dict.fromkeys(pages))[:10]
    return next((1 / place for place, page in enumerate(top, 1) if page in gold), 0)


def _runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[at : at + 4]) for at in range(len(found) - 3)}
