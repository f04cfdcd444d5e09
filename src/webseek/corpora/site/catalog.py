"""A site's pages in the form that is kept, and choosing among them for a question. All of it runs in a worker."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct

from webseek.core import urls
from webseek.core.domains import DomainFilter
from webseek.core.masking import Masker
from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex
from webseek.extract.document import Document, mask_document
from webseek.extract.markdown import split_sections, unlinked
from webseek.retrieval.analyzer import MAX_WORDS, identifiers, keywords, name_parts, snowball_stem, stem, tokenize
from webseek.retrieval.question import parse_question

_SHORTLIST = 40
_REMEMBERED_PLACES = 4_096
_MAX_HEADINGS = 5_000  # of one page
_SNAKE_CASE = re.compile(r"\b[a-z0-9]++_\w++")
_CHANGELOG = re.compile(r"(?i)change(?:s|log)|history|release|whats-?new|announce|/news|migrat|/blog/")
# Among pages that match equally little, these names mark the ways further in, and the dead ends.
_HUB = re.compile(r"(?i)manual|guide|contents|sitemap|\btoc\b|reference|doc(?:s|umentation)\b|faq")
_SITE_INDEX = re.compile(
    r"(?i)/(?:(?:book|the|keyword|concept|term|subject|general)[-_]?index|index[-_]all|quick[-_]?ref(?:erence)?)"
    r"(?:\.html?|/)?$"
)
_PARTICLES = ("up", "in", "out", "off", "down", "back", "over")
_ON_ONE_PAGE = re.compile(r"(?i)(?<!index)[/-]all\.html?$")
_BOILERPLATE = re.compile(
    r"(?i)licen[cs]e|authors|copyright|credits|legal|privacy|terms|contact|sponsor|login|sign-?[iu]"
)
# The weights of a word in a page's title, in any heading, in its best heading, and in its text.
_TITLE, _HEADINGS, _BEST_HEADING, _TEXT = 1.0, 0.5, 0.8, 1.5
_CHANGELOG_FACTOR = 0.6
_SIZE = 0.5  # where only titles are known, a page with many sections is the likelier to have any answer
_WHOLE_MANUAL = 2.0  # a manual on one page has every answer, but is slow: a title that matches goes first
_K1, _B = 1.2, 0.1


class Entry(Struct, array_like=True):
    """One page. Its texts are stems with a space on each side, so that `in` finds a whole one."""

    url: str
    title: str
    headings: str  # one on each line
    text: str  # a stem recurs with the logarithm of its count
    document: bytes = b""  # compressed, from a full-text index


class Catalog(Struct):
    """What one index, or the reading of some pages, has shown of a site."""

    entries: bytes = b""  # compressed
    size: int = 0
    further: list[IndexFile] = []
    has_terms: bool = False  # it knows the words of each page, and not just titles
    has_documents: bool = False
    is_flattened: bool = False
    is_cut: bool = False
    problem: str = ""  # why an index that the site has could not be used


class Choice(NamedTuple):
    listed: list[Entry]  # the best pages by what the site's indexes and links say, best first
    read: list[str]  # the best of the pages that were read before, by their text
    total: int  # the pages that there were to choose from
    site_index: Entry | None = None  # an unread page whose links would improve the choice


class _Place(NamedTuple):
    """What a page's address says."""

    address: urls.Address | None
    key: str
    stems: str
    is_changelog: bool


def catalog_of(index: SiteIndex, masker: Masker) -> Catalog:
    entries = [entry_of(page, masker) for page in index.pages if masker.known(page.url) == page.url]
    has_documents = any(each.document for each in entries)
    has_terms = any(each.text for each in entries)
    return Catalog(
        _pack(entries), len(entries), index.further, has_terms, has_documents, index.is_flattened, index.is_cut
    )


def entry_of(page: ListedPage, masker: Masker) -> Entry:
    if page.document:
        document = mask_document(page.document, masker.known)
        return msgspec.structs.replace(summary(page.url, document), document=_pack(document))
    terms = masker.known(" ".join(page.terms)).lower()
    text = terms and f" {terms} {' '.join(map(stem, tokenize(' '.join(_SNAKE_CASE.findall(terms)))))} "
    return Entry(page.url, _stems(masker.known(page.title)), _lines(map(masker.known, page.headings)), text)


def summary(url: str, document: Document) -> Entry:
    """The entry for a page whose text is known."""
    text, counts = unlinked(document.text), Counter[str]()
    for word, count in Counter([*tokenize(text), *_SNAKE_CASE.findall(text.lower())]).items():
        counts[word if "_" in word else stem(word)] += count
    terms = "".join(f" {term} " * count.bit_length() for term, count in counts.items())
    headings = _lines(section.heading.partition("(")[0] for section in split_sections(document.text))
    return Entry(url, _stems(document.title), headings, terms)


def document_of(packed: bytes) -> Document:
    """The document that an entry holds."""
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Document)


def choose(question: str, catalogs: Sequence[Catalog], read: Sequence[Entry], scope: DomainFilter) -> Choice:
    """The pages within `scope` that are most likely to answer `question`."""
    pages = _within(scope, _merged(catalogs))
    scores = _scores(question, pages)
    # Where only titles are known, a page that shares no word with the question may still answer it.
    knows_text = any(each.has_terms for each in catalogs)
    if not knows_text:
        scores = [score + _promise(page) for score, page in zip(scores, pages, strict=True)]
        if whole := [at for at, page in enumerate(pages) if _ON_ONE_PAGE.search(page.url)]:
            scores[whole[0]] += _WHOLE_MANUAL
    listed = [pages[at] for at in _best(scores) if scores[at]]
    site_index = None if knows_text else _unread_site_index(pages, read)
    read = _within(scope, read)
    scores = _scores(question, read)
    return Choice(listed, [read[at].url for at in _best(scores) if scores[at]], len(pages), site_index)


