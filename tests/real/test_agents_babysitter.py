"""The example in docs/babysitter.md, and the tool's edges, on the real Node."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.fakes import Reply, hang, searxng
from support.user import ROOT, chain, cli_json


@pytest.fixture(autouse=True)
def webseek_on_path(node_on_path, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)]))


def node(script):
    return subprocess.Popen(
        ["node", "--input-type=module", "-e", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def call(params, before="", context="undefined"):
    tool = json.dumps(cli_json("capabilities")["babysitter_tool"])
    return node(
        f"const {{ createWebSearchTool }} = await import({tool}); {before}"
        f"const result = await createWebSearchTool().execute('1', {json.dumps(params)}, undefined, {context});"
        "console.log(result.content[0].text);"
    )


def printed(process):
    return process.communicate(timeout=120)[0]


def test_the_documented_example_runs(fake):
    chain(fake(searxng("https://docs.python.org/3/", "https://b.example/")), search_sites=False)
    example = re.search(r"```js\n(.*?)```", (ROOT / "docs/babysitter.md").read_text(), re.DOTALL)[1]
    result = {
        "title": "Widget page 1",
        "url": "https://docs.python.org/3/",
        "snippet": "What the page says about widgets.",
    }
    assert json.loads(printed(node(example))) == {"query": "asyncio TaskGroup", "resultCount": 1, "results": [result]}


@pytest.mark.parametrize(("allow", "block"), [("allowed_domains", "blocked_domains"), ("domains", "exclude_domains")])
def test_both_spellings_filter(allow, block, fake):
    chain(fake(searxng("https://a.example/", "https://old.a.example/", "https://b.example/")))
    found = json.loads(
        printed(call({"query": "--help", allow: ["a.example"], block: ["old.a.example"], "max_results": 5}))
    )
    assert [result["url"] for result in found["results"]] == ["https://a.example/"]


def test_failures_are_text_and_never_zero_results(fake, monkeypatch):
    chain(fake(Reply("down", 503)))
    assert printed(call({"query": "widgets"})).startswith("Error: No provider answered")
    assert printed(call({"query": "w"})).startswith("Error: The query is too short")
    monkeypatch.setenv("WEBSEEK_BIN", "/gone/webseek")
    assert printed(call({"query": "widgets"})).startswith("Error: webseek did not start")


def test_an_abort_ends_the_search(fake):
    silent = fake(hang)
    chain(silent, timeout=300, extra={"a": {"timeout": 300}})
    before = "const stop = new AbortController(); process.stdin.on('end', () => stop.abort()).resume();"
    process = call({"query": "widgets"}, before, "{ signal: stop.signal }")
    while not silent.seen and process.poll() is None:
        silent.closing.wait(0.05)
    assert printed(process) == "Error: The search was cancelled.\n"
    assert silent.hung_up.wait(60)
