"""Answering a tool call with the text that the model reads."""

from collections.abc import Mapping
from typing import Any

from webseek.core.errors import UsageError
from webseek.core.model import Caller, SearchError
from webseek.core.text import quoted
from webseek.engine.engine import Engine
from webseek.engine.render import render_page
from webseek.tools.arguments import to_query, to_read_request


async def answer(engine: Engine, tool: str, arguments: Mapping[str, Any], caller: Caller) -> str:
    if tool == "web_read":
        return render_page(await engine.read(to_read_request(arguments, caller)))
    if tool != "web_search":
        raise UsageError(f"{quoted(tool)} is not a tool. Use web_search or web_read.")
    query = to_query(arguments, caller)
    outcome = await engine.search(query)
    if outcome.error:
        raise SearchError(outcome)
    return engine.render(outcome, query.tokens)
