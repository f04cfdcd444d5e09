"""Loading one page from the web: by a site's reader or a plain GET, else its Markdown alternate or a rendering."""

import asyncio
import dataclasses
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError
from webseek.core.urls import Address
from webseek.engine.read import reader_failures
from webseek.engine.resources import Resources
from webseek.engine.source_call import metered
from webseek.engine.state.pacing import Skipped
from webseek.engine.status import explain
from webseek.extract.document import Document
from webseek.extract.parsing import isolated, parse
from webseek.fetch.direct import Fetcher, Response, StatusError
from webseek.fetch.frames import Frames, frames_of, listed
from webseek.fetch.nearest import NearMiss, nearest_on_site, not_found, repairing, unpunctuated
from webseek.fetch.page import FetchedPage
from webseek.providers.base import Failure
from webseek.providers.readers import registry
from webseek.providers.readers.base import UNEXPECTED, MeteredCall, ReadContext, Reader
from webseek.providers.source import Source

_SHORT_PAGE_CHARS = 1_500  # a page with less text may be an error, or only the surroundings of a frame
_MAX_FRAME_DEPTH = 3


async def load_page(
    target: Address,
    fetcher: Fetcher,
    resources: Resources,
    deadline: Deadline,
    *,
    user: str = "",
    verbatim: bool = False,
    suggest: bool = True,
) -> FetchedPage:
    """The whole page at `target`. With `suggest`, the error for a wrong address names the nearest right ones."""
    context = ReadContext(target, fetcher, deadline, partial(_meter, resources, user, fetcher), verbatim, suggest)
    row = registry.site_reader(target)
    if row:
        await fetcher.check(target)  # its reader may never ask the address itself
    else:
        moved = await context.redirected()  # a short link may lead to an address that has a reader
        if (row := registry.site_reader(moved.target)) is None:
            return await _load_plain(context, resources, user)
        context = moved
    reader = row.build(resources.config)
    try:
        loaded = await _read(reader, row.name, context)
    except Failure as failure:
        why = f"{reader.label}'s API: {failure.detail}."
        fetcher.failed = True
    except ReadError as error:
        if error.kind == "not_found" and suggest and not isinstance(error, NearMiss):
            async with repairing(fetcher, context.repair_seconds):
                raise not_found(error, await unpunctuated(context.target, fetcher), fetcher) from None
        raise
    else:
        return loaded or await _load_plain(context, resources, user)
    try:
        loaded = await _load_plain(context, resources, user)
    except ReadError as error:
        raise ReadError(f"{error} {why}", error.kind) from None
    notes = [*loaded.document.notes, f"This is the plain page, so {reader.lacks}. {why}"]
    return replace(loaded, document=replace(loaded.document, notes=notes))


async def _read(reader: Reader, name: str, context: ReadContext) -> FetchedPage | None:
    """The page from one reader, or None if it declines. A failure is recorded for the timeline."""
    with reader_failures.watched(name):
        try:
            loaded = await reader.read(context)
        except msgspec.DecodeError:
            raise Failure("bad_reply", UNEXPECTED) from None
    if loaded is None:
        return None
    final = urls.parse(loaded.url) or context.target
    context.fetcher.check_redirect(context.target, final)  # an API or a hosted reader may have followed one for us
    return FetchedPage(final._replace(fragment=final.fragment or context.target.fragment).url, loaded.document, name)


async def _load_plain(context: ReadContext, resources: Resources, user: str) -> FetchedPage:
    """The page by a plain GET, with the fallbacks for frames, missing Markdown and JavaScript."""
    try:
        page = await context.page()
    except StatusError as error:
        raise await _with_nearest(error, error.response, context) from None
    frames = Frames([]) if context.verbatim else frames_of(page.body, page.url, page.content_type)
    if frames.is_frameset:
        return FetchedPage(page.url, await _read_frameset(frames, context))
    unread = f"Its frames were not read: {listed(frames.urls)}" if frames.urls else ""
    try:
        document = await parse(page.body, page.url, page.content_type, verbatim=context.verbatim)
    except ReadError as error:
        problem = error
    else:
        if context.fetcher.accepts_markdown and _is_missing_markdown(page, document):
            return await _load_as_html(context, resources, user)
        if unread and len(document.text) < _SHORT_PAGE_CHARS:
            document = replace(document, notes=[*document.notes, unread])
        return FetchedPage(page.url, document)
    may_differ = problem.kind == "not_found" or (problem.kind != "too_large" and _is_negotiated(page, context.target))
    if context.fetcher.accepts_markdown and may_differ:
        return await _load_as_html(context, resources, user)
    if problem.kind in ("needs_script", "unavailable") and (alternate := await _load_alternate(page, context)):
        return alternate
    if problem.kind == "needs_script" and context.fetcher.may_render:
        try:
            return await _render(page, context, resources, user)
        except ReadError as error:
            problem = error
    if unread and problem.kind in ("needs_script", "unavailable"):
        raise ReadError(f"{problem} {unread}", problem.kind)
    raise await _with_nearest(problem, page, context)


def _is_negotiated(page: Response, asked: Address) -> bool:
    """Whether the response shows that a browser might have been sent another."""
    moved_to_markdown = urlsplit(page.url).path.endswith(".md") and not asked.path.endswith(".md")
    varies = re.search(r"(?i)\baccept\b(?!-)", page.headers.get("vary", ""))
    return bool(moved_to_markdown or varies or "markdown" in page.content_type)


