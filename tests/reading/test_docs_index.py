import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from webseek.core.errors import UsageError
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.reading.docs import files as docs_files
from webseek.reading.docs.search import search_docs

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
    "import os, sys; from pathlib import Path; from webseek.reading.docs.search import search_docs;"
    "print(search_docs('vinegar', [Path(sys.argv[1])], Path(sys.argv[2]), 1, {})[0].snippet)"
)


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
    assert (hit.text, hit.snippet) == ("## Descaling the kettle\n\nUse vinegar.", "Use vinegar.")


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


def test_links_out_of_the_folder_are_not_followed(tmp_path, docs, index, find):
    outside = write(tmp_path / "outside", {"secret.md": "marmalade"})
    try:
        (docs / "file.md").symlink_to(outside / "secret.md")
    except OSError:
        pytest.skip("this account cannot make symbolic links")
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


def test_a_newer_index_is_left_alone(index, find):
    find("fridge")
    (file,) = index.glob("*.sqlite")
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 2")
    before = file.read_bytes()
    assert find("fridge") == ["notes.txt"]
    assert file.read_bytes() == before


def test_search_works_where_no_index_can_be_written(index, find):
    index.write_text("a file is in the way")
    assert find("fridge") == ["notes.txt"]


def test_indexes_of_lost_or_unused_folders_are_cleared(tmp_path, index, find):
    def build(name):
        before = set(index.glob("*.sqlite"))
        search_docs("tea", [write(tmp_path / name, {"a.md": "tea"})], index, 1)
        return (set(index.glob("*.sqlite")) - before).pop()

    lost, unused, used = build("lost"), build("unused"), build("used")
    shutil.rmtree(tmp_path / "lost")
    os.utime(unused, (0, 0))
    find("fridge")
    assert (lost.exists(), unused.exists(), used.exists()) == (False, False, True)


def test_processes_can_build_at_once(docs, index, find):
    command = [sys.executable, "-c", SEARCH.format("None"), docs, index]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert [process.communicate()[0] for process in processes] == ["Use vinegar.\n"] * 4
    assert files_indexed(find) == 0


def test_a_killed_build_resumes(docs, index, find):
    write(docs, {f"more/{n}.txt": "filler" for n in range(300)})
    killed = subprocess.run([sys.executable, "-c", SEARCH.format("lambda *_: os._exit(9)"), docs, index])
    assert killed.returncode == 9
    assert 0 < files_indexed(find) < 300 + len(FILES)
    assert find("fridge") == ["notes.txt"]


def test_a_missing_folder_is_a_usage_error(tmp_path, index):
    with pytest.raises(UsageError, match="no docs folder"):
        search_docs("tea", [tmp_path / "nowhere"], index, 1)


def test_too_many_files_are_a_usage_error(docs):
    with pytest.raises(UsageError, match="over 3 files"):
        docs_files.list_files(docs.resolve(), most=3)
