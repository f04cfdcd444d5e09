"""What doctor says of sites and packages. `tests/real/test_downloads.py` has the real package managers."""

import json
import re

import pytest

from support.fakes import Reply, searxng
from support.homes import command
from support.projects import install_node, install_python, write
from support.user import chain, search, webseek_home
from support.web import Web

START = "https://docs.example.org/guide/"
PAGES = {
    "docs.example.org/guide/": Reply('<title>Guide</title><main><p>Welcome to the <a href="b.html">widget</a>.'),
    "docs.example.org/guide/b.html": Reply("<title>Ports</title><main><p>The daemon listens on port 7311."),
}


def doctor(section):
    """The section's lines by subject. Nothing in it may change the exit code."""
    run = command("doctor", "--json")
    assert run.code == 0, run
    checks = [each for each in json.loads(run.out)["checks"] if each["section"] == section]
    assert all(each["message"].endswith(each["fix"]) for each in checks)
    return {each["subject"]: f"{each['verdict']}: {each['message']}" for each in checks}


@pytest.fixture(autouse=True)
def project(tmp_path, fake):
    chain(fake(searxng("https://a.example/")))
    return tmp_path / "project"


@pytest.fixture
def web(tmp_path, monkeypatch, fake):
    provider = {"chain": ["a"], "providers": {"a": {"type": "searxng", "url": fake(searxng("https://a.example/")).url}}}
    with Web(tmp_path) as web:
        monkeypatch.setenv("SSL_CERT_FILE", web.ca_file)
        web.pages = dict(PAGES)
        web.use = lambda **settings: web.configure(cache_ttl=600, **provider, **settings)
        yield web


def test_a_site_in_docs_has_its_pages_age_and_last_failure(web):
    web.use(docs=[START])
    assert re.fullmatch(rf"ok: {START}: 2 pages, [\d.]+ MiB, updated \d+ s ago\.", doctor("sites")["index"])
    web.pages["docs.example.org/guide/"] = Reply("Down", 503)
    search("daemon", providers=("docs",), cache=False)
    line = doctor("sites")["index"]
    assert line.startswith(f"warn: {START}: 2 pages") and "failed: docs.example.org answered HTTP 503" in line
    assert line.endswith(f"`webseek search QUERY --docs {START} --no-cache`.")


def test_a_site_that_was_indexed_for_one_search_is_listed_and_not_contacted(web):
    web.use(search_sites=False)
    assert "index" not in doctor("sites")
    search("daemon", docs=(START,), providers=("docs",))
    web.requests.clear()
    lines = doctor("sites")
    assert lines["index"].startswith(f"ok: {START} (not in `docs`): 2 pages") and not web.requests
    assert "`search_sites` is off" in lines["search"]


def test_a_folder_of_indexes_that_cannot_be_written_is_named():
    (webseek_home() / "indexes").write_text("a file is in the way")
    assert "indexes cannot be written" in doctor("sites")["indexes"]


def test_outside_a_project_it_says_where_to_run_it():
    (line,) = doctor("packages").values()
    assert line.startswith("note:") and line.endswith("run doctor in its folder.")


def test_environments_lock_files_and_missing_managers_are_named(project):
    install_python(project, "pot", "1.0", {"pot/__init__.py": ""})
    write(project, {"uv.lock": "", "requirements-dev.txt": "", "ui/package.json": "{}", "ui/yarn.lock": ""})
    lines = doctor("packages")
    assert lines["python"] == (
        "ok: 1 package is installed. Searched: .venv. Dependencies are read from uv.lock, requirements-dev.txt."
    )
    assert lines["node"].startswith("warn: No installed package was found. Dependencies are read from ui/yarn.lock")
    assert "Put pip or uv on the PATH" in lines["python downloads"] and "Put npm on" in lines["node downloads"]
    install_node(project / "ui", "kettle", "1.0.0", {})
    assert doctor("packages")["node"].startswith("ok: 1 package is installed. Searched: ui/node_modules.")


def test_with_downloads_off_no_manager_is_needed(project, monkeypatch):
    install_python(project, "pot", "1.0", {"pot/__init__.py": ""})
    monkeypatch.setenv("WEBSEEK_DOWNLOADS", "none")
    lines = doctor("packages")
    assert set(lines) == {"project", "python"} and '`downloads` is "none"' in lines["project"]
