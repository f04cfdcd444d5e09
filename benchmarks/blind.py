"""Instructions and questions that were written before their manuals were opened, asked through `webseek mcp`.

Each reply, frame included, is cut to 4 characters a token. benchmarks/quality.md has the method. Needs lxml.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Any

import quality_baselines as baselines
from quality import HTML, MANUALS, REPOSITORY, extracted
from quality_metrics import has_answer
from quality_tools import Page, Tools, running
from webseek.core.errors import ReadError
from webseek.corpora.folder import list_files

DATA = REPOSITORY.parent / "shared/data/blind"
SETS = ("Instructions", "More", "Page", "Manual")
BASELINES = {"BM25, paragraphs": baselines.bm25_paragraphs, "Start of the page": baselines.page_heads}
MANUAL_BUDGET = 1500
_INDEXING_SECONDS = 600


def rows(data: Path, name: str) -> list[Any]:
    found = map(json.loads, (data / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [row for row in found if row.get("gold") or row.get("facts")]


def page_at(manuals: Path, path: str) -> Page:
    return Page(path, HTML, (manuals / path).read_bytes())


def is_answered(row: Any, reply: str) -> bool:
    return has_answer(reply, [gold["text"] for gold in row["gold"]], gap="")


def replies(tools: Tools, question: str, page: Page, budgets: Sequence[int]) -> dict[str, list[str]]:
    """What each system says about one page, cut to each budget."""
    found = {"webseek": [tools.reply(question, [page], tokens) for tokens in budgets]}
    found |= {system: baseline(question, [extracted(page)[0]], budgets) for system, baseline in BASELINES.items()}
    return {
        system: [text[: 4 * tokens] for text, tokens in zip(texts, budgets, strict=True)]
        for system, texts in found.items()
    }


def report(title: str, scores: dict[str, list[list[float]]]) -> None:
    print(title)
    for system, by_row in scores.items():
        print(f"  {system:20}{' / '.join(f'{fmean(column):.3f}' for column in zip(*by_row, strict=True))}", flush=True)


def more_instructions() -> list[Any]:
    """The project's own instructions, on installed manuals."""
    lines = Path(__file__).with_name("quality_instructions.tsv").read_text("utf-8").splitlines()[1:]
    return [
        {"page": page, "prompt": prompt.replace("\\n", "\n"), "facts": [[fact] for fact in facts]}
        for page, prompt, *facts in (line.split("\t") for line in lines)
    ]


def measure_instructions(asked: list[Any], manuals: Path) -> None:
    scores: dict[str, list[list[float]]] = defaultdict(list)
    with running() as tools:
        for row in asked:
            for system, texts in replies(tools, row["prompt"], page_at(manuals, row["page"]), (1500, 4000)).items():
                found = [[has_answer(text, fact, gap="") for fact in row["facts"]] for text in texts]
                scores[system].append([measure(facts) for facts in found for measure in (fmean, all)])
    report("Instructions: facts and replies with all facts, within 1,500 tokens and then 4,000", scores)


def measure_page(data: Path, manuals: Path) -> None:
    scores: dict[str, list[list[float]]] = defaultdict(list)
    with running() as tools:
        for row in rows(data, "questions"):
            page = page_at(manuals, row["gold"][0]["page"])
            for system, texts in replies(tools, row["question"], page, (500, 1000)).items():
                scores[system].append([is_answered(row, text) for text in texts])
    report("Questions on one page: answered within 500 / 1,000 tokens", scores)


def measure_manual(data: Path, manuals: Path, with_baselines: bool) -> None:
    by_root = defaultdict(list)
    for row in rows(data, "questions"):
        by_root[(manuals / row["root"]).resolve()].append(row)
    scores: dict[str, list[list[float]]] = defaultdict(list)
    for root, asked in by_root.items():
        with running(docs=root) as tools:
            give_up = time.monotonic() + _INDEXING_SECONDS
            while "still being indexed" in tools.search("index", MANUAL_BUDGET) and time.monotonic() < give_up:
                time.sleep(0.2)
            systems = {"webseek": lambda question: tools.search(question, MANUAL_BUDGET)}
            if with_baselines:
                pages = []
                for path in (each for each in list_files(root) if each.endswith(".html")):
                    with suppress(ReadError):  # it has no text
                        pages.append(extracted(page_at(root, path))[0])
                systems |= baselines.manual_searches(pages, MANUAL_BUDGET)
            for system, search in systems.items():
                scores[system] += ([is_answered(row, search(row["question"])[: 4 * MANUAL_BUDGET])] for row in asked)
    report("Questions on a whole manual on disk: answered within 1,500 tokens", scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manuals", type=Path, help="the folder into which the manuals' packages were unpacked")
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--no-manual-baselines", action="store_true", help="they extract every page a second time")
    args = parser.parse_args()
    if not args.data.is_dir():
        parser.error(f"{args.data} is missing. Pass --data with the folder of question sets.")
    if missing := {row["manual"] for row in rows(args.data, "questions") if not (args.manuals / row["root"]).is_dir()}:
        parser.error(f"Unpack these Debian packages into {args.manuals} with `dpkg -x`: {' '.join(sorted(missing))}")
    if "Instructions" in args.only:
        measure_instructions(rows(args.data, "instructions"), args.manuals)
    if "More" in args.only:
        measure_instructions(more_instructions(), MANUALS)
    if "Page" in args.only:
        measure_page(args.data, args.manuals)
    if "Manual" in args.only:
        measure_manual(args.data, args.manuals, not args.no_manual_baselines)


if __name__ == "__main__":
    main()
