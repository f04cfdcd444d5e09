"""A tool call in, the text that the model reads out."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from webseek.core.errors import SearchError, UsageError
from webseek.core.text import quoted
from webseek.engine.engine import Engine
from webseek.engine.plan import budget
from webseek.engine.render import render, render_page
from webseek.tools.arguments import to_query, to_reading


async def answer(engine: Engine, tool: str, arguments: Mapping[str, Any], user: str = "") -> str:
    if tool == "web_read":
        return render_page(await engine.read(to_reading(arguments)))
    if tool != "web_search":
        raise UsageError(f"{quoted(tool)} is not a tool. Use web_search or web_read.")
    query = replace(to_query(arguments), user=user)
    outcome = await engine.search(query)
    if outcome.error:
        raise SearchError(outcome)
    return render(outcome, budget(query.tokens, engine.config))
