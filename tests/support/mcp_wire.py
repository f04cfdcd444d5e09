"""An MCP server's side of the wire, over stdio or HTTP, without the SDK, so that it can also misbehave.

A plan says what it does: `reply` is the "result" or "error" member that answers a call; `tools` maps names to
schemas; `name` is the server's. Over stdio, `before` is printed first, `then` is "hang" or "exit" in place of a
reply, and `most_calls` makes it exit after that many.
"""

import itertools
import json
import sys
import time


def schema(*required, **properties):
    return {"type": "object", "required": list(required), "properties": {n: _kind(t) for n, t in properties.items()}}


def _kind(given):
    return {"type": given} if isinstance(given, str) else given


def texts(*blocks, error=False):
    """A call's result. A block that is not text is sent as JSON text."""
    content = [{"type": "text", "text": each if isinstance(each, str) else json.dumps(each)} for each in blocks]
    return {"result": {"content": content, "isError": error}}


def pages(*urls):
    return texts([{"url": url, "title": "Widgets", "snippet": "About widgets."} for url in urls])


def answer(message, plan):
    match message.get("method"):
        case "initialize":
            info = {"name": plan.get("name", "fake"), "version": "1"}
            body = {"result": {"protocolVersion": "2025-03-26", "capabilities": {"tools": {}}, "serverInfo": info}}
        case "tools/list":
            tools = plan.get("tools", {"web_search": schema("query", query="string")})
            body = {"result": {"tools": [{"name": name, "inputSchema": each} for name, each in tools.items()]}}
        case "tools/call":
            body = plan.get("reply") or pages("https://one.example/widgets")
        case _:
            body = {"error": {"code": -32601, "message": "Method not found"}}
    return {"jsonrpc": "2.0", "id": message["id"], **body}


def serve_stdio(plan):
    print(plan.get("before", ""), flush=True)
    calls = 0
    for message in map(json.loads, sys.stdin.buffer):
        if message.get("method") == "tools/call":
            calls += 1
            with open(plan["calls"], "a") as log:  # noqa: PTH123 - pathlib would double this process's start
                log.write(json.dumps(message["params"]) + "\n")
            if "then" in plan:
                time.sleep(120) if plan["then"] == "hang" else sys.exit(1)
            if calls > plan.get("most_calls", calls):
                sys.exit(0)
        if "id" in message:
            print(json.dumps(answer(message, plan)), flush=True)


class OverHttp:
    """A script for `Fake`. `on_call` is a script that answers `tools/call` in the plan's place."""

    def __init__(self, on_call=None, **plan):
        self.on_call, self.plan = on_call, plan
        self.sessions = set()
        self.calls = []
        self._numbers = itertools.count(1)

    def __call__(self, handler):
        from support.fakes import Reply

        seen = handler.seen
        message = seen.json if seen.method == "POST" else {}
        session = seen.headers.get("mcp-session-id")
        if message.get("method") == "initialize":
            self.sessions.add(session := f"s{next(self._numbers)}")
        if session not in self.sessions:
            return Reply("no such session", 404)(handler)
        if "id" not in message:
            return Reply(status=202)(handler)
        if message["method"] == "tools/call":
            self.calls.append(message["params"])
            if self.on_call:
                return self.on_call(handler)
        event = f"event: message\ndata: {json.dumps(answer(message, self.plan), ensure_ascii=False)}\n\n"
        return Reply(event, headers={"content-type": "text/event-stream", "mcp-session-id": session})(handler)
