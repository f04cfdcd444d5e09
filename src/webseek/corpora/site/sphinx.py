"""Sphinx's `searchindex.js`: the stems and headings of each page, but no text."""

import re

import msgspec

from webseek.core.text import decoded
from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage, json_object

_STRING_OR_BARE_KEY = re.compile(r'"(?:[^"\\]|\\.)*+"?|(?<=[{,])(\w++)(?=:)')
_TAG = re.compile(r"<[^<>]*+>")


class _Index(msgspec.Struct):
    docnames: list[str]
    titles: list[str]
    terms: dict[str, int | list[int]]
    titleterms: dict[str, int | list[int]] = {}
    alltitles: dict[str, list[tuple[int, str | None]]] = {}
    # By prefix, each with its page first. Before Sphinx 4.3 the name was a key, and now it comes last.
    objects: dict[str, list[tuple[int, int, int, str, str]] | dict[str, tuple[int, int, int, str]]] = {}


def root_of(page: StartPage) -> str:
    """The folder of the whole manual, or "" if Sphinx did not build the page."""
    return (
        page.folder_in(r'data-content_root="([^"]*+)"')
        or page.folder_in(r"""["']([^"'<>\s]{0,200}?)_static/(?:documentation_options|doctools)\.js""")
        or page.folder_in(r'data-url_root="([^"#]*+)"')
    )


def locate(page: StartPage) -> list[IndexFile]:
    has_folders = re.search(r'href="(?:[^"]{0,200}/)?(?:genindex|search)/"', page.html)  # the `dirhtml` builder
    root = root_of(page)
    return [IndexFile("sphinx", f"{root}searchindex.js", "/" if has_folders else ".html")] if root else []


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    text = json_object(decoded(body))
    if not text.startswith('{"'):  # before Sphinx 5
        text = _STRING_OR_BARE_KEY.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text)
    index = msgspec.json.decode(text, type=_Index)
    named = zip(index.docnames, index.titles, strict=True)
    pages = [ListedPage(_address(name, file.page_suffix), _TAG.sub("", title)) for name, title in named]
    for term, numbers in index.terms.items():
        for number in [numbers] if isinstance(numbers, int) else numbers:
            pages[number].terms.append(term)
    for term, numbers in index.titleterms.items():
        for number in [numbers] if isinstance(numbers, int) else numbers:
            pages[number].terms.append(term)
            if not index.alltitles:
                pages[number].headings.append(term)
    for heading, places in index.alltitles.items():
        for number, _ in places:
            pages[number].headings.append(heading)
    for prefix, objects in index.objects.items():
        rows = [(*row, name) for name, row in objects.items()] if isinstance(objects, dict) else objects
        for number, *_, name in rows:
            pages[number].headings.append(f"{prefix.rpartition('.')[2]} {name}")
    return SiteIndex(pages)


def _address(name: str, suffix: str) -> str:
    return "./" + (re.sub(r"(^|/)index/$", r"\1", f"{name}/") if suffix == "/" else name + suffix)
