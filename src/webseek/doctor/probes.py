"""Starting what an agent would start, with its command and its environment, and speaking to it as the agent does."""

import asyncio
import json
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from webseek.agents.base import Start
from webseek.core.data import dig
from webseek.core.version import __version__
from webseek.doctor.report import KNOWN_GOOD_QUERY
from webseek.system.child import Child, TooMuchOutput, running
from webseek.system.programs import CannotRun, find_program

_START_SECONDS = 30
_NOT_FOUND_BY_SHELL = 127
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
    dead: str | None = None  # why it does not start, or is not webseek


async def probe(start: Start, search: bool, deadline: float) -> Probe:
    """Without `search`, no query is sent anywhere."""
    try:
        return await _probe(start, search, deadline)
    except Dead as dead:
        return Probe(0, dead=str(dead))


async def _probe(start: Start, search: bool, deadline: float) -> Probe:
    name, *arguments = start.argv or [""]
    program = find_program(name, start.env.get("PATH"))
    if program is None:
        raise Dead(f"{name or 'its command'} is not there")
    if start.kind == "command":
        arguments += ["search", "--json", "--no-cache", KNOWN_GOOD_QUERY] if search else ["--version"]
    speak = {"MCP server": _mcp, "hook": _hook, "command": _command}[start.kind]
    seconds, began = _START_SECONDS + (deadline if search else 0), time.monotonic()
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as project:
            starting = running([program, *arguments], start.env, Path(project), stderr=False)
            async with asyncio.timeout(seconds), starting as child:
                return await speak(child, search, began)
    except CannotRun as error:
        raise Dead(f"{name} {error}") from None
    except TimeoutError:
        raise Dead(f"it does not answer within {seconds:g} s") from None
    except TooMuchOutput:
        raise Dead("it prints without end") from None


async def _mcp(child: Child, search: bool, began: float) -> Probe:
    lines = child.lines()
    await _request(child, lines, "initialize", _HELLO)
    _send(child, {"method": "notifications/initialized"})
    tools = dig(await _request(child, lines, "tools/list", {}), "tools")
    ms = _since(began)
    if not (tools and isinstance(tools, list)):
        raise Dead("it lists no tools")
    if not (search and any(dig(tool, "name") == "web_search" for tool in tools)):
        return Probe(ms)
    result = await _request(child, lines, "tools/call", {"name": "web_search", "arguments": _QUERY})
    return Probe(ms, True, str(dig(result, "content", 0, "text")) if dig(result, "isError") else None)


async def _hook(child: Child, search: bool, began: float) -> Probe:
    event = {"hook_event_name": "PreToolUse", "tool_name": "WebSearch" if search else "", "tool_input": _QUERY}
    said = await _output(child, json.dumps(event))
    if code := child.exit_code:
        raise Dead("its program is gone" if code == _NOT_FOUND_BY_SHELL else f"it exits with {code}")
    return Probe(_since(began), searched=bool(dig(said, "hookSpecificOutput")))


async def _command(child: Child, search: bool, began: float) -> Probe:
    said = await _output(child, "")
    if child.exit_code and not dig(said, "error"):
        raise Dead(f"it exits with {child.exit_code}")
    return Probe(_since(began), search, dig(said, "error"))


async def _output(child: Child, stdin: str) -> Any:
    child.write(stdin.encode(), last=True)
    try:
        return json.loads("\n".join([line async for _, line in child.lines()]))
    except ValueError:
        return None


def _send(child: Child, message: dict[str, Any]) -> None:
    child.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")


async def _request(child: Child, lines: AsyncIterator[tuple[int, str]], method: str, params: dict[str, Any]) -> Any:
    _send(child, {"id": method, "method": method, "params": params})
    async for _, line in lines:
        try:
            message = json.loads(line)
        except ValueError:
            raise Dead("it prints what is not MCP") from None
        if dig(message, "id") == method:
            if dig(message, "error"):
                raise Dead(f"it refuses {method}")
            return dig(message, "result")
    raise Dead(f"it ends without answering {method}")


def _since(began: float) -> int:
    return round(1000 * (time.monotonic() - began))
