"""Where a page sends a browser that runs no scripts: a `Refresh` header, a meta refresh or a lone frame."""

import re
from collections.abc import Mapping
from urllib.parse import urljoin

from webseek.core import urls
from webseek.core.urls import Address

_SCANNED_BYTES = 64 * 1024
_STUB_CHARS = 1_000  # a page with more text than this is worth reading for itself
_FRAME_STUB_CHARS = 100
_LONGEST_DELAY = 30  # a later refresh ends a session or turns a slide
_MAY_LEAD_ON = re.compile(rb"http-equiv\s*=\s*[\"']?refresh|<i?frame\s", re.IGNORECASE)
# https://html.spec.whatwg.org/#shared-declarative-refresh-steps
_REFRESH = re.compile(r"\s*(\d{0,9})[\d.]*+[\s;,]++(?:url\s*=\s*)?(?:'([^']*)|\"([^\"]*)|(.*))", re.IGNORECASE)
_UNSHOWN = ("script", "style", "title", "noscript", "noframes", "iframe")


class _Page:
    """The refreshes and frames at the start of an HTML page. It is only tokenized: a hostile tree can be huge."""

    def __init__(self, html: str) -> None:
        self.base = ""
        self.refreshes: list[str] = []
        self.noscript_refreshes: list[str] = []
        self.frames: list[str] = []
        self.scripted = False
        self.text_chars = 0
        if html:
            self._scan(html, self.refreshes)

    def _scan(self, html: str, refreshes: list[str]) -> None:
        from turbohtml import TokenType, tokenize

        inside: str | None = None
        for token in tokenize(html):
            if token.type == TokenType.TEXT:
                if inside == "noscript" and refreshes is self.refreshes:
                    self._scan(token.data or "", self.noscript_refreshes)
                elif inside not in _UNSHOWN:
                    self.text_chars += len((token.data or "").strip())
                continue
            inside = token.tag if token.type == TokenType.START_TAG else None
            self.scripted |= inside == "script"
            if inside == "meta" and (token.attr("http-equiv") or "").lower() == "refresh":
                refreshes.append(token.attr("content") or "")
            elif inside == "base":
                self.base = self.base or token.attr("href") or ""
            elif inside in ("frame", "iframe"):
                self.frames.append(token.attr("src") or "")


def onward_address(address: Address, headers: Mapping[str, str], body: bytes) -> Address | None:
    """The address that this page only forwards to, or None."""
    is_html = "html" in headers.get("content-type", "html").lower()
    start = body[:_SCANNED_BYTES]
    if "refresh" not in headers and not (is_html and _MAY_LEAD_ON.search(start)):
        return None
    page = _Page(start.decode(errors="replace") if is_html else "")
    is_stub = len(body) <= (_SCANNED_BYTES if is_html else _STUB_CHARS) and page.text_chars <= _STUB_CHARS
    refreshes = [headers.get("refresh", ""), *page.refreshes, *(page.noscript_refreshes if is_stub else [])]
    references = [
        found[2] or found[3] or found[4] or ""
        for found in map(_REFRESH.match, refreshes)
        if found and int(found[1] or 0) <= (_LONGEST_DELAY if is_stub else 0)
    ]
    if is_stub and len(page.frames) == 1 and page.text_chars <= _FRAME_STUB_CHARS and not page.scripted:
        references += page.frames
    if not references or not references[0].strip():
        return None
    try:
        onward = urls.parse(urljoin(urljoin(address.url, page.base), references[0].strip()))
    except ValueError:
        return None
    if onward is None or onward._replace(fragment="") == address._replace(fragment=""):
        return None
    return onward._replace(fragment=onward.fragment or address.fragment)