def _promise(page: Entry) -> float:
    """A page's score whatever the question, by its name and the number of its sections."""
    name = page.url.rstrip("/").rpartition("/")[2]
    if _BOILERPLATE.search(name):
        return 0
    return (0.02 if _HUB.search(name) else 0.01) + _SIZE * log(1 + page.headings.count("\n"))


def is_site_index(url: str) -> bool:
    """Whether the page lists the site's terms, like the index at the back of a book."""
    return bool(_SITE_INDEX.search(url))


def _unread_site_index(pages: Sequence[Entry], read: Sequence[Entry]) -> Entry | None:
    """The first such page, unless one has been read."""
    if any(is_site_index(each.url) for each in read):
        return None
    return next((each for each in pages if is_site_index(each.url)), None)


def _merged(catalogs: Sequence[Catalog]) -> list[Entry]:
    """One entry for each page, under the address that came first."""
    pages: dict[str, Entry] = {}
    for catalog in catalogs:
        for entry in msgspec.msgpack.decode(zlib.decompress(catalog.entries), type=list[Entry]) if catalog.size else ():
            if (known := pages.setdefault(_place(entry.url).key, entry)) is not entry:
                known.title = known.title or entry.title
                for more in (entry.title, entry.headings):  # every page repeats the navigation
                    known.headings += "" if more in known.headings else f"\n{more}"
                known.text, known.document = known.text or entry.text, known.document or entry.document
    # An `llms-full.txt` that names no addresses serves only if no real page is known.
    return [each for each in pages.values() if not each.url.endswith("/llms-full.txt")] or list(pages.values())


def _within(scope: DomainFilter, entries: Iterable[Entry]) -> list[Entry]:
    return [each for each in entries if (address := _place(each.url).address) and scope.admits(address)]


@lru_cache(maxsize=_REMEMBERED_PLACES)  # parsing each address again was most of the time of a choice
def _place(url: str) -> _Place:
    path = urlsplit(url).path
    stems = _stems(unquote(" ".join(path.split("/")[-3:])))
    return _Place(urls.parse(url), urls.page_key(url), stems, bool(_CHANGELOG.search(path)))


def _best(scores: Sequence[float]) -> list[int]:
    return sorted(range(len(scores)), key=lambda at: -scores[at])[:_SHORTLIST]


def _scores(question: str, pages: Sequence[Entry]) -> list[float]:
    """BM25 over the pages' texts, plus the words of their titles, addresses and headings."""
    titles = [page.title + _place(page.url).stems for page in pages]
    mean = sum(len(page.text) for page in pages) / (len(pages) or 1) or 1
    scores = [0.0] * len(pages)
    by_heading: list[Counter[str]] = [Counter() for _ in pages]
    for forms in _forms(question):
        counts = [max(page.text.count(form) for form in forms) for page in pages]
        in_title = {at for at, title in enumerate(titles) if any(form in title for form in forms)}
        in_headings = {at for at, page in enumerate(pages) if any(form in page.headings for form in forms)}
        having = in_title | in_headings | {at for at, count in enumerate(counts) if count}
        idf, heading_idf = _idf(len(having), len(pages)), _idf(len(in_title | in_headings), len(pages))
        for at in having:
            count = counts[at] / (1 - _B + _B * len(pages[at].text) / mean)
            scores[at] += idf * _TEXT * count * (1 + _K1) / (count + _K1)
            scores[at] += (idf + heading_idf) / 2 * (_TITLE * (at in in_title) + _HEADINGS * (at in in_headings))
        for at in in_headings:
            for line in {line for line in pages[at].headings.split("\n") if any(form in line for form in forms)}:
                by_heading[at][line] += round(100 * (idf + heading_idf) / 2)
    discount = 1 if parse_question(question).is_about_history else _CHANGELOG_FACTOR
    return [
        (score + _BEST_HEADING * max(headings.values(), default=0) / 100)
        * (discount if _place(page.url).is_changelog else 1)
        for score, headings, page in zip(scores, by_heading, pages, strict=True)
    ]


def _idf(having: int, total: int) -> float:
    return log(1 + (total - having + 0.5) / (having + 0.5))


def _forms(question: str) -> list[set[str]]:
    """For each word of the question, the ways in which an index may hold it. Sphinx has used both stemmers."""
    names = identifiers(question)
    words = [*keywords(question), *(part for name in names for part in name_parts(name))]
    pairs = pairwise(tokenize(question)[:MAX_WORDS])
    words += [verb + particle for verb, particle in pairs if particle in _PARTICLES]  # "back up" is "backup" in a title
    words += _SNAKE_CASE.findall(" ".join(names).lower())
    forms = {stem(word): {word, stem(word), snowball_stem(word, "porter")} for word in words}
    return [{f" {form} " for form in each} for each in forms.values()]


def _stems(text: str) -> str:
    words = dict.fromkeys([*tokenize(text), *name_parts(text)])
    return f" {' '.join([*map(stem, words), *_SNAKE_CASE.findall(text.lower())])} " if words else ""


def _lines(headings: Iterable[str]) -> str:
    return "\n".join(map(_stems, list(dict.fromkeys(headings))[:_MAX_HEADINGS]))


def _pack(value: object) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(value), 1)
