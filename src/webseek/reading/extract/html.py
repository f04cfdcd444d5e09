"""The main content of an HTML page, as Markdown."""

from urllib.parse import quote, urljoin

import turbohtml
from turbohtml import Element, Markdown, Text

from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_NESTING, MAX_URL_CHARS
from webseek.reading.extract.blocked import Signs
from webseek.reading.extract.content import main_content
from webseek.reading.extract.hidden import remove_hidden
from webseek.reading.markdown import Document

MAX_PAGE_TAGS = 1_000_000

_PREVIEW_BYTES = 1 << 19
_MAX_LINKS = 20_000  # each grows by the length of the page's address
_MAX_SPANNING_CELLS = 2_000
_HEADINGS = "h1, h2, h3, h4, h5, h6"
_MARKDOWN = Markdown(
    inline=Markdown.Inline(ignore_emphasis=True),
    images=Markdown.Images(mode="ignore"),
    tables=Markdown.Tables(cell_blocks="text"),
    escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
)


def read_html(body: bytes, url: str, charset: str | None, *, anchors: bool) -> Document:
    if body.count(b"<") > MAX_PAGE_TAGS:
        _parse(body[:_PREVIEW_BYTES], charset)
        raise ReadError(f"The page has over {MAX_PAGE_TAGS:,} tags. Try a smaller version of it.")
    page = _parse(body, charset)
    signs = Signs(page)
    base = page.select_one("base[href]")
    url = (base and _absolute(base.attr("href") or "", url)) or url
    remove_hidden(page)
    title = page.select_one("title") or page.select_one("h1")
    name = title.text.strip() if title else ""
    text = ""
    if root := page.select_one("body"):
        content = main_content(root, trust_landmarks=anchors)
        _mark_entries(content)
        _tidy(content)
        if anchors:
            _write_anchors(content)
        _resolve_links(content, url)
        text = content.to_markdown(_MARKDOWN)
    if wall := signs.wall(name, text):
        raise ReadError(wall)
    return Document(name, text)


def _parse(body: bytes, charset: str | None) -> turbohtml.Document:
    page = turbohtml.parse(body, encoding=charset, detect_encoding=True, positions=False)
    if page.xpath("/*" * (MAX_PAGE_NESTING + 1)):
        raise ReadError(f"The page nests elements over {MAX_PAGE_NESTING} deep. Try another source.")
    return page


def _mark_entries(content: Element) -> None:
    """Makes a heading of each API signature and glossary term that can be linked to, so that passages start there."""
    for term in content.select("dt[id]"):
        term.tag = "h6" if term.closest("dd") else "h5"
        term.set_text(" ".join(term.text.split()))
    for part in content.select("dl, dt, dd"):
        part.tag = "div"


def _tidy(content: Element) -> None:
    for table in content.select("table:has(pre), table:has(table), table[role=presentation]"):  # layout, not data
        for part in [table, *table.select(":scope > *, :scope > * > tr, :scope > * > tr > *")]:
            part.tag = "div"
    spanning = content.select("[colspan], [rowspan]")
    for cell in spanning:  # a span is written out as empty cells, so a few bytes could ask for millions
        for name in ("colspan", "rowspan"):
            if len(spanning) > _MAX_SPANNING_CELLS or len(cell.attr(name) or "") > 1:
                cell.attrs.pop(name, None)
    for indented in content.select("blockquote:has(table), blockquote:has(pre)"):
        indented.tag = "div"
    for element in content.select(f"li, a, tr, blockquote, code, {_HEADINGS}"):
        if not any(map(str.strip, element.strings)) and not element.closest("pre"):
            element.replace_with(Text(" "))
    for heading in content.select(_HEADINGS):
        heading.remove("br")


def _write_anchors(content: Element) -> None:
    for heading in content.select(_HEADINGS):
        parent = heading.parent
        named = heading if heading.attr("id") else heading.select_one("[id], a[name]")
        if named is None and isinstance(parent, Element) and parent.select_one(_HEADINGS) == heading:
            named = parent
        if anchor := named and (named.attr("id") or named.attr("name")):
            heading.append(Text(f" {{#{quote(anchor)}}}"))


def _resolve_links(content: Element, url: str) -> None:
    """Makes links absolute. Those within the page, or to anything but a page, become plain text."""
    for number, link in enumerate(content.select("a")):
        href = (link.attr("href") or "#").strip()
        target = "" if href.startswith("#") or number >= _MAX_LINKS else _absolute(href, url)
        if target:
            link.attrs["href"] = target
            link.attrs.pop("title", None)
        else:
            link.tag = "span"


def _absolute(href: str, url: str) -> str:
    try:
        target = urljoin(url, href).replace(" ", "%20")
    except ValueError:
        return ""
    schemes = ("http:", "https:", "mailto:", url.partition(":")[0] + ":")
    return target if target.lower().startswith(schemes) and len(target) <= MAX_URL_CHARS else ""
