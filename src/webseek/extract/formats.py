"""From the bytes of a page or a file to its title and text."""

import re
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from webseek.core.errors import ReadError
from webseek.core.text import UTF16_BOMS, clean, one_line, shorten, without_colour
from webseek.extract.document import Document
from webseek.extract.links import markdown_links
from webseek.extract.markdown import fenced, split_sections
from webseek.extract.marks import markdown_marks, with_releases

Format = Literal["html", "pdf", "markdown", "rst", "json", "yaml", "notebook", "xml", "text"]

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "markdown"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
    **dict.fromkeys((".xml", ".rss", ".atom"), "xml"),
    ".rst": "rst",
    ".json": "json",
    ".ipynb": "notebook",
    ".pdf": "pdf",
}
# By the end of the media type, so that `application/vnd.oai.openapi+json` is JSON.
_MEDIA_TYPES: dict[str, Format] = {
    "/html": "html",
    "/xhtml+xml": "html",
    "/pdf": "pdf",
    "markdown": "markdown",
    "-rst": "rst",
    "ipynb+json": "notebook",
    "json": "json",
    "yaml": "yaml",
    "openapi": "yaml",
    "xml": "xml",
}
_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_HTML_START = re.compile(rb"(?is)(?:\xef\xbb\xbf)?(?:\s|<\?xml[^>]*+>|<!--.*?-->)*+<(?:!doctype html|html|head|body)\b")
_FEED_START = re.compile(
    rb"(?s)(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*+>|<!--.*?-->|<!DOCTYPE[^>]*+>)*+<(?:rss|feed|rdf:RDF)\b"
)
_XML_ENCODING = re.compile(rb"<\?xml[^>]* encoding=[\"']([\w.:-]+)")
_CONTROL = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_SNIFFED_BYTES = 1024
# After a comment, a key must be in lower case: "# Tea" and "Note: hot" between two rules are a slide.
_FRONT_MATTER = re.compile(
    r"(?P<fence>---(?=[ \t]*\n(?:[\w-]+:|(?:(?:#[^\n]*+)?\n)++[a-z][\w-]*:))|\+\+\+)[ \t]*\n"
    r"(?P<keys>.{0,4000}?)\n(?P=fence)[ \t]*\n",
    re.DOTALL,
)
_FRONT_TITLE = re.compile(r"^title(?::| *=) *([^\s>|].*)\n?", re.MULTILINE)
_TITLE_SIZE = 300


def extract(body: bytes, url: str, content_type: str = "", *, verbatim: bool = False) -> Document:
    """The main content of `body`, as Markdown. Raises ReadError if there is none to read.

    `content_type` is the HTTP header, if there was one. With `verbatim`, a text file comes line for line, whatever its
    format. A web page and a PDF have no such lines.
    """
    kind, charset = format_of(body, url, content_type), _charset(body, content_type)
    if kind == "pdf":
        from webseek.extract.pdf.convert import read_pdf

        document = read_pdf(body)
    elif kind == "html":
        from webseek.extract.html.page import read_html

        document = read_html(body, url, charset)
    else:
        text = without_colour(_decode(body, charset))
        document = (not verbatim and _read_text(text, kind, url)) or _verbatim(text)
    text = clean(document.text).rstrip()
    if not text:
        raise ReadError("The page is empty. Check the address, or try another source.")
    if not document.title and kind in ("markdown", "rst", "notebook") and not document.verbatim:
        document.title = next((each.heading for each in split_sections(text[:10_000]) if each.level), "")
    if not document.verbatim:
        if kind == "markdown":
            document.marks, document.links = markdown_marks(text), markdown_links(text, url)
        name = " ".join([document.title, *urlsplit(url).path.split("/")[-2:]])
        document.marks = with_releases(document.marks, text, name)
    return replace(document, title=shorten(one_line(document.title), _TITLE_SIZE), text=text)


