import math
import subprocess
import sys
from contextlib import suppress

import pytest

from support.homes import needs_links
from support.pdfs import lines, pdf
from webseek.core.errors import UsageError
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.core.masking import Masker
from webseek.corpora import folder as docs_files
from webseek.corpora.packages import ranking
from webseek.corpora.search import Source, search_corpora, search_folders
from webseek.retrieval.index.storage import Storage

FILES = {
    "index.md": "# Kitchen\n\nWelcome.\n\n## Descaling the kettle\n\nUse vinegar.\n\n## Toast\n\nUse bread.",
    "api/brew.html": (
        '<title>Brew API</title><nav>sitemenu</nav><section id="top"><h1>Brewing</h1>'
        "<p>Use a BrewGroup, any BrewGroup.</p>"
        '<dl><dt id="tea.BrewGroup">class tea.BrewGroup(size)</dt><dd>Waits for pots.</dd>'
        '<dt id="tea.pot.join">tea.pot.join(other)</dt><dd>Pours together.</dd></dl></section>'
        '<section id="pots"><h2>Join a tea pot</h2><p>Join the tea club and get a pot.</p></section>'
    ),
    "oven.rst": "Oven\n====\n\nPreheating\n----------\n\nWait for the lamp.",
    "notes.txt": "The fridge hums at night.",
    "zh.md": "# 说明\n\n## 保修\n\n这款水壶的保修期是两年。",
    "hi.md": "# केतली\n\nइसकी वारंटी दो साल है।",
}
SEARCH = (
    "import os, sys; from pathlib import Path; from webseek.corpora.search import search_folders;"
    "print(search_folders('vinegar', [Path(sys.argv[1])], Path(sys.argv[2]), 1, {}).hits[0].snippet)"
)


def search_docs(*arguments):
    return search_folders(*arguments).hits


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    return folder


@pytest.fixture
def docs(tmp_path):
    return write(tmp_path / "my docs", FILES)


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def find(docs, index):
    def find(question, progress=None):
        hits = search_docs(question, [docs], index, 5, progress)
        return [hit.url.removeprefix(docs.resolve().as_uri() + "/") for hit in hits]

    return find


def files_indexed(find):
    calls = [(0, 0)]
    find("vinegar", lambda *call: calls.append(call))
    assert calls[-1][0] == calls[-1][1]
    return calls[-1][1]


def test_a_hit_is_a_section(docs, index):
    (hit,) = search_docs("how do I descale kettles", [docs], index, 5)
    assert hit.url == (docs / "index.md").resolve().as_uri() + "#descaling-the-kettle"
    assert hit.title == "Descaling the kettle · Kitchen"
    assert hit.text == "Use vinegar."
    assert hit.snippet == "Use vinegar."


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("BrewGroup", "api/brew.html#tea.BrewGroup"),
        ("tea.pot.join", "api/brew.html#tea.pot.join"),
        ("club", "api/brew.html#pots"),
        ("preheat", "oven.rst#preheating"),
        ("fridge", "notes.txt"),
        ("水壶保修多久", "zh.md#%E4%BF%9D%E4%BF%AE"),
        ("वारंटी", "hi.md#%E0%A4%95%E0%A5%87%E0%A4%A4%E0%A4%B2%E0%A5%80"),
        ('NEAR("fridge* ^ AND -:', "notes.txt"),
    ],
)
def test_the_best_section_comes_first(find, question, best):
    assert find(question)[0] == best


def test_nothing_is_found_for_other_words_or_none(find):
    assert find("submarine") == find("?!") == find("sitemenu") == []


def test_only_changed_files_are_indexed_again(docs, find):
    assert files_indexed(find) == len(FILES)
    assert files_indexed(find) == 0
    write(docs, {"notes.txt": "The freezer hums.", "new.md": "Whisk gently."})
    (docs / "oven.rst").unlink()
    assert files_indexed(find) == 3
    assert (find("freezer"), find("whisk"), find("fridge"), find("lamp")) == (["notes.txt"], ["new.md"], [], [])


def test_generated_hidden_broken_and_oversized_files_are_skipped(docs, find):
    skipped = ["genindex-A.html", "search.html", "searchindex.js", "_sources/a.txt", ".git/a.md", "node_modules/a/b.md"]
    write(docs, dict.fromkeys([*skipped, "README", "guide/search.html"], "marmalade"))
    write(docs, {"big.txt": "marmalade".ljust(MAX_PAGE_BYTES + 1), "binary.txt": "marmalade" + "\0" * 99})
    assert sorted(find("marmalade")) == ["README", "guide/search.html"]


