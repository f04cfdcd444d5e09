"""A tool call in, the text that the model reads out."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from webseek.core.errors import SearchError, UsageError
from webseek.core.model import Query, Reading
from webseek.core.policy import UNRESTRICTED, FetchPolicy
from webseek.core.text import quoted
from webseek.engine.engine import Engine
from webseek.engine.render import render_page
from webseek.tools.arguments import to_query, to_reading


class Caller(Struct, frozen=True):
    """Who makes a call, which no argument can change. `Query` explains the fields."""

    user: str = ""
    trusted: bool = True
    project: str = ""
    policy: FetchPolicy = UNRESTRICTED

    def query(self, arguments: Mapping[str, Any]) -> Query:
        query = to_query(arguments)
        if query.packages and not self.project:
            raise UsageError(
                "A server cannot see your installed packages. Leave out `package`, or run webseek locally."
            )
        return replace(query, user=self.user, trusted=self.trusted, project=self.project, policy=self.policy)

    def reading(self, arguments: Mapping[str, Any]) -> Reading:
        reading = to_reading(arguments)
        return replace(reading, user=self.user, trusted=self.trusted, project=self.project, policy=self.policy)


async def answer(engine: Engine, tool: str, arguments: Mapping[str, Any], caller: Caller) -> str:
    if tool == "web_read":
        return render_page(await engine.read(caller.reading(arguments)))
    if tool != "web_search":
        raise UsageError(f"{quoted(tool)} is not a tool. Use web_search or web_read.")
    query = caller.query(arguments)
    outcome = await engine.search(query)
    if outcome.error:
        raise SearchError(outcome)
    return engine.render(outcome, query.tokens)
