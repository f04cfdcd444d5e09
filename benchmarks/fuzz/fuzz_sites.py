"""Sites' addresses and replies: GitHub, Stack Exchange, Discourse, refreshes, sitemaps and llms.txt."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from types import SimpleNamespace

import msgspec
from fuzz_input import URL_PARTS
from fuzz_replies import PIECES

from support import sites
from support.sites import FORUM, HOME, RAW, REST, comment, node
from webseek.config.load import Config
from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.fetch.direct import Fetcher, OutOfRequests, Response
from webseek.fetch.nearest import nearest_on_site
from webseek.fetch.refresh import onward_address
from webseek.providers import Failure
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.registry import site_reader

TEXT = [*PIECES, "<!--", "-->", "`", "\n```\n", "\n## ", "\ndiff --git ", "\n ", "From: ", "=?UTF-8?q?", "<b>", "<p>"]
PATHS = [*URL_PARTS, "/blob/", "/tree/", "/t/", "/issues/", "/q/", "/5", "٣", ".git", "main", "%0A"]
_COMMENTS = [comment(1), comment(2, parent_id=1, in_reply_to_id=1, path="a.py", line=3, state="APPROVED")]
_FILE = {"type": "file", "name": "README.md", "path": "README.md", "encoding": "base64", "content": "IyBB"}
_CHANGES = {
    "files": [{"filename": "a.py", "patch": "+a"}],
    "commit": {"message": "M", "author": {"name": "A", "date": "2026"}},
}
_RELEASE = {"tag_name": "v1", "body": "New.", "published_at": "2026-03-04", "assets": [{"name": "a.zip"}]}
PAGES = {
    **sites.stack_question(),
    **sites.discourse_topic(25),
    f"{FORUM}/t/5/posts.json": {"post_stream": {"posts": [{"id": 1_021, "post_number": 21, "cooked": "<p>Late."}]}},
    HOME: sites.folder_page("", "README.md", "src/"),
    f"{HOME}/issues/7": sites.issue_page(node(1, "One."), node(2, "Two."), total=3),
    f"{HOME}/commit/0123abc.patch": sites.PATCH,
    f"{HOME}/releases/tag/v1": '<main><div data-test-selector="body-content"><p>New.</div></main>',
    f"{RAW}/main/README.md": "# Widget\n<!-- a -->\nUse it.",
    REST: sites.repository(),
    **{f"{REST}/{kind}/7": sites.topic(comments=2, review_comments=2) for kind in ("issues", "pulls", "discussions")},
    **{f"{REST}/{kind}/7/comments": _COMMENTS for kind in ("issues", "pulls", "discussions")},
    f"{REST}/pulls/7/reviews": _COMMENTS,
    f"{REST}/commits/0123abc": _CHANGES,
    f"{REST}/contents/README.md": _FILE,
    f"{REST}/contents": [_FILE],
    f"{REST}/git/trees/main": sites.tree("README.md", "src/port.py"),
    f"{REST}/releases/latest": _RELEASE,
    f"{REST}/releases": [_RELEASE],
    "api.github.com/gists/12": {"files": {"a.md": {"content": "A", "language": "Markdown"}}, "comments": 2},
    "api.github.com/gists/12/comments": _COMMENTS,
}
ADDRESSES = [
    *(f"{HOME}/{path}" for path in ("issues/7", "pull/7", "discussions/7", "commit/0123abc", "tree/main/sorc")),
    *(f"{HOME}/{path}" for path in ("blob/main/README.md", "blob/main/port.py", "releases/latest", "releases/tag/v1")),
    *[HOME, "gist.github.com/12", "stackoverflow.com/q/11", "stackoverflow.com/a/22", f"{FORUM}/t/ports/5/last"],
]
LISTS = {
    "llms.txt": "# Docs\n\n- [Install](/docs/install.md): how\n- [Far](https://other.example/docs/install)\n",
    "sitemap.xml": "<sitemapindex><sitemap><loc>https://a.example/docs.xml</loc></sitemap></sitemapindex>",
    "docs.xml": "<urlset><url><loc><![CDATA[https://a.example/docs/install?a=1&amp;b]]></loc></url></urlset>",
    "robots.txt": "Sitemap: https://a.example/docs.xml\n",
}
LINKS = [*URL_PARTS, *PIECES, "<loc>", "<a ", " href='", "<a href=", "\nsitemap:", "install", "/index.html", ".md"]
REFRESH = [
    *URL_PARTS, "<meta http-equiv=refresh content='", "0;url=", "0, ", "'>", '"', "<noscript>", "<iframe src=",
    "<base href=", ">", "9" * 12, "٣", " ", "javascript:", "<script>", "\n",
]  # fmt: skip
EMBEDDED = 'embeddedData">'


class _Replay(Fetcher):
    """Answers from `pages`, now and then with damage. It has no network."""

    def __init__(self, chance, pages, pieces):
        super().__init__(None, None, DomainFilter())
        self.chance, self.pages, self.pieces = chance, pages, pieces

    async def send(self, target, headers, **_):
        self._requests_left -= 1
        if self._requests_left < 0:
            raise OutOfRequests
        self.visited.append(target)
        page = self.pages.get(f"{target.host}{target.path}".rstrip("/"))
        body = getattr(page, "body", page)
        if body is None or self.chance.random() < 0.15:
            return Response(target.url, self.chance.choice([404, 404, 404, 429]), {}, b"{}")
        for _ in range(self.chance.choice([0, 0, 1, 3])):
            body = self._damaged(body)
        text = body if isinstance(body, str) else json.dumps(body)
        return Response(target.url, 200, {"content-type": "text/plain"}, text.encode(errors="replace"))

    def _damaged(self, body):
        with suppress(ValueError, AttributeError):
            page, data = body.removesuffix("</script>").split(EMBEDDED)
            return f"{page}{EMBEDDED}{json.dumps(self.chance.damaged(json.loads(data), self.pieces))}</script>"
        return self.chance.damaged(body, self.pieces)


@asynccontextmanager
async def _unmetered(source, wait):
    yield SimpleNamespace(rate=None)


def site_readers(chance):
    """A read ends as a page, a verdict or a reader's failure, and asks no host but the site's own."""
    typed = chance.choice(ADDRESSES)
    address = urls.parse("https://" + (chance.spliced(typed, PATHS)[:2_000] if chance.random() < 0.2 else typed))
    if not (row := address and site_reader(address)):
        return
    fetcher = _Replay(chance, PAGES, TEXT)
    try:
        loaded = asyncio.run(row.build(Config()).read(ReadContext(address, fetcher, Deadline.after(600), _unmetered)))
        msgspec.json.encode(loaded)
    except (Failure, msgspec.DecodeError):
        pass
    except ReadError as error:
        if error.__cause__:  # a parser's own exception
            raise
    own = {
        address.host,
        address.site,
        "github.com",
        "raw.githubusercontent.com",
        "api.github.com",
        "api.stackexchange.com",
    }
    assert {each.host for each in fetcher.visited} <= own, "another host is asked"


def pointers(chance):
    """What a page or a site's lists point to is a web address, and a suggestion stays on the site."""
    here = urls.parse("https://a.example" + chance.choice(["/docs/instal", "/instal.html", "/en/stable/install"]))
    page = chance.choice(["<meta http-equiv=refresh content='0;url=", ""]) + chance.jumble(REFRESH, 12)
    headers = {"refresh": chance.jumble(REFRESH, 5)[:8_000]} if chance.random() < 0.3 else {}
    if onward := onward_address(here, headers, page.encode()):
        assert onward.scheme in ("http", "https") and onward.url != here.url

    fetcher = _Replay(chance, {f"a.example/{name}": text for name, text in LISTS.items()}, LINKS)
    missing = Response(here.url, 404, {"content-type": "text/html"}, chance.jumble(LINKS, 12).encode(errors="replace"))
    nearest = asyncio.run(nearest_on_site(here, missing, fetcher, 600))
    assert len(nearest) <= 3 and len(fetcher.visited) <= 4
    assert all(each.site == here.site for each in (*map(urls.parse, nearest), *fetcher.visited)), "it leaves the site"


TARGETS = {"site-readers": site_readers, "pointers": pointers}
