"""Other people's MCP servers as providers, and the recorded replies of z.ai's."""

import json
import ssl
import sys

import pytest
import trustme

from providers import replies
from providers.cases_mcp import PRIME_TOOLS
from providers.contract import URLS
from support.asking import ask
from support.fakes import Reply, searxng, unused_url
from support.mcp_wire import OverHttp
from support.recordings import recording, replays, reply_names
from support.servers import running
from support.tools import NODE_BIN, TOOLS, npm_bin, npm_package
from support.user import configure, statuses, urls

KEY = "made-up-key-0123456789"
VENDORS = {
    "brave": ("api.search.brave.com", "brave-search-mcp-server"),
    "tavily": ("api.tavily.com", "tavily-mcp"),
}


def mine(**table):
    configure(chain=["mine"], providers={"mine": {"type": "mcp", "timeout": 90, **table}})


def recorded(*patterns):
    names = reply_names(*patterns)
    return [name for name in names if not ("keyless" in name or "missing-key" in name)]  # these presets need a key


def load(name):
    record = recording("provider-replies", name)
    return record, {"rate_limit": "rate_limited"}.get(record["expect"], record["expect"])


@pytest.fixture
def vendor(fake, tmp_path, monkeypatch):
    """Runs a vendor's own server. Its API's address is fixed, so a proxy answers for it, under a CA of our own."""

    def start(name, reply):
        host, program = VENDORS[name]
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(host).configure_cert(tls)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")

        def proxy(handler):
            if handler.command != "CONNECT":
                return reply(handler)
            handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with tls.wrap_socket(handler.connection.dup(), server_side=True) as tunnel:
                type(handler)(tunnel, handler.client_address, handler.server)
            handler.close_connection = True
            return None

        server = fake(proxy)
        monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
        monkeypatch.setenv("PATH", f"{NODE_BIN}:{npm_bin(program, 'peers').parent}")
        network = {"proxy": server.url, "ca_file": str(tmp_path / "ca.pem")}
        configure(providers={f"{name}-mcp": {"timeout": 90}}, chain=[f"{name}-mcp"], **network)
        return server

    return start


def test_mcp_searxng_over_stdio(fake, monkeypatch):
    backend = fake(searxng(*URLS))
    monkeypatch.setenv("SEARXNG_URL", backend.url)
    mine(command=str(npm_bin("mcp-searxng", "peers")), pass_env=["SEARXNG_URL"])

    outcome = ask("--help 全 @notes.txt")
    assert [(each.url, each.title, each.snippet) for each in outcome.results] == [
        (url, f"Widget page {n}", "What the page says about widgets.") for n, url in enumerate(URLS, 1)
    ]
    assert backend.seen[-1].params["q"] == "--help 全 @notes.txt"

    backend.script = searxng()
    assert statuses(ask("no such thing")) == {"mine": "empty"}
    backend.script = Reply("", 429)
    assert statuses(ask("one too many")) == {"mine": "rate_limited"}


def test_mcp_searxng_over_http(fake, tmp_path):
    url = unused_url()
    env = {"SEARXNG_URL": fake(searxng(*URLS)).url, "MCP_HTTP_PORT": url.rpartition(":")[2]}
    with running([NODE_BIN / "node", npm_bin("mcp-searxng", "peers")], url, tmp_path, env):
        mine(url=f"{url}/mcp")
        assert urls(ask()) == list(URLS)


