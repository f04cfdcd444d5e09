"""`/search`, for apps that are written for another search service and can be given its address."""

import asyncio
import time
from itertools import chain, zip_longest
from urllib.parse import parse_qsl

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from webseek.core.model import Outcome, Query, SearchError
from webseek.core.policy import DOCS_ONLY
from webseek.server import search_formats
from webseek.server.exchange import Refusal, decode_object, json_reply, while_connected, whole_body
from webseek.server.search_formats import JsonError, JsonRequest, SearxngError, SearxngRequest
from webseek.server.service import Service

PATHS = ("/search", "/search/")


class SearchRoute:
    def __init__(self, service: Service) -> None:
        self._service = service
        self.routes = [Route(path, self._answer, methods=["GET", "POST"]) for path in PATHS]

    async def _answer(self, request: Request) -> Response:
        began = time.monotonic()
        if _is_from_browser(request):
            raise Refusal(403, "Requests from a browser are refused. Call this server from a program.")
        # These apps let a model write the query, and webseek cannot see what they allow it to fetch.
        caller = replace(self._service.caller(request), sites=DOCS_ONLY)
        asked = await _parse(request)
        outcome = await while_connected(request.receive, self._search_all(asked.queries(caller)))
        return json_reply(asked.reply(outcome, time.monotonic() - began))

    async def _search_all(self, queries: list[Query]) -> Outcome:
        """The queries' results, taken from each in turn. If one query fails, the request fails."""
        tasks = [asyncio.create_task(self._search(query)) for query in queries]
        try:
            outcomes = await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
        in_turn = filter(None, chain.from_iterable(zip_longest(*(each.results for each in outcomes))))
        return Outcome(
            "",
            answer="\n\n".join(each.answer for each in outcomes if each.answer) or None,
            results=list({each.url: each for each in in_turn}.values()),
            notes=list(dict.fromkeys(note for each in outcomes for note in each.notes)),
        )

    async def _search(self, query: Query) -> Outcome:
        async with self._service.call(query.caller) as engine:
            outcome = await engine.search(query)
        if outcome.error:
            raise SearchError(outcome)
        return outcome


def error(request: Request, status: int, message: str) -> SearxngError | JsonError:
    """The body of an error, in the format of the request."""
    return SearxngError(message) if _is_form(request) else search_formats.json_error(status, message)


def _is_form(request: Request) -> bool:
    return request.method != "POST" or "urlencoded" in request.headers.get("content-type", "").lower()


async def _parse(request: Request) -> SearxngRequest | JsonRequest:
    body = await whole_body(request)
    if not _is_form(request) or body.lstrip().startswith(b"{"):  # `curl -d` labels JSON as a form
        return search_formats.parse(decode_object(body), JsonRequest)
    fields = {**request.query_params, **dict(parse_qsl(body.decode(errors="replace")))}
    return search_formats.parse(fields, SearxngRequest)


def _is_from_browser(request: Request) -> bool:
    """Whether a page could have caused the request. An image, a link or a prefetch has no `Origin`.

    Browsers omit `Sec-Fetch-Site` over plain HTTP, and old ones always do. Those show in their user agent. A program
    that imitates one can add `Authorization`, which a page cannot: we allow no preflight and never ask for Basic.
    """
    headers = request.headers
    if "sec-fetch-site" in headers or "origin" in headers:
        return True
    return headers.get("user-agent", "").startswith("Mozilla/") and "authorization" not in headers
