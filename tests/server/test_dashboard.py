"""The calls behind the dashboard. `tests/real/test_dashboard.py` drives the page itself."""

import os
import re

from support.fakes import Reply
from support.serving import ANN
from support.user import chain, cli, configure, statuses, webseek_home
from webseek.config import edit
from webseek.config.settings import ProviderSettings, Settings


def config_text():
    return (webseek_home() / "config.toml").read_bytes().decode()


def save(server, values, **more):
    return server.admin("PATCH", "settings", {"values": values, **more})


def test_saving_keeps_comments_and_the_next_search_obeys(server):
    before = f"# Mine\ntimeout = 20  # patient\n{config_text()}".replace("\n", "\r\n")
    (webseek_home() / "config.toml").write_bytes(before.encode())
    save(server, {"timeout": "30"})
    assert config_text() == before.replace("20  #", "30  #")
    server.admin("POST", "list", {"key": "blocked_domains", "action": "add", "item": "a.example"})
    assert [each["url"] for each in server.search().json()["results"]] == ["https://b.example/2"]


def test_no_setting_that_runs_a_command_opens_a_file_or_moves_a_key_can_be_changed(server):
    offered = set(server.admin("GET", "state").json()["settings"])
    assert offered == {
        *("enabled", "chain", "prefer", "fallback", "keyless", "history", "timeout", "tokens", "max_tokens"),
        *("cache_ttl", "allowed_domains", "blocked_domains", "country", "language", "claude_hook"),
        *("providers.a.timeout", "providers.a.rate", "providers.a.monthly_limit"),
    }
    known = {*Settings.__struct_fields__, *(f"providers.a.{key}" for key in ProviderSettings.__struct_fields__)}
    others = {"read.allow_hosts", "providers.a", "providers.codex.timeout", "PROXY", " proxy", "providers.a.rate.url"}
    before = config_text()
    for key in (known | others) - offered:
        assert save(server, {"timeout": 5, key: "x"}).status_code == 403, key
    for value in (["a", "codex"], "codex", "a,codex", [["codex"]], {"codex": 1}):
        for key in ("chain", "prefer"):
            assert save(server, {key: value}).status_code == 403
    for action in ("add", "prefer"):
        assert server.admin("POST", "list", {"key": "chain", "action": action, "item": "codex"}).status_code == 403
    assert server.admin("POST", "list", {"key": "docs", "action": "add", "item": "."}).status_code == 400
    assert server.admin("POST", "search", {"query": "widgets", "provider": "codex"}).status_code == 403
    assert server.admin("POST", "test", {"provider": "codex"}).status_code == 403
    assert config_text() == before


def test_a_bad_value_saves_nothing(server):
    before = config_text()
    for key, value in [("timeout", -1), ("tokens", "many"), ("enabled", []), ("providers.a.rate", {"url": "x"})]:
        reply = save(server, {"fallback": False, key: value})
        assert reply.status_code == 400
        assert reply.json()["error"]["message"].startswith("Not saved: it must be")
    assert config_text() == before


def test_a_setting_that_a_variable_decides_is_locked(start, monkeypatch):
    monkeypatch.setenv("WEBSEEK_TIMEOUT", "9")
    server = start()
    assert server.admin("GET", "state").json()["sources"]["timeout"]["name"] == "WEBSEEK_TIMEOUT"
    assert save(server, {"timeout": 5}).status_code == 409


def test_a_yes_covers_only_the_question_that_was_asked(server):
    before = config_text()
    questions = save(server, {"chain": ["a", "exa"]}).json()["result"]["questions"]
    assert "Tavily" in save(server, {"chain": None}, agreed=questions).json()["result"]["questions"][0]
    assert config_text() == before
    assert save(server, {"chain": ["a", "exa"]}, agreed=questions).json()["state"]["chain"] == ["a", "exa"]


def test_the_last_provider_is_not_removed_since_that_would_mean_the_automatic_chain(server):
    before = config_text()
    assert server.admin("POST", "list", {"key": "chain", "action": "remove", "item": "a"}).status_code == 400
    assert config_text() == before