@pytest.mark.parametrize("name", ["ccs", "web-search-plus"])
def test_a_server_is_taken_from_an_agents_settings(name, fake, home):
    backend = fake(searxng(*URLS))
    ccs = npm_package("@kaitranntt/ccs") / "lib" / "mcp" / "ccs-websearch-server.cjs"
    ccs_env = {"CCS_PROFILE_TYPE": "settings", "CCS_WEBSEARCH_SEARXNG": "1", "CCS_WEBSEARCH_SEARXNG_URL": backend.url}
    servers = {
        "ccs": {"command": "node", "args": [str(ccs)], "env": ccs_env},
        "web-search-plus": {
            "command": str(TOOLS / "wsp" / "bin" / "web-search-plus-mcp"),
            "env": {"SEARXNG_INSTANCE_URL": backend.url, "SEARXNG_ALLOW_PRIVATE": "1"},
        },
    }
    (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    mine(server=f"~/.claude.json#{name}")
    outcome = ask()
    assert [(each.url, each.snippet) for each in outcome.results] == [
        (url, "What the page says about widgets.") for url in URLS
    ], outcome


SDK_SERVER = """
import sys
from mcp.server import MCPServer

server = MCPServer("sdk")

@server.tool()
def search(q: str, limit: int = 3) -> list[dict[str, str]]:
    return [{"url": f"https://one.example/{limit}", "title": q}]

server.run(sys.argv[1], **({"port": int(sys.argv[2])} if sys.argv[2:] else {}))
"""


@pytest.mark.parametrize(("transport", "path"), [("streamable-http", "/mcp"), ("sse", "/sse")])
def test_a_server_on_the_official_sdk(transport, path, tmp_path):
    url = unused_url()
    with running([sys.executable, "-c", SDK_SERVER, transport, url.rpartition(":")[2]], url, tmp_path, {}):
        mine(url=url + path)
        outcome = ask("widgets", count=5)
    assert [(each.url, each.title) for each in outcome.results] == [("https://one.example/5", "widgets")], outcome


def test_braves_server_gets_the_key_and_the_filters(vendor):
    api = vendor("brave", replies.as_reply(replies.brave(URLS)))
    outcome = ask("widgets", blocked=["bad.example"], since="week", count=3)
    assert urls(outcome) == list(URLS), outcome
    assert api.seen[-1].headers["x-subscription-token"] == KEY
    assert api.seen[-1].params.items() >= {"q": "widgets -site:bad.example", "freshness": "pw", "count": "6"}.items()


def test_tavilys_server_gets_the_key_and_the_filters(vendor):
    api = vendor("tavily", replies.as_reply(replies.tavily(URLS)))
    outcome = ask("widgets", blocked=["bad.example"], since="week", count=3)
    assert urls(outcome) == list(URLS), outcome
    assert api.seen[-1].headers["authorization"] == f"Bearer {KEY}"
    wanted = {"query": "widgets", "exclude_domains": ["bad.example"], "time_range": "week", "max_results": 6}
    assert api.seen[-1].json.items() >= wanted.items()


@pytest.mark.parametrize("name", VENDORS)
def test_a_vendors_server_finds_nothing(name, vendor):
    vendor(name, replies.as_reply(getattr(replies, name)(())))
    assert statuses(ask()) == {f"{name}-mcp": "empty"}


@replays
@pytest.mark.parametrize("name", recorded("brave-*", "tavily-*"))
def test_a_recorded_reply_through_its_vendors_server(name, vendor):
    record, status = load(name)
    vendor(kind := name.partition("-")[0], Reply(record["body"], record["status"], record["headers"]))
    outcome = ask("latest version", count=20, tokens=20_000)
    assert statuses(outcome) == {f"{kind}-mcp": status}
    if status == "ok":
        listed = record["body"].get("web", record["body"])["results"]
        assert len(outcome.results) == len({page["url"] for page in listed})


@replays
@pytest.mark.parametrize("name", recorded("zai-mcp-*", "exa-mcp-*", "parallel-mcp-*"))
def test_a_hosted_servers_recorded_reply(name, fake, monkeypatch):
    record, status = load(name)

    def replay(handler):
        body = record["body"]
        if isinstance(body, dict):
            body = body | {"id": handler.seen.json["id"]}
        Reply(body, record["status"], record["headers"])(handler)

    kind = "web-search-prime" if name.startswith("zai") else "mcp"
    monkeypatch.setenv("ZAI_API_KEY", KEY)
    configure(chain=[kind], providers={kind: {"url": fake(OverHttp(replay, tools=PRIME_TOOLS)).url}})
    outcome = ask("latest version", count=20, tokens=20_000)
    assert statuses(outcome) == {kind: status}, outcome
    assert all(result.title and result.snippet for result in outcome.results)
