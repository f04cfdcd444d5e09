"""Real clients of SearXNG, Tavily and LiteLLM search through `/search`."""

import json
import subprocess

import pytest
from tavily import BadRequestError, InvalidAPIKeyError, TavilyClient

from support.asking import ask
from support.fakes import searxng
from support.serving import ANN, TOKENS, server_process
from support.tools import LITELLM, npm_bin
from support.user import configure

URLS = ["https://a.example/1", "https://b.example/2"]
TEXT = "The widget port is 7311."
LITELLM_SEARCHES = """
import json, sys, litellm
replies = {name: litellm.search("widget facts", name, api_base=sys.argv[1], api_key=sys.argv[2],
                                search_domain_filter=["b.example"], country="DE")
           for name in ("searxng", "tavily", "perplexity")}
print(json.dumps({name: [[each.url, each.snippet] for each in reply.results] for name, reply in replies.items()}))
"""


@pytest.fixture
def server(fake, tmp_path):
    """A server with API tokens, and with settings apart from its clients'."""
    settings = f'chain = ["a"]\n[providers.a]\ntype = "searxng"\nurl = "{fake(searxng(*URLS, content=TEXT)).url}"\n'
    (folder := tmp_path / "server").mkdir(mode=0o700)
    (folder / "config.toml").write_text(settings)
    with server_process(env={"WEBSEEK_TOKENS": TOKENS, "WEBSEEK_HOME": str(folder)}) as client:
        yield client
    assert ANN not in client.log


def test_tavily_python(server):
    with TavilyClient(ANN, api_base_url=server.url) as client:
        reply = client.search("widget facts", exclude_domains=["a.example"], country="germany", topic="general")
        assert [(each["url"], each["content"]) for each in reply["results"]] == [(URLS[1], TEXT)]
        with pytest.raises(BadRequestError, match="max_results"):
            client.search("widget facts", max_results=99)
    with TavilyClient("made-up", api_base_url=server.url) as client, pytest.raises(InvalidAPIKeyError, match="tokens"):
        client.search("widget facts")


def test_mcp_searxng_with_the_token_as_password(server, monkeypatch):
    monkeypatch.setenv("SEARXNG_URL", server.url.replace("://", f"://app:{ANN}@"))
    mine = {"type": "mcp", "timeout": 90, "command": str(npm_bin("mcp-searxng", "peers")), "pass_env": ["SEARXNG_URL"]}
    configure(chain=["mine"], providers={"mine": mine})
    assert [(each.url, each.snippet) for each in ask().results] == [(url, TEXT) for url in URLS]


def test_litellm_in_each_format(server, tmp_path):
    env = {"HOME": str(tmp_path), "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    command = [LITELLM.with_name("python"), "-c", LITELLM_SEARCHES, server.url, ANN]
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    both = [[url, TEXT] for url in URLS]  # LiteLLM sends SearXNG no domain filter
    assert json.loads(done.stdout.splitlines()[-1]) == {"searxng": both, "tavily": both[1:], "perplexity": both[1:]}
