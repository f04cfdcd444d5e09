"""Which environment a package is taken from, and which links lead to it."""

import base64
import hashlib
import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

import webseek
from support.homes import needs_links
from support.projects import install_node, install_python, write
from support.user import cli, webseek_home
from webseek.corpora.packages.base import read_plain
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.git_index import is_tracked
from webseek.corpora.packages.search import installed, not_installed

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
GIT = shutil.which("git")
PYPROJECT = '[project]\nname = "Tea_Pot"\n'


def search(query, package):
    with webseek.Client(timeout=120) as client:
        return client.search(query, package=package, providers=["docs"])


@pytest.fixture
def outer(tmp_path):
    return tmp_path.resolve() / "outer"


@pytest.fixture
def repo(outer):
    (outer / "repo" / ".git").mkdir(parents=True)
    return outer / "repo"


def idna(folder, version, environment=".venv", **place):
    install_python(folder, "idna", version, {"idna/__init__.py": "def encode(): ..."}, "", environment, **place)
    return write(folder / environment, {"pyvenv.cfg": "version = 3.12.4"})


def versions(name, project):
    return [package.version for package in installed(name, project)]


def notes(name, project):
    return [note for package in installed(name, project) for note in package.notes]


def contents(name, project):
    files = (file for each in installed(name, project) for file in ECOSYSTEMS[each.ecosystem].files(each).values())
    return b"".join(map(read_plain, files)).decode()


def git(folder, *arguments):
    subprocess.run([GIT, "-C", folder, *arguments], check=True, capture_output=True)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


class TestMonorepos:
    @pytest.mark.parametrize("start", [".", "svc", "svc/src/deep", "web"])
    def test_the_search_stays_in_the_repository(self, outer, repo, start):
        idna(outer, "3.4")
        idna(repo / "svc", "3.10")
        install_node(outer, "idna", "9.0", {})
        (repo / start).mkdir(parents=True, exist_ok=True)
        assert versions("idna", repo / start) == ["3.10"]

    def test_several_environments_are_named_and_the_active_one_is_used(self, repo, monkeypatch):
        idna(repo / "a", "3.4")
        active = idna(repo / "b", "3.10")
        assert notes("idna", repo) == ["Used idna 3.4 from a/.venv; b/.venv has 3.10."]
        monkeypatch.setenv("VIRTUAL_ENV", str(active))
        assert notes("idna", repo) == ["Used idna 3.10 from b/.venv; a/.venv has 3.4."]
        assert notes("idna", repo / "a") == ["Used idna 3.4 from .venv; ../b/.venv has 3.10."]

    def test_environments_with_one_version_are_named_together(self, repo):
        for member in "abc":
            idna(repo / member, "3.4")
        assert notes("idna", repo) == ["Used idna 3.4 from a/.venv; b/.venv, c/.venv have 3.4."]

    def test_another_repository_inside_is_no_member(self, repo):
        idna(write(repo / "clone", {".git": "gitdir: elsewhere"}), "3.4")
        assert versions("idna", repo) == []

    def test_members_are_looked_for_within_limits(self, repo, monkeypatch):
        idna(repo / "a/b/c/d", "3.4")
        install_node(repo / "a/b/c/d/e", "deep", "1.0", {})
        assert (versions("idna", repo), versions("deep", repo)) == (["3.4"], [])
        monkeypatch.setattr("webseek.corpora.packages.project.MAX_PROJECT_FOLDERS", 4)
        assert versions("idna", repo) == []

    def test_a_workspaces_own_version_precedes_what_pnpm_hoists(self, repo):
        install_node(repo, "mitt", "1.0", {}, at="node_modules/.pnpm/node_modules/mitt")
        assert versions("mitt", repo) == ["1.0"]
        install_node(repo / "packages/app", "mitt", "3.0", {})
        assert notes("mitt", repo) == ["Used mitt 3.0 from packages/app/node_modules."]

    def test_a_dependency_is_the_one_that_the_package_imports(self, repo):
        install_node(repo, "mitt", "3.0", {})
        install_node(install_node(repo, "pot", "1.0", {}), "mitt", "2.0", {})
        assert ECOSYSTEMS["node"].dependency(installed("pot", repo)[0], "mitt").version == "2.0"


