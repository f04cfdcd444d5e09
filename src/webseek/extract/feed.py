"""An RSS or Atom feed, with a section for each entry."""

import re

from turbohtml.extract import Entry, feed

from webseek.core.text import one_line
from webseek.extract.document import Document
from webseek.extract.html.fragment import fragment_markdown
from webseek.extract.links import absolute
from webseek.extract.thread import contained


def read_feed(text: str, url: str) -> Document | None:
    """The feed as a document, or None if `text` is some other XML."""
    found = feed(text)
    if found is None:
        return None
    title = one_line(found.title or "")
    blocks = [title and f"# {title}", _prose(found.description, url), *(_section(each, url) for each in found.entries)]
    return Document(title, "\n\n".join(filter(None, blocks)))


def _prose(text: str | None, url: str) -> str:
    """A field as Markdown. It may hold HTML or plain text, such as `Vec<T>`."""
    is_html = text and re.search(r"</\w+>|<(?:p|br|hr|img)\b|&#?\w+;", text)
    return "\n".join(contained(fragment_markdown(text, url) if text and is_html else text or ""))


def _section(entry: Entry, url: str) -> str:
    link = entry.link and absolute(entry.link, url)
    facts = ", ".join(map(one_line, filter(None, [entry.author, entry.published or entry.updated, link])))
    html = entry.content if isinstance(entry.content, str) and entry.content else entry.summary
    body = _prose(html, link or url)
    return "\n\n".join(filter(None, [f"## {one_line(_prose(entry.title, url)) or 'Untitled'}", facts, body]))
