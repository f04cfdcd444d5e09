"""The report for a range of versions that are on disk, and where its release notes come from."""

import pytest

import webseek
from support.fakes import Reply, searxng
from support.projects import install_python, write
from support.sites import HOME, RAW, REST, folder_page
from support.user import search
from support.web import Web, text
from webseek.claude.permissions import HostRule
from webseek.core.policy import FetchPolicy
from webseek.core.text import count_tokens
from webseek.corpora.packages.changes import note_sources
from webseek.corpora.packages.registry.store import Releases, Shelf
from webseek.engine.render import render
from webseek.retrieval.index.storage import Storage, default_root

CHANGELOG = """# Changelog
## 2.0.10
- Removed the future.
## 2.0
### Breaking changes
- Water must be filtered.
### Fixed
- The spout no longer drips.
## 2.0rc1
* remove:
  - `whistle()`
## 1.5 (2024-01-01)
- Deprecate the timeout of cosies.
## 1.0
- Removed the past.
"""


@pytest.fixture
def web(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that no package manager can run
    with Web(tmp_path) as found:
        monkeypatch.setenv("SSL_CERT_FILE", found.ca_file)
        found.configure(keyless=False)
        yield found


@pytest.fixture
def upgrade(tmp_path, monkeypatch, web):
    """`upgrade(files, *urls)` puts pot 2.0 on disk, for a project that has 1.0. It returns a search function."""
    project = write(tmp_path / "project", {".git/HEAD": "", "app.py": "import pot\n\npot.brew(lid=True)\n"})
    install_python(project, "pot", "1.0", {"pot/__init__.py": "def brew(cups=1, lid=False): ...\ndef stir(): ..."})
    monkeypatch.chdir(project)

    def prepare(files=None, *urls):
        shelf = Shelf("python", "pot", Storage(default_root()))
        files = {"pot/__init__.py": "def brew(cups=1): ...", **(files or {})}
        headers = ["Name: pot", "Version: 2.0", "Requires-Python: >=3.12", *(f"Project-URL: {each}" for each in urls)]
        info = {"METADATA": "\n".join(headers), "RECORD": "".join(f"{path},,\n" for path in files)}
        write(shelf.library("2.0"), files | {f"pot-2.0.dist-info/{name}": body for name, body in info.items()})
        shelf.finish("2.0", [])
        shelf.save(Releases(versions=["1.0", "1.2", "1.5", "2.0"]))
        return lambda query="what changed", **fields: search(
            query, packages=("pot@..latest",), project=str(project), timeout=120, **fields
        )

    return prepare


def test_uses_come_first_then_the_notes_in_range_then_counts_with_an_address(upgrade, web):
    guide = "# From 0.9 to 1.0\nRinse it first.\n# From 1.x to 2.0\nReplace lids with covers."
    ask = upgrade({"pot/CHANGELOG.md": CHANGELOG, "pot/UPGRADING.md": guide})
    outcome = ask("What breaks if we upgrade pot to 2.0?")
    assert outcome.results[0].snippet.splitlines() == [
        "Changes to what this project uses:",
        "- `pot.brew`: parameter `lid` was removed. At app.py:3",
        "Breaking changes and deprecations in the release notes:",
        "- 2.0: Water must be filtered.",
        "- 2.0rc1: Removed: `whistle()`",
        "- Guide: Replace lids with covers.",
        "- 1.5: Deprecate the timeout of cosies.",
        "Removed, and not found in this project:",
        "- `pot.stir`: removed",
        "Requires: Python: >=3.12 (was any)",
        "Migration guide: pkg:pot@2.0.0/pot/UPGRADING.md",
        "In all: removed 1 (#removed), signature changes 1 (#changed), changed requirements 1 (#requirements), "
        "other release notes 1 (#other). Read pkg:pot@..2.0.0 for all of it, or add an anchor.",
    ]
    assert {"Uses were found statically and may be incomplete.", "No release notes were found for 1.2."} < {
        *outcome.notes
    }
    assert "drips" in (part := webseek.read("pkg:pot@..2.0#other").text)
    assert "stir" not in part
    first = webseek.read("pkg:pot@1.0..2.0", tokens=150)
    assert "app.py:3" in first.text
    assert "app.py:3" not in webseek.read("pkg:pot@1.0..2.0", offset=first.next_offset).text
    with pytest.raises(webseek.ReadError, match="Search that range of versions first"):
        webseek.read("pkg:pot@1.0..3.0")

    narrowed = ask("did timeouts change").results[0].snippet
    assert ("timeout of cosies" in narrowed, "filtered" in narrowed, "`pot.brew`" in narrowed) == (True, False, True)
    assert 'No change mentions "saucers", so the report is not narrowed.' in ask("saucers").notes
    assert not web.requests


@pytest.mark.parametrize(("version", "is_doubted"), [("2.0", False), ("2.0.1", True)])
def test_a_releases_own_notes_do_not_pass_for_those_of_releases_that_a_mirror_omits(upgrade, version, is_doubted):
    ask, shelf = upgrade(), Shelf("python", "pot", Storage(default_root()))
    readme = "## Release notes\n- Remove the need for a lid.\n\n[Full changelog](https://pot.example/changes)"
    metadata = f"Name: pot\nVersion: {version}\nDescription-Content-Type: text/markdown\n\n{readme}"
    info = {f"pot-{version}.dist-info/METADATA": metadata, f"pot-{version}.dist-info/RECORD": "pot.py,,"}
    write(shelf.library(version), {"pot.py": "def brew(cups=1): ...", **info})
    shelf.finish(version, [])
    shelf.save(Releases(versions=["1.0", version]))
    assert (
        "found for 2.0.1 alone. The registry lists no other release since 1.0" in " ".join(ask().notes)
    ) == is_doubted
    assert webseek.read("pkg:pot@..2#other").text.splitlines()[2:3] == [f"- {version}: Remove the need for a lid."]
    assert "Full changelog" not in webseek.read("pkg:pot@..2").text


def test_an_address_opens_the_version_that_was_searched(upgrade):
    upgrade()
    shelf = Shelf("python", "pot", Storage(default_root()))
    info = {"pot-2.0.1.dist-info/METADATA": "Name: pot\nVersion: 2.0.1", "pot-2.0.1.dist-info/RECORD": "pot.py,,"}
    write(shelf.library("2.0.1"), {"pot.py": "def brew(mugs=1): ...", **info})
    shelf.finish("2.0.1", [])
    shelf.save(Releases(versions=["1.0", "2.0", "2.0.1"]))
    report, entry = (
        search("brew", packages=(each,), project=".", offline=True, timeout=120).results[0].url
        for each in ("pot@..2.0.0", "pot@2.0.0")
    )
    assert webseek.read(report).title == "Changes from pot 1.0 to 2.0"
    assert "brew(cups=1)" in webseek.read(entry).text
    for partial in ("2", "2.0", "latest"):
        assert "brew(mugs=1)" in webseek.read(f"pkg:pot@{partial}#brew").text


def test_a_download_is_not_read_for_a_project_that_has_its_own_registry(upgrade, tmp_path):
    upgrade()
    write(tmp_path / "project", {"requirements.txt": "--index-url https://private.example/simple\npot"})
    with pytest.raises(webseek.ReadError, match="not on disk"):
        webseek.read("pkg:pot@2.0.0#brew")


def test_a_long_report_keeps_its_ending_beside_the_webs_results(upgrade, web, fake):
    found = fake(searxng(*(f"https://tea.example/{at}" for at in range(8))))
    web.configure(chain=["a"], providers={"a": {"type": "searxng", "url": found.url}})
    entries = "".join(f"- Removed the handle of size {at}, which nobody held.\n" for at in range(500))
    reply = render(upgrade({"pot/CHANGELOG.md": f"## 2.0\n{entries}"})(), 1_500)
    assert all(each in reply for each in ("app.py:3", "more: #notes", "Read pkg:pot@..2.0", "https://tea.example/0"))
    assert 1_100 < count_tokens(reply) <= 1_500


def test_each_version_takes_its_notes_from_the_first_place_that_has_them(upgrade, web):
    releases = [
        ("lid@1.2", "Removed the lid."),
        ("pot@1.2", "# Breaking\n- From releases."),
        ("v1.5", "Removed: late."),
    ]
    web.pages |= {
        "pot.example/changes.md": text("# Changes\n## 2.0\n- Removed, says the page.", "text/markdown"),
        HOME: folder_page("", "HISTORY.md", "src/"),
        f"{RAW}/HEAD/HISTORY.md": text("## 2.0\n- Removed: late.\n## 1.5\n- Removed, says the repository.\n"),
        f"{REST}/releases": Reply([{"tag_name": tag, "body": body} for tag, body in releases]),
    }
    ask = upgrade({}, "Changelog, https://pot.example/changes.md", f"Source, https://{HOME}")
    outcome = ask()
    assert outcome.results[0].snippet.splitlines()[3:7] == [
        "- 1.2: From releases.",
        "- 2.0: Removed, says the page.",
        "- 1.5: Removed, says the repository.",
        "Removed, and not found in this project:",
    ]
    assert "No release notes" not in " ".join(outcome.notes)

    web.requests.clear()
    denied = FetchPolicy(
        "Claude Code", "WebFetch", (tuple(HostRule("deny", host=each) for each in ("pot.example", "github.com")),)
    )
    assert "for 1.2, 1.5, 2.0. https://pot.example/changes.md was not read." in " ".join(ask(policy=denied).notes)
    assert "for 1.2, 1.5, 2.0. --offline fetches none." in " ".join(ask(offline=True).notes)
    assert not web.requests


def test_a_changelog_with_a_page_for_each_version_is_followed(upgrade, web, monkeypatch):
    links = "".join(
        f'<h2>{it} release</h2><ul><li><a href="/r/{it}/">Pot {it} notes</a></ul>' for it in ("2.0", "1.5", "1.0")
    )
    page = "<main><h1>Pot notes</h1><h2>Backwards incompatible changes</h2><ul><li>The {} is gone for good.</ul></main>"
    web.pages |= {
        "pot.example/r/": Reply(f"<main><h1>Release notes</h1><p>All of them.</p>{links}</main>"),
        "pot.example/r/2.0/": Reply(page.format("lid")),
        "pot.example/r/1.5/": Reply(page.format("cosy")),
    }
    ask = upgrade({}, "Release notes, https://pot.example/r/")
    assert "- 2.0: The lid is gone for good.\n- 1.5: The cosy is gone for good." in ask().results[0].snippet
    monkeypatch.setattr(note_sources, "MAX_NOTES_PAGES", 2)
    assert "No release notes were found for 1.2, 1.5. At most 2 pages" in " ".join(ask().notes)


def test_release_notes_obey_the_domain_rules(upgrade, web):
    web.configure(keyless=False, blocked_domains=["pot.example"])
    notes = upgrade({}, "Changelog, https://pot.example/changes.md")().notes
    assert "changes.md was not read. The domain rules" in " ".join(notes)
    assert not web.requests


def test_reading_a_range_starts_no_download(upgrade):
    with pytest.raises(webseek.ReadError, match="is not on disk"):
        webseek.read("pkg:pot@1.0..2.0")
    assert list(default_root().rglob("*")) == []


def test_a_known_key_in_a_report_is_masked(upgrade, monkeypatch):
    monkeypatch.setenv("POT_TOKEN", key := "Zq7Lm2Xw9Rt4Vb8Nc3Kd")
    ask = upgrade({"pot/CHANGELOG.md": f"## 2.0\n- Removed the key {key} from the lid."})
    assert "Removed the key [masked] from" in ask().results[0].snippet
    assert "Removed the key [masked] from" in webseek.read("pkg:pot@..2.0").text


def test_a_changelog_that_does_not_exist_is_asked_for_once(upgrade, web):
    ask = upgrade({}, "Changelog, https://pot.example/changes.md")
    web.configure(keyless=False, cache_ttl=3600)
    notes, asked = ask().notes, web.asked()
    assert "HTTP 404" in notes[-1]
    assert (ask().notes, web.asked()) == (notes, asked)
    web.pages["pot.example/changes.md"] = text(CHANGELOG, "text/markdown")
    assert "filtered" in ask(cache=False).results[0].snippet
