"""Starting what an agent would start, with its command and its environment, and speaking to it as the agent does."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any

from msgspec import Struct

from webseek.agents import places
from webseek.agents.base import Start
from webseek.claude.hook import NOT_A_FAULT
from webseek.core.data import dig
from webseek.core.version import __version__
from webseek.doctor.report import KNOWN_GOOD_QUERY
from webseek.system.child import Child, TooMuchOutput, running
from webseek.system.programs import CannotRun, find_program

_START_SECONDS = 30
_NOT_FOUND_BY_SHELL = 127
_QUERY = {"query": KNOWN_GOOD_QUERY}
_CALL = {"hook_event_name": "PreToolUse", "tool_name": "WebSearch", "tool_input": _QUERY}
_DESCRIBE = _CALL | {"event": "describe"}  # answered only where a search would be, and sends no query
_STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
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
    stands_aside: bool = False  # a hook that leaves the search to Claude Code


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
        # In the current folder, since a project's own rules apply to the agent's calls.
        starting = running([program, *arguments], start.env, places.working_folder(), stderr=False)
        async with asyncio.timeout(seconds), starting as child:
            return await speak(start, child, search, began)
    except CannotRun as error:
        raise Dead(f"{name} {error}") from None
    except TimeoutError:
        raise Dead(f"it does not answer within {seconds:g} s") from None
    except TooMuchOutput:
        raise Dead("it prints without end") from None


async def _mcp(start: Start, child: Child, search: bool, began: float) -> Probe:
    lines, meta = child.lines(), {} if start.handshake else {"_meta": _STATELESS}
    if start.handshake:
        await _request(child, lines, "initialize", _HELLO)
        _send(child, {"method": "notifications/initialized"})
    tools = dig(await _request(child, lines, "tools/list", meta), "tools")
    ms = _since(began)
    if not (isinstance(tools, list) and any(dig(tool, "name") == start.tool for tool in tools)):
        raise Dead(f"it does not list {start.tool}")
    for_hook = start.tool == "claude_hook"
    if not (search or for_hook):
        return Probe(ms)
    arguments = (_CALL if search else _DESCRIBE) if for_hook else _QUERY
    result = await _request(child, lines, "tools/call", {"name": start.tool, "arguments": arguments, **meta})
    text = str(dig(result, "content", 0, "text"))
    if dig(result, "isError"):
        return Probe(ms, search, text)
    if not for_hook:
        return Probe(ms, search)
    verdict = _parsed(text)
    return Probe(ms, search, dig(verdict, "error"), stands_aside=not verdict)


async def _hook(start: Start, child: Child, search: bool, began: float) -> Probe:
    said = await _output(child, json.dumps(_CALL if search else _DESCRIBE))
    if code := child.exit_code:
        raise Dead("its program is gone" if code == _NOT_FOUND_BY_SHELL else f"it exits with {code}")
    reason = dig(said, "hookSpecificOutput", "permissionDecisionReason")
    error = str(reason) if reason and not str(reason).startswith(NOT_A_FAULT) else None
    return Probe(_since(began), search, error, stands_aside=not reason)


async def _command(start: Start, child: Child, search: bool, began: float) -> Probe:
    said = await _output(child, "")
    if child.exit_code and not dig(said, "error"):
        raise Dead(f"it exits with {child.exit_code}")
    return Probe(_since(began), search, dig(said, "error"))


async def _output(child: Child, stdin: str) -> Any:
    child.write(stdin.encode(), last=True)
    return _parsed("\n".join([line async for _, line in child.lines()]))


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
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
