"""Docs of installed packages: questions in prose, and speed. Usage: packages.py [PROJECT]

PROJECT has the packages of package_questions.tsv installed; `.ci/tools` makes one.
"""

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import webseek
from package_names import wait_for_index

TOOLS = Path(os.environ.get("WEBSEEK_TOOLS") or Path.home() / ".cache" / "webseek-tools")
# Prints the seconds that a first search takes, and its peak memory plus the indexing job's, in KiB.
FIRST_SEARCH = """
import resource, sys, threading, time
began = time.monotonic()
import webseek
assert webseek.search("error", package=sys.argv[1], providers=["docs"], count=5).results
print(time.monotonic() - began)
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join(5)
print(sum(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)))
"""


def printed(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()


def questions():
    rows = defaultdict(list)
    for line in Path(__file__).with_name("package_questions.tsv").read_text("utf-8").splitlines()[1:]:
        package, question, pattern = line.split("\t")
        rows[package].append((question, pattern))
    return rows


def folder_of(project, package):
    return next(project.glob(f".venv/lib/*/site-packages/{package}"), project / "node_modules" / package)


def reply(client, question, **options):
    try:
        return client.search(question, providers=["docs"], **options).to_text()
    except webseek.WebseekError:
        return ""


def main(project):
    os.chdir(project)
    totals = defaultdict(int)
    print("| Package | First search, s | Peak MiB | Later, ms | `--package` | `--docs` |\n|---" + "|--:" * 5 + "|")
    for package, rows in questions().items():
        seconds, kib = map(float, printed(sys.executable, "-P", "-c", FIRST_SEARCH, package))
        with webseek.Client() as client:
            wait_for_index(client, package)
            missed = []
            times, ours, plain = [], 0, 0
            for question, pattern in rows:
                began = time.perf_counter()
                text = reply(client, question, package=package)
                times.append(time.perf_counter() - began)
                ours += bool(re.search(pattern, text))
                plain += bool(re.search(pattern, reply(client, question, docs=[folder_of(project, package)])))
                missed += [] if re.search(pattern, text) else [json.dumps(question)]
        cells = f"{seconds:.1f} | {kib / 1024:.0f} | {1000 * statistics.median(times):.0f}"
        print(f"| {package} | {cells} | {ours}/{len(rows)} | {plain}/{len(rows)} |", flush=True)
        if missed:
            print("missed:", *missed, file=sys.stderr)
        for key, value in {"ours": ours, "plain": plain, "rows": len(rows)}.items():
            totals[key] += value
    print("| All | | | | {ours}/{rows} | {plain}/{rows} |".format(**totals))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["WEBSEEK_HOME"] = home
        main(Path(sys.argv[1]).resolve() if sys.argv[1:] else TOOLS / "packages")
