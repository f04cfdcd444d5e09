"""The real Claude Code with the plugin loaded, on a scripted model."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.projects import install_python, write
from support.tools import npm_bin
from support.user import ROOT, WEBSEEK, configure
from webseek.agents.hosts import plugin

CURRENT, OLD = npm_bin("claude"), npm_bin("claude", "old-agents")
SITE = "http://127.0.0.1:18500"
QUERY = {"query": "asyncio TaskGroup"}
NATIVE_ACCOUNT = ("--env", "CCS_PROFILE_TYPE=account")
NO_WEB_SEARCH = ("--env", "CCS_PROFILE_TYPE=settings")
DOCS_PAGE = '<main><h1>Tasks</h1><h2 id="groups">Task groups</h2><p>An asyncio TaskGroup awaits its tasks.</p></main>'
OUR_TOOL = "mcp__plugin_webseek_webseek__"


@pytest.fixture
def claude(home, tmp_path):
    (docs := tmp_path / "library").mkdir()
    (docs / "asyncio-task.html").write_text(DOCS_PAGE)
    configure(docs=[str(docs)], keyless=False)

    def run(
        *options,
        program=CURRENT,
        command=WEBSEEK,
        tool="WebSearch",
        given=QUERY,
        backend="reject",
        without="",
        flags=(),
    ):
        for path, content in plugin.files(command, 60).items():
            if path != without:
                (tmp_path / "plugin" / path).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / "plugin" / path).write_text(content)
        rig = [sys.executable, ROOT / "tests/support/claude_code_rig.py", "--claude", program, "--home", home]
        rig += ["--backend", backend, "--tool", tool, "--input", json.dumps(given)]
        done = subprocess.run(
            [*rig, *options, "--", "--plugin-dir", tmp_path / "plugin", *flags], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def site(tmp_path):
    """Options that serve a SearXNG reply, its page and a redirect inside the rig's own namespace."""
    filler = "".join(f"<h2>Part {n}</h2><p>{'Nothing of note is said in this paragraph. ' * 30}</p>" for n in range(40))
    page = f"<title>Widgets</title><main>{filler}<h2>Ports</h2><p>The widget daemon listens on port 7311.</p></main>"
    script = f"""
import sys, time
sys.path.insert(0, {str(ROOT / "tests")!r})
from support import fakes
scripts = {{
    "/search": fakes.searxng("{SITE}/page", "https://spam.example/"),
    "/page": fakes.Reply({page!r}),
    "/moved": fakes.Reply(status=302, headers={{"Location": "http://localhost:18500/page"}}),
}}
fakes.Fake(fakes.by_path(scripts), port=18500)
time.sleep(120)
"""
    (tmp_path / "site_.py").write_text(script)
    return "--before", shlex.join([sys.executable, str(tmp_path / "site_.py")])


def use_site(**settings):
    providers = {"site": {"type": "searxng", "url": SITE}}
    configure(
        chain=["site"], providers=providers, cache_ttl=0, read={"allow_hosts": ["127.0.0.1", "localhost"]}, **settings
    )


def logging_command(tmp_path):
    """A webseek command that notes how each of its processes was started."""
    program = tmp_path / "a folder with spaces" / "webseek"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/started\nexec {shlex.join(WEBSEEK)} "$@"\n')
    program.chmod(0o755)
    return [str(program)], lambda: (tmp_path / "started").read_text().splitlines()


def test_websearch_is_answered_by_the_warm_server_as_a_normal_result(claude, tmp_path):
    command, started = logging_command(tmp_path)
    report = claude(command=command)
    assert not report["tool_result"]["is_error"]
    assert "library/asyncio-task.html#" in report["tool_result"]["text"]
    assert "search" not in report["requests"]
    assert started() == ["mcp --claude-plugin"]


def test_the_model_is_shown_one_search_tool_and_it_is_not_deferred(claude):
    report = claude()
    assert "WebSearch" in report["tools_offered"]
    assert not [name for name in report["tools_offered"] + report["tools_deferred"] if "webseek" in name]


def test_a_new_process_answers_when_the_server_is_missing(claude, tmp_path):
    command, started = logging_command(tmp_path)
    result = claude(command=command, without=".mcp.json")["tool_result"]
    assert not result["is_error"]
    assert "library/asyncio-task.html#" in result["text"]
    assert set(started()) == {"hook --plugin"}


def test_the_classic_hook_serves_a_version_without_function_hooks(claude, tmp_path):
    command, started = logging_command(tmp_path)
    report = claude(program=OLD, command=command)
    assert "library/asyncio-task.html#" in report["tool_result"]["text"]
    assert "search" not in report["requests"]
    assert "hook" in started()
    assert not [name for name in report["tools_offered"] + report["tools_deferred"] if "webseek" in name]


