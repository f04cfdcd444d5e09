"""`llms-full.txt`: all pages in one Markdown file. Generators differ in how a page gives its address."""

import re

from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage
from webseek.corpora.site.llms import announced, text_of
from webseek.extract.document import Document
from webseek.extract.markdown import code_blocks

_ADDRESS = r"""(?:source|url|source_url):\**[ ]*+["'<]?(?P<url>(?:https?:/)?/[^\s"'>]*+)["'>]?[ ]*+$"""
_FIELDS = r"(?:[\w -].{0,500}\n){0,12}?"
_PAGE_STARTS = (
    rf"^#{{1,2}} (?P<title>.{{1,300}})\n{{1,2}}[>*]{{0,2}} ?{_ADDRESS}",  # a heading, then the address, as Mintlify has
    rf"^---\n{_FIELDS}{_ADDRESS}\n{_FIELDS}---$",  # front matter, as the plugin for VitePress has
    r"^# (?P<title>.{1,300}) \((?P<url>(?:https?:/)?/[^\s()]*+)\)$",  # as Fumadocs has
)
_TITLE = re.compile(r"^(?:# |title: )(.+)", re.MULTILINE)


def locate(page: StartPage) -> list[IndexFile]:
    return [IndexFile("llms_full", url)] if (url := announced(page, "llms-full.txt")) else []


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    """Its pages. A file that gives no addresses is one page, at its own address."""
    text = text_of(body)
    prose = _without_code(text)
    starts = max((list(re.finditer(each, prose, re.MULTILINE | re.IGNORECASE)) for each in _PAGE_STARTS), key=len)
    pages = []
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), len(text)], strict=False):
        title = start.groupdict().get("title")
        content = (f"# {title}\n" if title else "") + text[start.end() : end].rstrip("-\n ")
        pages.append(_page(start["url"], content, start[0]))
    return SiteIndex(pages or ([_page(file.url, text)] if re.search(r"(?m)^#+ ", text) else []))


def _page(url: str, text: str, front_matter: str = "") -> ListedPage:
    found = _TITLE.search(front_matter) if front_matter.startswith("---") else None
    title = heading[1].strip("\"' ") if (heading := found or _TITLE.search(text)) else ""
    return ListedPage(url, title, document=Document(title, text.strip()))


def _without_code(text: str) -> str:
    """`text` with its code blanked out, since an example may show front matter too."""
    parts, done = [], 0
    for start, end in code_blocks(text):
        parts += [text[done:start], " " * (end - start)]
        done = end
    return "".join(parts) + text[done:]
