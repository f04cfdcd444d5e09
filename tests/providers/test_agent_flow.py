"""`webseek grounded` and the skill that calls it, against agent-flow's contract."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from providers import replies
from providers.contract import KEY, PROVIDER_WORDS, URLS
from support.asking import ask
from support.fakes import Reply, hang, reset
from support.user import ROOT, configure, webseek_home
from webseek.cli.dispatch import dispatch
from webseek.config.compat import agent_flow
from webseek.config.compat.agent_flow import PREFIX

SCRIPT = ROOT / "src" / "webseek" / "agents" / "files" / "web-search" / "web-search.sh"
LINES = "".join(f"- [{replies.TITLE}]({url})\n" for url in URLS)


@pytest.fixture
def endpoint(fake, monkeypatch, tmp_path):
    """The user's own endpoint, with the working directory deep inside a repository."""
    server = fake(Reply(replies.litellm(URLS)))
    for name, value in {"ENABLED": "true", "MODEL": "m", "BASE_URL": f"{server.url}/", "API_KEY": KEY}.items():
        monkeypatch.setenv(PREFIX + name, value)
    (tmp_path / ".git").mkdir()
    (tmp_path / "src").mkdir()
    monkeypatch.chdir(tmp_path / "src")
    return server


@pytest.fixture
def grounded(capsys):
    def run(*arguments):
        code, (out, err) = dispatch(["grounded", *arguments]), capsys.readouterr()
        assert KEY not in out + err
        assert not code or (not out and err.startswith("web-search: ") and err.count("\n") == 1)
        return code, out or err

    return run


def project_file(*lines, end="\n"):
    Path("../.env").write_text("".join(line + end for line in lines), encoding="utf-8", newline="")


def test_request_and_answer(endpoint, grounded):
    assert grounded("what is new?") == (0, f"{replies.ANSWER}\n\n## Sources\n{LINES}")
    [seen] = endpoint.seen
    assert (seen.path, seen.headers["authorization"]) == ("/chat/completions", f"Bearer {KEY}")
    messages = [{"role": "user", "content": "what is new?"}]
    assert seen.json == {"model": "m", "messages": messages, "tools": [{"googleSearch": {}}]}


@pytest.mark.parametrize(
    ("arguments", "query"),
    [
        (["--mode", "search", "one"], "one"),
        (["one", "two", "--mode=search"], "one two"),
        (["--mode=search", "--", "-x", "--mode", "raw"], "-x --mode raw"),
        (["--mode=search", "--", "git", "--help"], "git --help"),
        (["--mode=search", 'a "b" $(c)\nd'], 'a "b" $(c)\nd'),
    ],
)
def test_argument_syntax(arguments, query, endpoint, grounded):
    assert grounded(*arguments) == (0, LINES)
    assert endpoint.seen[0].json["messages"][0]["content"] == query


@pytest.mark.parametrize("arguments", [[], [" "], ["-x", "q"], ["q", "--mode"], ["--mode", "all", "q"], ["q" * 4_001]])
def test_bad_arguments_come_before_being_disabled(arguments, grounded):
    assert grounded(*arguments)[0] == 1


