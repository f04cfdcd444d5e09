"""One connection to an MCP server, through the official SDK, which takes most of a second to import."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Any

import mcp_types as types
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError

from webseek.core.descriptions import SEARCH_DESCRIPTION
from webseek.core.errors import WebseekError
from webseek.core.version import __version__
from webseek.providers.base import Failure
from webseek.providers.mcp.replies import tool_failure
from webseek.providers.mcp.targets import Address, Command
from webseek.providers.mcp.transports import Check, Fault, SessionLost, over_http, over_stdio
from webseek.system import net
from webseek.system.programs import CannotRun

_NAME = "webseek"
_MAX_PAGES = 20
_NO_HANDSHAKE = (types.UNSUPPORTED_PROTOCOL_VERSION, types.METHOD_NOT_FOUND)

# Without a handler, the SDK would log a server's error text to stderr.
for _logger in ("client", "mcp.client", "mcp.shared"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class Connection:
    """An MCP client session. It runs in its own task, since the SDK's contexts must exit in the task that entered."""

    def __init__(self, target: Command | Address, network: net.Network, check: Check) -> None:
        self.used = False  # a call has been answered
        self.task = asyncio.create_task(self._run(target, network, check))
        self._ready = asyncio.Event()
        self._client: Client | None = None
        self._schemas: dict[str, Any] = {}
        self._fault: Exception | None = None

    @property
    def ended(self) -> bool:
        return self._fault is not None

    async def schemas(self) -> Mapping[str, Any]:
        """The tools' input schemas by name. Waits until the server is connected."""
        await self._ready.wait()
        if self._fault:
            raise self._fault
        return self._schemas

    async def call(self, tool: str, arguments: dict[str, Any], query: str) -> tuple[list[str], object, bool]:
        """A result's text blocks, its structured content, and whether it is an error."""
        assert self._client
        try:
            result = await self._client.call_tool(tool, arguments)
        except Exception as error:
            fault = self._fault or _translated(error, query)
            if isinstance(fault, SessionLost | net.NetworkError):
                self.close(fault)
            raise fault from None
        self.used = True
        if (result.meta or {}).get("ai.exa/rateLimited"):
            raise Failure("rate_limited")
        texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
        return texts, result.structured_content, result.is_error

    def close(self, fault: Exception | None = None) -> None:
        if not self.ended:
            self._fault = fault or SessionLost()
            self._ready.set()
            self.task.cancel()

    async def _run(self, target: Command | Address, network: net.Network, check: Check) -> None:
        # The handshake comes first: older servers crash on the newer protocol's probe, or leave it unanswered.
        for mode in ("legacy", "auto"):
            transport = (
                over_http(target, network, check) if isinstance(target, Address) else over_stdio(target, self.close)
            )
            identity = types.Implementation(name=_NAME, version=__version__)
            client = Client(transport, mode=mode, client_info=identity, cache=None, validate_tool_results=False)
            try:
                async with client:
                    self._client, self._schemas = client, await _schemas_of(client)
                    self._ready.set()
                    await asyncio.Event().wait()
            except Exception as error:
                cause = _first_cause(error)
                no_handshake = isinstance(cause, MCPError) and cause.code in _NO_HANDSHAKE and not self._client
                if self.ended or mode == "auto" or not no_handshake:
                    self._fault = self._fault or _translated(cause)
                    self._ready.set()
                    return


async def _schemas_of(client: Client) -> dict[str, Any]:
    if client.server_info and client.server_info.name == _NAME:
        raise Failure("bad_request", 'its server is webseek itself; for a team server, use type "webseek"', sent=False)
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    # A server that bundles others may offer our own tool back to us.
    return {
        tool.name: tool.input_schema
        for tool in tools
        if _NAME not in tool.name.lower() and SEARCH_DESCRIPTION not in (tool.description or "")
    }


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _translated(error: BaseException, query: str = "") -> Exception:
    """An SDK error as one that the engine handles. The SDK's messages quote the server, so they are dropped."""
    match error:
        case Fault():
            return error.error
        case ConnectionClosedError(__cause__=Fault() as fault):
            return fault.error
        case ConnectionClosedError():
            return SessionLost()
        case Failure() | WebseekError():
            return error
        case CannotRun():
            return Failure("unavailable", f"it {error}", sent=False)
        case MCPError(code=types.PARSE_ERROR):
            return Failure("bad_reply")
        case MCPError():
            return tool_failure(f"{error.code} {error.message}", query)
    return Failure("bad_reply")
