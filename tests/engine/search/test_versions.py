"""Searches that name a version and reach no registry. tests/real/test_downloads.py has those that do."""

import json

import pytest

from support.fakes import searxng
from support.projects import install_node, install_python, write
from support.user import chain, search
from webseek.core.errors import UsageError
from webseek.core.model import Caller
from webseek.tools.arguments import to_query

POT = {"pot.py": 'def brew(cups=1):\n    """Make tea."""\n'}


@pytest.fixture
def web(fake, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that no package manager can run
    chain(found := fake(searxng("https://tea.example/")))
    return found


def notes(project, package, **fields):
    return " ".join(search("brew", packages=(package,), project=str(project), **fields).notes)


def test_without_a_manager_the_installed_version_answers_and_says_so(tmp_path, web):
    install_python(tmp_path, "pot", "1.0", POT)
    outcome = search("brew pot package:pot@2, please", project=str(tmp_path), timeout=120)
    assert outcome.notes == [
        "pot (installed: 1.0; latest: unknown).",
        "pot@2 was not downloaded. No package manager was found. Put pip or uv on the PATH, outside this project.",
        "Any results from pot are for the installed pot 1.0.",
    ]
    assert [each.url for each in outcome.results] == ["pkg:pot#brew", "https://tea.example/"]
    assert web.seen[0].params["q"] == "2 brew pot please"

    offline = search("brew", packages=("pot@1.0.0",), project=str(tmp_path), offline=True, timeout=120)
    assert offline.notes == [
        "pot 1.0 (installed: 1.0; latest: unknown): whether 1.0 is yanked is unknown.",
        "pot@1.0.0 is answered from what is on disk. --offline downloads nothing.",
    ]


def test_the_downloads_setting_says_which_packages_a_tool_may_download(tmp_path, web):
    write(tmp_path, {"requirements.txt": "pot\n"})
    allowed = "No package manager was found"
    assert allowed in notes(tmp_path, "pot@2")
    assert "has not installed or declared it" in notes(tmp_path, "lid@2")
    assert allowed in notes(tmp_path, "lid@2", any_package=True)
    chain(web, downloads="Any")
    assert allowed in notes(tmp_path, "lid@2")
    chain(web, downloads="none")
    assert '`downloads` is "none"' in notes(tmp_path, "pot@2", any_package=True)


@pytest.mark.parametrize(
    "files",
    [
        *({"package.json": json.dumps({"dependencies": {"pot": each}})} for each in ("workspace:*", "file:../pot")),
        *({"package.json": json.dumps({"dependencies": {"pot": each}})} for each in ("github:acme/pot", "npm:pan@1")),
        {"requirements.txt": "pot @ git+https://git.example/pot\n"},
        {"pyproject.toml": '[project]\ndependencies = ["pot"]\n[tool.uv.sources]\npot = { workspace = true }'},
    ],
)
def test_a_package_declared_from_elsewhere_is_never_looked_up(tmp_path, web, files):
    assert "never looked up under its name" in notes(write(tmp_path, files), "pot@2", any_package=True)


@pytest.mark.parametrize("file", ["package.json", "package-lock.json", "pyproject.toml", "uv.lock"])
def test_nor_is_one_whose_file_is_in_the_middle_of_a_merge(tmp_path, web, file):
    write(tmp_path, {file: '<<<<<<< HEAD\nname = "pot"\n=======\n'})
    assert f"{file} says where it comes from, and cannot be parsed." in notes(tmp_path, "pot@2")


@pytest.mark.parametrize(("package", "file"), [("pypi:pot@2", "uv.toml"), ("npm:pot@2", ".yarnrc.yml")])
def test_nor_is_any_while_the_projects_registry_is_unknown(tmp_path, web, package, file):
    write(tmp_path, {file: 'registry: "https://packages.example'})
    assert f"{file} may name a registry, and cannot be parsed." in notes(tmp_path, package, any_package=True)


def test_nor_is_one_that_was_installed_from_elsewhere(tmp_path, web):
    site = install_python(tmp_path, "pot", "1.0", {"pot.py": ""})
    write(site, {"pot-1.0.dist-info/direct_url.json": '{"url": "https://git.example/pot", "vcs_info": {}}'})
    install_node(tmp_path, "lid", "1.0.0", {}, private=True)
    assert "has it from git" in notes(tmp_path, "pot@2")
    assert "has it from a workspace or a path" in notes(tmp_path, "lid@2")


@pytest.mark.parametrize(
    ("package", "advice"),
    [
        ("pot@2", "Write pypi:pot@2 or npm:pot@2."),
        ("pypi:pot@..latest", "Name both versions"),
        ("pot@--pre", '"--pre" is not a version.'),
    ],
)
def test_a_request_that_cannot_be_served_says_what_to_write(tmp_path, web, package, advice):
    assert advice in notes(tmp_path, package)
    assert advice in " ".join(search(f"brew package:{package}", project=str(tmp_path)).notes)


def test_a_server_refuses_the_argument_and_ignores_the_operator(web):
    with pytest.raises(UsageError, match="A server cannot see"):
        to_query({"query": "brew", "package": "pypi:pot@2"}, Caller())
    assert search("brew package:pypi:pot@2").notes == []


@pytest.mark.parametrize(
    ("words", "package", "license", "sent"),
    [
        ("brew time", "pot", "MIT", "pot brew time"),
        ("brew time in Pot?", "pot", "MIT", "brew time in Pot?"),
        ("what changed", "pot@..2", "MIT", "pot 1.0.0 to 2 what changed"),
        ("what changed in pot", "pot@..2", "UNLICENSED", "1.0.0 to 2 what changed in pot"),
    ],
)
def test_providers_are_told_which_package_is_meant(tmp_path, web, words, package, license, sent):
    install_node(tmp_path, "pot", "1.0.0", {"README.md": "Brew for a time."}, license=license)
    search(words, project=str(tmp_path), timeout=120)
    assert "known to be public" not in " ".join(
        search(words, packages=(package,), project=str(tmp_path), timeout=120).notes
    )
    assert [seen.params["q"] for seen in web.seen] == list(dict.fromkeys([words, sent]))


@pytest.mark.parametrize("package", ["pot", "pot@..2"])
def test_providers_are_not_told_a_name_that_may_be_private(tmp_path, web, package):
    install_node(tmp_path, "pot", "1.0.0", {"README.md": "Brew for a time."}, license="MIT")
    write(tmp_path, {".npmrc": "registry=https://packages.example"})
    outcome = search("brew time", packages=(package,), project=str(tmp_path), timeout=120)
    assert outcome.results[0].url.startswith("pkg:")
    assert web.seen[0].params["q"] == "brew time"
    assert 'without the name "pot", which is not known to be public. Put it in the query' in " ".join(outcome.notes)
    assert "known to be public" not in notes(tmp_path, package, offline=True, timeout=120)
