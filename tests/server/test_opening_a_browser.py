"""The browser that `webseek config` starts outlives the command."""

import os
import signal
import sys

import pytest

from support.serving import server_process
from support.user import cli
from support.waiting import eventually


@pytest.mark.skipif(sys.platform == "win32", reason="the browser is a shell script")
def test_it_holds_none_of_the_callers_handles(provider, tmp_path):
    browser, pid = tmp_path / "browser", tmp_path / "pid"
    browser.write_text(f'#!/bin/sh\necho noise\necho noise >&2\necho $$ > "{pid}"\nexec sleep 120\n')
    browser.chmod(0o700)
    with server_process() as server:
        done = cli("config", env={"BROWSER": str(browser)})
    assert done.stdout == f"{server.url}/\n"
    assert "noise" not in done.stderr
    assert eventually(lambda: pid.exists() and pid.read_text())
    os.kill(int(pid.read_text()), signal.SIGKILL)
