"""The addresses that a page names: its base, its Markdown alternate and its links."""

import re

import turbohtml

from webseek.extract.document import Link
from webseek.extract.links import absolute, page_links

_HEAD_BYTES = 1 << 18


def markdown_alternate(body: bytes, url: str, charset: str | None = None) -> str:
    """The address of the page's Markdown version, or ""."""
    page = _head(body, charset)
    link = page.select_one('link[rel~="alternate" i][type^="text/markdown" i][href], meta[name=markdown_url][content]')
    return absolute(link.attr("href") or link.attr("content") or "", base_of(page, url)) if link else ""


def links_of(page: turbohtml.Document, url: str) -> list[Link]:
    """All the page's links to other pages."""
    first: dict[str, str] = {}
    for link in page.select('a[href]:not([href^="#"])'):
        href = (link.attr("href") or "").partition("#")[0]
        if not first.get(href):
            first[href] = link.text.strip()
    return page_links(first.items(), url)


def base_of(page: turbohtml.Document, url: str) -> str:
    base = page.select_one("base[href]")
    return (base and absolute(base.attr("href") or "", url)) or url


def _head(body: bytes, charset: str | None) -> turbohtml.Document:
    # Without their formatting tags, these bytes cannot grow into a tree much larger than themselves.
    start = re.sub(rb"(?i)<(?=(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b)", b"<x", body[:_HEAD_BYTES])
    return turbohtml.parse(start, encoding=charset, detect_encoding=True, positions=False)
