"""The installed `webseek.exe`, on Windows. `.ci/windows` runs this folder under Wine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture(autouse=True)
def home(home, monkeypatch):
    """A name that needs quoting and is not ASCII. The working directory is a project in it."""
    home = home / "Zoë O'Hara"
    (home / "project").mkdir(parents=True)
    for name, folder in {"HOME": home, "USERPROFILE": home, "APPDATA": home / "AppData" / "Roaming"}.items():
        monkeypatch.setenv(name, str(folder))
    monkeypatch.setenv("PATH", str(Path(os.environ["SYSTEMROOT"], "System32")))
    monkeypatch.chdir(home / "project")
    return home


@pytest.fixture
def program():
    return str(Path(sys.executable).with_name("webseek.exe"))


@pytest.fixture
def webseek(program):
    """Run it, check its exit code, and return all that it printed. Without `input`, stdin is NUL."""

    def run(*arguments, code=0, **options):
        options = {
            "stdout": subprocess.PIPE,
            **({} if "input" in options else {"stdin": subprocess.DEVNULL}),
            **options,
        }
        command = [program, *map(str, arguments)]
        done = subprocess.run(
            command, stderr=subprocess.PIPE, encoding="utf-8", errors="replace", timeout=180, **options
        )
        printed = (done.stdout or "") + done.stderr
        assert (done.returncode, "Traceback" in printed) == (code, False), printed
        return printed

    return run
