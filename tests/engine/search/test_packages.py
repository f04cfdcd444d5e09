"""Searching the packages that a project has installed."""

import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import webseek
from support.fakes import searxng
from support.homes import needs_links
from support.projects import install_node, install_python, write
from support.saved import SAVED
from support.user import chain, cli, webseek_home
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.search import installed

SOURCE = '''
def brew(minutes: int = {}) -> None:
    """Steeps the leaves.

    Notes
    -----
    # Not a heading
    """
'''


def install_pot(project, version, **options):
    files = {"teapot/__init__.py": "from teapot.core import brew", "teapot/core.py": SOURCE.format(version)}
    return install_python(project, "Tea-Pot", f"{version}.0", files, "# Pot\n\n## Retries\n\nIt retries.", **options)


@pytest.fixture
def project(tmp_path, monkeypatch):
    (folder := tmp_path.resolve() / "project").mkdir()
    monkeypatch.chdir(folder)
    return folder


def offline(query, **options):
    return webseek.search(query, providers=["docs"], **options)


def everything_read(name, project):
    """All the text that would go into the generated docs."""
    parts = []
    for package in installed(name, project):
        ecosystem = ECOSYSTEMS[package.ecosystem]
        parts += [package, *ecosystem.documents(package), *ecosystem.api(package, lambda *_: None)]
    return repr(parts)


def test_the_package_comes_first_with_its_version_and_the_web_follows_without_the_operator(project, fake):
    install_pot(project, 1)
    chain(web := fake(searxng("https://example.org/tea")))
    offline("brew", package="tea_pot")  # so that a busy machine has the generated docs in time
    outcome = webseek.search("brew package:teapot")
    assert outcome.results[0].title == "teapot.brew · Tea-Pot 1.0"
    assert outcome.results[-1].url == "https://example.org/tea"
    assert [seen.params["q"] for seen in web.seen] == ["brew"]
    page = webseek.read(outcome.results[0].url).text
    assert "def brew(minutes: int = 1) -> None" in page
    assert "Notes:\n # Not a heading" in page
    assert offline("teapot.core.brew", package="teapot").results[0].url == outcome.results[0].url
    assert offline("retries", package="teapot").results[0].title == "Retries · Tea-Pot 1.0"


def test_after_a_symbol_come_only_a_few_entries_that_mention_it(project):
    users = "".join(f'def use_{n}():\n    """Calls brew."""\n' for n in range(6))
    install_python(project, "pot", "1.0", {"pot/__init__.py": f"def brew(): ...\ndef brew_all(): ...\n{users}"}, "")
    assert [result.title[:8] for result in offline("brew", package="pot").results] == ["pot.brew", *["pot.use_"] * 3]


def test_a_package_takes_half_the_results_when_the_web_answers(project, fake):
    functions = "".join(f'def use_{n}():\n    """Steeps leaves."""\n' for n in range(9))
    install_python(project, "pot", "1.0", {"pot/__init__.py": functions}, "")
    chain(fake(searxng(*(f"https://example.org/{n}" for n in range(9)))))
    assert len(offline("steep leaves", package="pot", count=5).results) == 5
    results = webseek.search("steep leaves", package="pot", count=5).results
    assert [result.provider for result in results] == ["package"] * 3 + ["a"] * 2


def test_a_manifest_that_does_not_parse_is_named(project):
    (install_node(project, "gizmo", "1.0.0", {}) / "package.json").write_text('{"name": "gizmo",}')
    with pytest.raises(webseek.UsageError, match=r"package\.json.* is not valid JSON"):
        offline("spin", package="gizmo")


def test_an_upgrade_is_noticed_at_once_and_another_project_keeps_its_own(project, tmp_path, monkeypatch):
    def default():
        return offline("brew", package="teapot").results[0].snippet.partition("int = ")[2][0]

    install_pot(project, 1)
    install_pot(tmp_path / "other", 3)
    assert default() == "1"
    shutil.rmtree(project / ".venv")
    install_pot(project, 2)
    assert default() == "2"
    monkeypatch.chdir(tmp_path / "other")
    assert default() == "3"


