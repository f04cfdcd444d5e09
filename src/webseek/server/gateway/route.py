"""The gateway at ANTHROPIC_BASE_URL: it answers Claude Code's search sub-request and relays everything else."""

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
from webseek.server.service import Service
from webseek.tools.arguments import to_query

_MOST_TOKENS = 8_000  # past 50,000 characters, links included, Claude Code shows its model only a preview


class Gateway:
    def __init__(self, service: Service, relay: Relay | None, max_relays: int) -> None:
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
                await self._relay.forward(scope, receive, send, body, more)
        else:
            raise Refusal(404, "webseek has no such route. For the gateway, start it with --upstream URL.")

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
