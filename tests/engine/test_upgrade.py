"""A home as each release left it opens whole.

`released/VERSION/` holds what that release wrote, with its databases as SQL, after `config set`, three searches, two
calls by the token `ann`, and `setup --yes` for the agents in `AGENTS`; 0.2 also read a page. The provider `spent` had
answered 402, and `own` has a monthly limit of 4.
"""

import hashlib
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

import webseek
from support.fakes import Reply, searxng
from support.user import cli, search, statuses, urls, webseek_home
from webseek.config.load import Config
from webseek.engine.once import with_engine

RELEASED = Path(__file__).with_name("released")
WRITTEN_AT = {"0.1": 1_798_544_900, "0.2": 1_798_908_625}
PLUGIN = ".claude/skills/webseek"
FILES = {
    "config.toml": ".webseek/config.toml",
    "config.seen": ".webseek/config.seen",
    "setup.json": ".webseek/setup.json",
    "guide.txt": "manual/guide.md",
    "plugin.json": f"{PLUGIN}/.claude-plugin/plugin.json",
    "plugin-mcp.json": f"{PLUGIN}/.mcp.json",
    "plugin-hooks.json": f"{PLUGIN}/hooks/hooks.json",
    "plugin-register.txt": f"{PLUGIN}/hooks/register.js",
}
AGENTS = {  # each file's place, and its text before setup
    "cursor.json": (".cursor/mcp.json", '{\n  "mcpServers": {\n    "other": {"command": "other"}\n  }\n}\n'),
    "codex.toml": (".codex/config.toml", '# mine\nmodel = "some-model"\n'),
    "gemini.json": (".gemini/settings.json", '{\n  "theme": "mine"\n}\n'),
    "opencode.json": (".config/opencode/opencode.json", '{\n  "theme": "mine"\n}\n'),
    "claude.json": (".claude/settings.json", '{\n  "theme": "mine"\n}\n'),
    "ccs.yaml": (".ccs/config.yaml", "version: 8\nwebsearch:\n  enabled: true\n"),
}


def only(version):
    return pytest.mark.parametrize("release", [version], indirect=True)


@pytest.fixture(autouse=True, params=WRITTEN_AT)
def release(request, home, monkeypatch):
    """The release whose files are in the home."""
    folder = RELEASED / request.param

    def text(name):
        return (folder / name).read_text("utf-8").replace("@HOME@", home.as_posix())

    places = FILES | {name: place for name, (place, _) in AGENTS.items()}
    for file in folder.iterdir():
        if file.suffix != ".sql":
            (home / places[file.name]).parent.mkdir(parents=True, exist_ok=True)
            (home / places[file.name]).write_text(text(file.name), "utf-8")
    (webseek_home() / "docs").mkdir()
    index = f"docs/docs-{hashlib.sha256(os.fsencode(home / 'manual')).hexdigest()[:16]}.sqlite"
    for name, place in {"state.sql": "state.db", "docs-index.sql": index}.items():
        with closing(sqlite3.connect(webseek_home() / place)) as db:
            db.executescript(text(name))
    real, shift = time.time, WRITTEN_AT[request.param] - time.time()
    monkeypatch.setattr(time, "time", lambda: real() + shift)
    return request.param


def look(ask):
    return with_engine(ask, Config())


def test_the_months_usage_and_health_are_there(release):
    day = time.strftime("%Y-%m-%d", time.gmtime(WRITTEN_AT[release]))
    for _ in range(2):
        spent, own = look(lambda engine: engine.provider_reports())
        assert (own.used, own.monthly_limit, own.statuses, own.days) == (3, 4, {"ok": 3}, {day: 3})
        assert len(own.timings_ms) == 3
        assert (spent.used, spent.rest_cause) == (1, "its allowance is used up")
    assert look(lambda engine: engine.user_usage(["ann"]))["ann"].used == 2


