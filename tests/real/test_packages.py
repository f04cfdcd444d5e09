"""Real packages, as pip, npm and pnpm installed them."""

import runpy
from itertools import islice

import pytest

import webseek
from support.tools import TOOLS
from support.user import ROOT
from webseek.corpora.packages.corpus import ECOSYSTEMS
from webseek.corpora.packages.search import installed

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "package_names.py"))
PROJECT, OLD_PROJECT = TOOLS / "packages", TOOLS / "old-packages"
API_PROJECT = TOOLS / "api-packages"


def test_a_public_name_finds_its_own_entry_first(monkeypatch):
    """The benchmark's packages, without those that take long to index."""
    asked, missed = 0, []
    for package in ("httpx", "pydantic", "click", "fastapi", "zod", "axios", "react", "playwright", "express"):
        monkeypatch.chdir(BENCHMARK["project_of"](package))
        with webseek.Client(timeout=300) as client:
            count, names = BENCHMARK["missed_names"](client, package)
        asked, missed = asked + count, [*missed, *names.items()]
    assert len(missed) <= 0.03 * asked, missed


@pytest.mark.parametrize(
    ("package", "name", "source", "text"),
    [
        ("fastapi", "fastapi.middleware.cors.CORSMiddleware", "starlette", "allow_origins"),
        ("fastapi", "fastapi.FastAPI.dependency_overrides", "", "A dictionary with overrides for the dependencies."),
        ("typer", "typer.Option", "", "envvar"),
        ("sqlalchemy", "sqlalchemy.select", "", "def select("),
        ("openai", "openai.OpenAI", "", "# DEFAULT_MAX_RETRIES = 2"),
        ("sympy", "sympy.integrate", "", "meijerg"),
        ("transformers", "transformers.LlamaForCausalLM", "", "class LlamaForCausalLM("),
        ("playwright", "playwright.Page.frameLocator", "playwright-core", "iframe"),
        ("express", "express.Response.json", "@types/express-serve-static-core", "Send JSON response"),
        ("aws-sdk", "aws-sdk.S3.putObject", "", "Adds an object to a bucket"),
        ("rxjs", "rxjs.mergeMap", "", "function mergeMap"),
    ],
)
def test_the_entry_that_a_query_names_is_among_the_first_made(package, name, source, text):
    (found,) = installed(package, API_PROJECT)
    pages = ECOSYSTEMS[found.ecosystem].api(found, lambda *_: None, name.rpartition(".")[2])
    symbols = (each for _, page in islice(pages, 12) for symbol in page or () for each in (symbol, *symbol.members))
    symbol = next(each for each in symbols if each.name == name)
    assert symbol.source.partition(" ")[0] == source
    assert text in f"{symbol.signature} {symbol.doc}"
    assert "Doc(" not in symbol.signature
    assert not (symbol.deprecated or symbol.internal)


def test_boto3_is_said_to_make_its_names_at_run_time(monkeypatch):
    monkeypatch.chdir(API_PROJECT)
    with webseek.Client(timeout=300) as client:
        assert "at run time" in client.search("put_object", package="boto3", providers=["docs"]).to_text()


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
        with webseek.Client(timeout=300) as client:
            BENCHMARK["wait_for_index"](client, package)
            first = client.search(name, package=package, providers=["docs"]).results[0]
        assert first.title.endswith(f"{package} {version}")
        assert (only_before in webseek.read(first.url).text) == (version == old)
