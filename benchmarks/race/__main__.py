"""The race: webseek beside its peers, in one run, against the same loopback providers.

    .ci/tools && scripts/offline .venv/bin/python benchmarks/race

Contestants take turns within each round, so that a busy moment slows them alike. Each figure is a median, and lower
is better in every row. CCS waits 111 s for a hanging provider each time, so `hang` takes eight minutes.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

sys.path.insert(1, str(Path(__file__).parents[2] / "tests"))

import events
from contestants import HOOKS, SERVERS, WEBSEEK, Contestant

Event = Callable[[Contestant], events.Figures]
IN_TURN: dict[str, tuple[Event, list[Contestant]]] = {
    "hook": (events.hook, HOOKS),
    "claude": (events.in_claude_code, HOOKS),
    "mcp": (events.server, SERVERS),
    "parallel": (events.parallel_callers, SERVERS),
    "docs": (events.docs_beside_a_silent_web, [WEBSEEK]),
}
HANGS = [(events.hook_beside_a_hang, HOOKS), (events.server_beside_a_hang, SERVERS)]


def shown(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 20 or value == int(value) else f"{value:.{1 if abs(value) >= 2 else 2}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=[*IN_TURN, "hang"], action="append", help="may be repeated")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    chosen = args.only or [*IN_TURN, "hang"]
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def measure(event: Event, contestant: Contestant) -> None:
        for row, figure in event(contestant):
            table[row][contestant.name].append(figure)

    for contestant in SERVERS:  # fills the disk cache and writes bytecode
        list(events.server(contestant))
    for event, contestants in (IN_TURN[name] for name in chosen if name in IN_TURN):
        for contestant in contestants * args.rounds:
            measure(event, contestant)
    if "hang" in chosen:
        with ThreadPoolExecutor() as pool:  # CCS only waits, so it may do that beside the others
            waiting = [pool.submit(measure, event, contestants[1]) for event, contestants in HANGS]
            for event, contestants in HANGS:
                for contestant in (WEBSEEK, *contestants[2:]):
                    measure(event, contestant)
            for each in waiting:
                each.result()

    print(f"| | {' | '.join(each.name for each in SERVERS)} |\n|---|{'--:|' * len(SERVERS)}")
    for row, figures in table.items():
        medians = {name: median(values) for name, values in figures.items()}
        cells = {name: shown(value) for name, value in medians.items()}
        cells |= {name: f"**{cells[name]}**" for name, value in medians.items() if value == min(medians.values())}
        print(f"| {row} | {' | '.join(cells.get(each.name, '') for each in SERVERS)} |")


main()
