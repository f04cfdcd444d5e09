"""What a model is told about real packages."""

import pytest

import webseek
from support.tools import TOOLS


@pytest.fixture
def search(monkeypatch):
    monkeypatch.chdir(TOOLS / "answer-packages")
    with webseek.Client(timeout=300) as client:
        yield lambda question, package: client.search(question, package=package, providers=["docs"], tokens=500)


def test_celerys_message_finds_its_lines_and_a_setting_its_value(search):
    first = search("Received unregistered task of type", "celery").results[0]
    assert "Did you remember to import the module" in first.snippet
    assert "error(UNKNOWN_TASK_ERROR" in first.snippet
    assert "Received unregistered task" in webseek.read(first.url).text
    assert "prefetch_multiplier=Option(4" in search("worker_prefetch_multiplier default", "celery").results[0].snippet


def test_celerys_task_has_its_methods(search):
    assert search("Task.apply_async", "celery").results[0].url == "pkg:celery#Task.apply_async"


def test_requests_default_has_its_value(search):
    assert "DEFAULT_POOLSIZE = 10" in search("HTTPAdapter pool_maxsize default", "requests").to_text()


def test_typers_public_function_comes_before_its_machinery(search):
    first = search("option from environment variable", "typer").results[0]
    assert first.url == "pkg:typer#Option"
    assert "envvar" in first.snippet


def test_fastapis_answer_is_prose_and_its_sponsors_are_not_found(search):
    assert "This is for testing" in search("override dependency in tests", "fastapi").results[0].snippet
    for question in "override dependency in tests", "sponsors":
        assert not [each for each in ("<img", "<a href", "Doc(") if each in search(question, "fastapi").to_text()]


def test_sqlalchemys_shared_method_comes_once(search):
    (entry,) = (each for each in search("expire_all", "sqlalchemy").results if each.url.endswith(".expire_all"))
    assert entry.url == "pkg:SQLAlchemy#orm.Session.expire_all"
    assert "Also on scoped_session, AsyncSession" in entry.snippet
