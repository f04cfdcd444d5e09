"""The pages of a site that have been read, and searching them with the ranker that serves docs folders."""

import sqlite3
import time
import zlib
from collections.abc import Sequence
from contextlib import closing
from itertools import pairwise

import msgspec
from msgspec import Struct

from webseek.core.masking import Masker
from webseek.corpora.site import catalog, contents, kinds
from webseek.corpora.site.base import SiteIndex
from webseek.corpora.site.catalog import Catalog, Entry
from webseek.extract.document import Document, Link
from webseek.extract.links import MAX_LINKS
from webseek.extract.markdown import unlinked
from webseek.extract.marks import markdown_marks
from webseek.fetch.listings import html_descriptions, html_links
from webseek.retrieval.analyzer import tokenize
from webseek.retrieval.hits import SectionHit
from webseek.retrieval.index import candidates, schema
from webseek.retrieval.index.entries import IndexedDocument, index_document

_CONTENTS_SHARE = 0.6
_NO_SECRETS = Masker({})  # for documents that are masked already


class IndexedPage(Struct):
    """A page that is ready to be searched."""

    url: str  # after redirects
    rows: bytes  # a compressed IndexedDocument


class Lesson(Struct):
    """What reading one page adds to the choice of pages in later searches."""

    summary: Entry
    links: Catalog
    read_at: float = msgspec.field(default_factory=time.time)


def index_page(url: str, document: Document) -> IndexedPage:
    return IndexedPage(url, zlib.compress(msgspec.msgpack.encode(index_document(document, url, _NO_SECRETS)), 1))


def index_entry(entry: Entry) -> IndexedPage:
    """The page that a full-text index holds."""
    document = catalog.document_of(entry.document)
    document.marks = markdown_marks(document.text)
    return index_page(entry.url, document)


def study(url: str, document: Document, html: bytes | None, masker: Masker) -> tuple[IndexedPage, Lesson]:
    """A page that was read, and its lesson. `html` has its links, and is None if they are not wanted."""
    markup = (html or b"").decode("utf-8", "replace")
    links = [] if html is None else html_links(markup, url) or document.links
    others = [each for each in contents.linked_pages(links, html_descriptions(markup, url)) if each.url != url]
    linked = kinds.checked(SiteIndex(others), url)
    # A list of pages would match every question that its pages do, and answer none.
    if links and (catalog.is_site_index(url) or _is_contents(document, links)):
        document = Document(document.title, "")
    return index_page(url, document), Lesson(catalog.summary(url, document), catalog.catalog_of(linked, masker))


def _is_contents(document: Document, links: Sequence[Link]) -> bool:
    """Whether most of the page's text is that of its links."""
    words = tokenize(unlinked(document.text))
    linked = {pair for link in links[:MAX_LINKS] for pair in pairwise(tokenize(link.text))}
    return sum(pair in linked for pair in pairwise(words)) > _CONTENTS_SHARE * len(words)


def search(question: str, pages: Sequence[IndexedPage], count: int) -> list[SectionHit]:
    """The `count` sections of `pages` that best answer `question`."""
    with closing(sqlite3.connect(":memory:")) as db:
        schema.create_tables(db)
        for page in pages:
            schema.insert(db, page.url, msgspec.msgpack.decode(zlib.decompress(page.rows), type=IndexedDocument))
        return candidates.search(question, [candidates.OpenIndex(db)], count)
