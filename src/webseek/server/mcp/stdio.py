"""MCP on stdin and stdout, as JSON-RPC with one message a line. Source: https://modelcontextprotocol.io/specification

Hosts wait about a second for `tools/list`, so nothing here loads the SDK, asyncio or the engine. `Runner` does
the slow work, on a thread that starts once the tools are listed.
"""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO

from webseek.claude.session import surely_not_ours
from webseek.core import backend
from webseek.core.data import dig
from webseek.core.limits import MAX_REQUEST_BYTES, MIB
from webseek.server.mcp.protocol import (
    INVALID_PARAMS,
    INVALID_REQUEST,
    META_PREFIX,
    METHOD_NOT_FOUND,
    PARSE_ERROR,
    SERVER_INFO,
    UNSUPPORTED_VERSION,
    Json,
    Request,
    Respond,
    RpcError,
    batch_refusal,
    check_batch,
    check_tool,
    is_id,
)
from webseek.tools.schemas import HOOK_TOOL, MCP_MARKS, WEB_READ, WEB_SEARCH

if TYPE_CHECKING:
    from webseek.server.mcp.runner import Runner

HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")  # agreed once, by `initialize`
STATELESS_VERSIONS = ("2026-07-28",)  # named by each request, in its `_meta`

_CAPABILITIES = {"tools": {"listChanged": False}}
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}


