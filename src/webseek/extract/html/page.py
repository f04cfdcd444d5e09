"""An HTML page as Markdown."""

import turbohtml
from turbohtml import Element

from webseek.extract import trace
from webseek.extract.document import Document
from webseek.extract.forums.discourse import preloaded_thread
from webseek.extract.forums.posts import subject_of, take_posts
from webseek.extract.forums.stackexchange import question_thread
from webseek.extract.html.addresses import base_of, links_of
from webseek.extract.html.blocked import Signs
from webseek.extract.html.boilerplate import prose
from webseek.extract.html.container import main_content
from webseek.extract.html.dates import dates_of, with_dates
from webseek.extract.html.fragment import keep_visible, to_markdown
from webseek.extract.html.generators.base import GeneratedPage
from webseek.extract.html.generators.registry import fix_generated
from webseek.extract.html.removal import record
from webseek.extract.html.tree import Classes, before, parse, text_of
from webseek.extract.thread import Thread, thread_document, with_comments

_FILE = "pre, article.markdown-body, .gist-content .file"
_PARTLY_RENDERED = ".monaco-editor .view-line, .ace_editor .ace_line, .cm-editor .cm-gap"
_MIN_ARTICLE_CHARS = 40
_MIN_LOOSE_CHARS = 150
_MAX_FIELDS = 40
_MAX_FIELD_CHARS = 200


def read_html(body: bytes, url: str, charset: str | None) -> Document:
    """The page as a document. Raises ReadError if it is a bot check, a login form or the like."""
    page = parse(body, charset)
    base = base_of(page, url)
    links = links_of(page, base)  # before the navigation is removed
    document = _read(page, base)
    document.links = links
    return document


def _read(page: turbohtml.Document, url: str) -> Document:
    if (thread := preloaded_thread(page, url)) and thread.posts:
        trace.record(trace.Step("recognized", "discourse_preloaded"))
        return thread_document(thread)
    signs = Signs(page)
    title = text_of(page.select_one("title:not(svg *)"))
    dates = dates_of(page, url)
    classes = Classes(page)
    notes = keep_visible(page, classes)
    if page.select_one(_PARTLY_RENDERED):
        notes.append("A code editor on the page holds only the lines that it has rendered, so its code may go on.")
    if thread := question_thread(page, url):
        trace.record(trace.Step("recognized", "stackexchange"))
        return thread_document(thread)
    root = page.select_one("body") or Element("body")
    heading = next(filter(None, map(text_of, reversed(root.select("h1")[:2]))), "")
    subject, facts = subject_of(root)
    generated = GeneratedPage(page, classes)
    fix_generated(generated)
    found = take_posts(root, classes, url)
    content = main_content(root, classes, generated.navigation)
    if found and found.posts and not _is_article(content, is_forum=found.is_forum):
        record("removed", "outside the posts", content)
        name = heading if heading and title.startswith(heading) else title or heading
        facts += [] if found.is_forum else _fields(content)
        return thread_document(Thread(title=subject or name, posts=found.posts, facts=facts, notes=found.notes))
    document = to_markdown(content, url)
    document.title, document.notes = title or text_of(content.select_one("h1")) or heading, notes
    if found and found.posts:
        document.notes += found.notes
        return with_comments(with_dates(document, dates), found.posts)
    signs.check(document.title, document.text, url)
    return with_dates(document, dates)


def _fields(content: Element) -> list[str]:
    """What a bug tracker says above the posts, such as the status and the version."""
    values = content.select("th + td, dt + dd")[:_MAX_FIELDS]
    pairs = [(text_of(next(before(it), None)), text_of(it)) for it in values]
    fields = [f"{name.rstrip(': ')}: {value}" for name, value in pairs if name and value]
    return [it for it in fields if len(it) <= _MAX_FIELD_CHARS]


def _is_article(content: Element, *, is_forum: bool) -> bool:
    """Whether the page has a text of its own beside its posts. A forum's has rules and notices, which are none."""
    if is_forum:
        return content.matches(_FILE) or content.select_one(_FILE) is not None
    if content.select_one("pre, .description p"):
        return True
    if any(len(text) >= _MIN_LOOSE_CHARS for text in content.stripped_strings):  # in no paragraph
        return True
    return any(prose(part) >= _MIN_ARTICLE_CHARS for part in content.select("p, pre, li, dd, td"))
