"""`--purge` deletes what is webseek's, and nothing else."""

import sqlite3
from contextlib import closing

import pytest

from support.homes import command, put, setup, snapshot

PROJECT = {
    ".env": "DATABASE_URL=theirs\n",
    "config.toml": "[tool]\nname = 'theirs'\n",
    "server.json": "{}",
    "run/mcp/notes.txt": "theirs",
    "run/start.sh": "theirs",
    "packages/app/index.js": "theirs",
    "state.db.backup": "theirs",
}


@pytest.fixture
def project(home, monkeypatch):
    monkeypatch.setenv("WEBSEEK_HOME", str(home / "project"))
    return home / "project"


def use_it(home):
    put("notes/a.md", "# Widgets\nAbout widgets.")
    assert command("search", "widgets", "--offline", "--docs", home / "notes").code == 0


@pytest.mark.parametrize("proof", ["state.db", "setup.json"])
def test_a_folder_that_is_webseeks_goes_whole(proof, home):
    put("notes/a.md", "")
    assert command("config", "set", "tokens", "500").code == 0
    use_it(home) if proof == "state.db" else setup("cursor")
    drafts = ("packages/.rich-14.0-0a1b2c-3d4e5f.status", ".config.toml.0a1b2c3d", "..env.0a1b2c3d.webseek-draft")
    for name in (".env", "admin-token", "state.damaged", "run/agent-codex/a", "run/ddgs/a", "webseek.lock", *drafts):
        put(f".webseek/{name}", "")
    put(".webseek/config.toml", "broken [")
    setup("--remove", "--purge")
    assert set(snapshot()) == {"notes", "notes/a.md"}


def test_in_a_project_only_what_webseek_wrote_goes_and_the_rest_is_named(project, home):
    use_it(home)
    setup("cursor")
    for name, text in PROJECT.items():
        put(f"project/{name}", text)
    said = setup("--remove", "--purge").replace("\\", "/")
    kept = {name: content.decode() for name, (content, _) in snapshot(project).items() if content is not False}
    assert kept == PROJECT
    assert all(f"{name}: keep" in said for name in (".env", "config.toml", "server.json", "run/mcp"))
    assert "which stay: packages/app, run/start.sh, state.db.backup." in said


def test_another_programs_state_and_receipt_vouch_for_nothing(project):
    put("project/.env", "A=theirs")
    put("project/setup.json", '{"name": "theirs"}')
    with closing(sqlite3.connect(project / "state.db")) as database:
        database.execute("CREATE TABLE theirs (a)")
    before = snapshot()
    setup("--remove", "--purge")
    assert "is not webseek's" in command("setup", "--yes", "cursor").err
    assert snapshot() == before


def test_state_goes_first_so_that_a_locked_one_costs_no_settings(home):
    put(".webseek/.env", "A_KEY=k")
    use_it(home)
    assert "state.db" in command("setup", "--remove", "--purge", "--dry-run").out.splitlines()[1]


@pytest.mark.parametrize("name", ["run/agent-notes.txt", ".config.toml.20260101"])
def test_a_users_file_that_is_named_like_ours_stays(name):
    setup("cursor")
    theirs = put(f".webseek/{name}", "theirs")
    setup("--remove", "--purge")
    assert theirs.read_text() == "theirs"
