"""A sitemap: addresses alone, so pages are chosen by the words in them. https://www.sitemaps.org/protocol.html"""

from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage
from webseek.corpora.site.contents import is_feed
from webseek.fetch import listings


def locate(page: StartPage) -> list[IndexFile]:
    url = page.address_in(r'<link rel="?sitemap"? (?:type="[^"]*+" )?href="?([^"\s>]++)')
    return [IndexFile("sitemap", url)] if url else []


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    urls, is_index = listings.sitemap(body)
    if is_index:
        return SiteIndex(further=[IndexFile("sitemap", url) for url in urls])
    return SiteIndex([] if is_feed(urls) else [ListedPage(url) for url in urls])
