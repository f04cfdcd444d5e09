"""CCS's and babysitter's settings, used as they are."""

import json
import subprocess
import sys
from importlib import import_module

import pytest

from providers import cli_events, replies
from providers.cases_mcp import PRIME_TOOLS, prime_pages
from providers.contract import KEY, URLS
from support.asking import ask
from support.fake_programs import fake_cli
from support.fakes import Reply, searxng
from support.mcp_client import McpSession
from support.mcp_wire import OverHttp
from support.user import cli, configure, statuses, urls
from webseek import ConfigError
from webseek.config.load import Config
from webseek.core.model import Query
from webseek.engine.search.chain import Chain
from webseek.engine.search.plan import make_plan

KEYLESS = ["parallel", "exa", "tavily", "firecrawl"]
OLDER = """\
websearch:
  enabled: true    # a comment
  provider: auto
  fallback: true
  webSearchPrimeUrl: "{url}"

  gemini:
    enabled: true
    timeout: {timeout}
"""
TODAYS = f"""\
version: 13
profiles:
  glm:
    tags:
      - work
websearch:
  enabled: true
  providers:
    gemini:
      enabled: true
      model: gemini-2.5-flash
      timeout: 70
    searxng:
      enabled: true
      url: http://localhost:8888/search
    duckduckgo:
      enabled: false
    brave:
      enabled: true
      max_results: 25
    tavily:
      enabled: false
    exa:
      enabled: true
    grok:
      enabled: true
    opencode:
      enabled: false
global_env:
  enabled: true
  env:
    BRAVE_API_KEY: {KEY}
    CCS_WEBSEARCH_EXA_API_KEY: "exa-{KEY}"
"""


@pytest.fixture
def ccs(home, monkeypatch):
    def write(text, **variables):
        (home / ".ccs").mkdir(exist_ok=True)
        (home / ".ccs" / "config.yaml").write_text(text, encoding="utf-8", newline="")
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return write


def chain():
    return Chain(Config()).names


@pytest.mark.parametrize("answering", ["web-search-prime", "brave", "tavily"])
@pytest.mark.parametrize(("gemini", "status"), [("missing", "skipped"), ("logged out", "auth"), ("hanging", "timeout")])
def test_the_search_falls_through_in_order(gemini, status, answering, ccs, fake, tmp_path, monkeypatch):
    import_module("webseek.providers.mcp.connection")  # on a busy machine, loading the SDK would start a hedge
    plan = {"logged out": {"exit": 41}, "hanging": {"exit": None}}.get(gemini, {})
    fake_cli(tmp_path, "other" if gemini == "missing" else "gemini", **plan).on_path(monkeypatch)
    good = {
        "web-search-prime": OverHttp(tools=PRIME_TOOLS, reply=prime_pages(*URLS)),
        "brave": replies.as_reply(replies.brave(URLS)),
        "tavily": replies.as_reply(replies.tavily(URLS)),
    }
    failing = list(good)[: list(good).index(answering)]
    servers = {name: fake(Reply("", 503) if name in failing else script) for name, script in good.items()}
    file = OLDER.format(url=servers["web-search-prime"].url, timeout=0.2 if gemini == "hanging" else 55)
    ccs(file, ZAI_API_KEY=KEY, BRAVE_API_KEY=KEY, TAVILY_API_KEY=KEY)
    configure(providers={name: {"url": servers[name].url} for name in ("brave", "tavily")})

    outcome = ask()

    expected = [("gemini-cli", status), *((name, "unavailable") for name in failing), (answering, "ok")]
    assert list(statuses(outcome).items()) == expected
    assert urls(outcome) == list(URLS)


