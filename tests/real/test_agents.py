"""After `webseek setup --yes`, each real agent calls the tool, and the scripted model receives the results."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.fakes import Reply, by_path, hang, searxng
from support.homes import put
from support.model_mocks import HEADLESS, ModelMock, Script
from support.tools import npm_bin
from support.user import chain, cli, cli_json, configure

KEY = "made-up-brave-key"
BRAVE = {"web": {"results": [{"url": "https://a.example/w", "title": "Widgets", "description": "The port is 7311."}]}}


def setup(*arguments, env=None):
    done = cli("setup", "--yes", *arguments, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def model():
    with ModelMock(Script("web_search", {"query": "--help $(id) widgets"})) as mock:
        yield mock


@pytest.fixture
def turn(model, home, tmp_path):
    """`turn(agent)` points the agent at the model. What it returns runs one turn and gives the tool's result."""

    def prepare(agent, group="agents"):
        env = model.configure(agent, home)

        def run(*arguments, **variables):
            argv = [npm_bin(agent, group), *HEADLESS[agent][1:], *arguments]
            done = subprocess.run(
                argv, input="go", text=True, env=env | variables, cwd=tmp_path, capture_output=True, timeout=240
            )
            assert model.results, done.stdout + done.stderr
            return json.dumps(model.results)

        return run

    return prepare


@pytest.mark.parametrize(
    ("agent", "group", "tool", "file"),
    [
        ("codex", "agents", "mcp__webseek.web_search", ".codex/config.toml"),
        ("gemini", "agents", "mcp_webseek_web_search", ".gemini/settings.json"),
        ("gemini", "old-agents", "mcp_webseek_web_search", ".gemini/settings.json"),
        ("opencode", "agents", "webseek_web_search", ".config/opencode/opencode.json"),
        ("opencode2", "opencode-2", "webseek_web_search", ".config/opencode/opencode.json"),
        ("copilot", "more-agents", "webseek-web_search", ".copilot/mcp-config.json"),
        ("qwen", "more-agents", "mcp__webseek__web_search", ".qwen/settings.json"),
        ("kimi", "more-agents", "mcp__webseek__web_search", ".kimi-code/mcp.json"),
        ("pi", "agents", "web_search", ".pi/agent/models.json"),
    ],
)
def test_the_agent_searches_with_a_key_from_the_users_shell(agent, group, tool, file, turn, model, fake, home):
    brave = fake(Reply(BRAVE))
    # Tavily has no key, so it is skipped, unless the agent passes on its unset variable as text.
    providers = {"tavily": {"url": brave.url, "key_env": "TAVILY_API_KEY"}, "brave": {"url": brave.url}}
    configure(chain=list(providers), providers=providers)
    run = turn(agent, group)
    if agent.startswith("opencode"):  # it would add this line itself
        put(file, (home / file).read_text().replace("{", '{"$schema": "https://opencode.ai/config.json", ', 1))
    if agent == "opencode2":  # it waits for no server, so its first requests may lack the tools
        model.script.meanwhile, model.script.delay = ("glob", {"pattern": "*.none"}), 0.3
    before = (home / file).read_bytes()
    setup()

    assert "The port is 7311." in run(BRAVE_API_KEY=KEY)
    assert tool in model.offered
    if agent == "codex":  # on its first turn, with its own wait
        assert tool in model.requests[0]["offered"]
        assert not re.search("required|grace", (home / file).read_text())
    [seen] = brave.seen
    assert (seen.headers["x-subscription-token"], seen.params["q"]) == (KEY, "--help $(id) widgets")

    setup("--remove")
    assert (home / file).read_bytes() == before
    assert not (home / ".pi/agent/extensions").exists()


def test_kimi_code_offers_the_tools_to_a_model_that_can_load_them_later(turn, model, fake):
    chain(fake(searxng("https://a.example/")))
    run = turn("kimi", "more-agents")
    setup("kimi")
    assert "https://a.example/" in run(KIMI_MODEL_CAPABILITIES="tool_use,dynamically_loaded_tools")
    assert {"mcp__webseek__web_search", "mcp__webseek__web_read"} <= set(model.requests[0]["offered"])