class TestPythonEnvironments:
    @pytest.fixture
    def base(self, outer, monkeypatch):
        monkeypatch.setenv("CONDA_PREFIX", str(base := write(idna(outer, "2.0", "conda"), {"condabin/conda": ""})))
        return base

    def test_poetrys_environment_wins_over_condas_base(self, repo, outer, base, monkeypatch):
        write(repo, {"pyproject.toml": "", "poetry.lock": ""})
        assert versions("idna", repo) == []
        monkeypatch.setenv("POETRY_CACHE_DIR", str(outer))
        key = base64.urlsafe_b64encode(hashlib.sha256(os.path.normcase(repo).encode()).digest()).decode()[:8]
        idna(outer / "virtualenvs", "1.0", "app-AAAAAAAA-py3.12")
        idna(outer / "virtualenvs", "3.10", f"app-{key}-py3.12")
        assert versions("idna", repo) == ["3.10"]
        idna(outer / "virtualenvs", "3.11", f"app-{key}-py3.13")
        write(outer, {"virtualenvs/envs.toml": f'[app-{key}]\nminor = "3.12"'})
        assert versions("idna", repo) == ["3.10"]

    def test_base_serves_only_a_project_without_an_environment(self, repo, base):
        assert notes("idna", repo)[0].startswith("Used idna 2.0 from ")
        write(repo, {"environment.yml": "\ufeffname: 'app'  # ours\r\n"})
        assert versions("idna", repo) == []
        idna(base / "envs", "3.10", "app")
        assert versions("idna", repo) == ["3.10"]

    def test_an_active_environment_never_fills_in_for_the_projects(self, repo, outer, monkeypatch):
        install_python(repo, "pot", "1.0", {})
        monkeypatch.setenv("VIRTUAL_ENV", str(idna(outer, "3.4")))
        assert versions("idna", repo) == []
        assert not_installed("idna", repo) == '"idna" is not installed in this project (looked in .venv).'

    def test_a_forgotten_venv_at_home_loses_to_the_active_one(self, outer, monkeypatch):
        home = Path.home().resolve()
        idna(home, "2.0", "venv")
        project = write(home / "code" / "app", {"main.py": ""})
        assert notes("idna", project) == ["Used idna 2.0 from ~/venv."]
        monkeypatch.setenv("VIRTUAL_ENV", str(idna(outer, "3.10")))
        assert versions("idna", project) == versions("idna", home) == ["3.10"]

    @pytest.mark.parametrize(("config", "version"), [("version_info = 3.12.4", "3.10"), ("version = 3.9.2", "2.0")])
    def test_only_the_interpreters_own_version_of_lib_counts(self, repo, config, version):
        idna(repo, "2.0", library="lib/python3.9")
        write(idna(repo, "3.10"), {"pyvenv.cfg": config})
        assert versions("idna", repo) == [version]

    @needs_git
    def test_a_venv_file_names_the_environment_until_git_tracks_it(self, repo, outer):
        write(repo, {".venv": f"{idna(outer, '3.10', 'elsewhere')}\r\n"})
        assert versions("idna", repo) == ["3.10"]
        git(repo, "init")
        git(repo, "add", ".")
        assert versions("idna", repo) == []

    @pytest.mark.parametrize("name", [".env-dev", "."])
    def test_an_environment_of_any_name_is_found(self, repo, name):
        idna(repo, "3.10", name)
        assert versions("idna", repo) == ["3.10"]

    def test_an_environment_that_merely_lies_beside_the_project_is_not_used(self, outer):
        idna(outer, "3.4", "other")
        assert versions("idna", write(outer / "app", {"main.py": ""})) == []

    def test_path_tells_the_active_environment_when_an_agent_drops_the_variable(self, repo, outer, monkeypatch):
        active = write(idna(outer, "3.10"), {"bin/python": "", "bin/python.exe": ""})
        monkeypatch.setenv("PATH", str(active / "bin"))
        assert versions("idna", repo) == ["3.10"]

    def test_without_an_environment_the_note_says_where_it_was_looked_for(self, repo):
        assert "no environment. Looked for a virtual environment" in not_installed("idna", repo)

    def test_another_version_in_the_lock_file_is_named_in_the_reply(self, repo, monkeypatch):
        idna(repo, "3.4")
        write(repo, {"uv.lock": '[[package]]\nname = "idna"\nversion = "3.4.0"\n'})
        assert notes("idna", repo) == []
        write(repo, {"uv.lock": '[[package]]\nname = "idna"\nversion = "3.10"\n'})
        monkeypatch.chdir(repo)
        outcome = search("encode", "idna")
        assert outcome.notes == ["Used idna 3.4 from .venv; uv.lock names 3.10."]


