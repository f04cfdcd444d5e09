"""The fault storm: concurrent searches while providers misbehave, processes are killed and the store breaks.

    scripts/offline .venv/bin/python benchmarks/storm [--searches 10000] [--seed 1]

Linux only: the store lives on a small tmpfs in a mount namespace, so that it can really be full or read-only. The seed
fixes each provider's answer to each query and the moments of the kills; how the processes interleave is up to the
scheduler. Exit status 1 means that a promise was broken.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from providers_in_trouble import BLOCKED, CHAINS, DEADLINE, KEY, MONTHLY_LIMIT, RATE, Providers
from store_in_trouble import TROUBLES, small_disk

WORKER = Path(__file__).with_name("worker.py")
PROCESSES = 3
SEARCHES_IN_A_PROCESS = 40
MOST_IN_A_ROUND = 500
KILLED_SHARE = 0.3


class Margins(NamedTuple):
    late_ms: int  # how far a search may pass its deadline
    rate_seconds: int  # the stretch over which a rate is judged


PROMISED, ON_A_BUSY_MACHINE = Margins(250, 1), Margins(2_000, 8)


@dataclass
class Tally:
    searches: int = 0
    kills: int = 0
    latest_ms: float = -1000 * DEADLINE
    statuses: Counter[str] = field(default_factory=Counter)
    broken: list[str] = field(default_factory=list)


def run_worker(home: Path, providers: Providers, name: str, chain: str) -> tuple[str, bool]:
    """One process's output, and whether it was killed."""
    chance = Random(name)
    # A changed key wipes a provider's record of failures. With one key the wild ones would soon all be resting.
    env = {**providers.variables(chance.randrange(1000)), "HOME": str(home), "WEBSEEK_CHAIN": CHAINS[chain]}
    command = [sys.executable, WORKER, name, str(SEARCHES_IN_A_PROCESS)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as worker:
        lines = chance.randint(1, SEARCHES_IN_A_PROCESS - 10) if chance.random() < KILLED_SHARE else None
        output = "".join(itertools.islice(worker.stdout, lines))
        if lines:
            time.sleep(chance.random() / 100)
            worker.kill()
    return output, bool(lines)


def judge(output: str, killed: bool, chain: str, tally: Tally) -> None:
    tally.kills += killed
    tally.broken += [f"{planted} was printed" for planted in (KEY, BLOCKED) if planted in output.lower()]
    if not killed and len(output.splitlines()) != SEARCHES_IN_A_PROCESS:
        tally.broken.append(f"a process printed {len(output.splitlines())} lines")
    for line in output.splitlines():
        try:
            search = json.loads(line)
        except ValueError:
            tally.broken.append(f"stray output: {line}")
            continue
        tally.searches += 1
        tally.latest_ms = max(tally.latest_ms, 1000 * (search["seconds"] - DEADLINE))
        tally.statuses.update(attempt["status"] for attempt in search["outcome"]["attempts"])
        if "healthy" in CHAINS[chain] and not search["outcome"]["results"]:
            tally.broken.append(f"no results despite a healthy provider: {line}")


def run_round(folder: Path, name: str, trouble: str, searches: int, margins: Margins, tally: Tally) -> None:
    goal, numbers = tally.searches + searches, itertools.count()
    with ExitStack() as stack:
        providers = stack.enter_context(Providers(folder))
        home = stack.enter_context(small_disk(folder / "home"))
        providers.configure(home)
        judge(*run_worker(home, providers, f"{name} first", "limited"), "limited", tally)

        def keep_searching(_: int) -> None:
            while tally.searches < goal:
                worker = f"{name} {next(numbers)}"
                chain = Random(f"{worker} chain").choice(list(CHAINS))
                judge(*run_worker(home, providers, worker, chain), chain, tally)

        with TROUBLES[trouble](home, Random(name)), ThreadPoolExecutor(PROCESSES) as pool:
            list(pool.map(keep_searching, range(PROCESSES)))
        tally.broken += providers.overspent(margins.rate_seconds)
        for file in filter(Path.is_file, home.rglob("*")):
            content = file.read_bytes().lower()
            tally.broken += [f"{each} is in {file.name}" for each in (KEY, BLOCKED) if each.encode() in content]
        time.sleep(0.5)
        tally.broken += [f"left running: {command[:80]}" for command in running_from(folder)]


def running_from(folder: Path) -> list[str]:
    commands = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            commands.append((process / "cmdline").read_text().replace("\0", " "))
    return [command for command in commands if str(folder) in command]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--searches", type=int, default=10_000)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--busy", action="store_true", help="allow for a machine that stalls, as CI's may")
    parser.add_argument("--store", choices=TROUBLES, action="append", help="only this trouble")
    args = parser.parse_args()
    margins = ON_A_BUSY_MACHINE if args.busy else PROMISED
    tallies = {trouble: Tally() for trouble in args.store or TROUBLES}
    share = -(-args.searches // len(tallies))
    print(f"Deadline {DEADLINE} s, rate {RATE} a second, monthly limit {MONTHLY_LIMIT} in each round.\n")
    print("| Store | Searches | Processes killed | Failed attempts | Latest past the deadline | Promises broken |")
    print("|---|--:|--:|--:|--:|--:|")
    for trouble, tally in tallies.items():
        while tally.searches < share:
            with tempfile.TemporaryDirectory() as folder:
                name = f"{args.seed} {trouble} {-(-tally.searches // MOST_IN_A_ROUND)}"
                run_round(Path(folder), name, trouble, min(MOST_IN_A_ROUND, share - tally.searches), margins, tally)
        if tally.latest_ms > margins.late_ms:
            tally.broken.append(f"a search ended {tally.latest_ms:.0f} ms past its deadline")
        failed = tally.statuses.total() - tally.statuses["ok"] - tally.statuses["skipped"]
        cells = (trouble, f"{tally.searches:,}", tally.kills, f"{failed:,}", f"{tally.latest_ms:.0f} ms")
        print(f"| {' | '.join(map(str, cells))} | {len(tally.broken)} |", flush=True)
    print("\nAttempts:", dict(sum((tally.statuses for tally in tallies.values()), Counter()).most_common()))
    for trouble, tally in tallies.items():
        for promise in tally.broken[:5]:
            print(f"BROKEN, {trouble}: {promise[:1000]}")
    return int(any(tally.broken for tally in tallies.values()))


if __name__ == "__main__":
    if not os.environ.get("STORM_HAS_ITS_OWN_MOUNTS"):
        os.environ["STORM_HAS_ITS_OWN_MOUNTS"] = "1"
        os.execvp("unshare", ["unshare", "--mount", *sys.orig_argv])
    sys.exit(main())
