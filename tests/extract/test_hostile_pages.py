"""Pages that are made to hurt a parser hurt nobody: each is one error, in a process that can be ended."""

import os
import select
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import pytest

from support import hostile_pdfs, pdfs
from support.fakes import Reply, by_path, searxng
from support.serving import ANN, BOB, TOKENS, bearer, server_process
from support.user import chain, cli_json, configure
from support.waiting import eventually
from webseek.core.errors import ReadError
from webseek.core.limits import MIB
from webseek.extract import parsing
from webseek.system.workers import WorkerDied, Workers

LOOPBACK = {"allow_hosts": ["127.0.0.1"]}
SMALL = "<title>Ports</title><main><p>The widget daemon listens on <b>port 7311</b>.</p></main>"
GOOD_PDF = pdfs.pdf(pdfs.lines("Fill it."))
slow_pdf = cache(hostile_pdfs.text_runs)
UNCLOSED = "".join(f"<b a={n}>" for n in range(450))

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def pdf(body):
    return Reply(body, headers={"Content-Type": "application/pdf"})


def status(pid):
    try:
        return dict(line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    except OSError:
        return {}


def alive(pid):
    return not status(pid).get("State", "Z").startswith("Z")


def children(pid):
    return [each for each in filter(str.isdigit, os.listdir("/proc")) if status(each).get("PPid") == str(pid)]  # noqa: PTH208


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_mib(pid):
    return int(status(pid)["VmHWM"].split()[0]) / 1024


def read(server, url, token=ANN, **arguments):
    return server.post("/v1/read", json={"url": url, **arguments}, headers=bearer(token)).json()["pages"][0]


def begin_read(server, url):
    return server.begin("/v1/read", {"url": url}, f"Authorization: Bearer {ANN}", "Content-Type: application/json")


@pytest.fixture
def workers():
    pool = Workers(count=1, seconds=60, memory=128 * MIB)
    yield pool
    pool.close()


class TestWorkers:
    def test_one_process_serves_job_after_job(self, workers):
        assert workers.run_blocking(os.getpid) == workers.run_blocking(os.getpid) != os.getpid()

    def test_a_job_that_only_waits_long_does_not_replace_it(self, workers):
        first = workers.run_blocking(os.getpid)
        workers.run_blocking(partial(time.sleep, 2.1))
        assert workers.run_blocking(os.getpid) == first

    def test_memory_is_capped_and_a_crash_costs_one_job(self, workers):
        with pytest.raises((MemoryError, WorkerDied)):
            workers.run_blocking(partial(bytearray, 512 * MIB))
        with pytest.raises(WorkerDied):
            workers.run_blocking(os.abort)
        assert workers.run_blocking(partial(sum, [1, 2])) == 3

    def test_work_that_keeps_the_interpreters_lock_still_ends(self):
        with pytest.raises(TimeoutError):
            Workers(count=1, seconds=0.2, memory=128 * MIB).run_blocking(partial(sum, range(10**12)))

    def test_no_key_and_nothing_of_the_working_directory_gets_in(self, workers, tmp_path, monkeypatch):
        (tmp_path / "pickle.py").write_text("raise SystemExit")
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "path", ["", str(tmp_path), *sys.path])
        monkeypatch.setenv("MY_API_KEY", "made-up")
        assert workers.run_blocking(partial(os.getenv, "MY_API_KEY")) is None


@pytest.mark.parametrize(
    ("body", "in_place"),
    [
        (SMALL.encode() * 2_000, True),
        (GOOD_PDF, False),
        ((UNCLOSED + "<p>x" * 5_000).encode(), False),
        (("<noscript>" + UNCLOSED + "</noscript>" + "<p>x" * 5_000).encode(), False),
        ((UNCLOSED.replace(">", "><table></b></table>") + "<p>x" * 5_000).encode(), False),
        ((f"<p><a href='/{'x' * 50_000}'>" + "<p>x" * 5_000).encode(), False),
        ((UNCLOSED + "<p>x" * 5_000).encode("utf-16"), False),
    ],
    ids=["ordinary", "pdf", "unclosed", "in noscript", "closed in vain", "one long link", "utf-16"],
)
def test_only_an_ordinary_page_is_parsed_without_a_process(body, in_place):
    assert parsing._is_ordinary(body) == in_place


