"""The registry: what it imports, the table made from it, and providers from other packages."""

import re
import runpy
import subprocess
import sys
import tomllib

import pytest

from providers.contract import KEY, URLS
from support.asking import ask
from support.fakes import Reply
from support.user import ROOT, configure, statuses
from webseek.core.errors import ConfigError
from webseek.providers import registry

PAGE = (ROOT / "docs" / "providers.md").read_text(encoding="utf-8")


def example(file):
    guide = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    return re.search(rf"```\w+\n# {re.escape(file)}\n(.*?)```", guide, re.DOTALL)[1]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out the example package as an installer would."""

    def lay_out(source):
        project = tomllib.loads(example("pyproject.toml"))["project"]
        (tmp_path / "webseek_acme.py").write_text(source)
        (info := tmp_path / "webseek_acme-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: 1.0\n")
        [(group, points)] = project["entry-points"].items()
        (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{n} = {t}\n" for n, t in points.items()))
        monkeypatch.syspath_prepend(tmp_path)

    yield lay_out
    sys.modules.pop("webseek_acme", None)


def test_the_documented_provider_works(install, fake, monkeypatch):
    install(example("webseek_acme.py"))
    server = fake(Reply({"pages": [{"link": url, "summary": "Widgets."} for url in URLS]}))
    configure(keyless=False, providers={"acme": {"url": server.url}})
    monkeypatch.setenv("ACME_API_KEY", KEY)
    assert [(each.url, each.provider) for each in ask(blocked=["two.example"]).results] == [(URLS[0], "acme")]
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert server.seen[0].params == {"q": "widget frobnication -site:two.example", "n": "10"}
    server.script = Reply({"error": {"code": "out_of_credit"}}, 429)
    assert statuses(ask("more widgets", providers=("acme",))) == {"acme": "quota"}


@pytest.mark.parametrize(("source", "message"), [("import nothing_here", "does not load"), ("Acme = 1", "subclass")])
def test_a_broken_package_is_named(source, message, install):
    install(source)
    with pytest.raises(ConfigError, match=f"webseek_acme:Acme.*{message}"):
        ask(providers=("acme",))


def test_ddgs_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ddgs", None)
    with pytest.raises(ConfigError, match=r"webseek\[ddgs\]"):
        ask(providers=("ddgs",))


def test_the_table_is_current():
    assert runpy.run_path(str(ROOT / "scripts" / "provider_table.py"))["current_page"]() == PAGE


def test_every_provider_states_its_cost_and_how_it_was_verified():
    targets = [*(row.target for row in registry.ROWS.values()), *registry.KEYLESS.values()]
    assert [each for each in map(registry.load, targets) if not (each.cost and each.verified)] == []


def test_a_provider_that_is_not_used_is_not_imported(serve):
    serve("serper")
    code = "import sys; from webseek.cli.dispatch import dispatch; dispatch(['search', 'widgets']); print(*sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8", check=True).stdout
    adapters = {f"webseek.providers{row.target.partition(':')[0]}" for row in registry.ROWS.values()}
    assert URLS[0] in printed
    assert (adapters | {"mcp", "ddgs"}) & set(printed.split()) == {"webseek.providers.apis.serp"}
