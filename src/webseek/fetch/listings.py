"""The lists in which a site names its pages: `llms.txt`, sitemaps, and the links of an HTML page."""

import re
import zlib
from html import unescape
from itertools import islice
from typing import NamedTuple

from webseek.core.limits import MAX_PAGE_BYTES
from webseek.core.text import decoded, one_line
from webseek.extract.document import Link
from webseek.extract.links import absolute
from webseek.extract.markdown import LINK

MAX_LISTED = 100_000  # addresses taken from one list

_MAX_TEXT_CHARS = 300
_MAX_ITEM_CHARS = 1_000
_ANCHOR = re.compile(r"<(?:a|i?frame)\s([^<>]*+)>", re.IGNORECASE)
_TARGET = re.compile(r"""(?<![\w-])(?:href|src)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))""", re.IGNORECASE)
_ANCHOR_END = re.compile(r"</?a[\s>]", re.IGNORECASE)
_ITEM_START = re.compile(r"<(?:li|dt|tr)(?:\s[^<>]*+)?>", re.IGNORECASE)
_ITEM_END = re.compile(r"</(?:li|dd|tr|[uod]l)>|<[uod]l[\s>]", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*+>?")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_LOCATION = re.compile(r"<(?:(?!image:)\w++:)?loc>\s*+(?:<!\[CDATA\[)?([^<>\s\]]+)")
_DOCS_ROOT = re.compile(r"(/[^/]+)??/(?:[a-z]{2}(?:-[a-z]{2})?/(?:latest|stable|v?\d[\w.]*)|docs?|documentation)(?=/)")


class Sitemap(NamedTuple):
    urls: list[str]
    is_index: bool  # its addresses are those of other sitemaps


def docs_root(path: str) -> str:
    """The start of `path` under which docs may have their own lists, such as /en/stable, or ""."""
    found = _DOCS_ROOT.match(path)
    return found[0] if found else ""


def sitemap(body: bytes) -> Sitemap:
    """The addresses in a sitemap, which may be gzipped."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(body, MAX_PAGE_BYTES)
        except zlib.error:
            body = b""
    text = _COMMENT.sub("", decoded(body))
    found = islice(_LOCATION.finditer(text), MAX_LISTED)
    return Sitemap([unescape(each[1]) for each in found], bool(re.search(r"[<:]sitemapindex", text[:1000])))


def llms_links(text: str, url: str) -> list[Link]:
    """The links of an `llms.txt` or another Markdown file, each with its text and the description after it."""
    links = []
    for link in islice(LINK.finditer(text), MAX_LISTED):
        after = text[link.end() : link.end() + _MAX_TEXT_CHARS].partition("\n")[0]
        description = after if after.lstrip().startswith((":", "-")) else ""
        links.append(Link(absolute(link["target"], url), one_line(link["text"][:_MAX_TEXT_CHARS] + description)))
    return [link for link in links if link.url]


def html_links(html: str, url: str) -> list[Link]:
    """Every link and frame of a page, in order and with its fragment. A table of contents has many for one page."""
    links = []
    for tag in islice(_ANCHOR.finditer(html), MAX_LISTED):
        target = _TARGET.search(tag[1])
        if target and (address := absolute(unescape(target[target.lastindex or 0]), url)):
            inner = _ANCHOR_END.split(html[tag.end() : tag.end() + 3 * _MAX_TEXT_CHARS], 1)[0]
            links.append(Link(address, one_line(unescape(_TAG.sub(" ", inner)))[:_MAX_TEXT_CHARS]))
    return links


def html_descriptions(html: str, url: str) -> list[Link]:
    """The links of each list item or table row, with the text around them: an index's term, or a page's summary."""
    described: list[Link] = []
    for item in _ITEM_START.split(html, MAX_LISTED)[1:]:
        if len(described) >= MAX_LISTED:
            break
        item = _ITEM_END.split(item[:_MAX_ITEM_CHARS], 1)[0]
        before, *linked = _ANCHOR.split(item)[::2]
        around = " ".join([before, *("".join(_ANCHOR_END.split(each, 1)[1:]) for each in linked)])
        if linked and (text := one_line(unescape(_TAG.sub(" ", around)))[:_MAX_TEXT_CHARS]):
            described += [Link(link.url, text) for link in html_links(item, url)]
    return described
