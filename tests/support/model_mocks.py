#!/usr/bin/env python3
"""Scripted loopback mocks of the Gemini, OpenAI Responses and Chat Completions APIs.

Standard library only. The pretend model calls one named tool, then answers; every request is
recorded, so a test can assert what an agent offered the model and what the tool returned.
Checked with Gemini CLI 0.72.0, Codex 0.177.4, OpenCode 1.19.5 and 2.2.5, Pi 1.11.0, Copilot CLI 1.0.102,
Qwen Code 0.24.4 and Kimi Code 2.11.1.

From a test:

    with ModelMock(Script(tool="web_search", args={"query": "widget 2.0"})) as mock:
        env = mock.configure("codex", home)   # writes provider settings into an EMPTY home
        ...                                   # register the MCP server or extension, using env
        subprocess.run(HEADLESS["codex"], input="go", text=True, env=env, cwd=work, timeout=90)
        mock.offered    # tool names declared to the model
        mock.results    # what the model got back from the tool
        mock.requests   # all of it: at, path, status, api, model, offered, hosted, results, prompt, body

Scripts:
    tool="web_search"                     our tool under any host's prefix (see pick_tool)
    tool="google_web_search", args={"query": "q"}          Gemini CLI's own grounded search
    tool="web__run", args={"search_query": [{"q": "q"}]}   Codex's own search
    no tool, request declares a hosted search              an answer with citations
    fail=401 / fail=429 / fail=429, daily=True / fail_on="search" / sources=[] / delay=30

Routes, under any prefix: POST ...:generateContent, ...:streamGenerateContent, ...:countTokens,
/responses, /chat/completions, /alpha/search (Codex). Anything else is 404. Keys are not checked.

Run the CLIs in a loopback-only network namespace (`unshare -n`, `ip link set lo up`): they also
contact their vendors. Error bodies and the /alpha/search reply are written by hand in shapes the
clients accept; they are not recordings of the real services. Real Gemini grounding gives redirect
URLs with a bare domain as title: pass such `sources` to test that.
"""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SOURCES = [
    {"title": "Widget 2.0 release notes", "url": "https://docs.example.org/widget/2.0"},
    {"title": "Widget changelog", "url": "https://example.com/widget/changelog"},
]
SENTENCES = ["Widget 2.0 came out in May.", "It drops Python 3.8."]
HEADLESS = {  # one turn, prompt on stdin
    "gemini": ["gemini", "-m", "flash", "-o", "stream-json"],
    "codex": ["codex", "exec", "--json", "--skip-git-repo-check", "-"],
    "opencode": ["opencode", "run", "--pure", "--format", "json", "--title", "test"],
    "opencode2": ["opencode2", "run", "--standalone", "--format", "json", "--title", "test"],
    "copilot": ["copilot", "--disable-builtin-mcps", "-p", "go"],
    "qwen": ["qwen", "-o", "stream-json"],
    "kimi": ["kimi", "-p", "go"],
    "pi": ["pi", "-p", "--no-session", "--model", "mock/m"],
}


@dataclass
class Script:
    """What the pretend model does. Fields may be changed between runs."""

    tool: str | None = None  # call this tool once; exact name, else a name ending with it
    args: dict = field(default_factory=dict)
    force: bool = False  # call it even when the client does not offer it
    meanwhile: tuple | None = None  # Chat Completions: (tool, args) to call until `tool` is offered
    answer: str = "MOCK ANSWER"
    fail: int | None = None  # HTTP status to answer with
    fail_on: str = "all"  # "all", or "search": only requests that ask for a hosted search
    daily: bool = False  # a 429 says "quota used up" instead of "slow down"
    delay: float = 0.0  # seconds before each reply
    sources: list = field(default_factory=lambda: list(SOURCES))  # [] = ungrounded


@dataclass
class Turn:
    """One request, reduced to what the three APIs have in common."""

    api: str
    model: str
    offered: list  # client-side tool names
    hosted: list  # server-side tool declarations
    results: list  # tool results sent back to the model
    prompt: str  # text of the last user message


