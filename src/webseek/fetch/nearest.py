"""The nearest right addresses for a wrong one, from what the site itself lists."""

import asyncio
import heapq
import re
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from difflib import SequenceMatcher
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote, urljoin

from webseek.core import urls
from webseek.core.errors import ReadError
from webseek.core.text import decoded
from webseek.core.urls import Address
from webseek.extract.parsing import isolated
from webseek.fetch.direct import Fetcher, OutOfRequests, Response
from webseek.fetch.listings import MAX_LISTED, docs_root, html_links, llms_links, sitemap

REPAIR_REQUESTS = 4
REPAIR_SECONDS = 3.0
SHOWN = 3

_COMPARED = 300  # by spelling, which is slow
_MAX_COMPARED_CHARS = 200
_MAX_PIECES = 8
_MAX_SHOWN_CHARS = 300
_SIMILAR = 0.75
_STEM_CHARS = 4
_NEAR_BEST = 0.15
_WORD = re.compile(r"[^\W_]+")
_PAGE_ENDING = re.compile(r"(/index)?(\.(html?|mdx?|rst|php|aspx))*$")
_MARKS = ".,;:!?)]}>'\"`*_|。，、；：！？）」』】”’»…"
_LAST_MARK = re.compile(f"(?:{'|'.join(re.escape(form) for mark in _MARKS for form in (mark, quote(mark)))})$")
_MAX_MARKS = 4
_SITEMAP_LINE = re.compile(r"^sitemap:\s*(\S+)", re.IGNORECASE | re.MULTILINE)


class NearMiss(ReadError):
    """A wrong address, with the nearest right ones in its message."""


class _Path(NamedTuple):
    """A path as it is compared: in lower case, with no ending that only says "a page"."""

    whole: str
    name: str
    words: frozenset[str]  # of the name

    @classmethod
    def of(cls, path: str) -> "_Path":
        whole = _PAGE_ENDING.sub("", path.lower().rstrip("/")[-_MAX_COMPARED_CHARS:])
        name = whole.rpartition("/")[2]
        name = name.rpartition(".")[0] if re.search(r".\.[a-z]{1,4}$", name) else name
        return cls(whole, name, frozenset(_WORD.findall(name)))


def closest(wanted: str, paths: Iterable[str]) -> list[str]:
    """The few `paths` that `wanted` most likely meant, best first. Their last part must resemble its own."""
    want = _Path.of(wanted)
    scored = [(_likeness(want, _Path.of(path)), path) for path in _shortlist(want, paths)]
    best = heapq.nlargest(SHOWN, scored, key=lambda each: (each[0], each[1].endswith(wanted[-4:])))
    return [path for score, path in best if score and score >= best[0][0] - _NEAR_BEST]


def _shortlist(want: _Path, paths: Iterable[str]) -> list[str]:
    """The paths that share the most with the wanted name and folders, and of equals the shorter."""
    folders = [f"{folder}/" for folder in want.whole.split("/")[-_MAX_PIECES:-1] if folder]
    pieces = [want.name[at : at + 3] for at in range(0, max(len(want.name) - 2, 1), 2)][:_MAX_PIECES]

    def roughly(path: str) -> tuple[float, int]:
        lower = path[-_MAX_COMPARED_CHARS:].lower()
        by_name = sum(map(lower.__contains__, pieces)) / len(pieces) + (f"/{want.name}" in f"/{lower}")
        return by_name + sum(map(lower.__contains__, folders)) / 20, -len(path)

    return heapq.nlargest(_COMPARED, islice(paths, MAX_LISTED), key=roughly)


def _likeness(want: _Path, have: _Path) -> float:
    by_name = SequenceMatcher(None, want.name, have.name).ratio()
    shorter, longer = sorted((want.name, have.name), key=len)
    same_words = want.words and have.words and (want.words <= have.words or have.words <= want.words)
    if same_words or (len(shorter) >= _STEM_CHARS and longer.startswith(shorter)):
        by_name = max(by_name, _SIMILAR)
    if by_name < _SIMILAR or not want.name:
        return 0
    return by_name + SequenceMatcher(None, want.whole, have.whole).ratio() / 2


def not_found(error: ReadError, nearest: Sequence[str], fetcher: Fetcher) -> ReadError:
    """The error for a wrong address, naming those of `nearest` that the domain rules let through."""
    addresses = [urls.parse(url) for url in nearest if len(url) <= _MAX_SHOWN_CHARS]
    allowed = [address.url for address in addresses if address and fetcher.domains.admits(address)]
    if allowed:
        return NearMiss(f"{error.cause} Nearest addresses: {' or '.join(allowed)}", "not_found")
    return ReadError(error.cause, "not_found", error.advice)


