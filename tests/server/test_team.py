"""A laptop that searches through its team's server."""

import pytest

from support.fakes import Reply, searxng
from support.serving import ANN
from support.user import chain, cli, cli_json, configure, search, statuses
from webseek.core.errors import ConfigError


@pytest.fixture
def laptop(team, tmp_path):
    """`laptop(*arguments)` searches from a home of its own, which has a provider from before it joined the team."""
    env = {"WEBSEEK_HOME": str(tmp_path), "WEBSEEK_TOKENS": "", "WEBSEEK_TOKEN": ANN}
    assert cli("setup", "--server", team.url, "--yes", env=env).returncode == 0
    return lambda *arguments, **more: cli_json("search", "widget port", *arguments, env=env | more)


def test_it_gets_the_servers_results_under_its_own_rules(laptop, team, provider):
    outcome = laptop("--block", "a.example", "--since", "week")
    assert [(each["url"], each["provider"]) for each in outcome["results"]] == [("https://b.example/2", "team")]
    assert "7311" in outcome["results"][0]["snippet"]
    assert provider.seen[0].params["time_range"] == "week"
    assert team.metrics(ANN)['user_calls_total{user="ann"}'] == 1


def test_its_flags_and_settings_reach_the_server_whose_notes_come_back(laptop, provider):
    chain(provider, docs=["/no/such/folder"])
    first, again, fresh = (laptop(*flags, WEBSEEK_LANGUAGE="pt-br") for flags in ((), (), ("--no-cache",)))
    assert [each["cached"] for each in (first, again, fresh)] == [False, True, False]
    assert [seen.params["language"].lower() for seen in provider.seen] == ["pt-br"] * 2
    assert "docs folder" in " ".join(first["notes"])


def test_the_servers_refusals_name_their_cause(laptop, provider):
    assert "keys set WEBSEEK_TOKEN" in laptop(WEBSEEK_TOKEN="not-a-token")["error"]
    assert "keys set WEBSEEK_TOKEN" in laptop(WEBSEEK_TOKEN="")["error"]
    chain(provider, enabled=False)
    assert "switched off on the server" in laptop()["error"]
    chain(provider)
    provider.script = Reply("down", 500)
    assert "none of the server's providers answered" in laptop()["error"]
    chain(provider, users={"ann": {"monthly_limit": 0}})
    assert "monthly limit is reached" in laptop()["error"]


def test_its_outage_sends_no_query_elsewhere(fake):
    elsewhere, down = fake(searxng("https://a.example/")), fake(Reply("Bad gateway", 502))
    tables = {"searxng": {"url": elsewhere.url}, "exa": {"url": elsewhere.url}}
    configure(providers={"team": {"type": "webseek", "url": down.url}, **tables})
    for _ in ("at first", "while it rests"):
        assert statuses(cli_json("search", "widget port")) == {"team": "unavailable"}
    assert not elsewhere.seen


def test_no_keyless_service_can_be_named_beside_it_unless_the_settings_allow_that(fake):
    exa = fake(Reply("down", 500))
    tables = {"team": {"type": "webseek", "url": fake(Reply("down", 502)).url}, "exa": {"url": exa.url}}
    configure(providers=tables)
    with pytest.raises(ConfigError, match="keyless services are switched off"):
        search(providers=("exa",))
    assert not exa.seen
    configure(providers=tables, keyless=True)
    assert statuses(search(providers=("exa",))) == {"exa": "unavailable"}


def test_a_server_that_is_its_own_provider_says_so(server):
    configure(providers={"team": {"type": "webseek", "url": server.url}})
    assert "it is this very server" in server.search().json()["error"]
