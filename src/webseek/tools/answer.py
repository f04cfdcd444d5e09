"""Answering a tool call with the text that the model reads."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from webseek.core.errors import ReadError, UsageError
from webseek.core.limits import MIN_TOKENS
from webseek.core.model import Caller, Page, Query, SearchError
from webseek.core.reply_limit import ReplyLimit
from webseek.core.text import quoted
from webseek.engine.engine import Engine
from webseek.engine.render import render, render_pages
from webseek.tools.arguments import to_query, to_read_requests

_FOR_MORE = "web_read a result for more"  # once the client's limit binds, raising `tokens` would not help


async def answer(engine: Engine, tool: str, arguments: Mapping[str, Any], caller: Caller, limit: ReplyLimit) -> str:
    """The tool's result, no larger than the client's `limit`."""
    if tool == "web_read":
        pages = await engine.read_all(to_read_requests(arguments, caller), limit=limit)
        require_a_page(pages)
        return render_pages(pages)
    if tool != "web_search":
        raise UsageError(f"{quoted(tool)} is not a tool. Use web_search or web_read.")
    return await _search(engine, to_query(arguments, caller), limit)


def require_a_page(pages: Sequence[Page]) -> None:
    """Raise ReadError, with every cause, if none of the pages could be read."""
    if all(page.error for page in pages):
        raise ReadError(render_pages(pages), pages[0].kind or "unavailable")


async def _search(engine: Engine, query: Query, limit: ReplyLimit) -> str:
    wanted = engine.config.settings.reply_tokens(query.tokens)
    tokens = limit.cap(wanted)
    outcome = await engine.search(replace(query, tokens=tokens) if tokens < wanted else query)
    if outcome.error:
        raise SearchError(outcome)
    text = render(outcome, tokens, _FOR_MORE) if tokens < wanted else engine.render(outcome, query.tokens)
    while tokens > MIN_TOKENS and (smaller := limit.reduced(tokens, text)) is not None:
        tokens = max(MIN_TOKENS, smaller)
        text = render(outcome, tokens, _FOR_MORE)
    return text
