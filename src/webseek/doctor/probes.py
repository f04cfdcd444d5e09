"""Starts webseek with an agent's command and environment, and calls it as that agent would."""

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
from webseek.core.deadline import ms_since
from webseek.core.version import __version__
from webseek.doctor.report import KNOWN_GOOD_QUERY
from webseek.system.child import Child, TooMuchOutput, running
from webseek.system.programs import CannotRun, find_program

_START_SECONDS = 30
_NOT_FOUND_BY_SHELL = 127
_QUERY = {"query": KNOWN_GOOD_QUERY}
_CALL = {"hook_event_name": "PreToolUse", "tool_name": "WebSearch", "tool_input": _QUERY}
_DESCRIBE = _CALL | {"event": "describe"}  # answered only if a search would be, and sends no query
_STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
_INITIALIZE_PARAMS = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "webseek-doctor", "version": __version__},
}


class StartError(Exception):
    """The process does not start, or is not webseek. Setup can repair that."""


class Probe(Struct, frozen=True):
    """The result of starting one process."""

    ms: int  # time until it was ready
    searched: bool = False
    error: str | None = None  # the search's error
    start_error: str | None = None  # why it does not start, or is not webseek
    declined: bool = False  # the hook left the search to Claude Code


async def probe(start: Start, search: bool, deadline: float) -> Probe:
    """Start the process and check that it answers. No query is sent unless `search` is true."""
    try:
        return await _probe(start, search, deadline)
    except StartError as error:
        return Probe(0, start_error=str(error))


async def _probe(start: Start, search: bool, deadline: float) -> Probe:
    name, *arguments = start.argv or [""]
    program = find_program(name, start.env.get("PATH"))
    if program is None:
        raise StartError(f"{name or 'its command'} is not there")
    if start.kind == "command":
        arguments += ["search", "--json", "--no-cache", KNOWN_GOOD_QUERY] if search else ["--version"]
    exchange = {"MCP server": _mcp, "hook": _hook, "command": _command}[start.kind]
    seconds, began = _START_SECONDS + (deadline if search else 0), time.monotonic()
    try:
        # In the current folder, since a project's own rules apply to the agent's calls.
        starting = running([program, *arguments], start.env, places.working_folder(), stderr=False)
        async with asyncio.timeout(seconds), starting as child:
            return await exchange(start, child, search, began)
    except CannotRun as error:
        raise StartError(f"{name} {error}") from None
    except TimeoutError:
        raise StartError(f"it does not answer within {seconds:g} s") from None
    except TooMuchOutput:
        raise StartError("it prints too much output") from None


async def _mcp(start: Start, child: Child, search: bool, began: float) -> Probe:
    lines, meta = child.lines(), {} if start.handshake else {"_meta": _STATELESS}
    if start.handshake:
        await _request(child, lines, "initialize", _INITIALIZE_PARAMS)
        _send(child, {"method": "notifications/initialized"})
    tools = dig(await _request(child, lines, "tools/list", meta), "tools")
    ms = ms_since(began)
    if not (isinstance(tools, list) and any(dig(tool, "name") == start.tool for tool in tools)):
        raise StartError(f"it does not list {start.tool}")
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
    return Probe(ms, search, dig(verdict, "error"), declined=not verdict)


async def _hook(start: Start, child: Child, search: bool, began: float) -> Probe:
    output = await _output(child, json.dumps(_CALL if search else _DESCRIBE))
    if code := child.exit_code:
        raise StartError("its program is gone" if code == _NOT_FOUND_BY_SHELL else f"it exits with {code}")
    reason = dig(output, "hookSpecificOutput", "permissionDecisionReason")
    error = str(reason) if reason and not str(reason).startswith(NOT_A_FAULT) else None
    return Probe(ms_since(began), search, error, declined=not reason)


async def _command(start: Start, child: Child, search: bool, began: float) -> Probe:
    output = await _output(child, "")
    if child.exit_code and not dig(output, "error"):
        raise StartError(f"it exits with {child.exit_code}")
    return Probe(ms_since(began), search, dig(output, "error"))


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
            raise StartError("it prints output that is not MCP") from None
        if dig(message, "id") == method:
            if dig(message, "error"):
                raise StartError(f"it refuses {method}")
            return dig(message, "result")
    raise StartError(f"it ends without answering {method}")