@pytest.mark.parametrize("program", [CURRENT, OLD], ids=["function hook", "classic hook"])
def test_a_native_account_keeps_its_own_search_unless_it_opts_in(claude, program, tmp_path):
    assert "Native result one" in claude(*NATIVE_ACCOUNT, program=program, backend="native")["tool_result"]["text"]
    configure(docs=[str(tmp_path / "library")], keyless=False, claude_hook="always")
    assert "asyncio-task.html" in claude(*NATIVE_ACCOUNT, program=program, backend="native")["tool_result"]["text"]


def test_permission_rules_are_kept(claude):
    result = claude("--no-allow", "--env", "CLAUDE_CODE_DISABLE_AUTO_MODE=1")["tool_result"]
    assert result["is_error"]
    assert "asyncio-task" not in result["text"]


@pytest.mark.parametrize("program", [CURRENT, OLD], ids=["function hook", "classic hook"])
def test_the_agent_carries_on_when_webseek_is_gone(claude, program):
    result = claude(program=program, command=["/no/such/webseek"], backend="native")["tool_result"]
    assert "Native result one" in result["text"]


def test_the_model_is_told_why_every_provider_failed(claude):
    use_site()
    result = claude()["tool_result"]
    assert result["is_error"]
    assert "site: the connection was refused" in result["text"]
    assert "webseek doctor" in result["text"]


@pytest.mark.parametrize("program", [CURRENT, OLD], ids=["function hook", "classic hook"])
def test_domain_lists_are_enforced(claude, site, program):
    use_site()
    text = claude(*site, program=program, given={**QUERY, "blocked_domains": ["spam.example"]})["tool_result"]["text"]
    assert f"{SITE}/page" in text
    assert "spam.example" not in text


def test_webfetch_gets_selected_passages_where_its_own_way_fails(claude, site):
    use_site()
    given = {"url": f"{SITE}/page", "prompt": "Which port does the daemon listen on?"}
    result = claude(*site, tool="WebFetch", given=given)["tool_result"]
    assert not result["is_error"]
    assert "port 7311" in result["text"]
    assert "Part 20" not in result["text"]


def test_webfetch_keeps_the_users_domain_rules(claude, site, home):
    use_site()
    Path(home, ".claude").mkdir()
    Path(home, ".claude/settings.json").write_text('{"permissions": {"deny": ["WebFetch(domain:127.0.0.1)"]}}')
    result = claude(*site, tool="WebFetch", given={"url": f"{SITE}/page", "prompt": "port"})["tool_result"]
    assert result["is_error"]
    assert not re.search(r"\b7311\b", result["text"])


def test_webfetch_leaves_a_redirect_to_another_host_to_the_permission_check(claude, site):
    use_site()
    result = claude(*site, tool="WebFetch", given={"url": f"{SITE}/moved", "prompt": "port"})["tool_result"]
    assert "fetch http://localhost:18500/page" in result["text"]
    assert not re.search(r"\b7311\b", result["text"])


def permit(home, **rules):
    Path(home, ".claude").mkdir(exist_ok=True)
    Path(home, ".claude/settings.json").write_text(json.dumps({"permissions": rules}))


@pytest.mark.parametrize(("account", "told"), [((), True), (NATIVE_ACCOUNT, False)])
def test_websearch_mentions_packages_where_webseek_answers_it(claude, tmp_path, account, told):
    claude(*account, "--env", "ENABLE_TOOL_SEARCH=false", "--dump", tmp_path / "requests.json")
    assert ("package:NAME" in (tmp_path / "requests.json").read_text()) == told


@pytest.mark.parametrize("program", [CURRENT, OLD], ids=["function hook", "classic hook"])
def test_websearch_finds_the_projects_own_package_with_no_network(claude, home, program):
    configure(keyless=False)
    install_python(home / "project", "gadget", "2.3", {"gadget.py": "def spin(turns=3): ..."})
    text = claude(program=program, given={"query": "package:gadget spin"})["tool_result"]["text"]
    assert "gadget 2.3" in text
    assert "def spin(turns=3)" in text
    given = {"url": re.search(r"pkg:\S+", text)[0]}
    opened = claude(*NO_WEB_SEARCH, program=program, tool=f"{OUR_TOOL}web_read", given=given)["tool_result"]
    assert "def spin(turns=3)" in opened["text"]
    if program == CURRENT:
        fetched = claude(tool="WebFetch", given=given | {"prompt": "spin"})["tool_result"]
        assert "def spin(turns=3)" in fetched["text"]