class TestStandardLibraries:
    def test_python_is_the_environments_own(self, repo, outer):
        files = {"os.py": "", "asyncio/__init__.py": "def run(): ...", "site-packages/six-1.0.dist-info/METADATA": ""}
        write(outer / "python/lib/python3.12", files)
        config = f"home = {outer / 'python/bin'}\nversion = 3.12.4\n"
        write(idna(repo, "3.4"), {"pyvenv.cfg": config})
        assert [str(each) for each in installed("asyncio.tasks", repo)] == ["asyncio 3.12.4"]
        assert contents("asyncio", repo) == "def run(): ..."
        assert "has no source" in not_installed("sys", repo)
        assert installed("six", repo) == []
        write(repo / ".venv", {"pyvenv.cfg": f"{config}include-system-site-packages = true"})
        assert installed("six", repo)

    @pytest.mark.parametrize(
        "site",
        [
            "usr/lib/python3/dist-packages",
            "usr/local/lib/python3.12/dist-packages",
            "usr/local/lib64/python3.12/site-packages",
            "usr/lib64/python3.12/site-packages",
            "user/lib/python3.12/site-packages",
            pytest.param("linked", marks=needs_links),
        ],
    )
    def test_system_site_packages_are_found_in_each_layout(self, repo, outer, site, monkeypatch):
        monkeypatch.setenv("PYTHONUSERBASE", str(outer / "user"))
        write(outer, {"usr/lib/python3.12/os.py": ""})
        for name in ("six", "idna"):
            write(outer / site, {f"{name}-1.0.egg-info/PKG-INFO": f"Name: {name}\nVersion: 1.0", f"{name}.py": "X = 1"})
        if site == "linked":  # as Homebrew's is
            link(outer / "usr/lib/python3.12/site-packages", outer / site)
        elif "dist-packages" in site:
            (outer / "usr/lib/python3/dist-packages").mkdir(parents=True, exist_ok=True)
        config = f"home = {outer / 'usr/bin'}\nversion = 3.12.4\ninclude-system-site-packages = "
        write(idna(repo, "3.4"), {"pyvenv.cfg": f"{config}false"})
        assert installed("six", repo) == []
        write(repo / ".venv", {"pyvenv.cfg": f"{config}true"})
        assert (versions("six", repo), versions("idna", repo)) == (["1.0"], ["3.4"])
        assert contents("six", repo).endswith("X = 1")

    def test_without_an_environment_it_is_the_systems_unless_the_project_is_in_another_language(self, repo):
        assert notes("shlex", repo)[0].startswith("Used shlex 3.")
        assert installed("shlex", write(repo, {"pubspec.yaml": ""})) == []

    @pytest.mark.skipif(os.name == "nt", reason="the shim is a shell script")
    def test_pyenvs_shim_stands_for_the_projects_version(self, repo, outer, monkeypatch):
        files = {f"versions/{minor}.1/lib/python{minor}/os.py": "" for minor in ("3.9", "3.10")}
        write(outer, files | {"shims/python3": "", "version": "3.10.1"}).joinpath("shims/python3").chmod(0o755)
        monkeypatch.setenv("PATH", str(outer / "shims"))
        assert versions("os", repo) == ["3.10"]
        assert versions("os", write(repo, {".python-version": "3.9\n"})) == ["3.9"]

    @pytest.mark.parametrize("name", ["node:fs", "node:fs/promises", "fs"])
    def test_nodes_modules_are_in_its_types(self, repo, name):
        assert "@types/node, which is not installed" in not_installed("node:fs", repo)
        install_node(repo, "@types/node", "24.1.0", {"index.d.ts": "", "fs.d.ts": ""})
        assert [str(each) for each in installed(name, repo)] == ["@types/node 24.1.0"]


