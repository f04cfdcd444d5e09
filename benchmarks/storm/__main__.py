"""The fault storm: searches and reads while providers and sites misbehave, processes are killed and the store breaks.

Further scenes trouble docs sites, indexing jobs, package managers and the gateway's upstream, one case at a time.

    scripts/offline .venv/bin/python benchmarks/storm [--searches 4000] [--seed 1] [--scene NAME]

Linux only. It has a mount namespace, where the store lives on a small tmpfs that can really be full or read-only, and a
PID namespace, where any process left behind is seen. The seed fixes each provider's answer to each query and the
moments of the kills; how the processes interleave is up to the scheduler. Exit status 1 is a broken promise.
"""

import argparse
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from random import Random
from types import ModuleType
from typing import NamedTuple
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

import docs_sites_in_trouble
import jobs_in_trouble
import managers_in_trouble
import streams_in_trouble
from episodes import WORKER
from promises import ON_A_BUSY_MACHINE, PROMISED, Margins, Tally, left_running, planted_in
from providers_in_trouble import BLOCKED, CHAINS, DEADLINE, KEY, MONTHLY_LIMIT, RATE, Providers
from settings_in_trouble import save
from sites_in_trouble import ANSWER, APPS, HOSTILE, PLAIN, prepare, site
from store_in_trouble import TROUBLES, Trouble, again_and_again, small_disk

from support.fakes import Fake, by_request

MOST_IN_A_ROUND = 1_000
KILLED_SHARE = 0.3
WHOLE_STORM = 4_000  # searches


class Scene(NamedTuple):
    share: float  # of the searches
    trouble: Trouble = TROUBLES["sound"]
    chains: tuple[str, ...] = tuple(CHAINS.values())  # an empty one leaves it to config.toml
    searches: int = 40  # by one process
    pages: tuple[str, ...] = PLAIN  # read by one process
    deadline: float = DEADLINE
    processes: int = 3  # at once


SCENES = {
    **{f"store {name}": Scene(0.17, trouble) for name, trouble in TROUBLES.items()},
    "settings saved": Scene(0.1, again_and_again(save, 0.3), ("",)),
    "hostile pages": Scene(0.04, chains=("healthy",), searches=15, pages=HOSTILE, processes=2),
    "browser": Scene(0.012, chains=("healthy",), searches=10, pages=APPS, deadline=12, processes=1),
}
# These go through a list of cases, once in the whole storm and in part in a smaller one.
CASE_SCENES = {
    "docs sites": docs_sites_in_trouble,
    "indexing killed": jobs_in_trouble,
    "package managers": managers_in_trouble,
    "gateway streams": streams_in_trouble,
}


