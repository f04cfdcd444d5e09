"""Past each limit on sites, repositories, packages and upgrades, work ends with a note, under a cap on memory and CPU.

A background job sets a cap of its own, so these tests run it in their own capped process. A limit that takes minutes
to reach is lowered there.
"""

import gzip
import os
import re
import struct
import tarfile
import zlib

import pytest

from support import repositories
from support.caps import MEMORY, capped, capped_program, refused
from support.docs_sites import HOST, home, html, sitemap
from support.fake_managers import FakeManager
from support.fakes import Reply, endless, hang
from support.projects import install_node, install_python, write
from support.sites import HOME
from support.user import configure, webseek_home
from support.web import Web, text
from webseek.core.limits import MAX_PROJECT_FOLDERS, MAX_USE_FOLDERS, MIB
from webseek.corpora.packages.registry.store import Releases, Shelf
from webseek.retrieval.index.storage import Storage, default_root

pytest.importorskip("resource")

START = f"https://{HOST}/"
ZEROS = gzip.compress(bytes(16 * MIB))
REMARKS = f"# {'x' * 97}\n" * 10_000  # nearly 1 MiB


class Pages(dict):
    """A site that answers with `rest` wherever it has no page of its own."""

    def __init__(self, pages, rest):
        super().__init__(pages)
        self._rest = rest

    def get(self, place, default):
        return super().get(place) or self._rest(place.removeprefix(HOST)) or default


@pytest.fixture
def web(tmp_path):
    with Web(tmp_path) as web:
        web.configure(keyless=False, timeout=300)
        yield web


@pytest.fixture
def project(tmp_path, monkeypatch):
    configure(keyless=False, timeout=300)
    monkeypatch.chdir(write(tmp_path / "project", {".git/HEAD": ""}))
    return tmp_path / "project"


def said(*arguments):
    done = capped("search", *arguments)
    assert "Traceback" not in done.stderr and done.returncode >= 0
    return done.stdout + done.stderr


def indexed_whole(start, lowered=""):
    """Run the indexing job, and return what a search then says."""
    done = capped_program(f"""
import time
from webseek.config.load import Config
from webseek.core import urls
from webseek.core.model import Query
from webseek.corpora.remote import github, site, source, sync
from webseek.corpora.storage import user_storage
from webseek.retrieval.index import job
job.MAX_INDEXING_MEMORY = {MEMORY}
{lowered}
config = Config()
storage = user_storage(config).writable()
found = source.remote_source(urls.parse({start!r}), Query(""), config.domains, config, storage, time.time())
job.main(found.corpus, storage, config.masker)
""")
    assert done.returncode == 0, done.stderr
    return said("kettle", "--docs", start, "--offline")


def links(count):
    return home(body="".join(f'<a href="{n}.html">Part {n}</a>' for n in range(count)))


def page_requests(web):
    return sum(place.endswith(".html") for place in web.asked())


class TestASiteSearchedDirectly:
    @pytest.mark.parametrize(
        ("index", "note"),
        [
            (endless, "the limit is 10 MiB"),
            (Reply(ZEROS * 40, headers={"content-encoding": "gzip"}), "the limit is 10 MiB"),
            (sitemap(f"{START}part{n}x.html" for n in range(25_000)), "only its first pages were considered"),
        ],
        ids=["endless", "compressed", "pages"],
    )
    def test_its_index(self, web, index, note):
        web.pages = {f"{HOST}/": home(), f"{HOST}/sitemap.xml": index}
        assert note in said(f"site:{HOST} kettle")

    def test_its_requests_and_its_robots_txt(self, web):
        pages = {f"{HOST}/": links(50), f"{HOST}/robots.txt": text("# A remark.\n" * 800_000)}
        web.pages = Pages(pages, lambda path: Reply("", 302, {"location": f"{path}x"}))
        assert "Only 0 of 50" in said(f"site:{HOST} part")
        assert len(web.asked()) == 16

    def test_the_number_of_hosts(self, web):
        assert "at most 3" in said("kettle " + " ".join(f"site:d{n}.example" for n in range(100)))
        assert not web.requests