def _text(content) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(p["text"] for p in content or [] if isinstance(p, dict) and "text" in p)


def read_gemini(path: str, body: dict) -> Turn:
    tools = body.get("tools") or []
    users = [c.get("parts", []) for c in body.get("contents", []) if c.get("role") == "user"]
    texts = [t for t in map(_text, users) if t]
    return Turn(
        "gemini",
        path.rsplit("/", 1)[-1].split(":")[0],
        [d["name"] for t in tools for d in t.get("functionDeclarations", [])],
        [t for t in tools if "functionDeclarations" not in t],
        [p["functionResponse"].get("response") for u in users for p in u if "functionResponse" in p],
        texts[-1] if texts else "",
    )


def read_responses(body: dict) -> Turn:
    items = body.get("input") or []
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    tools = list(body.get("tools") or [])
    for item in items:  # tools can also arrive inside the conversation
        tools += item.get("tools") or []
    offered, hosted = [], []
    for tool in tools:
        if tool["type"] == "namespace":
            offered += [f"{tool['name']}.{t['name']}" for t in tool["tools"]]
        elif tool["type"] in ("function", "custom"):
            offered.append(tool["name"])
        else:
            hosted.append(tool)
    results = [i.get("output") for i in items if i.get("type", "").endswith("_call_output")]
    texts = [_text(i.get("content")) for i in items if i.get("role") == "user"]
    return Turn("responses", body.get("model", ""), offered, hosted, results, texts[-1] if texts else "")


def read_chat(body: dict) -> Turn:
    tools, messages = body.get("tools") or [], body.get("messages") or []
    hosted = [t for t in tools if "function" not in t]
    if "web_search_options" in body:
        hosted.append({"web_search_options": body["web_search_options"]})
    texts = [_text(m.get("content")) for m in messages if m.get("role") == "user"]
    return Turn(
        "chat",
        body.get("model", ""),
        [t["function"]["name"] for t in tools if "function" in t],
        hosted,
        [
            m.get("content")
            for m in messages
            if m.get("role") == "tool" and not m.get("tool_call_id", "").startswith("meanwhile")
        ],
        texts[-1] if texts else "",
    )


def wants_search(turn: Turn) -> bool:
    return any(w in json.dumps(turn.hosted) for w in ("googleSearch", "google_search", "web_search"))


def pick_tool(script: Script, turn: Turn) -> str | None:
    """The tool to call now, or None when it is time to answer."""
    if not script.tool or turn.results:
        return None
    if script.tool in turn.offered:
        return script.tool
    for name in turn.offered:  # mcp_webseek_x, mcp__webseek.x, webseek_x; never Gemini's own search
        if name.endswith(script.tool) and name != "google_web_search":
            return name
    return script.tool if script.force and (turn.offered or turn.hosted) else None


def cited(script: Script):
    """The searched answer, and (start, end, source) for each cited sentence."""
    text, spans = " ".join(SENTENCES), []
    for sentence, source in zip(SENTENCES, script.sources, strict=False):
        start = text.index(sentence)
        spans.append((start, start + len(sentence), source))
    return text, spans


def gemini_reply(script: Script, turn: Turn, body: dict) -> dict:
    candidate: dict = {"finishReason": "STOP", "index": 0}
    if body.get("generationConfig", {}).get("responseMimeType") == "application/json":
        # Gemini CLI's side questions: which model to route to, who speaks next.
        verdict = {
            "complexity_reasoning": "mock",
            "complexity_score": 1,
            "reasoning": "mock",
            "model_choice": "flash",
            "next_speaker": "user",
        }
        part = {"text": json.dumps(verdict)}
    elif name := pick_tool(script, turn):
        part = {"functionCall": {"name": name, "args": script.args}}
    elif wants_search(turn):
        text, spans = cited(script)
        part = {"text": text}
        if script.sources:
            candidate["groundingMetadata"] = {
                "webSearchQueries": [turn.prompt],
                "groundingChunks": [{"web": {"uri": s["url"], "title": s["title"]}} for s in script.sources],
                "groundingSupports": [
                    {"segment": {"startIndex": a, "endIndex": b, "text": text[a:b]}, "groundingChunkIndices": [i]}
                    for i, (a, b, _) in enumerate(spans)
                ],
            }
    else:
        part = {"text": script.answer}
    candidate["content"] = {"role": "model", "parts": [part]}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": turn.model}