def test_the_classic_hook_does_not_search_where_the_user_wants_to_be_asked(claude, home):
    permit(home, ask=["WebSearch"])
    assert "asyncio-task" not in claude(program=OLD)["tool_result"]["text"]
    assert not (home / ".webseek/state.db").exists()


DENY_LOCALHOST = "WebFetch(domain:localhost)"


@pytest.mark.parametrize(
    ("url", "flags", "read"),
    [
        (f"{SITE}/moved", (), True),
        (f"{SITE}/moved", ("--settings", json.dumps({"permissions": {"deny": [DENY_LOCALHOST]}})), False),
        (f"{SITE}/page", ("--settings", json.dumps({"permissions": {"ask": [DENY_LOCALHOST]}})), True),
        ("http://localhost:18500/page", ("--disallowedTools", DENY_LOCALHOST), False),
        (f"{SITE}/moved", ("--disallowedTools", DENY_LOCALHOST), False),
        (f"{SITE}/none http://localhost:18500/page", ("--disallowedTools", DENY_LOCALHOST), False),
        (f"http://localhost:18500/page {SITE}/page", ("--disallowedTools", DENY_LOCALHOST), True),
    ],
)
def test_web_read_keeps_the_rules_that_only_the_session_knows(claude, site, url, flags, read):
    use_site()
    given = {"url": url, "about": "port"}
    result = claude(*site, *NO_WEB_SEARCH, tool=f"{OUR_TOOL}web_read", given=given, flags=flags)["tool_result"]
    assert ("port 7311" in result["text"], result["is_error"]) == (read, not read), result


@pytest.mark.parametrize("program", [CURRENT, OLD], ids=["function hook", "classic hook"])
def test_web_search_is_refused_under_a_rule_for_websearch_but_not_under_ccs(claude, home, program):
    options = {"program": program, "tool": f"{OUR_TOOL}web_search", "flags": ("--disallowedTools", "WebSearch")}
    assert "asyncio-task" in claude(*NO_WEB_SEARCH, **options)["tool_result"]["text"]
    permit(home, deny=["WebSearch"])
    assert "nothing was sent" in claude(*NO_WEB_SEARCH, **options)["tool_result"]["text"]


@pytest.mark.parametrize("allowed_by", ["user", "flag", "project"])
def test_site_is_searched_with_no_provider_only_where_the_user_allows_web_fetch(claude, home, tmp_path, allowed_by):
    script = f"""
import sys, time
sys.path.insert(0, {str(ROOT / "tests")!r})
from support import docs_sites, fakes
scripts = {{place.removeprefix(docs_sites.HOST): reply for place, reply in docs_sites.site().items()}}
def logged(handler):
    open({str(tmp_path / "contacted")!r}, "w").close()
    fakes.by_path(scripts)(handler)
fakes.Fake(logged, port=18500)
time.sleep(120)
"""
    (tmp_path / "site_.py").write_text(script)
    configure(keyless=False, read={"allow_hosts": ["127.0.0.1"]})
    rule = "WebFetch(domain:127.0.0.1)"
    if allowed_by != "flag":
        (folder := home / ("project/.claude" if allowed_by == "project" else ".claude")).mkdir(parents=True)
        (folder / "settings.json").write_text(json.dumps({"permissions": {"allow": [rule]}}))
    report = claude(
        *("--before", shlex.join([sys.executable, str(tmp_path / "site_.py")])),
        given={"query": "site:127.0.0.1:18500/v2 OR site:unknown.example how do I descale the kettle"},
        flags=("--allowedTools", rule) if allowed_by == "flag" else (),
    )
    is_granted = allowed_by != "project"
    assert ("with citric acid" in report["tool_result"]["text"]) == is_granted, report
    assert (tmp_path / "contacted").exists() == is_granted
    assert not any("unknown.example" in host for host in report["refused_hosts"])


def test_a_sessions_rule_against_fetching_binds_a_download_through_websearch(claude, home):
    configure(keyless=False)
    write(home, {"project/requirements.txt": "pot\n", ".config/pip/pip.conf": f"[global]\nindex-url = {SITE}/simple\n"})
    flags = ("--settings", json.dumps({"permissions": {"deny": ["WebFetch(domain:127.0.0.1)"]}}))
    text = claude(given={"query": "package:pot@2 brew"}, flags=flags)["tool_result"]["text"]
    assert "pip would contact 127.0.0.1. The user's Claude Code settings deny WebFetch" in text