@pytest.mark.parametrize("query", ["package:http/http.dart get", "package:kettle get", "mypackage:teapot get"])
def test_the_operator_is_text_unless_it_names_what_is_installed(project, fake, query):
    install_pot(project, 1)
    install_node(project, "http", "1.0", {})
    chain(web := fake(searxng("https://example.org/tea")))
    assert webseek.search(query).notes == []
    assert [seen.params["q"] for seen in web.seen] == [query]
    assert not (webseek_home() / "indexes").exists()


def test_a_name_that_is_not_installed_gets_the_nearest_and_the_web(project, fake):
    install_pot(project, 1)
    chain(fake(searxng("https://example.org/tea")))
    outcome = webseek.search("brew", package="tea-pit")
    assert outcome.notes == [
        '"tea-pit" is not installed in this project (looked in .venv). The nearest names are "tea-pot".'
    ]
    assert [each.url for each in outcome.results] == ["https://example.org/tea"]


def test_the_command_runs_nothing_of_the_projects(project):
    trap = f"open({str(project / 'ran')!r}, 'w')"
    site = install_python(project, "pot", "1.0", {"pot/__init__.py": f"{trap}\ndef brew(): ..."})
    write(site, {"a.pth": f"import os; {trap}", "sitecustomize.py": trap, "msgspec.py": trap})
    write(project, {"msgspec.py": trap})
    done = cli("search", "brew", "--package", "pot", "--offline", cwd=project, env={"PYTHONSAFEPATH": "1"})
    assert "pkg:pot#brew" in done.stdout
    assert not (project / "ran").exists()


@pytest.mark.parametrize("place", [{"environment": "venv"}, {"library": "Lib"}])
def test_the_nearest_parents_environment_is_the_projects(project, place):
    install_pot(project.parent, 9)
    install_pot(project, 1, **place)
    (project / "src").mkdir()
    assert [str(each) for each in installed("TEA.pot", project / "src")] == ["Tea-Pot 1.0"]


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_the_active_environment_serves_a_project_that_has_none(project, tmp_path, monkeypatch, variable):
    assert installed("msgspec", project) == []  # webseek's own
    install_pot(tmp_path, 4, environment="active")
    monkeypatch.setenv(variable, str(tmp_path / "active"))
    assert installed("teapot", project)[0].version == "4.0"
    install_pot(project, 1)
    assert installed("teapot", project)[0].version == "1.0"


@pytest.mark.skipif(getattr(os, "getuid", lambda: 1)() != 0, reason="only root can give a folder away")
def test_another_users_parent_is_no_project(project):
    install_pot(project, 1)
    (project / "src").mkdir()
    os.chown(project, 12_345, 12_345)
    assert installed("teapot", project / "src") == []


def test_an_editable_install_is_read_from_its_source_and_follows_it(project):
    source = write(project / "src", {"pot/__init__.py": "def brew(): ..."})
    install_python(project, "pot", "1.0", {"__editable__.pot.pth": str(source)})
    before = installed("pot", project)
    assert "def brew()" in everything_read("pot", project)
    write(source, {"pot/more.py": ""})
    assert installed("pot", project) != before


@needs_links
def test_pnpm_scopes_workspaces_and_types(project):
    stored = install_node(project, "@tea/pot", "2.0", {}, at="node_modules/.pnpm/@tea+pot@2.0/node_modules/@tea/pot")
    install_node(project, "@types/tea__pot", "9.0", {"index.d.ts": "export function brew(): void"})
    workspace = install_node(project, "cups", "0.1", {"README.md": "Cups hold tea."}, at="packages/cups")
    (project / "packages/app/node_modules/@tea").mkdir(parents=True)
    (project / "packages/app/node_modules/@tea/pot").symlink_to(stored)
    (project / "node_modules/cups").symlink_to(workspace)
    app = project / "packages" / "app"
    assert [str(each) for each in installed("@tea/pot/lid", app)] == ["@tea/pot 2.0"]
    assert "@tea/pot.brew" in everything_read("@tea/pot", app)
    assert "Cups hold tea." in everything_read("cups", app)


