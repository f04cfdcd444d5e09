"""What the gateway's hosted search reads: a client's tools, an upstream's events, and the addresses in an answer."""

import json

from webseek.core.errors import UsageError
from webseek.server.gateway.responses import wire
from webseek.server.gateway.responses.output import Output, Round
from webseek.server.gateway.responses.sources import Source, Sources
from webseek.server.gateway.responses.toolset import Toolset

URL = "https://a.example/1"
PIECES = [*"[]()<>#_ .\n🙂。", "](", "https://", "file://", URL, "web_search", "namespace", "function_call", "__"]
_FIND = {"type": "function", "name": "find", "description": "Finds."}
REQUEST = {
    "input": [{"type": "function_call", "namespace": "crm", "name": "find"}, {"tools": [_FIND]}],
    "tools": [{"type": "namespace", "name": "crm", "description": "CRM", "tools": [_FIND]}, {"type": "web_search"}],
    "tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [_FIND | {"namespace": "crm"}]},
}
_MESSAGE = {"type": "message", "id": "m", "content": [{"type": "output_text", "text": URL}]}
_CALL = {"type": "function_call", "call_id": "c", "name": "web_search", "arguments": "{}"}
EVENTS = [
    {"type": "response.created", "response": {"id": "r"}},
    {"type": "response.output_item.added", "output_index": 0, "item": _MESSAGE},
    {"type": "response.output_text.done", "item_id": "m", "text": URL},
    {"type": "response.output_item.added", "item": _CALL},
    {"type": "response.function_call_arguments.done", "item_id": "c", "name": "web_search"},
    {"type": "response.output_item.done", "output_index": 0, "item": _MESSAGE},
    {"type": "response.completed", "response": {"output": [_MESSAGE, _CALL], "usage": {"output_tokens": 1}}},
]


def _sources():
    sources = Sources()
    sources.add([Source(URL, "One")])
    return sources


def requests(chance):
    """A request is relayed, refused with a reason, or goes on without the hosted tool."""
    if (body := wire.candidate(json.dumps(chance.damaged(REQUEST, PIECES)).encode())) and wire.uses_hosted_search(body):
        try:
            request, _ = wire.parse(body)
        except UsageError:
            return
        toolset = Toolset(request)
        json.dumps([toolset.for_upstream(item) for item in request.items])
        assert {"type": "web_search"} not in toolset.fields(is_first=True, may_search=True).get("tools", [])


def events(chance):
    """Whatever the upstream streams, the response is opened first and its items are numbered in order."""
    output = Output(REQUEST)
    reply, sent = Round(output, Toolset(wire.parse(REQUEST)[0]), _sources()), []
    for event in wire.objects([chance.damaged(each, PIECES) if chance.random() < 0.3 else each for each in EVENTS]):
        sent += reply.translate(event)
    added = [each["output_index"] for each in sent if each.get("type") == "response.output_item.added"]
    assert sent[0]["type"] == "response.created" and added == list(range(len(output.items)))


def citations(chance):
    """A citation's span holds its address."""
    text = chance.jumble(PIECES)
    assert all(each["url"] in text[each["start_index"] : each["end_index"]] for each in _sources().citations(text))


TARGETS = {"hosted-requests": requests, "hosted-events": events, "citations": citations}
