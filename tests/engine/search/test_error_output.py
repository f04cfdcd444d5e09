"""Pasted error output as a query: what the provider gets, and what the caller is told."""

import json

import pytest

from support.asking import ask
from support.fakes import searxng
from support.user import chain
from webseek.core.errors import UsageError

PYTHON_FRAME = '  File "/home/ann/payroll/app/jobs.py", line 12, in run\n    total = rows[key]\n            ~~~~^^^^^\n'
PYTHON = "Traceback (most recent call last):\n{}sqlalchemy.exc.TimeoutError: QueuePool limit reached"
POOL = "sqlalchemy.exc.TimeoutError: QueuePool limit reached"
NODE = """\
/Users/ann/payroll/index.js:3
  rows.map(pay);
       ^

TypeError: rows.map is not a function
    at Object.<anonymous> (/Users/ann/payroll/index.js:3:8)
    at async Promise.all (index 0)
    at C:\\Users\\Ann Lee\\payroll\\index.js:9:1
    at node:internal/main/run_main_module:28:49

Node.js v22.1.0"""
JAVA = """\
Exception in thread "main" java.lang.IllegalStateException: No context
\tat com.payroll.App.main(App.java:10) ~[classes/:na]
\tat java.base/java.lang.Thread.run(Native Method)
Caused by: java.io.IOException: Not loaded
\tat com.payroll.Db.open(Db.java:7)
Caused by: java.net.ConnectException: Connection refused
\t... 12 more"""
GO = """\
panic: assignment to entry in nil map

goroutine 1 [running]:
payroll/db.(*Store).Put(0xc000012345, {0x4b2f60, 0x3})
\t/home/ann/payroll/db/store.go:12 +0x1d
main.main()
\tC:/Users/ann/payroll/main.go:8 +0x25
exit status 2"""
RUST = """\
thread 'main' panicked at /home/ann/payroll/src/main.rs:4:37:
called `Option::unwrap()` on a `None` value
stack backtrace:
   0: rust_begin_unwind
             at /rustc/90b35a/library/std/src/panicking.rs:665:5
   1: payroll::main
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace."""
CASES = {
    "short Python": (PYTHON.format(PYTHON_FRAME), POOL),
    "long Python": (PYTHON.format(PYTHON_FRAME * 14), POOL),
    "over the limit of a query": (PYTHON.format(PYTHON_FRAME * 200), POOL),
    "CRLF": (PYTHON.format(PYTHON_FRAME).replace("\n", "\r\n"), POOL),
    "on one line": (" ".join(PYTHON.format(PYTHON_FRAME * 2).split()), POOL),
    "from a JSON log": (json.dumps(PYTHON.format(PYTHON_FRAME))[1:-1], POOL),
    "in colour": (PYTHON.format(PYTHON_FRAME).replace("File", "\x1b[35mFile\x1b[0m"), POOL),
    "with a question": (f"Why under load?\n```\n{PYTHON.format(PYTHON_FRAME)}\n```", f"{POOL} Why under load?"),
    "chained": (
        f"Traceback (most recent call last):\n{PYTHON_FRAME}KeyError: 'id'\n\n"
        f"During handling of the above exception, another exception occurred:\n\n{PYTHON.format(PYTHON_FRAME)}",
        f"{POOL} KeyError: 'id'",
    ),
    "Windows": (
        'Traceback (most recent call last):\n  File "C:\\Users\\Ann Lee\\a.py", line 1, in <module>\n    load()\n'
        "FileNotFoundError: No such file: 'C:\\\\Users\\\\Ann Lee\\\\my payroll\\\\rates.csv'",
        "FileNotFoundError: No such file: 'rates.csv'",
    ),
    "Node": (NODE, "TypeError: rows.map is not a function Node.js v22.1.0"),
    "Node on one line": (" ".join(NODE.split("\n\n")[1].split()), "TypeError: rows.map is not a function"),
    "Java": (
        JAVA,
        "java.lang.IllegalStateException: No context java.net.ConnectException: Connection refused"
        " java.io.IOException: Not loaded",
    ),
    "Go": (GO, "panic: assignment to entry in nil map"),
    "Go on one line": (" ".join(GO.split()), "panic: assignment to entry in nil map"),
    "Rust": (RUST, "panicked: called `Option::unwrap()` on a `None` value"),
    "rustc": (
        "error[E0382]: use of moved value\n --> src/pay/main.rs:4:5\n  |\n4 |     pay(rows);\n  |     ^^^^",
        "error[E0382]: use of moved value",
    ),
    "Ruby": (
        "/srv/payroll/a.rb:3:in 'pay': undefined method 'x' (NoMethodError)\n\tfrom /srv/payroll/a.rb:9:in '<main>'",
        "undefined method 'x' (NoMethodError)",
    ),
    ".NET": (
        "System.FormatException: Bad input\n   at Payroll.App.Main(String[] args) in D:\\payroll\\App.cs:line 9",
        "System.FormatException: Bad input",
    ),
    "without indents": (PYTHON.format(PYTHON_FRAME * 2).replace("  ", ""), POOL),
    "one frame on one line": ('File "/home/ann/a.py", line 3, in f x = y[1] KeyError: 1', "KeyError: 1"),
    "a folder with a space": ("open /home/ann/my payroll/a.yaml: no such file", "open a.yaml: no such file"),
    "no frames": ("EACCES: permission denied, open '/home/ann/payroll/.env'", "EACCES: permission denied, open '.env'"),
    "a folder": ("fatal: dubious ownership at /home/ann.lee/payroll today", "fatal: dubious ownership at today"),
    "a library's file": (
        "ImportError: no name 'x' (/home/ann/payroll/.venv/lib/python3.12/site-packages/flask/json.py)",
        "ImportError: no name 'x' (flask/json.py)",
    ),
}


@pytest.fixture
def provider(fake):
    chain(server := fake(searxng("https://web.example/")))
    return server


@pytest.mark.parametrize("case", CASES)
def test_the_error_is_sent_without_frames_and_folders(provider, case):
    pasted, sent = CASES[case]
    (note,) = ask(pasted).notes
    assert provider.seen[0].params["q"] == sent
    assert "shortened" in note


@pytest.mark.parametrize(
    "query",
    [
        "permission denied /var/run/docker.sock",
        "error 404 for /api/v1/users.json and https://a.example/home/ann/x.js:1",
        "Cannot GET /home/feed, and an error at /app/dashboard",
        "what is in /home/runner/work",
        "bad permissions error ~/.ssh/config",
        "NullPointerException at org.acme.Pool.take(Pool.java:12)",
        "Compare these:\n1: tokio::spawn\nat least one (or two)\n#1 priority",
    ],
)
def test_other_queries_are_sent_as_they_are(provider, query):
    assert ask(query).notes == []
    assert provider.seen[0].params["q"] == " ".join(query.split())


def test_a_long_query_with_a_path_is_still_refused(provider):
    with pytest.raises(UsageError, match="over 4,000"):
        ask("error in /home/ann/a.py " + "word " * 1_000)


def test_a_search_that_finds_nothing_says_that_its_query_was_cut(provider):
    provider.script = searxng()
    assert "shortened" in ask("word " * 400).notes[0]