class Wire:
    """The stream to the client, which any thread may write to."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._lock = threading.Lock()

    def send(self, message: Json | list[Json] | None) -> None:
        if not message:
            return
        line = json.dumps(message, separators=(",", ":")).encode() + b"\n"
        with self._lock, suppress(OSError):  # a client that has gone also closes stdin, which ends the session
            self._stream.write(line)
            self._stream.flush()


class _Batch:
    """Collects the responses to a batch, and sends them as one array after the last."""

    def __init__(self, wire: Wire, size: int) -> None:
        self._wire = wire
        self._size = size
        self._responses: list[Json | None] = []
        self._lock = threading.Lock()

    def add(self, response: Json | None) -> None:
        with self._lock:
            self._responses.append(response)
            if len(self._responses) == self._size:
                self._wire.send([each for each in self._responses if each])


class Session:
    """One client's messages. In Claude Code, the model sees our tools only if it has no WebSearch."""

    def __init__(self, wire: Wire, claude_plugin: bool, project: str) -> None:
        self._wire = wire
        self._version = ""  # until one is agreed
        self._client = ""  # the name that it gives itself
        self._project = project
        self._claude_plugin = claude_plugin
        self._hook_only = claude_plugin and backend.has_web_search(os.environ)
        shown = [] if self._hook_only else [WEB_SEARCH, WEB_READ]
        self._tools = [MCP_MARKS | tool for tool in ([*shown, HOOK_TOOL] if claude_plugin else shown)]

    def serve(self, stream: BinaryIO) -> None:
        """Answer messages until the client closes `stream`. Calls that are under way then are cancelled."""
        try:
            for line in _lines(stream):
                try:
                    self._receive_line(_parse(line))
                except RpcError as error:
                    self._wire.send(error.response(version=self._version))
        finally:
            if "_runner" in vars(self):
                self._runner.close()

    @cached_property
    def _runner(self) -> Runner:
        from webseek.server.mcp.runner import Runner

        return Runner(self._claude_plugin, self._project)

    def _receive_line(self, parsed: object) -> None:
        if isinstance(parsed, dict):
            self._receive(parsed, self._wire.send)
        elif isinstance(parsed, list):
            check_batch(parsed, self._version)
            batch = _Batch(self._wire, len(parsed))
            for member in parsed:
                if refusal := batch_refusal(member):
                    batch.add(refusal)
                else:
                    self._receive(member, batch.add)
        else:
            raise RpcError(INVALID_REQUEST, "A message must be a JSON object.")

    def _receive(self, message: Json, respond: Respond) -> None:
        method, params = message.get("method"), message.get("params")
        if method is None and ("result" in message or "error" in message):
            respond(None)  # we ask the client nothing
            return
        if "id" not in message and isinstance(method, str):
            if method == "notifications/cancelled" and isinstance(params, dict) and is_id(params.get("requestId")):
                self._runner.cancel(params["requestId"])
            respond(None)
            return
        if not is_id(message.get("id")):
            invalid = RpcError(INVALID_REQUEST, "A request needs a method, and an id that is text or a whole number.")
            respond(invalid.response(version=self._version))
            return
        request = Request(self._wire.send, respond, message["id"], params if isinstance(params, dict) else {})
        try:
            if message.get("jsonrpc") != "2.0" or not isinstance(method, str):
                raise RpcError(INVALID_REQUEST, 'A request needs "jsonrpc": "2.0" and a method.')
            if not isinstance(params, dict | None):
                raise RpcError(INVALID_PARAMS, "params must be an object.")
            self._answer(method, request)
        except RpcError as error:
            request.refuse(error)

    def _answer(self, method: str, request: Request) -> None:
        request.stateless &= method != "initialize"
        if request.stateless:
            _check_envelope(request.meta)
            self._version = self._version or request.meta[f"{META_PREFIX}protocolVersion"]
        client = dig(request.params, "clientInfo", "name") or dig(request.meta, f"{META_PREFIX}clientInfo", "name")
        self._client = self._client or str(client or "")
        if method == "initialize":
            wanted = request.params.get("protocolVersion")
            self._version = wanted if wanted in HANDSHAKE_VERSIONS else HANDSHAKE_VERSIONS[-1]
            request.reply({"protocolVersion": self._version, "capabilities": _CAPABILITIES, "serverInfo": SERVER_INFO})
        elif method == "server/discover" and request.stateless:
            request.reply({"supportedVersions": STATELESS_VERSIONS, "capabilities": _CAPABILITIES, **_UNCACHED})
        elif method == "ping" and not request.stateless:
            request.reply({})
        elif method == "tools/list":
            request.reply({"tools": self._tools, **(_UNCACHED if request.stateless else {})})
            if not (self._hook_only and surely_not_ours()):
                self._runner.warm_up()
        elif method == "tools/call":
            self._call(request)
        else:
            raise RpcError(METHOD_NOT_FOUND, "Method not found", method)

    def _call(self, request: Request) -> None:
        tool, arguments = request.params.get("name"), request.params.get("arguments")
        if not (isinstance(tool, str) and isinstance(arguments, dict | None)):
            raise RpcError(INVALID_PARAMS, "A call needs a tool's name, and its arguments as an object.")
        check_tool(tool, [each["name"] for each in (WEB_SEARCH, WEB_READ, *self._tools)])
        if tool == HOOK_TOOL["name"] and surely_not_ours():
            request.reply_with_text("{}")
        else:
            self._runner.start(request, self._client, tool, arguments or {})


def _lines(stream: BinaryIO) -> Iterator[bytes | None]:
    """Each line that is not blank, and None for one past the limit, which is never held whole."""
    while line := stream.readline(MAX_REQUEST_BYTES + 1):
        if len(line) > MAX_REQUEST_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = stream.readline(MAX_REQUEST_BYTES)
            yield None
        elif line.strip():
            yield line


def _parse(line: bytes | None) -> object:
    if line is None:
        raise RpcError(INVALID_REQUEST, f"The message is over the limit of {MAX_REQUEST_BYTES // MIB} MiB. Send less.")
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        raise RpcError(PARSE_ERROR, "Each line must be one JSON message, in UTF-8.") from None


def _check_envelope(meta: Json) -> None:
    version = meta[f"{META_PREFIX}protocolVersion"]
    if not (isinstance(version, str) and isinstance(meta.get(f"{META_PREFIX}clientCapabilities"), dict)):
        raise RpcError(INVALID_PARAMS, f"_meta needs {META_PREFIX}protocolVersion and {META_PREFIX}clientCapabilities.")
    if version not in STATELESS_VERSIONS:
        versions = {"supported": STATELESS_VERSIONS, "requested": version}
        raise RpcError(UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
