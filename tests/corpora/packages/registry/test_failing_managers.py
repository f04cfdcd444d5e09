"""A package manager that misbehaves is named as the cause, and leaves nothing behind."""

import os
import sys
import tempfile

import pytest

import webseek
from support.fake_managers import FakeManager
from support.user import configure

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the managers are shell scripts")


@pytest.fixture
def npm(home, tmp_path, monkeypatch):
    configure(keyless=False, timeout=120)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.defpath}")
    manager = FakeManager(home / "bin", "npm")
    manager.publish("pot", {"index.d.ts": "/** Make tea. */\nexport function brew(): void;"})
    return manager


@pytest.mark.parametrize("listing", [":", """echo '{"versions": ["?"]}'"""])
def test_a_listing_without_versions_is_the_managers_failure(npm, listing):
    npm.behave(listing=listing)
    with pytest.raises(webseek.UsageError, match="npm failed to list its versions"):
        webseek.search("brew", package=npm.spec)


def test_the_next_job_removes_the_files_of_a_killed_one(npm, home, monkeypatch):
    (temporary := home / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    npm.behave(download='cp "$archive" "$target"; mkdir "$here/killed" && kill -9 $PPID; :')
    assert "Make tea" in webseek.search("brew", package=npm.spec).results[0].snippet
    assert (npm.folder / "killed").exists() and not list(temporary.iterdir())
