"""A release on GitHub, or a list of them."""

import re
from contextlib import suppress
from functools import partial
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct

from webseek.core.errors import ReadError
from webseek.core.text import one_line
from webseek.extract.document import Document, Mark
from webseek.extract.markdown import split_sections
from webseek.extract.marks import by_anchor
from webseek.extract.parsing import isolated, off_the_loop
from webseek.fetch.nearest import closest, not_found, repairing
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.github.api import REPOSITORY, Api, GitHubReader, shown


class _Asset(Struct):
    name: str


class _Release(Struct):
    tag_name: str
    name: str | None = None
    body: str | None = None
    published_at: str | None = None
    prerelease: bool = False
    draft: bool = False  # only a token is shown one
    assets: list[_Asset] | None = None  # a page loads them later


class GitHubRelease(GitHubReader):
    reads = "a release on GitHub"
    verified = "a recorded reply, clients' source"
    lacks = "its files are not listed"
    route = re.compile(rf"github\.com{REPOSITORY}/releases/(?:tag/(?P<tag>.+)|latest)")

    async def read_place(self, place: re.Match[str], context: ReadContext, api: Api) -> FetchedPage | None:
        page, tag = await api.page(), place["tag"]
        release = await isolated(_release_on_page, page.body, page.url) if page else None
        if not release:
            try:
                release = await api.get(f"/releases/tags/{tag}" if tag else "/releases/latest", _Release)
            except ReadError as error:
                if page:  # a tag with no release
                    return None
                nearest = await _nearest(tag, context, api) if tag and context.suggest else []
                raise not_found(error, nearest, context.fetcher) from None
        if release.draft:
            return None
        return FetchedPage(f"{api.home}/releases/tag/{quote(release.tag_name)}", _document(release, api))


class GitHubReleaseList(GitHubReader):
    """The page lists ten releases whatever its query says, so the API is asked only for an address with `per_page`."""

    reads = "a list of releases on GitHub"
    verified = "docs, clients' source"
    lacks = "only ten releases are listed"
    route = re.compile(rf"github\.com{REPOSITORY}/releases")

    async def read_place(self, place: re.Match[str], context: ReadContext, api: Api) -> FetchedPage | None:
        query = "&".join(re.findall(r"\b(?:per_)?page=\d{1,3}\b", context.target.query))
        releases = [each for each in await api.get(f"/releases?{query}", list[_Release]) if not each.draft]
        size = sum(len(each.body or "") for each in releases)
        return FetchedPage(context.target.url, await off_the_loop(partial(_list_document, releases, api.repo), size))


def _list_document(releases: list[_Release], repo: str) -> Document:
    lines, marks = [f"# {repo}: releases"], {}
    for release in releases:
        marks[len(lines) + 1] = Mark("release", version=_version(release))
        body = shown(release.body)
        for each in reversed([each for each in split_sections(body) if each.level]):  # below the release's heading
            body = f"{body[: each.start]}{'#' * min(each.level + 2, 6)} {each.heading}{body[each.body :]}"
        lines += ["", one_line(f"## {release.tag_name} {(release.published_at or '')[:10]}"), "", *body.split("\n")]
    text = "\n".join(lines)
    return Document(f"{repo}: releases", text, marks=by_anchor(text, marks))


def _version(release: _Release) -> str:
    return re.sub(r"^(?:.*[@/]|.*?-(?=v?\d+\.))?v?(?=\d)", "", release.tag_name)  # as in `pkg@1.2` or `pkg-v1.2`


def _document(release: _Release, api: Api) -> Document:
    title, tag = one_line(f"{api.repo}: {release.name or release.tag_name}"), quote(release.tag_name)
    facts = [f"Tag {release.tag_name}", (release.published_at or "")[:10], "pre-release" if release.prerelease else ""]
    parts = [f"# {title}", one_line(" · ".join(filter(None, facts))), shown(release.body)]
    if release.assets is None:
        parts.append(f"Its files are listed at {api.home}/releases/expanded_assets/{tag}")
    elif release.assets:
        names = one_line(", ".join(asset.name for asset in release.assets))
        parts.append(f"Files, under {api.home}/releases/download/{tag}/ : {names}")
    text = "\n\n".join(filter(None, parts))
    return Document(title, text, marks=by_anchor(text, {0: Mark("release", version=_version(release))}))


async def _nearest(tag: str, context: ReadContext, api: Api) -> list[str]:
    async with repairing(context.fetcher, context.repair_seconds):
        with suppress(ReadError, Failure, msgspec.DecodeError):
            tags = [each.tag_name for each in await api.get("/releases?per_page=30", list[_Release]) if not each.draft]
            return [f"{api.home}/releases/tag/{quote(each)}" for each in closest(unquote(tag), tags) or tags[:1]]
    return []


def _release_on_page(body: bytes, url: str) -> _Release | None:
    import turbohtml

    from webseek.extract.html.fragment import fragment_markdown

    page, tag = turbohtml.parse(body), re.search(r"/releases/tag/([^?#]+)", url)
    notes = page.select_one('[data-test-selector="body-content"]')
    if notes is None or tag is None:
        return None
    name, published = page.select_one(".Box h1"), page.select_one("main relative-time[datetime]")
    return _Release(
        unquote(tag[1]),
        name.text if name else None,
        fragment_markdown(notes.inner_html, url),
        published.attr("datetime") if published else None,
        prerelease=any(label.text.strip() == "Pre-release" for label in page.select(".Label")),
    )
