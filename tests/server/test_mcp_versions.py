"""Where the versions of MCP differ, both transports behave as the agreed one says."""

import json
import subprocess
from contextlib import contextmanager
from importlib.metadata import version

import pytest
import tomlkit
from packaging.requirements import Requirement
from packaging.version import Version

from support.fakes import hang
from support.user import ROOT, WEBSEEK
from webseek.server.mcp.stdio import HANDSHAKE_VERSIONS, STATELESS_VERSIONS

VERSIONS = HANDSHAKE_VERSIONS + STATELESS_VERSIONS
NOTICE = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def request(id_, method, revision="", **params):
    if revision in STATELESS_VERSIONS:
        prefix = "io.modelcontextprotocol/"
        params["_meta"] = {f"{prefix}protocolVersion": revision, f"{prefix}clientCapabilities": {}}
    return {"jsonrpc": "2.0", "id": id_, "method": method, "params": params}


def search(id_):
    return request(id_, "tools/call", name="web_search", arguments={"query": "widget facts"})


def encoded(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


@contextmanager
def over_stdio(revision):
    """A function that sends messages, and returns the next reply."""
    with subprocess.Popen([*WEBSEEK, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(*messages):
            process.stdin.write(b"".join(encoded(each) + b"\n" for each in messages))
            process.stdin.flush()
            return json.loads(process.stdout.readline())

        opening = "server/discover" if revision in STATELESS_VERSIONS else "initialize"
        assert "result" in ask(request(0, opening, revision, protocolVersion=revision))
        yield ask


def post(server, revision, message):
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    if revision >= "2025-06-18":  # earlier versions have no such header
        headers["MCP-Protocol-Version"] = revision
    if revision in STATELESS_VERSIONS and isinstance(message, dict):
        headers |= {"Mcp-Method": message["method"], "Mcp-Name": message["params"]["name"]}
    return server.post("/mcp", content=encoded(message), headers=headers)


@pytest.fixture(params=["stdio", "http"])
def connect(request, start):
    @contextmanager
    def over_http(revision):
        server = start()
        yield lambda message: json.loads(post(server, revision, message).text.rpartition("data: ")[2])

    return over_stdio if request.param == "stdio" else over_http


@pytest.mark.parametrize("revision", VERSIONS)
def test_errors_have_the_agreed_versions_form(connect, revision):
    with connect(revision) as ask:
        unknown = ask(request(1, "tools/call", revision, name="web_fetch"))
        unreadable = ask(b"hello")
    assert (unknown["id"], unknown["error"]["code"]) == (1, -32602)
    assert "web_read" in unknown["error"]["message"]
    assert unreadable["error"]["code"] == -32700
    assert unreadable.get("id", "omitted") == ("omitted" if revision >= "2025-11-25" else None)


def test_a_batch_gets_one_reply_for_each_request(connect):
    with connect("2025-03-26") as ask:
        batch = [search(1), NOTICE, request(2, "ping"), 7, request(3, "initialize", protocolVersion="2025-03-26")]
        replies = {each["id"]: each for each in ask(batch)}
        refused = [ask(each)["error"]["code"] for each in ([], [request(4, "ping")] * 101)]
    assert replies.keys() == {1, 2, 3, None}
    assert "7311" in replies[1]["result"]["content"][0]["text"]
    assert replies[2]["result"] == {}
    assert [replies[3]["error"]["code"], replies[None]["error"]["code"], *refused] == [-32600] * 4


def test_later_versions_take_no_batch(connect):
    with connect("2025-06-18") as ask:
        assert ask([request(1, "ping")])["error"]["code"] == -32600


def test_a_batch_of_notifications_gets_no_reply(server):
    reply = post(server, "2025-03-26", [NOTICE, NOTICE])
    assert (reply.status_code, reply.content) == (202, b"")
    with over_stdio("2025-03-26") as ask:
        assert ask([NOTICE, NOTICE], request(1, "ping"))["id"] == 1


def test_a_cancelled_call_does_not_hold_back_its_batch(provider):
    provider.script = hang
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    with over_stdio("2025-03-26") as ask:
        assert [each["id"] for each in ask([search(1), request(2, "ping")], cancel)] == [2]


def test_no_untested_uvicorn_is_installed_since_we_subclass_its_protocol():
    requirements = map(Requirement, tomlkit.parse((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    (uvicorn,) = (each for each in requirements if each.name == "uvicorn")
    assert Version(version("uvicorn")) in uvicorn.specifier
    assert Version("0.999") not in uvicorn.specifier
