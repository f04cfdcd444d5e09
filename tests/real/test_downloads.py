"""Versions that are not installed, through the real pip, uv and npm, from real registry servers on loopback."""

import pytest

import webseek
from support.projects import install_node, install_python
from support.registries import registries


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with registries(tmp_path_factory.mktemp("registries")) as found:
        yield found


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def use(servers, home, monkeypatch):
    return lambda *managers: monkeypatch.setenv("PATH", servers.use(home, managers))


def ask(query, package):
    with webseek.Client(timeout=200) as client:
        return client.search(query, package=package, providers=["docs"])


@pytest.mark.parametrize("manager", ["pip", "uv"])
def test_a_partial_python_version_is_its_newest_release(use, project, manager):
    use(manager)
    install_python(project, "httpx", "0.26.0", {"httpx/__init__.py": ""})
    outcome = ask("httpx.Client", "httpx@0.27")
    assert outcome.to_text().startswith("Note: httpx 0.27.2 (installed: 0.26.0; latest: 0.28.1): it is not yanked.\n")
    assert outcome.results[0].url == "pkg:httpx@0.27.2#Client"
    assert "proxies:" in webseek.read(outcome.results[0].url).text


def test_express_comes_with_its_types_and_theirs(use, project):
    use("npm")
    install_node(project, "express", "4.0.0", {})
    outcome = ask("res.sendFile", "express@latest")
    assert outcome.notes == ["express 5.1.0 (installed: 4.0.0; latest: 5.1.0): it is not deprecated."]
    assert "sendFile(path: string" in outcome.results[0].snippet