def format_of(body: bytes, url: str, content_type: str = "") -> Format:
    """The format of `body`. Its bytes decide whether it is binary, since servers label TypeScript as video."""
    head = body[:_SNIFFED_BYTES]
    media_type = content_type.partition(";")[0].strip().lower()
    name = PurePosixPath(unquote(urlsplit(url).path).lower().removesuffix(".txt"))  # as in Sphinx's `index.rst.txt`
    by_name = SUFFIXES.get(name.suffix)
    declared = next((kind for ending, kind in _MEDIA_TYPES.items() if media_type.endswith(ending)), None)
    if head.startswith(b"%PDF-") or (b"%PDF-" in head and "pdf" in (by_name, declared)):
        return "pdf"
    is_wide = head.startswith(UTF16_BOMS) or "utf-16" in content_type.lower()
    if len(_CONTROL.findall(head)) > 2 + len(head) // 20 and not is_wide:
        raise ReadError("This is a binary file. Only HTML, PDF and text such as Markdown or JSON can be read.")
    if _FEED_START.match(head):
        return "xml"
    if declared and declared != "pdf" and by_name != "notebook":
        return "html" if declared == "xml" and _HTML_START.match(head) else declared
    # Code hosts serve every file as text/plain: HTML there is source, to be read as it is.
    is_source = media_type == "text/plain"
    if by_name in (None, "pdf", "notebook") and not is_source and _HTML_START.match(head):
        return "html" if by_name or not name.suffix or media_type else "text"
    if by_name and by_name != "pdf":
        return "text" if by_name == "html" and is_source else by_name
    if name.name in ("readme", "llms", "llms-full"):
        return "markdown"
    if name.suffix:
        return "text"
    if re.match(rb"(?:\xef\xbb\xbf)?\s*[{\[]", head):
        return "json"
    return "markdown" if re.match(rb"(?:\xef\xbb\xbf)?# \S.*\n\r?\n", head) and b"\n## " in body else "text"


def _charset(body: bytes, content_type: str) -> str | None:
    """The encoding that is declared. Like a browser, we pass over a name that is not in the standard."""
    if in_header := _CHARSET.search(content_type):
        name = in_header[1]
    elif in_xml := _XML_ENCODING.match(body):
        name = in_xml[1].decode()
    else:
        return None
    import turbohtml

    try:
        return turbohtml.parse(b"", encoding=name).encoding
    except LookupError:
        return None


def _decode(body: bytes, charset: str | None) -> str:
    from turbohtml.detect import detect

    found = detect(body)
    codec = f"whatwg-{charset}" if charset and not found.bom else found.codec or "utf-8"
    return body.decode(codec).removeprefix("\ufeff")


def _read_text(text: str, kind: Format, url: str) -> Document | None:
    """A text file as a document, or None if it is best shown verbatim or is not what its name says."""
    if kind == "markdown":
        return _read_markdown(clean(text).strip("\n"))
    if kind == "rst":
        from webseek.extract.rst import read_rst

        return read_rst(clean(text).strip("\n"), url)
    if kind == "xml":
        from webseek.extract.feed import read_feed

        return read_feed(text, url)
    if kind == "notebook":
        from webseek.extract.notebook import read_notebook

        return read_notebook(text)
    if kind in ("json", "yaml"):
        from webseek.extract.structured import WHOLE_CHARS, read_json, read_yaml

        if len(text) > WHOLE_CHARS:
            text = _verbatim(text).text
            return read_json(text) or (read_yaml(text) if kind == "yaml" else None)
    return None


def _verbatim(text: str) -> Document:
    """A verbatim document. Only a newline ends a line, as in an editor, so that line numbers hold."""
    return Document("", clean(re.sub("[\x0b\x0c\x85\u2028\u2029]", " ", text)), verbatim=True)


def _read_markdown(text: str) -> Document:
    """A Markdown file as a document. Front matter gives the title, and its other keys are shown as code."""
    if not (front := _FRONT_MATTER.match(text)):
        return Document("", text)
    title = _FRONT_TITLE.search(front["keys"])
    rest = _FRONT_TITLE.sub("", front["keys"]).strip("\n")
    language = "toml" if front["fence"] == "+++" else "yaml"
    blocks = [rest and fenced(rest, language), text[front.end() :].lstrip("\n")]
    return Document(title[1].strip(" \"'") if title else "", "\n\n".join(filter(None, blocks)))
