"""When an article was published and last updated, where only its markup says so."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from email.utils import parsedate
from typing import Any, NamedTuple

import turbohtml
from msgspec.structs import replace

from webseek.extract.document import Document

_PUBLISHED = re.compile(
    r"(?:article:|og:)?(?:published_time|pub(?:lish(?:ed)?)?[-_]?date|date(?:published)?)|(?:dc|dcterms)\.(?:date\.)?"
    r"(?:date|issued|created)|citation_(?:publication_)?date|parsely-pub-date"
)
_UPDATED = re.compile(r"(?:article:|og:)(?:modified|updated)_time|datemodified|(?:dc|dcterms)\.(?:date\.)?modified")
_ARTICLE = re.compile(r"Article|Posting|Report|HowTo|Recipe|WebPage")
_OTHERS = 'aside, nav, li, [class*="comment" i]:not(body, article, main), [class*="related" i]:not(body)'
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NUMERIC = re.compile(r"\s*(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)(?!\d)")
_EDGE_CHARS = 1_500  # a byline stands this near the start or the end of the text


class Dates(NamedTuple):
    published: date | None
    updated: date | None


def dates_of(page: turbohtml.Document, url: str) -> Dates:
    """The page's own dates, from JSON-LD, `<meta>` or `<time>`. Those of comments and other articles are ignored."""
    article = _article(page, url)
    published, updated = [article.get("datePublished")], [article.get("dateModified")]
    for meta in page.select("meta[content]"):
        name = (meta.attr("property") or meta.attr("name") or meta.attr("itemprop") or "").lower()
        for pattern, values in ((_PUBLISHED, published), (_UPDATED, updated)):
            if pattern.fullmatch(name) and not meta.closest(_OTHERS):
                values.append(meta.attr("content"))
    times = page.select(":is(article, main) time[datetime]:is(header *, [pubdate], [itemprop], :empty)")
    own = [time for time in times[:20] if not time.closest(_OTHERS)]
    for time in own if len(own) < 3 else ():  # more are a list of articles
        is_update = re.search("(?i)modif|updat", f"{time.attr('itemprop')} {time.attr('class')}")
        (updated if is_update else published).append(time.attr("datetime"))
    return Dates(*(next(filter(None, map(_day, values)), None) for values in (published, updated)))


def with_dates(document: Document, dates: Dates) -> Document:
    """`document` with a line under its title for the dates that its text does not show."""
    text, (published, updated) = document.text, dates
    if published and updated and updated <= published:
        updated = None
    edges = f"{text[:_EDGE_CHARS]}\n{text[-_EDGE_CHARS:]}"
    labelled = (("Published", published), ("Updated", updated))
    line = " · ".join(f"{label} {day}" for label, day in labelled if day and not _shows(edges, day))
    if not (line and text):
        return document
    lines = text.split("\n")
    at = 2 if text.startswith("# ") and lines[1:2] == [""] else 0
    lines[at:at] = [line, ""]
    targets = {name: index + 2 * (index >= at) for name, index in document.targets.items()}
    return replace(document, text="\n".join(lines), targets=targets)


def _article(page: turbohtml.Document, url: str) -> dict[str, Any]:
    """The JSON-LD object that describes this page."""
    dated = [it for it in _objects(page) if "datePublished" in it or "dateModified" in it]
    found = [it for it in dated if _ARTICLE.search(str(it.get("@type")))]
    articles = [it for it in found if "WebPage" not in str(it["@type"])] or found
    if len(articles) > 1:
        address = url.partition("#")[0].rstrip("/")
        own = [it for it in articles if str(it.get("url") or it.get("@id")).partition("#")[0].rstrip("/") == address]
        articles = own or (articles if len({_day(it.get("datePublished")) for it in articles}) == 1 else [])
    return articles[0] if articles else {}


def _objects(page: turbohtml.Document) -> Iterator[dict[str, Any]]:
    for script in page.select('script[type="application/ld+json" i]'):
        with suppress(ValueError, RecursionError):
            pending = [json.loads(script.text, strict=False)]
            for value in pending:
                if isinstance(value, list):
                    pending += value
                elif isinstance(value, dict):
                    yield value
                    pending += [value.get("@graph"), value.get("mainEntity")]


def _day(value: object) -> date | None:
    """The day as the site wrote it, in its own time zone."""
    text = value[:80] if isinstance(value, str) else ""
    with suppress(ValueError, OverflowError):
        if numeric := _NUMERIC.match(text):
            day = date(*map(int, numeric.groups()))
        elif parsed := parsedate(text) or parsedate(f"{text} 00:00"):
            day = date(*parsed[:3])
        else:
            return None
        return day if day.year > 1 and day != date(1970, 1, 1) else None  # what generators write for no date
    return None


def _shows(text: str, day: date) -> bool:
    d, m, y, name = f"0?{day.day}", f"0?{day.month}", day.year, rf"{_MONTHS[day.month - 1]}[a-z]*\.?"
    nth = rf"{d}(?:st|nd|rd|th|\.)?"
    forms = (
        rf"{y}\D{{1,3}}{m}\D{{1,3}}{d}|{d}[-/.]{m}[-/.]{y}|{m}/{d}/{y}|{name} {nth},? {y}|{nth} (?:of )?{name},? {y}"
    )
    return re.search(rf"(?<![\d/])(?:{forms})(?![\d/])", text, re.IGNORECASE) is not None
