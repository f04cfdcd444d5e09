"""Each event measures one contestant once, and yields (row, figure). The race repeats them in turn."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from contestants import COMMAND, PACED, WEBSEEK, Contestant
from track import Answer, OneASecond, Session, Track

from support.fakes import hang
from support.tools import npm_bin
from support.user import ROOT
from webseek.agents.hosts import plugin

Figures = Iterator[tuple[str, float]]

THINK_SECONDS = 1.5  # a model's turn before its first search
CALLERS, CALLS_EACH = 4, 3
_PORT = 18500  # inside the Claude Code rig's own namespace
_INSTANT_HOOK = """export const register = (on) => {
  on('tool.run', { tool: 'WebSearch' }, async ($, e) => ({
    result: { query: e.query, results: ['a.example/found/0'], durationSeconds: 0, searchCount: 1 },
  }))
}"""


def found(answer: Answer) -> Answer:
    assert answer.results, f"a search failed, so its time means nothing: {answer.text}"
    return answer


def hook(contestant: Contestant) -> Figures:
    with Track(contestant) as track:
        found(track.hook("asked twice"))
        for _ in range(4):
            yield "Hook: CPU for a search, ms", found(track.hook()).cpu_ms
            yield "Hook: CPU for a repeated query, ms", found(track.hook("asked twice")).cpu_ms
            native = track.hook(CCS_PROFILE_TYPE="account")
            assert not native.text
            yield "Hook: CPU to pass a native account by, ms", native.cpu_ms


def hook_beside_a_hang(contestant: Contestant) -> Figures:
    with Track(contestant, hang) as hanging, Track(contestant) as healthy:
        yield "Hook, first provider hanging: first search, s", found(hanging.hook()).ms / 1000
        for _ in range(2):
            found(hanging.hook())
        found(healthy.hook())
        pairs = [(found(hanging.hook()).ms, found(healthy.hook()).ms) for _ in range(9 if contestant is WEBSEEK else 1)]
    slow, usual = map(median, zip(*pairs, strict=True))
    yield "Hook, first provider hanging: after three, times a healthy search", slow / usual


def docs_beside_a_silent_web(contestant: Contestant) -> Figures:
    with Track(contestant, hang) as track:
        track.b.script = hang
        began = time.perf_counter()
        with track.start([COMMAND, "search", "monthly limit", "--docs", str(ROOT / "docs")]) as search:
            assert b"file://" in search.stdout.read()
        yield "Every provider hanging: `search --docs` gives local results, s", time.perf_counter() - began


def server(contestant: Contestant) -> Figures:
    with Track(contestant) as track, Session(track) as session:
        yield "MCP: spawn to `tools/list`, ms", session.ready_ms
        time.sleep(THINK_SECONDS)
        yield "MCP: first call, ms", (first := found(session.search())).ms
        for _ in range(30):
            yield "MCP: warm call, ms", found(session.search()).ms
        yield "MCP: peak memory, MiB", session.peak_mib()
        yield "MCP: tool definitions, characters", len(json.dumps(session.tools, separators=(",", ":")))
        yield "MCP: reply, characters", len(first.text)
        yield "MCP: reply, characters a result", len(first.text) / first.results


def server_beside_a_hang(contestant: Contestant) -> Figures:
    with Track(contestant, hang) as track:
        with Session(track) as session:
            times = [found(session.search()).ms for _ in range(3)]
        yield "MCP, first provider hanging: first call, s", times[0] / 1000
        with Session(track) as session:
            yield "MCP, first provider hanging: a new process after three calls, s", found(session.search()).ms / 1000


def parallel_callers(contestant: Contestant) -> Figures:
    provider = OneASecond()
    with ExitStack() as stack, ThreadPoolExecutor(CALLERS) as pool:
        track = stack.enter_context(Track(contestant, provider.script, PACED if contestant is WEBSEEK else None))
        sessions = [stack.enter_context(Session(track)) for _ in range(CALLERS)]
        answers = pool.map(lambda session: [session.search() for _ in range(CALLS_EACH)], sessions)
        failed = sum(not answer.results for each in answers for answer in each)
    row = f"{CALLERS} servers, {CALLERS * CALLS_EACH} calls, a provider that allows 1 a second"
    yield f"{row}: 429s", provider.refused
    yield f"{row}: failed calls", failed


def in_claude_code(contestant: Contestant) -> Figures:
    """From the model's tool call to its result, less the same with a function hook that answers at once."""
    files = plugin.files([COMMAND], 60)
    instant = {name: files[name] for name in files if name != ".mcp.json"}
    instant |= {"hooks/hooks.json": '{"modules": ["./register.js"]}', "hooks/register.js": _INSTANT_HOOK}
    if contestant is not WEBSEEK:
        classic = {"matcher": "WebSearch", "hooks": [{"type": "command", "command": shlex.join(contestant.hook)}]}
        files = {**instant, "hooks/hooks.json": json.dumps({"hooks": {"PreToolUse": [classic]}})}
    yield "In Claude Code: time added to a WebSearch, ms", _tool_ms(contestant, files) - _tool_ms(contestant, instant)


def _tool_ms(contestant: Contestant, plugin_files: dict[str, str]) -> float:
    provider = f"import sys, time; sys.path[:0] = {sys.path[:2]!r}; import track; "
    provider += f"track.Fake(track.HEALTHY, port={_PORT}); time.sleep(90)"

    def fill(text: str) -> str:
        return text.replace("{A}", url := f"http://127.0.0.1:{_PORT}").replace("{B}", url)

    with tempfile.TemporaryDirectory() as home:
        for name, content in {**contestant.files, **{f"plugin/{n}": c for n, c in plugin_files.items()}}.items():
            (path := Path(home, name)).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(fill(content))
        rig = [sys.executable, ROOT / "tests/support/claude_code_rig.py", "--claude", npm_bin("claude"), "--home", home]
        rig += ["--backend", "reject", "--think", str(THINK_SECONDS), "--env", "ENABLE_TOOL_SEARCH=false"]
        rig += ["--before", shlex.join([sys.executable, "-c", provider])]
        rig += [f"--env={name}={fill(value)}" for name, value in contestant.env.items() if "WEBSEARCH" in name]
        report = json.loads(subprocess.check_output([*rig, "--", "--plugin-dir", f"{home}/plugin"]))
    return found(Answer(1000 * report["tool_s"], "".join([report["tool_result"]["text"], *report["context_after"]]))).ms
