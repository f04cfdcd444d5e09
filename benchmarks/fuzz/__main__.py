"""Run seeded fuzz cases until the time is up. See README beside this file."""

import argparse
import itertools
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).parent
SLOW_SECONDS = 5

Case = Callable[[random.Random], object]


def all_targets() -> dict[str, Case]:
    sys.path[:0] = [str(HERE), str(HERE.parents[1] / "tests")]
    modules = [import_module(path.stem) for path in sorted(HERE.glob("fuzz_*.py"))]
    return {name: case for module in modules for name, case in module.TARGETS.items()}


def try_case(case: Case, seed: int) -> None:
    began = time.process_time()
    case(random.Random(seed))
    took = time.process_time() - began
    assert took < SLOW_SECONDS, f"took {took:.1f} s"


def run(name: str, case: Case, seconds: float, most_cases: int | None) -> int:
    end, tried, faults = time.monotonic() + seconds, 0, 0
    for seed in itertools.islice(itertools.count(), most_cases):
        if time.monotonic() > end:
            break
        tried += 1
        try:
            try_case(case, seed)
        except Exception as error:
            faults += 1
            print(f"{name} --seed {seed}: {error!a:.200}", flush=True)
    print(f"{name}: {tried:,} cases, {faults} faults", flush=True)
    return faults


def main() -> int:
    targets = all_targets()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="*", help=f"all, or some of: {', '.join(targets)}")
    parser.add_argument("--seconds", type=float, default=600, help="for each target")
    parser.add_argument("--cases", type=int, help="stop each target after this many")
    parser.add_argument("--seed", type=int, help="run this one case")
    args = parser.parse_args()
    names = list(targets) if args.target == ["all"] else args.target
    if not names or not set(names) <= set(targets):
        parser.error(f"choose all, or some of: {', '.join(targets)}")
    if args.seed is not None:
        try_case(targets[names[0]], args.seed)
        return 0
    return int(sum(run(name, targets[name], args.seconds, args.cases) for name in names) > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(HOME=home, USERPROFILE=home, WEBSEEK_HOME=home)
        sys.exit(main())
