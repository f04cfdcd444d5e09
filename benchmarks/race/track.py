"""Two fake providers and an empty home, in which one contestant's processes run and share their state."""

import itertools
import json
import os
import re
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self

from contestants import Contestant

from support.fakes import Fake, Reply, by_path, by_request

QUERIES = map("widget client settings case {}".format, itertools.count())  # none repeats, so none is a cache hit
_TOPICS = ["pools", "retries", "timeouts", "proxies", "cookies", "redirects", "streams", "headers", "tls", "logging"]
_HITS = [
    {
        "title": f"Widget client guide: {topic}",
        "url": f"https://{topic}.example/found/{n}",
        "content": f"How the widget client handles {topic}: which settings exist, what each default is, "
        f"when to change it, and a worked example that shows {topic} in a small service under load.",
    }
    for n, topic in enumerate(_TOPICS)
]
HEALTHY = by_path(
    {
        "/search": Reply({"results": _HITS, "unresponsive_engines": []}),
        "/v2/search": Reply({"success": True, "data": {"web": [{**h, "description": h["content"]} for h in _HITS]}}),
    }
)


class Answer(NamedTuple):
    ms: float
    text: str
    cpu_ms: float = 0

    @property
    def results(self) -> int:
        return len(set(re.findall(r"\.example/found/(\d+)", self.text)))


class OneASecond:
    """A provider that answers 429 to a request within a second of the last one it served."""

    def __init__(self) -> None:
        self.refused, self._last, self._lock = 0, 0.0, threading.Lock()
        self.script = by_request(self._choose)

    def _choose(self, seen: Any) -> object:
        with self._lock:
            if seen.at - self._last < 1:
                self.refused += 1
                return Reply({"error": "too many requests"}, 429, {"Retry-After": "1"})
            self._last = seen.at
            return HEALTHY


class Track(ExitStack):
    def __init__(self, contestant: Contestant, first: object = HEALTHY, files: dict[str, str] | None = None) -> None:
        super().__init__()
        self.contestant = contestant
        self.home = self.enter_context(tempfile.TemporaryDirectory())
        self.a, self.b = self.enter_context(Fake(first)), self.enter_context(Fake(HEALTHY))
        self.env = {"PATH": "/usr/bin:/bin", "HOME": self.home, "LANG": "C.UTF-8"}
        self.env |= {name: self._fill(value) for name, value in contestant.env.items()}
        for name, content in (files or contestant.files).items():
            (path := Path(self.home, name)).parent.mkdir(exist_ok=True)
            path.write_text(self._fill(content))
            path.chmod(0o700)

    def start(self, command: list[str], **env: str) -> subprocess.Popen[bytes]:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, cwd=self.home, env=self.env | env, **pipes)

    def hook(self, query: str | None = None, **env: str) -> Answer:
        event = {"hook_event_name": "PreToolUse", "tool_name": "WebSearch"}
        began = time.perf_counter()
        with self.start(self.contestant.hook, **env) as process:
            process.stdin.write(json.dumps({**event, "tool_input": {"query": query or next(QUERIES)}}).encode())
            process.stdin.close()
            text = process.stdout.read().decode()
            usage = os.wait4(process.pid, 0)[2]
        return Answer(1000 * (time.perf_counter() - began), text, 1000 * (usage.ru_utime + usage.ru_stime))

    def _fill(self, text: str) -> str:
        return text.replace("{A}", self.a.url).replace("{B}", self.b.url).replace("{HOME}", self.home)


class Session:
    """A contestant's MCP server, from its start until it is ended."""

    def __init__(self, track: Track) -> None:
        began = time.perf_counter()
        self._tool, self._ids = track.contestant.tool, itertools.count(1)
        self._process = track.start(track.contestant.server)
        client = {"name": "race", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self.tools = self._request("tools/list")["tools"]
        self.ready_ms = 1000 * (time.perf_counter() - began)

    def search(self) -> Answer:
        began = time.perf_counter()
        result = self._request("tools/call", name=self._tool, arguments={"query": next(QUERIES)})
        ms = 1000 * (time.perf_counter() - began)
        return Answer(ms, "".join(block.get("text", "") for block in result.get("content", [])))

    def peak_mib(self) -> float:
        """From /proc: a child's `ru_maxrss` starts at its parent's."""
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self._process.pid}/status").read_text())[1]) / 1024

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def _send(self, **message: object) -> None:
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()

    def _request(self, method: str, **params: object) -> dict[str, Any]:
        self._send(id=(wanted := next(self._ids)), method=method, params=params)
        replies = map(json.loads, self._process.stdout)
        return next(reply.get("result", {}) for reply in replies if reply.get("id") == wanted and "method" not in reply)