def _is_missing_markdown(page: Response, document: Document) -> bool:
    """Whether the site answered a request for Markdown with a text that says that there is none."""
    is_text = page.content_type.startswith(("text/markdown", "text/x-markdown", "text/plain"))
    if not is_text or len(document.text) >= _SHORT_PAGE_CHARS:
        return False
    from webseek.extract.html.blocked import says_not_found

    return says_not_found("", document.text, page.url)


async def _load_as_html(context: ReadContext, resources: Resources, user: str) -> FetchedPage:
    """Load the page again without accepting Markdown, since only its Markdown version may be missing."""
    context.fetcher.stop_accepting_markdown()
    return await _load_plain(dataclasses.replace(context, _page=None), resources, user)


async def _read_frameset(frames: Frames, context: ReadContext, depth: int = 1) -> Document:
    """The content frame, or else the frames' addresses. The page chose them, so the rules for a redirect apply."""
    content, *others = frames.urls
    with suppress(ReadError, TimeoutError):
        if depth <= _MAX_FRAME_DEPTH and (address := urls.parse(content)):
            context.fetcher.check_redirect(context.target, address)
            async with asyncio.timeout(context.request_seconds):
                frame = await context.fetcher.get(address)
            inner = frames_of(frame.body, frame.url, frame.content_type)
            if inner.is_frameset:
                return await _read_frameset(Frames([*inner.urls, *others], True), context, depth + 1)
            document = await parse(frame.body, frame.url, frame.content_type)
            note = f"The page is a set of frames. This is {content}"
            note += f" ; not read: {listed(others)}" if others else ""
            return replace(document, notes=[*document.notes, note])
    context.fetcher.failed = True
    return frames.document()


async def _with_nearest(error: ReadError, page: Response, context: ReadContext) -> ReadError:
    """`error`, with the nearest addresses on the site added if it is a `not_found`."""
    if error.kind != "not_found" or not context.suggest:
        return error
    nearest = await nearest_on_site(context.target, page, context.fetcher, context.repair_seconds)
    return not_found(error, nearest, context.fetcher)


async def _load_alternate(page: Response, context: ReadContext) -> FetchedPage | None:
    """The page's Markdown alternate. The page chose its address, so the rules for a redirect apply."""
    from webseek.extract.html.addresses import markdown_alternate

    with suppress(ReadError, TimeoutError):
        declared = await isolated(markdown_alternate, page.body, page.url) if "html" in page.content_type else ""
        address = urls.parse(declared or _known_alternate(page.url))
        # Every page of a site may name its llms.txt, and one shell serves all of an app's routes.
        if address is None or re.search(r"/llms[\w-]*\.txt$", address.path) or context.target.route:
            return None
        context.fetcher.check_redirect(context.target, address)
        async with asyncio.timeout(context.request_seconds):
            alternate = await context.fetcher.get(address)
        if "html" not in alternate.content_type:
            document = await parse(
                alternate.body, alternate.url, f"text/markdown;{alternate.content_type.partition(';')[2]}"
            )
            notes = [*document.notes, f"The page itself showed nothing. This is its Markdown version, {alternate.url}"]
            return FetchedPage(page.url, replace(document, notes=notes), "twin")  # the reader's public name
    return None


def _known_alternate(url: str) -> str:
    """The address of a Markdown alternate that the page does not declare, as on Apple's docs, or ""."""
    bare = url.partition("#")[0].partition("?")[0].rstrip("/")
    return f"{bare}.md" if bare.startswith("https://developer.apple.com/documentation/") else ""


async def _render(page: Response, context: ReadContext, resources: Resources, user: str) -> FetchedPage:
    """Render a page that needs JavaScript, trying each configured reader in turn."""
    config, causes = resources.config, []
    context.fetcher.rendered = True
    may_use_hosted = not (
        context.fetcher.private or any(map(config.masker.holds_secret, (page.url, context.target.url)))
    )
    rows = registry.script_readers(config, user)
    for row in rows:
        reader = row.build(config)
        if reader.hosted and not may_use_hosted:
            causes.append(f"{reader.label} is never given a private address.")
        elif problem := resources.chain.problem(reader):
            causes.append(f"{reader.label} {problem}.")
        else:
            try:
                if loaded := await _read(reader, row.name, context):
                    return loaded
            except Failure as failure:
                causes.append(f"{reader.label}: {failure.detail}.")
    if not rows:
        causes.append("To render it in a browser, the user runs `webseek config add read.readers browser`.")
    raise ReadError(f"The page needs JavaScript to show its content. {' '.join(causes)}", "needs_script")


@asynccontextmanager
async def _meter(
    resources: Resources, user: str, fetcher: Fetcher, source: Source, slot_by: Deadline
) -> AsyncIterator[MeteredCall]:
    """`metered`, with every reason for not being served as a Failure that says why."""
    try:
        async with metered(source, resources, user, slot_by) as call:
            yield call
    except Skipped as skip:
        fetcher.failed = True
        raise Failure("unavailable", skip.why) from None
    except Failure as failure:
        fetcher.failed = True
        if failure.kind == "bad_reply" and not failure.detail:
            failure.detail = UNEXPECTED
        failure.detail = explain.cause(source, failure.kind, failure.detail)
        raise
