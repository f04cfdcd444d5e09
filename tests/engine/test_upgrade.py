"""A home as webseek 0.1 left it opens whole.

`released/` holds what 0.1 wrote, with its databases as SQL, after `config set`, three searches, two calls by the token
`ann`, and `setup cursor codex --yes`. The provider `spent` had answered 402, and `own` has a monthly limit of 4.
"""

import hashlib
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from support.fakes import searxng
from support.user import cli, search, statuses, webseek_home
from webseek.config.load import Config
from webseek.engine.once import with_engine

RELEASED = Path(__file__).with_name("released")
WRITTEN_AT = 1_798_544_900
FILES = {
    "config.toml": ".webseek/config.toml",
    "setup.json": ".webseek/setup.json",
    "cursor.json": ".cursor/mcp.json",
    "codex.toml": ".codex/config.toml",
    "guide.txt": "manual/guide.md",
}


@pytest.fixture(autouse=True)
def old_home(home, monkeypatch):
    def text(name):
        return (RELEASED / name).read_text("utf-8").replace("@HOME@", home.as_posix())

    for name, place in FILES.items():
        (home / place).parent.mkdir(exist_ok=True)
        (home / place).write_text(text(name), "utf-8")
    (webseek_home() / "docs").mkdir()
    index = f"docs/docs-{hashlib.sha256(os.fsencode(home / 'manual')).hexdigest()[:16]}.sqlite"
    for name, place in {"state.sql": "state.db", "docs-index.sql": index}.items():
        with closing(sqlite3.connect(webseek_home() / place)) as db:
            db.executescript(text(name))
    real, shift = time.time, WRITTEN_AT - time.time()
    monkeypatch.setattr(time, "time", lambda: real() + shift)


def look(ask):
    return with_engine(ask, Config())


def test_the_months_usage_and_health_are_there():
    for _ in range(2):
        spent, own = look(lambda engine: engine.provider_reports())
        assert (own.used, own.monthly_limit, own.statuses, own.days) == (3, 4, {"ok": 3}, {"2026-12-29": 3})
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


def test_the_history_is_there_and_can_be_cleared():
    queries = [past.query for past in look(lambda engine: engine.history())]
    assert queries == ["widget daemon", "second question", "first question"]
    assert look(lambda engine: engine.clear_cache()) == 3
    assert b"question" not in (webseek_home() / "state.db").read_bytes()


def test_its_tables_stay_as_the_old_release_expects_them():
    def schema():
        with closing(sqlite3.connect(webseek_home() / "state.db")) as db:
            old_records = db.execute("SELECT * FROM records WHERE kind IN ('provider', 'user')")
            return {*db.execute("SELECT sql FROM sqlite_master"), *db.execute("PRAGMA user_version"), *old_records}

    before = schema()
    look(lambda engine: engine.provider_reports())
    assert before < schema()


def test_the_docs_index_answers():
    assert "7311" in search("widget daemon", offline=True).results[0].snippet


def test_remove_undoes_what_the_old_setup_wrote(home):
    done = cli("setup", "--remove", "--yes")
    assert done.returncode == 0, done.stderr
    assert (home / ".codex/config.toml").read_text() == '# mine\nmodel = "some-model"\n'
    assert (
        home / ".cursor/mcp.json"
    ).read_text() == '{\n  "mcpServers": {\n    "other": {"command": "other"}\n  }\n}\n'
