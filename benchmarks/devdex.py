"""Finding the right file of a repository's docs, on the docs track of Firecrawl's DevDex, beside plain FTS5.

The questions avoid their answers' key words. Each system returns ten sections, whose files are scored. Needs lxml.
"""

import argparse
import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from quality_metrics import reciprocal_rank
from webseek.core.domains import DomainFilter
from webseek.core.errors import ReadError
from webseek.core.masking import Masker
from webseek.corpora.repository.files import Repository
from webseek.corpora.site import catalog, pages
from webseek.corpora.site.base import ListedPage, SiteIndex
from webseek.extract.document import Document
from webseek.retrieval.analyzer import keywords
from webseek.retrieval.index import candidates, schema
from webseek.retrieval.index.entries import index_document

Search = Callable[[str], list[str]]

COUNT = 10
_FROM_ARCHIVE, _FROM_LISTING = 16, 6  # the files that a direct search takes


def documents(repository: Repository, checkout: Path) -> dict[str, Document]:
    paths = (file.relative_to(checkout).as_posix() for file in checkout.rglob("*") if file.is_file())
    found = {}
    for path in sorted(filter(repository.is_document, paths), key=repository.by_importance):
        with suppress(ReadError):
            found[repository.page(path)] = repository.document(path, (checkout / path).read_bytes())
    return found


def systems(found: dict[str, Document]) -> dict[str, Search]:
    db = sqlite3.connect(":memory:")
    schema.create_tables(db)
    db.execute("CREATE VIRTUAL TABLE plain USING fts5(url UNINDEXED, text, tokenize = 'porter unicode61')")
    for url, document in found.items():
        schema.insert(db, url, rows := index_document(document, url, Masker({})))
        sections = [(url, f"{rows.title} {each.heading.text} {each.body}") for each in rows.sections]
        db.executemany("INSERT INTO plain VALUES (?, ?)", sections)

    def plain(question: str) -> list[str]:
        query = " OR ".join(f'"{word}"' for word in keywords(question))
        rows = db.execute("SELECT url FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?", [query, COUNT])
        return [url for (url,) in rows]

    def direct(listed: list[ListedPage], most: int) -> Search:
        known = catalog.catalog_of(SiteIndex(listed), Masker({}))

        def search(question: str) -> list[str]:
            chosen = catalog.choose(question, [known], [], DomainFilter()).listed[:most]
            read = [pages.index_page(entry.url, found[entry.url]) for entry in chosen]
            return [hit.url for hit in pages.search(question, read, COUNT)]

        return search

    return {
        "Indexed whole": lambda text: [hit.url for hit in candidates.search(text, [candidates.OpenIndex(db)], COUNT)],
        "site:, from the archive": direct([ListedPage(url, document=found[url]) for url in found], _FROM_ARCHIVE),
        "site:, by file names": direct([ListedPage(url, url.partition("/HEAD/")[2]) for url in found], _FROM_LISTING),
        "Plain FTS5": plain,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path, help="DevDex's docs_public.jsonl")
    parser.add_argument("checkouts", type=Path, help="a folder with OWNER/REPO for each repository to measure")
    args = parser.parse_args()
    asked = defaultdict(list)
    for row in map(json.loads, args.questions.read_text("utf-8").splitlines()):
        if (args.checkouts / row["container"]["ref"]).is_dir():
            asked[row["container"]["ref"]].append(row)
    ranks = defaultdict(list)
    for name, rows in asked.items():
        repository = Repository(name)
        for system, search in systems(documents(repository, args.checkouts / name)).items():
            for row in rows:
                gold = [repository.page(file.partition(":")[2]) for file in row["canonical_sources"]["repo_files"]]
                ranks[system].append(reciprocal_rank([url.partition("#")[0] for url in search(row["query"])], gold))
    print(f"{sum(map(len, asked.values()))} questions on {len(asked)} repositories: recall@10 / MRR")
    for system, each in ranks.items():
        print(f"  {system:26}{fmean(map(bool, each)):.3f} / {fmean(each):.3f}")


if __name__ == "__main__":
    main()
