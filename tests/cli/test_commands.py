import io
import json
import os
import subprocess
import sys

import pytest

from support.fakes import Reply, searxng
from support.user import WEBSEEK, chain, cli, configure, webseek_home
from webseek.cli.dispatch import COMMANDS

A = searxng("https://a.example/", "https://b.example/")


def test_a_pipe_gets_plain_text(run, fake):
    chain(a := fake(A))
    done = run("search", "widget", "--block", "b.example", "settings")
    assert (done.code, done.err) == (0, "")
    assert "Widget page 1 https://a.example/\n> What the page says about widgets." in done.out
    assert a.seen[0].params["q"] == "widget settings -site:b.example"


def test_json_has_the_documented_shape(run, fake):
    chain(fake(A))
    outcome = json.loads(run("search", "--json", "-n", "1", "--", "--yolo").out)
    (attempt,) = outcome.pop("attempts")
    assert (attempt["provider"], attempt["status"], type(attempt["ms"])) == ("a", "ok", int)
    result = {"title": "Widget page 1", "url": "https://a.example/", "snippet": "What the page says about widgets."}
    assert outcome == {
        "query": "--yolo",
        "answer": None,
        "cached": False,
        "error": None,
        "notes": [],
        "pages": [],
        "results": [{**result, "published": None, "provider": "a"}],
    }


def test_nothing_found_and_failure_read_and_exit_differently(run, fake):
    chain(a := fake(searxng()))
    done = run("search", "widgets")
    assert (done.code, "found nothing" in done.out) == (0, True)
    a.script = Reply({}, 500)
    done = run("search", "widgets", "--json")
    assert (done.code, json.loads(done.out)["error"] in done.err) == (4, True)


@pytest.mark.parametrize(
    ("arguments", "settings", "code", "message"),
    [
        (["search", "x"], {}, 1, "2 characters or more"),
        (["search", "\u200b \u200b"], {}, 1, "2 characters or more"),
        (["search", "x" * 4001], {}, 1, "over 4,000 characters"),
        (["search"], {}, 1, "QUERY"),
        (["search", "xy", "--allow", "not a\ndomain"], {}, 1, "is not a domain"),
        (["search", "xy", "--provider", "brav"], {}, 1, "Did you mean brave?"),
        (["search", "xy", "-n", "0"], {}, 1, "from 1 to 20"),
        (["search", "xy", "--timeout", "nan"], {}, 1, "timeout must be"),
        (["search", "xy", "--tokens", "0"], {}, 1, "100 or more"),
        (["search", "xy", "--docs", "/no/such"], {}, 1, "is not a folder"),
        (["serch"], {}, 1, "Did you mean search?"),
        (["search", "xy"], {"enabled": False}, 2, "webseek config set enabled true"),
        (["read", "https://a.example"], {"enabled": False}, 2, "switched off"),
        (["search", "xy"], {"chain": ["brav"]}, 3, "Did you mean brave?"),
        (["search", "xy"], {"providers": {"home": {"rate": 1}}}, 3, "needs a known `type`"),
        (["search", "xy"], {"keyless": False}, 3, "No provider is set up"),
        (["search", "xy", "--provider", "brave"], {}, 3, "webseek keys set BRAVE_API_KEY"),
        (["config", "get", "timout"], {}, 3, "Did you mean timeout?"),
        (["config", "set", "timeout"], {}, 1, "KEY VALUE"),
        (["keys", "set", "brave", "k-CANARY"], {}, 1, "never an argument"),
        (["keys", "set", "BRAVE_API_KEY=k-CANARY"], {}, 1, "never an argument"),
        (["keys", "set", "k-CANARY"], {}, 1, "a variable's name"),
    ],
)
def test_bad_input_gets_one_line_and_its_exit_code(run, arguments, settings, code, message):
    configure(**settings)
    done = run(*arguments)
    assert (done.code, done.out, done.err.count("\n")) == (code, "", 1)
    assert message in done.err
    assert "CANARY" not in done.err


def test_no_key_or_password_reaches_any_output_or_file(fake):
    echo = fake(Reply({"error": "bad key k-CANARY-key for p-CANARY-word"}, 401))
    url = echo.url.replace("//", "//me:p-CANARY-word@")
    configure(chain=["serpapi"], providers={"serpapi": {"url": url}})
    commands = [
        ["search", "why k-CANARY-key", "--debug", "--json"],
        ["providers", "--json"],
        ["config", "get"],
        ["keys"],
    ]
    for arguments in commands:
        done = cli(*arguments, env={"SERPAPI_KEY": "k-CANARY-key"})
        assert "serpapi" in done.stdout
        assert "CANARY" not in done.stdout + done.stderr
    assert echo.seen[0].params["api_key"] == "k-CANARY-key"
    assert echo.seen[0].headers["authorization"].startswith("Basic ")
    assert b"CANARY" not in (webseek_home() / "state.db").read_bytes()


def test_output_is_utf8_whatever_the_console(fake):
    chain(fake(searxng("https://a.example/", content="設定")))
    assert "設定" in cli("search", "widgets", env={"PYTHONIOENCODING": "cp1252"}).stdout


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_a_terminal_gets_colour_but_none_of_the_pages_own(fake):
    chain(fake(searxng("https://a.example/", content="\x1b]0;owned\x07 [blink]text")))
    ours, theirs = os.openpty()
    subprocess.run([*WEBSEEK, "search", "widgets"], stdout=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    shown = os.read(ours, 65_536).decode()
    os.close(ours)
    os.close(theirs)
    assert "\x1b[1mWidget page 1" in shown
    assert "[blink]text" in shown
    assert "\x1b]0" not in shown


def test_config_set_get_and_unset(run):
    assert run("config", "set", "blocked_domains", "Pinterest.com,", "quora.com").code == 0
    assert run("config", "set", "providers.brave.rate", "2").code == 0
    assert run("config", "get", "blocked_domains").out == '["pinterest.com","quora.com"]\n'
    assert run("config", "get", "providers.brave.rate").out == "2\n"
    run("config", "unset", "blocked_domains")
    assert run("config", "get", "blocked_domains").out == "[]\n"
    assert run("config", "path").out.strip() == str(webseek_home() / "config.toml")


def test_a_saved_key_switches_its_provider_on(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("made-up-key\r\n"))
    assert "Saved BRAVE_API_KEY" in run("keys", "set", "Brave").out
    assert json.loads(run("providers", "--json").out)["providers"][0]["name"] == "brave"
    assert "Removed" in run("keys", "remove", "BRAVE_API_KEY").out
    assert "brave" not in run("providers").out


def test_providers_and_usage_show_what_happened(run, fake):
    chain(fake(Reply({}, 402)), fake(A), extra={"b": {"monthly_limit": 9}})
    run("search", "widgets")
    assert "resting for 6 h: its allowance is used up" in run("providers").out
    assert run("usage").out.splitlines()[2].split() == ["b", "1", "9", "1", "ok"]


def test_read_gives_each_page_or_its_error(run, tmp_path):
    (tmp_path / "notes.md").write_text("# Notes\n\nThe port is 7311.\n")
    done = run("read", tmp_path / "notes.md", tmp_path / "gone.md", "--json")
    notes, gone = json.loads(done.out)["pages"]
    assert (done.code, list(notes)[:7]) == (0, ["url", "title", "text", "next_offset", "error", "notes", "kind"])
    assert "7311" in notes["text"]
    assert "is not a file" in gone["error"]
    assert run("read", tmp_path / "gone.md").code == 4


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_an_example(command):
    done = cli(command, "--help")
    assert "example:" in (done.stdout + done.stderr).lower()