@asynccontextmanager
async def repairing(fetcher: Fetcher, seconds: float) -> AsyncIterator[None]:
    """Limit a search for the right address. The block ends silently when its requests or its time run out."""
    with suppress(TimeoutError, OutOfRequests), fetcher.at_most(REPAIR_REQUESTS):
        async with asyncio.timeout(seconds):
            yield


def without_punctuation(url: str) -> list[str]:
    """`url` without the punctuation that a sentence may have left at its end: all of it first, then less.

    A bracket that closes one in the address belongs to it.
    """
    shorter: list[str] = []
    while len(shorter) < _MAX_MARKS and (mark := _LAST_MARK.search(url)):
        opening = {")": "(", "]": "["}.get(mark[0])
        if opening and url.count(opening) >= url.count(mark[0]):
            break
        url = url[: mark.start()]
        shorter.insert(0, url)
    return shorter


async def unpunctuated(asked: Address, fetcher: Fetcher) -> list[str]:
    """The address without its stray punctuation, unless the site has no page there either."""
    for url in without_punctuation(asked._replace(fragment="").url)[:2]:
        try:
            if address := urls.parse(url):
                await fetcher.get(address, {"Accept": "text/html, */*;q=0.8"})
        except ReadError as error:
            if error.kind == "not_found":
                continue
        return [url]
    return []


async def nearest_on_site(asked: Address, missing: Response, fetcher: Fetcher, seconds: float) -> list[str]:
    """Addresses like a missing page's: without stray punctuation, or else from its links, `llms.txt` or the sitemap.

    Sphinx and Javadoc publish neither, but the page of the missing one's folder links to its siblings.
    """
    wanted = urls.parse(missing.url)
    assert wanted
    found: list[str] = []
    async with repairing(fetcher, seconds):
        if found := await unpunctuated(asked, fetcher):
            return found
        with suppress(ReadError):
            found, named = await isolated(_search, missing.body, missing.url, missing.content_type, wanted)
            lists = list(dict.fromkeys([*named[:1], *_usual_lists(wanted)]))
            while lists and not found:
                if listing := await _list_at(lists.pop(0), fetcher):
                    found, named = await isolated(_search, listing.body, listing.url, "", wanted)
                    lists[:0] = named[:1]
            if not found and wanted.parent.path != wanted.path:
                page = await fetcher.get(wanted.parent._replace(fragment=""), {"Accept": "text/html"})
                found, _ = await isolated(_search, page.body, page.url, page.content_type, wanted)
    return found


async def _list_at(url: str, fetcher: Fetcher) -> Response | None:
    with suppress(ReadError):
        if address := urls.parse(url):
            listing = await fetcher.get(address, {"Accept": "text/plain, application/xml"})
            return None if "html" in listing.content_type else listing  # many sites answer anything with a page
    return None


def _usual_lists(wanted: Address) -> list[str]:
    """Where the site may list its pages. Docs under a path, such as /en/stable, may have their own list there."""
    root = f"{wanted.scheme}://{wanted.netloc}"
    if docs := docs_root(wanted.path):
        return [f"{root}{docs}/llms.txt", f"{root}/llms.txt", f"{root}/sitemap.xml"]
    folder = re.match(r"/[^/]+(?=/.)", wanted.path)
    last = f"{root}{folder[0]}/sitemap.xml" if folder else f"{root}/robots.txt"
    return [f"{root}/llms.txt", f"{root}/sitemap.xml", last]


def _search(body: bytes, url: str, content_type: str, wanted: Address) -> tuple[list[str], list[str]]:
    """The addresses in a page or a list that are like `wanted`, and the further lists that it names."""
    text = decoded(body)
    if "html" in content_type:
        links, is_index = [link.url for link in html_links(text, url)], False
    else:
        links, is_index = sitemap(body)
        links += [*(link.url for link in llms_links(text, url)), *_SITEMAP_LINE.findall(text)]
    pages: dict[str, str] = {}
    lists: list[str] = []
    named = links if is_index else [link for link in links if link.endswith((".txt", ".xml"))]
    for link in dict.fromkeys([*named[:_COMPARED], *_shortlist(_Path.of(wanted.path), links)]):
        address = _absolute(link, url)
        if address is None or address.site != wanted.site or address.identity == wanted.identity:
            continue
        if re.search(r"/(llms\.txt|[^/]*sitemap[^/]*\.xml)$", address.path) or is_index:
            lists.append(address.url)
        else:
            pages.setdefault(address.path, address.url)
    lists.sort(key=lambda each: -len(set(_WORD.findall(each)).intersection(_WORD.findall(wanted.path))))
    found = closest(wanted.path, pages)
    if not found and "markdown" in content_type and len(pages) <= SHOWN:  # the site's own choice, as on Mintlify
        found = [path for path in pages if path.strip("/") and not path.endswith(".txt")]
    return [pages[path] for path in found], lists


def _absolute(link: str, base: str) -> Address | None:
    try:
        return urls.parse(urljoin(base, link.partition("#")[0]))
    except ValueError:
        return None
