"""Far past each limit in docs/limits.md, the command refuses in one line, under a cap on its memory and CPU time."""

import gzip
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import sites
from support.caps import MEMORY, cap, capped, capped_program, refused
from support.fakes import Reply, by_request, endless, searxng
from support.projects import install_python
from support.user import WEBSEEK, chain, configure, webseek_home
from support.web import Web
from webseek.config import edit
from webseek.core.errors import ConfigError
from webseek.core.limits import MAX_DOCS_FILES, MIB
from webseek.providers.decoding import MAX_REPAIRED_ITEMS, convert
from webseek.system import lock

pytest.importorskip("resource")

ZEROS = gzip.compress(bytes(MEMORY // 4), 1)
BOMB = Reply(gzip.compress(ZEROS * 40), headers={"content-encoding": "gzip, gzip"})


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (["search", "word " * 20_000], "4,000"),
        (["search", "widgets", *(f"--block=d{n}.example" for n in range(2_000))], "100"),
        (["search", "widgets", "--timeout", "601"], "600"),
        (["read", "https://a.example/" + "x" * 100_000], "2,048"),
        (["read", "https://a.example/", "--about", "word " * 20_000], "4,000"),
        (["read", *(f"https://a.example/{n}" for n in range(21))], "20"),
        (["read", "https://a.example/", "--find", "word " * 20_000], "500"),
        (["search", "widgets", *(f"--package=p{n}" for n in range(2_000))], "5 packages"),
        (["search", " ".join(f"site:d{n}.example" for n in range(101))], "100"),
        (["serve", "--workers", "65"], "64"),
        (["search", "Traceback (most recent call last):\n" + '  File "a.py", line 1, in f\n' * 4_000], "4,000"),
    ],
    ids=["query", "domains", "timeout", "url", "question", "pages", "find", "packages", "sites", "workers", "trace"],
)
def test_arguments(arguments, limit):
    assert refused(capped(*arguments), 1, limit)


@pytest.mark.parametrize(
    "script",
    [endless, Reply(ZEROS, headers={"content-encoding": "gzip"}), BOMB, Reply("[" * 2_000_000)],
    ids=["endless", "compressed", "compressed twice", "nested"],
)
def test_a_providers_reply_is_a_failed_attempt(fake, script):
    chain(fake(script), fake(searxng("https://one.example/", delay=2)))
    outcome = json.loads(capped("search", "widgets", "--json").stdout)
    assert [each["status"] for each in outcome["attempts"]] == ["bad_reply", "ok"]


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        (endless, "10 MiB"),
        (Reply(ZEROS, headers={"content-encoding": "gzip"}), "10 MiB"),
        (BOMB, "10 MiB"),
        (Reply("<div>" * 900_000), "500"),
        (Reply("<br>" * 2_000_000), "1,000,000"),
        (by_request(lambda seen: Reply("", 302, {"location": f"{seen.path}x"})), "5 times"),
    ],
    ids=["endless", "compressed", "compressed twice", "nested", "tags", "redirects"],
)
def test_a_page(fake, script, limit):
    configure(read={"allow_hosts": ["127.0.0.1"]})
    assert refused(capped("read", fake(script).url), 4, limit)


@pytest.mark.parametrize(
    ("name", "code", "limit"), [("page.html", 4, "10 MiB"), ("config.toml", 3, "1 MiB"), (".env", 3, "1 MiB")]
)
def test_a_file(name, code, limit):
    webseek_home().mkdir()
    with (webseek_home() / name).open("wb") as file:
        file.truncate(2 * MEMORY)
    assert refused(capped("read", webseek_home() / "page.html"), code, limit)


def test_the_hook_stands_aside_for_an_event_past_its_limit(fake, monkeypatch):
    chain(provider := fake(searxng("https://one.example/")), claude_hook="always")
    done = capped("hook", stdin=json.dumps({"tool_name": "WebSearch", "tool_input": {"query": "x" * 2 * MIB}}))
    assert (done.returncode, done.stdout, provider.seen) == (0, "", [])


def test_a_docs_folder(tmp_path):
    for number in range(MAX_DOCS_FILES + 1):
        (tmp_path / f"{number}.md").touch()
    assert refused(capped("search", "widgets", "--offline", "--docs", tmp_path), 1, "50,000")


def test_a_key():
    assert refused(capped("keys", "set", "BRAVE_API_KEY", stdin="k" * 20 * MIB), 1, "Nothing was saved")


def test_a_message_on_stdio_is_refused_unread_and_the_next_is_answered(tmp_path):
    with (tmp_path / "messages").open("w+b") as messages:
        messages.seek(MEMORY)
        messages.write(b'\n{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        messages.seek(0)
        done = subprocess.run([*WEBSEEK, "mcp"], stdin=messages, capture_output=True, preexec_fn=cap)
    refusal, answer = map(json.loads, done.stdout.splitlines())
    assert "1 MiB" in refusal["error"]["message"] and answer["result"] == {}


def test_a_reply_of_malformed_results_is_repaired_only_so_far(fake):
    results = [{"url": f"https://a.example/{n}", "title": n} for n in range(70_000)]
    chain(fake(Reply({"results": results})), timeout=300)
    assert json.loads(capped("search", "widgets", "--json").stdout)["results"][1]["title"] == "1"
    assert len(convert([0, *"a" * 2 * MAX_REPAIRED_ITEMS], list[str])) == MAX_REPAIRED_ITEMS


def test_places_to_find_are_counted_only_so_far(tmp_path):
    (tmp_path / "page.md").write_text("x " * 4 * MIB)  # one paragraph, which must not be scanned for each place
    assert "100,000 places or more" in capped("read", tmp_path / "page.md", "--find", "x").stdout


def test_a_thread_without_end_is_read_only_so_far(tmp_path):
    with Web(tmp_path) as web:
        web.configure()
        web.pages |= sites.stack_question()
        web.pages[f"{sites.STACK}/questions/11/answers"] = sites.items(*sites.ANSWERS, has_more=True)
        assert "after the first 6 are left out" in capped("read", "https://stackoverflow.com/q/11").stdout


@pytest.mark.parametrize(
    ("limit", "is_read"), [("SECONDS = 0.01", False), ("MEMORY = 100 << 20", False), ("SECONDS = 300", True)]
)
def test_a_package_is_read_only_within_its_limits(tmp_path, limit, is_read):
    install_python(tmp_path, "pot", "1.0", {"pot/__init__.py": f"def brew(): ...\n[{'1,' * 150_000}]"})
    program = f"""
import pathlib
from webseek.core.masking import Masker
from webseek.corpora.packages import corpus, search
from webseek.retrieval.index import job, storage
job.MAX_INDEXING_{limit}
here = pathlib.Path({str(tmp_path)!r})
indexes = storage.Storage(here / "indexes").writable()
job.main(corpus.PackageDocs(search.installed("pot", here)[0], indexes), indexes, Masker({{}}))
"""
    capped_program(program)
    assert any("brew" in page.read_text() for page in tmp_path.glob("indexes/**/*.md")) == is_read


def test_a_save_gives_up_on_a_lock_that_is_never_released(monkeypatch):
    monkeypatch.setattr(lock, "_TIMEOUT_SECONDS", 0.05)
    with lock.editing(), ThreadPoolExecutor(1) as pool, pytest.raises(ConfigError, match="cannot be locked"):
        pool.submit(edit.save, {"tokens": 900}).result()
