"""Measures building and searching a docs index, each in a new process. Needs `os.wait4`, so not on Windows."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

SEARCH = """
import sys
from pathlib import Path
from webseek.reading.docs_index import search_docs
assert search_docs(sys.argv[1], [Path(sys.argv[2])], Path(sys.argv[3]), 8)
"""
QUESTIONS = ["TaskGroup", "os.path.join", "how to read a file line by line in python", "sort a dict by value"]
ROUNDS = 5
MIB = 1 << 20


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_bytes: int


def run(*arguments: str | Path) -> Cost:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", *arguments]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The search failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=Path, default=Path("/usr/share/doc/python3.11/html"))
    docs = parser.parse_args().docs
    if not docs.is_dir():
        parser.error(f"{docs} is missing. Install Debian's python3.11-doc, or pass --docs.")
    with tempfile.TemporaryDirectory() as index, tempfile.TemporaryDirectory() as bytecode:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        build = run(SEARCH, QUESTIONS[0], docs, index)
        size = sum(file.stat().st_size for file in Path(index).iterdir())
        pairs = [(run(SEARCH, question, docs, index), run("pass")) for question in QUESTIONS * ROUNDS]
    print(
        f"Build: {build.cpu:.1f} s of CPU, {build.wall:.1f} s in all, {build.peak_bytes // MIB} MiB of memory,"
        f" {size // MIB} MiB on disk (goal: 30 s and 300 MiB of memory)"
    )
    cpu = median(search.cpu - bare.cpu for search, bare in pairs)
    wall = median(search.wall - bare.wall for search, bare in pairs)
    print(f"Search, beyond process start: {1000 * cpu:.0f} ms of CPU, {1000 * wall:.0f} ms in all (goal: 100 ms)")


if __name__ == "__main__":
    main()