class TestASiteIndexedWhole:
    def test_pages_without_end(self, web):
        def page(path):
            more = "".join(f'<a href="{n}{path[1:]}">More</a>' for n in range(3))
            return path.endswith(".html") and Reply(html(path, f"<p>The kettle of {path}.</p>{more}"))

        web.pages = Pages({f"{HOST}/": links(1)}, page)
        assert "Only the first 15 pages" in indexed_whole(START, "site.MAX_INDEXED_PAGES = 15")
        assert page_requests(web) == 14

    def test_a_full_text_index_of_too_many_pages(self, web):
        full = "".join(f"# Part\nSource: /{n}\n\nThe kettle{n}x.\n\n" for n in range(5_000))
        web.pages = {f"{HOST}/": home(), f"{HOST}/llms-full.txt": text(full)}
        assert "only its first pages were taken" in indexed_whole(START, "site.MAX_INDEXED_PAGES = 15")
        found = [f"The kettle{n}x" in said(f"kettle{n}x", "--docs", START, "--offline") for n in (14, 15)]
        assert found == [True, False]

    def test_sitemaps_without_end(self, web):
        def further(path):
            return path.endswith(".xml") and sitemap([f"{path}.{n}.xml" for n in range(100)], "sitemap")

        web.pages = Pages({f"{HOST}/": home()}, further)
        assert "the limit is 25 files" in indexed_whole(START)
        assert len(web.asked()) == 25 + 2  # with robots.txt and the start page

    def test_a_request_that_is_never_answered(self, web):
        web.pages = {f"{HOST}/robots.txt": hang}
        assert "did not answer in time" in indexed_whole(START, "sync.REQUEST_SECONDS = 0.1")

    @pytest.mark.parametrize(("count", "note"), [(9, "These pages could not"), (10, "in part"), (5_000, "in part")])
    def test_failures_in_a_row(self, web, count, note):
        web.pages = Pages({f"{HOST}/": links(count)}, lambda path: path.endswith(".html") and Reply("", 503))
        assert note in indexed_whole(START)
        assert page_requests(web) < 20  # some were already on their way


def member(name, size=0, kind=tarfile.REGTYPE):
    """The header of a file in a tarball. Gzipped parts can be joined."""
    info = tarfile.TarInfo(name)
    info.size, info.type = size, kind
    return gzip.compress(info.tobuf(tarfile.GNU_FORMAT))


