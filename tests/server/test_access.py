"""Who may search, who may change settings, and what a web page can do."""

import os
import ssl

import pytest
import trustme

from support.fakes import Reply, searxng
from support.serving import ANN, BOB, bearer, server_process
from support.user import chain, cli, webseek_home
from webseek.core.errors import WebseekError
from webseek.server.listener import Listener
from webseek.server.options import Options
from webseek.server.users import admin_token, admin_token_file

ADMIN_ROUTES = [
    *(("GET", f"/dashboard/api/{name}") for name in ("state", "agents", "history")),
    *(("POST", f"/dashboard/api/{name}") for name in ("clear", "search", "read", "test", "list")),
    ("PATCH", "/dashboard/api/settings"),
]
CLIENT_ROUTES = [*(("POST", path) for path in ("/v1/search", "/v1/read", "/mcp", "/v1/messages")), ("GET", "/metrics")]
BODY = {"query": "widget facts"}


def test_every_client_route_needs_a_token(team, provider):
    for method, path in CLIENT_ROUTES:
        for token in (None, ANN[:-1], "ann", admin_token()):
            expected = 200 if (path, token) == ("/metrics", admin_token()) else 401
            assert team.request(method, path, json=BODY, headers=bearer(token)).status_code == expected, path
    assert not provider.seen
    assert [team.get(path).status_code for path in ("/healthz", "/openapi.json", "/")] == [200] * 3


@pytest.mark.parametrize("kind", ["server", "team"])
def test_every_admin_route_needs_the_admin_token(kind, request):
    server = request.getfixturevalue(kind)
    for method, path in ADMIN_ROUTES:
        for token in (None, ANN, admin_token()[:-1]):
            assert server.request(method, path, json={"enabled": False}, headers=bearer(token)).status_code == 401
    assert server.admin("GET", "state").json()["settings"]["enabled"] is True


def test_a_web_page_cannot_drive_the_server(server, provider):
    from_pages = [
        {"Host": "rebound.example"},
        {"Host": "localhost.rebound.example"},
        {"Origin": "https://page.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
    ]
    for method, path in CLIENT_ROUTES + ADMIN_ROUTES:
        for headers in from_pages:
            reply = server.request(method, path, json=BODY, headers=headers | bearer(admin_token()))
            assert reply.status_code == 403, (path, headers)
    assert not provider.seen
    for headers in ({"Origin": server.url}, {"Host": "LOCALHOST:80"}, {"Host": "[::1]:7335"}):
        assert server.post("/v1/search", json=BODY, headers=headers).status_code == 200


def test_a_team_server_answers_under_any_name(team):
    headers = {"Host": "search.example", **bearer(ANN)}
    assert team.post("/v1/search", json=BODY, headers=headers).status_code == 200
    assert team.post("/v1/search", json=BODY, headers=headers | {"Origin": "https://page.example"}).status_code == 403


def test_each_token_has_its_own_limit_and_a_bad_call_is_free(team, provider):
    chain(provider, users={"ann": {"monthly_limit": 2}})
    assert team.search("x", ANN).status_code == 400
    assert [team.search(f"widget {n}", ANN).status_code for n in range(3)] == [200, 200, 429]
    assert team.search(token=BOB).status_code == 200
    users = team.admin("GET", "state").json()["users"]
    assert ({name: each["used"] for name, each in users.items()}, len(provider.seen)) == ({"ann": 2, "bob": 1}, 3)


def test_the_cache_tells_nobody_what_another_has_searched_for(team):
    assert [team.search(token=token).json()["cached"] for token in (ANN, BOB, ANN)] == [False, False, True]


def test_a_teams_searches_are_recorded_only_on_request(team, provider):
    team.search("first query", ANN)
    assert team.admin("GET", "history").json() == []
    chain(provider, history=True)
    team.search("second query", BOB)
    assert [(each["query"], each["user"]) for each in team.admin("GET", "history").json()] == [("second query", "bob")]


def test_a_client_learns_nothing_of_the_servers_files(team, caplog):
    (webseek_home() / "config.toml").write_text("enabled = yes")
    for reply in (team.search(token=ANN), team.get("/metrics", headers=bearer(ANN))):
        assert reply.status_code == 503
        assert "config.toml" not in reply.text
    assert "config.toml is not valid TOML" in caplog.text


def test_the_tokens_file_is_followed_and_never_opens_the_server(start, provider, caplog):
    chain(provider, tokens_file="tokens")
    file = webseek_home() / "tokens"
    file.write_bytes(f'\ufeff# The team\r\n\r\n Ann : "{ANN}"  # laptop\r\n'.encode())
    server = start()

    def admitted():
        return [token for token in (ANN, BOB, None) if server.search(token=token).status_code == 200]

    assert admitted() == [ANN]
    file.write_text(f"ann {ANN}\nbob:{BOB}\n")
    assert admitted() == [BOB]
    assert "line 1 is not NAME:TOKEN" in caplog.text
    assert ANN not in caplog.text
    file.unlink()
    assert admitted() == []
    chain(provider)
    assert admitted() == []


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
def test_an_admin_token_that_others_could_read_is_replaced(server):
    exposed = admin_token()
    admin_token_file().chmod(0o644)
    assert server.get("/dashboard/api/state", headers=bearer(exposed)).status_code == 401
    assert admin_token_file().stat().st_mode & 0o777 == 0o600
    assert server.admin("GET", "state").status_code == 200


def test_https(start, tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    authority.configure_trust(trust)
    reply = start(tls_cert=str(tmp_path / "both.pem"), verify=trust).search()
    assert (reply.url.scheme, reply.status_code) == ("https", 200)


@pytest.mark.parametrize(
    ("options", "tokens", "message"),
    [
        ({"host": "0.0.0.0"}, "", "needs tokens"),
        ({"host": ""}, "", "needs tokens"),
        ({}, f"ann:{ANN},bob:{ANN}", "no token of its own"),
        ({"tls_cert": "missing.pem"}, "", "PEM certificate"),
        ({"upstream": "localhost:4000"}, "", "must be an address"),
        ({"upstream": "http://localhost:7335"}, "", "own address"),
    ],
)
def test_a_server_that_cannot_start_says_why(options, tokens, message, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TOKENS", tokens)
    with pytest.raises(WebseekError, match=message):
        Listener(Options(**options))


def test_the_command_serves_on_loopback_logs_no_query_and_is_found_again(provider):
    with server_process() as server:
        assert server.url.startswith("http://127.0.0.1:")
        assert server.search("a private matter").status_code == 200
        with pytest.raises(WebseekError, match="is in use"):
            Listener(Options(port=server.base_url.port))
        opened = cli("config")
    assert (opened.returncode, opened.stdout) == (0, f"{server.url}/\n")
    assert f"{server.url}/#token={admin_token()}" in (webseek_home() / "dashboard.html").read_text()
    assert "private" not in server.log
    assert admin_token() not in server.log + opened.stderr
    assert "Traceback" not in server.log


def test_a_failing_provider_is_logged_once_and_without_the_query(fake):
    chain(fake(Reply("a private matter", 400)), fake(searxng("https://tea.example/")))
    with server_process() as server:
        assert [server.search(f"a private matter {n}").status_code for n in range(2)] == [200, 200]
    assert (server.log.count("webseek: a failed: HTTP 400.\n"), "private" in server.log) == (1, False)
