"""Setup and doctor for Codex on a model server of the user's choice."""

import json
import tomllib

import pytest

from support.fakes import Reply, searxng, unused_url
from support.homes import command, put, setup, snapshot
from support.serving import server_thread
from support.user import chain
from webseek.agents import catalog

LLAMA = "http://127.0.0.1:8080/v1"
GATEWAY = "http://127.0.0.1:7335/v1"


def custom(url=LLAMA, top="", more=""):
    table = f'[model_providers.mine]\nname = "Mine"\nbase_url = "{url}"  # my server\n{more}'
    return put(".codex/config.toml", f'model = "small"\nmodel_provider = "mine"\n{top}\n{table}')


def model_server(known, refuses=False):
    """A Responses API that puts the `known` types of tool in its prompt, and skips or refuses the others."""

    def script(handler):
        tools = handler.seen.json.get("tools", [])
        kept = [tool for tool in tools if tool["type"] in known]
        if refuses and kept != tools:
            return Reply({"error": {"message": "Unknown tool type."}}, 400)(handler)
        usage = {"input_tokens": 9 + len(json.dumps(kept).split()), "output_tokens": 1}
        response = {"id": "resp_1", "object": "response", "status": "completed", "output": [], "usage": usage}
        if not handler.seen.json.get("stream"):
            return Reply(response)(handler)
        event = json.dumps({"type": "response.completed", "response": response})
        return Reply(f"data: {event}\n\n", headers={"content-type": "text/event-stream"})(handler)

    return script


@pytest.fixture
def doctor(fake):
    """Sets Codex up, and gives the verdict and message of doctor's check of its model server."""
    chain(fake(searxng("https://a.example/")))

    def run(*arguments):
        setup("codex")
        checks = json.loads(command("doctor", "--json", *arguments).out)["checks"]
        [check] = [each for each in checks if "`codex`" in each["message"]]
        return check["verdict"], check["message"]

    return run


def routes():
    return {route.session: route for route in catalog.named("codex").model_routes()}


@pytest.mark.parametrize(("refuses", "words"), [(False, "drops the tools"), (True, "refuses a request with the tools")])
def test_doctor_fails_a_server_without_namespaces_and_gives_the_lines(refuses, words, doctor, fake):
    url = f"{fake(model_server({'function'}, refuses)).url}/v1"
    custom(url)
    verdict, message = doctor()
    assert verdict == "fail"
    assert words in message
    assert f"`webseek serve --upstream {url} --hosted-search`" in message
    assert f'`base_url = "{GATEWAY}"` under `[model_providers.mine]`' in message


def test_doctor_passes_the_same_server_behind_the_gateway(doctor, fake):
    with server_thread(upstream=fake(model_server({"function"}, refuses=True)).url, hosted_search=True) as gateway:
        custom(f"{gateway.url}/v1")
        assert doctor() == ("ok", "With `codex`, tools reach small through mine.")


def test_what_was_not_exercised_is_never_ok(doctor, fake):
    server = fake(model_server({"namespace"}))
    for url, more, reason in (
        (server.url, 'env_key = "MY_KEY"', "does not spend"),
        (unused_url(), "", "not tested"),
        (fake(Reply({})).url, "", "no token counts"),
    ):
        custom(url, more=more)
        verdict, message = doctor()
        assert (verdict, reason in message) == ("warn", True), message
    assert not server.seen


def test_yes_and_the_default_answer_leave_the_provider():
    file = custom()
    assert "webseek doctor" in setup("codex")
    assert "Change these settings now?" in str(command("setup", "codex", typing="\n" * 9))
    assert tomllib.loads(file.read_text())["model_providers"]["mine"]["base_url"] == LLAMA


def test_an_accepted_change_lasts_until_remove():
    file = custom(top='web_search = "disabled"')
    profile = put(".codex/local.config.toml", 'model_provider = "ollama"\r\n')
    before = snapshot(file.parent)
    assert command("setup", "codex", typing="y\n" * 3).code == 0
    setup("codex")
    settings = tomllib.loads(file.read_text())
    assert (settings["model_providers"]["mine"]["base_url"], settings["web_search"]) == (GATEWAY, "cached")
    assert tomllib.loads(profile.read_text()) == {
        "model_provider": "webseek-ollama",
        "model_providers": {"webseek-ollama": {"name": "webseek-ollama", "base_url": "http://127.0.0.1:7336/v1"}},
    }
    assert not catalog.named("codex").offers()
    setup("--remove")
    assert snapshot(file.parent) == before


def test_profiles_and_local_providers(monkeypatch):
    put(
        ".codex/config.toml", 'oss_provider = "lmstudio"\n[model_providers.z]\nbase_url = "https://z.example/api/v4/"\n'
    )
    put(".codex/far.config.toml", 'model_provider = "z"\n')
    put(".codex/plain.config.toml", 'model = "other"\n')
    put(".codex/broken.config.toml", "[")
    found = routes()
    assert list(found) == ["codex --oss", "codex -p far"]
    assert "--upstream http://localhost:1234/v1 " in found["codex --oss"].fix
    assert f"`CODEX_OSS_BASE_URL={GATEWAY}`" in found["codex --oss"].fix
    assert "--upstream https://z.example/api/v4 --hosted-search --port 7336" in found["codex -p far"].fix
    assert [(edit.path.name, edit.value) for edit in found["codex -p far"].edits] == [
        ("config.toml", "http://127.0.0.1:7336")
    ]
    monkeypatch.setenv("CODEX_OSS_BASE_URL", GATEWAY)
    assert routes()["codex --oss"].via_gateway


def test_a_name_with_a_dot_is_quoted():
    put(".codex/config.toml", f'model_provider = "llama.cpp"\n[model_providers."llama.cpp"]\nbase_url = "{LLAMA}"\n')
    assert '`[model_providers."llama.cpp"]`' in routes()["codex"].fix


def test_openai_itself_needs_no_gateway_and_an_old_profile_is_named():
    put(
        ".codex/config.toml", 'openai_base_url = "https://api.openai.com/v1"\n[profiles.a]\nmodel_provider = "ollama"\n'
    )
    assert not routes()
    assert "a.config.toml" in setup("codex")
