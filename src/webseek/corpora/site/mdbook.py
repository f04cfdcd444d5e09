"""The `searchindex.js` of mdBook: the full text, by section. Newer versions put its JSON in a JavaScript string."""

import re
from html import unescape

import msgspec

from webseek.core.text import decoded
from webseek.corpora.site.base import IndexFile, SiteIndex, StartPage, json_object, pages_of_sections


class _Section(msgspec.Struct):
    title: str = ""
    body: str = ""


class _Store(msgspec.Struct):
    docs: dict[int, _Section]


class _Lunr(msgspec.Struct, rename="camel"):
    document_store: _Store


class _Index(msgspec.Struct):
    doc_urls: list[str]
    index: _Lunr


def locate(page: StartPage) -> list[IndexFile]:
    if "generated using mdBook" not in page.html:
        return []
    root = page.folder_in(r'path_to_root = "([^"]*+)"')
    url = page.address_in(r'path_to_searchindex_js = "([^"]++)"') or (root and f"{root}searchindex.js")
    return [IndexFile("mdbook", url)] if url else []


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    script = decoded(body)
    text = json_object(script)
    if "JSON.parse('" in script[:100]:
        text = re.sub(r"\\([\\'])", r"\1", text)
    index = msgspec.json.decode(text, type=_Index)
    sections = sorted(index.index.document_store.docs.items())
    texts = ((f"./{index.doc_urls[number]}", unescape(each.title), unescape(each.body)) for number, each in sections)
    return SiteIndex(pages_of_sections(texts), is_flattened=True)