def tarball_of_zeros(name, size):
    """A single gzip stream, as GitHub sends."""
    packer = zlib.compressobj(1, wbits=zlib.MAX_WBITS | 16)
    parts = [gzip.decompress(member(name, size)), *[bytes(MIB)] * (size // MIB + 1)]
    return b"".join(map(packer.compress, parts)) + packer.flush()


class TestARepository:
    @pytest.mark.parametrize("is_endless", [True, False], ids=["endless", "compressed"])
    def test_a_large_archive_gives_way_to_single_files(self, web, is_endless):
        archive = endless if is_endless else Reply(tarball_of_zeros("widget/a.bin", 2 * MEMORY))
        web.pages = repositories.large() | {f"{repositories.ARCHIVE}/HEAD": archive}
        assert "Install it with the kettle" in indexed_whole(f"https://{HOME}")

    def test_large_files_and_many(self, web):
        files = {f"docs/{n}.md": f"# Kettle {n}" for n in range(500)} | {"docs/big.md": "x" * 3 * MIB}
        web.pages = repositories.small(files)
        note = indexed_whole(f"https://{HOME}", "github.MAX_INDEXED_PAGES = 15").partition("\n")[0]
        assert "big.md" in note and "15" in note


class TestADownload:
    @pytest.fixture
    def npm(self, project, home, monkeypatch):
        monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.defpath}")
        return FakeManager(home / "bin", "npm")

    def download(self, manager, lowered=""):
        """Run the job, and return its failure or the notes on what it downloaded."""
        done = capped_program(f"""
from pathlib import Path
from webseek.corpora.packages.registry import job, order, request, spec
from webseek.retrieval.index.storage import Storage, default_root
job.MAX_INDEXING_MEMORY = {MEMORY}
{lowered}
(wanted,) = request.requests_for(spec.parse({manager.spec!r}), Path.cwd())
placed = order.Order(wanted, Storage(default_root()).writable(), [])
placed.find_managers()
job.main(placed)
print(placed.failure_file.read_text() if placed.failure_file.exists() else placed.package("1.0.0").notes)
""")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def kept(self):
        return list(webseek_home().glob("indexes/download-*/*"))

    def test_a_manager_that_hangs(self, npm):
        npm.behave(download="sleep 600")
        assert "did not end within 2 s" in self.download(npm, "job.MAX_DOWNLOAD_SECONDS = 2")
        assert not self.kept()

    @pytest.mark.parametrize("line", ["y", "y" * 1_000], ids=["short lines", "long lines"])
    def test_a_manager_that_prints_without_end(self, npm, line):
        npm.behave(listing=f"yes {line}")
        assert "printed too much" in self.download(npm)

    def test_a_file_that_grows_without_end(self, npm):
        npm.behave(download='dd of="$target" bs=1048576 seek=3000 count=0; sleep 600')
        assert "512 MiB" in self.download(npm)

    @pytest.mark.parametrize(
        "archive",
        [member("package/a", 4_000 * MIB) + ZEROS * 250, member("package/a", kind=tarfile.SYMTYPE) * 200_000],
        ids=["bytes", "files"],
    )
    def test_an_archive_that_unpacks_to_too_much(self, npm, archive):
        npm.publish("pot", {}).write_bytes(archive)
        assert "512 MiB or 50,000 files" in self.download(npm)
        assert not self.kept()

    @pytest.mark.parametrize("kind", [tarfile.XHDTYPE, tarfile.GNUTYPE_LONGNAME], ids=["pax", "long name"])
    def test_a_header_that_unpacks_to_too_much(self, npm, kind):
        npm.publish("pot", {}).write_bytes(member("package/a", 4_000 * MIB, kind) + ZEROS * 250)
        assert "damaged" in self.download(npm)

    def test_a_negative_size_makes_no_room(self, npm):
        link = member("package/link", -4_000 * MIB, tarfile.SYMTYPE)
        npm.publish("pot", {}).write_bytes(link + member("package/a.pth", 640 * MIB) + ZEROS * 41)
        assert "damaged" in self.download(npm)

    def test_a_wheel_whose_list_of_files_fills_the_memory(self, npm):
        pip = FakeManager(npm.folder, "pip")
        with pip.publish("pot", {}).open("wb") as file:
            file.seek(MEMORY)
            file.write(struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, MEMORY, 0, 0))
        pip.behave(download='mv "$archive" "$target"')
        assert "512 MiB or 50,000 files" in self.download(pip)

    def test_dependencies(self, npm):
        names = [f"lid{n}" for n in range(200)]
        exports = "".join(f'export * from "{name}";\n' for name in names)
        npm.publish("pot", {"index.d.ts": exports}, dependencies=dict.fromkeys(names, "1.0.0"))
        for name in names:
            npm.publish(name, {"index.d.ts": "export const size: number;"})
        assert self.download(npm).count("it was not downloaded") == 180
        assert len(list(webseek_home().glob("indexes/download-*/node_modules/lid*"))) == 20


def copies(file, count):
    """Make `file` appear `count` more times, without filling the disk."""
    for number in range(count):
        file.with_stem(f"{file.stem}{number}").hardlink_to(file)


