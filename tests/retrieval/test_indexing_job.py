"""The indexing job, and the storage that indexes share."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import webseek
from support.projects import install_node, install_python, write
from support.user import chain, cli, webseek_home
from support.waiting import eventually
from webseek.config.load import Config
from webseek.core.limits import MAX_PAGE_BYTES
from webseek.core.masking import Masker
from webseek.corpora.folder import Folder
from webseek.corpora.search import search_folders
from webseek.corpora.storage import user_storage
from webseek.retrieval.index import database
from webseek.retrieval.index.storage import Storage

MANY = {f"more/{n}.txt": f"filler{n} " * 200 for n in range(300)}  # too many to index without the job
SEARCH_AND_LEAVE = (
    "import sys; from pathlib import Path; from webseek.corpora.search import search_folders;"
    "print(search_folders('tea', [Path(sys.argv[1])], Path(sys.argv[2]), 1, wait=0).complete)"
)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it looks at /proc")


@pytest.fixture
def storage(tmp_path):
    return Storage(tmp_path / "home" / "indexes").writable()


def jobs_of(files):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if os.fsencode(files.folder) in file.read_bytes():
                found.append(int(file.parent.name))
    return found


def indexes():
    return sorted(file.name.rpartition("-")[0] for file in (webseek_home() / "indexes").glob("*.sqlite"))


def offline(query, **options):
    with webseek.Client(timeout=120) as client:  # with less, a slow job's package is answered from its source
        return client.search(query, providers=["docs"], **options)


def test_the_job_outlives_the_search_and_leaves_a_complete_index(tmp_path, storage):
    folder = Folder(write(tmp_path / "docs", MANY))
    command = [sys.executable, "-c", SEARCH_AND_LEAVE, folder.root, storage.root]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "False\n"
    assert eventually(lambda: database.state(storage.files(folder.key), Masker({})).is_current(folder.revision))
    matches = search_folders("filler299", [folder.root], storage, 1, wait=0)
    assert (matches.hits[0].url, matches.notes) == ((folder.root / "more/299.txt").as_uri(), [])


@linux_only
def test_a_killed_job_is_replaced_at_once_and_its_work_is_kept(tmp_path, storage):
    folder = Folder(write(tmp_path / "docs", MANY))
    files = storage.files(folder.key)
    search_folders("tea", [folder.root], storage, 1, wait=0)
    (job,) = eventually(lambda: jobs_of(files))
    assert eventually(lambda: database.state(files, Masker({})).done)
    with suppress(ProcessLookupError):
        os.kill(job, signal.SIGKILL)
    for file in storage.root.iterdir():
        os.utime(file, (time.time() + 1e6,) * 2)  # as if the clock had been set back
    calls = [(0, 0)]
    assert search_folders("filler99", [folder.root], storage, 1, lambda *call: calls.append(call)).notes == []
    with database.reading(files) as db:
        assert len(database.stamps(db)) == len(MANY)
    assert calls[-1][1] < len(MANY)


def test_a_small_folder_and_a_warm_search_start_no_process(tmp_path, storage, monkeypatch):
    large = write(tmp_path / "large", MANY)
    assert search_folders("filler7", [large], storage, 1).hits
    install_python(tmp_path, "pot", "1.0", {"pot/__init__.py": "def brew(): ..."})
    monkeypatch.chdir(tmp_path)
    assert offline("brew", package="pot").results
    monkeypatch.setattr(subprocess, "Popen", None)
    monkeypatch.setenv("DEPLOY_TOKEN", "made-up-Zq7Lm2Xw9Rt4Vb8N")
    assert offline("brew", package="pot").results
    assert search_folders("tea", [write(tmp_path / "small", {"a.md": "tea"})], storage, 1).hits
    assert search_folders("tea", [write(large, {"new.md": "tea"})], storage, 1).hits


def test_a_search_sees_what_is_indexed_while_another_process_has_the_lock(tmp_path, storage):
    root = write(tmp_path / "docs", {"a.md": "One kettle."})
    search_folders("kettle", [root], storage, 5)
    with storage.files(Folder(write(root, {"b.md": "Two kettles."})).key).locked():
        hits, (note,), complete, *_ = search_folders("kettle", [root], storage, 5, wait=0.05)
        assert storage.clear() == (0, 1)
    assert ([hit.snippet for hit in hits], complete) == (["One kettle."], False)
    assert "still being indexed" in note
    assert len(search_folders("kettle", [root], storage, 5).hits) == 2


def test_the_least_recently_used_index_is_evicted_but_never_a_pinned_one(tmp_path, storage):
    folders = {name: write(tmp_path / name, {"a.md": "tea"}) for name in ("pinned", "used", "unused", "new")}
    files = {name: storage.files(Folder(folder).key) for name, folder in folders.items()}
    for age, name in enumerate(["pinned", "used", "unused"]):
        search_folders("tea", [folders[name]], storage, 1)
        os.utime(files[name].folder, (time.time() - 60 + age,) * 2)
    storage = storage._replace(
        pinned=user_storage(Config({"docs": [str(folders["pinned"])]})).pinned, max_bytes=2.5 * files["used"].size()
    )
    for name in ("used", "new"):
        search_folders("tea", [folders[name]], storage, 1)
    assert [name for name in files if files[name].database.exists()] == ["pinned", "used", "new"]


def test_an_index_unused_for_90_days_is_deleted(tmp_path, storage):
    kept = []
    for days in (91, 89, 0):
        folder = Folder(write(tmp_path / str(days), {"a.md": "tea"}))
        search_folders("tea", [folder.root], storage, 1)
        kept.append(storage.files(folder.key))
        os.utime(kept[-1].folder, (time.time() - days * 24 * 60 * 60,) * 2)
    assert [files.database.exists() for files in kept] == [False, True, True]


def test_cache_clear_deletes_indexes_and_old_formats_but_keeps_those_of_the_setting(tmp_path):
    kept, other = (write(tmp_path / name, {"a.md": "tea"}) for name in ("kept", "other"))
    chain(docs=[str(kept)])
    offline("tea", docs=[str(kept), str(other)])
    old = ["docs/docs-0123456789abcdef.sqlite", "packages/pot-1.0-012345-abcdef/names.json"]
    write(webseek_home(), dict.fromkeys([*old, "docs/mine.md"], ""))
    assert "Deleted 1 index" in cli("cache", "clear").stdout
    assert [file.name.partition(".")[0] for file in webseek_home().glob("indexes/*.sqlite")] == [Folder(kept).key]
    assert [file.name for file in (webseek_home() / "docs").iterdir()] == ["mine.md"]
    assert not (webseek_home() / "packages").exists()


def test_identical_installations_share_an_index_and_a_forged_one_does_not(tmp_path, monkeypatch):
    def search_in(project, doc):
        install_python(tmp_path / project, "pot", "1.0", {"pot/__init__.py": f'def brew():\n    """{doc}"""'})
        monkeypatch.chdir(tmp_path / project)
        assert doc in offline("brew", package="pot").to_text()

    search_in("one", "Steeps.")
    search_in("two", "Steeps.")
    assert indexes() == ["pot-1.0"]
    search_in("two", "Spills.")
    assert len(indexes()) == 2
    search_in("two", "Stirs.")  # its last index has no other user, and goes
    assert eventually(lambda: len(indexes()) == 2)


@pytest.mark.parametrize("is_used_again", [False, True])
def test_a_replaced_index_that_was_busy_goes_at_the_next_eviction(storage, is_used_again):
    storage = storage.writable()
    old, new = f"pot-{'0' * 16}", f"pot-{'1' * 16}"
    files = storage.files(old)
    database.Writer(files, Masker({})).close()
    storage.set_alias("site-packages pot", "1.0", old)
    with files.locked():
        storage.set_alias("site-packages pot", "1.1", new)
    assert files.database.exists()
    if is_used_again:
        files.touch()
    storage.evict(keep=storage.files(new))
    assert files.database.exists() == is_used_again


def test_modules_that_were_left_out_are_named(tmp_path, monkeypatch):
    files = {"__init__.py": "def brew(): ...", "big.py": " " * (MAX_PAGE_BYTES + 1), "torn.py": "def ("}
    install_python(tmp_path, "pot", "1.0", {f"pot/{name}": text for name, text in files.items()})
    monkeypatch.chdir(tmp_path)
    outcome = offline("brew", package="pot")
    assert outcome.results
    assert outcome.notes[0].endswith('were not searched whole: "pot/big.py", "pot/torn.py".')


def test_a_name_finds_its_declaration_before_a_guide_of_that_name(tmp_path, monkeypatch):
    install_node(
        tmp_path, "pot", "1.0", {"index.d.ts": "export const brewTea: 1", "README.md": "## brewTea\n\nUse it."}
    )
    monkeypatch.chdir(tmp_path)
    assert offline("brewTea", package="pot").results[0].url == "pkg:pot#brewTea"


def test_a_deprecated_entry_comes_after_a_current_one(tmp_path, monkeypatch):
    source = "/** Boils water.\n@deprecated */\nexport const a: 1\n/** Boils water, and more. */\nexport const b: 1"
    install_node(tmp_path, "pot", "1.0", {"index.d.ts": source})
    monkeypatch.chdir(tmp_path)
    assert offline("boil water", package="pot").results[0].url == "pkg:pot#b"
