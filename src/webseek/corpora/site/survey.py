"""What a site's start page shows: where its indexes are, which folder holds its docs, and what it links to."""

import re
from urllib.parse import urljoin, urlsplit

from msgspec import Struct

from webseek.core import urls
from webseek.core.masking import Masker
from webseek.core.text import decoded
from webseek.corpora.site import contents, kinds
from webseek.corpora.site.base import IndexFile, ListedPage, SiteIndex, StartPage
from webseek.corpora.site.catalog import Catalog, catalog_of
from webseek.fetch.direct import Response
from webseek.fetch.listings import docs_root, html_descriptions, html_links

_FORUM = re.compile(r"discourse|phpbb|vbulletin|xenforo|flarum|nodebb|mybb|invision")
_CONTENTS_LINKS = 5
_GENERATED = {"mkdocs": "..", "mdbook": ".", "sphinx": ".", "javadoc": "."}  # the way from each index to the root


class Survey(Struct):
    url: str  # of the start page, after redirects
    root: str
    links: Catalog
    declared: list[IndexFile] = []
    guessed: list[IndexFile] = []
    is_forum: bool = False
    is_plain_contents: bool = False  # a list of links with no scripts. Such sites seldom have an index
    is_offered: bool = False  # the start page may hold an answer itself


def survey_of(response: Response, sitemaps: list[str], masker: Masker) -> Survey:
    """The survey of a start page. `sitemaps` are those that `robots.txt` names."""
    page = StartPage(response.url.partition("#")[0], decoded(response.body), response.headers)
    linked = contents.linked_pages(html_links(page.html, page.url), html_descriptions(page.html, page.url))
    on_site = [address.url for each in linked if (address := kinds.on_site(each.url, page.url))]
    root = _root(page.url, on_site)
    declared, guessed = kinds.locate(page, root)
    if generated := next((each for each in declared if each.kind in _GENERATED), None):
        root = urljoin(generated.url, _GENERATED[generated.kind])
    elif _FORUM.search(page.generator) or contents.is_feed(on_site):
        return Survey(page.url, root, Catalog(), is_forum=True)
    named = [address.url for url in sitemaps if (address := kinds.on_site(url, page.url))]
    if named := [url for url in named if url.startswith(root)] or named:
        at = next((at for at, each in enumerate(guessed) if each.kind == "sitemap"), len(guessed))
        guessed = list(dict.fromkeys([*guessed[:at], IndexFile("sitemap", named[0]), *guessed[at:]]))
    offered = _with_start_page(page.url, linked)
    links = catalog_of(kinds.checked(SiteIndex(offered), page.url), masker)
    is_plain = links.size >= _CONTENTS_LINKS and not re.search(r"(?i)<script[^<>]{0,200}src=", page.html) and not named
    is_offered = any(each.url == page.url for each in offered)
    return Survey(page.url, root, links, declared, guessed, is_plain_contents=is_plain, is_offered=is_offered)


def _with_start_page(url: str, linked: list[ListedPage]) -> list[ListedPage]:
    """The pages that the start page offers. It is one of them if it has sections of its own, or was asked by name."""
    key = urls.page_key(url)
    others = [each for each in linked if urls.page_key(each.url) != key]
    headings = [heading for each in linked if each.url == url for heading in each.headings]
    is_named = any(kinds.on_site(each.url, url) for each in others) and key != urls.page_key(urljoin(url, "."))
    return [*others, ListedPage(url, headings=headings)] if is_named or len(headings) >= _CONTENTS_LINKS else others


def _root(url: str, links: list[str]) -> str:
    """The folder of the docs: one that is named like it, or else the deepest that holds half of the page's links."""
    path = urlsplit(url).path
    if named := docs_root(f"{path}/"):
        return urljoin(url, f"{named}/")
    is_folder = any(link.startswith(f"{url}/") for link in links)  # as /guide is, where /guide/start exists
    folder, top = urljoin(f"{url}/" if is_folder else url, "."), urljoin(url, "/")
    while len(folder) > len(top) and 2 * sum(link.startswith(folder) for link in links) < len(links):
        folder = folder[: folder.rindex("/", 0, -1) + 1]
    return folder
