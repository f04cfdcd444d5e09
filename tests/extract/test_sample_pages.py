"""A page for each generator and forum, beside its expected Markdown, and the trace of their extraction."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from webseek.extract.formats import extract
from webseek.extract.forums.posts import FORUMS
from webseek.extract.html.generators.registry import GENERATORS
from webseek.extract.trace import traced

PAGES = Path(__file__).parent / "pages"
PROSE = "<p>A kettle heats water with an element in its base, and a thermostat cuts the power once it boils.</p>" * 3


def read(html):
    return traced(lambda: extract(html, "https://example.org/docs/page.html"))


def rules(steps, action):
    return [step.rule for step in steps if step.action == action]


@pytest.mark.parametrize(
    "name",
    [
        *(f"generators/{name}" for name in GENERATORS),
        *(f"forums/{name}" for name in [*FORUMS, "stackexchange", "discourse_preloaded"]),
    ],
)
def test_a_page_is_recognized_and_gives_its_markdown(name):
    html = (PAGES / f"{name}.html").read_bytes()
    document, steps = read(html)
    assert document.text + "\n" == (PAGES / f"{name}.md").read_text(encoding="utf-8")
    assert [it for it in rules(steps, "recognized") if it != "repeated posts with authors"] == [name.partition("/")[2]]
    assert document == extract(html, "https://example.org/docs/page.html")  # tracing changes nothing


@pytest.mark.parametrize("name", GENERATORS)
def test_a_generators_page_needs_its_fixes(name, monkeypatch):
    monkeypatch.delitem(GENERATORS, name)
    document, _ = read((PAGES / f"generators/{name}.html").read_bytes())
    assert document.text + "\n" != (PAGES / f"generators/{name}.md").read_text(encoding="utf-8")


def test_common_class_names_alone_start_no_fixes():
    boxes = (
        '<div class="rightside">Made in <a class="src" href="/k">Kyoto</a></div><p class="src header item zone">Tea</p>'
    )
    document, steps = read(f"<main>{PROSE}{boxes}</main>".encode())
    assert not rules(steps, "recognized")
    assert "Made in [Kyoto]" in document.text


NOISY = (
    f'<nav><a href="/">Home</a></nav><div>Acme Ltd</div><main><h1>Kettle</h1>{PROSE}<p hidden>Draft\x1b[2J</p>'
    '<div class="newsletter"><a href="/n">Sign up</a></div><button>Share</button></main>'
)


def test_each_removal_names_its_rule():
    _, steps = read(NOISY.encode())
    assert {step.text[:5]: step.rule for step in steps if step.action == "removed"} == {
        "Draft": "hidden attribute",
        "Home": "landmark",
        "Acme ": "outside the container",
        "Sign ": "notice",
        "Share": "button",
    }


@pytest.mark.parametrize("padding", [0, 600_000], ids=["in process", "in a worker"])
def test_read_debug_lists_removals_on_stderr(tmp_path, padding):
    key = "BSA" + "x7Qp" * 7
    page = tmp_path / "page.html"
    page.write_text(f"{NOISY}<footer>{key}</footer>{' ' * padding}")
    command = [sys.executable, "-m", "webseek", "read", "--debug", str(page)]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "BRAVE_API_KEY": key}, check=True)
    assert '  removed [notice]: div.newsletter, 7 characters, "Sign up"\n' in done.stderr
    assert "removed [landmark]: footer" in done.stderr
    assert key not in done.stderr
    assert "\x1b" not in done.stderr
    assert "thermostat" in done.stdout
    assert "Sign up" not in done.stdout
