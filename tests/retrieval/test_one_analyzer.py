"""A page and an index find the same text for the same question."""

import pickle
import sqlite3

import pytest

from webseek.core.masking import Masker
from webseek.corpora.packages import ranking
from webseek.extract.document import Document, Link, Mark
from webseek.retrieval.index import schema
from webseek.retrieval.index.candidates import OpenIndex, search
from webseek.retrieval.index.entries import index_document
from webseek.retrieval.select import fit, select, split_page

OTHERS = "".join(f"\n\n## Shelf {n}\n\nBox {n} holds spare parts." for n in range(100, 130))


@pytest.fixture
def index_of():
    opened = []

    def index_of(documents, base="", **options):
        opened.append(db := sqlite3.connect(":memory:"))
        schema.create_tables(db)
        for address, document in documents.items():
            schema.insert(db, address, pickle.loads(pickle.dumps(index_document(document, address, Masker({}), base))))
        return OpenIndex(db, base, **options)

    yield index_of
    for db in opened:
        db.close()


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("saving", "Press F2 to save."),
        ("save", "It is saving now."),
        ("copies", "Copy the file."),
        ("copy", "It was copied twice."),
        ("using", "Use the lid."),
        ("dying", "The process will die."),
        ("die", "The process is dying."),
        ("running", "It runs at night."),
        ("possibility", "That is possible."),
        ("possible", "There is a possibility."),
        ("brew group", "A BrewGroup waits."),
        ("std::vector", "Pass a `std::vector` here."),
        ("->>", "Write `data->>'name'` for text."),
        ("what does `?.` do", "Write `pot?.lid` to be safe."),
        ("docker", "请使用docker运行。"),
        ("保修期", "这款水壶的保修期是两年。"),
        ("чайника", "На чайник дают гарантию."),
    ],
)
def test_a_page_and_an_index_agree(index_of, question, answer):
    document = Document("Manual", f"## Arrows\n\nA -> b ->>> c.{OTHERS}\n\n## Aside\n\n{answer}")
    assert select(question, split_page(document), 200) == f"## Aside {{#aside}}\n{answer}"
    hits = fit(question, search(question, [index_of({"a.md": document})], 5), 200)
    assert [(hit.url, hit.snippet) for hit in hits] == [("a.md#aside", answer)]


def test_a_mark_counts_and_text_that_only_looks_like_one_does_not():
    text = "Kettle scale?\n\n## Answer by a {#a}\n\nUse vinegar.\n\n## Answer by b · accepted {#b}\n\nUse lemon."
    marks = {"a": Mark("answer", accepted=True), "b": Mark("answer")}
    shown = select("kettle scale", split_page(Document("", text + OTHERS, marks=marks)), 200)
    assert "vinegar" in shown
    assert "lemon" not in shown


@pytest.mark.parametrize(
    ("name", "entry"), [("t.Jug", "tea.Pot"), ("Jug", "tea.Pot"), ("t.Jug.pour", "tea.Pot.pour"), ("pour", "tea.pour")]
)
def test_an_entry_is_found_by_its_alias_or_its_owners(index_of, name, entry):
    names = [("tea.Cup.pour",), ("tea.Pot", "t.Jug"), ("tea.Pot.pour",), ("tea.pour",)]
    text = "".join(f"## {each[0]} {{#{each[0]}}}\n\nDoes it.\n\n" for each in names)
    document = Document("tea", text, marks={each[0]: Mark("entry", each) for each in names})
    first, *_ = ranking.search(name, [index_of({"api": document}, label="tea 1.0")], 5)
    assert (first.url, first.title) == (f"api#{entry}", f"{entry} · tea 1.0")


def test_several_indexes_are_ranked_together(index_of):
    weak = index_of({"a.md": Document("A", f"A spout.{OTHERS}")}, "file:///weak/")
    strong = index_of(
        {name: Document("B", f"A cracked spout.{OTHERS}") for name in ("b.md", "c.md")}, "file:///strong/"
    )
    assert [hit.url.split("/")[3] for hit in search("cracked spout", [weak, strong], 5)] == ["strong", "strong", "weak"]


def test_links_count_wherever_the_corpus_is(index_of):
    documents = {name: Document("", "Whisk it.") for name in ("a.md", "b.md", "c.md")}
    documents["d.md"] = Document("", "See there.", links=[Link("https://tea.example/b.md#top", "there")])
    assert search("to whisk", [index_of(documents, "https://tea.example/")], 1)[0].url == "https://tea.example/b.md"


def test_an_apis_entry_comes_before_a_guide_with_its_name(index_of):
    api = Document(
        "tea", "## tea.usePot {#tea.usePot}\n\nA hook.", marks={"tea.usePot": Mark("entry", ("tea.usePot",))}
    )
    guide = Document("Guide", "## usePot\n\nCall usePot.")
    hits = ranking.search("usePot", [index_of({"guide": guide, "api": api})], 5)
    assert [hit.url for hit in hits] == ["api#tea.usePot", "guide#usepot"]
