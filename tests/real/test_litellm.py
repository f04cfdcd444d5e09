"""Grounded search through the real LiteLLM proxy, in front of a mock of Gemini."""

import json

import pytest

from providers.contract import KEY, Setup
from support.asking import ask, only
from support.fakes import unused_url
from support.model_mocks import SENTENCES, SOURCES, ModelMock, Script
from support.servers import running
from support.tools import LITELLM
from support.user import cli, statuses
from webseek.config.compat.agent_flow import PREFIX

MASTER_KEY = f"sk-{KEY}"
MODEL = "gemini-2.5-flash"
UPSTREAM_TOOL = {
    "googleSearch": "googleSearch",
    "googleSearchRetrieval": "googleSearchRetrieval",
    "web_search_options": "googleSearch",
}


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("litellm"), unused_url()
    with ModelMock() as gemini:
        route = {"model": f"gemini/{MODEL}", "api_key": "made-up", "api_base": f"{gemini.url}/v1beta"}
        settings = {
            "model_list": [{"model_name": MODEL, "litellm_params": route}],
            "router_settings": {"disable_cooldowns": True},
            "general_settings": {"master_key": MASTER_KEY},
        }
        (folder / "config.yaml").write_text(json.dumps(settings))
        command = [LITELLM, "--config", "config.yaml", "--host", "127.0.0.1", "--port", url.rpartition(":")[2]]
        with running(command, url, folder, {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}):
            yield url, gemini


@pytest.fixture
def gemini(started):
    started[1].script, started[1].requests = Script(), []
    return started[1]


@pytest.fixture
def use(started, gemini, monkeypatch):
    def configure(key=MASTER_KEY, **table):
        only("litellm", Setup({"url": started[0], "model": MODEL, **table}, {"LITELLM_API_KEY": key}), monkeypatch)

    return configure


@pytest.fixture
def variables(started):
    values = {"ENABLED": "true", "MODEL": MODEL, "BASE_URL": started[0], "API_KEY": MASTER_KEY}
    return {PREFIX + name: value for name, value in values.items()}


@pytest.mark.parametrize("shape", UPSTREAM_TOOL)
def test_the_chain_gets_every_source(shape, use, gemini):
    use(tool_shape=shape)
    outcome = ask()
    assert [{"title": each.title, "url": each.url} for each in outcome.results] == SOURCES
    assert outcome.answer == f"{SENTENCES[0]}[1] {SENTENCES[1]}[2]"
    assert gemini.requests[0]["body"]["tools"] == [{UPSTREAM_TOOL[shape]: {}}]


def test_an_answer_from_memory_fails(use, gemini):
    gemini.script.sources = []
    use()
    assert statuses(ask()) == {"litellm": "no_search"}


def test_a_rate_limit_is_not_retried_by_the_proxy(use, gemini):
    gemini.script.fail = 429
    use()
    assert (statuses(ask()), len(gemini.requests)) == ({"litellm": "rate_limited"}, 1)


@pytest.mark.parametrize(
    ("changes", "fix"),
    [({"key": "sk-wrong"}, "keys set LITELLM_API_KEY"), ({"key": ""}, "key"), ({"model": "other"}, "litellm.model")],
)
def test_the_proxys_refusals_name_the_fix(changes, fix, use):
    use(**changes)
    assert fix in ask().attempts[0].detail


@pytest.mark.parametrize("shape", UPSTREAM_TOOL)
def test_grounded(shape, variables, gemini):
    done = cli("grounded", "what is new?", env=variables | {f"{PREFIX}TOOL_SHAPE": shape})
    lines = "".join(f"- [{each['title']}]({each['url']})\n" for each in SOURCES)
    assert (done.returncode, done.stdout) == (0, f"{' '.join(SENTENCES)}\n\n## Sources\n{lines}"), done.stderr
    assert gemini.requests[0]["body"]["tools"] == [{UPSTREAM_TOOL[shape]: {}}]


def test_grounded_raw_and_refused(variables, gemini):
    assert json.loads(cli("grounded", "--mode=raw", "q", env=variables).stdout)["vertex_ai_grounding_metadata"]
    done = cli("grounded", "q", env=variables | {f"{PREFIX}API_KEY": "sk-wrong"})
    assert done.returncode == 4
    assert "its key was refused" in done.stderr
