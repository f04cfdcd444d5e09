"""From the bytes of a page or a file to its title and text."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

from webseek.core.errors import ReadError
from webseek.core.text import clean, one_line, shorten
from webseek.reading.extract.rst import to_markdown
from webseek.reading.markdown import Document, split_sections

Format = Literal["html", "pdf", "markdown", "rst", "text"]

SUFFIXES: dict[str, Format] = {
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "markdown",
    ".rst": "rst",
    ".txt": "text",
    ".pdf": "pdf",
}
_MEDIA_TYPES: dict[str, Format] = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "application/pdf": "pdf",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
    "text/x-rst": "rst",
}
_BINARY_TYPES = ("image/", "audio/", "video/", "font/")
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*+[A-Za-z]")  # as in a saved log
_SNIFFED_BYTES = 1024
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(.{0,4000}?)\n---[ \t]*\n", re.DOTALL)
_FRONT_TITLE = re.compile(r"^title:(.*)", re.MULTILINE)
_TITLE_WEIGHT = 300


def extract(body: bytes, url: str, content_type: str = "", *, anchors: bool = False) -> Document:
    """The main content of `body`, as Markdown. Raises ReadError if there is none to read.

    `content_type` is the HTTP header, if there was one. `anchors` is for indexing documentation:
    it writes each HTML heading's `{#id}` after it, and trusts the page's own landmarks.
    """
    kind = _format(body, url, content_type.partition(";")[0].strip().lower())
    if kind == "pdf":
        from webseek.reading.extract.pdf import read_pdf

        document = read_pdf(body)
    elif kind == "html":
        from webseek.reading.extract.html import read_html

        document = read_html(body, url, _charset(content_type), anchors=anchors)
    else:
        document = _read_text(clean(_COLOUR_CODE.sub("", _decode(body, _charset(content_type)))), kind)
    text = clean(document.text).strip("\n").rstrip()
    if not text:
        raise ReadError("The page is empty. Check the address, or try another source.")
    return Document(shorten(one_line(document.title), _TITLE_WEIGHT), text)


def _format(body: bytes, url: str, media_type: str) -> Format:
    if body.startswith(b"%PDF-"):
        return "pdf"
    by_name = SUFFIXES.get(PurePosixPath(unquote(urlsplit(url).path)).suffix.lower())
    if b"%PDF-" in body[:_SNIFFED_BYTES] and "pdf" in (by_name, _MEDIA_TYPES.get(media_type)):
        return "pdf"
    if _is_binary(body, media_type):
        raise ReadError("This is a binary file. Only HTML, PDF and text such as Markdown or JSON can be read.")
    if media_type in _MEDIA_TYPES:
        return _MEDIA_TYPES[media_type]
    if media_type in ("", "application/octet-stream"):
        return by_name or ("html" if _HTML_START.match(body) else "text")
    # Code hosts serve every file as text/plain: HTML there is source to be read as it is.
    return by_name if by_name in ("markdown", "rst") else "text"


def _is_binary(body: bytes, media_type: str) -> bool:
    if media_type.startswith(_BINARY_TYPES) and not media_type.endswith("+xml"):
        return True
    head = body[:_SNIFFED_BYTES]
    return len(_CONTROL.findall(head)) > 2 + len(head) // 20 and not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def _charset(content_type: str) -> str | None:
    """The encoding that the header names. Like a browser, we pass over a name that is not in the standard."""
    import turbohtml

    declared = _CHARSET.search(content_type)
    try:
        return declared and turbohtml.parse(b"", encoding=declared[1]).encoding
    except LookupError:
        return None


def _decode(body: bytes, charset: str | None) -> str:
    from turbohtml.detect import detect

    found = detect(body)
    return body.decode(f"whatwg-{charset}" if charset and not found.bom else found.codec or "utf-8")


def _read_text(text: str, kind: Format) -> Document:
    if kind == "text":
        return Document("", text)
    if kind == "rst":
        text = to_markdown(text)
    elif (front := _FRONT_MATTER.match(text)) and (title := _FRONT_TITLE.search(front[1])):
        return Document(title[1].strip(" \"'"), text[front.end() :])
    return Document(next((section.heading for section in split_sections(text[:10_000]) if section.level), ""), text)
