"""What each kind of caller may reach, and what it may learn of the others."""

import subprocess

import pytest

from support.fakes import Reply
from support.serving import ANN, BOB, TOKENS, Client, bearer, search_subrequest
from support.user import WEBSEEK, chain, webseek_home
from webseek.server.users import admin_token

MCP_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
SECRET = "The widget password is tangerine."


def over_mcp(server, token, method, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return server.post("/mcp", json=message, headers=MCP_HEADERS | bearer(token))


def every_route(server, token, *places):
    """The replies to a search and to a read of each place, by every route that there is."""
    calls = [("search", {"query": "widget password"}), *(("read", {"url": place}) for place in places)]
    for name, arguments in calls:
        yield server.post(f"/v1/{name}", json=arguments, headers=bearer(token))
        yield over_mcp(server, token, "tools/call", name=f"web_{name}", arguments=arguments)
    yield server.post("/v1/messages", json=search_subrequest("widget password"), headers={"X-Webseek-Token": token})


def test_without_a_token_a_caller_gets_the_public_web_alone(server, provider, fake, tmp_path):
    (tmp_path / "private.md").write_text(f"# Widget password\n\n{SECRET}")
    intranet = fake(Reply(SECRET, headers={"Content-Type": "text/plain"}))
    chain(provider, docs=[str(tmp_path)], read={"allow_hosts": ["127.0.0.1"]})
    places = (str(tmp_path / "private.md"), intranet.url)
    assert all("tangerine" in reply.text for reply in every_route(server, admin_token(), *places))
    for token in ("", "a-guess"):
        replies = list(every_route(server, token, *places))
        assert not [reply.url for reply in replies if "tangerine" in reply.text]
        assert all("https://a.example/1" in replies[at].text for at in (0, 1, -1))


def test_without_a_token_a_caller_learns_neither_the_owners_queries_nor_files(start, provider):
    server = start()
    assert [server.search(token=token).json()["cached"] for token in (admin_token(), None)] == [False, False]
    (webseek_home() / "config.toml").write_text("enabled = yes")
    assert "config.toml" not in server.search().text


@pytest.mark.parametrize("tokens", ["", TOKENS])
def test_the_dashboards_own_server_answers_the_admin_alone(tokens, start, provider, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", tokens)
    server = start(admin_only=True)
    for token in ("", ANN):
        replies = [*every_route(server, token, "https://a.example/"), server.get("/metrics", headers=bearer(token))]
        assert {reply.status_code for reply in replies} == {401}
    assert not provider.seen
    assert server.search(token=admin_token()).status_code == 200


def test_the_server_that_webseek_config_starts_answers_the_admin_alone(provider):
    with subprocess.Popen([*WEBSEEK, "config"], stdout=subprocess.PIPE, text=True) as process:
        try:
            with Client(process.stdout.readline().strip()) as server:
                assert [server.search(token=token).status_code for token in (None, admin_token())] == [401, 200]
        finally:
            process.terminate()


def test_a_clients_metrics_do_not_move_with_anothers_calls(start, provider, monkeypatch):
    monitor = "monitor-0123456789abcdef"
    monkeypatch.setenv("WEBSEEK_TOKENS", f"{TOKENS},metrics:{monitor}")
    server = start()

    def seen_by_ann():
        return {name: value for name, value in server.metrics(ANN).items() if "latency" not in name}

    server.search(token=ANN)
    before = seen_by_ann()
    server.search(token=BOB)
    server.search(token="a-guess")
    assert seen_by_ann() == before
    assert [name for name in before if "user=" in name] == ['user_calls_total{user="ann"}']
    everything = server.metrics(monitor)
    assert (everything['user_calls_total{user="bob"}'], everything['provider_requests_total{provider="a"}']) == (1, 2)


def test_a_server_looks_at_no_package(team, provider):
    arguments = {"query": "timeouts", "package": "pytest"}
    assert team.search(token=ANN, **arguments).status_code == 400
    assert "Leave out `package`" in over_mcp(team, ANN, "tools/call", name="web_search", arguments=arguments).text
    assert '"package"' not in over_mcp(team, ANN, "tools/list").text + team.get("/openapi.json").text
    team.search("package:pytest fixtures", ANN)
    assert [seen.params["q"] for seen in provider.seen] == ["package:pytest fixtures"]
    for url in "pkg:pytest#fixture", "pkg:pytest/__init__.py":
        assert "never over HTTP" in over_mcp(team, ANN, "tools/call", name="web_read", arguments={"url": url}).text


def test_a_failed_read_names_its_kind(server):
    assert server.post("/v1/read", json={"url": server.url}).json()["pages"][0]["kind"] == "refused"


def test_a_caller_can_pass_on_its_language_and_go_past_the_cache(team, provider):
    for _ in range(2):
        assert team.search(token=ANN, cache=False, country="BR", language="pt_BR").json()["cached"] is False
    assert [seen.params["language"].lower() for seen in provider.seen] == ["pt-br"] * 2
    for wrong in ({"country": "Brazil"}, {"language": "pt\nX: y"}, {"language": ["pt"]}, {"cache": "perhaps"}):
        assert team.search(token=ANN, **wrong).status_code == 400
