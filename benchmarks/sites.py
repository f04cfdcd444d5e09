"""Searches of whole sites with `site:`, through `webseek mcp` and a provider that finds nothing.

The blind set's manuals are served on loopback. quality.md has the method. Needs lxml, and wget for --only Speed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean, median
from typing import Any

from blind import DATA, MANUAL_BUDGET, is_answered, rows
from quality_tools import Tools, running
from slow_line.relay import ROUND_TRIP_SECONDS, Relay

SETS = ("Cold", "Session", "Speed")
LARGE_SITE_PAGES = 100


class Site(ThreadingHTTPServer):
    """Serves a folder, and counts the requests."""

    request_queue_size = 64
    requests = 0

    def handle_error(self, *_: object) -> None:
        pass


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Site

    def do_GET(self) -> None:
        self.server.requests += 1
        super().do_GET()

    def send_error(self, code: int, *_: object) -> None:
        self.send_response(code)  # the library's own reply closes the connection, which real servers keep
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[Site]:
    with Site(("127.0.0.1", 0), partial(_Handler, directory=folder)) as site:
        threading.Thread(target=site.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()


def ask(tools: Tools, host: str, row: Any) -> str:
    return tools.search(f"site:{host}/{row['root']}/ {row['question']}", MANUAL_BUDGET)[: 4 * MANUAL_BUDGET]


def measure_answers(manuals: Path, by_site: dict[str, list[Any]], is_cold: bool) -> None:
    """With `is_cold`, nothing is kept between questions. Otherwise each site starts cold and is asked in order."""
    print("Every question from a cold start" if is_cold else "Each site from a cold start, then its other questions")
    answered, requests = [], []
    with running(cache_ttl=0 if is_cold else 3_600) as tools:
        for name, asked in by_site.items():
            with served(manuals) as site:
                for row in asked:
                    site.requests = 0
                    answered.append(is_answered(row, ask(tools, f"127.0.0.1:{site.server_port}", row)))
                    requests.append(site.requests)
            print(f"  {name:24}{fmean(answered[-len(asked) :]):.2f}  requests {requests[-len(asked) :]}", flush=True)
    print(f"  {'All':24}{fmean(answered):.2f}  requests: mean {fmean(requests):.1f}, most {max(requests)}")


def mirror_and_search(url: str, question: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder}
        run = partial(subprocess.run, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=False)
        run(["wget", "--quiet", "--mirror", "--no-parent", "--accept", "html", "--directory-prefix", "site", url])
        run([sys.executable, "-m", "webseek", "search", question, "--docs", "site", "--offline", "--timeout", "600"])


def measure_speed(manuals: Path, by_site: dict[str, list[Any]], with_mirror: bool) -> None:
    print("On the 100 ms line: seconds to the first answer, and round trips for later questions that read new pages")
    for name, (first, *others) in by_site.items():
        with served(manuals) as site, Relay(site.server_port) as line, running(cache_ttl=3_600) as tools:
            seconds = []
            for row in (first, *others):
                site.requests, began = 0, time.monotonic()
                ask(tools, line.address, row)
                seconds += [time.monotonic() - began] if site.requests else []
            report = f"  {name:24}first {seconds[0]:.2f}"
            with suppress(ValueError):
                report += f"  later: median {median(seconds[1:]) / ROUND_TRIP_SECONDS:.1f}"
            pages = sum(1 for _ in (manuals / first["root"]).rglob("*.html"))
            if with_mirror and pages > LARGE_SITE_PAGES:
                began = time.monotonic()
                mirror_and_search(f"http://{line.address}/{first['root']}/", first["question"])
                mirror = time.monotonic() - began
                report += f"  wget and an index of {pages} pages: {mirror:.1f}, {mirror / seconds[0]:.0f} times as long"
        print(report, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manuals", type=Path, help="the folder into which the manuals' packages were unpacked")
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--sites", nargs="+", default=(), help="the first part of their questions' ids")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--no-mirror", action="store_true", help="mirroring takes up to a minute a site")
    args = parser.parse_args()
    by_site = defaultdict(list)
    for row in rows(args.data, "questions"):
        if (name := row["id"].rpartition("-")[0]) in args.sites or not args.sites:
            by_site[name].append(row)
    for name in ("Cold", "Session"):
        if name in args.only:
            measure_answers(args.manuals, by_site, name == "Cold")
    if "Speed" in args.only:
        measure_speed(args.manuals, by_site, not args.no_mirror)


if __name__ == "__main__":
    main()
