"""The official TypeScript MCP client, on the entry that setup writes for an editor."""

import json
import subprocess

from support.fakes import searxng
from support.tools import TOOLS
from support.user import chain, cli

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
