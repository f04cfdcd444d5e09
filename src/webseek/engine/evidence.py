"""From hits to the text worth showing: reading their pages, and choosing passages within the budget."""

import asyncio
import time
from collections.abc import Container
from contextlib import suppress

from msgspec.structs import replace

from webseek.config.load import Config
from webseek.core.errors import WebseekError
from webseek.core.model import Hit
from webseek.core.text import CHARS_PER_TOKEN, weight
from webseek.engine.hits import MAX_TEXT_CHARS
from webseek.engine.plan import Plan
from webseek.system.net import Network

_PAGES_READ = 5
_READ_SECONDS = 8.0
_CHOOSING_SECONDS = 0.5  # kept back from the deadline
_INLINE_CHARS = 100_000  # more than this would hold up other searches on the loop


async def read_pages(
    hits: list[Hit], closed: Container[str], plan: Plan, config: Config, network: Network, deadline: float
) -> list[Hit]:
    """`hits` with the top pages' text. A page that fails or is slow keeps its snippet."""
    from webseek.engine.load import load_page

    left = deadline - time.monotonic()
    seconds = min(_READ_SECONDS, max(left / 2, left - _CHOOSING_SECONDS))

    async def with_text(hit: Hit) -> Hit:
        if not hit.text and hit.provider not in closed:
            with suppress(WebseekError):
                _, document = await load_page(hit.url, plan.domains, config, network, seconds)
                return replace(hit, text=document.text[:MAX_TEXT_CHARS])
        return hit

    return [*await asyncio.gather(*map(with_text, hits[:_PAGES_READ])), *hits[_PAGES_READ:]]


async def choose(plan: Plan, hits: list[Hit], deadline: float) -> list[Hit]:
    """`hits` with the passages that answer the query as their snippets."""
    size = sum(weight(hit.title + hit.url + hit.snippet) for hit in hits)
    page_text = sum(len(hit.text) for hit in hits)
    if not page_text and size <= plan.tokens * CHARS_PER_TOKEN:
        return hits
    from webseek.reading.passages.select import fit

    if page_text <= _INLINE_CHARS:
        return fit(plan.query.text, hits, plan.tokens)
    try:
        work = asyncio.to_thread(fit, plan.query.text, hits, plan.tokens)
        return await asyncio.wait_for(work, deadline - time.monotonic())
    except TimeoutError:
        return [replace(hit, text="") for hit in hits]