class TestAPackage:
    @pytest.mark.parametrize("typed", ["npm:" + "p" * 100_000, "npm:pot@1." + "0" * 100_000], ids=["name", "version"])
    def test_its_name_and_version(self, project, typed):
        assert refused(capped("search", "brew", "--package", typed), 1)
        assert not list(webseek_home().glob("indexes/*"))

    def api(self):
        """Run the indexing job, and return the docs that it has generated."""
        done = capped_program(f"""
from pathlib import Path
from webseek.core.masking import Masker
from webseek.corpora.packages import corpus, search
from webseek.retrieval.index import job, storage
job.MAX_INDEXING_MEMORY = {MEMORY}
indexes = storage.Storage(storage.default_root()).writable()
job.main(corpus.PackageDocs(search.installed("pot", Path.cwd())[0], indexes), indexes, Masker({{}}))
""")
        assert done.returncode == 0, done.stderr
        return "".join(page.read_text() for page in webseek_home().glob("indexes/**/*.md"))

    def test_nesting_in_python(self, project):
        files = {f"pot/_hop{n}.py": f"from ._hop{n + 1} import *" for n in range(1_200)}
        files["pot/__init__.py"] = "from ._hop0 import *\ndef brew(): ..."
        files["pot/classes.py"] = "".join(f"{' ' * n}class Level{n}x:\n" for n in range(90)) + " " * 90 + "pass"
        files["pot/brackets.py"] = "x = " + "[" * 100_000
        install_python(project, "pot", "1.0", files)
        api = self.api()
        assert "brew" in api and "Level3x" in api and "Level4x" not in api

    def test_nesting_in_typescript(self, project):
        files = {f"hop{n}.d.ts": f'export * from "./hop{n + 1}";' for n in range(1_200)}
        files["index.d.ts"] = "\n".join(
            [
                'export * from "./hop0";',
                "export function brew(): void;",
                f"export function pour(cup: {'Array<(' * 5_000}number{')>' * 5_000}): void;",
                "".join(f"export namespace Level{n}x {{ export const at: {n}; " for n in range(5_000)) + "}" * 5_000,
            ]
        )
        install_node(project, "pot", "1.0.0", files, types="index.d.ts")
        api = self.api()
        assert "brew" in api and "Level3x.at" in api and "Level4x.at" not in api

    def test_the_source_that_is_scanned(self, project):
        files = {"pot/__init__.py": "", "pot/_part.py": REMARKS} | {f"pot/_part{n}.py": "" for n in range(800)}
        install_python(project, "pot", "1.0", files)
        (part,) = project.rglob("_part.py")
        for empty in part.parent.glob("_part?*.py"):
            empty.unlink()
        copies(part, 800)
        done = capped_program("""
from pathlib import Path
from webseek.core.masking import Masker
from webseek.corpora.packages import search, source_search
print(source_search.with_source("scalding water", [], search.installed("pot", Path.cwd()), 5, Masker({})))
""")
        assert "Only part of the source of pot 1.0 was searched" in done.stdout

    @pytest.mark.parametrize(
        ("place", "others", "is_found"),
        [("z/b/c/d", 0, True), ("z/b/c/d/e", 0, False), ("z", MAX_PROJECT_FOLDERS, False)],
        ids=["within", "deep", "wide"],
    )
    def test_the_search_for_its_environment(self, project, place, others, is_found):
        install_python(write(project / place, {"pyproject.toml": ""}), "pot", "1.0", {"pot.py": "def brew(): ..."})
        for number in range(others):
            (project / f"a{number}").mkdir()
        assert ("brew()" in said("brew", "--package", "pot", "--offline")) == is_found

    def test_gits_index(self, project):
        with (project / ".git" / "index").open("wb") as index:
            index.truncate(2 * MEMORY)
        program = "import pathlib\nfrom webseek.corpora.packages.git_index import is_tracked\n"
        assert capped_program(program + "print(is_tracked(pathlib.Path('any').absolute()))").stdout == "True\n"