@needs_links
def test_no_link_or_path_leads_out_of_a_package(project, tmp_path):
    files = {"notes.md": "SECRET", "a.py": "SECRET = 1", "a.d.ts": "export const SECRET: 1", "pot/a.py": "SECRET = 1"}
    outside = install_node(tmp_path, "private", "SECRET", files, at="outside")
    up = "../../../../../outside"
    site = install_python(project, "pot", "1.0", {"pot/__init__.py": "KEPT = 1", "pot.pth": str(outside)})
    listed = ["pot/README.md", "pot/b.py", "pot/in/notes.md", "pot/in/a.py", f"{up}/notes.md", outside / "notes.md"]
    with (site / "pot-1.0.dist-info" / "RECORD").open("a") as record:
        record.writelines(f"{path},,\n" for path in listed)
    index = "export * from '../../../outside/a'; export * from './b'; export * from './in/a'; export const KEPT: 1"
    root = install_node(
        project, "pot", "1.0", {"index.d.ts": index, ".env.md": "SECRET"}, types=str(outside / "a.d.ts")
    )
    for folder in (site / "pot", root):
        for name, target in {"README.md": "notes.md", "b.py": "a.py", "b.d.ts": "a.d.ts", "in": "."}.items():
            (folder / name).symlink_to(outside / target)
    (site / "pot-stubs").symlink_to(outside)
    (project / "node_modules" / "secret").symlink_to(outside)
    text = everything_read("pot", project)
    assert text.count("pot.KEPT") == 2
    assert "SECRET" not in text
    assert [name for name in ("secret", "../../outside", str(outside)) if installed(name, project)] == []


KEY = "made-up-Zq7Lm2Xw9Rt4Vb8N"


def stored_with(text):
    return [file.name for file in webseek_home().rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


@pytest.mark.parametrize("earlier", [{"BRAVE_API_KEY": KEY}, {}], ids=["known", "set later"])
def test_a_key_inside_a_package_is_not_stored(project, earlier):
    source = f'def brew(key="{KEY}"):\n    """Steeps with {KEY}."""'
    install_python(project, "pot", "1.0", {"pot/__init__.py": source}, f"# Pot\n\nTo brew, send {KEY} along.")
    command = "search", "brew", "--package", "pot", "--offline"
    assert (KEY in cli(*command, env=earlier).stdout) == (not earlier)
    if not earlier:
        assert "Steeps with [masked]" in cli(*command, env={"BRAVE_API_KEY": KEY}).stdout
    assert stored_with("Steeps with")
    assert stored_with(KEY) == stored_with(KEY[8:].lower()) == []


@pytest.mark.parametrize("saved", SAVED)
def test_a_readme_is_stored_without_keys_and_badges_however_it_was_saved(project, saved):
    readme = f"# Pot\n\n![Build](https://ci.example/a.svg)\n\nTo brew in the café, send {KEY} along.\n"
    (install_node(project, "pot", "1.0.0", {}) / "README.md").write_bytes(SAVED[saved](readme))
    shown = cli("search", "brew", "--package", "pot", "--offline", env={"BRAVE_API_KEY": KEY}).stdout
    assert "To brew in the café, send [masked] along." in shown
    assert stored_with(KEY) == stored_with("\0".join(KEY)) == []
    assert "Build" not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="it looks at /proc")
def test_the_indexer_holds_none_of_the_callers_handles(project, fake):
    functions = "".join(f'def use_{n}():\n    """Steeps leaves."""\n' for n in range(2_000))
    install_python(project, "pot", "1.0", {f"pot/part_{n}.py": functions for n in range(40)} | {"pot/__init__.py": ""})
    chain(fake(searxng("https://example.org/tea")))
    done = cli("search", "steep", "--package", "pot", "--timeout", "2")  # returns once nobody holds its pipes
    indexers = processes_naming(webseek_home())
    for pid in indexers:
        os.kill(pid, signal.SIGKILL)
    assert indexers, done.stdout


def processes_naming(path):
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if os.fsencode(path) in file.read_bytes():
                found.append(int(file.parent.name))
    return found


def test_a_long_value_is_not_cut_inside_a_key(project):
    token = KEY * 20
    install_python(project, "pot", "1.0", {"pot/__init__.py": f"TOKEN = {token!r}\nSIZES = {list(range(200))}"})
    done = cli("search", "TOKEN SIZES", "--package", "pot", "--offline", env={"POT_TOKEN": token})
    assert "SIZES = [0, 1, 2" in done.stdout
    assert stored_with(KEY) == []
