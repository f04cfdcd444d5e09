"""The simple approaches that webseek is measured against. The BM25 ones use SQLite's FTS5."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import lxml.html

from webseek.core.model import Hit
from webseek.retrieval.analyzer import fold, keywords, paired, stem

_TOKENIZER = """tokenize = "porter unicode61 categories 'L* N* Co M*'" """
_PARAGRAPH_CHARS = 700
_SENTENCES_CHARS = 200
_BLOCK = re.compile(r"(?s)```.*?```|\S.*?(?=\n\s*\n|\n\s*(?:[-*+]|\d+\.) |\n\s*```|\Z)")
_Unit = tuple[Hit, str, str]  # a page, the headings over a passage, and its text
_NOT_CONTENT = ("_", "genindex", "py-modindex", "search.", "contents.", "index.")


def page_heads(question: str, pages: Sequence[Hit], budgets: Sequence[int]) -> list[str]:
    """The pages in rank order, for the scorer to cut."""
    return ["\n\n".join(f"{page.title}\n{page.url}\n{_plain(page.text)}" for page in pages)] * len(budgets)


def bm25_paragraphs(question: str, pages: Sequence[Hit], budgets: Sequence[int]) -> list[str]:
    """Paragraphs, list items and code of up to 700 characters, each with the words of its heading path."""
    return _best(question, _paragraphs(pages), budgets)


def manual_searches(pages: Sequence[Hit], tokens: int) -> dict[str, Callable[[str], str]]:
    """Two searches of a whole manual: its best paragraphs, and the start of the page that has the best one."""
    units = _paragraphs(pages)
    db = _indexed(units)

    def best_page(question: str) -> str:
        return page_heads(question, [units[index][0] for index in _matching(db, question)[:1]], [tokens])[0]

    return {
        "BM25, paragraphs": lambda question: _filled(_matching(db, question), units, tokens),
        "Start of the page": best_page,
    }


def _paragraphs(pages: Sequence[Hit]) -> list[_Unit]:
    units = []
    for page in pages:
        path: dict[int, str] = {}
        for block in _BLOCK.findall(_plain(page.text)):
            if heading := re.match(r"(#{1,6}) (.*)", block):
                path = {level: text for level, text in path.items() if level < len(heading[1])}
                path[len(heading[1])] = heading[2]
                block = block[heading.end() :]
            units += [(page, " ".join(path.values()), part) for part in _packed(block, _PARAGRAPH_CHARS) if part]
    return units


def bm25_sentences(question: str, pages: Sequence[Hit], budgets: Sequence[int]) -> list[str]:
    """Sentences packed into passages of about 200 characters."""
    units = [(page, "", part) for page in pages for part in _packed(_plain(page.text), _SENTENCES_CHARS)]
    return _best(question, units, budgets)


def whole_page_search(folder: Path) -> Callable[[str], list[str]]:
    """A search for any of a question's words over the whole pages of a Sphinx site."""
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE pages USING fts5(path UNINDEXED, body, {_TOKENIZER})")
    for file in folder.rglob("*.html"):
        if not (path := file.relative_to(folder).as_posix()).startswith(_NOT_CONTENT):
            for main in lxml.html.parse(file).xpath('//div[@role="main"]'):
                db.execute("INSERT INTO pages VALUES (?, ?)", (path, main.text_content()))
    query = "SELECT path FROM pages WHERE pages MATCH ? ORDER BY rank LIMIT 10"
    return lambda question: [path for (path,) in db.execute(query, [_any_word(question)])]


def _plain(text: str) -> str:
    """Markdown without the addresses of its links or the anchors of its headings."""
    return re.sub(r"(?<=\])\(\S+\)| \{#\S+\}", "", text)


def _packed(text: str, size: int) -> Iterator[str]:
    passage = ""
    for sentence in re.split(r"(?<=[.!?])\s+|(?<=[。।])|\n+", text):
        if passage and len(passage) + len(sentence) > size:
            yield passage
            passage = ""
        passage = f"{passage} {sentence}".strip()
    yield passage


def _best(question: str, units: list[_Unit], budgets: Sequence[int]) -> list[str]:
    with closing(_indexed(units)) as db:
        order = list(dict.fromkeys([*_matching(db, question), *range(len(units))]))
    return [_filled(order, units, tokens) for tokens in budgets]


def _indexed(units: list[_Unit]) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    db.execute(f"CREATE VIRTUAL TABLE units USING fts5(heading, body, {_TOKENIZER})")
    db.executemany("INSERT INTO units VALUES (?, ?)", [[paired(fold(text)) for text in unit[1:]] for unit in units])
    return db


def _matching(db: sqlite3.Connection, question: str) -> list[int]:
    query = "SELECT rowid - 1 FROM units WHERE units MATCH ? ORDER BY rank"
    return [index for (index,) in db.execute(query, [_any_word(question)])]


def _filled(order: Sequence[int], units: list[_Unit], tokens: int) -> str:
    """The best units that fill the budget. They pay for a title and an address, but show no headings."""
    room, labelled, chosen = 4 * tokens, set(), {}
    for index in order:
        page, _, body = units[index]
        label = "" if page.url in labelled else f"{page.title}\n{page.url}\n"
        text = f"{label}{body}\n"
        if len(text) <= room:
            room -= len(text)
            labelled.add(page.url)
            chosen[index] = text
    return "".join(chosen[index] for index in sorted(chosen))


def _any_word(question: str) -> str:
    return " OR ".join(f'"{word}"' if word.isascii() else f'"{stem(word)}"*' for word in keywords(question))