def test_pi_searches_local_docs_with_no_web(turn, model):
    manual = put("manual/ports.md", "# Widgets\n\nThe widget port is 7311.\n").parent
    chain("http://127.0.0.1:9", docs=[str(manual)])  # nothing listens there
    run = turn("pi")
    setup("pi")
    model.script.args = {"query": "widget port"}
    assert "The widget port is 7311." in run()


def test_pi_starts_beside_another_web_search(turn, model, fake):
    chain(fake(searxng("https://a.example/", "https://b.example/")))
    tool = 'name: "web_search", label: "x", description: "x", parameters: {type: "object", properties: {}}'
    put(
        ".pi/agent/extensions/zz.js", f"export default (pi) => pi.registerTool({{{tool}, execute: async () => ({{}})}})"
    )
    run = turn("pi")
    assert "zz.js also offers search" in setup("pi")
    model.script = Script("webseek_search", {"query": "widgets", "exclude_domains": "a.example", "max_results": 3})
    result = run()
    assert "https://b.example/" in result
    assert "a.example" not in result


def test_pi_reads_pages_but_no_files(turn, model, fake):
    filler = "".join(f"<h2>Part {n}</h2><p>{'Nothing of note is said here. ' * 40}</p>" for n in range(30))
    site = fake(None)
    page = Reply(f"<title>W</title><main>{filler}<h2>Ports</h2><p>The daemon listens on port 7311.</p></main>")
    site.script = by_path({"/search": searxng(f"{site.url}/page"), "/page": page})
    chain(site, read={"allow_hosts": ["127.0.0.1"]})
    run = turn("pi")
    setup("pi")
    model.script = Script("web_read", {"url": f"{site.url}/page", "about": "daemon port", "tokens": 300})
    assert "port 7311" in run()
    model.script = Script("web_search", {"query": "daemon port", "read": True})
    assert "port 7311" in run()
    model.script = Script("web_read", {"url": str(put("notes.md", "private words"))})
    assert "Only web addresses" in run()


def test_an_abort_in_pi_ends_the_search(model, fake, home, tmp_path):
    silent = fake(hang)
    chain(silent, timeout=300, extra={"a": {"timeout": 300}})
    env = model.configure("pi", home)
    setup("pi")
    argv = [npm_bin("pi"), "--mode", "rpc", "--no-session", "--model", "mock/m"]
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=env, cwd=tmp_path, bufsize=0
    ) as pi:
        pi.stdin.write(b'{"type": "prompt", "message": "go"}\n')
        while not (silent.seen or model.results) and pi.poll() is None:
            silent.closing.wait(0.05)
        pi.stdin.write(b'{"type": "abort"}\n')
        assert silent.hung_up.wait(60)
        assert pi.poll() is None


def test_the_pi_package_installs_and_does_not_double_the_tools(turn, model, fake):
    chain(fake(searxng("https://a.example/")))
    run = turn("pi")
    package = cli_json("capabilities")["pi_package"]
    subprocess.run([npm_bin("pi"), "install", package], check=True, env={**os.environ, "PI_OFFLINE": "1"}, timeout=120)
    assert "Have the user run `webseek doctor`" in run()  # it is not on the PATH
    setup("pi")
    program = str(Path(sys.executable).with_name("webseek"))
    assert "https://a.example/" in run(WEBSEEK_BIN=program)
    assert [name for name in model.offered if name.startswith("web")] == ["web_read", "web_search"]


def test_pi_finds_the_skill_and_its_example_runs(turn, model, fake, home):
    chain(fake(searxng("https://a.example/")))
    run = turn("pi")
    setup("skill")
    lines = (home / ".agents/skills/webseek/SKILL.md").read_text().splitlines()
    model.script = Script("bash", {"command": lines[lines.index("```sh") + 1]})
    assert "https://a.example/" in run()
    assert "Search the web and read web pages from the shell" in json.dumps(model.requests[0]["body"])