def responses_reply(script: Script, turn: Turn, body: dict) -> dict:
    output, text, notes = [], script.answer, []
    name = pick_tool(script, turn)
    if script.tool and not turn.results and name not in turn.offered and "functions.exec" in turn.offered:
        # Codex "code mode": tools are reachable only from JavaScript given to `exec`.
        code = (
            f"const t = ALL_TOOLS.find(t => t.name.endsWith({json.dumps(script.tool)}));"
            f"text(t ? await tools[t.name]({json.dumps(script.args)}) : {{not_in: ALL_TOOLS.map(t => t.name)}});"
        )
        output.append(
            {
                "type": "custom_tool_call",
                "id": "ctc_1",
                "call_id": "call_1",
                "namespace": "functions",
                "name": "exec",
                "input": code,
                "status": "completed",
            }
        )
    elif name:
        namespace, _, short = name.rpartition(".")
        call = {
            "type": "function_call",
            "id": "fc_1",
            "call_id": "call_1",
            "name": short,
            "arguments": json.dumps(script.args),
            "status": "completed",
        }
        output.append({**call, "namespace": namespace} if namespace else call)
    else:
        if wants_search(turn) and not script.tool:
            action = {
                "type": "search",
                "query": turn.prompt[-80:],
                "sources": [{"type": "url", "url": s["url"]} for s in script.sources],
            }
            output.append({"type": "web_search_call", "id": "ws_1", "status": "completed", "action": action})
            if script.answer == Script.answer:
                text, spans = cited(script)
                notes = [{"type": "url_citation", "start_index": a, "end_index": b, **s} for a, b, s in spans]
        output.append(
            {
                "type": "message",
                "id": "msg_1",
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": text, "annotations": notes}],
            }
        )
    usage = {
        "input_tokens": 10,
        "output_tokens": 5,
        "total_tokens": 15,
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1,
        "model": turn.model,
        "status": "completed",
        "output": output,
        "usage": usage,
    }


