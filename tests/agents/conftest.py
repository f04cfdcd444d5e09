import os

import pytest


@pytest.fixture(autouse=True)
def no_agent_programs(home, tmp_path, monkeypatch):
    """Whatever the developer has installed is not found, and the working directory is an empty project."""
    programs = tmp_path / "bin"
    programs.mkdir()
    if os.name == "posix":
        (programs / "sh").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(programs))
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return programs
