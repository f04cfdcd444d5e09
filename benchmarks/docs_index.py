"""Measures building and searching a docs index, each in a new process. For Linux."""

import argparse
import os
import re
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
from webseek.corpora.search import search_folders
assert search_folders(sys.argv[1], [Path(sys.argv[2])], Path(sys.argv[3]), 8).hits
"""
# Its own `ru_maxrss` would start at ours. That of its children is the largest of the indexing job and its workers.
PEAKS = """
import resource
print(open("/proc/self/status").read(), "VmHWM:", resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
STARTS = {"a bare interpreter": "pass", "one with the imports done": "import webseek.corpora.search"}
QUESTIONS = ["TaskGroup", "os.path.join", "how to read a file line by line in python", "sort a dict by value"]
ROUNDS = 5
MIB = 1 << 20


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_bytes: int


def run(code: str, *arguments: str | Path) -> Cost:
    code += PEAKS
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=subprocess.PIPE, text=True) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The search failed.")
    peak = 1024 * max(map(int, re.findall(r"VmHWM:\s*(\d+)", printed)))
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def build_before(source: Path, docs: Path) -> Cost:
    """The same build by release 0.2, whose `src` folder is `source`."""
    code = f"import sys; sys.path.insert(0, {str(source)!r})" + SEARCH.replace("corpora", "docs")
    with tempfile.TemporaryDirectory() as index:
        return run(code, QUESTIONS[0], docs, index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=Path, default=Path("/usr/share/doc/python3.11/html"))
    parser.add_argument("--before", type=Path, help="the src folder of release 0.2, to compare wall times with")
    args = parser.parse_args()
    docs = args.docs
    if not docs.is_dir():
        parser.error(f"{docs} is missing. Install Debian's python3.11-doc, or pass --docs.")
    with tempfile.TemporaryDirectory() as index, tempfile.TemporaryDirectory() as bytecode:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        os.environ["PYTHONPYCACHEPREFIX"] = bytecode
        build = run(SEARCH, QUESTIONS[0], docs, index)
        size = sum(file.stat().st_size for file in Path(index).iterdir())
        rounds = [
            (run(SEARCH, question, docs, index), {start: run(code) for start, code in STARTS.items()})
            for question in QUESTIONS * ROUNDS
        ]
    print(
        f"Build: {build.cpu:.1f} s of CPU, {build.wall:.1f} s in all, {build.peak_bytes // MIB} MiB in one process,"
        f" {size // MIB} MiB on disk (goal: 30 s and 300 MiB of memory)"
    )
    if args.before:
        print(
            f"Wall time of the build, against 0.2: {build.wall / build_before(args.before, docs).wall:.2f} (goal: 0.5)"
        )
    for start in STARTS:
        ms = 1000 * median(search.wall - starts[start].wall for search, starts in rounds)
        print(f"Search, beyond the start of {start}: {ms:.0f} ms (goal: 100 ms)")


if __name__ == "__main__":
    main()
