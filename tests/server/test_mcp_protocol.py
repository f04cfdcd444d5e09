"""The stdio server's JSON-RPC, judged by the official SDK's types and client."""

import asyncio
import io
import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import methods, version

from support.fakes import by_request, hang, searxng
from support.user import WEBSEEK, chain
from webseek.core.limits import MAX_REQUEST_BYTES
from webseek.server.mcp import stdio

PING = b'{"jsonrpc": "2.0", "id": "last", "method": "ping"}'


def replies(*messages):
    """What a session in this process answers. A message is a line, or a request's method and params."""
    lines = [
        each if isinstance(each, bytes) else json.dumps({"jsonrpc": "2.0", "id": at, **each}).encode()
        for at, each in enumerate(messages)
    ]
    written = io.BytesIO()
    stdio.Session(stdio.Wire(written), False, "").serve(io.BytesIO(b"\n".join(lines)))
    return [json.loads(line) for line in written.getvalue().splitlines()]


def envelope(revision):
    prefix = "io.modelcontextprotocol/"
    return {"_meta": {f"{prefix}protocolVersion": revision, f"{prefix}clientCapabilities": {}}}


def test_it_speaks_every_version_that_the_sdk_knows():
    assert stdio.HANDSHAKE_VERSIONS + stdio.STATELESS_VERSIONS == version.KNOWN_PROTOCOL_VERSIONS


@pytest.mark.parametrize("revision", version.KNOWN_PROTOCOL_VERSIONS)
def test_each_version_gets_results_of_its_own_shape(revision):
    stateless = revision in version.MODERN_PROTOCOL_VERSIONS
    params = envelope(revision) if stateless else {"protocolVersion": revision}
    names = ["server/discover" if stateless else "initialize", "tools/list"]
    results = [reply["result"] for reply in replies(*({"method": name, "params": params} for name in names))]
    assert results[0].get("supportedVersions", [results[0].get("protocolVersion")]) == [revision]
    for name, result in zip(names, results, strict=True):
        assert methods.serialize_server_result(name, revision, result) == result


def test_an_unknown_version_is_answered_with_those_that_we_speak():
    handshake, stateless = replies(
        {"method": "initialize", "params": {"protocolVersion": "2099-01-01"}},
        {"method": "server/discover", "params": envelope("2099-01-01")},
    )
    assert handshake["result"]["protocolVersion"] == "2025-11-25"
    assert stateless["error"]["code"] == -32022
    assert stateless["error"]["data"] == {"supported": ["2026-07-28"], "requested": "2099-01-01"}


BAD_MESSAGES = {
    "not JSON": (b"hello", None, -32700),
    "not UTF-8": (b'{"method": "caf\xe9"}', None, -32700),
    "too deep": (b"[" * 500_000, None, -32700),
    "too long": (PING.ljust(3 * MAX_REQUEST_BYTES), None, -32600),
    "a byte too long": (PING.ljust(MAX_REQUEST_BYTES + 1), None, -32600),
    "a batch": (b"[" + PING + b"]", None, -32600),
    "empty": (b"{}", None, -32600),
    "an odd id": ({"id": True, "method": "ping"}, None, -32600),
    "another version": ({"jsonrpc": "1.0", "method": "ping"}, 0, -32600),
    "no method": ({}, 0, -32600),
    "an unknown method": ({"method": "resources/list"}, 0, -32601),
    "params in a list": ({"method": "ping", "params": []}, 0, -32602),
    "no tool": ({"method": "tools/call"}, 0, -32602),
    "arguments as text": ({"method": "tools/call", "params": {"name": "web_search", "arguments": "x"}}, 0, -32602),
    "half an envelope": ({"method": "tools/list", "params": envelope(None)}, 0, -32602),
}


@pytest.mark.parametrize(("message", "id_", "code"), BAD_MESSAGES.values(), ids=BAD_MESSAGES)
def test_a_bad_message_gets_the_protocols_error_and_the_server_goes_on(message, id_, code):
    refused, answered = replies(message, PING)
    assert (refused["id"], refused["error"]["code"]) == (id_, code)
    assert answered == {"jsonrpc": "2.0", "id": "last", "result": {}}


def test_notifications_replies_and_blank_lines_get_no_answer():
    quiet = [
        b'{"jsonrpc": "2.0", "method": "notifications/unknown", "params": 7}',
        b'{"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": []}}',
        b'{"jsonrpc": "2.0", "id": 1, "result": {}}',
        b" \r",
    ]
    longest = b"\xef\xbb\xbf" + PING.ljust(MAX_REQUEST_BYTES - 3)
    assert [reply["id"] for reply in replies(*quiet, longest, PING + b"\r")] == ["last", "last"]


def test_the_handshake_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "webseek", "mcp"]
    done = subprocess.run(command, input=PING, capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert json.loads(done.stdout)["id"] == "last"
    assert "json" in imported
    assert not imported & {"mcp", "pydantic", "asyncio", "msgspec", "httpx2"}


@pytest.mark.parametrize(("mode", "revision"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client_calls_follows_progress_and_cancels(mode, revision, fake):
    provider = fake(by_request(lambda seen: hang if seen.params["q"] == "slow" else searxng("https://a.example/")))
    chain(provider, extra={"a": {"timeout": 120}})

    async def use():
        server = StdioServerParameters(command=WEBSEEK[0], args=[*WEBSEEK[1:], "mcp"], env=dict(os.environ))
        async with Client(server, mode=mode) as client:
            assert client.protocol_version == revision
            assert [tool.name for tool in (await client.list_tools()).tools] == ["web_search", "web_read"]
            reported = asyncio.Event()

            async def on_progress(*_):
                reported.set()

            slow = asyncio.create_task(client.call_tool("web_search", {"query": "slow"}, progress_callback=on_progress))
            assert "https://a.example/" in (await client.call_tool("web_search", {"query": "quick"})).content[0].text
            assert (await client.call_tool("web_search", {"query": "x"})).is_error
            await asyncio.wait_for(reported.wait(), 60)
            slow.cancel()
            assert await asyncio.to_thread(provider.hung_up.wait, 60)

    asyncio.run(use())
