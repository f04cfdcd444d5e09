"""The gateway's route: it answers Claude Code's search sub-request, runs hosted search, and relays everything else."""

from contextlib import suppress

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from webseek.core.errors import ConfigError, DisabledError, UsageError
from webseek.core.limits import MAX_QUERY_CHARS
from webseek.core.model import Caller
from webseek.server.exchange import Refusal, body_start, json_reply, next_chunk, while_connected
from webseek.server.gateway import anthropic
from webseek.server.gateway.anthropic import Json, SearchRequest
from webseek.server.gateway.relay import Relay
from webseek.server.gateway.responses import wire
from webseek.server.gateway.responses.history import Continuation, History
from webseek.server.gateway.responses.turn import Turn
from webseek.server.service import Service
from webseek.tools.arguments import to_query

_MOST_TOKENS = 8_000  # past 50,000 characters, links included, Claude Code shows its model only a preview


class Gateway:
    def __init__(self, service: Service, relay: Relay | None, max_relays: int, hosted_search: bool) -> None:
        self._hosted_search = hosted_search
        self._max_relays = max_relays
        self._service = service
        self._relay = relay

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        caller = self._service.caller(Request(scope), gateway=True)
        may_be_search = scope["method"] == "POST" and scope["path"] == "/v1/messages"
        body, more = await (body_start if may_be_search else next_chunk)(receive)
        search = anthropic.search_request(body) if may_be_search and not more else None
        if search and (message := await while_connected(receive, self._answer(search, caller))):
            events = search.stream and Response(anthropic.as_events(message), media_type="text/event-stream")
            await (events or json_reply(message))(scope, receive, send)
        elif self._relay:
            with self._service.tally.room("relay", caller.user, self._max_relays):
                request = None
                if self._hosted_search and scope["method"] == "POST" and scope["path"] in wire.PATHS:
                    body, more = await _rest_of_conversation(receive, body, more)
                    request = None if more else wire.candidate(body)
                if request and await self._is_intercepted(request, caller):
                    turn = Turn(request, caller, self._service, self._relay, scope, send)
                    await while_connected(receive, turn.answer())
                else:
                    await self._relay.forward(scope, receive, send, body, more)
        else:
            raise Refusal(404, "webseek has no such route. For the gateway, start it with --upstream URL.")

    async def _is_intercepted(self, request: Json, caller: Caller) -> bool:
        """Whether search is on, and the request uses hosted search or continues a response that did."""
        with suppress(ConfigError):
            async with self._service.engines.use() as engine:
                if not engine.config.settings.enabled:
                    return False
            if wire.uses_hosted_search(request):
                return True
            previous = request.get("previous_response_id")
            return isinstance(previous, str) and bool(await History(self._service, caller).get(previous, Continuation))
        return False

    async def _answer(self, search: SearchRequest, caller: Caller) -> Json | None:
        """The reply, or None where search is switched off and the upstream's own should run."""
        try:
            async with self._service.call(caller) as engine:
                tokens = min(engine.config.settings.tokens, _MOST_TOKENS)
                outcome = await engine.search(replace(to_query(search.arguments, caller), tokens=tokens))
                text = engine.render(outcome, tokens)
        except UsageError as error:
            too_long = len(search.arguments["query"]) > MAX_QUERY_CHARS
            return anthropic.failed(search, "query_too_long" if too_long else "invalid_tool_input", str(error))
        except ConfigError as error:
            native = isinstance(error, DisabledError) and self._relay
            return None if native else anthropic.failed(search, "unavailable", str(error))
        except Refusal as refusal:
            refusal.headers["x-should-retry"] = "false"  # or Claude Code keeps trying for three minutes
            raise
        if outcome.error:
            return anthropic.failed(search, "unavailable", text)
        return anthropic.found(search, outcome.results, text)


async def _rest_of_conversation(receive: Receive, start: bytes, more: bool) -> tuple[bytes, bool]:
    """The body until it passes the limit for a conversation, and whether there is more."""
    body = bytearray(start)
    while more and len(body) <= wire.MAX_BODY_BYTES:
        chunk, more = await next_chunk(receive)
        body += chunk
    return bytes(body), more
