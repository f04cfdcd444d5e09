"""What does each ranking rule earn? Prints each set's figure, and how it changes when one rule is switched off.

It runs in one process, without the reply's frame around a single page, so its figures are near those of quality.py and
blind.py but not the same. Needs lxml.
"""

import argparse
import json
import sqlite3
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

import blind
import package_answers
import quality
from quality_metrics import reciprocal_rank
from quality_tools import Page
from webseek.core.errors import ReadError
from webseek.core.masking import Masker
from webseek.core.model import Hit, Outcome, Result
from webseek.corpora.folder import list_files
from webseek.corpora.packages.search import installed, search_packages
from webseek.engine.render import render
from webseek.extract.formats import extract
from webseek.retrieval.index import schema
from webseek.retrieval.index.candidates import OpenIndex, search
from webseek.retrieval.index.entries import index_document
from webseek.retrieval.index.storage import Storage
from webseek.retrieval.select import fit, select, split_page
from webseek.retrieval.split import SplitPage
from webseek.retrieval.weights import WEIGHTS, Weights

Trial = Callable[[Weights], float]

PACKAGE_SETS = {"Pkg500": 500, "Pkg1500": 1500}
SETS = (*quality.SETS, "Page", "Manual", "Search", *PACKAGE_SETS)
_FACTORS = "guessed year topic opening end_of_page later_result contents deprecated changelog stub same_page"
_FACTORS += " internal inherited submodule"
OFF = {name: int(name in _FACTORS.split()) for name in Weights.__struct_fields__ if name not in ("k1", "b")}
_PAGE_BUDGET = 470  # 500, less the frame


@cache
def split(page: Page) -> SplitPage:
    return split_page(extract(page.body, f"https://docs.example/{page.path}", page.content_type))


@cache
def index_of(root: Path, folder: Path) -> OpenIndex:
    """The index of a manual, which is kept in `folder` for later runs."""
    db = sqlite3.connect(folder / f"{str(root).replace('/', '_')}.sqlite")
    if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        with db:
            db.execute("BEGIN")
            schema.create_tables(db)
            for file in map(root.resolve().joinpath, list_files(root.resolve())):
                try:
                    document = extract(file.read_bytes(), file.as_uri(), "")
                except ReadError:
                    continue
                schema.insert(db, file.as_uri(), index_document(document, file.as_uri(), Masker({})))
    return OpenIndex(db)


def reply(question: str, hits: list[Hit], tokens: int, weights: Weights) -> str:
    fitted = fit(question, hits, tokens, weights)
    results = [Result(hit.title, hit.url, hit.snippet, None, "", hit.package) for hit in fitted]
    return render(Outcome(question, results=results), tokens)


def on_pages(case: quality.Case, weights: Weights) -> float:
    if len(case.pages) == 1:
        return case.is_answered(select(case.question, split(case.pages[0]), _PAGE_BUDGET, weights))
    return case.is_answered(reply(case.question, [quality.extracted(page)[0] for page in case.pages], 1000, weights))


def on_manual(index: OpenIndex, row: dict, weights: Weights) -> float:
    hits = search(row["question"], [index], 8, weights)
    return blind.is_answered(row, reply(row["question"], hits, blind.MANUAL_BUDGET, weights))


def on_python_docs(index: OpenIndex, row: dict, weights: Weights) -> float:
    prefix, hits = f"{quality.PYTHON_DOCS.resolve().as_uri()}/", search(row["query"], [index], 10, weights)
    return reciprocal_rank([hit.url.removeprefix(prefix).partition("#")[0] for hit in hits], row["gold"])


@cache
def package_hits(case: package_answers.Case, folder: Path, weights: Weights) -> list[Hit]:
    packages, options = installed(case.package, case.project), {"is_patient": True, "weights": weights}
    return [*search_packages(case.question, packages, Storage(folder), 8, None, 900, masker=Masker({}), **options).hits]


def on_package(case: package_answers.Case, folder: Path, tokens: int, weights: Weights) -> float:
    return case.is_answered(reply(case.question, package_hits(case, folder, weights), tokens, weights))


@cache
def package_cases(data: Path, project: Path) -> list[package_answers.Case]:
    return [*package_answers.blind_cases(data, project.resolve()), *package_answers.own_cases()]


def trials(name: str, args: argparse.Namespace) -> list[Trial]:
    if name in PACKAGE_SETS:
        cases = package_cases(args.data / "blind", args.project)
        return [partial(on_package, case, args.indexes, PACKAGE_SETS[name]) for case in cases]
    if name == "Search":
        index = index_of(quality.PYTHON_DOCS, args.indexes)
        return [partial(on_python_docs, index, row) for row in quality.rows(args.data / "quality", "docs_search")]
    if name in quality.SETS:
        return [partial(on_pages, case) for case in quality.cases_of(name, args.data / "quality")]
    rows = blind.rows(args.data / "blind", "questions")
    if name == "Manual":
        return [partial(on_manual, index_of(args.manuals / row["root"], args.indexes), row) for row in rows]
    pages = [blind.page_at(args.manuals, row["gold"][0]["page"]) for row in rows]
    return [
        partial(on_pages, quality.Case(row["question"], [page], partial(blind.is_answered, row)))
        for row, page in zip(rows, pages, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manuals", type=Path, help="as for blind.py")
    parser.add_argument("indexes", type=Path, help="a folder to keep indexes in; empty it when extraction changes")
    parser.add_argument("--data", type=Path, default=blind.DATA.parent)
    parser.add_argument("--project", type=Path, default=package_answers.PROJECT, help="as for package_answers.py")
    parser.add_argument("--only", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--rules", nargs="*", default=list(OFF), help="RULE to switch off, or RULE=VALUE[,…] to try")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth question")
    args = parser.parse_args()
    args.indexes.mkdir(parents=True, exist_ok=True)
    sets = [trials(name, args)[:: args.every] for name in args.only]
    print(f"{'':24}", *(f"{name:>9}" for name in args.only))
    full = [fmean(trial(WEIGHTS) for trial in each) for each in sets]
    print(f"{'all rules':24}", *(f"{figure:9.3f}" for figure in full), flush=True)
    for rule in args.rules:
        settings = (each.partition("=") for each in rule.split(","))
        weights = replace(WEIGHTS, **{name: json.loads(value) if value else OFF[name] for name, _, value in settings})
        figures = [fmean(trial(weights) for trial in each) for each in sets]
        print(f"{rule:24}", *(f"{new - old:+9.3f}" for new, old in zip(figures, full, strict=True)), flush=True)


if __name__ == "__main__":
    main()
