"""Starting what an agent would start, with its command and its environment, and speaking to it as the agent does."""

import json
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec import Struct

from webseek import __version__
from webseek.agents.base import Start
from webseek.doctor.report import KNOWN_GOOD_QUERY
from webseek.providers.base import dig

_START_SECONDS = 30
_QUERY = {"query": KNOWN_GOOD_QUERY}
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "webseek-doctor", "version": __version__},
}


class Dead(Exception):
    """The process does not start, or is not webseek. Setup can repair that."""


class Probe(Struct, frozen=True):
    ms: int  # until it was ready
    searched: bool = False
    error: str | None = None  # of the search


def probe(start: Start, search: bool, deadline: float) -> Probe:
    """Without `search`, no query is sent anywhere."""
    speak = {"MCP server": _mcp, "hook": _hook, "command": _command}[start.kind]
    argv = start.argv
    if start.kind == "command":
        argv = [*argv, "search", "--json", KNOWN_GOOD_QUERY] if search else [*argv, "--version"]
    with _process(argv, start.env, _START_SECONDS + (deadline if search else 0)) as process:
        return speak(process, search, time.monotonic())


@contextmanager
def _process(argv: list[str], env: dict[str, str], seconds: float) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as project:
        try:
            process = subprocess.Popen(
                argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env, cwd=project
            )
        except (OSError, ValueError) as error:
            raise Dead(f"{argv[0]} cannot be started ({getattr(error, 'strerror', 'not a command')})") from None
        timer = threading.Timer(seconds, process.kill)
        timer.start()
        try:
            with suppress(BrokenPipeError), process:
                try:
                    yield process
                finally:
                    process.terminate()
        finally:
            timer.cancel()


def _mcp(process: subprocess.Popen[bytes], search: bool, began: float) -> Probe:
    _request(process, "initialize", _HELLO)
    _send(process, {"method": "notifications/initialized"})
    tools = dig(_request(process, "tools/list", {}), "tools") or []
    ms = _since(began)
    if not tools:
        raise Dead("it lists no tools")
    if not (search and any(dig(tool, "name") == "web_search" for tool in tools)):
        return Probe(ms)
    result = _request(process, "tools/call", {"name": "web_search", "arguments": _QUERY})
    return Probe(ms, True, str(dig(result, "content", 0, "text")) if dig(result, "isError") else None)


def _hook(process: subprocess.Popen[bytes], search: bool, began: float) -> Probe:
    event = {"hook_event_name": "PreToolUse", "tool_name": "WebSearch" if search else "", "tool_input": _QUERY}
    said = _output(process, json.dumps(event))
    if process.returncode != 0:
        raise Dead("its program is gone" if process.returncode == 127 else f"it exits with {process.returncode}")
    return Probe(_since(began), searched=bool(dig(said, "hookSpecificOutput")))


def _command(process: subprocess.Popen[bytes], search: bool, began: float) -> Probe:
    said = _output(process, "")
    if process.returncode != 0 and not dig(said, "error"):
        raise Dead(f"it exits with {process.returncode}")
    return Probe(_since(began), search, dig(said, "error"))


def _output(process: subprocess.Popen[bytes], stdin: str) -> Any:
    try:
        return json.loads(process.communicate(stdin.encode())[0])
    except ValueError:
        return None


def _send(process: subprocess.Popen[bytes], message: dict[str, Any]) -> None:
    assert process.stdin
    with suppress(OSError):  # the next read tells that it has gone
        process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        process.stdin.flush()


def _request(process: subprocess.Popen[bytes], method: str, params: dict[str, Any]) -> Any:
    assert process.stdout
    _send(process, {"id": method, "method": method, "params": params})
    for line in process.stdout:
        try:
            message = json.loads(line)
        except ValueError:
            raise Dead("it prints what is not MCP") from None
        if dig(message, "id") == method:
            if dig(message, "error"):
                raise Dead(f"it refuses {method}")
            return dig(message, "result")
    raise Dead(f"it does not answer {method}")


def _since(began: float) -> int:
    return round(1000 * (time.monotonic() - began))
