from itertools import product
from urllib.parse import urljoin

import msgspec
import pytest

from webseek.extract.document import Document, Link, Mark, mask_document
from webseek.extract.formats import extract
from webseek.extract.links import MAX_LINKS, absolute
from webseek.extract.markdown import split_sections
from webseek.extract.thread import Post, Thread, thread_document

SITE = "https://example.com/docs/"
PROSE = "<p>A kettle heats water until it boils, and then switches itself off.</p>"


def read(text, name="page.html"):
    return extract(text.encode(), SITE + name)


def test_html_entries_have_their_qualified_names_and_deprecation():
    page = read(
        f'<main><h1>Kettle</h1>{PROSE}<dl><dt id="tea.Kettle.boil">async boil(litres)</dt><dd><p>Boils.</p>'
        '<div class="deprecated"><p><span class="deprecated">Deprecated:</span> The litres parameter.</p></div></dd>'
        '<dt id="tea.Kettle.heat">heat()</dt><dd><div class="deprecated"><p>Deprecated since version 2.</p></div></dd>'
        '<dt id="f">-f, --force</dt><dd>Forces.</dd></dl><h2 id="p"><code>tea.pour(cup)</code></h2><p>Pours.</p>'
        "<h2>Deprecated features</h2><p>None.</p><h2>Whistle (deprecated)</h2><p>Loud.</p></main>"
    )
    assert page.marks == {
        "tea.Kettle.boil": Mark("entry", ("tea.Kettle.boil", "boil")),
        "tea.Kettle.heat": Mark("entry", ("tea.Kettle.heat", "heat"), deprecated=True),
        "f": Mark("entry", ("--force", "-f")),
        "p": Mark("entry", ("tea.pour",)),
        "deprecated-features": Mark(deprecated=True),
        "whistle-deprecated": Mark(deprecated=True),
    }


def test_rst_entries_are_qualified_by_module_and_class():
    text = (
        ".. module:: tea\n\n.. class:: Kettle\n\n   .. method:: heat()\n\n      .. deprecated:: 2\n\n.. data:: CUPS\n"
    )
    assert [(mark.names[0], mark.deprecated) for mark in read(text, "api.rst").marks.values()] == [
        ("tea.Kettle", False),
        ("tea.Kettle.heat", True),
        ("tea.CUPS", False),
    ]


@pytest.mark.parametrize(
    ("directive", "name"),
    [
        ("autofunction:: tea.evolve", "tea.evolve"),
        ("autoclass::  Kettle(litres)", "tea.filters.Kettle"),
        ("automethod:: Kettle.heat", "tea.filters.Kettle.heat"),
        ("autoexception :: Spilt", "tea.filters.Spilt"),
        ("automodule:: pot", "pot"),
        ("coroutinefunction:: boil()", "tea.filters.boil"),
        ("doxygenstruct:: kettle", "kettle"),
        ("setting:: CUPS", "CUPS"),
    ],
)
def test_rst_text_stands_under_its_own_entry(directive, name):
    page = read(f".. module:: tea.filters\n\n.. function:: exclude\n\n.. {directive}\n\n   Its text.", "api.rst")
    assert [mark.names[0] for mark in page.marks.values()] == ["tea.filters.exclude", name]
    assert page.text.endswith(f"##### {directive.partition('::')[2].strip()}\n\n   Its text.")


def test_a_comment_in_an_rst_doctest_is_no_heading():
    assert read(".. testcode:: group\n\n   # Boil\n   boil()", "api.rst").text == "```\n# Boil\nboil()\n```"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("CHANGELOG.md", "# Log\n\n## [2.1.0] - 2026-01-02\n\n### Drop Python 3.8\n\nx\n\n## v2.0.0rc1\n\ny"),
        ("a.md", "## 2026-01-02 (2.1.0)\n\nx\n\n## 2025-01-02, Version 2.0.0rc1 (LTS)\n\ny"),
        ("a.rst", "Version 2.1.0\n-------------\n\nx\n\nVersion 2.0.0rc1\n----------------\n\ny"),
        ("news.html", f"<h1>News</h1><h2>Tea 2.1.0</h2>{PROSE}<h2>Tea 2.0.0rc1 (May)</h2>{PROSE}"),
    ],
)
def test_releases(name, text):
    assert [*read(text, name).marks.values()] == [Mark("release", version=it) for it in ("2.1.0", "2.0.0rc1")]


def test_markdown_entries():
    text = (
        "# Tea\n\n## Class: `tea.Kettle`\n\n<!-- since 1 -->\n\n> Deprecated: use a pot.\n\n"
        "## pour ()\n\nDeprecated: passing a list.\n\n## PEP 8: `style`\n\nText."
    )
    assert [*read(text, "api.md").marks.values()] == [
        Mark("entry", ("tea.Kettle",), deprecated=True),
        Mark("entry", ("pour",)),
    ]


def test_numbered_sections_are_not_releases():
    assert not read("# Changes\n\n## 1.1 Install\n\nx\n\n## 1.2 Use\n\ny", "changes.md").marks


def test_only_the_site_can_accept_an_answer():
    posts = [Post(body="Why?"), Post(body="## Answer · accepted", author="al"), Post(body="So.", accepted=True)]
    thread = thread_document(Thread(title="Tea", posts=posts, reply="Answer"))
    marks = [thread.marks.get(section.anchor) for section in split_sections(thread.text)]
    assert marks == [None, Mark("answer"), None, Mark("answer", accepted=True)]


def test_links_include_navigation_once_each():
    nav = '<a href="a.html#x"><img></a><a href="./a.html">A</a><a href="#top">Top</a><a href="page.html">Here</a>'
    page = read(f'<nav>{nav}<a href="mailto:a@b.c">Mail</a></nav><main>{PROSE}<a href="/b">B\n b</a></main>')
    assert page.links == [Link(SITE + "a.html", "A"), Link("https://example.com/b", "B b")]
    assert read("# T\n\n[A](a.md) `f[0](x)`", "llms.txt").links == [Link(SITE + "a.md", "A")]
    assert read("See `A <a.html>`_.", "index.rst").links == [Link(SITE + "a.html", "A")]
    assert len(read(PROSE + "".join(f'<a href="{n}">x</a> ' for n in range(MAX_LINKS + 9))).links) == MAX_LINKS


def test_the_fast_paths_resolve_as_urljoin_does():
    bases = ["https://h", "https://h/a/b.html?q=1#f", "https://h/a/", "file:///a/b/c.html"]
    for base, start, rest in product(bases, ["", "/", "../", "../../../", "./"], ["x", "x/y.html#z", "x/../y", "x/"]):
        assert absolute(start + rest, base) == urljoin(base, start + rest)


def test_marks_and_links_are_masked_and_survive_encoding():
    links = [Link(SITE + "?k=s%33cret", "a"), Link(SITE, "s3cret")]
    page = Document("", "x", marks={"s3cret": Mark("entry", ("s3cret",))}, links=links)
    masked = mask_document(
        msgspec.json.decode(msgspec.json.encode(page), type=Document), lambda it: it.replace("s3cret", "*")
    )
    assert (masked.marks, masked.links) == ({"*": Mark("entry", ("*",))}, [Link(SITE, "*")])
