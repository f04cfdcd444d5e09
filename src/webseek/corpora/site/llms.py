"""`llms.txt`: a list of pages in Markdown, with their titles and descriptions. https://llmstxt.org"""

import re

from webseek.core.text import decoded
from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage
from webseek.extract.links import absolute
from webseek.fetch.listings import llms_links


def announced(page: StartPage, name: str) -> str:
    """The address of the file `name`, if the page or its headers link to it."""
    address = rf"([^\s\"'<>]{{0,200}}?{re.escape(name)})"
    in_headers = re.search(address, f"{page.headers.get('link', '')} {page.headers.get('x-llms-txt', '')}")
    return absolute(in_headers[1], page.url) if in_headers else page.address_in(rf"href=[\"']?{address}")


def text_of(body: bytes) -> str:
    text = decoded(body)
    if re.match(r"(?i)\s*+(?:<(?:!doctype|html|head|body|title|meta|\?xml)|\{)", text):  # many sites answer anything
        raise ValueError("not Markdown")
    return text


def locate(page: StartPage) -> list[IndexFile]:
    return [IndexFile("llms", url)] if (url := announced(page, "llms.txt")) else []


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    index = SiteIndex()
    for link in llms_links(text_of(body), file.url):
        if link.url.endswith("/llms-full.txt"):
            index.further.append(IndexFile("llms_full", link.url))
        elif not re.search(r"/llms[\w-]*\.txt$", link.url):
            title, _, description = link.text.partition(": ")
            index.pages.append(ListedPage(link.url, title, [description] if description else []))
    return index
