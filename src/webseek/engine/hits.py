"""What happens to hits between a provider and the caller: cleaning, domain rules, merging."""

import re
import time
from collections.abc import Iterable, Sequence
from datetime import date

from msgspec.structs import replace

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.masking import Masker
from webseek.core.model import Hit
from webseek.core.text import clean, one_line, shorten

MAX_TEXT_CHARS = 400_000  # of one page, for choosing passages from
_MOST_HITS = 100
_TITLE_WEIGHT = 160
_SNIPPET_WEIGHT = 1_200
_FUSION_K = 60
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAYS_IN = {"minute": 0, "hour": 0, "day": 1, "week": 7}


def admit(hits: Iterable[Hit], provider: str, domains: DomainFilter, masker: Masker) -> tuple[list[Hit], int]:
    """The hits that may be shown, cleaned and one for each page, and how many the domain rules removed."""
    kept: dict[str, Hit] = {}
    removed = 0
    for hit, _ in zip(hits, range(_MOST_HITS), strict=False):
        address = urls.parse(hit.url)
        if address is None or masker.known(hit.url + address.url) != hit.url + address.url:
            continue
        if not domains.admits(address):
            removed += 1
        elif (page := address.identity) not in kept:
            snippet = masker.known(clean(hit.snippet[:MAX_TEXT_CHARS])).strip()
            text = masker.known(clean(hit.text[:MAX_TEXT_CHARS])).strip()
            short = shorten(snippet or text, _SNIPPET_WEIGHT)
            kept[page] = Hit(
                url=address.url,
                title=shorten(masker.known(one_line(hit.title[:MAX_TEXT_CHARS])), _TITLE_WEIGHT) or address.host,
                snippet=short,
                published=iso_date(hit.published),
                text=text or (snippet if short != snippet else ""),
                provider=provider,
            )
    return list(kept.values()), removed


def iso_date(stated: str | None) -> str | None:
    """A provider's date as YYYY-MM-DD, or None where it is vague or no date at all."""
    stated = (stated or "")[:40].strip().lower()
    if iso := re.match(r"([12]\d\d\d)[-/](\d\d)[-/](\d\d)", stated, re.ASCII):
        return _day(*map(int, iso.groups()))
    if ago := re.fullmatch(r"(\d{1,3}) (minute|hour|day|week)s? ago", stated, re.ASCII):
        return time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86_400 * int(ago[1]) * _DAYS_IN[ago[2]]))
    month = next((number for number, name in enumerate(_MONTHS, 1) if name in stated), None)
    if month and (spelt := re.search(r"\b([0-3]?\d)\b\D+([12]\d\d\d)\b", stated, re.ASCII)):
        return _day(int(spelt[2]), month, int(spelt[1]))
    return None


def _day(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


def fuse(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    """Several rankings as one, by reciprocal rank. A page keeps its fullest description."""
    if len(rankings) == 1:
        return list(rankings[0])
    scores: dict[str, float] = {}
    best: dict[str, Hit] = {}
    for ranking in rankings:
        for rank, hit in enumerate(ranking):
            page = urls.identity(hit.url)
            scores[page] = scores.get(page, 0) + 1 / (_FUSION_K + rank)
            fuller, other = sorted((best.get(page, hit), hit), key=lambda each: -len(each.text or each.snippet))
            best[page] = replace(fuller, published=fuller.published or other.published)
    return [best[page] for page in sorted(scores, key=lambda page: -scores[page])]


def with_docs(web: Sequence[Hit], docs: Sequence[Hit], count: int) -> list[Hit]:
    """Web and local hits in turn. Local ones take at most half the slots when the web has answered."""
    if not web:
        return list(docs[:count])
    docs = docs[: count // 2]
    web = web[: count - len(docs)]
    return [ranking[rank] for rank in range(count) for ranking in (web, docs) if rank < len(ranking)]
