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
WARM_UP_PAGES = 120  # enough to start the indexing job and its workers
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


def build(code: str, docs: Path, index: Path) -> Cost:
    """The cost of the first search of `docs`. A small build comes first, so that no time goes to compiling modules."""
    with tempfile.TemporaryDirectory() as small:
        for number in range(WARM_UP_PAGES):
            Path(small, f"{number}.html").write_text(f"<p>{QUESTIONS[0]}<!--{' ' * 10_000}-->")
        run(code, QUESTIONS[0], small, Path(small, ".index"))
    return run(code, QUESTIONS[0], docs, index)


def compare_builds(docs: Path, source: Path, scratch: Path) -> None:
    """Prints the time of a build beside that of release 0.2, whose `src` folder is `source`."""
    code = f"import sys; sys.path.insert(0, {str(source.resolve())!r})" + SEARCH.replace("corpora", "reading.docs")
    before, now = build(code, docs, scratch / "before"), build(SEARCH, docs, scratch / "now")
    for name, cost in ("0.2", before), ("this version", now):
        print(f"Build by {name}: {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s in all")
    print(f"Wall time against 0.2, on {len(os.sched_getaffinity(0))} cores: {now.wall / before.wall:.2f} (goal: 0.5)")


def measure(docs: Path, index: Path) -> None:
    cost = build(SEARCH, docs, index)
    size = sum(file.stat().st_size for file in index.iterdir())
    print(
        f"Build: {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s in all, {cost.peak_bytes // MIB} MiB in one process,"
        f" {size // MIB} MiB on disk (goal: 30 s and 300 MiB of memory)"
    )
    rounds = [
        (run(SEARCH, question, docs, index), {start: run(code) for start, code in STARTS.items()})
        for question in QUESTIONS * ROUNDS
    ]
    for start in STARTS:
        ms = 1000 * median(search.wall - starts[start].wall for search, starts in rounds)
        print(f"Search, beyond the start of {start}: {ms:.0f} ms (goal: 100 ms)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=Path, default=Path("/usr/share/doc/python3.11/html"))
    parser.add_argument("--before", type=Path, help="only compare the build with release 0.2's, from this src folder")
    args = parser.parse_args()
    if not args.docs.is_dir():
        parser.error(f"{args.docs} is missing. Install Debian's python3.11-doc, or pass --docs.")
    if args.before and not (args.before / "webseek" / "reading").is_dir():
        parser.error(f"{args.before} is not the src folder of release 0.2.")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(scratch, "bytecode"))
        if args.before:
            compare_builds(args.docs, args.before, Path(scratch))
        else:
            measure(args.docs, Path(scratch, "index"))


if __name__ == "__main__":
    main()
