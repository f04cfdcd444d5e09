"""Every recorded reply of a provider that we have is parsed or classified as its label says."""

import json
from urllib.parse import urlsplit

import pytest

from providers.cases_http import setup
from support.asking import ask, only
from support.fakes import Reply
from support.recordings import recording, replays, reply_names
from support.user import statuses
from webseek.providers import registry

pytestmark = replays

GATEWAY_REPLIES = {
    "grounded": ("ok", 3),
    "grounded-1.74.9": ("ok", 3),
    "ungrounded": ("no_search", 0),
    "rate-limited": ("rate_limited", 0),
}
# We have no provider for the first; the second is an MCP server, tested with those.
OTHERS = ("hackernews", "zai-mcp")


def replay(kind, record, body, fake, monkeypatch, keyless=False):
    server = fake(Reply(body, record["status"], record["headers"]))
    # A recorded redirect link then meets this fake, which refuses the tunnel.
    only(kind, setup(kind, server.url, keyless), monkeypatch, proxy=fake(Reply("", 403)).url)
    return ask("latest version", count=20, tokens=20_000)


@pytest.mark.parametrize("name", [name for name in reply_names("*") if not name.startswith(OTHERS)])
def test_recorded_reply(name, fake, monkeypatch):
    record, kind = recording("provider-replies", name), name.partition("-")[0]
    keyless = kind in registry.KEYLESS and ("-mcp-" in name or "-keyless-" in name)
    outcome = replay(kind, record, record["body"], fake, monkeypatch, keyless)

    assert statuses(outcome) == {kind: {"rate_limit": "rate_limited"}.get(record["expect"], record["expect"])}
    for result in outcome.results:
        assert result.title
        assert "<strong>" not in result.snippet and "searchmatch" not in result.snippet
        assert kind == "wikipedia" or urlsplit(result.url).hostname in json.dumps(record["body"]).lower()
    without_text = kind in ("gemini", "openai", "stackexchange") or name.endswith(("no-contents", "ok-native"))
    assert any(result.snippet for result in outcome.results) == (record["expect"] == "ok" and not without_text)


@pytest.mark.parametrize("name", GATEWAY_REPLIES)
def test_litellm_capture(name, fake, monkeypatch):
    record = recording("litellm", name)
    outcome = replay("litellm", record, record["reply"], fake, monkeypatch)
    assert (outcome.attempts[0].status, len(outcome.results)) == GATEWAY_REPLIES[name]
    if outcome.results:
        assert outcome.answer == (
            "Café 2.0 is out — with a new parser.[1] It needs Python 3.11.[2][3] Wheels cover Linux and macOS.[2]"
        )
