"""Measures answers per token, extraction and docs search beside simple baselines. See docs/quality.md.

Even rows of each set are for tuning; odd rows are held out. Each figure is printed as `all (held out)`.
"""

import argparse
import gzip
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import trafilatura

import quality_baselines as baselines
from quality_metrics import has_answer, reciprocal_rank, structure_kept, word_f1
from quality_plot import plot
from webseek.core.errors import ReadError
from webseek.core.model import Hit, Outcome, Result
from webseek.engine.render import render
from webseek.reading.docs.search import search_docs
from webseek.reading.extract.formats import extract
from webseek.reading.passages.select import fit

REPOSITORY = Path(__file__).resolve().parent.parent
DOCS_URL = "https://docs.python.org/3.11/"
DETAILS = Path(__file__).with_name("quality_details.tsv")
BUDGETS = (250, 500, 1000, 2000)


class Case(NamedTuple):
    question: str
    pages: list[Hit]
    answers: list[str]
    gap: str


def rows(data: Path, name: str) -> list[Any]:
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def figure(scores: Sequence[float]) -> str:
    return f"{fmean(scores):.3f} ({fmean(scores[1::2]):.3f})"


def webseek_text(html: str, url: str) -> str:
    try:
        return extract(html.encode(), url, "text/html; charset=utf-8").text
    except ReadError:
        return ""


def trafilatura_text(html: str, url: str) -> str:
    return trafilatura.extract(html, url=url, output_format="markdown", include_links=True) or ""


def webseek_passages(question: str, pages: Sequence[Hit], budgets: Sequence[int]) -> list[str]:
    def shown(tokens: int) -> str:
        results = [Result(hit.title, hit.url, hit.snippet, None, "provider") for hit in fit(question, pages, tokens)]
        return render(Outcome(question, results=results), tokens)

    return [shown(tokens) for tokens in budgets]


SELECTORS = {
    "webseek": webseek_passages,
    "BM25 over passages": baselines.bm25_passages,
    "BM25 over sections": baselines.bm25_entries,
    "Start of each page": baselines.page_heads,
}
EXTRACTORS = {"webseek": webseek_text, "trafilatura": trafilatura_text}


def question_sets(data: Path, docs: Path) -> Iterator[tuple[str, list[Case]]]:
    @cache
    def docs_page(path: str) -> Hit:
        document = extract((docs / path).read_bytes(), DOCS_URL + path)
        return Hit(DOCS_URL + path, document.title, text=document.text)

    def cases(row: Any) -> Iterator[Case]:
        pages = [docs_page(row["page"])] if "page" in row else [Hit(**page) for page in row["pages"]]
        gap = "" if "page" in row or row["lang"] in ("zh", "th") else " "
        return (Case(asked["question"], pages, asked["answers"], gap) for asked in row.get("questions", [row]))

    for title, name in [("Documentation", "docs"), ("News", "news"), ("Eight languages", "multilingual")]:
        yield title, [case for row in rows(data, f"evidence_{name}") for case in cases(row)]
    details = (line.split("\t") for line in DETAILS.read_text("utf-8").splitlines()[1:])
    yield "Details", [Case(asked, [docs_page(f"library/{page}.html")], [answer], "") for page, asked, answer in details]


def measure_answers(args: argparse.Namespace) -> None:
    panels: dict[str, dict[str, list[float]]] = defaultdict(dict)
    for title, cases in question_sets(args.data, args.docs):
        print(f"{title}: {len(cases)} questions, answer within {' / '.join(map(str, BUDGETS))} tokens")
        for name, selector in SELECTORS.items():
            if selector is baselines.bm25_entries and title not in ("Documentation", "Details"):
                continue  # the other sets' pages have no headings
            found: list[list[bool]] = [[] for _ in BUDGETS]
            cpu = 0.0
            for question, pages, answers, gap in cases:
                start = time.process_time()
                outputs = selector(question, pages, BUDGETS)
                cpu += time.process_time() - start
                for hits, tokens, output in zip(found, BUDGETS, outputs, strict=True):
                    hits.append(has_answer(output[: 4 * tokens], answers, gap))
            cost = f"  {1000 * cpu / len(cases) / len(BUDGETS):.1f} ms of CPU" if name == "webseek" else ""
            print(f"  {name:20}{' / '.join(map(figure, found))}{cost}")
            panels[title][name] = [fmean(hits) for hits in found]
    args.plot.write_text(plot(panels, BUDGETS, list(SELECTORS)), "utf-8")


def measure_extraction(args: argparse.Namespace) -> None:
    pages = rows(args.data, "extraction")
    scores: dict[str, list[float]] = defaultdict(list)
    cpu: dict[str, float] = defaultdict(float)
    for extractor in EXTRACTORS.values():
        extractor(pages[-1]["html"], pages[-1]["url"])  # loads what each imports late
    for page in pages:
        for name, extractor in EXTRACTORS.items():
            start = time.process_time()
            text = extractor(page["html"], page["url"])
            cpu[name] += time.process_time() - start
            scores[name].append(word_f1(text, page["text"]))
    print(f"Extraction: {len(pages)} pages, and the structure of every fifth page of the library reference")
    for name, extractor in EXTRACTORS.items():
        kept: dict[str, list[bool]] = defaultdict(list)
        for file in sorted((args.docs / "library").glob("*.html"))[::5]:
            html = file.read_text("utf-8")
            for kind, intact in structure_kept(html, extractor(html, f"{DOCS_URL}library/{file.name}")):
                kept[kind].append(intact)
        print(
            f"  {name:20}F1 {figure(scores[name])}",
            *(f"{kind} {fmean(kept[kind]):.3f}" for kind in sorted(kept)),
            f"{1000 * cpu[name] / len(pages):.0f} ms of CPU ({cpu[name] / cpu['trafilatura']:.2f}x)",
            sep=", ",
        )


def measure_search(args: argparse.Namespace) -> None:
    queries = rows(args.data, "docs_search")
    prefix = args.docs.resolve().as_uri() + "/"
    print(f"Docs search: {len(queries)} questions, MRR@10")
    with tempfile.TemporaryDirectory() as index:

        def webseek_search(question: str) -> list[str]:
            hits = search_docs(question, [args.docs], Path(index), 10)
            return [hit.url.removeprefix(prefix).partition("#")[0] for hit in hits]

        searches: dict[str, Callable[[str], list[str]]] = {
            "webseek": webseek_search,
            "BM25 over pages": baselines.whole_page_search(args.docs),
        }
        for name, search in searches.items():
            print(f"  {name:20}{figure([reciprocal_rank(search(row['query']), row['gold']) for row in queries])}")


MEASURES = {"answers": measure_answers, "extraction": measure_extraction, "search": measure_search}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MEASURES)
    parser.add_argument("--data", type=Path, default=REPOSITORY.parent / "shared/data/quality")
    parser.add_argument("--docs", type=Path, default=Path("/usr/share/doc/python3.11/html"))
    parser.add_argument("--plot", type=Path, default=REPOSITORY / "docs/answers-per-token.svg")
    args = parser.parse_args()
    if not args.data.is_dir():
        parser.error(f"{args.data} is missing. Pass --data with the folder of question sets.")
    if not args.docs.is_dir():
        parser.error(f"{args.docs} is missing. Install Debian's python3.11-doc, or pass --docs.")
    for name, measure in MEASURES.items():
        if args.only in (None, name):
            measure(args)


if __name__ == "__main__":
    main()
