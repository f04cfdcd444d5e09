"""The simple approaches that webseek is measured against. The BM25 ones use SQLite's FTS5."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import lxml.html

from webseek.core.model import Hit
from webseek.reading.passages.terms import fold, paired, stem, words

_TOKENIZER = """tokenize = "porter unicode61 categories 'L* N* Co M*'" """
_PASSAGE_CHARS = 200
_ENTRY_CHARS = 400
_NOT_CONTENT = ("_", "genindex", "py-modindex", "search.", "contents.", "index.")


def page_heads(question: str, pages: Sequence[Hit], budgets: Sequence[int]) -> list[str]:
    """The pages in rank order, for the scorer to cut."""
    return ["\n\n".join(f"{page.title}\n{page.url}\n{page.text}" for page in pages)] * len(budgets)


def bm25_passages(question: str, pages: Sequence[Hit], budgets: Sequence[int]) -> list[str]:
    """Sentences packed into passages of about 200 characters."""
    units = []
    for page in pages:
        passage = ""
        for sentence in re.split(r"(?<=[.!?])\s+|(?<=[。।])|\n+", page.text):
            if passage and len(passage) + len(sentence) > _PASSAGE_CHARS:
                units.append((page, "", passage))
                passage = ""
            passage = f"{passage} {sentence}".strip()
        units.append((page, "", passage))
    return _best(question, units, budgets, shown_chars=None)


def bm25_entries(question: str, pages: Sequence[Hit], budgets: Sequence[int]) -> list[str]:
    """Sections ranked on all their text, and shown as their first 400 characters."""
    units = []
    for page in pages:
        for entry in re.split(r"\n\n#{1,6} ", re.sub(r"\]\(\S+\)", "]", page.text)):
            heading, _, body = entry.partition("\n")
            units.append((page, heading, body))
    return _best(question, units, budgets, shown_chars=_ENTRY_CHARS)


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


def _best(
    question: str, units: list[tuple[Hit, str, str]], budgets: Sequence[int], shown_chars: int | None
) -> list[str]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE units USING fts5(heading, body, {_TOKENIZER})")
        db.executemany("INSERT INTO units VALUES (?, ?)", [[paired(fold(text)) for text in unit[1:]] for unit in units])
        query = "SELECT rowid - 1 FROM units WHERE units MATCH ? ORDER BY bm25(units, 3, 1)"
        matching = [index for (index,) in db.execute(query, [_any_word(question)])]
    order = list(dict.fromkeys([*matching, *range(len(units))]))
    outputs = []
    for tokens in budgets:
        room, labelled, chosen = 4 * tokens, set(), {}
        for index in order:
            page, heading, body = units[index]
            label = "" if page.url in labelled else f"{page.title}\n{page.url}\n"
            text = label + f"{heading}{body}"[:shown_chars] + "\n"
            if len(text) <= room:
                room -= len(text)
                labelled.add(page.url)
                chosen[index] = text
        outputs.append("".join(chosen[index] for index in sorted(chosen)))
    return outputs


def _any_word(question: str) -> str:
    return " OR ".join(f'"{word}"' if word.isascii() else f'"{stem(word)}"*' for word in words(question))
