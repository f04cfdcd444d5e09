"""A repository, a folder or a file on GitHub."""

import base64
import posixpath
import re
from contextlib import suppress
from functools import partial
from urllib.parse import quote, unquote

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.data import dig
from webseek.core.errors import ReadError
from webseek.core.text import one_line
from webseek.extract.document import Document
from webseek.extract.parsing import isolated, off_the_loop, parse
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure
from webseek.providers.readers.base import ReadContext
from webseek.providers.readers.github.api import REPOSITORY, Api, GitHubReader, embedded, shown
from webseek.providers.readers.github.nearest import Location, repair

RAW = "https://raw.githubusercontent.com"
_MOST_LISTED = 1_000  # by GitHub, on a page and in the API
_README = re.compile(r"readme(\.(md|markdown|mdx|rst|txt|adoc|org))?", re.IGNORECASE)
_LINK_TARGET = re.compile(r"(?![\d.]+$)[\w.@+-][\w./@+ -]{0,254}")  # a symbolic link's whole text, but no version
_MAX_LINKS = 4


class _Entry(Struct):
    name: str
    type: str = ""  # in the API
    content_type: str = field(default="", name="contentType")  # on a page

    @property
    def is_folder(self) -> bool:
        return self.type == "dir" or self.content_type == "directory"


class _File(Struct):
    path: str
    content: str = ""
    encoding: str = ""  # "none" past 1 MB


class _Listing(Struct):
    location: Location
    entries: list[_Entry]
    description: str = ""
    archived: bool = False


class GitHubFile(GitHubReader):
    reads = "a file on GitHub"
    verified = "docs, clients' source"
    lacks = "the file may be cut short"
    route = re.compile(
        rf"(?:github\.com(?=(?:/[^/]+){{2}}/(?:blob|raw|blame)/)|(?P<raw>raw\.githubusercontent\.com)){REPOSITORY}"
        r"(?(raw)|/(?:blob|raw|blame))/(?P<rest>[^/]+/.+)"
    )

    async def read_place(self, place: re.Match[str], context: ReadContext, api: Api) -> FetchedPage | None:
        return await _read_file(place["rest"], context, api, raw=bool(place["raw"]))


class GitHubFolder(GitHubReader):
    reads = "a repository or folder on GitHub"
    verified = "recorded replies, clients' source"
    lacks = "the list of files may be missing"
    route = re.compile(rf"github\.com{REPOSITORY}(?:/tree/(?P<rest>.+))?")

    async def read_place(self, place: re.Match[str], context: ReadContext, api: Api) -> FetchedPage | None:
        location, page = Location.parse(place["rest"] or "HEAD"), await api.page()
        if page and (file := GitHubFile.match(urls.parse(page.url) or context.target)):  # GitHub redirects to it
            return await _read_file(file["rest"], context, api)
        listing = await isolated(_listing_on_page, page.body) if page else None
        if not listing:
            if api.page_is_missing:
                await repair(location, context, api)
            try:
                listing = await _listing_from_api(location, api)
            except ReadError:
                return None
            except msgspec.ValidationError:
                if not location.path:
                    raise
                return await _read_file(location.rest, context, api)  # for a file, the API gives no list
        return await _folder(listing, context, api)


async def _read_file(rest: str, context: ReadContext, api: Api, *, raw: bool = False) -> FetchedPage | None:
    """`rest` is a branch, tag or commit, and then the path. With `raw`, the target is the raw file itself."""
    try:
        response = await (context.page() if raw else context.get(f"{RAW}/{api.repo}/{rest}"))
    except ReadError as error:
        if error.kind == "too_large" or (error.kind == "refused" and raw):
            raise
        is_missing = error.kind == "not_found"
    else:
        return await _file(response.body, rest, context, api)
    location = Location.parse(rest)
    may_be_folder = not (raw or posixpath.splitext(rest)[1][1:].isalpha())
    page = await api.page() if may_be_folder else None
    if page and "/tree/" in page.url and (listing := await isolated(_listing_on_page, page.body)):
        return await _folder(listing, context, api)
    if is_missing and await repair(location, context, api, raw=raw) == "tree":
        return await _folder(await _listing_from_api(location, api), context, api)
    page = None if raw else await api.page()
    if page and (text := await isolated(_text_on_page, page.body)) is not None:
        return await _file(text.encode(), rest, context, api)
    try:
        file = await api.get(location.contents, _File)
    except ReadError:  # only the page can tell where a branch's name with a slash ends
        return None
    return await _file(_decoded(file), rest, context, api)


async def _follow_links(body: bytes, rest: str, context: ReadContext, api: Api) -> tuple[bytes, str, list[str]]:
    """The content and place of the file that a symbolic link leads to, with a note. Any other file is unchanged.

    GitHub serves a link as its target's path with no line ending, and nothing else marks it as one.
    """
    notes: list[str] = []
    for _ in range(_MAX_LINKS):
        path = body[:1024].decode(errors="replace")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(rest), quote(path)))
        if not _LINK_TARGET.fullmatch(path) or target == rest or target.split("/")[0] != rest.split("/")[0]:
            break
        address = f"{api.home}/blob/{target}"
        try:
            body, rest = (await context.get(f"{RAW}/{api.repo}/{target}")).body, target
        except ReadError as error:
            if " " not in path and ("/" in path or error.kind != "not_found"):  # a folder has no raw address
                notes = [f"The file holds only a path, so it may be a symbolic link to {address}"]
            break
        notes = [f"The file holds only the path {path}, as a symbolic link does. This is its target, {address}"]
    return body, rest, notes


