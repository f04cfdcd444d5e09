"""Cleaning, filtering and merging the hits that providers return."""

import re
import time
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain, islice, zip_longest

from msgspec import Struct
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.masking import Masker
from webseek.core.model import Hit, Since
from webseek.core.text import clean, one_line, shorten
from webseek.engine.search.targets import SITE

MAX_TEXT_CHARS = 400_000  # of one page, for choosing passages from
_MAX_HITS = 100
_TITLE_SIZE = 160
_SNIPPET_SIZE = 1_200
_FUSION_K = 60
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DAYS_IN = {"minute": 0, "hour": 0, "day": 1, "week": 7, "month": 31, "year": 366}


class FilteredHits(Struct):
    """The hits that may be shown, and how many were left out for each reason."""

    hits: list[Hit] = []
    ruled_out: int = 0  # by domain rules
    too_old: int = 0
    secret: int = 0  # their addresses hold one of this machine's credentials


def filter_hits(
    hits: Iterable[Hit],
    provider: str,
    domains: DomainFilter,
    masker: Masker,
    since: Since | None = None,
    wanted: int | None = None,
) -> FilteredHits:
    """Clean `hits` and drop duplicates and those that the rules exclude, keeping at most `wanted`."""
    filtered, pages = FilteredHits(), set[str]()
    earliest = _days_ago(_DAYS_IN[since] + 1) if since else ""  # a day more, since dates have no time zone
    for hit in islice(hits, _MAX_HITS):
        if (address := urls.parse(hit.url)) is None:
            continue
        page = address.url if hit.provider == SITE else address.identity  # a team's server sends a site's sections
        if not domains.admits(address):
            filtered.ruled_out += 1
        elif len(pages) == wanted or page in pages:
            continue
        elif masker.known(hit.url + address.url) != hit.url + address.url:
            filtered.secret += 1
        elif since and _latest_date(hit.published) < earliest:
            filtered.too_old += 1
        else:
            pages.add(page)
            filtered.hits.append(_cleaned(hit, address, provider, masker))
    return filtered


def left_out(replies: Sequence[FilteredHits]) -> list[str]:
    """Notes on why the filters left no hit of these replies."""
    notes = []
    if ruled_out := sum(each.ruled_out for each in replies):
        notes.append(f"Domain rules removed all {ruled_out} results.")
    if too_old := sum(each.too_old for each in replies):
        notes.append(f"Results dated before the period in `since` were left out: {too_old}.")
    if secret := sum(each.secret for each in replies):
        notes.append(f"Results whose address holds one of this machine's credentials were left out: {secret}.")
    return notes


def _cleaned(hit: Hit, address: urls.Address, provider: str, masker: Masker) -> Hit:
    snippet = masker.known(clean(hit.snippet[:MAX_TEXT_CHARS])).strip()
    text = hit.text and masker.known(clean(hit.text[:MAX_TEXT_CHARS])).strip()
    short = shorten(snippet or text, _SNIPPET_SIZE)
    return Hit(
        url=address.url,
        title=shorten(masker.known(one_line(hit.title[:MAX_TEXT_CHARS])), _TITLE_SIZE) or address.host,
        snippet=short,
        published=iso_date(hit.published) if hit.published else None,
        text=text or (snippet if short != snippet else ""),
        provider=provider,
        whole=hit.whole and 0 < len(hit.text) <= MAX_TEXT_CHARS,
    )


def _latest_date(stated: str | None) -> str:
    """The last day on which a page can have appeared. "2 years ago" is too vague to show, but not to filter by."""
    if exact := iso_date(stated):
        return exact
    ago = re.fullmatch(r"(\d{1,3}) (month|year)s? ago", (stated or "")[:40].strip().lower(), re.ASCII)
    return _days_ago(min(int(ago[1]) * (28 if ago[2] == "month" else 365), 3_650) if ago else 0)


def _days_ago(days: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(time.time() - 86_400 * days))


def iso_date(stated: str | None) -> str | None:
    """A provider's date as YYYY-MM-DD, or None where it is vague or no date at all."""
    stated = (stated or "")[:40].strip().lower()
    if iso := re.match(r"([12]\d\d\d)[-/](\d\d)[-/](\d\d)", stated, re.ASCII):
        return _day(*map(int, iso.groups()))
    if ago := re.fullmatch(r"(\d{1,3}) (minute|hour|day|week)s? ago", stated, re.ASCII):
        return _days_ago(int(ago[1]) * _DAYS_IN[ago[2]])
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
    """Merge rankings by reciprocal rank fusion. A page keeps its fullest description."""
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


def in_turns(rankings: Sequence[Sequence[Hit]]) -> list[Hit]:
    """The first hit of each ranking, then the second of each, and so on. No address comes twice."""
    return list({hit.url: hit for hit in chain.from_iterable(zip_longest(*rankings)) if hit}.values())


def with_sites(web: Sequence[Hit], sections: Sequence[Hit], count: int) -> list[Hit]:
    """One ranking of a provider's pages and a site's sections, by reciprocal rank fusion.

    A page that both have found is shown by its sections, and the best of those gains the page's score.
    """
    scored = [(1 / (_FUSION_K + rank), hit) for rank, hit in enumerate(sections)]
    best = {urls.page_key(hit.url): at for at, hit in reversed(list(enumerate(sections)))}
    for rank, hit in enumerate(web):
        score, at = 1 / (_FUSION_K + rank), best.get(urls.page_key(hit.url))
        if at is None:
            scored.append((score, hit))
        else:
            scored[at] = scored[at][0] + score, scored[at][1]
    return [hit for _, hit in sorted(scored, key=lambda each: -each[0])][:count]


def with_docs(web: Sequence[Hit], docs: Sequence[Hit], count: int) -> list[Hit]:
    """Web and local hits interleaved. Local ones take at most half the places when the web has answered."""
    if not web:
        return list(docs[:count])
    docs = docs[: count // 2]
    indexed = {urls.identity(hit.url) for hit in docs}  # a site in `docs` has better passages of its own pages
    web = [hit for hit in web if urls.identity(hit.url) not in indexed][: count - len(docs)]
    return [ranking[rank] for rank in range(count) for ranking in (web, docs) if rank < len(ranking)]


def with_packages(others: Sequence[Hit], packages: Sequence[Hit], count: int) -> list[Hit]:
    """An installed package's hits first. They take at most half the slots, rounded up, when there are others."""
    first = packages[: (count + 1) // 2] if others else packages
    return [*first, *others][:count]