@dataclass
class Round:
    scene: Scene
    home: Path
    providers: Providers
    site_url: str
    margins: Margins
    tally: Tally

    def run_process(self, name: str, chain: str, queries: int, pages: Sequence[str], kill: bool) -> None:
        chance = Random(name)
        # A changed key wipes a provider's record of failures. With one key the wild ones would soon all be resting.
        key_number = chance.randrange(1000)
        env = {**self.providers.variables(key_number), "HOME": str(self.home), "WEBSEEK_CHAIN": chain}
        # Every tenth query is one that the other processes ask too, so that the cache takes part.
        calls = [f"widget {n}" if n % 10 == 9 else f"widget {name} {n}" for n in range(queries)]
        for place, page in enumerate(pages):
            calls.insert(place * queries // len(pages), f"{self.site_url}/{page}?n={key_number}")
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen([sys.executable, WORKER, *calls], env=env, **pipes) as worker:
            output = "".join(itertools.islice(worker.stdout, chance.randint(1, queries) if kill else None))
            if kill:  # a browser needs a while to be worth leaving behind
                time.sleep(chance.uniform(1, 3) if pages == APPS else chance.random() / 100)
                worker.kill()
        self.tally.kills += kill
        self.tally.broken += [f"{planted} was printed" for planted in (KEY, BLOCKED) if planted in output.lower()]
        lines = [line for line in output.splitlines() if not line.startswith("Logged: ")]
        if not kill and len(lines) != len(calls):
            self.tally.broken.append(f"a process printed {len(lines)} lines for {len(calls)} calls")
        for line in lines:
            if promise := self._broken_by(line, chain):
                self.tally.broken.append(f"{promise}: {line}")

    def _broken_by(self, line: str, chain: str) -> str | None:
        try:
            call, tally = json.loads(line), self.tally
        except ValueError:
            return "stray output"
        excused = tally.time(call, self.scene.deadline, self.margins)
        if call.get("kind") == "settings":  # a new process may find a file in mid-save, and refuse
            tally.searches += not call["asked"].startswith("http")
            tally.statuses["refused in mid-save"] += 1
            return "sound settings were refused" if chain else None
        if outcome := call.get("outcome"):
            tally.searches += 1
            tally.statuses.update(attempt["status"] for attempt in outcome["attempts"])
            may_fail = excused or chain == CHAINS["doomed"]
            return None if outcome["results"] or may_fail else "no results despite a healthy provider"
        page, text = urlsplit(call["asked"]).path[1:], call.get("page", {}).get("text")
        tally.reads[f"{page} {call.get('kind', 'read')}"] += 1
        if (page == "good" and not excused) or (text is not None and page != "reopened"):
            return None if ANSWER in (text or "") else "a page was not read"
        return None


def run_round(folder: Path, name: str, scene: Scene, searches: int, margins: Margins, tally: Tally) -> None:
    goal, numbers = tally.searches + searches, itertools.count()
    with ExitStack() as stack:
        providers = stack.enter_context(Providers(folder))
        home = stack.enter_context(small_disk(folder / "home"))
        providers.configure(home, scene.deadline)
        prepare(folder)
        this = Round(scene, home, providers, stack.enter_context(Fake(by_request(site))).url, margins, tally)
        this.run_process(f"{name} first", CHAINS["limited"], 1, (), kill=False)  # makes the store

        def keep_calling(_: int) -> None:
            while tally.searches < goal and len(tally.broken) < 100:
                chance = Random(f"{name} {(number := next(numbers))} plan")
                kill = number == 1 or (number > 1 and chance.random() < KILLED_SHARE)
                this.run_process(f"{name} {number}", chance.choice(scene.chains), scene.searches, scene.pages, kill)

        with scene.trouble(home, Random(name)), ThreadPoolExecutor(scene.processes) as pool:
            list(pool.map(keep_calling, range(scene.processes)))
        tally.broken += providers.overspent(margins.rate_seconds) + providers.strays()
        tally.broken += planted_in(home, KEY, BLOCKED) + left_running(margins)


def run_scene(name: str, scene: Scene, searches: int, margins: Margins) -> Tally:
    tally = Tally()
    for number in range(rounds := math.ceil(searches / MOST_IN_A_ROUND)):
        with tempfile.TemporaryDirectory() as folder:
            run_round(Path(folder), f"{name} {number}", scene, math.ceil(searches / rounds), margins, tally)
    if scene.pages == APPS and margins == PROMISED and not tally.reads["app read"]:
        tally.broken.append("the browser drew no page")
    return tally


def run_cases(name: str, scene: ModuleType, share: float, margins: Margins) -> Tally:
    tally, cases = Tally(), Random(name).sample(scene.CASES, len(scene.CASES))
    chosen = list(itertools.islice(itertools.cycle(cases), math.ceil(share * len(cases))))
    with tempfile.TemporaryDirectory() as folder:
        scene.run(Path(folder), name, chosen, margins, tally)
        tally.broken += left_running(margins)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--searches", type=int, default=WHOLE_STORM)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--busy", action="store_true", help="allow for a machine that stalls, as CI's may")
    parser.add_argument("--scene", choices=[*SCENES, *CASE_SCENES], action="append", help="only this one's share")
    args = parser.parse_args()
    margins = ON_A_BUSY_MACHINE if args.busy else PROMISED
    print(f"Deadline {DEADLINE} s, rate {RATE} a second, monthly limit {MONTHLY_LIMIT} in each round.\n")
    print(
        "| Scene | Searches | Reads | Processes killed | Failed attempts | Latest past the deadline | Promises broken |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    tallies = {}
    for name in args.scene or [*SCENES, *CASE_SCENES]:
        if scene := SCENES.get(name):
            tally = run_scene(f"{args.seed} {name}", scene, math.ceil(args.searches * scene.share), margins)
        else:
            tally = run_cases(f"{args.seed} {name}", CASE_SCENES[name], args.searches / WHOLE_STORM, margins)
        tallies[name] = tally
        if tally.latest_ms > margins.late_ms:
            tally.broken.append(f"a call ended {tally.latest_ms:.0f} ms past its deadline")
        failed = tally.statuses.total() - tally.statuses["ok"] - tally.statuses["skipped"]
        counts = [f"{count:,}" for count in (tally.searches, tally.reads.total(), tally.kills, failed)]
        print(f"| {name} | {' | '.join(counts)} | {tally.latest_ms:.0f} ms | {len(tally.broken)} |", flush=True)
    print("\nAttempts:", dict(sum((tally.statuses for tally in tallies.values()), Counter()).most_common()))
    print("Reads:", dict(sorted(sum((tally.reads for tally in tallies.values()), Counter()).items())))
    if args.busy:
        print("Calls that ran out of time while waiting for a core:", sum(tally.stalled for tally in tallies.values()))
    for name, tally in tallies.items():
        for promise in tally.broken[:20]:
            print(f"BROKEN, {name}: {promise[:1000]}")
    return int(any(tally.broken for tally in tallies.values()))


if __name__ == "__main__":
    if os.getpid() != 1:
        os.execvp("unshare", ["unshare", "--mount-proc", "--pid", "--kill-child", *sys.orig_argv])
    sys.exit(main())
