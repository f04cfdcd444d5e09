"""Reading one page or file for a caller: get it whole, then return the part that was asked for."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname

from msgspec.structs import replace

from webseek.config.load import Config
from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError, UsageError
from webseek.core.limits import MAX_PAGE_BYTES, MAX_QUERY_CHARS, MAX_URL_CHARS, MIB, MIN_TOKENS
from webseek.core.model import Page, ReadRequest
from webseek.core.text import one_line
from webseek.corpora.folder import is_indexed
from webseek.engine.read.cached_loader import CachedLoader, format_age
from webseek.engine.read.elsewhere import Elsewhere
from webseek.engine.read.page_cache import Offsets, masked
from webseek.engine.read.selection import Selection, select_part
from webseek.engine.resources import Resources
from webseek.extract import parsing
from webseek.extract.document import Document
from webseek.fetch.frames import frames_of
from webseek.fetch.page import FetchedPage
from webseek.providers.readers.registry import without_alias
from webseek.retrieval.fragments import LINE_RANGE
from webseek.retrieval.index.storage import default_root
from webseek.system import paths

READ_SECONDS = 30.0
MAX_FIND_CHARS = 500
_LEAST_SELECTING_SECONDS = 0.1  # so that a page which arrives at the last moment is not lost
_STRAY_MATCH = 0.3  # passages with a smaller share of the question's words are no answer, and give way to other pages
# The budget is then divided by one of these for the page itself.
_WEAK_MATCH_SHARE = 2
_OUTLINE_SHARE = 6
_CHANGED = "The page has changed since that offset was given"
_WRAPPED = re.compile(r"""[<(\["'`]+((?:https?://|pkg:).*?)[>)\]"'`][.,;:]?""")
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#].*)?|localhost(:\d+)?([/?#].*)?")


@dataclass(frozen=True)
class LoadedPage:
    """A whole page or file, from which the requested part can be selected for any budget."""

    request: ReadRequest
    config: Config
    page: Page  # without text
    document: Document
    fragment: str
    record_offset: Callable[[int], Awaitable[None]]
    elsewhere: Elsewhere | None = None

    async def select(self, tokens: int | None, deadline: Deadline) -> Page:
        """The requested part, within `tokens` or else the default budget. The wrong page gets others' passages too."""
        own = await self._own_part(tokens, deadline)
        page, elsewhere, room = own.page, self.elsewhere, self.config.settings.reply_tokens(tokens)
        if elsewhere is None or (own.is_answered and not elsewhere.is_home_page):
            return page
        gives_way = own.coverage < _STRAY_MATCH
        if not (gives_way or elsewhere.has_room(page, room)):
            return page
        if not await elsewhere.has_matches(deadline, is_patient=gives_way):
            return page if own.is_answered else elsewhere.explained(page, room)
        if gives_way:
            share = room // (_OUTLINE_SHARE if page.outline else _WEAK_MATCH_SHARE)
            page = (await self._own_part(max(MIN_TOKENS, share), deadline)).page
        return await elsewhere.added_to(page, room)

    async def _own_part(self, tokens: int | None, deadline: Deadline) -> Selection:
        """The part of the page itself, and how well it answers the question."""
        request = self.request
        # The caller is left out: a worker process could not unpickle its agent's rule classes.
        asked = ReadRequest("", request.about, offset=request.offset, find=one_line(request.find))
        work = partial(
            select_part, self.document, self.page, self.fragment, asked, self.config.settings.reply_tokens(tokens)
        )
        try:
            async with asyncio.timeout(max(deadline.left(), _LEAST_SELECTING_SECONDS)):
                selection = await parsing.off_the_loop(work, len(self.document.text))
        except TimeoutError:
            message = (
                f"Selecting passages timed out after {deadline.seconds:.3g} s. Read a part of the page, or use `find`."
            )
            raise ReadError(message, "timeout") from None
        if selection.page.next_offset is not None:
            await self.record_offset(selection.page.next_offset)
        return selection


async def load(request: ReadRequest, resources: Resources, deadline: Deadline) -> LoadedPage:
    """Check the request, and get the whole page or file."""
    config = resources.config
    _check(request)
    parsing.user.set(request.caller.user)
    place, fragment = _locate(request)
    lines = LINE_RANGE.fullmatch(fragment if isinstance(place, Path) else place.partition("#")[2])
    offsets = Offsets(request, resources, verbatim=bool(lines))
    version = await offsets.version(_identity(place), request.offset)
    if isinstance(place, Path):
        fetched = await _read_file(place, fragment, request, config, deadline)
    elif _is_in_package(place):
        from webseek.engine.read.package import read_package

        fetched = await read_package(place, request, resources, deadline)
    else:
        fetched = await CachedLoader(replace(request, url=place), config.domains, resources).page(
            deadline, version=version
        )
    page = Page(fetched.url, fetched.document.title, reader=fetched.reader or None)
    document, (address, _, part) = fetched.document, fetched.url.partition("#")
    if part and "#" not in request.url and not part.startswith(("/", "!")):  # as from a link to one answer or post
        note = f"The address leads to one part of the page. For all of it, read {address}#top"
        document = replace(document, notes=[*document.notes, note])
    if fetched.age is not None:
        note = f"This is a cached copy, fetched {format_age(fetched.age)} ago."
        document = replace(document, notes=[*document.notes, note])
    if version and version != fetched.version:
        if request.offset > len(document.text):
            raise UsageError(f"{_CHANGED}, and is now shorter. Read it again from the start.")
        note = f"{_CHANGED}, so text may be skipped or repeated. Read it again from the start."
        document = replace(document, notes=[note, *document.notes])
    record = partial(offsets.record, [_identity(place), _identity(fetched.url)], version=fetched.version)
    elsewhere = await Elsewhere.of(request, fetched, resources)
    return LoadedPage(request, config, page, document, part, record, elsewhere)


def _identity(place: Path | str) -> str:
    """The key for a document's offsets: its path, or its address without an ordinary fragment."""
    address = urls.parse(place) if isinstance(place, str) else None
    return address._replace(fragment=address.route).url if address else str(place)


def _is_in_package(address: str) -> bool:
    return address.lower().startswith(urls.PACKAGE_SCHEME)


def _check(request: ReadRequest) -> None:
    typed = request.url.strip()
    if len(typed) > MAX_URL_CHARS or not typed or "\0" in unquote(typed):
        raise UsageError(f"Give a web address or a file, of at most {MAX_URL_CHARS:,} characters.")
    if len(request.about) > MAX_QUERY_CHARS:
        raise UsageError(f"The question is over {MAX_QUERY_CHARS:,} characters. Keep only its key words.")
    if len(request.find) > MAX_FIND_CHARS:
        raise UsageError(f"The text to find is over {MAX_FIND_CHARS} characters. Give a few words of it.")
    if request.offset < 0:
        raise UsageError("offset must be 0 or more.")


def _locate(request: ReadRequest) -> tuple[Path | str, str]:
    """The web address that the caller means, or the file and the fragment after its name."""
    typed = request.url.strip()
    typed = without_alias(wrapped[1] if (wrapped := _WRAPPED.fullmatch(typed)) else typed)
    if typed[:5].lower() == "file:":
        parts = urlsplit("file:///" + re.sub(r"(?i)^file:(//localhost)?/*", "", typed))
        return Path(url2pathname(parts.path)), parts.fragment
    if "://" in typed or _is_in_package(typed):
        return typed, ""
    name, fragment = typed, ""
    if "#" in typed and not os.path.lexists(paths.expand(typed)):
        name, _, fragment = typed.rpartition("#")
    path = paths.expand(name)
    if _BARE_HOST.fullmatch(typed) and not (request.caller.any_file and os.path.lexists(path)):
        return f"https://{typed}", ""
    return path, fragment


async def _read_file(
    path: Path, fragment: str, request: ReadRequest, config: Config, deadline: Deadline
) -> FetchedPage:
    try:
        async with asyncio.timeout(deadline.left()):
            body = await asyncio.to_thread(_file_bytes, path, request, config)
            url = path.as_uri()
            verbatim = bool(LINE_RANGE.fullmatch(fragment))
            is_html = path.suffix.lower() in (".html", ".htm") and not verbatim
            if is_html and (frames := frames_of(body, url, "text/html")).is_frameset:
                document = frames.document()
            else:
                document = await parsing.parse(body, url, verbatim=verbatim)
    except TimeoutError:
        raise ReadError(f"Reading the file timed out after {deadline.seconds:.3g} s. Split it.", "timeout") from None
    url += fragment and "#" + quote(fragment, "%/:=&,~", errors="replace")
    return await asyncio.to_thread(masked, FetchedPage(url, document), config.masker)


def _file_bytes(path: Path, request: ReadRequest, config: Config) -> bytes:
    """The file's content, if this caller may read it."""
    if not request.caller.trusted:
        raise ReadError("A caller with no API token reads the public web only. Give a web address.", "refused")
    folders = [*config.docs, default_root()] if request.caller.project else config.docs
    if not (request.caller.any_file or any(is_indexed(Path(os.path.realpath(root)), path) for root in folders)):
        message = "Only web addresses, and documents inside the configured `docs` folders, can be read."
        raise ReadError(message, "refused")
    name = config.masker.known(one_line(str(path)))
    try:
        if not path.is_file():
            raise ReadError(
                f"{name} is not a file. Give a file, or a web address that starts with https://.", "not_found"
            )
        if path.stat().st_size > MAX_PAGE_BYTES:
            raise ReadError(f"{name} is over the limit of {MAX_PAGE_BYTES // MIB} MiB. Split it.", "too_large")
        return path.read_bytes()
    except OSError as error:
        raise ReadError(f"{name} cannot be read: {error.strerror}.") from None