def responses_events(reply: dict):
    yield {"type": "response.created", "response": {**reply, "status": "in_progress", "output": [], "usage": None}}
    for index, item in enumerate(reply["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        opening = {**item, "status": "in_progress"}
        opening.update({k: empty for k, empty in (("content", []), ("arguments", "")) if k in item})
        yield {"type": "response.output_item.added", "output_index": index, "item": opening}
        if item["type"] == "message":
            part = item["content"][0]
            yield {"type": "response.content_part.added", **at, "content_index": 0, "part": {**part, "text": ""}}
            yield {"type": "response.output_text.delta", **at, "content_index": 0, "delta": part["text"]}
        elif item["type"] == "function_call":
            yield {"type": "response.function_call_arguments.delta", **at, "delta": item["arguments"]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": reply}


def codex_search_reply(script: Script) -> dict:
    results = [
        {"type": "text_result", "ref_id": f"turn0search{i}", "snippet": SENTENCES[i % 2], **s}
        for i, s in enumerate(script.sources)
    ]
    output = "\n".join(f"{r['title']} ({r['url']})\n{r['snippet']}" for r in results)
    return {"encrypted_output": "opaque", "output": output, "results": results}


def chat_reply(script: Script, turn: Turn, body: dict) -> dict:
    message, finish = {"role": "assistant", "content": script.answer}, "stop"
    name, args, call_id = pick_tool(script, turn), script.args, "call_1"
    if script.meanwhile and turn.offered and not (name or turn.results) and len(body["messages"]) < 100:
        (name, args), call_id = script.meanwhile, f"meanwhile_{len(body['messages'])}"
    if name:
        function = {"name": name, "arguments": json.dumps(args)}
        message.update(content=None, tool_calls=[{"index": 0, "id": call_id, "type": "function", "function": function}])
        finish = "tool_calls"
    elif wants_search(turn):
        text, spans = cited(script)
        notes = [{"type": "url_citation", "url_citation": {"start_index": a, "end_index": b, **s}} for a, b, s in spans]
        message.update(content=text, annotations=notes)
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": turn.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15},
    }


def chat_events(reply: dict):
    base = {**reply, "object": "chat.completion.chunk", "usage": None}
    choice = reply["choices"][0]
    yield {**base, "choices": [{"index": 0, "delta": choice["message"], "finish_reason": None}]}
    yield {
        **base,
        "usage": reply["usage"],
        "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}],
    }


def error_body(script: Script, api: str) -> dict:
    status = script.fail
    if api == "gemini":
        name, message = {
            400: ("INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."),
            401: ("UNAUTHENTICATED", "Request had invalid authentication credentials."),
            403: ("PERMISSION_DENIED", "The caller does not have permission."),
            429: ("RESOURCE_EXHAUSTED", "You exceeded your current quota."),
        }.get(status, ("UNAVAILABLE", "The model is overloaded."))
        error = {"code": status, "status": name, "message": message}
        if status == 429:
            quota = f"GenerateRequestsPer{'Day' if script.daily else 'Minute'}PerProjectPerModel-FreeTier"
            error["details"] = [
                {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]}
            ]
            if not script.daily:
                error["details"].append({"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "2s"})
        return {"error": error}
    kind, code, message = {
        (401, False): ("invalid_request_error", "invalid_api_key", "Incorrect API key provided."),
        (429, False): ("requests", "rate_limit_exceeded", "Rate limit reached. Please try again in 2s."),
        (429, True): ("insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
    }.get((status, script.daily), ("server_error", None, "The server had an error."))
    return {"error": {"type": kind, "code": code, "message": message}}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *args):
        pass

    def send(self, status: int, payload, kind: str = "application/json"):
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:  # the client gave up first
            self.close_connection = True

    def stream(self, events, named: bool = False, tail: str = ""):
        lines = [(f"event: {e['type']}\n" if named else "") + f"data: {json.dumps(e)}\n\n" for e in events]
        self.send(200, "".join(lines) + tail, "text/event-stream")

    def do_GET(self):
        if self.headers.get("Upgrade"):  # 426 makes Codex fall back from WebSocket at once
            return self.send(426, {"error": {"message": "HTTP only"}})
        self.send(404, {"error": {"message": "not mocked"}})
        return None

    def do_POST(self):
        mock, path = self.server.mock, self.path.split("?")[0]
        script = mock.script
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        except ValueError:
            return self.send(400, {"error": {"message": "body is not plain JSON"}})
        if path.endswith(":countTokens"):
            return self.send(200, {"totalTokens": 10})
        if path.endswith((":generateContent", ":streamGenerateContent")):
            turn = read_gemini(path, body)
        elif path.endswith("/responses"):
            turn = read_responses(body)
        elif path.endswith("/chat/completions"):
            turn = read_chat(body)
        elif path.endswith("/alpha/search"):
            turn = Turn(
                "codex-search",
                body.get("model", ""),
                [],
                [{"web_search": body.get("settings")}],
                [],
                json.dumps(body.get("commands")),
            )
        else:
            mock.record(Turn("unknown", "", [], [], [], ""), path, 404, body)
            return self.send(404, {"error": {"message": "not mocked"}})
        failing = script.fail and (script.fail_on == "all" or wants_search(turn))
        mock.record(turn, path, script.fail if failing else 200, body)
        time.sleep(script.delay)
        if failing:
            self.send(script.fail, error_body(script, turn.api))
        elif turn.api == "codex-search":
            self.send(200, codex_search_reply(script))
        elif turn.api == "gemini":
            reply = gemini_reply(script, turn, body)
            self.stream([reply]) if path.endswith(":streamGenerateContent") else self.send(200, reply)
        elif turn.api == "responses":
            reply = responses_reply(script, turn, body)
            self.stream(responses_events(reply), named=True) if body.get("stream") else self.send(200, reply)
        else:
            reply = chat_reply(script, turn, body)
            self.stream(chat_events(reply), tail="data: [DONE]\n\n") if body.get("stream") else self.send(200, reply)
        return None


class Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a CLI exiting is no error
            super().handle_error(request, client_address)


class ModelMock:
    """Serves all three APIs on one 127.0.0.1 port. Use as a context manager."""

    def __init__(self, script: Script | None = None, port: int = 0):
        self.script = script or Script()
        self.requests: list[dict] = []
        self._server = Server(("127.0.0.1", port), Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        self._start = time.monotonic()
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self._server.shutdown()
        self._server.server_close()

    def record(self, turn: Turn, path: str, status: int, body: dict):
        at = round(time.monotonic() - self._start, 3)
        self.requests.append({"at": at, "path": path, "status": status, **vars(turn), "body": body})

    @property
    def offered(self) -> list:
        return sorted({name for r in self.requests for name in r["offered"]})

    @property
    def results(self) -> list:
        return next((r["results"] for r in reversed(self.requests) if r["results"]), [])

    def configure(self, cli: str, home) -> dict:
        """Point `cli` at this mock from a throwaway home; returns the whole environment for it."""
        name, content, env = {
            "gemini": (
                ".gemini/settings.json",
                {
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "privacy": {"usageStatisticsEnabled": False},
                },
                {
                    "GEMINI_API_KEY": "made-up",
                    "GOOGLE_GEMINI_BASE_URL": self.url,
                    "GEMINI_CLI_TRUST_WORKSPACE": "true",
                    "GEMINI_CLI_NO_RELAUNCH": "true",
                },
            ),
            "codex": (
                ".codex/config.toml",
                f'openai_base_url = "{self.url}/v1"\n[analytics]\nenabled = false\n[features]\nplugins = false\n',
                {"CODEX_API_KEY": "made-up"},
            ),
            "opencode": (
                ".config/opencode/opencode.json",
                {
                    "model": "mock/m",
                    "provider": {
                        "mock": {
                            "npm": "@ai-sdk/openai-compatible",
                            "models": {"m": {}},
                            "options": {"baseURL": f"{self.url}/v1", "apiKey": "made-up"},
                        }
                    },
                },
                {
                    "OPENCODE_DISABLE_MODELS_FETCH": "1",
                    "OPENCODE_DISABLE_AUTOUPDATE": "1",
                    "npm_config_offline": "true",
                },
            ),
            "pi": (
                ".pi/agent/models.json",
                {
                    "providers": {
                        "mock": {
                            "baseUrl": f"{self.url}/v1",
                            "api": "openai-completions",
                            "apiKey": "made-up",
                            "models": [{"id": "m"}],
                        }
                    }
                },
                {"PI_OFFLINE": "1"},
            ),
            "copilot": (
                ".copilot/mcp-config.json",
                {"mcpServers": {}},
                {"COPILOT_PROVIDER_BASE_URL": f"{self.url}/v1", "COPILOT_MODEL": "m", "COPILOT_OFFLINE": "true"},
            ),
            "qwen": (
                ".qwen/settings.json",
                {
                    "$version": 4,  # or it rewrites the file
                    "security": {"auth": {"selectedType": "openai"}},
                    "privacy": {"usageStatisticsEnabled": False},
                },
                {"OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "made-up", "OPENAI_MODEL": "m"},
            ),
            "kimi": (
                ".kimi-code/mcp.json",
                {"mcpServers": {}},
                {
                    "KIMI_MODEL_NAME": "m",
                    "KIMI_MODEL_PROVIDER_TYPE": "openai",
                    "KIMI_MODEL_BASE_URL": f"{self.url}/v1",
                    "KIMI_MODEL_API_KEY": "made-up",
                    "KIMI_DISABLE_TELEMETRY": "1",
                    "KIMI_CODE_NO_AUTO_UPDATE": "1",
                },
            ),
        }[cli.removesuffix("2")]
        path = Path(home, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x") as file:  # never overwrite someone's real settings
            file.write(content if isinstance(content, str) else json.dumps(content))
        return {"PATH": os.environ["PATH"], "HOME": str(home), **env}
