"""A save that is killed leaves a draft, which is a copy of the file with its keys."""

import subprocess
import sys

import pytest

from support.homes import command, needs_links, put, setup
from webseek.config.keys import store_key

KILLED_WHILE_SAVING = """
import os, pathlib, sys
from webseek.cli.dispatch import dispatch
replace = pathlib.Path.replace
pathlib.Path.replace = lambda draft, target: os._exit(9) if target.name == sys.argv[1] else replace(draft, target)
dispatch(sys.argv[2:])
"""


def drafts(home):
    return list(home.rglob("*.webseek-draft"))


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere an existing file is written in place")
@pytest.mark.parametrize("next_run", [("gemini",), ("codex",), ("--remove",), ("--remove", "--purge")])
def test_the_next_setup_removes_the_draft(next_run, home):
    put(".gemini/settings.json", '{"token": "made-up"}')
    killed = [sys.executable, "-c", KILLED_WHILE_SAVING, "settings.json", "setup", "gemini", "--yes"]
    assert subprocess.run(killed, capture_output=True).returncode == 9
    command("setup", "gemini", "--dry-run")
    assert ["made-up" in each.read_text() for each in drafts(home)] == [True]
    setup(*next_run)
    assert drafts(home) == []


@needs_links
def test_drafts_that_no_receipt_names_are_removed_and_other_files_stay(home):
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(put("dotfiles/claude[1].json", "{}"))
    put(".ccs/config.yaml", "version: 13\n")
    for name in ("dotfiles/.claude[1].json", ".ccs/.config.yaml", ".codex/.config.toml", ".webseek/..env"):
        put(f"{name}.0a1b2c3d.webseek-draft", "token")
    kept = put(".codex/.config.toml.mine.webseek-draft", "")
    setup("--remove")
    assert drafts(home) == [kept]


def test_saving_a_file_removes_its_old_drafts(home):
    put(".webseek/..env.0a1b2c3d.webseek-draft", "BRAVE_API_KEY=old")
    store_key("BRAVE_API_KEY", "made-up")
    assert drafts(home) == []