def test_the_limits_go_on_from_there_also_if_the_address_has_changed(fake):
    own = fake(searxng("https://a.example/", "https://a.ru/"))
    file = webseek_home() / "config.toml"
    file.write_text(file.read_text().replace("http://127.0.0.1:8881", own.url))
    first, second = search("one more", user="ann"), search("and another")
    assert [result.url for result in first.results if result.provider == "own"] == ["https://a.example/"]
    assert (statuses(first)["spent"], statuses(second)["own"]) == ("skipped", "skipped")
    assert look(lambda engine: engine.user_usage(["ann"]))["ann"].used == 3


def test_a_second_key_does_not_inherit_the_count(monkeypatch):
    assert look(lambda engine: engine.provider_reports())[1].used == 3
    monkeypatch.setenv("OWN_KEY", "made-up")
    config = Config({"providers": {"own": {"key_env": "OWN_KEY"}}})
    assert with_engine(lambda engine: engine.provider_reports(), config)[1].used == 0


def test_the_history_is_there_and_can_be_cleared(release):
    queries = [past.query for past in look(lambda engine: engine.history())]
    assert queries == ["widget daemon", "second question", "first question"]
    assert look(lambda engine: engine.clear_cache()) == {"0.1": 3, "0.2": 4}[release]
    assert b"question" not in (webseek_home() / "state.db").read_bytes()


@only("0.2")
def test_the_history_keeps_each_attempt():
    first = look(lambda engine: engine.history())[-1]
    assert (statuses(first), first.ms) == ({"spent": "quota", "own": "ok", "docs": "empty"}, 574)


@only("0.2")
def test_what_was_cached_gives_the_right_answer_or_is_asked_again(fake, monkeypatch):
    proxy = fake(Reply("<main><p>The widget port is 7311, and it has been so for years.</p></main>"))
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    assert "port is 7311" in webseek.read("http://docs.example/widgets").text
    file = webseek_home() / "config.toml"
    file.write_text(file.read_text().replace("http://127.0.0.1:8881", fake(searxng("https://a.example/")).url))
    assert urls(search("first question")) == ["https://a.example/"]


def test_its_tables_stay_as_the_old_release_expects_them():
    def schema():
        with closing(sqlite3.connect(webseek_home() / "state.db")) as db:
            old_records = db.execute("SELECT * FROM records WHERE kind IN ('provider', 'user')")
            return {*db.execute("SELECT sql FROM sqlite_master"), *db.execute("PRAGMA user_version"), *old_records}

    before = schema()
    look(lambda engine: engine.provider_reports())
    assert before <= schema()


@only("0.1")
def test_old_records_are_converted_once_and_a_damaged_one_counts_as_lost():
    def change(statement):
        with closing(sqlite3.connect(webseek_home() / "state.db")) as db, db:
            db.execute(statement)

    change("UPDATE records SET value = x'ff' WHERE name = 'own'")
    assert look(lambda engine: engine.history())
    change("UPDATE records SET name = 'bob' WHERE kind = 'user'")
    change("DELETE FROM records WHERE kind = 'provider'")
    usage = look(lambda engine: engine.user_usage(["ann", "bob"]))
    assert (usage["ann"].used, usage["bob"].used) == (2, 0)
    assert [each.used for each in look(lambda engine: engine.provider_reports())] == [1, None]


def test_the_docs_index_answers():
    assert "7311" in search("widget daemon", offline=True).results[0].snippet


@pytest.mark.parametrize("sets_up_again", [False, True])
def test_remove_undoes_what_the_old_setup_wrote(home, release, sets_up_again):
    originals = {place: text for name, (place, text) in AGENTS.items() if (RELEASED / release / name).exists()}
    if sets_up_again:
        agents = {"0.1": [], "0.2": ["gemini", "opencode", "claude"]}[release]
        done = cli("setup", "cursor", "codex", *agents, "--yes")
        assert done.returncode == 0, done.stderr
    done = cli("setup", "--remove", "--yes")
    assert done.returncode == 0, done.stderr
    assert {place: (home / place).read_text() for place in originals} == originals
    assert not (home / PLUGIN).exists()
