"""Stand-ins for other people's programs: real processes that record how they were started."""

import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

from support import mcp_wire
from support.waiting import eventually

_START = """\
import json, os, subprocess, sys, time
plan = json.load(open({plan!r}, encoding="utf-8"))
pids = [os.getpid()]
if plan.get("helper"):  # it holds our pipes open
    pids.append(subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(120)"]).pid)
def record(**more):
    start = dict(argv=sys.argv[1:], env=dict(os.environ), cwd=os.getcwd(), pids=pids, **more)
    with open({log!r}, "a") as log:
        log.write(json.dumps(start) + "\\n")
"""
_CLI = """\
record(stdin=sys.stdin.buffer.read().decode())
for stream, lines in ((sys.stderr, plan["stderr"]), (sys.stdout, plan["stdout"])):
    for line in lines:
        stream.buffer.write((line if isinstance(line, str) else json.dumps(line, ensure_ascii=False)).encode() + b"\\n")
    stream.flush()
time.sleep(120) if plan["exit"] is None else sys.exit(plan["exit"])
"""
_MCP_SERVER = f"""\
record()
import runpy
runpy.run_path({mcp_wire.__file__!r})["serve_stdio"](plan)
"""


class Program:
    """An executable in `folder`, installed as npm does it: on Windows, behind a `.cmd` shim."""

    def __init__(self, folder, name, source, plan):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.path = folder, str(folder / name)
        self._log, self._plan = folder / f"{name}.log", folder / f"{name}.plan"
        self._plan.write_text(json.dumps(plan))
        start = _START.format(plan=str(self._plan), log=str(self._log))
        Path(self.path).write_text(f"#!{sys.executable} -S\n{start}{source}", encoding="utf-8")
        Path(self.path).chmod(0o755)
        if sys.platform == "win32":
            Path(f"{self.path}.cmd").write_text(f'@"{sys.executable}" -S "%~dp0{name}" %*')

    @property
    def starts(self):
        """Each run's argv, env, cwd and pids, and a CLI's stdin."""
        lines = self._log.read_text().splitlines() if self._log.exists() else []
        return [SimpleNamespace(**json.loads(line)) for line in lines]

    @property
    def calls(self):
        """The `tools/call` parameters that an MCP server got."""
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    def on_path(self, monkeypatch):
        monkeypatch.setenv("PATH", str(self.folder))
        return self

    def has_ended(self):
        pids = [pid for start in self.starts for pid in start.pids]
        assert pids, "it never started"
        return eventually(lambda: not any(map(is_running, pids)), 20)


def fake_cli(folder, name, stdout=(), stderr=(), exit=0, helper=False):
    """It prints the lines, as JSON unless they are text. With `exit=None` it then hangs."""
    return Program(folder, name, _CLI, {"stdout": stdout, "stderr": stderr, "exit": exit, "helper": helper})


def fake_mcp_server(folder, name="search-server", **plan):
    """`mcp_wire` describes the plan."""
    return Program(folder, name, _MCP_SERVER, {"calls": str(folder / "calls"), **plan})


def is_running(pid):
    if sys.platform == "win32":
        import _winapi

        try:
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError:
            return False
        try:
            return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
        finally:
            _winapi.CloseHandle(process)
    try:
        os.kill(pid, 0)
        return sys.platform != "linux" or Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