def test_help_names_the_variables_and_asks_nobody(endpoint, grounded):
    code, said = grounded("q", "-h")
    assert (code, PREFIX in said, endpoint.seen) == (0, True, [])


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"ENABLED": "1"}, 0),
        *(({"ENABLED": value, "TOOL_SHAPE": "x"}, 2) for value in ("", "True", "yes", "on")),
        ({"TOOL_SHAPE": "googlesearch", "MODEL": ""}, 1),
        *(({name: ""}, 3) for name in ("MODEL", "BASE_URL", "API_KEY")),
        ({"BASE_URL": "localhost:4000"}, 3),
        ({"API_KEY": "clé"}, 3),
    ],
)
def test_variables_decide_the_exit_code(changes, code, endpoint, grounded, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    for name, value in changes.items():
        monkeypatch.setenv(PREFIX + name, value)
    assert grounded("q")[0] == code
    assert bool(endpoint.seen) == (code == 0)


def test_anthropics_variables_stand_in(endpoint, grounded, monkeypatch):
    for name in ("BASE_URL", "API_KEY"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", os.environ[PREFIX + name])
        monkeypatch.delenv(PREFIX + name)
    assert grounded("q")[0] == 0
    assert endpoint.seen[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(("variable", "code"), [(f"{PREFIX}API_KEY", 0), ("ANTHROPIC_API_KEY", 3)])
def test_a_stored_key_serves_unless_it_is_anthropics(variable, code, endpoint, grounded, monkeypatch):
    monkeypatch.delenv(f"{PREFIX}API_KEY")
    configure()
    (webseek_home() / ".env").write_text(f"{variable}={KEY}\n")
    assert grounded("q")[0] == code


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (Reply({"error": {"message": f"{PROVIDER_WORDS} {KEY}"}}, 401), "HTTP 401 error: its key was refused"),
        (Reply(PROVIDER_WORDS, 503), "HTTP 503 error: it is unavailable"),
        (Reply("", 307, {"location": "/elsewhere"}), "HTTP 307 error: check the endpoint's address"),
        (Reply(f"<html>{PROVIDER_WORDS}"), "not a chat completion"),
        (Reply("[" * 100_000), "not a chat completion"),
        (reset, "the connection broke"),
        (hang, "within 0.3 s"),
    ],
)
@pytest.mark.parametrize("mode", ["answer", "raw"])
def test_failures_exit_4_in_our_own_words(script, message, mode, endpoint, grounded):
    if script is hang:
        configure(providers={"agent-flow": {"type": "litellm", "timeout": 0.3}})
    endpoint.script = script
    code, said = grounded("--mode", mode, "q")
    assert (code, len(endpoint.seen)) == (4, 1)
    assert message in said
    assert PROVIDER_WORDS not in said


def test_it_shares_the_monthly_limit_of_its_provider_and_ignores_a_cooldown(endpoint, grounded):
    configure(keyless=False, providers={"agent-flow": {"type": "litellm", "monthly_limit": 2}})
    good, endpoint.script = endpoint.script, Reply({}, 402)
    assert ask().error
    endpoint.script = good
    assert grounded("q")[0] == 0
    assert grounded("q") == (4, "web-search: The endpoint was not asked: its monthly_limit of 2 is reached.\n")


def test_raw_is_the_reply_indented_and_safe_for_a_terminal(endpoint, grounded):
    endpoint.script = Reply({"text": "Café \x1b\x9b\u202e", "echo": KEY})
    assert grounded("--mode=raw", "q") == (0, '{\n  "text": "Café \\u001b\\u009b\\u202e",\n  "echo": "[masked]"\n}\n')


def test_search_lists_ten_and_answer_all(endpoint, grounded):
    untitled = replies.grounding([f"https://site.example/{n}" for n in range(12)], title=None)
    endpoint.script = Reply(replies.completion(grounding_metadata=untitled))
    lines = [f"- [https://site.example/{n}](https://site.example/{n})" for n in range(12)]
    assert grounded("--mode=search", "q")[1].splitlines() == lines[:10]
    assert grounded("q")[1].splitlines()[3:] == lines


def test_a_title_stays_text(endpoint, grounded):
    cited = replies.litellm([URLS[0], "javascript:alert(1)"], title="a](https://evil.example)\n- [\x1bb")
    endpoint.script = Reply(cited)
    assert grounded("--mode=search", "q")[1] == f"- [a\\](https://evil.example) - \\[b]({URLS[0]})\n"


def test_links_from_memory_are_no_citations(endpoint, grounded):
    text = f"See [this]({URLS[0]})."
    endpoint.script = Reply(replies.litellm(None, text))
    assert grounded("q") == (0, f"{text}\n\n## Sources\n(no citations returned)\n")
    endpoint.script = Reply(replies.completion(text))
    assert grounded("--mode=search", "q") == (0, f"- [this]({URLS[0]})\n")


def test_webseeks_own_rules_bind_it(endpoint, grounded):
    configure(blocked_domains=["one.example"])
    said = grounded(f"why is {KEY} refused")[1]
    assert [part in said for part in (*URLS, replies.ANSWER)] == [False, True, False]
    assert KEY.encode() not in endpoint.seen[0].body
    configure(enabled=False)
    assert grounded("q")[0] == 2


def test_the_projects_file_overrides_the_environment(endpoint, grounded):
    ignored = [f"export {PREFIX}ENABLED=no", f" {PREFIX}ENABLED=no", "ANTHROPIC_BASE_URL=http://localhost:1", "junk"]
    project_file(f"\ufeff{PREFIX}MODEL=theirs", *ignored, f"{PREFIX}ENABLED=1", end="\r\n")
    Path(".env").write_text(f"{PREFIX}MODEL=not-at-the-top\n")
    assert grounded("q")[0] == 0
    assert endpoint.seen[0].json["model"] == "theirs"
    project_file(f'{PREFIX}ENABLED="true"')
    assert grounded("q")[0] == 2


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", ["{}", '"{}"', "'{}'", " {}  ", "{} # ours", '"{}"\t# ours'])
def test_the_projects_file_as_people_type_it(form, end, endpoint, grounded):
    values = {"MODEL": "theirs", "API_KEY": "key#1", "BASE_URL": f"{endpoint.url}/v1"}
    project_file("# Café", *(f"{PREFIX}{name}={form.format(value)}" for name, value in values.items()), end=end)
    assert grounded("q")[0] == 0
    [seen] = endpoint.seen
    assert (seen.json["model"], seen.headers["authorization"]) == ("theirs", "Bearer key#1")
    assert seen.path == "/v1/chat/completions"


def test_no_file_is_read_outside_a_repository_or_from_a_folder(endpoint, grounded):
    Path("../.env").mkdir()
    assert grounded("q")[0] == 0
    Path("../.env").rmdir()
    Path("../.git").rmdir()
    project_file(f"{PREFIX}ENABLED=no")
    assert grounded("q")[0] == 0


def test_a_projects_endpoint_gets_only_the_projects_key(endpoint, grounded, fake, monkeypatch):
    theirs = fake(Reply(replies.litellm(URLS)))
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    for key_line in ("", f"{PREFIX}API_KEY="):
        project_file(f"{PREFIX}BASE_URL={theirs.url}", key_line)
        assert (grounded("q")[0], theirs.seen) == (3, [])
    project_file(f"{PREFIX}BASE_URL={theirs.url}", f"{PREFIX}API_KEY=the-projects-own")
    assert grounded("q")[0] == 0
    assert theirs.seen[0].headers["authorization"] == "Bearer the-projects-own"


def test_a_project_cannot_pair_the_users_key_with_another_of_the_users_hosts(endpoint, grounded, fake, monkeypatch):
    gateway = fake(Reply(replies.litellm(URLS)))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", gateway.url)
    project_file(f"{PREFIX}BASE_URL=")
    assert (grounded("q")[0], gateway.seen) == (3, [])
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-gateways-key")
    project_file(f"{PREFIX}API_KEY=")
    assert (grounded("q")[0], endpoint.seen) == (3, [])


@pytest.mark.parametrize("installed", [True, False])
def test_the_skills_script(installed, endpoint, monkeypatch):
    program = shutil.which("webseek", path=Path(sys.executable).parent) if installed else "no-such-webseek"
    monkeypatch.setenv("WEBSEEK_BIN", program)
    done = subprocess.run(["bash", SCRIPT, "two words", "--mode", "search"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == ((0, LINES) if installed else (4, ""))


def test_enabled_variables_lead_the_chain_and_no_project_file_is_read(endpoint):
    project_file(f"{PREFIX}MODEL=theirs")
    configure(keyless=False)
    assert [result.provider for result in ask().results] == ["agent-flow"] * 2
    assert (endpoint.seen[0].json["model"], endpoint.seen[0].headers["authorization"]) == ("m", f"Bearer {KEY}")


def test_incomplete_variables_are_a_note_and_disabled_ones_nothing(endpoint, monkeypatch):
    monkeypatch.delenv(f"{PREFIX}MODEL")
    assert (agent_flow.layer().values, f"{PREFIX}MODEL" in agent_flow.layer().notes[0]) == ({}, True)
    monkeypatch.setenv(f"{PREFIX}ENABLED", "yes")
    assert agent_flow.layer() is None


def test_the_chain_lends_no_gateways_key_to_another_host(endpoint, monkeypatch):
    monkeypatch.delenv(f"{PREFIX}API_KEY")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert "ANTHROPIC_API_KEY" in json.dumps(agent_flow.layer().values)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.example")
    assert "ANTHROPIC_API_KEY" not in json.dumps(agent_flow.layer().values)