def test_a_local_pdf_that_is_a_bomb_is_one_error():
    with pytest.raises(ReadError) as caught:
        parsing.parse_blocking(hostile_pdfs.nested_forms(), "file:///bomb.pdf")
    assert caught.value.kind in ("too_large", "timeout")
    assert "Fill it." in parsing.parse_blocking(GOOD_PDF, "file:///a.pdf").text


def test_a_command_ends_a_slow_pdf_at_its_deadline(tmp_path):
    (tmp_path / "slow.pdf").write_bytes(slow_pdf())
    configure(timeout=1)
    assert cli_json("read", tmp_path / "slow.pdf")["pages"][0]["kind"] == "timeout"


@linux
class TestAServer:
    def test_a_bomb_among_the_results_costs_that_page_alone(self, fake):
        site = fake(by_path({"/bomb": pdf(hostile_pdfs.nested_forms()), "/ports": Reply(SMALL)}))
        chain(fake(searxng(f"{site.url}/bomb", f"{site.url}/ports")), read=LOOPBACK)
        with server_process(env={"WEBSEEK_TOKENS": TOKENS}) as server:
            outcome = server.search("which port does the daemon listen on", ANN, read=True).json()
            assert "7311" in outcome["results"][1]["snippet"]
            assert "/bomb" in outcome["notes"][0]
            assert peak_mib(server.process.pid) < 200

    def test_a_slow_pdf_stops_at_the_deadline_and_the_next_is_read(self, fake):
        site = fake(by_path({"/slow": pdf(slow_pdf()), "/good": pdf(GOOD_PDF)}))
        configure(read=LOOPBACK, timeout=2)
        with server_process(env={"WEBSEEK_TOKENS": TOKENS}) as server:
            assert read(server, f"{site.url}/slow")["kind"] == "timeout"
            assert eventually(
                lambda: not any(status(each).get("State", "").startswith("R") for each in children(server.process.pid)),
                10,
            )
            configure(read=LOOPBACK)
            assert "Fill it." in read(server, f"{site.url}/good")["text"]

    def test_huge_pages_are_parsed_and_searched_elsewhere_while_others_are_served(self, fake):
        long = "".join(f"<h2>Part {n}</h2><p>{'Nothing of note is said here. ' * 270}</p>" for n in range(1_000))
        site = fake(
            by_path({"/b": Reply(UNCLOSED + "<p>" * 400_000), "/long": Reply(long + SMALL), "/ports": Reply(SMALL)})
        )
        configure(read=LOOPBACK)
        with server_process(env={"WEBSEEK_TOKENS": TOKENS}) as server, ThreadPoolExecutor(9) as pool:
            pid = server.process.pid
            bomb = pool.submit(read, server, f"{site.url}/b")
            huge = [pool.submit(read, server, f"{site.url}/long?{n}", about="daemon port") for n in range(8)]
            assert eventually(lambda: len(site.seen) == 9)
            assert "7311" in read(server, f"{site.url}/ports", BOB)["text"]
            assert not all(each.done() for each in huge)
            assert len(children(pid)) <= 2 * parsing.MAX_WORKERS
            assert bomb.result()["error"]
            pages = [each.result() for each in huge]
            assert all("7311" in page["text"] or page["kind"] == "timeout" for page in pages)
            assert peak_mib(pid) < 450

    def test_one_tokens_slow_pdfs_leave_a_worker_to_the_others(self, fake):
        site = fake(by_path({"/slow": pdf(slow_pdf()), "/good": pdf(GOOD_PDF)}))
        configure(read=LOOPBACK)
        with server_process(env={"WEBSEEK_TOKENS": TOKENS}) as server, ExitStack() as stack:
            slow = [stack.enter_context(begin_read(server, f"{site.url}/slow")) for _ in range(parsing.MAX_WORKERS)]
            assert eventually(lambda: any(cpu_seconds(each) > 1 for each in children(server.process.pid)))
            assert "Fill it." in read(server, f"{site.url}/good", BOB)["text"]
            assert not select.select(slow, [], [], 0)[0]

    def test_no_worker_outlives_a_server_that_is_killed(self, fake):
        site = fake(pdf(slow_pdf()))
        configure(read=LOOPBACK)
        with server_process(env={"WEBSEEK_TOKENS": TOKENS}) as server:
            pid = server.process.pid
            with begin_read(server, site.url):
                assert eventually(lambda: any(cpu_seconds(each) > 0.5 for each in children(pid)))
                orphans = children(pid)
                os.kill(pid, signal.SIGKILL)
            assert eventually(lambda: not any(map(alive, orphans)), 10)