def test_gemini_cli_comes_first(ccs, tmp_path, monkeypatch):
    fake_cli(tmp_path, "gemini", cli_events.gemini(URLS)).on_path(monkeypatch)
    ccs("websearch:\n  provider: brave\n", BRAVE_API_KEY=KEY)
    assert statuses(ask()) == {"gemini-cli": "ok"}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("{provider: auto}", ["gemini-cli", "brave", "tavily", "parallel", "exa", "firecrawl"]),
        ("{provider: Tavily, gemini: {enabled: no}}", ["tavily", "brave", "parallel", "exa", "firecrawl"]),
        ("{provider: tavily, fallback: false}", ["gemini-cli", "tavily"]),
        ("{provider: web-search-prime, fallback: false, gemini: {enabled: false}}", ["web-search-prime"]),
        ("{enabled: false}", ["brave", "tavily", "parallel", "exa", "firecrawl"]),
        ("", ["brave", "tavily", "parallel", "exa", "firecrawl"]),
    ],
)
def test_the_layout_with_one_provider(settings, expected, ccs):
    ccs(f"websearch: {settings}\n", BRAVE_API_KEY=KEY, TAVILY_API_KEY=KEY)
    assert chain() == expected


@pytest.mark.parametrize(
    "saved",
    [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: "---\n" + text.replace("true", "True")],
    ids=["plain", "windows", "document"],
)
def test_the_layout_with_providers(saved, ccs):
    ccs(saved(TODAYS))
    config = Config()
    roster = Chain(config)
    assert roster.names == ["exa", "brave", "searxng", "gemini-cli", "parallel", "tavily", "firecrawl"]
    assert (roster.get("exa").key, roster.get("brave").key) == (f"exa-{KEY}", KEY)
    assert roster.get("brave").settings.max_results == 10
    assert roster.get("searxng").url == "http://localhost:8888"
    assert (roster.get("gemini-cli").model, roster.get("gemini-cli").time_limit) == ("gemini-2.5-flash", 70)
    assert config.notes == ['CCS\'s "grok" is left out: webseek has no such provider.']


def test_its_keys_are_shown_nowhere_and_count_only_while_enabled(ccs):
    ccs(TODAYS)
    for command in (["config", "get"], ["providers", "--json"], ["keys"]):
        done = cli(*command)
        assert done.returncode == 0, done.stderr
        assert KEY not in done.stdout + done.stderr
    ccs(TODAYS.replace("global_env:\n  enabled: true", "global_env:\n  enabled: false"))
    assert Config().keys.get("BRAVE_API_KEY", "EXA_API_KEY") is None


def test_yamls_rarer_line_breaks_are_read_as_yaml_does(ccs):
    ccs('global_env:\n  env:\n    NOTE: "one\x85      two"\n')
    assert Config().keys.get("NOTE") == "one two"


def test_our_own_settings_win(ccs, monkeypatch):
    ccs(TODAYS, BRAVE_API_KEY="from-the-environment")
    configure(chain=["brave"], providers={"brave": {"max_results": 3}})
    roster = Chain(Config())
    assert roster.names == ["brave"]
    assert (roster.get("brave").settings.max_results, roster.get("brave").key) == (3, "from-the-environment")


def test_a_timeout_of_90_s_lengthens_the_whole_search(ccs, tmp_path, monkeypatch):
    fake_cli(tmp_path, "gemini").on_path(monkeypatch)
    ccs("websearch:\n  gemini:\n    timeout: 55\n", CCS_GEMINI_TIMEOUT="90")
    config = Config()
    plan = make_plan(Query("widgets"), config, Chain(config))
    assert (plan.providers[0].name, plan.providers[0].time_limit) == ("gemini-cli", 90)
    assert plan.timeout > 90


def test_its_variables(ccs, tmp_path, monkeypatch):
    ccs("websearch:\n  gemini:\n    enabled: true\n", CCS_GEMINI_SKIP="1", CCS_DEBUG="1")
    assert (chain(), Config().settings.debug) == (KEYLESS, True)

    monkeypatch.setenv("CCS_GEMINI_TIMEOUT", "soon")
    with pytest.raises(ConfigError, match="CCS_GEMINI_TIMEOUT must be a number"):
        Config()


