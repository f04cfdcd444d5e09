"""Questions on installed packages, asked through `webseek mcp`, beside ripgrep. quality.md has the method."""

import argparse
import json
import re
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from packages import TOOLS, folder_of, questions
from quality_tools import Tools, running
from webseek.retrieval.analyzer import STOP_WORDS

DATA = Path(__file__).resolve().parents[2] / "shared/data/blind"
PROJECT = TOOLS / "blind-packages"  # has the blind set's packages, and those of FIRST_SEARCHES
BUDGETS = (500, 1500)
TUNED_ON = ("requests", "celery", "structlog", "fastify", "mongoose")
# A question for each large package, and a pattern that a useful reply has.
FIRST_SEARCHES = {
    "openai": ("stream a chat completion", r"stream=True|def stream|def create"),
    "sympy": ("nsolve", r"def nsolve"),
    "aws-sdk": ("putObject", r"putObject\(params"),
}
_INDEXING_SECONDS = 900


class Case(NamedTuple):
    project: Path
    package: str
    question: str
    is_answered: Callable[[str], bool]


def _plain(text: str) -> str:
    """`text` without white space, quotation marks at the starts of lines, and differences between quotes."""
    return re.sub(r"\s+", "", re.sub(r"(?m)^>", "", text)).replace('"', "'").replace("`", "'")


def blind_cases(data: Path, project: Path) -> list[Case]:
    def case(row: dict) -> Case:
        gold = [*map(_plain, row["gold"])]
        return Case(project, row["package"], row["question"], lambda reply: any(g in _plain(reply) for g in gold))

    rows = map(json.loads, (data / "packages.jsonl").read_text("utf-8").splitlines())
    return [case(row) for row in rows if row["gold"]]


def own_cases() -> list[Case]:
    return [
        Case(TOOLS / "packages", package, question, lambda reply, pattern=pattern: bool(re.search(pattern, reply)))
        for package, rows in questions().items()
        for question, pattern in rows
    ]


def ripgrep(case: Case) -> dict[str, str]:
    """ripgrep's lines for any of the question's words, as it prints them and with those that have most words first."""
    words = {word.lower() for word in re.findall(r"\w+", case.question)} - STOP_WORDS
    command = ["rg", "--no-ignore", "--sort=path", "--max-columns=200", "-inF", *(f"-e{word}" for word in words), "."]
    done = subprocess.run(command, cwd=folder_of(case.project, case.package), capture_output=True, check=False)
    lines = [line.removeprefix("./") for line in done.stdout.decode(errors="replace").splitlines()]
    best = sorted(lines, key=lambda line: -sum(map(line.split(":", 2)[-1].lower().__contains__, words)))
    return {"ripgrep": "\n".join(lines[:1000]), "ripgrep, best lines first": "\n".join(best[:1000])}


def frame_size(reply: str) -> int:
    """The characters in the lines that quote nothing."""
    return sum(len(line) + 1 for line in reply.splitlines() if not line.startswith(">"))


def wait_until_indexed(tools: Tools, package: str) -> None:
    give_up = time.monotonic() + _INDEXING_SECONDS
    while "still being indexed" in tools.search("index", 500, package=package) and time.monotonic() < give_up:
        time.sleep(0.5)


def measure_answers(cases: list[Case], groups: Callable[[Case], list[str]]) -> None:
    scores, frames, times = defaultdict(list), defaultdict(list), []
    with running(project=cases[0].project) as tools:
        for package in dict.fromkeys(case.package for case in cases):
            wait_until_indexed(tools, package)
        for case in cases:
            began = time.perf_counter()
            ours = [tools.search(case.question, tokens, package=case.package) for tokens in BUDGETS]
            times.append((time.perf_counter() - began) / len(BUDGETS))
            for tokens, reply in zip(BUDGETS, ours, strict=True):
                frames[tokens].append((frame_size(reply), len(reply)))
            systems = {"webseek": ours} | {name: [text] * len(BUDGETS) for name, text in ripgrep(case).items()}
            for system, replies in systems.items():
                row = [case.is_answered(reply[: 4 * tokens]) for reply, tokens in zip(replies, BUDGETS, strict=True)]
                for group in groups(case):
                    scores[group, system].append(row)
    for (group, system), rows in sorted(scores.items()):
        print(f"  {group:16}{system:28}{' / '.join(f'{fmean(column):.3f}' for column in zip(*rows, strict=True))}")
    shares = (sum(frame for frame, _ in rows) / sum(size for _, size in rows) for rows in frames.values())
    print(f"  frame {' / '.join(f'{share:.1%}' for share in shares)}; median search {1000 * median(times):.0f} ms")


def measure_first_searches(project: Path) -> None:
    for package, (question, pattern) in FIRST_SEARCHES.items():
        with running(project=project) as tools:
            began, searches = time.monotonic(), 1
            while not re.search(pattern, tools.search(question, 1500, package=package)) and searches < 100:
                searches += 1
            useful = time.monotonic() - began
            wait_until_indexed(tools, package)
            print(f"  {package:10}useful after {useful:.1f} s (search {searches}), indexed after", end=" ")
            print(f"{time.monotonic() - began:.0f} s", flush=True)


def main() -> None:
    sets = ("blind", "own", "first")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, default=PROJECT)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--only", nargs="+", choices=sets, default=sets)
    args = parser.parse_args()
    if "blind" in args.only:
        print("Blind questions: answered within 500 / 1,500 tokens", flush=True)
        cases = blind_cases(args.data, args.project.resolve())
        measure_answers(cases, lambda case: ["all", "tuned on" if case.package in TUNED_ON else "held out"])
    if "own" in args.only:
        print("package_questions.tsv: answered within 500 / 1,500 tokens", flush=True)
        measure_answers(own_cases(), lambda _: ["all"])
    if "first" in args.only:
        print("First searches", flush=True)
        measure_first_searches(args.project.resolve())


if __name__ == "__main__":
    main()
