"""How often does the answer reach the model within a budget, and how well are local docs searched?

webseek is asked through its MCP tools, and the baselines get the same pages as it extracts them. Each figure is
printed as `all (even rows, odd rows)`. benchmarks/quality.md has the method. Needs lxml.
"""

import argparse
import gzip
import html
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import quality_baselines as baselines
from quality_metrics import has_answer, has_evidence, reciprocal_rank
from quality_plot import plot
from quality_tools import Page, Tools, running
from webseek.core.model import Hit
from webseek.corpora.search import search_folders
from webseek.extract.document import Document
from webseek.extract.formats import extract
from webseek.retrieval.select import select, split_page

REPOSITORY = Path(__file__).resolve().parent.parent
MANUALS = Path("/usr/share/doc")
PYTHON_DOCS = MANUALS / "python3.11/html"
QUESTIONS = {"Manuals": "quality_manuals.tsv", "Others": "quality_other_manuals.tsv"}
BUDGETS = (250, 500, 1000, 2000)
DEFAULT_BUDGET = 1500
HTML = "text/html; charset=utf-8"
SETS = ("WebCode", "Quoted", "Manuals", "Others", "News", "Languages")
BASELINES = {
    "BM25, paragraphs": baselines.bm25_paragraphs,
    "BM25, sentences": baselines.bm25_sentences,
    "Start of each page": baselines.page_heads,
}


class Case(NamedTuple):
    question: str
    pages: list[Page]
    is_answered: Callable[[str], bool]


def rows(data: Path, name: str) -> list[Any]:
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def coding_cases(data: Path, source: str) -> Iterator[Case]:
    pages = {}
    for row in rows(data, "answer_pages"):
        body = row["body"].encode() if "body" in row else (PYTHON_DOCS / row["path"]).read_bytes()
        pages[row["page"]] = Page(row["page"], row["content_type"], body)
    for row in rows(data, "answers"):
        if row["source"] == source:
            yield Case(row["question"], [pages[row["page"]]], partial(has_evidence, evidence=row["evidence"]))


def manual_cases(name: str) -> Iterator[Case]:
    page = cache(lambda path: Page(path, HTML, (MANUALS / path).read_bytes()))
    for line in Path(__file__).with_name(QUESTIONS[name]).read_text("utf-8").splitlines()[1:]:
        path, question, answer = line.split("\t")
        yield Case(question, [page(path)], partial(has_answer, answers=[answer], gap=""))


def search_cases(data: Path, name: str) -> Iterator[Case]:
    """The sets have each result's text, which is served as a page with a paragraph for each line."""
    for row in rows(data, name):
        pages = []
        for number, page in enumerate(row["pages"]):
            paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in page["text"].splitlines())
            body = f"<title>{html.escape(page['title'])}</title><main>{paragraphs}</main>"
            pages.append(Page(f"{number}{urlsplit(page['url']).path}", HTML, body.encode(), page["title"]))
        gap = "" if row["lang"] in ("zh", "th") else " "
        for asked in row.get("questions", [row]):
            yield Case(asked["question"], pages, partial(has_answer, answers=asked["answers"], gap=gap))


def cases_of(name: str, data: Path) -> list[Case]:
    if name in ("WebCode", "Quoted"):
        return list(coding_cases(data, name.lower()))
    if name in QUESTIONS:
        return list(manual_cases(name))
    return list(search_cases(data, "evidence_news" if name == "News" else "evidence_multilingual"))


@lru_cache(100)
def extracted(page: Page) -> tuple[Hit, bool]:
    url = f"https://docs.example/{page.path}"
    document = extract(page.body, url, page.content_type)
    return Hit(url, document.title, text=document.text), document.verbatim


def figure(scores: Sequence[float]) -> str:
    return f"{fmean(scores):.3f} ({fmean(scores[::2]):.2f}, {fmean(scores[1::2]):.2f})"


