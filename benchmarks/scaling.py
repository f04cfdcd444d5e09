"""Measures time, memory and stored state at a usual size and at ten times that, each in a new process.

For Linux, under scripts/offline, with Debian's python3.11-doc.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from docs_index import MIB, SEARCH, run

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from support.fakes import Fake, searxng
from support.user import chain

DOCS = Path("/usr/share/doc/python3.11/html")
SEARCHES = 1_000
QUICK_TRIES = 3  # a run of under a second is easily disturbed, so the fastest counts
READ = """
import pathlib, sys, webseek
assert webseek.read(pathlib.Path(sys.argv[1]), about="how to split a string").text
"""
SEARCH_OFTEN = """
import asyncio, sys, webseek
async def main():
    async with webseek.Client() as client:
        for number in range(int(sys.argv[1])):
            await client.asearch(f"widget port {number}")
asyncio.run(main())
"""

# Ends the parsing workers, and adds the largest one's peak to the process's own. `run` takes the first such line.
WITH_WORKERS = """
import atexit, re, resource
atexit._run_exitfuncs()
own = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print("VmHWM:", own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

Figures = Iterator[tuple[str, float]]


def measure(what: str, code: str, *arguments: str | Path, tries: int = 1) -> Figures:
    cost = min((run(code + WITH_WORKERS, *arguments) for _ in range(tries)), key=lambda cost: cost.cpu)
    yield f"{what}: CPU, s", cost.cpu
    yield f"{what}: memory, MiB", cost.peak_bytes / MIB


def stored(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*")) / MIB


def docs_index(folder: Path, times: int) -> Figures:
    for copy in range(times):
        shutil.copytree(DOCS, folder / "docs" / str(copy), ignore=shutil.ignore_patterns("_*"))
    command = (SEARCH, "sort a dict by value", folder / "docs", folder / "index")
    yield from measure("Indexing the Python docs", *command)
    yield "Indexing the Python docs: on disk, MiB", stored(folder / "index")
    yield from measure("Searching that index", *command, tries=QUICK_TRIES)


def page(folder: Path, times: int) -> Figures:
    start, mark, rest = (DOCS / "library/stdtypes.html").read_text("utf-8").partition('<section id="built-in-types">')
    content, end_mark, end = rest.rpartition("</section>")
    (file := folder / "page.html").write_text(start + (mark + content + end_mark) * times + end, "utf-8")
    yield from measure("Reading a long page with `--about`", READ, file, tries=QUICK_TRIES)


def cache_and_history(folder: Path, times: int) -> Figures:
    with Fake(searxng(*(f"https://{number}.example/" for number in range(8)))) as provider:
        chain(provider.url)
        yield from measure(f"{SEARCHES:,} searches", SEARCH_OFTEN, str(SEARCHES * times))
    yield f"{SEARCHES:,} searches: cache and history on disk, MiB", stored(folder / "home")


def main() -> None:
    print("| | Usual | Ten times | Growth |\n|---|--:|--:|--:|")
    for case in (docs_index, page, cache_and_history):
        usual, large = {}, {}
        for times, figures in ((1, usual), (10, large)):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["WEBSEEK_HOME"] = f"{folder}/home"
                figures.update(case(Path(folder), times))
        for row, figure in usual.items():
            print(f"| {row} | {figure:.3g} | {large[row]:.3g} | {large[row] / figure:.1f} |", flush=True)


if __name__ == "__main__":
    main()