class TestAnUpgrade:
    """From pot 1.0, which the project has, to 2.0, which is on disk."""

    def prepare(self, project, files=(), metadata="", between=()):
        write(project, {"app.py": "import pot\npot.stir()"})
        install_python(project, "pot", "1.0", {"pot/__init__.py": "def brew(): ...\ndef stir(): ..."})
        shelf, files = (
            Shelf("python", "pot", Storage(default_root())),
            {"pot/__init__.py": "def brew(): ...", **dict(files)},
        )
        info = {"METADATA": f"Name: pot\nVersion: 2.0\n{metadata}", "RECORD": "".join(f"{path},,\n" for path in files)}
        write(shelf.library("2.0"), files | {f"pot-2.0.dist-info/{name}": body for name, body in info.items()})
        shelf.finish("2.0", [])
        shelf.save(Releases(versions=["1.0", *between, "2.0"]))

    def uses(self):
        """Run the comparison and the search for uses, without their deadlines. Returns the uses and the notes."""
        done = capped_program("""
from pathlib import Path
from webseek.corpora.packages.changes import difference, uses
from webseek.corpora.packages.registry import resolve
from webseek.retrieval.index.storage import Storage, default_root
((_, found),) = resolve.on_disk("pot@1.0..2.0", Path.cwd(), Storage(default_root()))
pair = found.old, found.package
print(uses.find_uses(Path.cwd(), *pair, difference.compare(*pair), 600))
""")
        assert done.returncode == 0, done.stderr
        return done.stdout

    def test_a_module_that_fills_the_memory(self, project):
        files = {
            "pot/__init__.py": f"def brew(): ...\n[{'1,' * 4_000_000}]",
            "pot/CHANGELOG.md": "## 2.0\n- Removed a lid.",
        }
        self.prepare(project, files)
        report = said("what changed", "--package", "pot@1.0..2.0", "--offline")
        assert "Removed a lid" in report and "`pot.brew`: removed" not in report

    def test_the_projects_source(self, project):
        self.prepare(project)
        copies(write(project / "src", {"part.py": REMARKS}) / "part.py", 800)
        assert re.search("app.py.*too large to search whole", self.uses())

    def test_the_projects_folders(self, project):
        self.prepare(project)
        for number in range(MAX_USE_FOLDERS):
            (project / "src" / str(number)).mkdir(parents=True)
        assert re.search("app.py.*too large to search whole", self.uses())

    def test_a_large_file_and_nested_ones(self, project):
        self.prepare(project)
        write(project, {"nested.py": "import pot\n" + "[" * 100_000, "chain.py": "import pot\npot" + ".a" * 100_000})
        with (project / "large.py").open("wb") as file:
            file.truncate(2 * MEMORY)
        assert re.search("app.py.*Left out: 3 of its files", self.uses())

    @pytest.mark.parametrize("heading", ["", "## 1.{}\n"], ids=["one version", "many"])
    def test_the_entries_of_a_changelog(self, project, heading):
        entries = "".join(f"{'' if n % 99 else heading.format(n + 1)}- Removed handle {n}.\n" for n in range(100_000))
        self.prepare(project, {"pot/CHANGELOG.md": f"## 2.0\n{entries}"})
        report = said("what changed", "--package", "pot@1.0..2.0", "--offline")
        assert report.count("Removed handle") + int(re.search(r"([\d,]+) more", report)[1].replace(",", "")) == 20_000

    def test_many_large_changelogs(self, project):
        entries = "- Removed a handle.\n" * 450_000
        self.prepare(
            project, {f"pot/{n}/CHANGELOG.md": "" for n in range(60)} | {"pot/CHANGELOG.md": f"## 2.0\n{entries}"}
        )
        shallowest, *others = sorted(webseek_home().rglob("CHANGELOG.md"), key=lambda file: len(file.parts))
        for file in others:
            file.unlink()
            file.hardlink_to(shallowest)
        assert "Removed a handle" in said("what changed", "--package", "pot@1.0..2.0", "--offline")

    def test_the_pages_of_release_notes(self, web, project, monkeypatch):
        monkeypatch.setenv("PATH", "")  # so that no package manager can run
        between = [f"1.{n}" for n in range(1, 500)]
        listed = "".join(f'<li><a href="/r/{each}/">Pot {each} notes</a>' for each in between)
        web.configure(keyless=False, timeout=300)
        index = Reply(f"<main><h1>Release notes</h1><p>All of them.</p><ul>{listed}</ul></main>")
        web.pages = Pages({f"{HOST}/r/": index}, lambda path: Reply(html("Notes", "<p>The lid was removed.</p>")))
        self.prepare(project, metadata=f"Project-URL: Release notes, {START}r/", between=between)
        done = capped_program("""
import webseek
from webseek.engine import changes
changes._NOTES_SECONDS = 300
print(webseek.search("what changed", package="pot@1.0..2.0").notes)
""")
        assert "At most 40 pages are fetched" in done.stdout
        assert sum("/r/" in place for place in web.asked()) == 40
