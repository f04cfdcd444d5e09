"""Every feature through every interface, cold and warm, on a small and a large input, beside its floor.

    .ci/tools && scripts/offline .venv/bin/python benchmarks/features

../README.md has the method.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

sys.path.insert(1, str(Path(__file__).parents[1] / "slow_line"))
sys.path.insert(1, str(Path(__file__).parents[2] / "tests"))

from interfaces import INTERFACES, Ask, Interface
from jobs import Call, Job, jobs
from world import World

THINK_SECONDS = 1  # a model's turn before its first call
GIVE_UP_SECONDS = 120


def until_answered(ask: Ask, call: Call, show: bool) -> float:
    """Milliseconds until a complete reply has the expected text. One that says to ask again is followed by a call."""
    began = time.perf_counter()
    while call.expected not in (reply := ask(call.tool, call.arguments)) or "again shortly" in reply:
        if "again" not in reply or time.perf_counter() - began > GIVE_UP_SECONDS:
            sys.exit(f"{call} was not answered:\n{reply}")
    taken = 1000 * (time.perf_counter() - began)
    if show:
        print(f"{call}: {taken:.0f} ms\n{reply}\n", file=sys.stderr)
    return taken


def has_detached_job() -> bool:
    """Whether an indexing, download or comparison job runs in this network namespace."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if b".job\0" in (process / "cmdline").read_bytes() and (process / "ns/net").samefile("/proc/self/ns/net"):
                return True
    return False


def measure(world: World, job: Job, interface: Interface, show: bool) -> tuple[float, float]:
    """The cold and the warm time."""
    with tempfile.TemporaryDirectory() as home, interface(world.user(home, job.settings), job.project or home) as ask:
        time.sleep(THINK_SECONDS if interface is not INTERFACES["Command"] else 0)
        cold = until_answered(ask, job.calls[0], show)
        while has_detached_job():
            time.sleep(0.1)
        return cold, median(until_answered(ask, call, show) for call in job.calls[1:])


def shown(milliseconds: float) -> str:
    return f"{milliseconds:,.0f}" if milliseconds >= 9.5 or not milliseconds else f"{milliseconds:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", metavar="TEXT", help="the rows whose names have this text")
    parser.add_argument("--interface", action="append", choices=INTERFACES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--show", action="store_true", help="print each reply")
    args = parser.parse_args()
    names = args.interface or list(INTERFACES)
    print(f"| Cold / warm, ms | Floor | {' | '.join(names)} |\n|---|{'--:|' * (len(names) + 1)}")
    with World() as world:
        for job in jobs(world):
            if args.only and not any(text.lower() in job.name.lower() for text in args.only):
                continue
            times = defaultdict(list)
            for _ in range(args.rounds):
                times["Floor"].append(job.floor())
                for name in names:
                    if not (job.project and name == "HTTP"):  # a server has no project, and so no packages
                        times[name].append(measure(world, job, INTERFACES[name], args.show))
            cells = (" / ".join(map(shown, map(median, zip(*times[name], strict=True)))) for name in ["Floor", *names])
            print(f"| {job.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