def test_a_provider_with_no_key_is_not_preferred(start, provider):
    configure(chain=["a"], providers={"a": {"type": "searxng", "url": provider.url}, "brave": {"rate": 1}})
    reply = start().admin("POST", "list", {"key": "chain", "action": "prefer", "item": "brave"})
    assert "Not saved: brave has no key; run `webseek keys set BRAVE_API_KEY`" in reply.text


def test_broken_settings_are_shown_and_not_saved_over(server):
    server.search()
    (webseek_home() / "config.toml").write_text("chain = [")
    assert "The last good settings are still in use" in server.admin("GET", "state").json()["warnings"][0]
    assert "not valid TOML" in save(server, {"timeout": 5}).text
    assert config_text() == "chain = ["


def test_a_save_does_not_replace_a_missing_file_with_the_public_defaults(server):
    server.search()
    (webseek_home() / "config.toml").unlink()
    assert "config.toml is gone" in save(server, {"timeout": 5}).text
    assert server.admin("GET", "state").json()["chain"] == ["a"]


def test_a_tokens_limit_can_be_set(team):
    save(team, {"users.ann.monthly_limit": 0})
    assert team.search(token=ANN).status_code == 429


def test_it_says_that_a_key_is_set_and_never_shows_one(start, provider, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "k-CANARY-0123456789")
    provider.script = Reply({"error": "k-CANARY-0123456789 p-CANARY"}, 401)
    with_login = provider.url.replace("//", "//me:p-CANARY@")
    configure(keyless=False, providers={"brave": {"url": with_login}})
    server = start()
    replies = [server.admin("POST", "search", {"query": "widgets k-CANARY-0123456789"})]
    replies += [server.admin("POST", "test", {"provider": "brave"})]
    replies += [server.admin("GET", "history"), server.get("/metrics"), server.admin("GET", "state")]
    assert not [reply.url for reply in replies if "CANARY" in reply.text]
    (brave,) = replies[-1].json()["providers"]
    assert (brave["key_env"], brave["key_set"]) == ("BRAVE_API_KEY", True)
    assert "its key was refused" in brave["rest_cause"]


def test_try_it_shows_what_the_model_gets_and_goes_past_the_cache(server, provider, fake):
    chain(provider, fake(provider.script))
    printed = cli("search", "widget port").stdout
    tried = server.admin("POST", "search", {"query": "widget port", "provider": "", "since": ""}).json()
    assert (tried["text"], statuses(tried["outcome"])) == (printed.removesuffix("\n"), {"a": "ok"})
    only = server.admin("POST", "search", {"query": "widget port", "provider": "b"}).json()
    assert statuses(only["outcome"]) == {"b": "ok"}


def test_clearing_forgets_history_and_cache(server):
    server.search()
    assert server.admin("POST", "clear").json() == {"cleared": 1}
    assert server.admin("GET", "history").json() == []
    assert server.search().json()["cached"] is False


def test_the_page_is_whole_and_needs_no_other_host(server):
    page = server.get("/")
    assert page.headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    needed = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    for path in needed:
        text = server.get(path).raise_for_status().text
        needed += {f"dashboard/{name}" for name in re.findall(r'from "\./(.+)"', text)} - set(needed)
    assert "dashboard/charts.js" in needed
    assert server.get("/dashboard/..%2Ftokens.py").status_code == 404


def test_undo_restores_comments_beside_a_later_change(server):
    before = f"timeout = 20  # patient\n\ntokens = 300\n{config_text()}"
    (webseek_home() / "config.toml").write_bytes(before.encode())
    undo = save(server, {"timeout": None}).json()["result"]["undo"]
    if os.name == "posix":  # the copy may hold a proxy's login
        assert (webseek_home() / "config.undo").stat().st_mode & 0o777 == 0o600
    edit.save({"providers.a.rate": 2})
    server.admin("PATCH", "settings", undo)
    assert config_text() == f"{before}rate = 2\n"


def test_a_mistake_elsewhere_in_the_file_is_not_blamed_on_what_was_typed(server):
    server.search()
    (webseek_home() / "config.toml").write_text(f"timeout = 9999\ntokens = 3\n{config_text()}")
    assert "config.toml: timeout must be" in save(server, {"country": "de"}).json()["error"]["message"]
    assert "tokens must be" in save(server, {"timeout": "30"}).json()["result"]["warnings"][0]
    assert save(server, {"tokens": "300"}).json()["state"]["settings"]["timeout"] == 30
