"""Getting one web page as a document: a site's reader or a plain GET, then a twin, the browser or a hosted reader."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

import msgspec
from msgspec.structs import replace

from webseek.core import urls
from webseek.core.errors import ReadError
from webseek.core.urls import Address
from webseek.engine import explain, reader_failures
from webseek.engine.attempt import metered
from webseek.engine.pacing import Skipped
from webseek.engine.resources import Resources
from webseek.providers.base import Failure
from webseek.providers.readers import registry
from webseek.providers.readers.base import UNEXPECTED, Loaded, MeteredCall, Reader, Visit
from webseek.reading.fetch.direct import Download, Fetcher, StatusError
from webseek.reading.nearest import nearest_on_site, not_found
from webseek.reading.parsing import isolated, parse
from webseek.reading.source import Source


async def load_document(
    target: Address,
    fetcher: Fetcher,
    resources: Resources,
    deadline: float,
    *,
    user: str = "",
    verbatim: bool = False,
    suggest: bool = True,
) -> Loaded:
    """The whole page at `target`. With `suggest`, the error for a wrong address names the nearest right ones."""
    visit = Visit(target, fetcher, deadline, partial(_meter, resources, user), verbatim, suggest)
    row = registry.site_reader(target)
    if row:
        await fetcher.check(target)  # its reader may never ask the address itself
    else:
        moved = await visit.redirected()  # a short link may lead to an address that has a reader
        if (row := registry.site_reader(moved.target)) is None:
            return await _load_plain(visit, resources, user)
        visit = moved
    reader = row.build(resources.config)
    try:
        loaded = await _read(reader, row.name, visit)
    except Failure as failure:
        why = f"{reader.label}'s API: {failure.detail}."
    else:
        return loaded or await _load_plain(visit, resources, user)
    try:
        loaded = await _load_plain(visit, resources, user)
    except ReadError as error:
        raise ReadError(f"{error} {why}", error.kind) from None
    notes = [*loaded.document.notes, f"This is the plain page, so {reader.lacks}. {why}"]
    return loaded._replace(document=replace(loaded.document, notes=notes))


async def _read(reader: Reader, name: str, visit: Visit) -> Loaded | None:
    with reader_failures.watched(name):
        try:
            loaded = await reader.read(visit)
        except msgspec.DecodeError:
            raise Failure("bad_reply", UNEXPECTED) from None
    if loaded is None:
        return None
    final = urls.parse(loaded.url) or visit.target
    visit.fetcher.check_redirect(visit.target, final)  # an API or a hosted reader may have followed one for us
    return Loaded(final._replace(fragment=final.fragment or visit.target.fragment).url, loaded.document, name)


async def _load_plain(visit: Visit, resources: Resources, user: str) -> Loaded:
    try:
        page = await visit.page()
    except StatusError as error:
        raise await _with_nearest(error, error.download, visit) from None
    try:
        return Loaded(page.url, await parse(page.body, page.url, page.content_type, verbatim=visit.verbatim))
    except ReadError as error:
        if error.kind in ("needs_script", "unavailable") and (twin := await _load_twin(page, visit)):
            return twin
        if error.kind != "needs_script":
            raise await _with_nearest(error, page, visit) from None
    try:
        return await _draw(page, visit, resources, user)
    except ReadError as error:
        raise await _with_nearest(error, page, visit) from None


async def _with_nearest(error: ReadError, page: Download, visit: Visit) -> ReadError:
    if error.kind != "not_found" or not visit.suggest:
        return error
    return not_found(str(error), await nearest_on_site(page, visit.fetcher, visit.repair_seconds), visit.fetcher)


async def _load_twin(page: Download, visit: Visit) -> Loaded | None:
    """The page's Markdown version. The page chose its address, so the rules for a redirect apply."""
    from webseek.reading.extract.pointers import declared_twin

    with suppress(ReadError, TimeoutError):
        declared = await isolated(declared_twin, page.body, page.url) if "html" in page.content_type else ""
        address = urls.parse(declared or _known_twin(page.url))
        # Every page of a site may name its llms.txt, and one shell serves all of an app's routes.
        if address is None or re.search(r"/llms[\w-]*\.txt$", address.path) or visit.target.route:
            return None
        visit.fetcher.check_redirect(visit.target, address)
        async with asyncio.timeout(visit.request_seconds):
            twin = await visit.fetcher.get(address)
        if "html" not in twin.content_type:
            document = await parse(twin.body, twin.url, f"text/markdown;{twin.content_type.partition(';')[2]}")
            notes = [*document.notes, f"The page itself showed nothing. This is its Markdown version, {twin.url}"]
            return Loaded(page.url, replace(document, notes=notes), "twin")
    return None


def _known_twin(url: str) -> str:
    """Apple's pages have one that they do not declare."""
    bare = url.partition("#")[0].partition("?")[0].rstrip("/")
    return f"{bare}.md" if bare.startswith("https://developer.apple.com/documentation/") else ""


async def _draw(page: Download, visit: Visit, resources: Resources, user: str) -> Loaded:
    """Ask each reader for pages that need JavaScript in turn."""
    config, causes = resources.config, []
    may_leave = not (visit.fetcher.private or any(map(config.masker.holds_secret, (page.url, visit.target.url))))
    rows = registry.script_readers(config, user)
    for row in rows:
        reader = row.build(config)
        if reader.hosted and not may_leave:
            causes.append(f"{reader.label} is never given a private address.")
        elif problem := resources.chain.problem(reader):
            causes.append(f"{reader.label} {problem}.")
        else:
            try:
                if loaded := await _read(reader, row.name, visit):
                    return loaded
            except Failure as failure:
                causes.append(f"{reader.label}: {failure.detail}.")
    if not rows:
        causes.append("To have it drawn in a browser, the user runs `webseek config add read.readers browser`.")
    raise ReadError(f"The page needs JavaScript to show its content. {' '.join(causes)}", "needs_script")


@asynccontextmanager
async def _meter(resources: Resources, user: str, source: Source, wait: float) -> AsyncIterator[MeteredCall]:
    """`metered`, with every reason for not being served as a Failure that says why."""
    try:
        async with metered(source, resources, user, wait) as call:
            yield call
    except Skipped as skip:
        raise Failure("unavailable", skip.why) from None
    except Failure as failure:
        if failure.kind == "bad_reply" and not failure.detail:
            failure.detail = UNEXPECTED
        failure.detail = explain.cause(source, failure.kind, failure.detail)
        raise
