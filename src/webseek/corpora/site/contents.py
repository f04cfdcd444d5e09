"""The links of a contents page, which is all that a site with no index offers."""

import re
from collections.abc import Iterable, Sequence

from webseek.core.text import decoded
from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage
from webseek.extract.document import Link
from webseek.fetch.listings import html_descriptions, html_links

_NUMBERED = re.compile(
    r"[?&](?:t|f|p|id|tid|topic|thread)=\d"
    r"|/(?:t|topics?|threads?|questions?|posts?|comments|items?|discussions?)/(?:[^/]*[/.])?\d+(?:[/-]|$)"
    r"|/\d{5,}(?:[/-]|$)"
)
_FEED_SHARE = 0.25
_FEW_POSTS = 5
_LISTING_LINKS = 50  # in a page with fewer, the text around a link is seldom about its target


def is_feed(urls: Sequence[str]) -> bool:
    """Whether these are the numbered posts of a forum or the like, of which any list is a small sample."""
    return sum(1 for url in urls if _NUMBERED.search(url)) >= max(_FEW_POSTS, _FEED_SHARE * len(urls))


def locate(page: StartPage) -> list[IndexFile]:
    return []  # it is the start page itself


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    html = decoded(body)
    return SiteIndex(linked_pages(html_links(html, file.url), html_descriptions(html, file.url)))


def linked_pages(links: Iterable[Link], descriptions: Sequence[Link] = ()) -> list[ListedPage]:
    """The pages that `links` lead to. A link to a whole page gives its title, and all else its headings."""
    pages: dict[str, ListedPage] = {}
    for link in links:
        url, _, fragment = link.url.partition("#")
        page = pages.setdefault(url, ListedPage(url))
        if fragment or page.title:
            page.headings.append(link.text)
        else:
            page.title = link.text
    for link in descriptions if len({each.url for each in descriptions}) >= _LISTING_LINKS else ():
        if described := pages.get(link.url.partition("#")[0]):
            described.headings.append(link.text)
    return list(pages.values())
