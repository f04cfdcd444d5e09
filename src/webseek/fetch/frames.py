"""The frames of an HTML page, and which of them holds its content."""

import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from webseek.extract.document import Document

_SCANNED_BYTES = 256 * 1024
_NAMED = 5
_MAX_URL_CHARS = 300
_HAS_FRAME = re.compile(rb"<i?frame\s", re.IGNORECASE)
_CONTENT = re.compile(r"main|content|class(?!es)|body|text|topic|right|basefrm|detail", re.IGNORECASE)
_NAVIGATION = re.compile(r"nav|menu|toc|contents|list|tree|index|head|foot|banner|top(?!ic)|left|side", re.IGNORECASE)


class Frames(NamedTuple):
    """The addresses of a page's visible frames, the likeliest to hold its content first."""

    urls: list[str]
    is_frameset: bool = False  # the page has no content of its own

    def document(self) -> Document:
        """A document that lists the frames' addresses, for a frameset whose frames were not read."""
        note = "The page is only a set of frames, which were not read. Read one by its address."
        return Document("Frames", "\n".join(f"- {url}" for url in self.urls), [note])


def frames_of(body: bytes, url: str, content_type: str) -> Frames:
    """The frames in the start of a page. It is only tokenized: a hostile tree can be huge."""
    start = body[:_SCANNED_BYTES]
    if "html" not in (content_type.lower() or "html") or not _HAS_FRAME.search(start):
        return Frames([])
    from turbohtml import TokenType, tokenize

    base, in_noscript, is_frameset = url, False, False
    ranks: dict[str, int] = {}
    for token in tokenize(start.decode(errors="replace")):
        if token.type not in (TokenType.START_TAG, TokenType.END_TAG):
            continue
        if token.tag == "noscript":
            in_noscript = token.type == TokenType.START_TAG
        if token.type == TokenType.END_TAG or in_noscript:
            continue
        is_frameset |= token.tag == "frameset"
        if token.tag == "base":
            base = _resolve(token.attr("href") or "", url) or base
        elif token.tag == ("frame" if is_frameset else "iframe"):
            is_hidden = token.attr("hidden") is not None or token.attr("height") in ("0", "1")
            is_hidden |= bool(re.search(r"display:\s*none", token.attr("style") or ""))
            if not is_hidden and (address := _resolve(token.attr("src") or "", base)) and address != url:
                name = token.attr("name") or token.attr("id") or address.rpartition("/")[2]
                ranks[address] = bool(_CONTENT.search(name)) - bool(_NAVIGATION.search(name))
    urls = sorted(ranks, key=ranks.__getitem__)[::-1]  # of equals the last, since menus come first
    # Javadoc's `index.html?java/util/List.html` names the page for its content frame.
    if is_frameset and urls and re.fullmatch(r"\w[\w./-]*\.html", query := urlsplit(url).query):
        urls[0] = urljoin(url, query)
    return Frames(urls, is_frameset and bool(urls))


def listed(urls: list[str]) -> str:
    """The first few of `urls`, for a message."""
    return " and ".join(urls[:_NAMED]) + (f" and {len(urls) - _NAMED} more" if len(urls) > _NAMED else "")


def _resolve(reference: str, base: str) -> str:
    """The absolute address, or "" if it is not one that could be read. Only a file may name a file."""
    with suppress(ValueError):
        url = urljoin(base, reference.strip()).replace(" ", "%20")
        schemes = ("http:", "https:", "file:") if base.startswith("file:") else ("http:", "https:")
        if reference.strip() and url.startswith(schemes) and len(url) <= _MAX_URL_CHARS and url.isprintable():
            return url
    return ""
