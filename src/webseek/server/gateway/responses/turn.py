"""The loop for one request: ask the model, run its searches, and ask again until it answers or calls the client."""

import asyncio
import itertools
from collections.abc import Iterable

import msgspec
from starlette.types import Scope, Send

from webseek.core.data import dig
from webseek.core.model import Caller
from webseek.server.gateway.relay import Relay
from webseek.server.gateway.responses import wire
from webseek.server.gateway.responses.calls import Answer, Calls
from webseek.server.gateway.responses.history import Continuation, History, KeptCall, item_ids
from webseek.server.gateway.responses.output import Output, Round
from webseek.server.gateway.responses.sources import Sources
from webseek.server.gateway.responses.toolset import Toolset
from webseek.server.gateway.responses.upstream import Upstream, UpstreamError
from webseek.server.gateway.responses.wire import Json
from webseek.server.service import Service

MAX_CALLS = 20  # searches and reads in one response

_ROUNDS_AT_LIMIT = 2  # in which the model may still answer, once our tools are withdrawn
_AT_LIMIT = "The limit on searches and reads for this turn is reached, so this call was not run. Answer now."
_REPLACED = ("input", "tools", "tool_choice", "include", "max_tool_calls")
_FOR_THE_CLIENT = (
    *wire.CLIENT_CALLS,
    *("computer_call", "local_shell_call", "shell_call", "apply_patch_call", "tool_search_call"),
    "mcp_approval_request",
)