class TestCheckouts:
    @pytest.fixture
    def lib(self, outer):
        return write(outer / "lib", {"pyproject.toml": PYPROJECT, "pot/__init__.py": "def brew(): ..."})

    @pytest.fixture(params=["path", "setuptools", "editables", "other hook", "egg-link"])
    def editable(self, request, repo, lib):
        origin = json.dumps({"url": lib.as_uri(), "dir_info": {"editable": True}})
        hook = {"pot.pth": "import hook", "tea_pot-1.0.dist-info/direct_url.json": origin}
        if request.param == "egg-link":
            write(lib, {"tea_pot.egg-info/PKG-INFO": "Name: tea-pot\nVersion: 1.0"})
            return write(repo / ".venv/lib/python3.12/site-packages", {"tea-pot.egg-link": f"{lib}\n."})
        files = {
            "path": hook | {"pot.pth": f"{lib}\r\n"},
            "setuptools": hook | {"__editable___pot_finder.py": f"MAPPING = { {'pot': str(lib / 'pot')} }"},
            "editables": hook | {"_editable_impl_pot.py": f"F.map_module('pot', {str(lib / 'pot/__init__.py')!r})"},
            "other hook": hook,
        }
        return install_python(repo, "tea-pot", "1.0", files[request.param])

    def test_an_editable_install_is_read_from_its_checkout(self, repo, editable):
        assert [each.is_checkout for name in ("pot", "tea-pot") for each in installed(name, repo)] == [True, True]
        assert "def brew()" in contents("pot", repo)

    def test_a_checkout_shows_signatures_and_docs_only(self, repo, lib, monkeypatch):
        source = (
            'TOKEN = "SECRET"\ndef brew(key="SECRET"):\n    """Steeps with the token."""\n    raise KeyError("SECRET")'
        )
        write(lib, {"pot/__init__.py": source})
        install_python(repo, "tea-pot", "1.0", {"pot.pth": str(lib)})
        monkeypatch.chdir(repo)
        results = search("brew token SECRET", "pot").results
        text = "".join(each.snippet + webseek.read(each.url).text for each in results)
        assert "Steeps with the token." in text
        assert "SECRET" not in text

    def test_a_checkout_of_another_name_is_not_read(self, repo, lib, editable):
        write(lib, {"pyproject.toml": '[project]\nname = "private"'})
        assert "def brew()" not in contents("tea-pot", repo)

    @needs_git
    def test_a_pointer_that_git_tracks_is_not_followed(self, repo, editable):
        git(repo, "init")
        git(repo, "add", "--force", ".")
        assert "def brew()" not in contents("tea-pot", repo)

    @pytest.mark.skipif(getattr(os, "getuid", lambda: 1)() != 0, reason="only root can give a folder away")
    def test_another_users_checkout_is_not_read(self, repo, lib, editable):
        os.chown(lib, 12_345, 12_345)
        assert "def brew()" not in contents("tea-pot", repo)

    @needs_links
    def test_files_that_are_links_into_uvs_cache_are_an_installed_release(self, repo, outer):
        cached = install_python(outer, "pot", "1.0", {"pot/__init__.py": "def brew(): ..."}, environment="cache")
        for file in cached.rglob("*"):
            if file.is_file():
                link(repo / ".venv/lib/python3.12/site-packages" / file.relative_to(cached), file)
        assert [(str(each), each.is_checkout) for each in installed("pot", repo)] == [("pot 1.0", False)]
        assert "def brew()" in contents("pot", repo)

    @needs_git
    @needs_links
    @pytest.mark.parametrize(("at", "is_checkout"), [("wj", True), ("other/node_modules/wj", False)])
    def test_a_link_in_node_modules_is_followed_until_git_tracks_it(self, repo, outer, at, is_checkout):
        link(repo / "node_modules/wj", install_node(outer, "wj", "1.0", {}, at=at))
        git(repo, "init")
        assert [each.is_checkout for each in installed("wj", repo)] == [is_checkout]
        git(repo, "add", "--force", ".")
        assert installed("wj", repo) == []
        assert "a link that git tracks" in not_installed("wj", repo)

    @needs_git
    @needs_links
    def test_a_tracked_link_to_another_projects_environment_is_not_followed(self, repo, outer):
        link(repo / ".venv", idna(outer, "3.4"))
        link(repo / "node_modules", install_node(outer, "idna", "1.0", {}).parent)
        assert versions("idna", repo) == ["3.4", "1.0"]
        git(repo, "init")
        git(repo, "add", "--force", ".")
        assert versions("idna", repo) == []


