"""Projects that the real package managers made (see .ci/managed-projects), none of them activated."""

import pytest

import webseek
from support.tools import TOOLS
from webseek.corpora.packages.declared import declared
from webseek.corpora.packages.search import installed

ROOT = (TOOLS / "managed").resolve()
PYTHON = {"uv": "3.4", "poetry": "3.5", "pipenv": "3.6", "pdm": "3.7", "hatch": "3.8", "conda": "3.10"}
NODE = {"pnpm": "3.0.1", "bun": "3.0.0", "yarn": "2.1.0"}


def search(query, package):
    with webseek.Client(timeout=120) as client:
        return client.search(query, package=package, providers=["docs"])


@pytest.fixture(autouse=True)
def users_folders(monkeypatch):
    for kind in ("cache", "config", "data"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(ROOT / "xdg" / kind))
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(ROOT / "xdg" / "conda"))


@pytest.mark.parametrize(
    ("manager", "name", "version"),
    [*((each, "idna", PYTHON[each]) for each in PYTHON), *((each, "mitt", NODE[each]) for each in NODE)],
)
def test_each_project_gives_its_own_version(manager, name, version):
    assert [package.version for package in installed(name, ROOT / manager)] == [version]
    if manager in NODE:
        assert [(each.version, each.notes) for each in installed(name, ROOT / manager / "packages/app")] == [
            (version, ())
        ]
    if manager not in ("hatch", "conda"):  # which have no lock file
        first = declared(name, ROOT / manager)[0]
        assert (first.version, first.source, "lock" in first.file) == (version, "registry", True)


@pytest.mark.parametrize(
    ("manager", "package", "query", "title"),
    [
        ("uv", "idna", "idna.encode", "idna.encode · idna 3.4"),
        ("uv", "tea_pot", "brew", "tea_pot.brew · tea-pot 1.0"),
        ("conda", "asyncio", "asyncio.gather", "asyncio.gather · asyncio 3.12."),
        ("poetry", "shlex", "shlex.quote", "shlex.quote · shlex 3."),
        ("yarn", "mitt", "Emitter", "mitt.Emitter · mitt 2.1.0"),
        ("yarn", "node:fs", "fs.readFileSync", "fs.readFileSync · @types/node 24.0.0"),
    ],
)
def test_links_archives_and_standard_libraries_are_searched(monkeypatch, manager, package, query, title):
    monkeypatch.chdir(ROOT / manager)
    assert title in search(query, package).results[0].title