def test_the_end_of_a_text_file_of_very_many_paragraphs_is_searched(docs, find):
    write(docs, {"long.txt": "tea\n\n" * 100_100 + "marmalade"})
    assert find("marmalade")[0].startswith("long.txt")


def test_a_question_that_was_cut_is_noted(docs, index):
    question = " ".join(f"word{n}" for n in range(60)) + " vinegar"
    assert "first 48 keywords" in search_folders(question, [docs], index, 5).notes[0]


@needs_links
def test_links_out_of_the_folder_are_not_followed(tmp_path, docs, index, find):
    outside = write(tmp_path / "outside", {"secret.md": "marmalade"})
    (docs / "file.md").symlink_to(outside / "secret.md")
    (docs / "folder").symlink_to(outside)
    (docs / "loop.md").symlink_to(docs / "loop.md")
    (tmp_path / "alias").symlink_to(docs)
    assert find("marmalade") == []
    assert search_docs("vinegar", [tmp_path / "alias"], index, 1)


def test_several_folders_are_searched_without_repeats(tmp_path, docs, index):
    other = write(tmp_path / "other", {"a.md": "Vinegar is sour."})
    hits = search_docs("vinegar", [docs, other, docs], index, 5)
    assert [hit.snippet for hit in hits] == ["Use vinegar.", "Vinegar is sour."]


@pytest.mark.parametrize("kept", [0, 200, 5000])
def test_a_damaged_index_is_rebuilt(index, find, kept):
    find("fridge")
    (file,) = index.glob("*.sqlite")
    file.write_bytes(file.read_bytes()[:kept] + b"junk" * 5000)
    assert find("fridge") == ["notes.txt"]
    assert files_indexed(find) == 0


def test_search_works_where_no_index_can_be_written(index, find):
    index.write_text("a file is in the way")
    assert find("fridge") == ["notes.txt"]


def test_processes_can_build_at_once(docs, index, find):
    command = [sys.executable, "-c", SEARCH.format("None"), docs, index]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert [process.communicate()[0] for process in processes] == ["Use vinegar.\n"] * 4
    assert files_indexed(find) == 0


def test_a_missing_or_empty_folder_is_a_note_and_the_others_are_searched(tmp_path, docs, index):
    empty = write(tmp_path / "empty", {"photo.png": "", "blank.md": ""})
    hits, (missing, nothing), *state = search_folders("fridge", [tmp_path / "nowhere", empty, docs], index, 1)
    assert (len(hits), state[:2]) == (1, [True, True])
    assert not search_folders("fridge", [tmp_path / "nowhere"], index, 1).searched
    assert "no docs folder" in missing
    assert "nothing to index" in nothing


@pytest.mark.parametrize(
    ("name", "symbol"),
    [
        ("tea.Pot.pour", "tea.Pot.pour"),
        ("Pot.pour", "tea.Pot.pour"),
        ("pour", "tea.pour"),
        ("tea.Pot", "tea.Pot"),
        ("pot", "tea.pot"),
        ("`usePot()`", "usePot"),
        ("t.a", "t.a"),
        ("Pot.pour without spilling", "tea.Pot.pour"),
    ],
)
def test_a_symbol_finds_its_own_entry_first(docs, find, name, symbol):
    symbols = ["tea.AsyncPot.pour", "tea.Pot", "tea.Pot.pour", "tea.pot", "tea.pour", "usePot", "t.a"]
    entries = "".join(f"## {each}(cup) {{#{each}}}\n\nDoes what it says.\n\n" for each in symbols)
    mentions = "".join(f"## Recipe {n}\n\n{name}, then {name} again.\n\n" for n in range(9 if " " in name else 120))
    write(docs, {"symbols.md": entries, "recipes.md": mentions})
    assert find(name)[0] == f"symbols.md#{symbol}"


def test_only_what_the_index_takes_counts_as_indexed(tmp_path, docs):
    refused = [".env", ".git/notes.md", "id_ed25519", "node_modules/a/README", "genindex.html", "../outside.md"]
    root = write(docs, dict.fromkeys(refused, "secret")).resolve()
    with suppress(OSError):  # not every account can make links
        (root / "link.md").symlink_to(root / ".env")
        (root / "linked").symlink_to(root / ".git")
    assert set(docs_files.list_files(root)) == set(FILES)
    assert all(docs_files.is_indexed(root, root / name) for name in FILES)
    assert not any(docs_files.is_indexed(root, root / name) for name in [*refused, "link.md", "linked/notes.md", "api"])


