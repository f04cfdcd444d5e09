"""The promises that every scene checks, and the tally of a scene."""

import math
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple


class Margins(NamedTuple):
    late_ms: int  # how far a call may pass its deadline
    rate_seconds: int  # the stretch over which a rate is judged
    waiting_seconds: int  # for the children of a killed process to end
    stall_seconds: float  # a call that waited longer than this for a core is not judged on time


PROMISED, ON_A_BUSY_MACHINE = Margins(250, 1, 5, math.inf), Margins(2_000, 8, 30, 0.3)


@dataclass
class Tally:
    searches: int = 0
    kills: int = 0
    stalled: int = 0
    latest_ms: float = 0
    statuses: Counter[str] = field(default_factory=Counter)
    reads: Counter[str] = field(default_factory=Counter)  # by page and ending
    broken: list[str] = field(default_factory=list)

    def time(self, call: dict[str, Any], deadline: float, margins: Margins) -> bool:
        """Record how late a worker's call ended. Returns whether it is excused, for having waited for a core."""
        past_deadline = call["seconds"] - deadline
        excused = call["stalled"] > margins.stall_seconds and past_deadline > -call["stalled"]
        self.stalled += excused
        self.latest_ms = max(self.latest_ms, 0 if excused else 1000 * past_deadline)
        return excused


def other_processes() -> dict[int, str]:
    """The command of each live process in the namespace, by its id. The storm is the first, and began the others."""
    commands = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            commands[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ")
    return {pid: command for pid, command in commands.items() if command and pid != 1}


def left_running(margins: Margins) -> list[str]:
    give_up = time.monotonic() + margins.waiting_seconds
    while other_processes() and time.monotonic() < give_up:
        time.sleep(0.1)
    return [f"left running: {command[:120]}" for command in other_processes().values()]


def planted_in(folder: Path, *planted: str) -> list[str]:
    found = []
    for file in filter(Path.is_file, folder.rglob("*")):
        content = file.read_bytes().lower()
        found += [f"{each} is in {file.name}" for each in planted if each.encode() in content]
    return found
