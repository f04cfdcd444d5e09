"""From hits to the text worth showing: reading their pages, and choosing passages within the budget."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Collection, Container
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from webseek.core import urls
from webseek.core.deadline import Deadline
from webseek.core.errors import ReadError, ReadKind, WebseekError
from webseek.core.limits import MIN_TOKENS
from webseek.core.model import Attempt, Hit, PageRead, ReadRequest
from webseek.core.text import CHARS_PER_TOKEN, count_tokens, shorten, text_size
from webseek.engine.read import reader_failures
from webseek.engine.resources import Resources
from webseek.engine.search.plan import Plan

if TYPE_CHECKING:
    from webseek.engine.read.cached_loader import CachedLoader
    from webseek.fetch.page import FetchedPage

_READ_SECONDS = 8.0
_ARRIVAL_SECONDS = 1.8  # a page that has not arrived by then is given up, unless most are as slow
_STRAGGLER_SECONDS = 0.7  # and then it has this long after half of them
_TICK_SECONDS = 0.1
_CHOOSING_SECONDS = 0.5  # kept back from the deadline
_ADDRESS_SIZE = 50
_REPORT_NOTES_TOKENS = 130  # for the notes above a change report


class PagesRead(NamedTuple):
    hits: list[Hit]
    notes: list[str]
    age_note: str  # names the pages that came from the cache
    fresh_seconds: float  # how long it may be reused: until a page is stale, and not at all if one failed
    pages: list[PageRead]


async def read_pages(
    hits: list[Hit], unreadable: Container[str], plan: Plan, resources: Resources, deadline: Deadline
) -> PagesRead:
    """Fetch the hits' pages. A hit whose page fails or is slow keeps the text that its provider gave.

    Notes name those, and the pages that were read only in part.
    """
    from webseek.engine.read.cached_loader import CachedLoader, format_age
    from webseek.extract import parsing
    from webseek.retrieval.hits import PageHit

    parsing.user.set(plan.query.caller.user)
    query, left = plan.query, deadline.left()
    page_deadline = deadline.within(min(_READ_SECONDS, max(left / 2, left - _CHOOSING_SECONDS)))
    loaders = {
        hit.url: CachedLoader(ReadRequest(hit.url, cache=query.cache, caller=query.caller), plan.domains, resources)
        for hit in hits
        if not hit.whole and hit.provider not in unreadable
    }
    tasks: dict[str, asyncio.Task[FetchedPage | ReadKind]] = {}
    failed: dict[str, list[Attempt]] = {}
    for url, loader in loaders.items():
        with reader_failures.collected(deadline.began, resources.config.masker) as failed[url]:
            tasks[url] = asyncio.create_task(_page_or_cause(loader, page_deadline))
    ends: dict[asyncio.Task[FetchedPage | ReadKind], float] = {}
    for task in tasks.values():
        task.add_done_callback(lambda done: ends.setdefault(done, time.monotonic()))
    try:
        await _until_stragglers_remain(tasks.values())
        late = {url for url, task in tasks.items() if not (task.done() or loaders[url].fetcher.answered)}
        for url in late:
            tasks[url].cancel()
        outcomes: dict[str, FetchedPage | ReadKind] = {
            url: "timeout" if url in late else await task for url, task in tasks.items()
        }
    finally:
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)

    pages = []
    for url, outcome in outcomes.items():
        ms, start_ms = page_deadline.elapsed_ms(ends.get(tasks[url])), deadline.elapsed_ms(page_deadline.began)
        if isinstance(outcome, str):
            pages.append(PageRead(url, outcome, ms, start_ms, failed_readers=failed[url]))
        else:
            pages.append(PageRead(url, "ok", ms, start_ms, outcome.reader, failed[url]))
    read = {url: page.document for url, page in outcomes.items() if not isinstance(page, str)}
    unread = [f"{_short(url)} ({cause.replace('_', ' ')})" for url, cause in outcomes.items() if isinstance(cause, str)]
    which = "Not read" if read or len(loaders) < len(hits) else "No page was read"
    notes = [f"{which}, so only the search's own excerpt is shown for: {', '.join(unread)}."] if unread else []
    refusals = (loaders[url].fetcher.refusal for url, cause in outcomes.items() if cause == "refused")
    notes += dict.fromkeys(filter(None, refusals))
    notes += [f"{_short(url)}: {document.notes[0]}" for url, document in read.items() if document.notes]
    fetched = {url: page for url, page in outcomes.items() if not isinstance(page, str)}
    age_note = ""
    if ages := {_short(url): page.age for url, page in fetched.items() if page.age is not None}:
        age_note = f"Cached copies, up to {format_age(max(ages.values()))} old: {', '.join(ages)}."
    return PagesRead(
        [PageHit.of(hit, read[hit.url]) if hit.url in read else hit for hit in hits],
        notes,
        age_note,
        fresh_seconds=0 if unread else min((page.seconds_left() for page in fetched.values()), default=math.inf),
        pages=pages,
    )


def reuse_note() -> str:
    """The note that replaces `age_note` when the whole search comes from the cache."""
    from webseek.fetch.page import MAX_FRESH_SECONDS

    return f"Cached copies of the pages, up to {MAX_FRESH_SECONDS // 60} minutes old."


async def choose(plan: Plan, hits: list[Hit], deadline: Deadline) -> tuple[list[Hit], list[str]]:
    """`hits` with the passages that answer the query as their snippets, and notes on what is left out."""
    size = sum(text_size(hit.title + hit.url + hit.snippet) for hit in hits)
    page_text = sum(len(hit.text) for hit in hits)
    if not page_text and size <= plan.tokens * CHARS_PER_TOKEN:
        return hits, []
    from webseek.extract.parsing import off_the_loop
    from webseek.retrieval.hits import ReportHit, without_text
    from webseek.retrieval.select import fit_with_notes

    if reports := [hit for hit in hits if isinstance(hit, ReportHit)]:  # the others get the room that these leave
        left = plan.tokens - sum(count_tokens(hit.url + hit.snippet) for hit in reports) - _REPORT_NOTES_TOKENS
        others = [hit for hit in hits if hit not in reports] if left >= MIN_TOKENS else []
        chosen, notes = await choose(replace(plan, tokens=left), others, deadline) if others else ([], [])
        return [*reports, *chosen], notes

    try:
        async with asyncio.timeout(deadline.left()):
            return await off_the_loop(partial(fit_with_notes, plan.query.text, hits, plan.tokens), page_text)
    except (TimeoutError, ReadError):
        return [without_text(hit, hit.snippet) for hit in hits], []


async def _page_or_cause(loader: CachedLoader, deadline: Deadline) -> FetchedPage | ReadKind:
    try:
        return await loader.page(deadline, suggest=False)
    except WebseekError as error:
        return error.kind if isinstance(error, ReadError) else "unavailable"


async def _until_stragglers_remain(tasks: Collection[asyncio.Task[FetchedPage | ReadKind]]) -> None:
    """Wait for all but the slowest pages. Counting in ticks keeps our own busy spells from counting as a site's."""
    pending, left = set(tasks), _ARRIVAL_SECONDS
    while pending and left > 0:
        began = time.monotonic()
        _, pending = await asyncio.wait(pending, timeout=min(left, _TICK_SECONDS))
        left -= min(time.monotonic() - began, 2 * _TICK_SECONDS)
        if len(tasks) - len(pending) < len(tasks) // 2:
            left = max(left, _STRAGGLER_SECONDS)


def _short(url: str) -> str:
    """Enough of an address to tell it from the other results'."""
    address = urls.parse(url)
    plain = f"{address.site}{address.path}".rstrip("/") if address else url
    if address is None or text_size(plain) <= _ADDRESS_SIZE:
        return shorten(plain, _ADDRESS_SIZE)
    return f"{shorten(address.site, _ADDRESS_SIZE)}/…{plain[-_ADDRESS_SIZE // 2 :]}"