def test_too_many_files_are_a_usage_error(docs):
    with pytest.raises(UsageError, match="over 3 files"):
        docs_files.list_files(docs.resolve(), most=3)


def test_after_the_entry_for_a_name_come_only_those_that_mention_it(docs, find):
    write(docs, {"api.md": "## Pot.pour\n\nPours.\n\n## MyPot.pour\n\nLike a pot.\n\n## Guide\n\nCall Pot.pour twice."})
    assert find("Pot.pour") == ["api.md#potpour", "api.md#guide"]


def test_an_entry_that_explains_beats_a_stub(docs, find):
    said = "Steep in hot water, and take the leaves out before they turn bitter. " * 8
    write(docs, {"others.md": "".join(f"## N{n}\n\n{said.replace('Steep', 'Soak')}\n\n" for n in range(20))})
    write(docs, {"a.md": "## Flag\n\nsteep = steep_on = Steep.on", "b.md": f"## Timing\n\n{said}"})
    assert find("to steep")[0] == "b.md#timing"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "## Whisking (legacy)\n\nWhisk it."),
        ("a.md", "## tea.v1.whisk\n\nWhisk it."),
        ("a.md", "## Whisking\n\n@deprecated Whisk it."),
        ("CHANGELOG.md", "## Whisking\n\nWhisk it."),
    ],
)
def test_what_is_dated_comes_later_unless_versions_are_asked_about(docs, find, name, text):
    write(docs, {name: text, "b.md": "## Foam\n\nWhisk it."})
    assert find("to whisk")[0] == "b.md#foam"
    assert find("what changed to whisk")[0].startswith(name)


def test_in_a_reference_entries_are_judged_alone_and_the_weak_are_dropped(docs, index):
    entries = "".join(f"## N{n}\n\nWhisk the foam.\n\n" for n in range(5))
    write(docs, {"a.md": entries, "b.md": "## B\n\nWhisk the foam well.", "c.md": "## C\n\nFoam. " + "So on. " * 30})
    source = Source(docs_files.Folder(docs), "")
    storage = Storage(index).writable()
    hits = search_corpora("whisk foam", [source], storage, 9, None, math.inf, Masker({}), ranking.search).hits
    assert [hit.url.rpartition("/")[2][0] for hit in hits] == list("aaaaab")


@pytest.mark.parametrize("above", ["# {}", "# Tea\n\n## {}"])
def test_the_title_and_the_headings_above_an_entry_count(docs, find, above):
    pages = {"a.md": "Cocoa", "b.md": "Matcha", "c.md": "Chai"}
    write(docs, {name: f"{above.format(drink)}\n\n### Foam\n\nWhisk it." for name, drink in pages.items()})
    assert next(url for url in find("whisk matcha") if url.endswith("#foam")) == "b.md#foam"


def test_a_page_that_others_link_to_comes_first(docs, find):
    write(docs, {"a.md": "Whisk it.", "b.md": "Whisk it.", "c.md": "Whisk it.", "d.md": "See [this](b.md#top)."})
    assert find("to whisk")[0] == "b.md"


def test_a_page_with_more_on_it_comes_first_and_then_makes_way(docs, find):
    write(docs, {"a.md": "## One\n\nWhisk it.", "b.md": "".join(f"## N{n}\n\nWhisk it.\n\n" for n in range(5))})
    pages = [url.partition("#")[0] for url in find("to whisk")]
    assert pages[0] == "b.md"
    assert "a.md" in pages


def test_a_book_keeps_its_title_and_its_index_is_no_result(docs, index):
    chapters = f"<h1>1 Care</h1><p>Whisk it.</p><h1>Index</h1><p>Whisk{' .' * 20} 7</p>"
    write(docs, {"book.html": f"<title>Tea book</title><main>{chapters}</main>"})
    assert [hit.title for hit in search_docs("to whisk", [docs], index, 5)] == ["1 Care · Tea book"]


def test_a_pdf_is_indexed_by_its_pages(docs, find):
    (docs / "manual.pdf").write_bytes(pdf(lines("Safety first."), lines("The thermostat clicks when it boils.")))
    assert find("thermostat") == ["manual.pdf#page-2"]
