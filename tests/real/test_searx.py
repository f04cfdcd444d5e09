"""Debian's searx, whose one engine is a fake."""

import json
from pathlib import Path

import pytest
import yaml

from support.asking import ask
from support.fakes import Fake, Reply, unused_url
from support.servers import running
from support.user import configure, statuses

STOCK_SETTINGS = Path("/usr/share/doc/searx/examples/settings.yml")
PAGES = [
    {"url": "https://one.example/a", "title": "Gadgets & widgets", "text": "A widget holds 1 < 2 gadgets in 全角."},
    {"url": "https://two.example/b", "title": "Widgets", "text": "More about widgets."},
]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    folder, url = tmp_path_factory.mktemp("searx"), unused_url()
    with Fake(None) as engine:
        settings = yaml.safe_load(STOCK_SETTINGS.read_text())
        settings["server"] |= {"port": int(url.rpartition(":")[2]), "secret_key": "made-up"}
        settings["search"] |= {"ban_time_on_fail": 0, "max_ban_time_on_fail": 0}
        settings["outgoing"] |= {"request_timeout": 8}
        fields = {"url_query": "url", "title_query": "title", "content_query": "text", "enable_http": True}
        place = {"search_url": f"{engine.url}/?q={{query}}", "categories": "general", "shortcut": "fk"}
        settings["engines"] = [{"name": "fake", "engine": "json_engine", **place, **fields}]
        (folder / "settings.yml").write_text(json.dumps(settings))
        with running(["/usr/bin/searx-run"], url, folder, {"SEARX_SETTINGS_PATH": str(folder / "settings.yml")}):
            yield url, engine


@pytest.fixture
def engine(started, monkeypatch):
    url, engine = started
    engine.script, engine.seen = Reply(PAGES), []
    monkeypatch.setenv("SEARXNG_URL", f"{url}/search")
    configure(keyless=False)
    return engine


def test_results(engine):
    found = [{"url": each.url, "title": each.title, "text": each.snippet} for each in ask("widget").results]
    assert found == PAGES


def test_domain_rules_hold_though_the_engine_ignores_them(engine):
    assert [each.url for each in ask("widget", allowed=["two.example"]).results] == [PAGES[1]["url"]]
    assert engine.seen[0].params["q"] == "widget site:two.example"


@pytest.mark.parametrize("word", ["!!g", "!fk", ":fr", "<3", "?fk"])
def test_a_word_that_is_a_command_stays_a_word(word, engine):
    assert ask(f"{word} widget").results
    assert word in engine.seen[0].params["q"]


def test_nothing_found_differs_from_engines_failing(engine):
    engine.script = Reply([])
    assert statuses(ask("widget")) == {"searxng": "empty"}
    engine.script = Reply("no robots", 503)
    outcome = ask("widget")
    assert statuses(outcome) == {"searxng": "blocked"}
    assert "fake" in outcome.error


def test_it_accepts_our_language_and_recency(engine):
    configure(keyless=False, language="pt-br")
    assert ask("widget", since="week").error is None
