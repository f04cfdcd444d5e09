"""Real packages, as pip, npm and pnpm installed them."""

import runpy

import pytest

import webseek
from support.tools import TOOLS
from support.user import ROOT

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "packages.py"))
PROJECT, OLD_PROJECT = TOOLS / "packages", TOOLS / "old-packages"


def test_a_public_name_finds_its_own_entry_first(monkeypatch):
    monkeypatch.chdir(PROJECT)
    with webseek.Client(timeout=300) as client:
        rows = [BENCHMARK["missed_names"](client, PROJECT, package) for package in BENCHMARK["questions"]()]
    missed = [name for _, names in rows for name in names]
    assert len(rows) == 10
    assert len(missed) <= 0.05 * sum(asked for asked, _ in rows), missed


@pytest.mark.parametrize(
    ("package", "name", "old", "new", "only_before"),
    [
        ("httpx", "httpx.Client", "0.27.2", "0.29.0", "proxies:"),
        ("zod", "z.string", "3.23.8", "4.6.7", "required_error"),
    ],
)
def test_two_versions_give_their_own_signatures(monkeypatch, package, name, old, new, only_before):
    for project, version in (OLD_PROJECT, old), (PROJECT, new):
        monkeypatch.chdir(project)
        first = webseek.search(name, package=package, providers=["docs"], timeout=300).results[0]
        assert first.title.endswith(f"{package} {version}")
        assert (only_before in webseek.read(first.url).text) == (version == old)
