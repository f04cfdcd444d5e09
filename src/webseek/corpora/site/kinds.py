"""The kinds of index, where a site keeps them, and the checks that every index passes."""

import re
import zlib
from urllib.parse import urljoin

from msgspec.structs import replace

from webseek.core import urls
from webseek.core.errors import ReadError
from webseek.core.limits import MAX_PAGE_BYTES, MIB
from webseek.core.urls import Address
from webseek.corpora.site import contents, inventory, javadoc, llms, llms_full, mdbook, mkdocs, sitemap, sphinx
from webseek.corpora.site.base import IndexFile, IndexKind, SiteIndex, StartPage
from webseek.extract.links import absolute
from webseek.fetch.direct import StatusError

MAX_SITE_PAGES = 20_000  # taken from one index

# The cheapest first: full text, and then the ways to choose pages.
KINDS: dict[str, IndexKind] = {
    "llms_full": llms_full,
    "mkdocs": mkdocs,
    "mdbook": mdbook,
    "sphinx": sphinx,
    "inventory": inventory,
    "javadoc": javadoc,
    "llms": llms,
    "sitemap": sitemap,
    "contents": contents,
}

_USUAL_NAMES = {"llms_full": "llms-full.txt", "llms": "llms.txt", "sitemap": "sitemap.xml"}
_NOT_A_PAGE = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|webp|ico|mp[34]|zip|t?gz|xz|bz2|whl|jar|exe|dmg|css|json|xml|rss|atom|epub|pdf|inv)$"
    r"|/_(?:sources|static|images|modules)/|/(?:genindex|py-modindex|search|print|404)(?:\.html|/)?$|/llms\.txt$"
)


def locate(page: StartPage, root: str = "") -> tuple[list[IndexFile], list[IndexFile]]:
    """The indexes that `page` shows the site to have, and the usual places of others, each best first.

    `root` is the folder of the docs, and by default the page's own.
    """
    declared = [each for kind in KINDS.values() for each in kind.locate(page) if on_site(each.url, page.url)]
    own, top = root or urljoin(page.url, "."), urljoin(page.url, "/")
    places = [("llms_full", own), ("llms", own), ("sitemap", own), ("llms", top), ("sitemap", top), ("llms_full", top)]
    usual = dict.fromkeys(IndexFile(kind, folder + _USUAL_NAMES[kind]) for kind, folder in places)
    return declared, [each for each in usual if each not in declared]


def parse(file: IndexFile, body: bytes) -> SiteIndex:
    """The index in `body`, with absolute addresses and none on another host. It is empty if `body` is no such index."""
    try:
        index = KINDS[file.kind].parse(file, body)
    except (ValueError, LookupError, RecursionError, zlib.error):
        return SiteIndex()
    return checked(index, file.url)


def problem(file: IndexFile, error: ReadError | None = None) -> str:
    """A sentence on why `file` gave no pages, or "" if the site may simply have no such index."""
    if isinstance(error, StatusError) and error.response.status < 500:
        return ""
    if error and error.kind == "too_large":
        return f"Its index is too large: the limit is {MAX_PAGE_BYTES // MIB} MiB."
    if error and error.kind != "refused":
        return "Its index failed to load."
    return "" if file.kind in _USUAL_NAMES else "Its index could not be used."  # many sites answer any guess


def checked(index: SiteIndex, url: str) -> SiteIndex:
    """`index`, which came from `url`, without what is not a page of that site or is past the limit."""
    pages = []
    for page in index.pages[:MAX_SITE_PAGES]:
        address = on_site(page.url, url)
        if address and (page.document or not (address.query or _NOT_A_PAGE.search(address.path))):
            pages.append(replace(page, url=address.url))
    further = [replace(each, url=at.url) for each in index.further[:MAX_SITE_PAGES] if (at := on_site(each.url, url))]
    return replace(index, pages=pages, further=further, is_cut=len(index.pages) > MAX_SITE_PAGES)


def on_site(link: str, url: str) -> Address | None:
    """Where `link` leads from `url`, in that address's scheme and spelling of the host. None if it leaves the site."""
    address, origin = urls.parse(absolute(link, url)), urls.parse(url)
    if address is None or origin is None or (address.site, address.port) != (origin.site, origin.port):
        return None
    return address._replace(scheme=origin.scheme, host=origin.host, path=address.path or "/", fragment="")
