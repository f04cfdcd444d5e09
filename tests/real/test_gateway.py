"""The gateway with its real clients, Claude Code and Anthropic's SDK, and with the real LiteLLM behind it."""

import os
import subprocess
import threading
from http.server import ThreadingHTTPServer
from types import SimpleNamespace

import anthropic
import pytest

from support import claude_code_rig as rig
from support.fakes import Reply, searxng, unused_url
from support.serving import ANN, LITELLM_KEY, TOKENS, litellm, search_subrequest, server_thread
from support.tools import npm_bin
from support.user import chain

URLS = ["https://a.example/1", "https://b.example/2"]


@pytest.fixture(autouse=True)
def provider(fake):
    provider = fake(searxng(*URLS, content="The widget port is 7311."))
    chain(provider)
    return provider


@pytest.fixture
def backend():
    """A scripted model that calls WebSearch, behind an API that refuses Anthropic's search tool."""
    with ThreadingHTTPServer(("127.0.0.1", 0), rig.Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        call = {"query": "widget port", "blocked_domains": ["b.example"]}
        server.model = rig.Model(SimpleNamespace(tool="WebSearch", input=call, backend="reject", think=0))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def claude(backend, tmp_path_factory):
    """Runs Claude Code in an empty home, and gives the tool result that reached the model."""

    def run(base_url, group="agents", **variables):
        home = tmp_path_factory.mktemp("claude")
        env = {"HOME": str(home), "PATH": os.environ["PATH"], "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        env |= {"HTTPS_PROXY": backend.url, "NO_PROXY": "127.0.0.1", "AWS_EC2_METADATA_DISABLED": "true"}
        env |= {"ANTHROPIC_BASE_URL": base_url, "ANTHROPIC_API_KEY": LITELLM_KEY, **variables}
        command = [npm_bin("claude", group), "-p", rig.PROMPT, "--allowedTools", "WebSearch"]
        done = subprocess.run(command, env=env, cwd=home, input="", capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stdout.strip()) == (0, "done"), done.stderr
        return backend.model.result

    return run


def assert_found(result, backend):
    assert not result["is_error"]
    assert f'Links: [{{"title":"Widget page 1","url":"{URLS[0]}"}}]' in result["text"]
    assert "7311" in result["text"]
    assert "search" not in [request["kind"] for request in backend.model.requests]


def test_without_the_gateway_the_search_fails(claude, backend):
    assert claude(backend.url)["is_error"]


@pytest.mark.parametrize("group", ["agents", "old-agents"])
def test_claude_code_needs_only_the_base_url(group, claude, backend):
    with server_thread(upstream=backend.url) as gateway:
        assert_found(claude(gateway.url, group), backend)


def test_claude_code_on_litellm_through_a_teams_gateway(claude, backend, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", TOKENS)
    url = unused_url()
    with litellm(url, tmp_path, backend.url), server_thread(upstream=url) as gateway:
        assert_found(claude(gateway.url, ANTHROPIC_CUSTOM_HEADERS=f"X-Webseek-Token: {ANN}"), backend)
        assert gateway.metrics(ANN)['user_calls_total{user="ann"}'] == 1
    assert LITELLM_KEY not in str([request["headers"] for request in backend.model.requests])  # LiteLLM put its own


def test_claude_code_tells_its_model_of_a_failed_search_and_does_not_retry(claude, backend, provider):
    provider.script = Reply("down", 500)
    with server_thread(upstream=backend.url) as gateway:
        text = claude(gateway.url)["text"]
    assert "Web search error: unavailable" in text
    assert "Search failed" in text
    assert len(provider.seen) == 1


@pytest.fixture(params=["plain", "streamed"])
def send(request, backend):
    """Sends a request with the official SDK, which checks every field of the reply."""

    def send(stream=None, **body):
        if request.param == "plain":
            return client.messages.create(**body)
        with client.messages.stream(**body) as events:
            return events.get_final_message()

    with server_thread(upstream=backend.url) as gateway:
        client = anthropic.Anthropic(base_url=gateway.url, api_key="made-up", _strict_response_validation=True)
        with client:
            yield send


def test_the_sdk_parses_results(send):
    call, result, text = send(**search_subrequest("widget port")).content
    assert (call.input, result.tool_use_id) == ({"query": "widget port"}, call.id)
    assert [each.url for each in result.content] == URLS
    assert "7311" in text.text


def test_the_sdk_parses_an_error_block(send):
    assert send(**search_subrequest("x")).content[1].content.error_code == "invalid_tool_input"


def test_the_sdk_gets_the_upstreams_own_replies_and_errors(send):
    chat = {"model": "some-model", "max_tokens": 10, "messages": [{"role": "user", "content": "Hello"}]}
    assert send(**chat).content[0].text == "Mock side answer."
    with pytest.raises(anthropic.BadRequestError, match="not supported by this backend"):
        send(**chat, tools=search_subrequest()["tools"])
