"""One case of a scene: a user with a home and no provider searches during a trouble, and again after it.

What the user searches always holds the answer. So a reply without it must admit that the search failed or is
incomplete, and must not claim that there is nothing to find.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

import tomlkit
from promises import Margins, Tally, other_processes, planted_in
from providers_in_trouble import DEADLINE, KEY

from support.docs_sites import ANSWER, QUESTION
from support.waiting import eventually

WORKER = Path(__file__).with_name("worker.py")
PATIENCE = 120  # seconds: the deadline of a search that is to run to its end, and the time allowed for recovery

_AT_ONCE = 3
_CACHE_SECONDS = 1
_ADMISSION = re.compile(r"failed|could not|not (?:searched|downloaded|end)|still being|was slow|only in part|too large")
_DENIAL = re.compile(r"(?:has|have|lists) no (?:index|page|version|package|such|wheel)|nothing to index")
_PARTIAL_FILES = ("*.draft", "*.new")


class Episode:
    def __init__(self, folder: Path, name: str, margins: Margins, tally: Tally) -> None:
        self.folder, self.chance, self.tally = folder, Random(name), tally
        self.home, self.project, self.programs, self._temporary = (folder / at for at in ("home", "app", "bin", "tmp"))
        self._name, self._margins = name, margins
        for each in (self.home / ".webseek", self.project, self._temporary):
            each.mkdir(parents=True)
        settings = {"keyless": False, "cache_ttl": _CACHE_SECONDS, "read": {"allow_hosts": ["127.0.0.1"]}}
        (self.home / ".webseek" / "config.toml").write_text(tomlkit.dumps(settings))
        env = {"HOME": self.home, "TMPDIR": self._temporary, "PATH": f"{self.programs}:{os.defpath}", "WILD_KEY": KEY}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self._worker = subprocess.Popen([sys.executable, WORKER], env=env, cwd=self.project, bufsize=1, **pipes)

    def require(self, is_kept: object, complaint: str) -> None:
        if not is_kept:
            self.tally.broken.append(f"{self._name}: {complaint}")

    def search(
        self, deadline: float = DEADLINE, query: str = QUESTION, answer: str = ANSWER, **options: Any
    ) -> tuple[bool, str]:
        """Search once and judge the reply. Returns whether it has the answer, and its error and notes."""
        print(json.dumps([query, deadline, options]), file=self._worker.stdin)
        line = self._worker.stdout.readline()
        self.require(KEY not in line, "the key was printed")
        if not line.startswith("{"):
            raise ChildProcessError(line + self._worker.communicate()[0][-600:])
        call = json.loads(line)
        outcome = call.get("outcome", {"error": call.get("error"), "notes": [], "results": [], "attempts": []})
        self.tally.searches += 1
        self.tally.statuses.update([each["status"] for each in outcome["attempts"]] or ["refused"])
        self.tally.time(call, deadline, self._margins)
        is_answered = any(answer in each["snippet"] for each in outcome["results"])
        said = " ".join(dict.fromkeys([outcome["error"] or "", *outcome["notes"]]))
        self.require(is_answered or (_ADMISSION.search(said) and not _DENIAL.search(said)), f"misleading: {said!r}")
        return is_answered, said

    def recover(self, **options: Any) -> None:
        """The trouble is over. Once the cache has expired, a search must find the answer and admit no gap."""
        give_up = time.monotonic() + PATIENCE
        for _ in range(5):  # a job from the time of the trouble may still have to report its failure
            is_answered, said = self.search(PATIENCE, **options)
            if (is_recovered := is_answered and not _ADMISSION.search(said)) or time.monotonic() > give_up:
                break
            time.sleep(_CACHE_SECONDS + 0.1)
        self.require(is_recovered, f"no recovery: {said!r}")

    def jobs(self) -> list[int]:
        """This user's background jobs, whose commands name a path in the home."""
        return [pid for pid, command in other_processes().items() if f".job {self.home}/" in command]

    def kill(self, pid: int) -> None:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            self.tally.kills += 1

    def end(self) -> None:
        self.require(not (rest := self._worker.communicate()[0]), f"stray output: {rest[-600:]}")
        self.require(eventually(lambda: not self.jobs(), PATIENCE), "a job did not end")
        left = [*self._temporary.iterdir(), *(file for name in _PARTIAL_FILES for file in self.home.rglob(name))]
        self.require(not left, f"left on disk: {[file.name for file in left]}")
        self.require(not (leaks := planted_in(self.home, KEY)), str(leaks))


def run_episodes(
    play: Callable[..., None], folder: Path, name: str, cases: Sequence[tuple[str, ...]], margins: Margins, tally: Tally
) -> None:
    """Call `play` with a new episode and the parts of each case."""

    def run_one(number: int, case: tuple[str, ...]) -> None:
        episode = Episode(folder / str(number), f"{name} {number}, {', '.join(case)}", margins, tally)
        try:
            play(episode, *case)
        except ChildProcessError as error:
            episode.require(False, f"stray output: {error}")
        else:
            episode.end()

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        list(pool.map(run_one, range(len(cases)), cases))
