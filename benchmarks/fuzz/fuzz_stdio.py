"""What an agent hands us: lines for the MCP loop, and Claude Code's permission rules."""

import io
import json
import os

from fuzz_input import URL_PARTS

from webseek.claude.permissions import Permissions
from webseek.core import urls
from webseek.server.mcp.stdio import Session, Wire

_META = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}
MESSAGES = [
    {"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}}},
    {"id": "a", "method": "tools/list"},
    {"id": 2, "method": "server/discover", "params": {"_meta": _META}},
    {"id": 3, "method": "tools/call", "params": {"name": "no_tool", "arguments": {}, "_meta": {"progressToken": 1}}},
    {"method": "notifications/cancelled", "params": {"requestId": 3}},
    {"id": 4, "result": {}},
]
JSON = [*'{}[],:"\\\r\n\0\ufeff\u2028\ud800', "NaN", "1e999", "9", "null", '"id":', '{"a":', "\\ud800"]
RULES = [*URL_PARTS, "WebFetch", "WebSearch", "Web*", "(", ")", "(domain:", "[!", "[z-a]", "*a", " ", "\n", "\ud800"]


def mcp_loop(chance):
    """Every line out is a JSON-RPC message, and whatever came in, the next request is answered."""
    lines = []
    for message in chance.choices(MESSAGES, k=chance.randint(1, 5)):
        message = {"jsonrpc": "2.0", **message}
        line = json.dumps(chance.damaged(message, JSON) if chance.random() < 0.6 else message)
        lines.append(chance.spliced(line, JSON) if chance.random() < 0.3 else line)
    lines.append('{"jsonrpc": "2.0", "id": "last", "method": "ping"}')
    sent = io.BytesIO()
    Session(Wire(sent), False, "").serve(io.BytesIO("\n".join(lines).encode(errors="surrogatepass")))
    replies = [json.loads(line, parse_constant=_not_json) for line in sent.getvalue().splitlines()]
    assert all(
        each["jsonrpc"] == "2.0" and "id" in each and ("result" in each) != ("error" in each) for each in replies
    )
    assert {"jsonrpc": "2.0", "id": "last", "result": {}} in replies, "the loop stopped answering"


def _not_json(constant):
    raise AssertionError(f"a reply holds {constant}")


def permission_rules(chance):
    """A rule that denies a host binds, however it is typed and whatever stands beside it."""
    host = chance.choice(["a.example", "docs.B.example", "bücher.example", "127.0.0.1"])
    typed = chance.choice([host, host.upper(), f" {host}.", f"*.{host.partition('.')[2]}", "*"])
    odd = [chance.choice(["WebFetch(domain:", ""]) + chance.jumble(RULES, 5)[:4_000] + chance.choice([")", ""])]
    table = {"allow": ["WebFetch"], "deny": chance.damaged(odd, RULES), "ask": odd}
    if anywhere := urls.parse(chance.jumble(URL_PARTS, 6)[:2_000]):
        Permissions(os.environ["HOME"], chance.damaged(table, RULES)).policy.refusal(anywhere)
    table[chance.choice(["deny", "ask"])] = [*odd, f"WebFetch(domain:{typed})"]
    url = chance.choice(["https://{}", "HTTP://{}.:8080/a", " {}/a?b", "https://u@{}/", "{}/?to=https://b"]).format(
        host
    )
    rules = Permissions(os.environ["HOME"], table)
    address = urls.parse(url if url.lower().startswith("http") else f"https://{url.strip()}")
    assert address is None or rules.policy.refusal(address), "a denied host may be read"


TARGETS = {"mcp-loop": mcp_loop, "permission-rules": permission_rules}