@needs_git
@pytest.mark.parametrize("hashes", ["sha1", "sha256"])
@pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index"])
def test_every_form_of_gits_index_is_read(outer, hashes, form):
    tracked = ["a/" + "long" * 40, "a/x.pth", "b.pth"]
    write(outer, dict.fromkeys([*tracked, "a/y.pth", "later"], ""))
    git(outer, "init", f"--object-format={hashes}")
    git(outer, "add", *tracked)
    git(outer, "update-index", form)
    git(outer, "add", "--intent-to-add", "later")  # which has extended flags
    assert all(is_tracked(outer / path) for path in [*tracked, "A/X.pth"])
    assert not is_tracked(outer / "a/y.pth")


@pytest.mark.parametrize(("index", "limit"), [("DIRC\0\0\0\2\0\0\0\1", 100), ("DIRC\0\0\0\2\0\0\0\0", 5)])
def test_an_index_that_is_damaged_or_too_large_tracks_everything(repo, monkeypatch, index, limit):
    monkeypatch.setattr("webseek.corpora.packages.git_index.MAX_GIT_INDEX_BYTES", limit)
    assert is_tracked(write(repo, {".git/index": index}) / "any")


def test_plug_n_play_packages_are_read_from_their_archives(repo):
    location = "./.yarn/__virtual__/mitt-virtual-1/0/cache/mitt.zip/node_modules/mitt/"
    root = {"packageLocation": "./", "packageDependencies": [["mitt", "virtual:1"], ["peer", None]]}
    state = {"packageRegistryData": [[None, [[None, root]]], ["mitt", [["virtual:1", {"packageLocation": location}]]]]}
    lines = json.dumps(state, indent=2).replace("\n", "\\\n")
    write(repo, {".pnp.cjs": f"const RAW_RUNTIME_STATE =\n'{lines}';", ".yarn/cache/.gitignore": ""})
    with zipfile.ZipFile(repo / ".yarn/cache/mitt.zip", "w") as archive:
        archive.writestr("node_modules/mitt/package.json", '{"version": "2.1.0"}')
        archive.writestr("node_modules/mitt/README.md", "Emits events.")
        archive.writestr("node_modules/mitt/../../outside.md", "SECRET")
    assert versions("mitt", repo) == ["2.1.0"]
    assert contents("mitt", repo) == 'Emits events.{"version": "2.1.0"}'


@pytest.mark.parametrize(
    ("install", "file", "source"),
    [
        (install_python, "pot/__init__.py", "def brew({}): ..."),
        (install_node, "index.d.ts", "export function brew({}: number): void"),
    ],
)
def test_a_file_edited_in_place_gives_its_new_signature(repo, monkeypatch, install, file, source):
    monkeypatch.chdir(repo)
    folder = install(repo, "pot", "1.0", {file: source.format("before")})
    for parameter in ("before", "after"):
        write(folder, {file: source.format(parameter)})
        assert parameter in search("brew", "pot").results[0].snippet


def test_worktrees_share_one_index_until_the_cache_is_cleared(outer, monkeypatch):
    for number in range(6):
        monkeypatch.chdir(idna(outer / f"tree-{number}", "3.10").parent)
        assert search("encode", "idna").results

    def indexes():
        return [file for file in (webseek_home() / "indexes").rglob("idna*") if file.suffix in (".db", ".sqlite")]

    assert len(indexes()) == 1
    cli("cache", "clear")
    assert indexes() == []