@pytest.mark.parametrize(("variable", "inside"), [("CCS_DIR", "."), ("CCS_HOME", ".ccs")])
def test_its_folder_may_be_elsewhere(variable, inside, tmp_path, monkeypatch):
    (tmp_path / inside).mkdir(exist_ok=True)
    (tmp_path / inside / "config.yaml").write_text("websearch:\n  enabled: true\n")
    monkeypatch.setenv(variable, str(tmp_path))
    assert chain() == ["gemini-cli", *KEYLESS]


def test_switching_its_search_off_silences_the_hook_alone(ccs, fake, monkeypatch):
    ccs("websearch:\n  enabled: false\n", SEARXNG_URL=fake(searxng(*URLS)).url, CCS_PROFILE_TYPE="settings")
    event = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "WebSearch", "tool_input": {"query": "widgets"}})
    assert cli("hook", stdin=event).stdout == ""
    assert URLS[0] in cli("search", "widgets").stdout
    with McpSession() as session:
        assert URLS[0] in session.call("web_search", query="widgets")[0]
    ccs("websearch:\n  enabled: true\n  providers:\n    duckduckgo:\n      enabled: false\n")
    assert URLS[0] in cli("hook", stdin=event).stdout


def test_a_file_as_ccs_writes_it_costs_no_heavy_import(ccs):
    ccs(TODAYS)
    script = "import sys; from webseek.config.load import Config; Config(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mcp", "webseek.providers.agent_clis.gemini_cli"} & set(loaded)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"websearch:\n\tenabled: {KEY}\n", "line 2: this is not valid YAML"),
        (f"websearch:\n  provider: brave\n  provider: {KEY}\n", "give each name once"),
        (f"websearch:\n  provider: {KEY}\n", "websearch.provider must be one of auto,"),
        (f"websearch:\n  fallback: {KEY}\n", "websearch.fallback must be true or false"),
        ("websearch:\n  gemini:\n    timeout: -5\n", "websearch.gemini.timeout must be a number"),
        ("websearch: true\n", "websearch must be a section"),
        (f"- {KEY}\n", "does not hold"),
    ],
)
def test_a_wrong_file_names_the_place_and_quotes_nothing(text, message, ccs):
    ccs(text)
    with pytest.raises(ConfigError) as error:
        Config()
    assert "config.yaml" in str(error.value)
    assert message in str(error.value)
    assert KEY not in str(error.value)


@pytest.fixture
def vendors(fake, monkeypatch):
    """A fake for each vendor that babysitter's key may belong to, each with a key of its own. All refuse."""
    servers = {name: fake(Reply("", 401)) for name in ("serpapi", "brave", "tavily")}
    configure(keyless=False, providers={name: {"url": server.url} for name, server in servers.items()})
    monkeypatch.setenv("BABYSITTER_SEARCH_API_KEY", KEY)
    for name in ("SERPAPI_KEY", "BRAVE_API_KEY", "TAVILY_API_KEY"):
        monkeypatch.setenv(name, "its-own-key")
    return lambda: [name for name, server in servers.items() if KEY in repr(server.seen)]


@pytest.mark.parametrize(("typed", "name"), [("SerpAPI", "serpapi"), (" brave-search", "brave"), ("tavily", "tavily")])
def test_babysitters_key_goes_to_the_named_vendor_alone(typed, name, vendors, monkeypatch):
    monkeypatch.setenv("BABYSITTER_SEARCH_PROVIDER", typed)
    outcome = ask()
    assert (outcome.attempts[0].provider, len(outcome.attempts)) == (name, 3)
    assert vendors() == [name]


@pytest.mark.parametrize("typed", ["", "google"])
def test_babysitters_key_is_not_tried_on_a_guess(typed, vendors, monkeypatch):
    monkeypatch.setenv("BABYSITTER_SEARCH_PROVIDER", typed)
    assert len(ask().attempts) == 3
    assert vendors() == []
    assert "Set BABYSITTER_SEARCH_PROVIDER to its vendor: serpapi, brave or tavily" in Config().notes[0]
