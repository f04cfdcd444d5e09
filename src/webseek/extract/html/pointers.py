"""The other addresses that a page names for its own content."""

import re

import turbohtml

from webseek.extract.html.tree import absolute

_HEAD_BYTES = 1 << 18


def declared_twin(body: bytes, url: str, charset: str | None = None) -> str:
    """The address of the page's Markdown version, or ""."""
    return twin_of(_head(body, charset), url)


def twin_of(page: turbohtml.Document, url: str) -> str:
    link = page.select_one('link[rel~="alternate" i][type^="text/markdown" i][href], meta[name=markdown_url][content]')
    return absolute(link.attr("href") or link.attr("content") or "", base_of(page, url)) if link else ""


def base_of(page: turbohtml.Document, url: str) -> str:
    base = page.select_one("base[href]")
    return (base and absolute(base.attr("href") or "", url)) or url


def _head(body: bytes, charset: str | None) -> turbohtml.Document:
    # Without their formatting tags, these bytes cannot grow into a tree much larger than themselves.
    start = re.sub(rb"(?i)<(?=(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)\b)", b"<x", body[:_HEAD_BYTES])
    return turbohtml.parse(start, encoding=charset, detect_encoding=True, positions=False)
