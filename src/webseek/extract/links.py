"""Resolving a page's links, and listing those that lead to other pages."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import urljoin

from webseek.core.limits import MAX_URL_CHARS
from webseek.core.text import one_line
from webseek.extract.document import Link
from webseek.extract.markdown import LINK

MAX_LINKS = 2_000
_MAX_TOTAL_CHARS = 300_000
_MAX_TEXT_CHARS = 120
_PLAIN_URL = re.compile(r"https?://[a-z0-9.-]+/[!-~]*")
_PLAIN_PATH = re.compile(r"(/|(?:\.\./)*+)((?:[\w-][\w.-]*+/?)++(?:#[!-~]+)?)", re.ASCII)
_RST_LINK = re.compile(r"`([^`<]{0,200})<([^`<>\s]{1,2000})>`_")
_ASSET = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|ico|mp[34]|zip|t?gz|xz|bz2|whl|exe|dmg)$", re.IGNORECASE)

_folder = lru_cache(maxsize=64)(urljoin)


def absolute(href: str, url: str) -> str:
    """Where `href` leads from the page at `url`, or "" if that is no address to show."""
    try:
        if _PLAIN_URL.fullmatch(href):  # `urljoin` is slow, and most links have one of these two forms
            target = href
        elif path := _PLAIN_PATH.fullmatch(href):
            target = _folder(url, path[1] or "./").replace(" ", "%20") + path[2]
        else:
            target = urljoin(url, href.strip()).replace(" ", "%20")
    except ValueError:
        return ""
    schemes = ("http:", "https:", "mailto:", url.partition(":")[0] + ":")
    return target if target.lower().startswith(schemes) and len(target) <= MAX_URL_CHARS else ""


def page_links(found: Iterable[tuple[str, str]], url: str) -> list[Link]:
    """The other pages among pairs of `href` and text: each once, in order, without its fragment."""
    texts: dict[str, str] = {}
    own, room = url.partition("#")[0], _MAX_TOTAL_CHARS
    for href, text in found:
        target = absolute(href.partition("#")[0], url).partition("#")[0]
        if target and target != own and not texts.get(target) and not target.startswith("mailto:"):
            if not _ASSET.search(target[-6:]):
                texts[target] = one_line(text[: 4 * _MAX_TEXT_CHARS])[:_MAX_TEXT_CHARS]
            room -= len(target)
            if len(texts) == MAX_LINKS or room < 0:
                break
    return [Link(*each) for each in texts.items()]


def rst_links(text: str, url: str) -> list[Link]:
    """The inline links of a reStructuredText file."""
    return page_links(((it[2], it[1]) for it in _RST_LINK.finditer(text)), url)


def markdown_links(text: str, url: str) -> list[Link]:
    """The links of a Markdown file. Code such as `calls[0](x)` is not one."""
    found = LINK.finditer(text) if "](" in text else ()
    return page_links(((it["target"], it["text"]) for it in found if re.search("[/.]", it["target"])), url)
