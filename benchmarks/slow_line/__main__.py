"""The race on a slow line: webseek beside its peers, through MCP, with TLS and a round trip of 100 ms.

    .ci/tools && scripts/offline .venv/bin/python benchmarks/slow_line

Figures are medians, in round trips. The servers answer at once and keep their connections, so one round trip is the
least on a kept connection, and three on a new one. Bandwidth and DNS cost nothing here. A peer that has no search
which reads is sent its search, and then all eight reads at once.
"""

import argparse
import json
import ssl
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median

sys.path.insert(1, str(Path(__file__).parents[1] / "race"))
sys.path.insert(1, str(Path(__file__).parents[2] / "tests"))

import trustme
from contestants import MCP_SEARXNG, PI_WEB_ACCESS, SERVERS, WEBSEEK, Contestant
from relay import ROUND_TRIP_SECONDS, Relay
from track import QUERIES, Session, Track

from support.fakes import Fake, Reply, by_request, hang
from support.tools import TOOLS

Call = tuple[str, dict[str, object]]
Figures = Iterator[tuple[str, float]]

# Without robots.txt, which would cost it a connection more for each page.
_FETCH = [str(TOOLS / "mcp-fetch/bin/mcp-server-fetch"), "--ignore-robots-txt", "--allow-private-ips"]
FETCH = Contestant("MCP fetch", _FETCH, "", {})
READERS: dict[str, Callable[[str, str], Call]] = {
    WEBSEEK.name: lambda url, about: ("web_read", {"url": url, "about": about}),
    MCP_SEARXNG.name: lambda url, _: ("web_url_read", {"url": url}),
    PI_WEB_ACCESS.name: lambda url, _: ("fetch_content", {"url": url}),
    FETCH.name: lambda url, _: ("fetch", {"url": url}),
}
ANSWER = "7311"
QUESTION = "which port does the widget daemon listen on"


def page(number: str) -> Reply:
    """30 KB of HTML, with the answer first, where a reader that takes no question finds it too."""
    parts = "".join(
        f"<h2>Part {n}</h2><p>{f'Option {n} of page {number} is explained here. ' * 18}</p>" for n in range(40)
    )
    return Reply(
        f"<title>Guide</title><main><h1>Guide</h1><p>The widget daemon listens on port {ANSWER}.</p>{parts}</main>"
    )


class Caller(Session):
    def round_trips(self, *calls: Call, expect: str) -> float:
        """Until all of `calls` are answered. They are sent at once."""
        began, replies = time.perf_counter(), []
        for name, arguments in calls:
            self._send(id=next(self._ids), method="tools/call", params={"name": name, "arguments": arguments})
        while len(replies) < len(calls):
            if "method" not in (message := json.loads(self._process.stdout.readline())):
                replies.append(message)
        taken = time.perf_counter() - began
        if expect not in json.dumps(replies):
            raise RuntimeError(f"{calls[0][0]} did not answer: {json.dumps(replies)[:500]}")
        return taken / ROUND_TRIP_SECONDS


class Web(ExitStack):
    """A provider and eight sites, each behind a relay of its own. The last site never answers."""

    def __init__(self) -> None:
        super().__init__()
        authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1", "docs.example").configure_cert(tls)
        self._roots = f"{self.enter_context(tempfile.TemporaryDirectory())}/roots.pem"
        authority.cert_pem.write_to_path(self._roots)
        server = self.enter_context(Fake(by_request(self._reply), tls=tls))
        self.provider, *self.sites = (self.enter_context(Relay(server.server_port)).address for _ in range(9))
        self.pages = [f"https://{site}/found/{n}" for n, site in enumerate(self.sites)]

    def enter(self, stack: ExitStack, contestant: Contestant, **env: str) -> Caller:
        def pointed(values: dict[str, str]) -> dict[str, str]:
            return {name: value.replace("{A}", f"https://{self.provider}") for name, value in values.items()}

        files = pointed(contestant.files)
        if contestant is WEBSEEK:
            files[".webseek/config.toml"] += 'read.allow_hosts = ["127.0.0.1"]\n'
        env |= dict.fromkeys(["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE"], self._roots)
        env |= pointed(contestant.env) | {"MCP_HTTP_ALLOW_PRIVATE_URLS": "true"}
        caller = stack.enter_context(Caller(stack.enter_context(Track(replace(contestant, env=env, files=files)))))
        time.sleep(1)  # a model takes longer than this to make its first call
        return caller

    def _reply(self, seen: object) -> object:
        if seen.path == "/search":
            hits = [{"url": url, "title": "Widget guide", "content": "On widgets."} for url in self.pages]
            return Reply({"results": hits, "unresponsive_engines": []})
        return hang if seen.path == "/found/7" else page(seen.path)


def search(contestant: Contestant) -> Call:
    return contestant.tool, {"query": next(QUERIES)}


def reads(web: Web, contestant: Contestant) -> Figures:
    read = READERS[contestant.name]
    with ExitStack() as stack:
        caller = web.enter(stack, contestant)
        for row, number in (("A site's first page", 1), ("Its second page", 2)):
            yield row, caller.round_trips(read(f"https://{web.sites[0]}/{number}", QUESTION), expect=ANSWER)
        # By name, through a proxy: webseek asks a private host such as 127.0.0.1 again for each question.
        caller = web.enter(stack, contestant, HTTPS_PROXY=f"http://{web.sites[0]}", NODE_USE_ENV_PROXY="1")
        caller.round_trips(read("https://docs.example/1", "option 7"), expect="Option")
        yield "A second question on a page", caller.round_trips(read("https://docs.example/1", QUESTION), expect=ANSWER)


def search_that_reads(web: Web, contestant: Contestant) -> Figures:
    with ExitStack() as stack:
        caller = web.enter(stack, contestant)
        if contestant is WEBSEEK:
            taken = caller.round_trips((WEBSEEK.tool, {"query": QUESTION, "read": True}), expect=ANSWER)
        else:
            taken = caller.round_trips(search(contestant), expect="/found/") if contestant.tool else 0
            taken += caller.round_trips(*(READERS[contestant.name](url, "") for url in web.pages), expect=ANSWER)
    yield "A search that reads 8 pages; 1 hangs", taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pause", type=float, default=90, metavar="SECONDS")
    parser.add_argument("--alone", action="store_true", help="without the peers")
    args = parser.parse_args()
    everyone = [WEBSEEK] if args.alone else [*SERVERS, FETCH]
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with Web() as web, ExitStack() as stack:
        searchers = [(each, web.enter(stack, each)) for each in everyone * args.rounds if each.tool]
        for row, pause in (("A first search", 0), (f"A search after {args.pause:g} s", args.pause)):
            time.sleep(pause)
            for each, caller in searchers:
                table[row][each.name].append(caller.round_trips(search(each), expect="/found/"))
        stack.close()
        for event in (reads, search_that_reads):
            for each in everyone * args.rounds:
                for row, figure in event(web, each) if each.name in READERS else ():
                    table[row][each.name].append(figure)
    names = [each.name for each in everyone]
    print(f"| Round trips | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for row, figures in table.items():
        cells = (f"{median(figures[name]):.2f}" if name in figures else "" for name in names)
        print(f"| {row} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
