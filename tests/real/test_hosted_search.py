"""Hosted search with its real clients, Codex and OpenAI's SDK, in front of an upstream that knows only functions."""

import json
import os
import subprocess

import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from support.fakes import Reply, searxng
from support.homes import put
from support.responses_upstream import Model, calls, offered, outputs, says
from support.serving import ANN, TOKENS, server_thread
from support.tools import npm_bin
from support.user import chain, cli

ANSWER = "It is 7311, says [the manual](https://a.example/1)."
CODEX_CONFIG = """
model = "local"
model_provider = "local"
[model_providers.local]
name = "local"
base_url = "{url}/v1"
env_http_headers = {{ X-Webseek-Token = "WEBSEEK_TOKEN" }}
[analytics]
enabled = false
[features]
plugins = false
"""


@pytest.fixture
def provider(fake):
    provider = fake(searxng("https://a.example/1", content="The widget port is 7311."))
    chain(provider)
    return provider


@pytest.fixture
def upstream(fake):
    return fake(Model([calls("web_search", {"query": "widget port"})], [says(ANSWER)]))


@pytest.fixture
def gateway(provider, upstream, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    with server_thread(upstream=upstream.url, hosted_search=True) as gateway:
        yield gateway


@pytest.fixture
def client(gateway):
    headers = {"X-Webseek-Token": ANN}
    with openai.OpenAI(base_url=f"{gateway.url}/v1", api_key="made-up", default_headers=headers, max_retries=0) as it:
        yield it


def test_codex_searches_and_still_has_the_result_on_its_next_turn(gateway, upstream, provider, home, tmp_path):
    def turn(*arguments):
        command = [npm_bin("codex"), "exec", "--json", "--skip-git-repo-check", *arguments, "-"]
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "WEBSEEK_TOKEN": ANN}
        done = subprocess.run(command, input="go", text=True, env=env, cwd=tmp_path, capture_output=True, timeout=240)
        assert done.returncode == 0, done.stdout + done.stderr
        events = map(json.loads, done.stdout.splitlines())
        return {event["item"]["type"]: event["item"] for event in events if event["type"] == "item.completed"}

    put(home / ".codex/config.toml", CODEX_CONFIG.format(url=gateway.url))
    assert cli("setup", "--yes", "codex").returncode == 0  # so that Codex has our tools from MCP too
    items = turn()
    assert (items["web_search"]["query"], items["agent_message"]["text"]) == ("widget port", ANSWER)
    names = offered(upstream.seen[0].json)
    assert [name for name in names if "web_" in name] == ["web_search", "web_read"]

    upstream.script = Model([calls("goals__get_goal", {})], [says("Still 7311.")])
    assert turn("resume", "--last")["agent_message"]["text"] == "Still 7311."
    found, goal = outputs(upstream.seen[-1].json)
    assert "The widget port is 7311." in found and len(provider.seen) == 1
    assert "goal" in json.loads(goal)  # Codex ran the tool in its namespace


def check(response):
    call, _ = response.output
    assert (call.type, call.action.sources[0].url) == ("web_search_call", "https://a.example/1")
    (citation,) = response.output[1].content[0].annotations
    assert response.output_text[citation.start_index : citation.end_index] == "[the manual](https://a.example/1)"
    assert (response.usage.output_tokens, response.tools[0].type) == (10, "web_search")


def test_the_sdk_parses_the_plain_reply(client):
    reply = client.responses.with_raw_response.create(model="local", input="Port?", tools=[{"type": "web_search"}])
    check(reply.parse())
    Response.model_validate_json(reply.text)


@pytest.mark.parametrize("indexes", [True, False])
def test_the_sdk_parses_the_streamed_reply(indexes, client, upstream):
    upstream.script.indexes = indexes
    with client.responses.stream(model="local", input="Port?", tools=[{"type": "web_search"}]) as stream:
        assert [event.snapshot for event in stream if event.type == "response.output_text.delta"][-1] == ANSWER
        check(stream.get_final_response())


def test_every_event_fits_the_sdks_types(client):
    events = client.responses.create(model="local", input="Port?", tools=[{"type": "web_search"}], stream=True)
    adapter = TypeAdapter(ResponseStreamEvent)
    kinds = {adapter.validate_python(event.to_dict()).type for event in events}
    assert {"response.web_search_call.searching", "response.output_text.annotation.added"} <= kinds


def test_the_sdk_raises_the_upstreams_error(client, upstream):
    upstream.script = Reply("Slow down", 429)
    with pytest.raises(openai.RateLimitError, match="Slow down"):
        client.responses.create(model="local", input="Port?", tools=[{"type": "web_search"}], stream=True)
