"""Run seeded fuzz cases until the time is up. See README beside this file."""

import argparse
import itertools
import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from chance import Chance

HERE = Path(__file__).parent
STRETCH = 200_000  # characters in a long run
SLOW_SECONDS = 20
TIMED_SECONDS = 0.3  # the growth of a quicker case is lost in noise
MOST_GROWTH = 9  # for four times the input: 4 is linear, and 16 quadratic

Case = Callable[[Chance], object]


class TooSlow(BaseException):
    """No handler in the product catches it."""


def all_targets() -> dict[str, Case]:
    sys.path[:0] = [str(HERE), str(HERE.parents[1] / "tests")]
    modules = [import_module(path.stem) for path in sorted(HERE.glob("fuzz_*.py"))]
    return {name: case for module in modules for name, case in module.TARGETS.items()}


def cpu_seconds(case: Case, seed: int, stretch: int) -> float:
    def stop(*_: object) -> None:
        raise TooSlow(f"took over {SLOW_SECONDS} s")

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, SLOW_SECONDS)
    began = time.process_time()
    try:
        case(Chance(seed, stretch))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - began


def try_case(case: Case, seed: int, stretch: int) -> None:
    if cpu_seconds(case, seed, stretch) < TIMED_SECONDS:
        return
    for _ in range(2):  # afresh, since the first run may have loaded a module
        quarter, whole = cpu_seconds(case, seed, stretch // 4), cpu_seconds(case, seed, stretch)
        if whole < max(TIMED_SECONDS, MOST_GROWTH * quarter):
            return
    raise TooSlow(f"took {whole:.2f} s, and {quarter:.2f} s for a quarter of the input")


def run(name: str, case: Case, seeds: Iterable[int], seconds: float, stretch: int) -> int:
    began, tried, faults = time.process_time(), 0, 0
    with suppress(KeyboardInterrupt):  # ends this target, with its totals
        for seed in itertools.takewhile(lambda _: time.process_time() - began <= seconds, seeds):
            try:
                try_case(case, seed, stretch)
            except (Exception, TooSlow) as error:
                faults += 1
                print(f"{name} --seed {seed}: {error!a:.200}", flush=True)
            tried += 1
    print(f"{name}: {tried:,} cases, {faults} faults, {time.process_time() - began:.0f} s of CPU", flush=True)
    return faults


def main() -> int:
    targets = all_targets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="*", help=f"all, or some of: {', '.join(targets)}")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU, for each target")
    parser.add_argument("--cases", type=int, help="stop each target after this many")
    parser.add_argument("--first", type=int, default=0, help="the seed to start at, to go on from an earlier run")
    parser.add_argument("--seed", type=int, help="run this one case")
    parser.add_argument("--stretch", type=int, default=STRETCH, help="characters in a long run")
    args = parser.parse_args()
    names = list(targets) if args.target == ["all"] else args.target
    if not names:
        print(*targets, sep="\n")
    if not set(names) <= set(targets):
        parser.error(f"choose all, or some of: {', '.join(targets)}")
    if names and args.seed is not None:
        try_case(targets[names[0]], args.seed, args.stretch)
        return 0
    seeds = range(args.first, args.first + (args.cases or sys.maxsize))
    return int(sum(run(name, targets[name], seeds, args.seconds, args.stretch) for name in names) > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, USERPROFILE=home, WEBSEEK_HOME=home)
        sys.exit(main())