class Turn:
    """Answers one request that offers the hosted tool. Making one raises UsageError if the request is not valid."""

    def __init__(self, body: Json, caller: Caller, service: Service, relay: Relay, scope: Scope, send: Send) -> None:
        self._request, options = wire.parse(body)
        self._fields = {name: value for name, value in body.items() if name not in _REPLACED}
        if include := [each for each in self._request.include or () if not each.startswith("web_search_call.")]:
            self._fields["include"] = include
        self._toolset = Toolset(self._request)
        self._sources = Sources()
        self._calls = Calls(service, caller, options, self._sources)
        self._history = History(service, caller)
        self._upstream = Upstream(relay, scope)
        self._output = Output(body)
        self._send = send
        self._sent = 0  # events
        self._may_store = True
        asked = self._request.max_tool_calls
        self._calls_left = MAX_CALLS if asked is None else min(asked, MAX_CALLS)

    async def answer(self) -> None:
        try:
            status, fields = await self._converse()
        except UpstreamError as error:
            if not self._sent:
                await self._send_json(error.status, error.body)
                return
            code = error.body["error"]["code"] or ("rate_limit_exceeded" if error.status == 429 else None)
            code = code or ("invalid_prompt" if error.status == 400 else "server_error")  # clients retry the latter
            status, fields = "failed", {"error": {"code": code, "message": str(error)}}
        events = self._output.end(status, **fields)
        if self._request.stream:
            await self._emit(events, is_last=True)
        else:
            await self._send_json(200, events[-1]["response"])

    async def _converse(self) -> tuple[str, Json]:
        """Run the rounds. Returns the response's status, and the fields that explain it."""
        items = await self._earlier_items()
        rounds_at_limit = 0
        for number in itertools.count():
            rounds_at_limit += not self._calls_left
            reply = await self._ask(items, is_first=number == 0)
            calls = await self._run(reply.items) if reply.status == "completed" else {}
            outputs = [call.output_item() for call in calls.values()]
            others = (item for at, item in enumerate(reply.items) if at not in calls)
            if not calls or any(item.get("type") in _FOR_THE_CLIENT for item in others):
                ending: tuple[str, Json] = reply.status, {}
                break
            if rounds_at_limit >= _ROUNDS_AT_LIMIT or self._tokens_left() == 0:
                reason = "max_output_tokens" if self._tokens_left() == 0 else "max_tool_calls"
                ending = "incomplete", {"incomplete_details": {"reason": reason}}
                break
            items += [calls[at].call_item(self._toolset) if at in calls else it for at, it in enumerate(reply.items)]
            items += outputs
        if self._request.store is not False and (number or outputs or self._sources.all):
            last = Continuation(str(dig(reply.response, "id")), outputs, self._sources.all)
            await self._history.keep(self._output.id, last, self._may_store and not self._history.has_read_memory)
        return ending

    async def _earlier_items(self) -> list[Json]:
        unsent: list[Json] = []
        previous = self._request.previous_response_id
        if previous and (last := await self._history.get(previous, Continuation)):
            self._fields["previous_response_id"], unsent = last.response_id, last.unsent
            self._sources.add(last.sources)
        return unsent + await self._history.replay(self._request.items, self._toolset, self._sources)

    def _tokens_left(self) -> int | None:
        most, used = self._request.max_output_tokens, self._output.usage.get("output_tokens")
        return max(0, most - used) if most and isinstance(used, int) else None

    async def _ask(self, items: list[Json], is_first: bool) -> Round:
        reply = Round(self._output, self._toolset, self._sources)
        body = (
            self._fields | {"input": items} | self._toolset.fields(is_first=is_first, may_search=self._calls_left > 0)
        )
        if left := self._tokens_left():
            body["max_output_tokens"] = left

        async def take(event: Json) -> bool:
            await self._emit(reply.translate(event))
            return reply.response is not None

        await self._upstream.ask(body, take)
        return reply

    async def _run(self, items: list[Json]) -> dict[int, KeptCall]:
        """Run our calls among a round's items, side by side. Returns them by their place in `items`."""
        ours = {at: tool for at, item in enumerate(items) if (tool := self._toolset.ours(item))}
        async with asyncio.TaskGroup() as group:
            tasks = {
                at: group.create_task(self._call(tool, items[at], item_id))
                for (at, tool), item_id in zip(ours.items(), item_ids(len(ours)), strict=True)
            }
        return {at: task.result() for at, task in tasks.items()}

    async def _call(self, tool: str, call: Json, item_id: str) -> KeptCall:
        call_id, arguments = str(call.get("call_id") or item_id), str(call.get("arguments"))
        replayed = arguments if wire.json_object(arguments) else "{}"  # upstreams refuse a history with broken JSON
        if not self._calls_left:
            return KeptCall(tool, call_id, replayed, _AT_LIMIT)
        self._calls_left -= 1
        action = self._calls.action(tool, arguments)
        item = {"type": "web_search_call", "id": item_id, "status": "in_progress", "action": action}
        added = self._output.add(item)
        index = added["output_index"]
        await self._emit([added, self._progress(index, "in_progress"), self._progress(index, "searching")])
        answer = await self._calls.run(tool, arguments)
        kept = KeptCall(tool, call_id, replayed, answer.text, answer.sources)
        self._sources.add(answer.sources)
        self._may_store &= answer.may_store
        await self._history.keep(item_id, kept, answer.may_store)
        completed = [] if answer.failed else [self._progress(index, "completed")]
        await self._emit([*completed, self._output.finish(index, self._finished(item, answer))])
        return kept

    def _progress(self, index: int, stage: str) -> Json:
        return {"type": f"response.web_search_call.{stage}", **self._output.position(index)}

    def _finished(self, item: Json, answer: Answer) -> Json:
        item = item | {"status": "failed" if answer.failed else "completed"}
        if item["action"]["type"] == "search":
            item["action"] = item["action"] | {"sources": [{"type": "url", "url": it.url} for it in answer.results]}
            if "web_search_call.results" in (self._request.include or ()):
                item["results"] = [
                    {"type": "text_result", "title": each.title, "url": each.url, "snippet": each.snippet}
                    for each in answer.results
                ]
        return item

    async def _emit(self, events: Iterable[Json], is_last: bool = False) -> None:
        """Number the events and send them, if the client streams."""
        events = list(events)
        if not (events and self._request.stream):
            return
        first, self._sent = self._sent, self._sent + len(events)
        if first == 0:
            await self._start(200, b"text/event-stream")
        frames = (
            b"event: %s\ndata: %s\n\n"
            % (" ".join(str(event["type"]).split()).encode(), msgspec.json.encode(event | {"sequence_number": number}))
            for number, event in enumerate(events, first)
        )
        await self._send({"type": "http.response.body", "body": b"".join(frames), "more_body": not is_last})

    async def _send_json(self, status: int, value: Json) -> None:
        await self._start(status, b"application/json")
        await self._send({"type": "http.response.body", "body": msgspec.json.encode(value)})

    async def _start(self, status: int, media_type: bytes) -> None:
        headers = [*self._upstream.headers, (b"content-type", media_type)]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})
