"""Completion in the real bash, zsh, fish and PowerShell."""

import os
import pty
import re
import select
import subprocess

import pytest

from support.homes import put
from support.tools import TOOLS
from support.user import cli

# What is typed before Tab, and what the line then is.
CASES = {
    "webseek doc": "webseek doctor",
    "webseek search widgets --no-c": "webseek search widgets --no-cache",
    "webseek search --since we": "webseek search --since week",
    "webseek search setup --provider serpa": "webseek search setup --provider serpapi",
    "webseek setup codex openc": "webseek setup codex opencode",
    "webseek setup --dry": "webseek setup --dry-run",
    "webseek config remo": "webseek config remove",
    "webseek config uns": "webseek config unset",
    "webseek config set blocked": "webseek config set blocked_domains",
    "webseek keys rem": "webseek keys remove",
    "webseek read notes": "webseek read notes.md",
    "webseek search --docs man": "webseek search --docs manual/",
}


@pytest.fixture(autouse=True)
def in_a_project(home, monkeypatch):
    put("project/notes.md", "")
    put("project/manual/a.md", "")
    monkeypatch.chdir(home / "project")


def until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found


@pytest.mark.parametrize("shell", [["bash", "--norc"], ["zsh", "-f"]], ids=lambda shell: shell[0])
def test_tab_completes_the_line(shell):
    script = put("completion", cli("completion", shell[0]).stdout)
    terminal, theirs = pty.openpty()
    argv, env = ["setsid", "--ctty", *shell], {**os.environ, "TERM": "vt100"}
    with subprocess.Popen(argv, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        try:
            os.write(terminal, f'PS1="ready""> "; webseek() {{ echo "<""<webseek $*>>"; }}; . {script}\n'.encode())
            until(terminal, "ready> ")
            for typed, line in CASES.items():
                os.write(terminal, f"{typed}\t\n".encode())
                assert until(terminal, r"(?s)<<(.*)>>.*ready> ")[1].rstrip("/") == line.rstrip("/")
        finally:
            process.kill()
            os.close(terminal)
            os.close(theirs)


def test_fish_offers_the_one_word():
    script = put("completion.fish", cli("completion", "fish").stdout)
    for typed, line in CASES.items():
        done = subprocess.run(["fish", "-c", f"source {script}; complete -C '{typed}'"], capture_output=True, text=True)
        assert done.stderr == ""
        assert [offer.split("\t")[0] for offer in done.stdout.splitlines()] == line.split()[-1:]


def test_powershell_offers_the_one_word():
    script = put("completion.ps1", cli("completion", "powershell").stdout)
    asks = [f"(TabExpansion2 '{typed}' {len(typed)}).CompletionMatches.CompletionText -join ','" for typed in CASES]
    folder = TOOLS / "powershell"
    env = {**os.environ, "DOTNET_ROOT": str(folder / "lib" / "dotnet"), "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    argv = [folder / "bin" / "pwsh", "-NoProfile", "-Command", "; ".join([f". {script}", *asks])]
    done = subprocess.run(argv, capture_output=True, text=True, env=env, stdin=subprocess.DEVNULL, timeout=120)
    offers = [line.removeprefix("./").rstrip("/") for line in done.stdout.splitlines()]
    assert offers == [line.split()[-1].rstrip("/") for line in CASES.values()], done.stderr