async def _file(body: bytes, rest: str, context: ReadContext, api: Api) -> FetchedPage:
    body, rest, notes = await _follow_links(body, rest, context, api)
    if body.startswith(b"version https://git-lfs.github.com/spec/"):
        stored = f"https://media.githubusercontent.com/media/{api.repo}/{rest}"
        raise ReadError(f"The file is kept in Git LFS. Its content is at {stored}")
    title = one_line(f"{api.repo}: {unquote(rest)}")
    if not body.strip():
        return FetchedPage(context.target.url, Document(title, "(The file is empty.)", notes))
    document = await parse(body, f"{RAW}/{api.repo}/{rest}", "text/plain", verbatim=context.verbatim)
    if document.title not in document.text:  # from its front matter
        title = f"{title} ({document.title})"
    notes += document.notes
    if context.target.path.split("/")[3:4] == ["blame"]:
        notes.append("This is the file alone, without who changed each line.")
    return FetchedPage(context.target.url, replace(document, title=title, notes=notes))


async def _listing_from_api(location: Location, api: Api) -> _Listing:
    if location.path:
        return _Listing(location, await api.get(location.contents, list[_Entry]))
    about = await api.repository()
    location = Location(quote(about.default_branch), "") if location.ref == "HEAD" else location
    return _Listing(location, await api.get(location.contents, list[_Entry]), about.description or "", about.archived)


async def _folder(listing: _Listing, context: ReadContext, api: Api) -> FetchedPage:
    location, notes = listing.location, []
    title = one_line(unquote(f"{api.repo}: {location.path}" if location.path else api.repo))
    entries = sorted(listing.entries, key=lambda entry: not entry.is_folder)
    names = ", ".join(one_line(entry.name) + ("/" if entry.is_folder else "") for entry in entries)
    if len(entries) >= _MOST_LISTED:
        notes.append(f"GitHub lists only the first {_MOST_LISTED:,} entries of a folder.")
    if re.search(r"\btab=(?!readme)[\w.-]+-ov-file", context.target.query):
        notes.append("This is the README. For the tab that the address names, read its own file.")
    parts = [
        f"# {title}",
        one_line(listing.description),
        "This repository is archived." if listing.archived else "",
        f"Files, under {api.home}/blob/{location.rest}/ : {names}",
    ]
    try:
        parts.append(await _readme(listing, context, api))
    except (ReadError, Failure, msgspec.DecodeError):
        notes.append("Its README could not be read.")
    address = f"{api.home}/tree/{location.rest}" if "/tree/" in context.target.path or location.path else api.home
    return FetchedPage(address, Document(title, "\n\n".join(filter(None, parts)), notes))


async def _readme(listing: _Listing, context: ReadContext, api: Api) -> str:
    location, body = listing.location, None
    names = [entry.name for entry in listing.entries if _README.fullmatch(entry.name) and not entry.is_folder]
    if names:
        rest = f"{location.rest}/{min(names, key=lambda name: not name.lower().endswith('.md'))}"
        with suppress(ReadError):
            response = await context.get(f"{RAW}/{api.repo}/{rest}")
            body, target, notes = await _follow_links(response.body, rest, context, api)
            url = f"{RAW}/{api.repo}/{target}"
            if notes and target == rest:  # the API follows a link too
                body = None
    elif location.path or not {".github", "docs"} & {entry.name for entry in listing.entries}:  # its other places
        return ""
    if body is None:
        try:
            file = await api.get(f"/readme/{location.path}".rstrip("/") + f"?ref={location.ref}", _File)
        except ReadError:
            return ""
        body, url = _decoded(file), f"{RAW}/{api.repo}/{location.ref}/{quote(file.path)}"
    if not body.strip():
        return ""
    document = await parse(body, url, "text/plain")
    text = document.text if document.verbatim else await off_the_loop(partial(shown, document.text), len(body))
    return f"{unquote(posixpath.basename(url))}:\n\n{text}"


def _decoded(file: _File) -> bytes:
    with suppress(ValueError):
        if file.encoding == "base64":
            return base64.b64decode(file.content)
    raise Failure("bad_reply", "it does not serve this file")


def _listing_on_page(page: bytes) -> _Listing | None:
    objects = list(embedded(page))
    route = next((each for each in objects if dig(each, "tree", "items") and dig(each, "refInfo", "name")), None)
    if route is None or not isinstance(route.get("path"), str):
        return None
    try:
        entries = msgspec.convert(route["tree"]["items"], list[_Entry])
    except msgspec.ValidationError:
        return None
    location = Location(quote(str(route["refInfo"]["name"])), quote(route["path"].strip("/")))
    about = next((dig(each, "sidebarAbout", "description") for each in objects if "sidebarAbout" in each), None)
    archived = re.search(rb"This repository (?:was|has been) archived by the owner", page) is not None
    return _Listing(location, entries, about if isinstance(about, str) else "", archived)


def _text_on_page(page: bytes) -> str | None:
    for each in embedded(page):
        if isinstance(each.get("rawLines"), list) and not each.get("truncated"):
            return "\n".join(map(str, each["rawLines"]))
    return None
