"""The `search_index.json` of MkDocs: the full text, by section. The Material theme keeps some HTML in it."""

import re
from html import unescape

import msgspec

from webseek.core.text import decoded
from webseek.corpora.site.base import IndexFile, SiteIndex, StartPage, pages_of_sections
from webseek.extract.markdown import fenced

_PREFORMATTED = re.compile(r"</?pre>")
_TAG = re.compile(r"</?(\w++)>")
_MARKDOWN = {"code": "`", "p": "\n\n", "ul": "\n\n", "ol": "\n\n", "li": "\n", "sub": "", "sup": ""}


class _Section(msgspec.Struct):
    location: str
    title: str = ""
    text: str = ""


class _Index(msgspec.Struct):
    docs: list[_Section]


def locate(page: StartPage) -> list[IndexFile]:
    if not (re.search("mkdocs|zensical", page.generator) or re.search(r"\b(?:base_url|mkdocs_page_name) =", page.html)):
        return []
    root = page.folder_in(r'"base": ?"([^"]*+)"') or page.folder_in(r"""\bbase_url = ["']([^"']*+)""")
    return [IndexFile("mkdocs", f"{root}search/search_index.json")] if root else []


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    sections = msgspec.json.decode(decoded(body), type=_Index).docs
    is_html = any(each.text.startswith("<p>") for each in sections)
    # Without HTML, the entry for a page repeats the text of all its sections.
    repeated = set() if is_html else {each.location.partition("#")[0] for each in sections if "#" in each.location}
    texts = (
        (f"../{each.location}", unescape(_TAG.sub("", each.title)), _markdown(each.text) if is_html else each.text)
        for each in sections
        if each.location not in repeated
    )
    return SiteIndex(pages_of_sections(texts), is_flattened=not is_html)


def _markdown(html: str) -> str:
    blocks = []
    for number, part in enumerate(_PREFORMATTED.split(html)):
        if number % 2:
            blocks.append(fenced(unescape(_TAG.sub("", part)).rstrip()))
        else:
            prose = _TAG.sub(lambda tag: _MARKDOWN.get(tag[1], tag[0]), part.replace("<li>", "\n- "))
            blocks.append(re.sub(r"\n\s*\n *", "\n\n", unescape(prose)).strip())
    return "\n\n".join(filter(None, blocks))
