import json
import os
import re
import subprocess
import tomllib

import pytest

from support.fakes import Reply, searxng
from support.homes import put, snapshot
from support.mcp_client import McpSession
from support.pdfs import lines, pdf
from support.projects import install_node, install_python
from support.serving import server_process
from support.user import chain, webseek_home
from webseek.agents.catalog import AGENTS

FOUND = "Größe und 設定 of widgets."
GATEWAY = {"ANTHROPIC_BASE_URL": "http://127.0.0.1:9"}


@pytest.fixture(autouse=True)
def provider(fake, home):
    provider = fake(searxng("https://a.example/", content=FOUND))
    chain(provider, timeout=120, extra={"a": {"timeout": 120}}, read={"allow_hosts": ["127.0.0.1"]})
    return provider


def test_a_search_speaks_utf8_and_is_cached(webseek, provider):
    for _ in range(2):
        assert FOUND in webseek("search", "Größe & 設定 %PATH%")
    assert [seen.params["q"] for seen in provider.seen] == ["Größe & 設定 %PATH%"]


def test_a_pipe_whose_reader_has_gone_is_no_error(webseek):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert webseek("search", "widgets", stdout=pipe) == ""


def test_files_are_read_by_every_kind_of_path(webseek, home):
    files = [
        put(f"project/my notes/{number}.md", f"# Ports\r\n\r\nPort 731{number}, für 設定.\r\n") for number in range(3)
    ]
    printed = webseek("read", files[0], r"my notes\1.md", files[2].as_uri())
    assert re.findall(r"Port (\d+), für 設定", printed) == ["7310", "7311", "7312"]


def test_a_page_is_read_and_a_pdf_is_parsed_in_a_worker(webseek, fake):
    page = fake(Reply("<title>Ports</title><main><h1>Ports</h1><p>The port is 7311.</p></main>"))
    manual = fake(Reply(pdf(lines("The limit is 42 widgets.")), headers={"Content-Type": "application/pdf"}))
    printed = webseek("read", page.url, manual.url)
    assert "The port is 7311." in printed
    assert "The limit is 42 widgets." in printed


def test_local_docs_are_searched_and_the_result_can_be_read(webseek, home):
    put("my docs/guide/ports.md", "# Ports\n\nWidgets listen on port 7311.\n")
    (result,) = json.loads(webseek("search", "widgets port", "--offline", "--json", "--docs", home / "my docs"))[
        "results"
    ]
    assert "7311" in webseek("read", result["url"])


def test_packages_are_searched(webseek, home):
    install_python(home / "project", "gadget", "2.3", {"gadget.py": "def spin(turns=3): ..."}, library="Lib")
    install_node(home / "project", "gizmo", "1.4.0", {"index.d.ts": "export function spin(laps: number): void;"})
    arguments = "search", "spin", "--offline", "--package", "gadget", "--package", "gizmo"
    for _ in range(10):  # a search waits only so long for a manual, whose process works on after it
        if "turns=3" in (printed := webseek(*arguments)) and "laps: number" in printed:
            return
    pytest.fail(printed)


def test_mcp_searches_reads_and_ends_with_its_input(fake):
    manual = fake(Reply(pdf(lines("The limit is 42 widgets.")), headers={"Content-Type": "application/pdf"}))
    with McpSession() as session:
        assert FOUND in session.call("web_search", query="Größe")[0]
        assert "42 widgets" in session.call("web_read", url=manual.url)[0]
        session.start("ping")
        assert session.process.stdout.readline().endswith(b"}\n")
    assert session.process.returncode == 0


def test_the_hook_answers(webseek):
    event = {"hook_event_name": "PreToolUse", "tool_name": "WebSearch", "tool_input": {"query": "Größe"}}
    answer = json.loads(webseek("hook", input=json.dumps(event, ensure_ascii=False), env=os.environ | GATEWAY))
    assert FOUND in answer["hookSpecificOutput"]["permissionDecisionReason"]


def test_the_server_answers_in_one_process(webseek):
    with server_process() as client:
        assert client.search().json()["results"][0]["snippet"] == FOUND
        assert client.get("/").headers["content-type"].startswith("text/html")
        assert "in use" in webseek("serve", "--port", client.base_url.port, code=3)
    assert "Leave out --workers" in webseek("serve", "--workers", "2", code=1)


def test_every_agent_is_set_up_and_removal_leaves_no_trace(webseek, program, home):
    before = snapshot()
    webseek("setup", "--yes", *(agent.name for agent in AGENTS if not agent.on_request))
    claude_desktop = json.loads((home / "AppData/Roaming/Claude/claude_desktop_config.json").read_bytes())
    codex = tomllib.loads((home / ".codex/config.toml").read_text("utf-8"))
    for entry in (claude_desktop["mcpServers"]["webseek"], codex["mcp_servers"]["webseek"]):
        assert (entry["command"].lower(), entry["args"]) == (program.lower(), ["mcp"])
    webseek("setup", "--yes", "--remove")
    assert snapshot() == before


def test_doctor_starts_what_setup_wrote(webseek):
    put(".claude/settings.json", json.dumps({"env": GATEWAY}))
    webseek("setup", "--yes", "claude", "skill")
    checks = json.loads(webseek("doctor", "--json"))["checks"]
    passed = "\n".join(f"{check['subject']}: {check['message']}" for check in checks if check["verdict"] == "ok")
    for started in ("claude: Its MCP server starts", "claude: Its hook runs .* and searches", "skill: Its command"):
        assert re.search(started, passed), json.dumps(checks)


def test_the_skills_example_runs_in_cmd(webseek, home):
    webseek("setup", "--yes", "skill")
    example = re.search(r"```sh\s+(.+)", (home / ".agents/skills/webseek/SKILL.md").read_text("utf-8"))[1]
    assert FOUND in subprocess.run(example, shell=True, capture_output=True, encoding="utf-8", timeout=180).stdout


def test_nothing_is_asked_of_nul(webseek):
    put(".cursor/mcp.json", "{}")
    assert "not a key" in webseek("keys", "set", "exa", code=1)
    assert "--yes" in webseek("setup", code=1)


def test_settings_are_saved_while_another_program_reads_them(webseek):
    with (webseek_home() / "config.toml").open("rb") as file:
        webseek("config", "set", "tokens", "500")
        assert tomllib.load(file)["tokens"] == 500


def test_a_purge_that_a_running_server_blocks_costs_no_settings(webseek):
    webseek("keys", "set", "exa", input="made-up\r\n")
    with McpSession() as session:
        session.call("web_search", query="widgets")
        assert "state.db" in webseek("setup", "--remove", "--purge", "--yes", code=3)
    assert {".env", "config.toml"} < set(snapshot(webseek_home()))
    webseek("setup", "--remove", "--purge", "--yes")
    assert not webseek_home().exists()
