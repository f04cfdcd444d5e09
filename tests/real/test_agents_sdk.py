"""The official TypeScript MCP clients: 1 on the entry that setup writes for an editor, 2 in every protocol version."""

import json
import os
import subprocess

import pytest

from support.fakes import by_request, hang, searxng
from support.tools import TOOLS
from support.user import WEBSEEK, chain, cli
from webseek.server.mcp.stdio import HANDSHAKE_VERSIONS, STATELESS_VERSIONS

CLIENT = """
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport(JSON.parse(process.argv[1])));
const search = (given) => client.callTool({ name: "web_search", arguments: given });
const { tools } = await client.listTools();
const found = await search({ query: "widgets", blocked_domains: ["b.example"] });
const refused = await search({ query: "w" });
await client.close();
console.log(JSON.stringify({ tools, found, refused }));
"""


def test_the_typescript_client_lists_and_calls_the_tool(fake, home):
    chain(fake(searxng("https://a.example/", "https://b.example/")))
    assert cli("setup", "cursor", "--yes").returncode == 0
    entry = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["webseek"]
    argv = ["node", "--input-type=module", "-e", CLIENT, json.dumps(entry)]
    done = subprocess.run(argv, cwd=TOOLS / "peers", capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    tools, found, refused = json.loads(done.stdout).values()

    assert {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in tools} == {
        "web_search": True,
        "web_read": True,
    }
    [block] = found["content"]
    assert not found["isError"]
    assert "https://a.example/" in block["text"]
    assert "b.example" not in block["text"]
    assert refused["isError"]
    assert "too short" in refused["content"][0]["text"]


PINNED_CLIENT = """
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [server, options] = JSON.parse(process.argv[1]);
const client = new Client({ name: "test", version: "1" }, options);
client.onerror = console.error;
await client.connect(new StdioClientTransport(server));
const search = (query, more) => client.callTool({ name: "web_search", arguments: { query } }, more);
const names = (await client.listTools()).tools.map((tool) => tool.name);
const stop = new AbortController();
const slow = search("slow", { signal: stop.signal, onprogress: () => stop.abort("progressed") }).catch(String);
const found = (await search("quick")).content[0].text;
console.log(JSON.stringify({ version: client.getNegotiatedProtocolVersion(), names, found, slow: await slow }));
process.stdin.on("end", () => client.close()).resume();
"""


@pytest.mark.parametrize("version", HANDSHAKE_VERSIONS + STATELESS_VERSIONS)
def test_in_each_version_it_calls_follows_progress_and_cancels(version, fake):
    provider = fake(by_request(lambda seen: hang if seen.params["q"] == "slow" else searxng("https://a.example/")))
    chain(provider, extra={"a": {"timeout": 300}})
    server = {"command": WEBSEEK[0], "args": [*WEBSEEK[1:], "mcp"], "env": dict(os.environ)}
    options = {"supportedProtocolVersions": [version]}
    if version in STATELESS_VERSIONS:
        options = {"versionNegotiation": {"mode": {"pin": version}}}
    argv = ["node", "--input-type=module", "-e", PINNED_CLIENT, json.dumps([server, options])]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, cwd=TOOLS / "mcp-client", text=True, **pipes) as client:
        said = json.loads(client.stdout.readline() or pytest.fail(client.stderr.read()))
        assert provider.hung_up.wait(60), "the cancelled search goes on"
        assert client.communicate(timeout=60) == ("", "")
    assert (said["version"], said["names"]) == (version, ["web_search", "web_read"])
    assert "https://a.example/" in said["found"]
    assert "progressed" in said["slow"]
