"""How much of a page survives a full read? Needs lxml and trafilatura, which is the peer.

    python benchmarks/fidelity.py [--saved FILE] [--labelled FILE] [--manual FOLDER]... [--half 0|1] [--misses]

--saved      gzipped JSON lines of {id, url, html}: threads and documentation pages, judged by their own markup
--manual     an HTML manual, of which up to 40 pages are taken and judged in the same way
--labelled   gzipped JSON lines of {type, url, html, text}: word F1 against `text`, forums aside

The pages are served on 127.0.0.1 and read through `webseek mcp` in a throwaway home, or with --direct by the
extractor alone. CPU is that of the extractors, each run on the same pages in this process.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
import unicodedata
from collections import Counter, defaultdict
from contextlib import contextmanager, nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import mean

import trafilatura

from fidelity_truth import judge
from webseek.core.errors import ReadError
from webseek.extract.formats import extract

PAGES_A_MANUAL = 40
URL = "https://example.org/manual/page.html"


def direct(html):
    try:
        return extract(html.encode(), URL, "text/html; charset=utf-8").text
    except ReadError:
        return ""


def peer(html):
    return trafilatura.extract(html, url=URL, output_format="markdown", include_links=True) or ""


@contextmanager
def through_mcp():
    served = {}

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in served else 404)
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(served.get(self.path, b""))

        def log_message(self, *_):
            pass

    def ask(method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=mcp.stdin, flush=True)
        return next(reply for reply in map(json.loads, mcp.stdout) if reply.get("id") == 1).get("result", {})

    def read(html):
        path = f"/{len(served)}.html"
        served[path] = html.encode()
        arguments = {"url": f"http://127.0.0.1:{site.server_port}{path}", "tokens": 100_000}
        reply = ask("tools/call", name="web_read", arguments=arguments)
        return "" if reply.get("isError") else "".join(block.get("text", "") for block in reply.get("content", []))

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site, tempfile.TemporaryDirectory() as home:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        Path(home, "config.toml").write_text('keyless = false\n[read]\nallow_hosts = ["127.0.0.1"]\nreaders = []\n')
        env = {"PATH": os.defpath, "HOME": home, "WEBSEEK_HOME": home}
        command = [sys.executable, "-m", "webseek", "mcp"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8", env=env) as mcp:
            ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "b", "version": "1"})
            print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=mcp.stdin, flush=True)
            yield read
        site.shutdown()


def rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def manual_pages(folder):
    files = [
        file
        for file in sorted(Path(folder).rglob("*.html"))
        if file.is_file()
        and 8_000 < file.stat().st_size < 300_000
        and not re.search(r"index|_modules|_source|search", str(file.relative_to(folder)))
    ]
    return {str(file): file.read_text("utf-8", "replace") for file in files[:: len(files) // PAGES_A_MANUAL + 1]}


def kept(pages, read, show_misses=False):
    tally = defaultdict(lambda: [0, 0])
    for name, html in pages.items():
        for kind, text, is_kept in judge(html, read(html)):
            tally[kind][0] += is_kept
            tally[kind][1] += 1
            if show_misses and not is_kept:
                print("  lost:", name, kind, repr(text[:100]))
    return ", ".join(f"{kind} {count}/{total}" for kind, (count, total) in sorted(tally.items()))


def cpu(pages, *readers):
    """The CPU seconds that each reader takes over the pages: the least of three turns at each page."""

    def seconds(read, html):
        start = time.process_time()
        read(html)
        return time.process_time() - start

    totals = [0.0] * len(readers)
    for html in pages.values():
        turns = [[seconds(read, html) for read in readers] for _ in range(3)]
        totals = [total + min(own) for total, *own in zip(totals, *turns, strict=True)]
    return totals


def words(text):
    text = re.sub(r"https?://\S+| \{#\S+\}", " ", re.sub(r"\]\([^)]*\)", "]", text))
    return Counter(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def word_scores(labelled, read):
    """Mean precision, recall and F1."""
    scores = []
    for row in labelled:
        got, wanted = words(read(row["html"])), words(row["text"])
        shared = (got & wanted).total()
        sizes = (got.total(), wanted.total(), (got.total() + wanted.total()) / 2)
        scores.append([shared / max(size, 1) for size in sizes])
    return "precision {:.3f}, recall {:.3f}, F1 {:.3f}".format(*map(mean, zip(*scores, strict=True)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--saved")
    parser.add_argument("--labelled")
    parser.add_argument("--manual", action="append", default=[])
    parser.add_argument("--half", type=int, choices=(0, 1), help="only the even or the odd rows of --labelled")
    parser.add_argument("--direct", action="store_true")
    parser.add_argument("--peer", action="store_true", help="also score trafilatura, and compare CPU")
    parser.add_argument("--misses", action="store_true", help="list each lost item")
    args = parser.parse_args()
    sets = {"saved pages": {row["url"]: row["html"] for row in rows(args.saved)}} if args.saved else {}
    sets |= {folder: manual_pages(folder) for folder in args.manual}
    if empty := [name for name, pages in sets.items() if not pages]:
        parser.error(f"{empty[0]} has no HTML pages. Links to folders are not followed.")
    with nullcontext(direct) if args.direct else through_mcp() as read:
        for name, pages in sets.items():
            print(f"{name}: {kept(pages, read, args.misses)}", flush=True)
            if args.peer:
                ours, theirs = cpu(pages, direct, peer)
                print(f"  trafilatura: {kept(pages, peer)}")
                print(f"  CPU: {1000 * ours / len(pages):.1f} ms a page, {ours / theirs:.2f} of trafilatura's")
        if args.labelled:
            chosen = rows(args.labelled)[slice(None) if args.half is None else slice(args.half, None, 2)]
            labelled = [row for row in chosen if row["type"] != "forum"]
            print(f"{len(labelled)} labelled pages: {word_scores(labelled, read)}")
            if args.peer:
                print(f"  trafilatura: {word_scores(labelled, peer)}")


if __name__ == "__main__":
    main()
