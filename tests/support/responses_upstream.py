"""A scripted Responses API that, like a local model's server, knows only function tools and refuses the rest."""

import json
import time
import uuid

from support.fakes import Reply

STREAM_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
USAGE = {
    "input_tokens": 10,
    "output_tokens": 5,
    "total_tokens": 15,
    "input_tokens_details": {"cached_tokens": 2, "cache_write_tokens": 0},
    "output_tokens_details": {"reasoning_tokens": 0},
}
_KNOWN_ITEMS = ("message", "reasoning", "function_call", "function_call_output")


def says(text):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]}


def calls(name, arguments):
    key = uuid.uuid4().hex
    arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"type": "function_call", "id": f"fc_{key}", "call_id": f"call_{key}", "name": name, "arguments": arguments}


def outputs(request):
    """The tool results that a request brings to the model."""
    return [item["output"] for item in request["input"] if item.get("type") == "function_call_output"]


def offered(request):
    return [tool["name"] for tool in request.get("tools", [])]


class Model:
    """A fake's script. Each round is a list of output items, or a script, which may return such a list.

    The last round repeats. With `indexes` off it streams as llama.cpp does. `pause` is called after each piece of text.
    """

    def __init__(self, *rounds, indexes=True, pause=lambda: None):
        self.rounds = list(rounds)
        self.indexes = indexes
        self.pause = pause
        self.first_text_at = None

    def __call__(self, handler):
        if not handler.seen.path.endswith("/responses"):
            return Reply("no such route", 404)(handler)
        request = handler.seen.json
        if complaint := _complaint(request):
            return Reply({"error": {"code": 400, "message": complaint}}, 400)(handler)
        step = self.rounds.pop(0) if len(self.rounds) > 1 else self.rounds[0]
        items = step if isinstance(step, list) else step(handler)
        if items is None:
            return None
        response = {
            "id": f"resp_{len(handler.server.seen)}",
            "object": "response",
            "created_at": 1,
            "status": "completed",
            "model": request.get("model"),
            "tools": request.get("tools", []),
            "parallel_tool_calls": True,
            "tool_choice": request.get("tool_choice", "auto"),
            "output": items,
            "usage": USAGE,
        }
        write = handler.wfile.write if request.get("stream") else len  # a plain reply takes as long to generate
        write(STREAM_HEAD)
        for number, event in enumerate(events(response)):
            is_text = event["type"] == "response.output_text.delta"
            if is_text and self.first_text_at is None:
                self.first_text_at = time.perf_counter()
            write(chunk(event | {"sequence_number": number} if self.indexes else _without_indexes(event)))
            if is_text:
                self.pause()
        write(b"0\r\n\r\n")
        return None if request.get("stream") else Reply(response)(handler)


def chunk(event):
    frame = f"event: {event.get('type', 'error')}\ndata: {json.dumps(event)}\n\n".encode()
    return b"%x\r\n%s\r\n" % (len(frame), frame)


def _complaint(request):
    if kinds := {tool["type"] for tool in request.get("tools", [])} - {"function"}:
        return f"unsupported tool types: {sorted(kinds)}"
    if len(set(offered(request))) < len(offered(request)):
        return "two tools have one name"
    items = [] if isinstance(request["input"], str) else request["input"]
    if any(item.get("type", "message") not in _KNOWN_ITEMS or "namespace" in item for item in items):
        return "unknown input item"
    asked, answered = ({it["call_id"] for it in items if it.get("type") == kind} for kind in _KNOWN_ITEMS[2:])
    return "a call has no output" if asked - answered else None


def events(response):
    opening = response | {"status": "in_progress", "output": [], "usage": None}
    yield {"type": "response.created", "response": opening}
    yield {"type": "response.in_progress", "response": opening}
    for index, item in enumerate(response["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"content": []} if "content" in item else {"arguments": ""}
        yield {"type": "response.output_item.added", "output_index": index, "item": item | empty}
        if item["type"] == "message":
            part, at = item["content"][0], at | {"content_index": 0}
            yield {"type": "response.content_part.added", **at, "part": part | {"text": ""}}
            for start in range(0, len(part["text"]), 16):
                delta = part["text"][start : start + 16]
                yield {"type": "response.output_text.delta", **at, "delta": delta, "logprobs": []}
            yield {"type": "response.output_text.done", **at, "text": part["text"], "logprobs": []}
            yield {"type": "response.content_part.done", **at, "part": part}
        else:
            yield {"type": "response.function_call_arguments.delta", **at, "delta": item["arguments"]}
            yield {"type": "response.function_call_arguments.done", **at, **{k: item[k] for k in ("name", "arguments")}}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _without_indexes(event):
    return {name: value for name, value in event.items() if not name.endswith("_index")}