def measure_set(name: str, tools: Tools, args: argparse.Namespace) -> dict[str, list[float]]:
    cases = cases_of(name, args.data)
    found: dict[str, list[list[bool]]] = defaultdict(lambda: [[] for _ in args.tokens])
    for question, pages, is_answered in cases:
        hits = [extracted(page)[0] for page in pages]
        replies = {"webseek": [tools.reply(question, pages, tokens) for tokens in args.tokens]}
        replies |= {system: baseline(question, hits, args.tokens) for system, baseline in BASELINES.items()}
        for system, texts in replies.items():
            for verdicts, tokens, text in zip(found[system], args.tokens, texts, strict=True):
                verdicts.append(is_answered(text[: 4 * tokens]))
        if args.show:
            print(f"===== {question} [{found['webseek'][-1][-1]}]\n{replies['webseek'][-1]}")
    print(f"{name}: {len(cases)} questions, answer within {' / '.join(map(str, args.tokens))} tokens")
    for system, verdicts in found.items():
        print(f"  {system:20}{' / '.join(map(figure, verdicts))}", flush=True)
    if name in ("WebCode", *QUESTIONS):
        measure_cost(cases, tools)
    return {system: [fmean(each) for each in verdicts] for system, verdicts in found.items()}


def measure_cost(cases: Sequence[Case], tools: Tools) -> None:
    replies = [tools.reply(case.question, case.pages, DEFAULT_BUDGET) for case in cases]
    answered = fmean(case.is_answered(reply) for case, reply in zip(cases, replies, strict=True))
    print(f"  At the default budget: {answered:.3f}, in a median of {median(map(len, replies)) / 4:.0f} tokens")
    sizes, seconds = [], []
    for case in cases:
        hit, verbatim = extracted(case.pages[0])
        start = time.process_time()
        select(case.question, split_page(Document(hit.title, hit.text, verbatim=verbatim)), DEFAULT_BUDGET)
        seconds.append(time.process_time() - start)
        sizes.append(len(hit.text))
    print(
        f"  Selection: a median of {1000 * median(seconds):.0f} ms of CPU for {median(sizes):,.0f} characters;"
        f" {1e8 * sum(seconds) / sum(sizes):.0f} ms for each 100,000"
    )


def measure_search(data: Path) -> None:
    queries = rows(data, "docs_search")
    prefix = PYTHON_DOCS.resolve().as_uri() + "/"
    print(f"Docs search: {len(queries)} questions, MRR@10")
    with tempfile.TemporaryDirectory() as index:

        def webseek_search(question: str) -> list[str]:
            hits = search_folders(question, [PYTHON_DOCS], Path(index), 10).hits
            return [hit.url.removeprefix(prefix).partition("#")[0] for hit in hits]

        searches = {"webseek": webseek_search, "BM25, pages": baselines.whole_page_search(PYTHON_DOCS)}
        for name, search in searches.items():
            print(f"  {name:20}{figure([reciprocal_rank(search(row['query']), row['gold']) for row in queries])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*SETS, "Search"], default=[*SETS, "Search"])
    parser.add_argument("--tokens", nargs="+", type=int, default=BUDGETS)
    parser.add_argument("--show", action="store_true", help="print webseek's replies at the last budget")
    parser.add_argument("--data", type=Path, default=REPOSITORY.parent / "shared/data/quality")
    parser.add_argument("--plot", type=Path, help="draw the figures here, as in benchmarks/answers-per-token.svg")
    args = parser.parse_args()
    if set(args.only) - set(QUESTIONS) and not args.data.is_dir():
        parser.error(f"{args.data} is missing. Pass --data with the folder of question sets, or --only Manuals.")
    if not PYTHON_DOCS.is_dir():
        parser.error(f"{PYTHON_DOCS} is missing. Install the manuals that benchmarks/quality.md names.")
    with running() as tools:
        panels = {name: measure_set(name, tools, args) for name in SETS if name in args.only}
    if args.plot:
        args.plot.write_text(plot(panels, args.tokens, ["webseek", *BASELINES]), "utf-8")
    if "Search" in args.only:
        measure_search(args.data)


if __name__ == "__main__":
    main()
